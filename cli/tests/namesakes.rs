//! Files and functions that share a name are told apart.

mod support;

use serde_json::Value;
use support::{Project, succeed};

/// Calls `job` with its argument.
const MAIN: &str = "#include <stdlib.h>
int job(int);
int main(int argc, char **argv) { job(atoi(argv[1])); return 0; }
";

/// A file with a `pick` of its own, which returns at line 2.
const OWN_PICK: &str = "static int pick(void) {
  return 1;
}
int other(int n) {
  pick();
  return n;
}
";

/// Builds `main.c` and `files` with `arguments`, and runs it on 0 to 11.
fn recorded(files: &[(&str, &str)], arguments: &str) -> Project {
    let project = Project::new();
    project.write("main.c", MAIN);
    project.write("skip.txt", "");
    files.iter().for_each(|(name, code)| _ = project.write(name, code));
    let mut build = project.culprit(&format!("cc -O0 main.c {arguments} -o prog"));
    succeed(build.env("CULPRIT_SKIP", project.path("skip.txt")));
    let cases: String = (0..12).map(|n| format!("{{\"args\": [\"{n}\"]}}\n")).collect();
    project.write("cases.jsonl", cases.repeat(2));
    project.run("run --cases cases.jsonl -- ./prog");
    project
}

fn places(list: &Value) -> Vec<String> {
    let place = |it: &Value| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]);
    list.as_array().unwrap().iter().map(place).collect()
}

/// The lines that are listed because a value came from them, and not merely because they ran.
fn feeders(project: &Project) -> Vec<String> {
    let mut lines = project.json("rank")["lines"].take();
    let feeds = |line: &Value| {
        let reason = line["reason"].as_str().unwrap();
        ["returns", "assigned", "called", "passed"].iter().any(|verb| reason.ends_with(verb))
    };
    lines.as_array_mut().unwrap().retain(feeds);
    places(&lines)
}

#[test]
fn a_crash_in_one_header_is_not_placed_in_its_namesake() {
    let job =
        "#include \"a/util.h\"\n#include \"b/util.h\"\nint job(int n) { return risky(safe(n)); }\n";
    let safe = "static int safe(int n) { return n; }\n";
    let risky = "static int risky(int n) {\n  int *p = n < 8 ? &n : 0;\n  return *p;\n}\n";
    let project = recorded(&[("job.c", job), ("a/util.h", safe), ("b/util.h", risky)], "job.c");
    let lines = places(&project.json("rank")["lines"]);
    assert!(lines.contains(&"b/util.h:3".into()), "{lines:?}");
    assert!(!lines.contains(&"a/util.h:3".into()), "{lines:?}");
}

#[test]
fn a_crash_in_a_function_without_probes_is_not_placed_in_its_namesake() {
    let a = "static int get(int n) { return n; }\nint a(int n) { return get(n); }\n";
    let b = "int a(int);


static int get(int *p) { return *p; }
int job(int n) { return get(a(n) < 8 ? &n : 0); }
";
    let files = [("a/util.c", a), ("b/util.c", b), ("skip.txt", "line:b/util.c:4\n")];
    let project = recorded(&files, "a/util.c b/util.c");
    let report = project.json("rank");
    assert_eq!(places(&report["bugs"][0]["stack"])[0], "b/util.c:4");
    let lines = places(&report["lines"]);
    assert!(!lines.contains(&"a/util.c:4".into()), "{lines:?}");
}

#[test]
fn two_copies_of_a_file_in_one_program_stay_two_files() {
    let copy = "static int get(int *p) {\n  return *p;\n}\nstatic void __attribute__((constructor)) enrol(void) {
  extern int (*getters[])(int *), enrolled;\n  getters[enrolled++] = get;\n}\n";
    let job = "int (*getters[2])(int *), enrolled;
int job(int n) { return getters[n / 100](&n) + getters[1](n < 8 ? &n : 0); }\n";
    let files = [("a/util.c", copy), ("b/util.c", copy), ("job.c", job)];
    for (safe, crashing) in [("a/util.c", "b/util.c"), ("b/util.c", "a/util.c")] {
        let report = recorded(&files, &format!("{safe} {crashing} job.c")).json("rank");
        let crash = format!("{crashing}:2");
        assert_eq!(places(&report["bugs"][0]["stack"])[0], crash);
        let lines = places(&report["lines"]);
        assert!(lines.contains(&crash) && lines.contains(&format!("{safe}:2")), "{lines:?}");
    }
}

#[test]
fn a_result_comes_from_the_static_function_of_the_callers_own_file() {
    let job = "int other(int);
static int cell;
static int *pick(int n) {
  return n < 8 ? &cell : 0;
}
int job(int n) {
  int *p = pick(other(n));
  return *p;
}
";
    let feeders = feeders(&recorded(&[("job.c", job), ("other.c", OWN_PICK)], "job.c other.c"));
    assert!(!feeders.contains(&"other.c:2".into()), "{feeders:?}");
}

#[test]
fn a_parameter_comes_from_a_call_in_the_static_functions_own_file() {
    let job = "int other(int);
static int get(int *p) {
  return *p;
}
int job(int n) {
  return get(other(n) < 8 ? &n : 0);
}
";
    let other = "static int cell;
static int get(int *p) { return *p; }
int other(int n) {
  int *sound = &cell;
  get(sound);
  return n;
}
";
    let feeders = feeders(&recorded(&[("job.c", job), ("other.c", other)], "job.c other.c"));
    assert!(!feeders.contains(&"other.c:4".into()), "{feeders:?}");
}

#[test]
fn a_local_array_is_not_written_by_a_namesake_of_its_function() {
    let job = "void other(void);
static int step(int n) {
  int *slots[1];
  slots[0] = n < 8 ? &n : 0;
  other();
  return *slots[0];
}
int job(int n) { return step(n); }
";
    let other = "static int step(void) {
  int slots[1];
  slots[0] = 1;
  return slots[0];
}
void other(void) { step(); }
";
    let feeders = feeders(&recorded(&[("job.c", job), ("other.c", other)], "job.c other.c"));
    assert!(!feeders.contains(&"other.c:3".into()), "{feeders:?}");
}

#[test]
fn a_call_to_another_file_means_the_exported_function_and_not_a_static_one() {
    let job = "int *pick(int), other(int);
int job(int n) {
  int *p = pick(other(n));
  return *p;
}
";
    let exported = "static int cell;\nint *pick(int n) {\n  return n < 8 ? &cell : 0;\n}\n";
    let files = [("job.c", job), ("pick.c", exported), ("other.c", OWN_PICK)];
    let feeders = feeders(&recorded(&files, "job.c pick.c other.c"));
    assert!(!feeders.contains(&"other.c:2".into()), "{feeders:?}");
}

#[test]
fn a_crash_in_a_copy_of_a_header_is_no_distance_from_its_pooled_sites() {
    let header = "static int get(int *p) {\n  return *p;\n}\n";
    let user = |name: &str| {
        format!("#include \"{name}/util.h\"\nint {name}(int *p) {{ return get(p); }}\n")
    };
    let (a, b) = (user("a"), user("b"));
    for name in ["a", "b"] {
        let job = format!(
            "int a(int *), b(int *);\nint job(int n) {{ return {name}(n < 8 ? &n : 0); }}\n"
        );
        let files =
            [("a/util.h", header), ("b/util.h", header), ("a.c", &a), ("b.c", &b), ("job.c", &job)];
        let project = recorded(&files, "a.c b.c job.c");
        let report = project.json("rank --top 0");
        let mut predicates = report["predicates"].as_array().unwrap().iter();
        let at_crash = predicates.find(|it| it["function"] == "get").unwrap();
        assert_eq!(at_crash["distance"], 0.0, "{name}");
    }
}
