//! Each kind of ending, by hand in a plain build and under `culprit run`, forked and started anew.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{Project, succeed, text};

/// The way of ending, as `ends.c` names it, and its verdict: `passing`, `excluded`, or the kind of
/// its failure. After `~` comes a kind that is not placed on the way's own line.
type Row = (&'static str, &'static str);

struct Setting {
    /// For `SANITIZER_OPTIONS=...`, in which `rules` is a file of [`Setting::suppressions`].
    variable: &'static str,
    suppressions: &'static str,
    rows: &'static [Row],
}

const fn unset(rows: &'static [Row]) -> Setting {
    Setting { variable: "", suppressions: "", rows }
}

const fn set(variable: &'static str, rows: &'static [Row]) -> Setting {
    Setting { variable, suppressions: "", rows }
}

const PASSES: Row = ("fine", "passing");

#[test]
fn with_no_sanitizer() {
    check(
        Build::Program,
        "",
        &[unset(&[
            PASSES,
            ("status", "passing"),
            ("raw-exit", "passing"),
            ("quote", "passing"),
            ("null", "SIGSEGV"),
            ("abort", "SIGABRT"),
            ("divide", "SIGFPE"),
            ("trap", "SIGILL"),
            ("blocked", "~SIGSEGV"),
            ("term", "excluded"),
            ("kill", "excluded"),
        ])],
    );
}

#[test]
fn with_address_sanitizer() {
    check(
        Build::Program,
        "-fsanitize=address",
        &[
            unset(&[
                PASSES,
                ("interpret", "passing"),
                ("overflow", "heap-buffer-overflow"),
                ("use-freed", "heap-use-after-free"),
                ("free-twice", "double-free"),
                ("too-big", "allocation-size-too-big"),
                ("callback", "heap-buffer-overflow"),
                ("null", "null-deref"),
                ("child", "null-deref"),
            ]),
            set(
                "ASAN_OPTIONS=detect_leaks=1",
                &[
                    PASSES,
                    ("leak", "memory-leak"),
                    ("late-leak", "memory-leak"),
                    ("mute-leak", "~memory-leak"),
                ],
            ),
            set("ASAN_OPTIONS=detect_leaks=0", &[("leak", "passing")]),
            set("ASAN_OPTIONS=detect_leaks=1:abort_on_error=1", &[("leak", "memory-leak")]),
            set("ASAN_OPTIONS=exitcode=0:print_summary=0", &[("callback", "heap-buffer-overflow")]),
            set("ASAN_OPTIONS=allocator_may_return_null=1", &[("too-big", "passing")]),
            set("ASAN_OPTIONS=log_path=logs/asan", &[PASSES, ("callback", "heap-buffer-overflow")]),
            Setting {
                variable: "ASAN_OPTIONS=suppressions=rules",
                suppressions: "interceptor_via_fun:end_as",
                rows: &[("copy", "passing"), ("overflow", "heap-buffer-overflow")],
            },
            Setting {
                variable: "LSAN_OPTIONS=suppressions=rules",
                suppressions: "leak:end_as",
                rows: &[("leak", "passing")],
            },
        ],
    );
}

#[test]
fn with_suppressions_in_the_program() {
    let rows = &[("copy", "passing"), ("overflow", "heap-buffer-overflow")];
    check(Build::Program, "-fsanitize=address -DOWN_SUPPRESSIONS", &[unset(rows)]);
}

#[test]
fn with_leak_sanitizer() {
    check(Build::Program, "-fsanitize=leak", &[unset(&[PASSES, ("leak", "memory-leak")])]);
}

#[test]
fn with_undefined_behavior_sanitizer() {
    const OVERFLOW: &str = "signed-integer-overflow";
    check(
        Build::Program,
        "-fsanitize=undefined",
        &[
            unset(&[PASSES, ("interpret", "passing"), ("signed", OVERFLOW)]),
            set("UBSAN_OPTIONS=halt_on_error=1", &[("signed", OVERFLOW)]),
            Setting {
                variable: "UBSAN_OPTIONS=suppressions=rules",
                suppressions: "signed-integer-overflow:end_as",
                rows: &[("signed", "passing"), ("divide", "integer-divide-by-zero")],
            },
        ],
    );
    // There the runtime sees the check's call, which does not tell signed from unsigned.
    let rows = &[PASSES, ("signed", "integer-overflow"), ("early-signed", "integer-overflow")];
    let suppressed = Setting {
        variable: "UBSAN_OPTIONS=suppressions=rules",
        suppressions: "signed-integer-overflow:end_as",
        rows: &[("signed", "passing")],
    };
    check(Build::Library, "-fsanitize=undefined", &[unset(rows), suppressed]);
    let minimal = "-fsanitize=undefined -fsanitize-minimal-runtime";
    check(Build::Program, minimal, &[unset(&[PASSES, ("signed", "integer-overflow")])]);
}

#[test]
fn with_memory_sanitizer() {
    const UNSET: &str = "use-of-uninitialized-value";
    let rows = &[PASSES, ("unset", UNSET), ("unset-copy", UNSET), ("own-death", UNSET)];
    check(Build::Program, "-fsanitize=memory", &[unset(rows)]);
    check(Build::Program, "-O2 -fsanitize=memory", &[unset(&[PASSES, ("unset-copy", UNSET)])]);
    check(Build::Harness, "-fsanitize=fuzzer,memory", &[unset(&[PASSES, ("unset", UNSET)])]);
}

#[test]
fn with_thread_sanitizer() {
    check(
        Build::Program,
        "-fsanitize=thread",
        &[
            unset(&[
                PASSES,
                ("race", "data-race"),
                ("deadlock", "~lock-order-inversion"),
                ("unlock", "mutex-bad-unlock"),
            ]),
            set("TSAN_OPTIONS=halt_on_error=1:exitcode=0", &[("race", "data-race")]),
            Setting {
                variable: "TSAN_OPTIONS=suppressions=rules",
                suppressions: "race:write_shared",
                rows: &[("race", "passing")],
            },
        ],
    );
}

#[test]
fn with_libfuzzer() {
    check(
        Build::Harness,
        "-fsanitize=fuzzer,address",
        &[unset(&[
            PASSES,
            ("overflow", "heap-buffer-overflow"),
            ("abort", "SIGABRT"),
            ("leak", "memory-leak"),
            ("exit", "fuzz-target-exited"),
            ("memory", "out-of-memory"),
            ("overwrite", "~overwrites-const-input"),
            ("term", "excluded"),
        ])],
    );
}

#[derive(Clone, Copy)]
enum Build {
    Program,
    Harness,
    /// Only the library is instrumented.
    Library,
}

impl Build {
    /// Makes `./NAME` with a compiler that `compile` runs.
    fn make(self, project: &Project, name: &str, flags: &str, compile: impl Fn(&str)) {
        match self {
            Self::Program => compile(&format!("{flags} ends.c host.c -o {name}")),
            Self::Harness => compile(&format!("{flags} -DHARNESS ends.c -o {name}")),
            Self::Library => {
                compile(&format!("{flags} -shared -fPIC ends.c -o lib{name}.so"));
                clang(
                    project,
                    &format!("{flags} host.c -L. -l{name} -Wl,-rpath,$ORIGIN -o {name}"),
                );
            }
        }
    }
}

fn clang(project: &Project, arguments: &str) {
    succeed(project.command(env!("CULPRIT_BUILT_CLANG")).args(arguments.split_whitespace()));
}

fn check(build: Build, flags: &str, settings: &[Setting]) {
    let project = Project::new();
    project.copy("cli/tests/verdicts/ends.c");
    project.copy("cli/tests/verdicts/host.c");
    let flags = format!("-g -O0 -w -pthread {flags}");
    build.make(&project, "plain", &flags, |arguments| clang(&project, arguments));
    build.make(&project, "ends", &flags, |arguments| _ = project.run(&format!("cc {arguments}")));
    let mut wrong = Vec::new();
    for (number, setting) in settings.iter().enumerate() {
        project.write("rules", format!("{}\n", setting.suppressions));
        let with_variable = |mut command: Command| {
            command.envs(setting.variable.split_once('='));
            command
        };
        for (way, verdict) in setting.rows {
            let input = project.write(format!("in{number}/{way}"), way);
            let output = with_variable(project.command("./plain")).arg(input).output().unwrap();
            let outcome = by_hand(way, &output, &take_logs(&project));
            if outcome != outcome_of(verdict) {
                wrong.push(format!("{way} {}: {outcome} by hand: {output:?}", setting.variable));
            }
        }
        for mode in ["", "--no-fork-server"] {
            let store = format!("--store s{number}{mode}");
            let run =
                format!("run {store} {mode} -j1 --timeout 2m --inputs in{number} -- ./ends @@");
            succeed(&mut with_variable(project.culprit(&run)));
            assert_eq!(
                take_logs(&project).contains("ERROR"),
                setting.variable.contains("log_path")
            );
            let runs = project.json(&format!("runs {store}"));
            let runs = runs["runs"].as_array().unwrap();
            assert_eq!(runs.len(), setting.rows.len());
            for row @ (way, _) in setting.rows {
                let run =
                    runs.iter().find(|run| run["name"] == format!("in{number}/{way}")).unwrap();
                if !agrees(run, row) {
                    wrong.push(format!("{row:?} {} {mode}: {run}", setting.variable));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "with {flags}:\n{}", wrong.join("\n"));
}

/// What a user concludes from the status and the messages.
fn by_hand(way: &str, output: &Output, logs: &str) -> &'static str {
    const SIGNS: [&str; 6] = [
        "==ERROR: ",
        "== ERROR: ",
        "WARNING: MemorySanitizer: use",
        "(pid=",
        "SUMMARY: Undefined",
        "ubsan: ",
    ];
    let errors = text(&output.stderr) + logs;
    let is_reported = SIGNS.iter().any(|sign| errors.contains(sign));
    match output.status.signal() {
        _ if is_reported || way == "mute-leak" && !output.status.success() => "failing",
        _ if errors.contains("run interrupted") => "excluded",
        Some(signal_hook::consts::SIGTERM | signal_hook::consts::SIGKILL) => "excluded",
        Some(_) => "failing",
        None => "passing",
    }
}

/// What the sanitizers have written to the folder `logs` since the last call.
fn take_logs(project: &Project) -> String {
    let take = |log: fs::DirEntry| {
        let contents = fs::read_to_string(log.path()).unwrap();
        fs::remove_file(log.path()).map(|()| contents).unwrap()
    };
    fs::read_dir(project.path("logs")).into_iter().flatten().flatten().map(take).collect()
}

fn outcome_of(verdict: &str) -> &str {
    if ["passing", "excluded"].contains(&verdict) { verdict } else { "failing" }
}

fn agrees(run: &Value, &(way, verdict): &Row) -> bool {
    let outcome = outcome_of(verdict);
    if run["outcome"] != outcome || outcome != "failing" {
        return run["outcome"] == outcome;
    }
    let mut lines = include_str!("ends.c").lines();
    let line = lines.position(|line| line.contains(&format!("ON(\"{way}\")"))).unwrap() + 1;
    match verdict.strip_prefix('~') {
        // A signal that the process did not see has no kind of its own.
        Some(kind) => run["crash_kind"] == kind || run["ending"] == "signal",
        None => run["crash_kind"] == verdict && run["crash"]["line"] == line,
    }
}
