//! Where crashes are placed.

use serde_json::{Value, json};

use crate::support::{Project, succeed, text};
use crate::{CRASH_LINE, digits, feed, runs, start};

fn stack(project: &Project, options: &str) -> Value {
    let id = runs(project, options)[0]["id"].as_str().unwrap().to_owned();
    let frames = project.json(&format!("runs {options} {id}"))["stack"].as_array().unwrap().clone();
    frames.iter().map(|frame| json!([frame["file"], frame["line"], frame["function"]])).collect()
}

fn digits_stack() -> Value {
    json!([["digits.c", CRASH_LINE, "width"], ["digits.c", 18, "main"]])
}

#[test]
fn a_stack_has_the_inlined_frames_and_only_the_users() {
    for flags in
        ["-O2 -g", "-O1 -static", "-O1 -fsanitize=address", "-O1 -Wl,--build-id=none", "-O0"]
    {
        let project = digits(flags, 0..0);
        feed(start(&project, "./digits"), "7");
        assert_eq!(stack(&project, ""), digits_stack(), "{flags}");
    }
}

#[test]
fn lines_outlive_the_binary() {
    let project = digits("-O2", 0..0);
    feed(start(&project, "./digits"), "7");
    project.write("other.c", "int main(int count, char **words) { return count > 1; }");
    project.run("cc -O1 other.c -o digits");
    assert_eq!(stack(&project, ""), digits_stack());
    std::fs::remove_file(project.path("digits")).unwrap();
    project.run("merge --store elsewhere culprit.out");
    std::fs::remove_dir_all(project.path("culprit.out")).unwrap();
    assert_eq!(stack(&project, "--store elsewhere"), digits_stack());
}

#[test]
fn a_stripped_programs_crashes_get_their_lines_from_its_own_unstripped_copy() {
    let project = digits("-O2", 0..0);
    succeed(project.command("strip").args(["digits", "-o", "shipped"]));
    succeed(project.command("objcopy").args(["--only-keep-debug", "digits", "digits.debug"]));
    feed(start(&project, "./shipped"), "7");
    assert_eq!(stack(&project, "--binary digits"), digits_stack());
    project.run("merge");
    assert_eq!(runs(&project, "")[0]["crash"], Value::Null);
    assert!(text(&succeed(&mut project.culprit("runs")).stderr).contains("--binary"));
    assert_eq!(stack(&project, "--binary digits"), digits_stack());
    assert_eq!(stack(&project, "--binary digits.debug"), digits_stack());

    project.run("cc -O1 -no-pie digits.c -o rebuilt");
    assert!(project.refused("runs --binary rebuilt", 1).contains("no stored run is of rebuilt"));
    assert!(project.refused("runs --binary shipped", 1).contains("no debug information"));
}

#[test]
fn a_call_that_was_merged_from_several_lines_gets_a_line_of_its_function() {
    let project = Project::new();
    let lines = [
        "#include <stdlib.h>",
        "int main(int count, char **words) {",
        "  if (getenv(\"NEVER_SET\")) abort();",
        "  if (count == 1) abort();",
        "}",
    ];
    project.write("twice.c", lines.join("\n"));
    succeed(project.culprit("cc -O2 twice.c -o twice").env("CULPRIT_PROFILE", "light"));
    feed(start(&project, "./twice"), "");
    let crash = &runs(&project, "")[0]["crash"];
    assert_eq!(crash["function"], "main");
    assert!((3..=4).contains(&crash["line"].as_u64().unwrap()), "{crash}");
}

#[test]
fn files_with_one_name_in_two_folders_are_told_apart() {
    let project = Project::new();
    project.write("a/util.c", "int c(int *);\nint main(int n, char **v) { return n && c(0); }");
    project.write("b/util.c", "int c(int *p) { return *p; }");
    for folder in ["a", "b"] {
        succeed(project.culprit("cc -O1 -c util.c").current_dir(project.path(folder)));
    }
    project.run("cc a/util.o b/util.o -o program");
    feed(start(&project, "./program"), "");
    let [a, b] = ["a/util.c", "b/util.c"].map(|name| project.path(name).canonicalize().unwrap());
    assert_eq!(stack(&project, ""), json!([[b, 1, "c"], [a, 2, "main"]]));
    assert!(project.run("sites program").contains(b.to_str().unwrap()));
}

#[test]
fn a_prefix_map_out_of_tree_keeps_the_lines_and_the_source() {
    let project = Project::new();
    project.write("src/peek.h", "static int peek(int *p) { return *p + 12345; }");
    project.write(
        "src/p.c",
        "#include \"peek.h\"\nint main(int n, char **v) { return n && peek(0); }",
    );
    std::fs::create_dir(project.path("build")).unwrap();
    let root = project.root().canonicalize().unwrap().display().to_string();
    // CMake names sources by absolute path, and Meson and autoconf by a relative one.
    for (number, source) in [format!("{root}/src/p.c"), "../src/p.c".into()].iter().enumerate() {
        for version in [4, 5] {
            let in_build = |arguments: &str| {
                let mut command = project.culprit(arguments);
                text(&succeed(command.current_dir(project.path("build"))).stdout)
            };
            let store = format!("--store {root}/{number}-{version}");
            in_build(&format!("cc -gdwarf-{version} -ffile-prefix-map={root}=. {source} -o p"));
            in_build(&format!("run {store} -- ./p"));
            let stack = stack(&project, &store).to_string().replace("../", "");
            let expected = json!([["src/peek.h", 1, "peek"], ["src/p.c", 2, "main"]]);
            assert_eq!(stack, expected.to_string(), "{source}, DWARF {version}");
            let rank = format!("rank {store}");
            for report in [project.run(&rank), in_build(&rank)] {
                assert!(report.contains("12345"), "{source}, DWARF {version}: {report}");
            }
        }
    }
}

#[test]
fn inlined_frames_outlive_split_debug_information() {
    let project = digits("-O2", 0..0);
    project.run("cc -O2 -g -gsplit-dwarf -c digits.c");
    project.run("cc digits.o -o digits");
    feed(start(&project, "./digits"), "7");
    project.write("digits.c", "int main(int count, char **words) { return count > 1; }");
    project.run("cc -O2 -g -gsplit-dwarf -c digits.c");
    project.run("cc digits.o -o digits");
    assert_eq!(stack(&project, ""), digits_stack());
    std::fs::remove_file(project.path("digits.dwo")).unwrap();
    assert_eq!(stack(&project, ""), digits_stack());
}
