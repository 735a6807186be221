//! Compiles, runs and ranks every program in `test-programs/`, with no forcing.

mod programs;
mod support;

use programs::Program;

const RUNS: usize = 300;

/// Each fault must be among the first `within` lines of the reading list.
fn assert_found(name: &str, within: usize) {
    let program = Program::build(name);
    program.run_suite(RUNS);
    let report = program.project.json("rank");
    assert_eq!(report["runs"]["total"], RUNS);
    assert_eq!(report["runs"]["excluded"], 0);
    for (fault, position) in program.manifest.faults.iter().zip(program.positions(&report)) {
        let is_found = position.is_some_and(|position| position <= within);
        assert!(
            is_found,
            "{} It is at {position:?} in\n{}",
            fault.note,
            program.project.run("rank")
        );
    }
}

macro_rules! programs {
    ($($test:ident: $name:literal within $within:literal,)*) => {
        $(#[test] fn $test() { assert_found($name, $within) })*
    };
}

programs! {
    finds_a_null_dereference: "null-dereference" within 5,
    finds_an_off_by_one_loop_bound: "off-by-one" within 5,
    finds_an_unchecked_return: "unchecked-return" within 5,
    finds_a_buffer_overflow: "buffer-overflow" within 5,
    finds_an_integer_overflow: "integer-overflow" within 10,
    finds_a_use_after_free: "use-after-free" within 10,
    finds_wrong_output: "wrong-output" within 5,
    finds_a_fault_beside_logging: "logging-bystander" within 5,
    finds_a_fault_behind_a_gate: "gate" within 5,
    finds_three_faults: "three-faults" within 15,
    finds_one_cause_of_two_crashes: "two-crash-sites" within 5,
    finds_two_causes_of_one_crash: "shared-crash-site" within 10,
    finds_a_fault_in_an_interpreter: "interpreter" within 5,
}
