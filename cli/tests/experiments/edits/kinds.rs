//! The kinds of fix that edits find, and the look-alikes that they refuse.

use super::*;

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
