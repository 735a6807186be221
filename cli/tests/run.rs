//! `culprit run`: how runs end, how they are judged, and what is refused.

mod run_programs;
mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use run_programs::{assert_ends, obeying, stored, wait_until};
use support::{Project, succeed, text};

const ENDINGS: [(&str, &str); 6] = [
    ("abort", "raise 6"),
    ("crash", "say a crash now"),
    ("exit", "exit 4"),
    ("fine", "say hello"),
    ("hang", "hang now"),
    ("term", "raise 15"),
];

fn script(project: &Project, name: &str, body: &str) {
    let path = project.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn every_way_of_running_gives_the_same_endings_and_predicates() {
    let project = obeying("-O1", &ENDINGS);
    script(&project, "wrap.sh", "./obey \"$@\"\nexit $?");
    let ways = [
        "-- ./obey @@",
        "--no-fork-server -- ./obey @@",
        "-- ./wrap.sh @@",
        "-- sh -c 'exec ./obey \"$0\"' @@",
    ];
    let mut rankings = Vec::new();
    for (store, way) in ways.iter().enumerate() {
        let summary =
            project.run(&format!("run --store {store} --inputs inputs --timeout 1s {way}"));
        assert!(summary.contains("2 passing, 2 failing, 2 excluded"), "{way}: {summary}");
        assert!(summary.contains(&format!("culprit rank --store {store}")), "{summary}");
        let expected = [
            "inputs/abort signal 6 failing",
            "inputs/crash signal 11 failing",
            "inputs/exit exit 4",
            "inputs/fine exit 0",
            "inputs/hang timeout",
            "inputs/term killed 15",
        ];
        assert_eq!(stored(&project, &format!("--store {store}")), expected, "{way}");
        rankings.push(project.json(&format!("rank --top 0 --store {store}"))["predicates"].take());
    }
    assert!(rankings[0].as_array().unwrap().len() > 10);
    assert!(rankings.iter().all(|ranking| *ranking == rankings[0]));
}

#[test]
fn the_failure_rule_is_remembered() {
    let project = obeying("", &ENDINGS);
    project.run("run --inputs inputs --timeout 1 --fail-on exit,timeout,killed -- ./obey");
    let passing: Vec<_> =
        stored(&project, "").into_iter().filter(|run| !run.ends_with("failing")).collect();
    assert_eq!(passing, ["inputs/fine exit 0"]);
    assert!(project.run("run --inputs inputs/exit -- ./obey").contains("1 failing"));
}

#[test]
fn output_is_compared_with_the_expected_file() {
    let inputs =
        [("long", "say a say b"), ("named", "name it"), ("right", "say a"), ("wrong", "say b")];
    let project = obeying("", &inputs);
    for name in ["long", "right", "wrong"] {
        project.write(format!("expected/{name}"), "a\n");
    }
    let command = "run --inputs inputs --expect expected -- ./obey @@";
    assert!(project.refused(command, 1).contains("expected/named"));
    project.write("expected/named", "inputs/named\n");
    let warnings = text(&succeed(&mut project.culprit(command)).stderr);
    assert!(
        warnings.contains(r#"line 2: expected the end of the output, got "b\n""#),
        "{warnings}"
    );
    let expected = [
        "inputs/long exit 0 failing",
        "inputs/named exit 0",
        "inputs/right exit 0",
        "inputs/wrong exit 0 failing",
    ];
    assert_eq!(stored(&project, ""), expected);
}

#[test]
fn an_oracle_sees_input_output_and_status_and_answers_as_for_bisect() {
    let inputs = [("good", "say yes exit 3"), ("bad", "say no exit 3"), ("moot", "say skip")];
    let project = obeying("", &inputs);
    let body = "grep -q skip \"$2\" && exit 125\n[ \"$(cat \"$3\")\" = \"$1\" ] && [ \"$4\" = 3 ]";
    script(&project, "my oracle", body);
    let summary = project.run("run --inputs inputs --oracle \"'./my oracle' yes\" -- ./obey");
    assert!(summary.contains("1 passing, 1 failing, 1 excluded"), "{summary}");
    assert_eq!(stored(&project, "")[0], "inputs/bad exit 3 failing");
}

#[test]
fn an_oracle_that_cannot_run_is_an_error_with_its_message() {
    let project = obeying("", &[("lost", "exit 127")]);
    let oracles = [
        ("no-such-checker \"$2\"", "no-such-checker"),
        ("no-such-checker \"$2\" | grep -q right", "no-such-checker"),
        ("./obey.c", "Permission denied"),
        ("if true; then", "yntax error"),
        ("exec python3 -c 'import no_such_module'", "no_such_module"),
    ];
    let command = "run --inputs inputs --oracle ./oracle -- ./obey";
    for (body, message) in oracles {
        script(&project, "oracle", body);
        let errors = project.refused(command, 1);
        assert!(errors.contains("cannot run the oracle") && errors.contains(message), "{errors}");
    }
    project.write("oracle", "#!/bin/sh\r\nexit 0\r\n");
    assert!(project.refused(command, 1).contains("CRLF"));
    assert!(stored(&project, "").is_empty());

    script(&project, "oracle", "exit $3");
    assert!(project.run(command).contains("1 failing"));
}

#[test]
fn floods_and_stray_children_neither_hang_the_runner_nor_outlive_the_run() {
    let inputs =
        [("flood", "flood words"), ("left", "child left.id"), ("stuck", "child stuck.id hang on")];
    let project = obeying("", &inputs);
    for (name, _) in inputs {
        project.write(format!("expected/{name}"), "");
    }
    for (store, way) in ["", "--no-fork-server"].iter().enumerate() {
        let options =
            format!("--store {store} --inputs inputs --expect expected --timeout 1s {way}");
        project.run(&format!("run {options} -- ./obey @@"));
        let expected = ["inputs/flood timeout", "inputs/left exit 0", "inputs/stuck timeout"];
        assert_eq!(stored(&project, &format!("--store {store}")), expected);
        assert_ends(&project, "left.id");
        assert_ends(&project, "stuck.id");
    }
}

#[test]
fn a_crash_under_a_script_fails_its_one_run_whatever_the_script_returns() {
    let project = obeying("", &[("crash", "crash now"), ("fine", "say a")]);
    script(&project, "suite.sh", "./obey inputs/fine; ./obey \"$1\" | cat; ./obey inputs/fine");
    project.run("run --inputs inputs -- ./suite.sh @@");
    assert_eq!(stored(&project, ""), ["inputs/crash signal 11 failing", "inputs/fine exit 0"]);
    let runs = project.json("runs");
    assert!(runs["runs"].as_array().unwrap().iter().any(|run| run["crash"]["function"] == "crash"));
}

#[test]
fn a_sanitizer_report_fails_a_run_and_a_leak_does_not() {
    let inputs = [("leak", "hog 1 env ASAN_OPTIONS"), ("overflow", "overflow far-too-long")];
    let project = obeying("-fsanitize=address", &inputs);
    script(&project, "oracle", "[ \"$3\" != 0 ] || grep -q redzone=32 \"$2\"");
    for (store, way) in ["", "--no-fork-server"].iter().enumerate() {
        let command =
            format!("run --store {store} --inputs inputs --oracle ./oracle {way} -- ./obey");
        succeed(project.culprit(&command).env("ASAN_OPTIONS", "redzone=32"));
        let runs = stored(&project, &format!("--store {store}"));
        assert_eq!(runs, ["inputs/leak exit 0", "inputs/overflow sanitizer failing"]);
    }
}

#[test]
fn the_command_runs_in_the_given_folder_and_once_if_it_has_no_inputs() {
    let project = obeying("", &[("reads", "read fixture")]);
    project.write("elsewhere/fixture", "say a");
    project.run("run --inputs inputs --cwd elsewhere -- ./obey @@");
    project.run("run --cwd elsewhere -- ../obey fixture");
    assert_eq!(stored(&project, ""), ["../obey exit 0", "inputs/reads exit 0"]);
}

#[test]
fn what_cannot_be_run_is_an_error_and_stores_nothing() {
    let project = obeying("", &[("fine", "say a")]);
    fs::create_dir(project.path("empty")).unwrap();
    script(&project, "broken.sh", "./missing");
    let mistakes = [
        ("-- ./missing", "cannot start the command \"./missing\""),
        ("-- obey", "write ./obey"),
        ("-- ./obey.c", "Permission denied"),
        ("--inputs inputs -- cat @@", "not instrumented"),
        ("-- ./broken.sh", "status 127"),
        ("--inputs empty -- ./obey", "no input files in \"empty\""),
        ("--inputs missing -- ./obey", "\"missing\""),
        ("-- ./obey @@", "has no input"),
        ("--inputs inputs --oracle ./missing -- ./obey", "cannot start the oracle"),
        ("--inputs inputs --expect missing -- ./obey", "--expect"),
        ("--cwd missing -- ./obey", "\"missing\""),
        ("--ctest empty", "no tests"),
    ];
    for (arguments, cause) in mistakes {
        let errors = project.refused(&format!("run {arguments}"), 1);
        assert!(errors.contains(cause), "{arguments}: {errors}");
    }
    for usage in ["", "--shard 0/2 -- x", "--shard 3/2 -- x", "--timeout 0 -- x", "-j 0 -- x"] {
        project.refused(&format!("run {usage}"), 2);
    }
    assert!(stored(&project, "").is_empty());
}

#[test]
fn merged_shards_rank_as_one_store_does() {
    let project = obeying("", &[]);
    for number in 0..20 {
        project.write(format!("inputs/{number}"), ENDINGS[number % 4].1);
    }
    project.run("run --store whole --inputs inputs -- ./obey @@");
    for shard in 1..=3 {
        project.run(&format!("run --store {shard} --shard {shard}/3 --inputs inputs -- ./obey @@"));
    }
    assert_eq!(stored(&project, "--store 3").len(), 6);
    project.run("merge 1 2 3");
    assert_eq!(stored(&project, ""), stored(&project, "--store whole"));
    assert_eq!(project.json("rank --top 0"), project.json("rank --top 0 --store whole"));
}

#[test]
fn an_interrupt_or_a_kill_loses_no_finished_run() {
    let project = obeying(
        "",
        &[("1", "say a"), ("2", "crash now"), ("3", "child 3.id hang on"), ("4", "say a")],
    );
    for signal in ["INT", "KILL"] {
        let command =
            format!("run --store {signal} -j 1 --timeout 5m --inputs inputs -- ./obey @@");
        let mut command = project.culprit(&command);
        command.env("TMPDIR", project.root()).stdout(Stdio::null()).stderr(Stdio::piped());
        let runner = command.spawn().unwrap();
        let has_started = || fs::read(project.path("3.id")).is_ok_and(|id| !id.is_empty());
        wait_until("the third case starts", has_started);
        succeed(project.command("sh").args(["-c", &format!("kill -{signal} {}", runner.id())]));
        let errors = text(&runner.wait_with_output().unwrap().stderr);
        assert_eq!(errors.contains("2 finished runs are stored"), signal == "INT", "{errors}");
        let runs = stored(&project, &format!("--store {signal}"));
        assert_eq!(runs, ["inputs/1 exit 0", "inputs/2 signal 11 failing"]);
        assert_ends(&project, "3.id");
        fs::remove_file(project.path("3.id")).unwrap();
    }
}

#[test]
fn marked_runs_are_stored_in_place_of_their_process() {
    let project = Project::new();
    let source = r#"
        #include <culprit.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            const char *names[] = {"first", "second", "third"};
            for (int i = 0; i < 3; i++) {
                culprit_begin(names[i]);
                if (i == 2 && getenv("BROKEN")) abort();
                culprit_end(i == 1);
            }
            return 1;
        }"#;
    project.write("tests.c", source);
    project.run("cc tests.c -o tests");
    project.run("run --store whole --fail-on exit -- ./tests");
    assert_eq!(
        stored(&project, "--store whole"),
        ["first marked", "second marked failing", "third marked"]
    );
    succeed(project.culprit("run --no-fork-server -- ./tests").env("BROKEN", "1"));
    assert_eq!(
        stored(&project, ""),
        ["first marked", "second marked failing", "third signal 6 failing"]
    );
    project.write("tests.c", source.replace("i == 2", "i == 3"));
    project.run("cc tests.c -o tests");
    let verified = text(&project.culprit("verify").output().unwrap().stdout);
    assert!(
        verified.contains("1 fixed, 1 still failing, 0 newly failing, 1 still passing"),
        "{verified}"
    );
}
