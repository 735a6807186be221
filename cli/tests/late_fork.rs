//! Runs are forked after the program's start-up, as far into it as no run could tell.
//!
//! The programs print the processor's clock as it was in their start-up, which nothing can trap. So
//! the number of different readings is the number of start-ups.

mod support;

use std::collections::HashSet;

use culprit_format::control::Force;
use culprit_runner::{Execution, Executor, Job, NamedCase, Options, Suite, Target};
use culprit_store::{Ending, Modules};
use support::{Project, text};

const HEADERS: [&str; 12] = [
    "fcntl", "pthread", "signal", "stdint", "stdio", "stdlib", "string", "sys/mman", "sys/time",
    "sys/wait", "time", "unistd",
];
const INPUTS: [&str; 12] = ["a", "b", "!", "c", "d", "e", "!", "f", "g", "h", "i", "j"];
/// The first run is spawned, and a server may make way for a later one.
const FEW: usize = 3;

fn build(flags: &str, source: &str) -> Project {
    let project = Project::new();
    let headers = HEADERS.map(|name| format!("#include <{name}.h>\n")).concat();
    project.write("main.c", headers + source);
    project.write("table", "0123456789");
    for (index, contents) in INPUTS.iter().enumerate() {
        project.write(format!("inputs/{index:02}{}", "x".repeat(index)), contents);
    }
    project.run(&format!("cc -O1 {flags} main.c -o main"));
    project
}

/// A program that runs `before`, reads the clock and its input, runs `after`, and crashes on `!`.
fn program(before: &str, after: &str) -> Project {
    let source = format!(
        r#"int main(int count, char **words) {{
            {before};
            unsigned long long started = __builtin_ia32_rdtsc();
            FILE *input = count > 1 ? fopen(words[1], "r") : stdin;
            int letter = getc(input);
            {after};
            printf("%c %s|%llu", letter, count > 1 ? words[1] : "", started);
            fflush(stdout);
            if (letter == '!') *(volatile int *)0 = 1;
        }}"#
    );
    build("", &source)
}

fn executor(project: &Project, command: &[&str], options: Options) -> (Executor, Vec<NamedCase>) {
    let target = Target {
        command: command.iter().map(Into::into).collect(),
        inputs: vec![project.path("inputs")],
        directory: Some(project.root().into()),
        ..Target::default()
    };
    let suite = Suite::new(&target).unwrap();
    let cases = suite.cases.iter().map(|source| source.load().unwrap()).collect();
    (Executor::new(&suite.invocation, Modules::new(), options).unwrap(), cases)
}

/// Runs the user's files, or else their contents in place of the first file's.
fn run(project: &Project, command: &[&str], scratch: bool, fork_server: bool) -> Vec<Execution> {
    let options = Options { scratch, fork_server, ..Options::default() };
    let (mut executor, cases) = executor(project, command, options);
    let made_up = |case: usize| Job { input: cases[case].input.as_deref(), ..cases[0].job() };
    let job = |case| if scratch { made_up(case) } else { cases[case].job() };
    (0..cases.len()).map(|case| executor.execute(&job(case)).unwrap()).collect()
}

/// What it printed before the clock, and the clock.
fn printed(execution: &Execution) -> (String, String) {
    let output = text(&execution.stdout);
    let (result, clock) = output.rsplit_once('|').expect(&output);
    (result.into(), clock.into())
}

fn start_ups(executions: &[Execution]) -> usize {
    executions.iter().map(|it| printed(it).1).collect::<HashSet<_>>().len()
}

/// Checks that forked runs are as spawned ones, and returns how many start-ups they took.
fn compare(project: &Project, command: &[&str], scratch: bool) -> usize {
    let [forked, spawned] = [true, false].map(|serve| run(project, command, scratch, serve));
    let essence = |it: &Execution| {
        let seen = it.record.units.iter().map(|unit| (unit.outcomes.clone(), unit.times.clone()));
        let run = &it.record.run;
        (printed(it).0, run.ending, run.crash.clone(), seen.collect::<Vec<_>>())
    };
    for ((forked, spawned), input) in forked.iter().zip(&spawned).zip(INPUTS) {
        assert_eq!(essence(forked), essence(spawned));
        assert_eq!(forked.record.run.ending == Ending::Exit(0), input != "!");
    }
    start_ups(&forked)
}

const FILE: &[&str] = &["./main", "@@"];
const READS_TABLE: &str = r#"char *table = malloc(1 << 20); FILE *file = fopen("table", "r");
    fgets(table, 9, file); fclose(file); signal(SIGPIPE, SIG_IGN); fputs(table, stdout)"#;

#[test]
fn a_start_up_that_reads_files_and_sets_handlers_is_done_once() {
    let project = program(READS_TABLE, "");
    for (command, scratch) in [(FILE, false), (FILE, true), (&FILE[..1], false)] {
        assert!(compare(&project, command, scratch) <= FEW, "{command:?} {scratch}");
    }
}

#[test]
fn a_start_up_that_reads_the_inputs_name_is_shared_only_under_that_name() {
    let project = program("char *name = strdup(words[1])", "fputs(name, stdout)");
    assert_eq!(compare(&project, FILE, false), INPUTS.len());
    assert!(compare(&project, FILE, true) <= FEW);
}

#[test]
fn what_a_fork_would_lose_or_share_is_left_to_each_run() {
    let recursive = "pthread_mutex_t lock; pthread_mutexattr_t kind; pthread_mutexattr_init(&kind);
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE); pthread_mutex_init(&lock, &kind);
        pthread_mutex_lock(&lock)";
    let shared = "char *page = mmap(0, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)";
    let hazards = [
        ("pthread_t other; pthread_create(&other, 0, (void *)labs, 0)", "pthread_join(other, 0)"),
        ("alarm(100)", "alarm(0) == 0"),
        ("int child = vfork(); if (!child) _exit(0)", "wait(0) != child"),
        (r#"write(1, "hello", 5)"#, "0"),
        (r#"int file = open("table", O_RDONLY); char c"#, "read(file, &c, 1) != 1 || c != '0'"),
        (shared, "(*page)++"),
        ("int id = getpid()", "id != getpid()"),
        ("volatile time_t now = time(0)", "0"),
        (recursive, "pthread_mutex_unlock(&lock)"),
        (
            "pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER; pthread_rwlock_wrlock(&lock)",
            "pthread_rwlock_unlock(&lock) || pthread_rwlock_trywrlock(&lock)",
        ),
    ];
    for (before, is_wrong) in hazards {
        // Only the last input looks, so the check of the first few runs cannot be what saves it.
        let project = program(before, &format!("if (letter == 'j' && ({is_wrong})) abort()"));
        assert_eq!(compare(&project, FILE, true), INPUTS.len(), "{before}");
    }
}

#[test]
fn a_run_sees_what_an_earlier_one_wrote_to_a_file_that_start_up_reads() {
    let rewrites =
        r#"if (letter == 'g') { file = fopen("table", "w"); fputs("new", file); fclose(file); }"#;
    let executions = run(&program(READS_TABLE, rewrites), FILE, false, true);
    let is_new = executions.iter().map(|it| printed(it).0.starts_with("new"));
    assert_eq!(is_new.collect::<Vec<_>>(), [&[false; 9][..], &[true; 3]].concat());
    assert!(start_ups(&executions[..9]) <= FEW);
}

#[test]
fn a_force_reaches_the_start_up_between_runs_that_share_it() {
    let project = program(r#"if (getenv("CULPRIT_UNSET")) fputs("forced ", stdout)"#, "");
    let (id, unit) =
        Modules::of_binary(&project.path("main")).unwrap().units().pop_first().unwrap();
    let line = HEADERS.len() as u32 + 2;
    let on_line = unit.sites().map(|(_, site)| site).filter(|site| site.position.line == line);
    let site = on_line.into_iter().find(|it| it.role == culprit_format::sites::Role::Condition);
    let site = site.unwrap();
    let cell = size_of::<culprit_format::counters::Cell>();
    let force = |outcome| Force {
        unit: id.0,
        offset: u64::from(site.offset) + (outcome * cell) as u64,
        ..Force::default()
    };
    let forces: Vec<_> = (0..site.shape.outcomes()).map(force).collect();
    let (mut executor, cases) = executor(&project, FILE, Options::default());
    let mut run =
        |case: &NamedCase, forces| executor.execute(&Job { forces, ..case.job() }).unwrap();
    let mut plain = Vec::new();
    for case in &cases {
        plain.push(run(case, &[]));
        assert!(printed(&run(case, &forces)).0.starts_with("forced"));
    }
    assert!(plain.iter().all(|it| !printed(it).0.starts_with("forced")));
    assert!(start_ups(&plain[4..]) <= FEW);
}

#[test]
fn a_run_may_use_every_core_though_its_server_keeps_to_one() {
    let cores = std::fs::read_to_string("/proc/self/status").unwrap();
    let cores = cores.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap();
    let looks = format!(
        r#"char status[4096] = ""; fread(status, 1, 4095, fopen("/proc/self/status", "r"));
        if (!strstr(status, "{cores}")) abort()"#
    );
    let summary = program("", &looks).run("run --inputs inputs -- ./main @@");
    assert!(summary.contains("10 passing, 2 failing"), "{summary}");
}

const HARNESS: &str = r#"static unsigned long long started;
    int LLVMFuzzerInitialize(int *count, char ***words) {
        if (strlen((*words)[1])) started = __builtin_ia32_rdtsc();
        return 0;
    }
    int LLVMFuzzerTestOneInput(const char *data, size_t size) {
        char line[64];
        write(1, line, sprintf(line, "%c|%llu", *data, started));
        if (*data == '!') return data[size];
        while (*data == '?') sleep(1);
        return 0;
    }"#;

/// libFuzzer repeats an input at random while it looks for leaks, as its own thread allocates.
const ONCE: &[&str] = &["./main", "-detect_leaks=0", "@@"];

#[test]
fn a_harness_is_forked_where_libfuzzer_opens_each_input() {
    let project = build("-fsanitize=fuzzer,address", HARNESS);
    for scratch in [false, true] {
        assert!(compare(&project, ONCE, scratch) <= FEW, "{scratch}");
    }
}

#[test]
fn libfuzzer_still_reports_a_hang_among_runs_that_were_forked_late() {
    let project = build("-fsanitize=fuzzer,address", HARNESS);
    project.write("inputs/last", "?");
    let executions = run(&project, &["./main", "-timeout=1", "@@"], false, true);
    assert!(start_ups(&executions[..INPUTS.len()]) <= FEW);
    assert_eq!(executions[INPUTS.len()].record.run.crash.as_ref().unwrap().kind, "timeout");
}

#[test]
fn a_slow_case_of_a_harness_is_not_repeated_over_its_own_files() {
    let leaves = r#"if (*data == '~' && (open("left", O_CREAT | O_EXCL, 0600) < 0 || usleep(1200000)))
        abort();
        return 0;
    }"#;
    let source = HARNESS.strip_suffix("return 0;\n    }").unwrap().to_owned() + leaves;
    let project = build("-fsanitize=fuzzer,address", &source);
    project.write("inputs/last", "~");
    let executions = run(&project, ONCE, true, true);
    assert!(start_ups(&executions[..INPUTS.len()]) <= FEW);
    assert_eq!(executions[INPUTS.len()].record.run.ending, Ending::Exit(0));
}

/// Each input is on standard input, which a repeated run would find used up.
fn assert_each_runs_once(project: &Project) {
    let endings = run(project, &FILE[..1], false, true).into_iter().map(|it| it.record.run.ending);
    assert!(endings.zip(INPUTS).all(|(it, input)| (it == Ending::Exit(0)) == (input != "!")));
    assert_eq!(std::fs::read_to_string(project.path("log")).unwrap(), INPUTS.concat());
}

const LOGS_LETTER: &str = r#"FILE *log = fopen("log", "a"); putc(letter, log); fclose(log)"#;

#[test]
fn a_program_that_ignores_its_children_runs_each_case_once() {
    assert_each_runs_once(&program("signal(SIGCHLD, SIG_IGN)", LOGS_LETTER));
}

#[test]
fn a_program_that_cannot_be_forked_runs_each_case_once() {
    let project = program("", LOGS_LETTER);
    project.write(
        "busy.c",
        "#include <pthread.h>
#include <unistd.h>
static void *idle(void *unused) { pause(); return unused; }
__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    pthread_create(&thread, 0, idle, 0);
}
",
    );
    support::succeed(project.command(env!("CULPRIT_BUILT_CLANG")).args([
        "-shared",
        "-fPIC",
        "busy.c",
        "-o",
        "libbusy.so",
    ]));
    project.run("cc main.c -Wl,--no-as-needed,-rpath,$ORIGIN -L. -lbusy -o main");
    assert_each_runs_once(&project);
}
