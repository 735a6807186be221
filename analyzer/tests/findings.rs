//! What the default ranking concludes from runs whose truth is known.

mod synthetic;

use culprit_analyzer::Options;
use culprit_analyzer::report::{Confidence, Report};
use synthetic::{Fate, Sketch, bugs, dice, find, rank};

const SITES: u32 = 40;

/// 1,000 runs of 30 sites of noise, each then shaped by `story`.
fn ranked(seed: u64, story: impl Fn(u64, &mut Sketch)) -> Report {
    let mut below = dice(seed);
    let run = |index| {
        let events = (10..SITES).map(|site| (site, below(u64::from(site) - 8) == 0)).collect();
        let mut sketch = Sketch { events, len: Some(below(200)), ..Sketch::default() };
        story(index, &mut sketch);
        sketch
    };
    rank(SITES, &(0..1000).map(run).collect::<Vec<_>>(), &Options { top: 0, ..Options::default() })
}

#[test]
fn shuffled_labels_give_no_finding() {
    for seed in 0..20 {
        let report = ranked(seed, |index, run| {
            run.fate = if index % 10 == 0 { Fate::Fails } else { Fate::Passes }
        });
        assert_eq!(bugs(&report), [(100, "")], "seed {seed}");
        assert!(report.warnings.iter().any(|warning| warning.starts_with("No finding")));
    }
}

#[test]
fn a_threshold_is_found_where_no_branch_tells() {
    let report = ranked(1, |index, run| {
        run.len = Some(index / 3);
        run.fate = if index / 3 > 256 { Fate::CrashesAt(41) } else { Fate::Passes };
    });
    assert_eq!(bugs(&report), [(229, "len >= 257")]);
    assert_eq!(report.bugs[0].confidence, Confidence::Strong);
    let spread = report.predicates[0].values.as_ref().unwrap();
    assert!(spread.bins.iter().all(|bin| (bin.failing > 0) == (bin.least >= 257)));
}

#[test]
fn a_predicate_that_only_describes_the_path_ranks_below_the_one_that_chose_it() {
    let report = ranked(2, |index, run| {
        run.events.push((0, index < 50));
        if index < 50 {
            run.events.push((1, true));
            run.fate = Fate::Fails;
        }
    });
    let (chooser, follower) = (find(&report, "c0").unwrap(), find(&report, "c1").unwrap());
    assert!(chooser.score > 2.0 * follower.score);
    assert_eq!((follower.increase, follower.same_as), (0.0, Some(chooser.id)));
}

#[test]
fn a_rare_bug_is_not_buried_by_common_ones() {
    let report = ranked(3, |index, run| {
        for (site, range) in [(0, 0..300), (1, 300..400), (2, 400..406)] {
            run.events.push((site, range.contains(&index)));
            if range.contains(&index) {
                run.fate = Fate::CrashesAt(site + 1);
                break;
            }
        }
    });
    assert_eq!(bugs(&report), [(300, "c0"), (100, "c1"), (6, "c2")]);
    let lines: Vec<_> = report.lines.iter().map(|it| (it.bug, it.location.line)).collect();
    assert!(lines[..5].contains(&(2, 3)), "{lines:?}");
}

#[test]
fn one_cause_with_two_crash_sites_is_one_bug() {
    let report = ranked(4, |index, run| {
        let site = 1 + index as u32 % 2;
        run.events.extend([(0, index < 100), (site, index < 100)]);
        run.fate = if index < 100 { Fate::CrashesAt(site + 1) } else { Fate::Passes };
    });
    assert_eq!(bugs(&report), [(100, "c0")]);
    assert_eq!(report.bugs[0].other_crashes.len(), 1);
}

#[test]
fn two_causes_with_one_crash_site_are_two_bugs() {
    let report = ranked(5, |index, run| {
        run.events.extend([(0, index < 60), (1, (60..100).contains(&index)), (2, index < 100)]);
        run.fate = if index < 100 { Fate::CrashesAt(3) } else { Fate::Passes };
    });
    assert_eq!(bugs(&report), [(60, "c0"), (40, "c1")]);
}

#[test]
fn sampled_runs_count_by_their_weight() {
    let report = ranked(6, |index, run| {
        run.events.push((0, index < 20));
        (run.fate, run.others) = if index < 10 { (Fate::Fails, 0) } else { (Fate::Passes, 99) };
    });
    let counts = find(&report, "c0").unwrap().counts;
    assert_eq!((report.runs.passing, counts.true_failing, counts.true_passing), (99_000, 10, 1000));
}

#[test]
fn missing_evidence_is_named_with_its_remedy() {
    let warning = |fates: &[Fate]| {
        let runs: Vec<_> = fates.iter().map(|&fate| Sketch { fate, ..Sketch::default() }).collect();
        rank(1, &runs, &Options::default()).warnings.join("\n")
    };
    assert!(warning(&[]).contains("no runs"));
    assert!(warning(&[Fate::Passes]).contains("no failing runs"));
    assert!(warning(&[Fate::Fails]).contains("no passing runs"));
    assert!(warning(&[Fate::Passes, Fate::Fails]).contains("Too few runs"));
    assert!(warning(&[Fate::Passes, Fate::TimesOut]).contains("--fail-on timeout"));
}

#[test]
fn a_thinly_sampled_cause_is_counted_over_every_failure() {
    for seed in 0..4 {
        let mut below = dice(seed);
        let mut run = |index| {
            let fails = index % 4 == 0;
            // Site 0 is the cause. The others hold in most failures, and in some passing runs.
            let mut event = |site| {
                let holds = if site == 0 { fails } else { below(10) < if fails { 7 } else { 1 } };
                (below(100) == 0).then_some((site, holds))
            };
            let fate = if fails { Fate::Fails } else { Fate::Passes };
            Sketch {
                events: (0..SITES).filter_map(&mut event).collect(),
                fate,
                ..Sketch::default()
            }
        };
        let runs: Vec<_> = (0..80_000).map(&mut run).collect();
        assert_eq!(bugs(&rank(SITES, &runs, &Options::default())), [(20_000, "c0")], "seed {seed}");
    }
}

#[test]
fn a_cause_is_found_though_no_failure_that_the_lot_drew_recorded_it() {
    // The lot draws one failure in twenty, and so misses most of these sets of ten.
    for recorded in (0..8).map(|set| 20 * set..20 * (set + 1)) {
        let run = |index: u32| {
            let fails = index.is_multiple_of(2);
            let mut events = Vec::from_iter(recorded.contains(&index).then_some((0, fails)));
            events.push((1, index % 4 < 2));
            let fate = if fails { Fate::Fails } else { Fate::Passes };
            Sketch { events, fate, ..Sketch::default() }
        };
        let report = rank(2, &Vec::from_iter((0..20_000).map(run)), &Options::default());
        let first = &report.predicates[0];
        assert_eq!((first.text.as_str(), first.counts.true_failing), ("c0", 10), "{recorded:?}");
    }
}
