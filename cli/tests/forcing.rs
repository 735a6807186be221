//! The runtime's side of forcing, with and without the fork server.

mod support;

use std::time::Duration;

use bytemuck::Zeroable;
use culprit_format::control::{self, Control, Force};
use culprit_format::counters::key_of_signed;
use culprit_format::sites::{Role, Shape, Site};
use culprit_runner::{Executor, Job, Options};
use culprit_store::{Case, Invocation, Modules};
use support::{Project, succeed, text};

const CONDITION_LINE: u32 = 6;
const ASSIGNMENT_LINE: u32 = 9;
const SOURCE: &str = r#"#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
static void count(void) {
    for (int i = 0; i < 6; i++) {
        if (i >= 3)
            putchar('*');
        int square;
        square = i * i;
        printf("%d ", square);
    }
    fflush(stdout);
}
int main(int argc, char **argv) {
    if (argc > 1 && fork() != 0)
        return wait(NULL) < 0;
    count();
}"#;
const UNFORCED: &str = "0 1 4 *9 *16 *25 ";

struct Program {
    project: Project,
    /// Takes the other edge of `i >= 3` when `i > 3`.
    condition: Force,
    /// Keeps `square` within 1 to 9, and otherwise makes it 7.
    value: Force,
}

impl Program {
    fn build() -> Self {
        let project = Project::new();
        project.write("program.c", SOURCE);
        project.run("cc -O2 program.c -o program");
        let (id, unit) =
            Modules::of_binary(&project.path("program")).unwrap().units().pop_first().unwrap();
        let force = |line, wanted: fn(&Site) -> bool| {
            let mut sites = unit.sites().map(|(_, site)| site);
            let site = sites.find(|site| site.position.line == line && wanted(site)).unwrap();
            Force { unit: id.0, offset: site.offset.into(), ..Force::default() }
        };
        let comparison = force(CONDITION_LINE, |site| site.role == Role::Condition);
        let range = force(ASSIGNMENT_LINE, |site| matches!(site.shape, Shape::Value { .. }));
        let [least, greatest, operand] = [1, 9, 7].map(key_of_signed);
        // The counters of a comparison are less, equal and greater, of 16 bytes each.
        let condition = Force { offset: comparison.offset + 32, ..comparison };
        Self { project, condition, value: Force { least, greatest, operand, ..range } }
    }

    fn executors(&self, arguments: &[&str]) -> [Executor; 2] {
        let invocation = Invocation {
            command: ["./program"].iter().chain(arguments).map(Into::into).collect(),
            directory: self.project.root().to_owned(),
            timeout: Duration::from_secs(60),
            expect: None,
            oracle: None,
            ctest: None,
        };
        [true, false].map(|fork_server| {
            let options = Options { fork_server, ..Options::default() };
            Executor::new(&invocation, Modules::new(), options).unwrap()
        })
    }
}

/// What the program prints, and how many evaluations could have been overruled.
fn forced(
    executor: &mut Executor,
    forces: &[Force],
    force_window: std::ops::Range<u64>,
) -> (String, u64) {
    let case = Case::default();
    let execution =
        executor.execute(&Job { forces, force_window, ..Job::new("forced", &case) }).unwrap();
    (text(&execution.stdout), execution.forcible)
}

#[test]
fn forces_overrule_their_window_and_last_for_one_run() {
    let program = Program::build();
    let (condition, value) = (program.condition, program.value);
    for executor in &mut program.executors(&[]) {
        assert_eq!(forced(executor, &[condition], 0..u64::MAX), ("0 1 4 *9 16 25 ".into(), 2));
        assert_eq!(forced(executor, &[condition], 1..2), ("0 1 4 *9 *16 25 ".into(), 2));
        assert_eq!(forced(executor, &[value], 0..u64::MAX), ("7 1 4 *9 *7 *7 ".into(), 3));
        assert_eq!(forced(executor, &[value, condition], 1..3), ("0 1 4 *9 7 *25 ".into(), 5));
        assert_eq!(forced(executor, &[], 0..u64::MAX), (UNFORCED.into(), 0));
    }
}

#[test]
fn a_forked_child_obeys_the_forces() {
    let program = Program::build();
    for executor in &mut program.executors(&["fork"]) {
        assert_eq!(forced(executor, &[program.value], 0..2), ("7 1 4 *9 *7 *25 ".into(), 3));
    }
}

#[test]
fn a_control_block_on_disk_forces_nothing() {
    let program = Program::build();
    let mut block = Control::zeroed();
    (block.magic, block.version) = (control::MAGIC, culprit_format::version::RUNTIME_ABI);
    (block.force_count, block.forces[0], block.force_until) = (1, program.value, u64::MAX);
    let path = program.project.write("control", bytemuck::bytes_of(&block));
    let output = succeed(program.project.command("./program").env("CULPRIT_CONTROL", path));
    assert_eq!(text(&output.stdout), UNFORCED);
}
