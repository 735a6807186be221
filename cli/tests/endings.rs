//! However a process ends, it is recorded, and it behaves as a plain build does.

mod recorded;
mod support;

use recorded::example::check_all;

#[test]
fn exits_and_kills_are_recorded() {
    check_all("endings/exits");
}

#[test]
fn faults_are_recorded_with_their_place() {
    check_all("endings/faults");
}

#[test]
fn the_programs_own_handlers_work_as_before() {
    check_all("endings/handlers");
}

#[test]
fn each_process_is_one_run() {
    check_all("endings/processes");
}

#[test]
fn the_modules_of_a_process_share_its_run() {
    check_all("endings/modules");
}

#[test]
fn sanitizer_reports_fail_the_run_and_are_still_printed() {
    check_all("endings/sanitizers");
}

#[test]
fn a_blocked_fault_is_recorded_and_the_mask_seems_as_it_was_set() {
    check_all("endings/blocked");
}

#[test]
fn a_crash_is_recorded_in_threads_that_libraries_start() {
    check_all("endings/threads");
}

#[test]
fn a_seccomp_filter_meets_no_system_call_of_ours() {
    check_all("endings/confined");
}

#[test]
fn a_program_may_define_any_name_that_the_runtime_uses() {
    check_all("endings/names");
}
