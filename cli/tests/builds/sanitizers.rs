//! Builds with ASan and UBSan.

use crate::*;

const SOURCE: &str = r#"#include <limits.h>
#include <stdlib.h>
static int overrun(char *volatile bytes) { return bytes[4]; }
static int overflow(int by) { return INT_MAX - 1 + by; }
int main(int argc, char **argv) {
  char *volatile bytes = malloc(4);
  if (argv[1][0] == 'a') overrun(bytes);
  if (argv[1][0] == 'u') overflow(argc);
  /* Many, since a stale pointer on the stack can hide one. */
  for (int i = 0; argv[1][0] == 'l' && i < 99; i++) bytes = malloc(4);
  free(bytes);
  return 0;
}
"#;

#[test]
fn a_report_is_printed_and_fails_the_run_unless_it_is_of_a_leak() {
    let project = table_project();
    project.write("faults.c", SOURCE);
    quietly(&project, "culprit-cc -fsanitize=address,undefined faults.c -o prog");
    for (fault, report, function) in [
        ("address", "heap-buffer-overflow", Some("overrun")),
        ("undefined", "signed integer overflow", Some("overflow")),
        ("leak", "LeakSanitizer", None),
    ] {
        let output = project.command("./prog").arg(fault).env("CULPRIT_STORE", fault).output();
        assert!(text(&output.unwrap().stderr).contains(report), "{fault}");
        let run = &project.json(&format!("runs --store {fault}"))["runs"][0];
        assert_eq!(run["failing"], function.is_some(), "{run}");
        assert_eq!(run["ending"] == "sanitizer", function.is_some(), "{run}");
        assert_eq!(run["crash"]["function"].as_str(), function, "{run}");
    }
}
