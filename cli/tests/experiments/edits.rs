//! The edits of the source that `confirm` and `diagnose` try by themselves.

use culprit_store::{EditCure, Store};
use serde_json::Value;

use super::{store_runs, with_arguments};
use crate::programs::Program;
use crate::support::{Project, succeed, text};

/// Crashes on a word with no colon.
const PAIR: &str = r#"#include <stdio.h>
#include <string.h>
static int length(const char *text) {
    int count = 0;
    while (text[count + 1] != '\0')
        count++;
    return count;
}
int value_length(const char *pair) {
    const char *colon = strchr(pair, ':');
    if (pair[0] == '#')
        return -1;
    return length(colon);
}
"#;
const MAIN: &str = r#"#include <stdio.h>
int value_length(const char *);
int main(int argc, char **argv) { printf("%d\n", value_length(argv[1])); }
"#;
const WORDS: [&str; 6] = ["bare", "word", "k:v", "key:value", "a:bc", "#"];
const GUARDED: &str = "const char *colon = strchr(pair, ':'); if (colon == NULL) return -1;";

fn cures(project: &Project) -> Vec<EditCure> {
    let (edits, warnings) = Store::open(project.path("culprit.out")).unwrap().edits().unwrap();
    assert_eq!(warnings, [""; 0]);
    edits.into_iter().flat_map(|edits| edits.cures).collect()
}

/// The edits that no input spoke against.
fn flawless(project: &Project) -> Vec<String> {
    let is_flawless =
        |it: &EditCure| it.trial.cured == it.trial.failing_tried && it.trial.passing_changed == 0;
    cures(project).into_iter().filter(is_flawless).map(|cure| cure.after).collect()
}

fn assert_guarded(report: &Value) {
    assert_eq!(report["bugs"][0]["experiment"]["after"], GUARDED, "{report:#}");
    assert_eq!(report["lines"][0]["line"], 10, "{report:#}");
}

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
fn a_store_that_cannot_even_be_read_is_still_left_out() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    char *marks = calloc(4, 1);
    marks[atoi(argv[1])] = 1;
    free(marks);
}
"#;
    let project = with_arguments(source, "-fsanitize=address", &["4", "5", "0", "1", "2"]);
    project.run("confirm");
    assert!(flawless(&project).contains(&";".into()), "{:#?}", cures(&project));
}

#[test]
fn a_leak_is_cured_by_a_release_that_its_function_lacks() {
    let source = r#"#include <stdlib.h>
#include <string.h>
static char *title;
static void rename_to(const char *text) {
    LINE
}
int main(int argc, char **argv) {
    for (const char *at = argv[1]; *at; at++)
        if (*at == 'r')
            rename_to(at);
    free(title);
}
"#;
    let dropped = "char *copy = strdup(text);\n    if (!copy[1])\n        return;\n    \
                   title = realloc(copy, 32);";
    for (line, words, fix) in [
        (
            "title = strdup(text);",
            ["rr", "rar", "r", "a", "ra"],
            "free(title); title = strdup(text);",
        ),
        (dropped, ["r", "ar", "ra", "a", "ara"], "{ free(copy); return; }"),
    ] {
        let project = with_arguments(&source.replace("LINE", line), "-fsanitize=address", &words);
        succeed(project.culprit("run --cases cases.jsonl -- ./prog").env("CULPRIT_LEAKS", "1"));
        let report = project.json("confirm");
        assert_eq!(report["bugs"][0]["experiment"]["after"], fix, "{report:#}");
    }
}

#[test]
fn a_type_that_is_too_narrow_leads_and_a_smaller_input_is_no_cure() {
    let program = Program::build("integer-overflow");
    program.project.write("crash", "349 196\nfill 9\n");
    for seed in 1..=2 {
        let options = format!("--store {seed} --seed {seed} --runs 500 --inputs crash");
        let report = program.project.json(&format!("diagnose {options} -- ./prog @@"));
        let cure = &report["bugs"][0]["experiment"]["after"];
        assert_eq!(cure, "int area = width * height;", "seed {seed}: {report:#}");
        assert_eq!(program.positions(&report), [Some(1)], "seed {seed}: {report:#}");
    }
}

#[test]
fn an_edit_that_spares_passing_runs_their_work_has_changed_them() {
    let source = r#"#include <stdlib.h>
int main(int argc, char **argv) {
    int count = atoi(argv[1]), sum = 0;
    for (int i = 0; i < count; i++)
        sum += 1000 / (500 - i);
    return 0;
}
"#;
    let project = with_arguments(source, "", &["600", "700", "200", "300", "400"]);
    project.run("confirm");
    let cures = cures(&project);
    let dodge = cures.iter().find(|it| it.after.contains("i < argc")).unwrap();
    assert_eq!((dodge.trial.cured, dodge.trial.passing_changed), (2, 2), "{dodge:?}");
}

#[test]
fn to_divide_by_zero_in_floats_is_no_cure() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    int total = 600, count = atoi(argv[1]), mean;
    mean = total / count;
    printf("%d\n", mean);
}
"#;
    for flags in ["", "-fsanitize=address", "-fsanitize=integer-divide-by-zero"] {
        let project = with_arguments(source, flags, &["0", "00", "2", "3", "4", "5"]);
        let shown = project.run("confirm --all");
        assert!(flawless(&project).iter().any(|it| it.contains("(double)")), "{flags}: {shown}");
        assert!(!shown.contains("(double)"), "{flags}: {shown}");
    }
}

#[test]
fn a_narrow_variable_that_is_set_again_keeps_its_type() {
    let wrapping = "    unsigned char turn = 255; turn++; if (turn) return 0;
    unsigned char step = 255; bump(step); if (step) return 0;
    unsigned char lap = 255; NEXT_LAP; if (lap) return 0;
    char mark = 1; if (sizeof(mark) > 1) return 0;
";
    let source = PAIR.replace("    if (pair[0]", &format!("{wrapping}    if (pair[0]")) + MAIN;
    let project = with_arguments(&source, "-D'bump(n)=n++' -DNEXT_LAP=lap++", &WORDS);
    let report = project.json("confirm");
    assert!(
        flawless(&project).iter().any(|it| it.ends_with("return length(colon);")),
        "{report:#}"
    );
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

/// Each program has the wrong text in place of `LINE`, and is judged by one with the right text.
#[test]
fn each_kind_of_fix_for_a_wrong_result_is_found() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
static double rate(int width, int height) {
    int scale = 3;
    double result = 0;
    if (width > 9)
        scale = 1;
    if (height > 90)
        return -1;
    if (width % 2 == 1) {
        LINE
    }
    return result + scale;
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    printf("%.3f\n", rate(n, 100 - n * 7 % 40));
}
"#;
    for (wrong, right) in [
        ("result = width * width;", "result = width * height;"),
        ("result = width * 1.5;", "result = width * 0.15;"),
        ("result = width / 4;", "result = (double)width / 4;"),
        ("result = width * 1000000000;", "result = (long long)width * 1000000000;"),
        ("short all = width * 9000; result = all;", "int all = width * 9000; result = all;"),
        ("result = width;", "scale = 1; result = width;"),
        ("result = width;", ";"),
        ("return 7;", "return -1;"),
    ] {
        let project = Project::new();
        project.write("main.c", source.replace("LINE", wrong));
        project.write("good.c", source.replace("LINE", right));
        project.run("cc -fwrapv main.c -o prog");
        succeed(project.command(env!("CULPRIT_BUILT_CLANG")).args(["good.c", "-o", "good"]));
        let case = |n| format!("{{\"name\": \"{n}\", \"args\": [\"{n}\"]}}\n");
        project.write("cases.jsonl", (1..14).map(case).collect::<String>());
        project.run("run --cases cases.jsonl --good ./good -- ./prog");
        project.run("confirm");
        let found = flawless(&project);
        let right = right.trim_end_matches(" result = all;");
        assert!(found.iter().any(|it| it == right), "{right} is not among {found:#?}");
    }
}

#[test]
fn each_kind_of_fix_for_a_misuse_of_memory_is_found() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
static int table[8];
static int look(int index) {
    char *note = malloc(4);
    if (index == 3) {
        FIRST
    }
    if (index == 4) {
        free(note);
        return 0;
    }
    printf("%d\n", table[INDEX]);
    free(note);
    return 0;
}
int main(int argc, char **argv) { return look(atoi(argv[1])) + look(1); }
"#;
    let printing = r#"printf("%d\n", table[index]);"#;
    let bounded = format!("if (index >= sizeof table / sizeof *table) return 0; {printing}");
    for (first, index, fix) in [
        ("free(note);", "0", "free(note); note = 0;"),
        ("return 0;", "0", "free(note); return 0;"),
        ("", "index", "if (index < sizeof table / sizeof *table) printf"),
    ] {
        let source = source.replace("FIRST", first).replace("INDEX", index);
        let project = with_arguments(&source, "-fsanitize=address", &["1", "2", "3", "4", "8"]);
        if first == "return 0;" {
            succeed(project.culprit("run --cases cases.jsonl -- ./prog").env("CULPRIT_LEAKS", "1"));
        }
        let shown = project.json("confirm")["bugs"][0]["experiment"]["after"].to_string();
        assert!(!shown.contains("index == 3"), "a leak is not mended by leaving early: {shown}");
        let found = flawless(&project);
        assert!(found.iter().any(|it| it.starts_with(fix) || *it == bounded), "{fix}: {found:#?}");
    }
}

#[test]
fn a_cure_that_changes_passing_runs_is_stored_as_such_and_not_shown() {
    let project = with_arguments(&format!("{PAIR}{MAIN}"), "", &WORDS);
    project.run("confirm");
    let cures = cures(&project);
    let dodge = cures.iter().find(|it| it.after == "return length(pair);").unwrap();
    assert_eq!((dodge.trial.cured, dodge.trial.passing_changed), (2, 2), "{dodge:?}");
    assert!(!project.run("rank --all").contains("length(pair)"));
}

#[test]
fn odd_code_around_the_line_does_not_stop_the_edits() {
    let odd = r#"    DECLARE(unused);
#if 0
    if (pair == NULL) goto nowhere;
#endif
    do unused++; while (unused < 2);
    switch (unused) { CASE(2): unused++; default: break; }
    for (int i = 0; i < 2; i++) if (i) unused++; else if (pair) unused--; else continue;
    char *none = 0, copy[4] = {0}; (void)none; (void)copy;
"#;
    let macros = "-D'DECLARE(name)=int name = 0' -D'CASE(n)=case n'";
    let source = PAIR.replace("    if (pair[0]", &format!("{odd}    if (pair[0]")) + MAIN;
    for language in ["", "-x c++"] {
        let source = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        let project = with_arguments(&source, &format!("{language} {macros}"), &WORDS);
        let report = project.json("confirm");
        assert!(flawless(&project).iter().any(|it| it == GUARDED), "{language}: {report:#}");
    }
}

#[test]
fn archives_and_shared_libraries_are_edited_outside_the_project() {
    for link in ["pair.o", "-L. -lpairs", "-L. -lpair -Wl,-rpath,$ORIGIN"] {
        let project = Project::new();
        project.write("src dir/pair.c", PAIR);
        project.write("main.c", MAIN);
        project.run("cc -fPIC -MD -c 'src dir/pair.c' main.c");
        succeed(project.command("ar").args(["rc", "libpairs.a", "pair.o"]));
        project.run("cc -shared pair.o -o libpair.so");
        project.run(&format!("cc main.o {link} -o prog"));
        store_runs(&project, &WORDS);
        let listing = || {
            text(
                &succeed(project.command("ls").args(["-lR", "--full-time", "-Iculprit.out"]))
                    .stdout,
            )
        };
        let before = listing();
        assert_guarded(&project.json("confirm"));
        assert_eq!(listing(), before);
    }
}

#[test]
fn a_report_says_why_no_edit_was_tried() {
    let source = format!("{PAIR}{MAIN}");
    let project = with_arguments(&source, "", &WORDS);
    project.write("main.c", format!("\n{source}"));
    let warnings = project.json("confirm")["warnings"].to_string();
    assert!(
        warnings.contains("No guard or other edit") && warnings.contains("has changed"),
        "{warnings}"
    );
    assert!(cures(&project).is_empty());
}

#[test]
fn merging_keeps_the_edits() {
    let project = with_arguments(&format!("{PAIR}{MAIN}"), "", &WORDS);
    project.run("confirm");
    project.run("merge --store merged culprit.out");
    assert_guarded(&project.json("rank --store merged"));
}

#[test]
fn lambdas_references_and_plain_inline_functions_keep_their_meaning() {
    let cxx = r#"template <class T> struct Set { T *to; Set(T *p) : to(p) { *to = 1; } ~Set() { *to = 0; } };
template <class F> int apply(const char *text, F f) { return f(text); }
int main(int argc, char **argv) {
    int n = 0;
    const int &is_set = n;
    Set<int> set(&n);
    int size = apply(argv[1],
        [&](const char *word) {
            int found = is_set ? value_length(word) : 0;
            return found;
        });
    printf("%d\n", size);
}
"#;
    let c = MAIN.replace("int main", "inline int same(int n) { return n; }\nint main");
    for (main, flags) in
        [(cxx.into(), "-x c++ -fno-exceptions"), (c.replace("[1]", "[same(1)]"), "-O2")]
    {
        let project = with_arguments(&format!("{PAIR}{main}"), flags, &WORDS);
        let report = project.json("confirm");
        assert!(flawless(&project).iter().any(|it| it == GUARDED), "{flags}: {report:#}");
    }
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
}

#[test]
fn to_report_success_instead_of_an_error_is_no_cure() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    if (argv[1][0] == '#')
        exit(0);
    if (strchr(argv[1], ':') == NULL) {
        fprintf(stderr, "no colon\n");
        return 1;
    }
    puts("good");
    return 0;
}
"#;
    let project = with_arguments(source, "", &WORDS);
    project.run("run --fail-on exit --cases cases.jsonl -- ./prog");
    let shown = project.run("confirm --all");
    assert!(flawless(&project).contains(&"return 0;".into()), "{shown}");
    for dodge in ["writing `return 0;`", "adding `exit(0);`", "call's result"] {
        assert!(!shown.contains(dodge), "{shown}");
    }
}

#[test]
fn a_round_that_was_cut_short_does_not_erase_earlier_cures() {
    let project = with_arguments(&format!("{PAIR}{MAIN}"), "", &WORDS);
    project.run("confirm");
    let store = Store::open(project.path("culprit.out")).unwrap();
    let mut round = store.edits().unwrap().0.remove(0);
    round.cures.clear();
    store.add_edits(&round).unwrap();
    assert_guarded(&project.json("rank"));
}

#[test]
fn a_red_test_is_cured_alone_and_the_green_ones_are_the_only_witnesses() {
    let area = "int area(int width, int height) {
    int across = width + 2;
    int down = width + 2;
    return across * down;
}
";
    let tests = "#include <assert.h>
int area(int, int);
void test_square(void) { assert(area(3, 3) == 25); }
void test_point(void) { assert(area(0, 0) == 4); }
void test_oblong(void) { assert(area(3, 5) == 35); }
void test_other(void) { assert(area(1, 1) == 0); }
int main(void) { test_square(); test_point(); test_oblong(); test_other(); }
";
    let project = Project::new();
    project.write("area.c", area);
    project.write("test_area.c", tests);
    project.run("cc test_area.c area.c -o tests");
    let report = project.json("diagnose --test test_oblong -- ./tests");
    let cure = &report["bugs"][0]["experiment"];
    assert_eq!(cure["after"], "int down = height + 2;", "{report:#}");
    assert_eq!(cure["passing_spared"], 2, "{report:#}");
    let tried = project.run("try area.c:3 width=>height");
    assert!(tried.contains("cures 1 of 1") && tried.contains("in 2 passing cases"), "{tried}");
}
