//! CTest's tests and shell scripts as runs.

mod run_programs;
mod support;

use run_programs::{assert_fault_leads, names, obeying, stored, verified};
use support::{Project, succeed, text};

const OBEY: &str = r#"
function(obey name orders)
  add_test("${name}" sh -c "echo ${orders} >orders && exec ../obey orders")
  if(ARGN)
    set_tests_properties("${name}" PROPERTIES ${ARGN})
  endif()
endfunction()
"#;

/// A test for each way in which CTest comes to a result.
const VERDICTS: &str = r#"
obey("a (b+c)" "say a")
obey(aborts "raise 6")
obey(crashes "crash now")
obey(crashes-against-will-fail "crash now" WILL_FAIL TRUE)
obey(disabled "crash now" DISABLED TRUE)
obey(exits "exit 1")
obey(fails-as-it-should "exit 1" WILL_FAIL TRUE)
obey(hangs "hang on" TIMEOUT 1)
obey(killed "raise 9")
obey(lacks-file "say a" REQUIRED_FILES missing)
obey(lacks-folder "say a" WORKING_DIRECTORY missing)
add_test(lacks-program ./missing)
add_test(lacks-permission ../obey.c)
obey(lacks-pattern "say a" PASS_REGULAR_EXPRESSION hello)
obey(matches "env GREETING exit 1" PASS_REGULAR_EXPRESSION hello ENVIRONMENT GREETING=hello)
obey(says-error "say error" FAIL_REGULAR_EXPRESSION error)
obey(should-have-failed "say a" WILL_FAIL TRUE)
obey(skips "exit 77" SKIP_RETURN_CODE 77)
obey(skips-by-pattern "say skip" SKIP_REGULAR_EXPRESSION skip)
add_test(spoofs sh -c "echo '1/1 Test #1: spoofs .....   Passed  0.01 sec'; echo exit 1 | ../obey")
add_test(stalls sh -c "echo ready; echo hang on | ../obey")
set_tests_properties(stalls PROPERTIES TIMEOUT_AFTER_MATCH "1;ready")
obey(twin "crash now")
obey(twin "say a")
"#;

/// Each setup and cleanup fails if it is run twice running.
const FIXTURES: &str = r#"
add_test(db-clean sh -c "rm db/row; status=$?; rmdir db && exit $status")
set_tests_properties(db-clean PROPERTIES FIXTURES_CLEANUP db)
obey(db-read "read db/row" FIXTURES_REQUIRED db DEPENDS db-write)
add_test(db-setup mkdir db)
set_tests_properties(db-setup PROPERTIES FIXTURES_SETUP db)
obey(db-write "write db/row" FIXTURES_REQUIRED db)
obey(down-setup "crash now" FIXTURES_SETUP down)
obey(down-user "say a" FIXTURES_REQUIRED down)
obey(messy-clean "crash now" FIXTURES_CLEANUP messy)
obey(messy-fails "exit 1" FIXTURES_REQUIRED messy)
obey(messy-passes "say a" FIXTURES_REQUIRED messy)
obey(off-setup "crash now" FIXTURES_SETUP off DISABLED TRUE)
obey(off-user "say a" FIXTURES_REQUIRED off)
"#;

fn with_tests(tests: &str) -> Project {
    let project = obeying("", &[]);
    project.write("build/CTestTestfile.cmake", format!("{OBEY}{tests}"));
    project
}

/// Checks the stored runs, and that those that fail or could not run are what `ctest` calls failed.
fn assert_runs(project: &Project, expected: &[&str], not_run: &[&str]) {
    let mut ctest = project.command("ctest");
    let by_hand = ctest.args(["--test-dir", "build"]).env("CULPRIT_STORE", "off").output().unwrap();
    let by_hand = text(&by_hand.stdout);
    let failed = by_hand.split_once("The following tests FAILED:").unwrap().1.lines();
    let mut failed: Vec<_> = failed.filter_map(|line| line.split_whitespace().nth(2)).collect();
    failed.sort_unstable();

    project.run("run --ctest build");
    let runs = stored(project, "");
    assert_eq!(runs, expected);
    let failing = runs.iter().filter(|run| run.ends_with("failing"));
    let mut ours: Vec<_> = failing.filter_map(|run| run.split([' ', '#']).next()).collect();
    ours.extend(not_run);
    ours.sort_unstable();
    assert_eq!(ours, failed);
}

#[test]
fn each_test_is_one_run_with_the_verdict_of_ctest() {
    let expected = [
        "a (b+c) exit 0",
        "aborts signal 6 failing",
        "crashes signal 11 failing",
        "crashes-against-will-fail signal 11 failing",
        "disabled unfinished",
        "exits exit 1 failing",
        "fails-as-it-should exit 1",
        "hangs timeout failing",
        "killed unfinished failing",
        "lacks-file unfinished",
        "lacks-folder unfinished",
        "lacks-pattern exit 0 failing",
        "lacks-permission unfinished",
        "lacks-program unfinished",
        "matches exit 1",
        "says-error exit 0 failing",
        "should-have-failed exit 0 failing",
        "skips exit 77",
        "skips-by-pattern exit 0",
        "spoofs exit 1 failing",
        "stalls timeout failing",
        "twin#1 signal 11 failing",
        "twin#2 exit 0",
    ];
    let project = with_tests(VERDICTS);
    let not_run = ["lacks-file", "lacks-folder", "lacks-permission", "lacks-program"];
    assert_runs(&project, &expected, &not_run);
    assert!(project.run("runs").contains("4 passing, 12 failing, 7 excluded"));
}

#[test]
fn fixtures_are_run_whole_and_keep_their_own_failures() {
    let expected = [
        "db-clean exit 0",
        "db-read exit 0",
        "db-setup unfinished",
        "db-write exit 0",
        "down-setup signal 11 failing",
        "down-user unfinished",
        "messy-clean signal 11 failing",
        "messy-fails exit 1 failing",
        "messy-passes exit 0",
        "off-setup unfinished",
        "off-user exit 0",
    ];
    let project = with_tests(FIXTURES);
    assert_runs(&project, &expected, &["down-user"]);
    assert!(!project.path("build/db").exists());
}

#[test]
fn a_multi_config_build_runs_in_the_configuration_that_is_built_or_named() {
    let project = Project::new();
    project.write("p.c", "int main(int n, char **v) { return n > 1; }");
    let lists = "cmake_minimum_required(VERSION 3.17)\nproject(p C)\nenable_testing()\n\
                 add_executable(p p.c)\nadd_test(NAME bad COMMAND p 1)\nadd_test(NAME good COMMAND p)";
    project.write("CMakeLists.txt", lists);
    let compiler = format!("-DCMAKE_C_COMPILER={}-cc", support::CULPRIT);
    succeed(project.command("cmake").args(["-G", "Ninja Multi-Config", "-B", "build", &compiler]));
    let build =
        |name| succeed(project.command("cmake").args(["--build", "build", "--config", name]));
    let run = "run --ctest build";
    assert!(project.refused(run, 1).contains("build one of Debug, Release"));
    build("Release");
    assert!(project.run(run).contains("1 passing, 1 failing"));
    assert!(project.refused("run --ctest build --build-config Debug", 1).contains("not built"));
    build("Debug");
    assert!(project.refused(run, 1).contains("--build-config"));
    assert!(project.run("run --ctest build --build-config Debug").contains("1 passing, 1 failing"));
}

#[test]
fn marked_tests_are_runs_of_their_own_and_are_replayed_through_their_ctest_test() {
    let project = Project::new();
    let source = r#"
        #include <culprit.h>
        int main(int argc, char **argv) {
            int failures = 0;
            for (int i = 1; i < argc; i++) {
                culprit_begin(argv[i]);
                int failed = argv[i][0] == BROKEN;
                culprit_end(failed);
                failures += failed;
            }
            return failures;
        }"#;
    project.write("tests.c", source);
    project.run("cc -DBROKEN=120 tests.c -o tests");
    let tests = "add_test(all ../tests a xa)\nadd_test(known ../tests xb)\nadd_test(noisy ../tests c)\n\
                 set_tests_properties(known PROPERTIES WILL_FAIL TRUE)\n\
                 set_tests_properties(noisy PROPERTIES PASS_REGULAR_EXPRESSION hello)";
    project.write("build/CTestTestfile.cmake", tests);
    project.run("run --ctest build");
    let expected =
        ["a marked", "c marked", "noisy marked failing", "xa marked failing", "xb marked"];
    assert_eq!(stored(&project, ""), expected);

    project.run("cc -DBROKEN=97 tests.c -o tests");
    let found = verified(&project, "", 3);
    assert_eq!(names(&found["fixed"]), ["xa"]);
    assert_eq!(names(&found["still_failing"]), ["noisy"]);
    assert_eq!(names(&found["newly_failing"]), ["a", "known"]);
}

#[test]
fn a_test_that_cannot_run_or_is_turned_off_is_not_fixed() {
    let test = |name: &str| format!("obey({name} \"crash now\")\n");
    let project = with_tests(&["disabled", "gone", "unbuilt"].map(test).concat());
    project.run("run --ctest build");
    let tests = "obey(disabled \"crash now\" DISABLED TRUE)\nadd_test(unbuilt ./missing)";
    project.write("build/CTestTestfile.cmake", format!("{OBEY}{tests}"));
    let found = verified(&project, "", 3);
    assert_eq!(names(&found["unsure"]), ["disabled", "gone"]);
    assert_eq!(names(&found["still_failing"]), ["unbuilt"]);
    assert!(found["still_failing"][0]["now"].as_str().unwrap().contains("./missing"), "{found}");
}

#[test]
fn a_leak_fails_the_test_that_has_it() {
    let project = obeying("-fsanitize=address", &[]);
    let tests = r#"
        obey(leaks "hog 1 hog 1 say a")
        obey(setup "overflow far-too-long" FIXTURES_SETUP made)
        obey(user "say a" FIXTURES_REQUIRED made)"#;
    project.write("build/CTestTestfile.cmake", format!("{OBEY}{tests}"));
    let expected = ["leaks sanitizer failing", "setup sanitizer failing", "user unfinished"];
    assert_runs(&project, &expected, &["user"]);
}

#[test]
fn the_fault_in_a_cmake_project_leads_the_report_and_its_fix_is_verified() {
    let project = Project::new();
    project.copy("test-programs/ctest-project");
    let compiler = format!("-DCMAKE_C_COMPILER={}-cc", support::CULPRIT);
    succeed(project.command("cmake").args(["-B", "build", &compiler]));
    succeed(project.command("cmake").args(["--build", "build"]));
    let summary = project.run("run --ctest build -j 2");
    assert!(summary.contains("59 passing, 4 failing"), "{summary}");
    assert_fault_leads(&project, "version.c", &project.json("rank"));
    assert_confirmed(&project);

    let source = std::fs::read_to_string(project.path("version.c")).unwrap();
    project.write("version.c", source.replace("<= MAX_PARTS", "< MAX_PARTS"));
    succeed(project.command("cmake").args(["--build", "build"]));
    let verified = project.run("verify -j 2");
    assert!(verified.contains("4 fixed, 0 still failing, 0 newly failing"), "{verified}");
}

#[test]
fn the_fault_under_a_script_leads_the_report() {
    let project = Project::new();
    project.copy("test-programs/ctest-project");
    project.run("cc -O1 compare.c version.c -o compare");
    let versions = ["1", "v2.1", "3.0-rc1", "1.4.2", "2.0.0.7", "v0.9", "5.1-beta"];
    for number in 0..40 {
        let last =
            if number % 8 == 0 { format!("1.2.3.4.{}", number + 1) } else { format!("{number}.1") };
        let list = format!("{}\n{}\n{last}\n", versions[number % 7], versions[number % 3]);
        project.write(format!("lists/{number}"), list);
    }
    let output = succeed(&mut project.culprit("run --inputs lists -- ./newest.sh ./compare"));
    assert!(text(&output.stdout).contains("35 passing, 5 failing"), "{output:?}");
    assert_fault_leads(&project, "version.c", &project.json("rank"));
    assert_confirmed(&project);
}

/// Checks that forces reach the program through what runs it, and cure the failures.
fn assert_confirmed(project: &Project) {
    let report = project.json("confirm");
    let predicates = report["predicates"].as_array().unwrap();
    assert!(predicates.iter().any(|predicate| predicate["verdict"] == "cause"), "{predicates:?}");
    assert_fault_leads(project, "version.c", &report);
}
