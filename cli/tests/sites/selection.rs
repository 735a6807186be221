//! `CULPRIT_ONLY`, `CULPRIT_SKIP` and `CULPRIT_KINDS`, and what counts as the user's code.

use serde_json::Value;

use crate::support::{Project, succeed, text};
use crate::{sites, summary};

const PARSER: &str = "#include <helper.h>
int parse_head(int a) { return a == 1 ? 5 : 6; }
int parse_tail(char *b) {
    if (b) return 7;
    return 8;
}
int main(int c, char **v) { if (c > 9) helper(9); }
";

fn project() -> Project {
    let project = Project::new();
    project.write("src/parser.c", PARSER);
    project.write("vendor/helper.h", "static inline int helper(int h) { return h ? 1 : 2; }\n");
    project
}

fn built_with(project: &Project, variable: &str, value: &str) -> Vec<Value> {
    succeed(project.culprit("cc -isystem vendor src/parser.c -o prog").env(variable, value));
    sites(project, "prog")
}

fn conditions(sites: &[Value]) -> Vec<String> {
    sites
        .iter()
        .filter(|site| site["kind"] == "branch" || site["kind"] == "null")
        .map(summary)
        .collect()
}

#[test]
fn lists_choose_functions_files_and_lines_and_leave_ids_alone() {
    let project = project();
    let all = built_with(&project, "CULPRIT_ONLY", "");
    let (head, tail, main) = ("branch a == 1", "null b != NULL", "branch c > 9");
    assert_eq!(conditions(&all), [head, tail, main], "system headers have no sites");
    for (variable, list, expected) in [
        ("CULPRIT_ONLY", "fun:parse_*\n", &[head, tail][..]),
        (
            "CULPRIT_ONLY",
            "\u{feff}# mine\r\n\r\n  fun: main  # last\r\nline:./parser.c:4",
            &[tail, main],
        ),
        ("CULPRIT_ONLY", "src:src/*.c\n", &[head, tail, main]),
        ("CULPRIT_SKIP", "fun:parse_head()\nline:src/parser.c:7:5\nsrc:arser.c\n", &[tail]),
    ] {
        project.write("list", list);
        let chosen = built_with(&project, variable, "list");
        assert_eq!(conditions(&chosen), expected, "{variable} {list:?}");
        assert!(chosen.iter().all(|site| all.contains(site)), "{variable} {list:?}");
    }
}

#[test]
fn system_headers_are_known_wherever_their_folder_is_named() {
    let project = project();
    project.write("flags", "-isystem 'vendor'\r\n");
    project.write("nested", "@flags");
    project.write("clang.cfg", "# ours\n-isystem vendor\n");
    // So long a command line reaches clang's front end in a response file.
    project.write("long", format!("{} @flags", "-Iabsent/absent/absent/absent ".repeat(6000)));
    let has_helper = |flags: &str| {
        project.run(&format!("cc {flags} -c src/parser.c"));
        project.run("cc parser.o -o prog");
        sites(&project, "prog").iter().any(|site| site["function"] == "helper")
    };
    assert!(has_helper("-Ivendor"));
    for flags in ["@nested", "@long", "--config=./clang.cfg", "-Wp,-isystem,vendor"] {
        assert!(!has_helper(flags), "{flags}");
    }
}

#[test]
fn a_cxx_function_is_named_with_its_class_and_chosen_with_or_without() {
    let project = Project::new();
    project.write(
        "stack.cpp",
        "namespace outer { template <class T> struct Stack {
            bool full(T n) { return n > 1; }
            int operator[](int at) { return at > 2; }
        }; }
        int main(int n, char **) { outer::Stack<int> s; return s.full(n) + s[n]; }",
    );
    for list in ["fun:full\nfun:operator[]", "fun:Stack::full()\nfun:Stack::operator[]"] {
        project.write("list", list);
        succeed(project.culprit("c++ stack.cpp -o prog").env("CULPRIT_ONLY", "list"));
        let mut names: Vec<_> =
            sites(&project, "prog").iter().map(|it| it["function"].clone()).collect();
        names.dedup();
        assert_eq!(names, ["Stack::full", "Stack::operator[]"], "{list}");
    }
}

#[test]
fn a_renamed_folder_is_still_read_for_checksums() {
    let project = project();
    let root = project.root().display();
    project
        .run(&format!("cc -gdwarf-4 -ffile-prefix-map={root}=/built -Ivendor {root}/src/parser.c"));
    let units = culprit_store::Modules::of_binary(&project.path("a.out")).unwrap().units();
    let files = &units.values().next().unwrap().files;
    assert!(files.len() == 2 && files.iter().all(|file| file.checksum.is_some()), "{files:?}");
}

#[test]
fn kinds_choose_sites() {
    let chosen = built_with(&project(), "CULPRIT_KINDS", "null, return");
    assert_eq!(
        chosen.iter().map(summary).collect::<Vec<_>>(),
        ["null b != NULL", "return helper(...) < 0"]
    );
}

#[test]
fn a_bad_setting_fails_the_compilation_and_says_how_to_mend_it() {
    let project = project();
    project.write("list", "fun:main\nparse_head\n");
    for (variable, value, expected) in [
        ("CULPRIT_ONLY", "list", "list:2: \"parse_head\": write fun:GLOB"),
        ("CULPRIT_SKIP", "absent", "absent"),
        ("CULPRIT_KINDS", "nul", "choose from branch, null"),
        ("CULPRIT_PROFILE", "heavy", "full or light"),
    ] {
        let mut compile = project.culprit("cc -Ivendor -c src/parser.c");
        let output = compile.env(variable, value).output().unwrap();
        let errors = text(&output.stderr);
        assert!(!output.status.success() && errors.contains(expected), "{variable}: {errors}");
    }
}

#[test]
fn bitcode_that_is_compiled_again_is_not_instrumented_twice() {
    let project = project();
    project.run("cc -Ivendor -O1 src/parser.c -o direct");
    project.run("cc -Ivendor -O1 -c -emit-llvm src/parser.c -o parser.bc");
    project.run("cc -O1 parser.bc -o again");
    let units = |name| culprit_store::Modules::of_binary(&project.path(name)).unwrap().units();
    assert_eq!(units("again"), units("direct"));
}

#[test]
fn a_build_with_no_sites_is_explained() {
    let project = project();
    project.write("list", "fun:absent\n");
    assert!(built_with(&project, "CULPRIT_ONLY", "list").is_empty());
    let mut clang = project.command(env!("CULPRIT_BUILT_CLANG"));
    clang.args(project.run("flags").split_whitespace());
    succeed(clang.args(["-g0", "-Ivendor", "src/parser.c", "-o", "bare"]));
    for command in ["sites prog", "run -- ./prog", "sites bare"] {
        let said = text(&project.culprit(command).output().unwrap().stderr);
        assert!(said.contains("CULPRIT_ONLY") && said.contains("-g0"), "{command}: {said}");
    }
    assert!(project.refused("run -- ./bare", 1).contains("recorded nothing"));
}
