//! Where a null is stopped, and how its check is shown.

use super::*;

#[test]
fn an_unchecked_null_leads_far_from_its_crash_under_every_seed() {
    for (name, input) in [("null-dereference", "0007"), ("unchecked-return", "0000")] {
        let program = Program::build(name);
        program.generate(8);
        for seed in 1..=4 {
            let options =
                format!("--store {seed} --seed {seed} --runs 500 --inputs inputs/{input}");
            let report = program.project.json(&format!("diagnose {options} -- ./prog @@"));
            assert_eq!(program.positions(&report), [Some(1)], "{name}, seed {seed}: {report:#}");
        }
    }
}

/// A name that was never defined is queued as a null, and used only by a later command.
const QUEUE: &str = r#"#include <stdio.h>
#include <string.h>
struct job { char name[16]; int cost; };
static struct job jobs[8], *queue[8];
static int known, queued;
static struct job *find(const char *name) {
    for (int i = 0; i < known; i++)
        if (!strcmp(jobs[i].name, name))
            return &jobs[i];
    return NULL;
}
static void enqueue(const char *name) {
    struct job *job = find(name);
    if (queued < 8 && name[0] != '#')
        queue[queued++] = job;
}
static void work(void) {
    int total = 0;
    for (int i = 0; i < queued; i++)
        total += queue[i]->cost;
    printf("%d\n", total);
    queued = 0;
}
int main(int argc, char **argv) {
    char verb[16], name[16];
    for (FILE *in = fopen(argv[1], "r"); fscanf(in, "%15s %15s", verb, name) == 2;)
        if (!strcmp(verb, "define") && known < 8) {
            strcpy(jobs[known].name, name);
            jobs[known++].cost = strlen(name);
        } else if (!strcmp(verb, "enqueue"))
            enqueue(name);
        else if (!strcmp(verb, "work"))
            work();
}
"#;

fn with_queue() -> Project {
    let project = Project::new();
    project.write("prog.c", QUEUE);
    project.run("cc -g prog.c -o prog");
    project
}

#[test]
fn a_null_that_is_stored_and_used_by_a_later_command_is_stopped_where_it_was_made() {
    let project = with_queue();
    project.write("crash", "define paint\nenqueue polish\ndefine polish\ndefine pack\nwork now\n");
    for seed in 1..=3 {
        let options = format!("--store {seed} --seed {seed} --runs 600 --inputs crash");
        let report = project.json(&format!("diagnose {options} -- ./prog @@"));
        let guarded = "struct job *job = find(name); if (job == NULL) return;";
        assert_eq!(report["bugs"][0]["experiment"]["after"], guarded, "seed {seed}: {report:#}");
        assert_eq!(report["lines"][0]["line"], 13, "seed {seed}: {report:#}");
    }
}

#[test]
fn a_run_in_which_an_added_store_changes_nothing_is_no_witness() {
    let project = with_queue();
    project.write("in/crash", "enqueue polish\nwork now\n");
    project.write("in/idle", "work now\n");
    project.write("in/also-idle", "define pack\nwork now\n");
    project.run("run --inputs in -- ./prog @@");
    let shown = project.run("confirm --all");
    assert!(!shown.contains("adding `queued = 0;`") && !shown.contains("+ queued"), "{shown}");
    let cures = cures(&project);
    let emptied = cures.iter().find(|it| it.after.starts_with("queued = 0; for")).unwrap();
    assert_eq!((emptied.trial.passing_tried, emptied.spared), (0, 2), "{emptied:?}");
}

#[test]
fn the_first_guard_that_would_do_is_shown_as_an_added_line() {
    let project = with_arguments(&format!("{PAIR}{MAIN}"), "-O2 -Wall -Werror", &WORDS);
    assert_guarded(&project.json("confirm"));
    let shown = project.run("rank").split_whitespace().collect::<Vec<_>>().join(" ");
    let told = "cured 2 of 2 failing inputs and altered none of 1 passing. \
                const char *colon = strchr(pair, ':'); + if (colon == NULL) return -1;";
    assert!(shown.contains(told), "{shown}");
}

#[test]
fn a_body_without_braces_is_shown_with_those_that_it_needs() {
    let source = PAIR.replace("return -1;\n", "return -1;\n    else\n") + MAIN;
    // An earlier check would change what a comment prints.
    let source = source.replace("pair[0] == '#'", "pair[0] == '#' && puts(pair)");
    let project = with_arguments(&source, "", &WORDS);
    assert_eq!(
        project.json("confirm")["bugs"][0]["experiment"]["after"],
        "{ if (colon == NULL) return -1; return length(colon); }"
    );
    let shown = project.run("rank").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(shown.contains("2 failing inputs and made no difference in 3 passing."), "{shown}");
}
