//! The edited copy: how it is built and run, and how its cures are kept.

use super::*;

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
