//! Every named metric, against a version that loops over the runs one by one.

mod synthetic;

use culprit_analyzer::{Metric, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use synthetic::{Fate, Sketch, find, rank};

const SITES: u32 = 4;

fn naive(metric: Metric, runs: &[Sketch], site: u32, held: bool) -> f64 {
    let count = |failing: bool, wanted: &dyn Fn(&Sketch) -> bool| {
        let judged = runs.iter().filter(|run| run.fate != Fate::TimesOut);
        let alike = judged.filter(|run| (run.fate != Fate::Passes) == failing && wanted(run));
        alike.map(|run| f64::from(1 + run.others)).sum::<f64>()
    };
    let [f, s] =
        [true, false].map(|failing| count(failing, &|run| run.events.contains(&(site, held))));
    let [fo, so] = [true, false]
        .map(|failing| count(failing, &|run| run.events.iter().any(|event| event.0 == site)));
    let [nf, ns] = [true, false].map(|failing| count(failing, &|_| true));
    let n = nf + ns;
    let or_zero = |x: f64| if x.is_finite() { x } else { 0.0 };
    let importance = or_zero((f / (f + s) - (nf - f) / (n - f - s)) * (f + s) / n);
    let (rate, context) = (f / (f + s), fo / (fo + so));
    match metric {
        Metric::Culprit => unreachable!(),
        Metric::Importance => importance,
        Metric::Proximity => {
            let distances: Vec<f64> = (runs.iter())
                .flat_map(|run| match run.fate {
                    Fate::CrashesAt(line) => {
                        vec![line.abs_diff(site + 1).into(); 1 + run.others as usize]
                    }
                    _ => vec![],
                })
                .collect();
            match distances.len() {
                0 => importance * 0.1,
                crashes => {
                    importance / (1.0 + distances.iter().sum::<f64>() / crashes as f64 / 10.0)
                }
            }
        }
        Metric::Increase => rate - context,
        Metric::Cbi => {
            let variance = rate * (1.0 - rate) / (f + s) + context * (1.0 - context) / (fo + so);
            let sensitivity = if nf == 1.0 { 1.0 } else { f.ln() / nf.ln() };
            let is_significant = rate - context - 1.959964 * variance.sqrt() > 0.0;
            if is_significant { 2.0 / (1.0 / (rate - context) + 1.0 / sensitivity) } else { 0.0 }
        }
        Metric::Ochiai => or_zero(f / (nf * (f + s)).sqrt()),
        Metric::Tarantula => or_zero(or_zero(f / nf) / (or_zero(f / nf) + or_zero(s / ns))),
        Metric::Dstar => f * f / (s + nf - f).max(0.5),
    }
}

fn sketches() -> impl Strategy<Value = Vec<Sketch>> {
    let fate = prop_oneof![5 => Just(Fate::Passes), 1 => Just(Fate::Fails), 1 => Just(Fate::TimesOut), 1 => (1..40u32).prop_map(Fate::CrashesAt)];
    let run =
        (prop::collection::vec((0..SITES, any::<bool>()), 0..6), fate, 0..3u32, any::<bool>());
    let sketch = |(mut events, fate, others, tells): (Vec<(u32, bool)>, _, _, _)| {
        events.extend((tells && fate != Fate::Passes).then_some((0, true)));
        Sketch { events, fate, others, len: None }
    };
    prop::collection::vec(run.prop_map(sketch), 1..200)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_metric_equals_its_naive_version(runs in sketches()) {
        for &metric in &Metric::ALL[1..] {
            let report = rank(SITES, &runs, &Options { metric, top: 0, ..Options::default() });
            prop_assert!(report.predicates.is_sorted_by(|a, b| a.score >= b.score));
            for (site, held) in (0..SITES).flat_map(|site| [(site, true), (site, false)]) {
                let listed = find(&report, &format!("{}c{site}", if held { "" } else { "!" }));
                let was_true = runs.iter().any(|run| run.fate != Fate::TimesOut && run.events.contains(&(site, held)));
                prop_assert_eq!(listed.is_some(), was_true);
                if let Some(listed) = listed {
                    let expected = naive(metric, &runs, site, held);
                    prop_assert!((listed.score - expected).abs() < 1e-9, "{metric:?}: {listed:?} is not {expected}");
                }
            }
        }
    }
}
