//! What `full` probes record once a run is past its timed part.

mod recorded;
mod support;

use culprit_store::{Observations, Record};
use recorded::Recorded;
use support::Project;

/// Values of each width and sign wander outward, and every kind of test goes every way, some late.
const WANDER: &str = r#"#include <culprit.h>
#include <pthread.h>
#include <stdlib.h>
static long sink;
/* It has no sites, which would record the thread's address. */
__attribute__((nodebug)) static void join(pthread_t *thread) { pthread_join(*thread, NULL); }
static long *pick(long i) { return i % 3000 == 2999 ? NULL : &sink; }
static void *wander(void *from) {
    long total = 0;
    for (long i = (long)from; i < (long)from + 20000; i++) {
        int swing = i % 2 ? i : -i;
        unsigned char byte = i / 100;
        unsigned large = 4000000000u - i;
        unsigned long all = i == 15000 ? -1ul : i == 17000 ? 0 : i * 0x9e3779b97f4a7c15;
        long *found = pick(i);
        if (swing <= -19000 || byte == 150) total += all > large;
        if (found && i > 18000) total -= *found;
        switch (i / 7000) { case 0: total++; break; case 2: total += 3; }
    }
    return (void *)total;
}
int main(int argc, char **argv) {
    pthread_t other;
    if (*argv[1] == 'm')
        for (int run = 0; run < 2; run++) {
            culprit_begin("wander");
            wander(0);
            culprit_end(1);
        }
    if (*argv[1] == 't') pthread_create(&other, NULL, wander, (void *)9000);
    wander(0);
    if (*argv[1] == 't') join(&other);
    abort();
}"#;

fn built(level: &str) -> Project {
    let project = Project::new();
    project.write("main.c", WANDER);
    project.run(&format!("cc {level} main.c -o prog"));
    project
}

fn records(project: &Project, mode: &str, timed: &str) -> Vec<Record> {
    let store = project.path(format!("store-{mode}-{timed}"));
    let mut run = project.command("./prog");
    let status = run.arg(mode).env("CULPRIT_TIMED", timed).env("CULPRIT_STORE", &store).status();
    assert_eq!(status.unwrap().code(), None, "it did not crash");
    Recorded::at(&store).records
}

fn facts(seen: &Observations) -> (&[u32], Vec<[u64; 2]>) {
    (&seen.outcomes, seen.values.iter().map(|ends| [ends.least, ends.greatest]).collect())
}

fn order_of_firsts(seen: &Observations) -> Vec<usize> {
    let mut order = Vec::from_iter(0..seen.times.len());
    order.sort_by_key(|&index| seen.times[index].first);
    order
}

fn end(seen: &Observations) -> u64 {
    seen.times.iter().map(|times| times.last).max().unwrap()
}

#[test]
fn a_crash_has_the_same_predicates_ranges_and_first_order_however_little_was_timed() {
    let exact = &records(&built("-O0"), "alone", "all")[0].units[0];
    assert!(end(exact) > 200_000, "{}", end(exact));
    for level in ["-O0", "-O2"] {
        let project = built(level);
        let whole = &records(&project, "alone", "all")[0].units[0];
        assert_eq!((&whole.times, &whole.values), (&exact.times, &exact.values), "{level}");
        for timed in ["0", "5k"] {
            let seen = &records(&project, "alone", timed)[0].units[0];
            assert_eq!(facts(seen), facts(exact), "{level} {timed}");
            assert_eq!(order_of_firsts(seen), order_of_firsts(exact), "{level} {timed}");
            assert!(end(seen) < 6000, "{level} {timed}: the clock went on to {}", end(seen));
        }
    }
}

#[test]
fn what_recurs_lasts_to_the_end_and_what_happens_once_keeps_its_time() {
    let project = built("-O2");
    let [exact, seen] =
        ["all", "0"].map(|it| records(&project, "alone", it).remove(0).units.remove(0));
    for (exact, times) in exact.times.iter().zip(&seen.times) {
        assert_eq!(times.last, if exact.first == exact.last { times.first } else { end(&seen) });
    }
}

#[test]
fn threads_lose_no_predicate_or_extreme() {
    let project = built("-O2");
    let [exact, seen] = ["all", "0"].map(|timed| records(&project, "threads", timed));
    assert_eq!(facts(&seen[0].units[0]), facts(&exact[0].units[0]));
}

#[test]
fn each_marked_run_is_recorded_afresh() {
    let project = built("-O2");
    let [exact, seen] = ["all", "0"].map(|timed| records(&project, "marked", timed));
    for run in 0..2 {
        assert_eq!(facts(&seen[run].units[0]), facts(&exact[run].units[0]), "run {run}");
    }
}

#[test]
fn in_an_experiment_the_clock_measures_work_past_the_timed_part() {
    for level in ["-O0", "-O2"] {
        let project = Project::new();
        project.write(
            "main.c",
            "#include <stdlib.h>
             int main(int count, char **words) {
                 volatile long sum = 0;
                 for (long i = 0, turns = atol(words[1]); i < turns; i++) sum = i % 7;
                 abort();
             }",
        );
        project.run(&format!("cc {level} main.c -o prog"));
        let clock = |turns| end(&records(&project, turns, "conditions")[0].units[0]);
        // Each turn tests one condition, and assigns two values that are no longer timed.
        assert_eq!(clock("30000000") - clock("20000000"), 10_000_000, "{level}");
    }
}
