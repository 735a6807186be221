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
