//! No run is lost, counted twice or mixed with another version's.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Project, succeed};
use crate::{digits, feed, files, runs, start, wait_until};

fn endings(project: &Project, options: &str) -> Vec<Value> {
    runs(project, options).iter().map(|run| run["ending"].clone()).collect()
}

#[test]
fn merged_shards_rank_exactly_as_one_store() {
    let project = digits("-O1", 0..150);
    let run = "run --inputs inputs --fail-on exit";
    project.write("inputs/word", "word");
    project.run(&format!("{run} --store whole -- ./digits"));
    for shard in 1..=3 {
        project.run(&format!("{run} --store shard{shard} --shard {shard}/3 -- ./digits"));
    }
    assert!(project.run("merge shard3 shard1 shard2 shard1").contains("151 runs"));
    assert!(project.run("merge shard2 culprit.out").contains("151 runs in culprit.out, 0 new"));
    for metric in ["culprit", "cbi"] {
        let rank = format!("rank --top 0 --metric {metric}");
        assert_eq!(project.json(&rank), project.json(&format!("{rank} --store whole")));
    }
}

#[test]
fn a_live_process_keeps_its_dump_and_its_finished_copy_replaces_the_unfinished() {
    let project = digits("-O1", 0..0);
    let child = start(&project, "./digits");
    wait_until(|| !files(&project, "dumps").is_empty() && endings(&project, "") == ["unfinished"]);
    assert!(project.run("merge").contains("1 file that a process is still writing"));
    succeed(project.command("cp").args(["-R", "culprit.out", "copy"]));
    project.run("merge --store central copy");
    assert_eq!(endings(&project, "--store central"), ["unfinished"]);

    feed(child, "7");
    for source in ["culprit.out", "copy"] {
        project.run(&format!("merge --store central {source}"));
        assert_eq!(endings(&project, "--store central"), ["signal"]);
    }
    project.run("merge");
    assert_eq!((files(&project, "dumps").len(), endings(&project, "")), (0, vec![json!("signal")]));
}

#[test]
fn merging_under_a_server_loses_none_of_its_requests() {
    let project = Project::new();
    let source = "#include <stdio.h>\n#include <culprit.h>\n\
        int main(void) { while (getchar() != EOF) { culprit_begin(\"request\"); culprit_end(1); } }";
    project.write("server.c", source);
    project.run("cc -O1 server.c -o server");
    let mut server = start(&project, "./server");
    std::io::Write::write_all(server.stdin.as_mut().unwrap(), b"12").unwrap();
    wait_until(|| endings(&project, "") == ["marked"; 2]);
    project.run("merge");
    feed(server, "345");
    assert_eq!(endings(&project, ""), ["marked"; 5]);
    project.run("merge");
    assert_eq!((files(&project, "dumps").len(), runs(&project, "").len()), (0, 5));
}

#[test]
fn killing_merges_while_many_processes_write_loses_nothing() {
    let project = digits("-O1", 0..0);
    let children: Vec<_> = (0..120).map(|_| start(&project, "./digits")).collect();
    for (number, child) in children.into_iter().enumerate() {
        feed(child, &number.to_string());
        if number % 10 == 0 {
            let before = files(&project, "packs");
            let mut merge = project.culprit("merge").stdout(Stdio::null()).spawn().unwrap();
            while files(&project, "packs") == before && merge.try_wait().unwrap().is_none() {}
            merge.kill().unwrap();
            merge.wait().unwrap();
        }
    }
    let listed = runs(&project, "");
    assert_eq!(listed.iter().map(|run| run["id"].as_str()).collect::<HashSet<_>>().len(), 120);
    assert_eq!(
        (listed.len(), listed.iter().filter(|run| run["failing"] == true).count()),
        (120, 12)
    );
    project.run("merge");
    assert_eq!(runs(&project, ""), listed);
}

#[test]
fn a_killed_runner_leaves_the_runs_that_had_finished() {
    let project = digits("-O1", 0..5);
    // The last case holds the runner up, until the runner is gone.
    let script =
        "read n; [ $n = 4 ] && { touch stuck; while [ -e stuck ]; do sleep 0.1; done; exit; }";
    project.write("case.sh", format!("{script}\necho $n | ./digits"));
    let mut run = project.culprit("run -j 1 --timeout 10m --inputs inputs -- sh case.sh");
    let mut runner = run.env("TMPDIR", project.root()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| project.path("stuck").exists());
    runner.kill().unwrap();
    runner.wait().unwrap();
    fs::remove_file(project.path("stuck")).unwrap();
    assert_eq!(endings(&project, ""), ["exit"; 4]);
}

#[test]
fn damaged_files_are_named_and_kept_and_the_rest_is_ranked() {
    let project = digits("-O1", 0..20);
    project.run("run --inputs inputs -- ./digits");
    (0..3).for_each(|_| feed(start(&project, "./digits"), "1"));
    let dumps = files(&project, "dumps");
    fs::write(&dumps[0], &fs::read(&dumps[0]).unwrap()[..5000]).unwrap();
    fs::write(&dumps[1], "").unwrap();
    let stray = project.write("culprit.out/packs/stray.pack", "this is not a pack");
    for _ in ["before a merge", "after"] {
        let report = project.json("rank");
        assert_eq!(report["runs"]["total"], 21);
        for damaged in [&dumps[0], &dumps[1], &stray] {
            let name = damaged.file_name().unwrap().to_str().unwrap();
            assert!(report["warnings"].to_string().contains(name), "{}", report["warnings"]);
        }
        project.run("merge");
    }
}

#[test]
fn runs_of_an_edited_file_are_left_out_until_their_build_is_named() {
    let project = digits("-O1", 0..20);
    project.run("run --inputs inputs -- ./digits");
    let source = fs::read_to_string(project.path("digits.c")).unwrap();
    project.write("digits.c", source.replace("== 7", "> 5"));
    for flags in ["-O1 -no-pie", "-O2"] {
        project.run(&format!("cc {flags} digits.c -o digits"));
        feed(start(&project, "./digits"), "6");
    }
    let report = project.json("rank");
    assert_eq!(report["runs"]["total"], 2);
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("20 runs (2 failing) of older versions of digits.c"), "{warnings}");
    let offered = &warnings.split_once("--build ").unwrap().1[..12];
    assert_eq!(project.json(&format!("rank --build {offered}"))["runs"]["total"], 20);
}

#[test]
fn only_the_owner_can_read_a_store() {
    let project = digits("-O1", 0..2);
    feed(start(&project, "./digits"), "7");
    project.run("run --inputs inputs -- ./digits");
    for path in ["", "dumps", "modules", "packs"].iter().flat_map(|folder| files(&project, folder))
    {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn the_next_run_replaces_a_site_table_that_was_cut_short() {
    let project = digits("-O1", 0..0);
    feed(start(&project, "./digits"), "1");
    let table = &files(&project, "modules")[0];
    fs::write(table, &fs::read(table).unwrap()[..40]).unwrap();
    feed(start(&project, "./digits"), "2");
    assert_eq!(runs(&project, "").len(), 2);
}
