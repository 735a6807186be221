//! What users of the first release have: its stores, and the programs that it built.
//!
//! `released/record` made the store. The program is the copy that the store kept when it crashed.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use culprit_store::{Selection, Store};
use serde_json::{Map, Value, json};

use crate::support::{Project, succeed};
use crate::{files, runs};

const FAULT_LINE: u64 = 13;
const CRASH_LINE: u64 = 15;

fn with_store() -> Project {
    let project = Project::new();
    project.copy("cli/tests/store/released");
    fs::rename(project.path("store"), project.path("culprit.out")).unwrap();
    project
}

fn with_program() -> Project {
    let project = with_store();
    let mut kept = files(&project, "modules").into_iter();
    let binary = kept.find(|path| path.extension().is_some_and(|it| it == "elf")).unwrap();
    fs::rename(binary, project.path("widths")).unwrap();
    fs::set_permissions(project.path("widths"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::remove_dir_all(project.path("culprit.out")).unwrap();
    project
}

fn by_id(rows: &Value, fact: impl Fn(&Value) -> Value) -> Map<String, Value> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| (row["id"].as_str().unwrap().to_owned(), fact(row))).collect()
}

fn assert_reads_as_released(project: &Project, store: &str) {
    let expected: Value = serde_json::from_str(include_str!("released/expected.json")).unwrap();
    let listed = Value::from(runs(project, &format!("--store {store}")));
    let run = |it: &Value| json!([it["name"], it["ending"], it["outcome"], it["weight"]]);
    assert_eq!(Value::from(by_id(&listed, run)), expected["runs"]);

    let report = project.json(&format!("rank --store {store} --metric ochiai --top 0"));
    let counts = by_id(&report["predicates"], |it| {
        json!([
            it["true_failing"],
            it["true_passing"],
            it["observed_failing"],
            it["observed_passing"]
        ])
    });
    assert_eq!(Value::from(counts), expected["predicates"]);
    let forcing = by_id(&report["predicates"], |it| it["forcing"].clone());
    for (id, trial) in expected["forcing"].as_object().unwrap() {
        for (name, count) in trial.as_object().unwrap() {
            assert_eq!(&forcing[id][name], count, "{name} of {id}");
        }
    }
    assert_eq!(report["bugs"][0]["crash"]["line"], CRASH_LINE);
    assert_eq!(report["bugs"][0]["repairs"][0]["line"], FAULT_LINE);

    let snapshot = Store::open(project.path(store)).unwrap().snapshot(&Selection::default());
    let snapshot = snapshot.unwrap();
    assert_eq!(snapshot.warnings(), [""; 0]);
    assert!(snapshot.verdicts().iter().any(|verdict| verdict.change().is_some()));
}

#[test]
fn its_store_ranks_and_merges_with_the_same_runs_and_counts() {
    let project = with_store();
    assert_eq!([files(&project, "dumps").len(), files(&project, "packs").len()], [3, 1]);
    assert_reads_as_released(&project, "culprit.out");
    project.run("merge --store central culprit.out");
    assert_reads_as_released(&project, "central");
    project.run("merge");
    assert!(files(&project, "dumps").is_empty());
    assert_reads_as_released(&project, "culprit.out");
}

#[test]
fn its_program_serves_runs_and_obeys_forces() {
    let project = with_program();
    for number in 0..60 {
        project.write(format!("inputs/{number}"), format!("{} {}", number / 6 - 20, number % 6));
    }
    project.write(
        "starts.c",
        "#include <stdio.h>
        __attribute__((constructor)) static void count(void) {
            FILE *starts = fopen(\"starts\", \"a\");
            fputc('.', starts);
            fclose(starts);
        }",
    );
    let mut clang = project.command(env!("CULPRIT_BUILT_CLANG"));
    succeed(clang.args(["-shared", "-fPIC", "starts.c", "-o", "starts.so"]));
    let mut run = project.culprit("run -j1 --inputs inputs -- ./widths");
    succeed(run.env("LD_PRELOAD", project.path("starts.so")));
    let starts = fs::metadata(project.path("starts")).unwrap().len();
    assert!((2..30).contains(&starts), "{starts} processes were started for 60 runs");

    let report = project.json("confirm");
    assert_eq!((&report["runs"]["failing"], &report["runs"]["passing"]), (&json!(10), &json!(50)));
    let mut predicates = report["predicates"].as_array().unwrap().iter();
    let cures = |it: &Value| it["forcing"]["cured"].as_u64().is_some_and(|cured| cured > 0);
    assert!(predicates.any(|it| it["line"] == FAULT_LINE && cures(it)), "{report}");
}

#[test]
fn its_program_records_a_library_that_is_built_now() {
    let project = with_program();
    project.write(
        "plugin.c",
        "#include <signal.h>
        #include <unistd.h>
        static int *volatile nowhere;
        int plugin(void) {
            sigset_t none;
            sigemptyset(&none);
            if (sigprocmask(SIG_BLOCK, &none, 0) == 0 && execl(\"absent\", \"\", (char *)0) < 0)
                *nowhere = 1;
            return 0;
        }",
    );
    project.run("cc -shared -fPIC plugin.c -o plugin.so");
    project.command("./widths").arg("./plugin.so").status().unwrap();
    let [run] = &runs(&project, "")[..] else { panic!("the process is not one run") };
    assert_eq!((&run["crash"]["file"], &run["crash"]["line"]), (&json!("plugin.c"), &json!(8)));
}
