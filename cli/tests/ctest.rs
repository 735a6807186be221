//! CTest's tests and shell scripts as runs.

mod run_programs;
mod support;

use run_programs::{assert_fault_leads, obeying, stored};
use support::{Project, succeed, text};

const VERDICTS: &str = r#"
function(obey name orders)
  add_test("${name}" sh -c "echo ${orders} | ../obey")
  if(ARGN)
    set_tests_properties("${name}" PROPERTIES ${ARGN})
  endif()
endfunction()
obey("a (b+c)" "say a")
obey(crashes "crash now")
obey(disabled "crash now" DISABLED TRUE)
obey(exits "exit 1")
obey(fails-as-it-should "exit 1" WILL_FAIL TRUE)
obey(hangs "hang on" TIMEOUT 1)
obey(matches "env GREETING exit 1" PASS_REGULAR_EXPRESSION hello ENVIRONMENT GREETING=hello)
obey(needs-fixture "read made" FIXTURES_REQUIRED made)
obey(prepares "write made" FIXTURES_SETUP made)
obey(says-error "say error" FAIL_REGULAR_EXPRESSION error)
obey(should-have-failed "say a" WILL_FAIL TRUE)
obey(skips "exit 77" SKIP_RETURN_CODE 77)
"#;

#[test]
fn each_test_is_one_run_with_the_verdict_of_ctest() {
    let project = obeying("", &[]);
    project.write("build/CTestTestfile.cmake", VERDICTS);
    let summary = project.run("run --ctest build -j 4");
    assert!(summary.contains("5 passing, 5 failing, 2 excluded"), "{summary}");
    let runs = stored(&project, "");
    let expected = [
        "a (b+c) exit 0",
        "crashes signal 11 failing",
        "disabled unfinished",
        "exits exit 1 failing",
        "fails-as-it-should exit 1",
        "hangs timeout failing",
        "matches exit 1",
        "needs-fixture exit 0",
        "prepares exit 0",
        "says-error exit 0 failing",
        "should-have-failed exit 0 failing",
        "skips exit 77",
    ];
    assert_eq!(runs, expected);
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
