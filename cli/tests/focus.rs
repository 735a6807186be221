//! `culprit focus`, on stored crashes and on what real gdb and the sanitizers print.

mod support;

use std::collections::BTreeSet;

use support::{Project, succeed, text};

const CLANG: &str = env!("CULPRIT_BUILT_CLANG");

const SOURCE: &str = r#"#include <limits.h>
#include <stdlib.h>
#include <string.h>
static char *make(int size) { return size > 0 ? malloc(size) : 0; }
static void release(char *name) { if (name) free(name); }
static int measure(const char *name) { return name ? strlen(name) : 0; }
static int add(int count) { return count > 0 ? INT_MAX + count : 0; }
static void check(int count) { if (count > 1) abort(); }
int main(int argc, char **argv) {
  char *name = strcpy(make(8), "name");
  release(name);
  if (argc > 1 && argv[1][0] == 'f') return measure(name);
  if (argc > 1 && argv[1][0] == 'o') return add(argc);
  check(argc);
}
"#;

fn project() -> Project {
    let project = Project::new();
    project.write("names.c", SOURCE);
    project
}

/// Builds with plain clang, and keeps in `trace` all that the command prints.
fn trace(flags: &str, command: &str) -> Project {
    let project = project();
    succeed(project.command(CLANG).args(flags.split(' ')).args(["names.c", "-o", "prog"]));
    project.command("sh").args(["-c", &format!("{command} > trace 2>&1")]).status().unwrap();
    project
}

#[test]
fn stored_crashes_give_a_list_that_narrows_the_next_build() {
    let project = project();
    project.run("cc names.c -o prog");
    project.run("run -- ./prog");
    assert!(project.refused("focus", 1).contains("no crash"));

    project.run("run -- ./prog abort");
    assert_eq!(project.run("focus --files"), "src:names.c\n");
    project.write("only", project.run("focus"));
    succeed(project.culprit("cc names.c -o prog").env("CULPRIT_ONLY", "only"));
    let sites = project.json("sites prog");
    let sites = sites["sites"].as_array().unwrap().iter();
    let functions: BTreeSet<_> = sites.map(|site| site["function"].as_str().unwrap()).collect();
    assert_eq!(Vec::from_iter(functions), ["check", "main"]);
}

#[test]
fn a_stripped_program_needs_its_unstripped_copy() {
    let project = project();
    succeed(project.culprit("cc names.c -o prog").env("CULPRIT_PROFILE", "light"));
    succeed(project.command("strip").args(["prog", "-o", "shipped"]));
    project.command("./shipped").arg("abort").status().unwrap();
    assert!(project.refused("focus", 1).contains("--binary"));
    assert_eq!(project.run("focus --binary prog"), "fun:check\nfun:main\n");
}

#[test]
fn a_gdb_backtrace_gives_the_programs_own_functions() {
    let project = trace("-g", "gdb -nx -batch -ex 'run abort' -ex 'bt full' ./prog");
    assert_eq!(project.run("focus trace"), "fun:check\nfun:main\n");
    assert_eq!(project.run("focus --files trace"), "src:names.c\n");
}

#[test]
fn an_asan_report_gives_all_three_stacks() {
    let project = trace("-g -fsanitize=address", "ASAN_OPTIONS=color=always ./prog freed");
    let input = std::fs::File::open(project.path("trace")).unwrap();
    let list = text(&succeed(project.culprit("focus -").stdin(input)).stdout);
    assert_eq!(list, "fun:measure\nfun:main\nfun:release\nfun:make\n");
}

#[test]
fn a_ubsan_report_gives_its_stack_or_else_its_line() {
    let flags = "-g -fsanitize=undefined";
    assert_eq!(trace(flags, "./prog overflow").run("focus trace"), "line:names.c:7\n");
    let project = trace(flags, "UBSAN_OPTIONS=print_stacktrace=1 ./prog overflow");
    assert_eq!(project.run("focus trace"), "fun:add\nfun:main\n");
}

#[test]
fn what_is_no_trace_is_refused() {
    let project = project();
    assert!(project.refused("focus names.c", 1).contains("names none of"));
    assert!(project.refused("focus absent", 1).contains("cannot read absent"));
    assert!(project.refused("focus /dev/zero", 1).contains("larger than 64 MiB"));
}
