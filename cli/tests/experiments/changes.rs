//! `culprit try`.

use serde_json::Value;

use super::{store_runs, with_arguments};
use crate::support::{Project, succeed, text};

/// Crashes on a word with no colon.
const PAIR: &str = r#"#include <stdio.h>
#include <string.h>
static int value_length(const char *pair) {
    const char *colon = strchr(pair, ':'), *spare = pair;
    int length = 0;
    if (pair[0] != '#')
        while (colon[length + 1]
               != '\0')
            length++;
    return length;
}
int main(int argc, char **argv) {
    int total = 0;
    for (int i = 0; i < 2; i++)
        total += value_length(i == 0 ? "a:b" : argv[1]);
    printf("%d\n", total);
}
"#;
const WORDS: [&str; 5] = ["bare", "word", "k:v", "key:value", "#"];

fn tried(project: &Project, line: &str, change: &str) -> Value {
    let output = succeed(project.culprit("try --format json").args([line, change]));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Of the user's own cases, by name.
fn effects(tried: &Value, list: &str) -> String {
    let cases = tried[list].as_array().unwrap().iter().filter(|case| case["made_up"] == false);
    let mut effects: Vec<_> =
        cases.map(|case| format!("{}={}", case["name"], case["effect"]).replace('"', "")).collect();
    effects.sort();
    effects.join(" ")
}

fn listing(project: &Project) -> String {
    text(&succeed(project.command("ls").args(["-lR", "--full-time"])).stdout)
}

#[test]
fn each_kind_of_change_tells_what_it_cured_and_what_else_it_changed() {
    let project =
        with_arguments(&PAIR.replace('\n', "\r\n"), "-O1 -Wall -Werror -Wno-unused", &WORDS);
    let (cured, changed) = ("bare=cured word=cured", "#=changed k:v=changed key:value=changed");
    for (line, change, failing, passing) in [
        ("main.c:7", "if (colon == NULL) return -1", cured, ""),
        ("main.c:8", "if (!colon) skip", cured, ""),
        ("main.c:6", "false", cured, changed),
        ("main.c:6#2", "invert", cured, "#=broken k:v=changed key:value=changed"),
        ("main.c:6#1", "false", "bare=still_fails word=still_fails", changed),
        ("main.c:4", "colon = spare", cured, changed),
        ("main.c:6", "pair[0] != '#' => colon", cured, ""),
        ("main.c:15", "if (i == 1) break", cured, "#=same k:v=changed key:value=changed"),
        ("main.c:15", "skip value_length", cured, changed),
    ] {
        let answer = tried(&project, line, change);
        assert_eq!(effects(&answer, "failing"), failing, "{change}");
        assert_eq!(effects(&answer, "passing"), passing, "{change}");
    }
    let shown = project.run("try main.c:15 skip");
    for part in ["+ if (0) total +=", "It cures 2 of 2", "no longer run value_length", "was \"2"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn what_cannot_be_done_is_refused_with_what_can() {
    let project = with_arguments(PAIR, "", &WORDS);
    for (arguments, message) in [
        ("main.c:10 true", "has no `if` or loop with a condition; it offers `skip`"),
        ("main.c:4 skip", "`skip strchr`"),
        ("main.c:6 'skip free'", "`invert` for `pair[0] != '#'`"),
        ("main.c:6 mend it", "cannot read the change"),
        ("main.c:6 'count = 0'", "undeclared identifier 'count'"),
        ("main.c:6 return", "should return a value"),
        ("main.c:6#3 false", "more than 2 times"),
        ("main.c:16 skip", "no failing case reaches main.c:16"),
        ("main.c:5#1 widen", "leave out `#N`"),
        ("main.c:99 skip", "only 17 lines"),
        ("other.c:1 skip", "no file"),
    ] {
        let said = project.refused(&format!("try {arguments}"), 1);
        assert!(said.contains(message), "{arguments}: {said}");
    }
    project.write("main.c", format!("\n{PAIR}"));
    assert!(project.refused("try main.c:7 false", 1).contains("has changed since it was compiled"));
}

#[test]
fn a_type_or_a_constant_can_be_changed() {
    let source = "#include <stdlib.h>
#define SCALE 1000
int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    n *= SCALE;
    return n < 0;
}
";
    let flags = "-fsanitize=signed-integer-overflow -fno-sanitize-recover";
    let project = with_arguments(source, flags, &["3000000", "5"]);
    let widened = tried(&project, "main.c:5", "widen n");
    assert_eq!(widened["after"], "long long n = atoi(argv[1]);");
    assert_eq!(effects(&widened, "failing"), "3000000=cured");
    assert_eq!(effects(&tried(&project, "main.c:2", "1000 => 10"), "failing"), "3000000=cured");
}

#[test]
fn objects_archives_and_shared_libraries_are_rebuilt_outside_the_project() {
    let (library, main) = PAIR.split_at(PAIR.find("int main").unwrap());
    for link in ["obj/pair.o", "-L. -lpairs", "-L. -lpair -Wl,-rpath,$ORIGIN"] {
        let project = Project::new();
        project.write("src dir/pair.c", library.replace("static ", ""));
        project.write(
            "obj/main.c",
            format!("#include <stdio.h>\nint value_length(const char *);\n{main}"),
        );
        project.run("cc -fPIC -MD -MF pair.d -c 'src dir/pair.c' -o obj/pair.o");
        succeed(project.command("ar").args(["rc", "libpairs.a", "obj/pair.o"]));
        project.run("cc -shared obj/pair.o -Wl,-soname,libpair.so -o libpair.so");
        project.run("cc -c obj/main.c");
        project.run(&format!("cc main.o {link} -Wl,-Map,map -o prog"));
        store_runs(&project, &WORDS[..3]);
        let before = listing(&project);
        let answer = tried(&project, "pair.c:7", "if (colon == NULL) return 0");
        assert_eq!(effects(&answer, "failing"), "bare=cured word=cured", "{link}");
        assert_eq!(listing(&project), before);
    }
}

#[test]
fn a_program_that_ctest_starts_is_replaced_too() {
    let project = Project::new();
    project.write("main.c", PAIR);
    project.run("cc main.c -o prog");
    let test = |word| format!("add_test({word} {:?} {word})\n", project.path("prog"));
    project.write("CTestTestfile.cmake", ["bare", "k:v"].map(test).concat());
    project.run("run --ctest .");
    let answer = tried(&project, "main.c:6", "false");
    assert_eq!(effects(&answer, "failing"), "bare=cured");
    assert_eq!(effects(&answer, "passing"), "k:v=same");
}

#[test]
fn a_look_at_the_assembly_does_not_replace_how_an_object_is_made() {
    let project = Project::new();
    project.write("pair.c", PAIR);
    for call in ["cc -c pair.c", "cc pair.o -o prog", "cc -S pair.c"] {
        project.run(call);
    }
    store_runs(&project, &WORDS[..3]);
    let answer = tried(&project, "pair.c:7", "if (colon == NULL) return 0");
    assert_eq!(effects(&answer, "failing"), "bare=cured word=cured");
}
