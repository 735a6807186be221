//! What the reader should know about the evidence, and what to do about it.

use crate::runs::endings::Endings;
use crate::score::confidence::Confidence;
use crate::score::ranked_bug::RankedBug;

/// Up to this many runs, chance alone makes many predicates look perfect.
const FEW_RUNS: u64 = 100;
const FEW_FAILURES: u64 = 5;

pub fn about(endings: &Endings, ranked_bugs: &[RankedBug]) -> Vec<String> {
    let runs = endings.counts;
    let judged = runs.passing + runs.failing;
    let are_tests = endings.failures.iter().all(|failure| failure.record.run.is_test());
    let are_traced_tests = are_tests && ranked_bugs.iter().all(|ranked| !ranked.traced.is_empty());
    let mut warnings = Vec::new();
    if judged + runs.excluded == 0 {
        warnings.push("The store has no runs. Build with `culprit cc`, then run the program, or use `culprit run --inputs DIR -- ./program @@`.".into());
    } else if runs.failing == 0 {
        let hint = match endings.nonzero_exits {
            0 => "Add an input that fails, or say what wrong output is with `culprit run --expect` or `--oracle`.".into(),
            count => format!("{count} exited with a non-zero status: `--fail-on exit` counts those as failures."),
        };
        warnings.push(format!("There are no failing runs, so there is nothing to explain. {hint}"));
    } else if runs.passing == 0 {
        warnings.push(
            "There are no passing runs to compare the failures with. Add cases that pass.".into(),
        );
    } else if are_traced_tests {
        // A suite has the tests that it has, and the chain does not rest on counts.
    } else if judged <= FEW_RUNS {
        warnings.push(format!("Too few runs: with only {judged}, much of what they share is chance. More inputs would settle it; about 1,000 is plenty."));
    } else if runs.failing < FEW_FAILURES {
        warnings.push(format!("With so few failing runs ({}), the evidence is weak: whatever they happen to share ranks high. More failing cases would settle it.", runs.failing));
    }
    if runs.passing > 0
        && !ranked_bugs.is_empty()
        && ranked_bugs.iter().all(|ranked| {
            ranked.confidence == Confidence::None
                && (ranked.traced.is_empty() || runs.failing >= FEW_FAILURES && judged > FEW_RUNS)
                && ranked.leading_repairs().next().is_none()
        })
    {
        warnings.push("No finding: no condition separates the failing runs from the passing ones better than chance would. The failure may be flaky, or lie in code that is not instrumented or that CULPRIT_SAMPLE left out.".into());
    }
    if runs.excluded > 0 && (runs.failing == 0 || !are_tests && runs.excluded * 10 >= judged) {
        warnings.push(format!("Excluded runs ({}) timed out, were killed or skipped, or never finished. `--fail-on timeout,killed` counts timeouts and kills as failures.", runs.excluded));
    }
    warnings
}
