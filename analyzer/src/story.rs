//! Tells one bug's story: the crash, the leading conditions, and where their values came from.

use std::collections::BTreeMap;

use culprit_format::sites::{Action, Shape, Test};
use culprit_store::{Location, Run, Snapshot};

use crate::census::{describe_failure, input_length};
use crate::diagnosis::Diagnosis;
use crate::evidence::{Condition, Evidence};
use crate::graph::StepIndex;
use crate::lines::ScoredLine;
use crate::report::{Bug, Confidence, Counts, Example, Reproduction, ValueOrigin, Verdict};
use crate::slice::Lead;

const LEADING: usize = 5;
const DISMISSED: usize = 5;
const ORIGINS: usize = 3;
/// How many steps a search for origins follows.
const LONGEST_CHAIN: usize = 12;
/// A gate or bystander is worth a mention from this share of the best separation.
const NOTABLE: f64 = 0.5;

pub fn tell(diagnosis: &Diagnosis, snapshot: &Snapshot) -> Bug {
    let evidence = diagnosis.evidence();
    let cohort = &diagnosis.study.cohort;
    let failures = || cohort.members.iter().map(|index| &evidence.census.failures[index]);
    let mut crashes: BTreeMap<&Location, f64> = BTreeMap::new();
    for failure in failures() {
        if let Some(location) = failure.record.run.crash.as_ref().and_then(|crash| crash.location())
        {
            *crashes.entry(location).or_default() += failure.weight;
        }
    }
    let commonness = |run: &Run| {
        let location = run.crash.as_ref().and_then(|crash| crash.location());
        location.map_or(0, |location| crashes[location].round() as u64)
    };
    let runs = failures().map(|failure| &failure.record.run);
    let example = runs
        .min_by_key(|run| (!commonness(run), !has_file(run), input_length(run), &run.name))
        .expect("a bug has failures");
    let example_at = example.crash.as_ref().and_then(|crash| crash.location());
    let elsewhere =
        |at: &Location| example_at.is_none_or(|own| (&own.file, own.line) != (&at.file, at.line));
    let others = crashes.iter().filter(|(at, _)| elsewhere(at));
    let mut other_crashes: Vec<_> =
        others.map(|(&at, count)| (at.clone(), count.round() as u64)).collect();
    other_crashes.sort_by_key(|(_, count)| !count);

    let found =
        if diagnosis.confidence == Confidence::None { &[][..] } else { &diagnosis.predicates };
    let id =
        |condition: Condition| evidence.catalog.predicates[condition.predicate as usize].table.id;
    let best_separation = found.iter().map(|scored| scored.separation).fold(0.0, f64::max);
    let dismissed = found.iter().skip(1).filter(|scored| {
        scored.separation >= NOTABLE * best_separation
            && matches!(
                diagnosis.verdict(scored.condition()),
                Some(Verdict::Gate(_) | Verdict::Bystander(_))
            )
    });
    let counts = found.first().map(|first| {
        let reached = evidence.catalog.predicates[first.condition().predicate as usize].reached;
        let (holds, reached) = (first.measure.holds, evidence.split(reached, cohort));
        let [true_failing, true_passing, observed_failing, observed_passing] =
            [holds.failing, holds.passing, reached.failing, reached.passing]
                .map(|count| count.round() as u64);
        Counts { true_failing, true_passing, observed_failing, observed_passing }
    });
    Bug {
        failing: cohort.all.failing.round() as u64,
        incidental: diagnosis.is_incidental,
        crash: example.crash.as_deref().cloned(),
        other_crashes,
        example: Example {
            run: example.id,
            name: example.name.clone(),
            failure: describe_failure(example),
            reproduction: reproduction(example, snapshot),
        },
        confidence: diagnosis.confidence,
        predicates: found.iter().take(LEADING).map(|scored| id(scored.condition())).collect(),
        counts: counts.unwrap_or_default(),
        origins: found.first().map_or_else(Vec::new, |first| origins(diagnosis, first.condition())),
        dismissed: dismissed.take(DISMISSED).map(|scored| id(scored.condition())).collect(),
    }
}

fn has_file(run: &Run) -> bool {
    let input = run.replay.as_ref().and_then(|replay| replay.case.input.as_ref());
    input.is_none_or(|input| input.path.is_some())
}

fn reproduction(run: &Run, snapshot: &Snapshot) -> Option<Reproduction> {
    let replay = run.replay.as_ref()?;
    let invocation = snapshot.invocation(replay.invocation)?;
    let (directory, env) = (invocation.directory.clone(), replay.case.env.clone());
    if let Some(build) = &invocation.ctest {
        let name = format!(
            "^{}$",
            run.name.replace(['.', '+', '*', '?', '(', ')', '[', ']', '\\', '|'], ".")
        );
        let command =
            vec!["ctest".into(), "--test-dir".into(), build.into(), "-R".into(), name.into()];
        return Some(Reproduction { directory, env, command, stdin: None });
    }
    let input = match &replay.case.input {
        Some(input) => Some(input.path.clone()?),
        None => None,
    };
    let mut command: Vec<_> = invocation.command.iter().chain(&replay.case.args).cloned().collect();
    let mut stdin = input.clone();
    for word in &mut command {
        if let Some((text, path)) =
            word.to_str().filter(|text| text.contains("@@")).zip(input.as_ref())
        {
            let pieces: Vec<_> = text.split("@@").map(std::ffi::OsStr::new).collect();
            *word = pieces.join(path.as_os_str());
            stdin = None;
        }
    }
    Some(Reproduction { directory, env, command, stdin })
}

/// Follows a condition's operands back, taking at each step the most suspicious source.
fn origins(diagnosis: &Diagnosis, condition: Condition) -> Vec<ValueOrigin> {
    let evidence = diagnosis.evidence();
    let mut timed = diagnosis.study.cohort.timed.iter();
    let Some((failure, start)) =
        timed.find_map(|&failure| Some((failure, diagnosis.study.lead(condition, failure, 1.0)?)))
    else {
        return Vec::new();
    };
    let slicer = diagnosis.study.slicer(failure);
    let suspicion = |lead: &Lead| {
        let ran = evidence.split(evidence.graph.step(lead.step).ran, &diagnosis.study.cohort);
        lead.weight * (1.0 + ran.failure_rate())
    };
    let mut frontier = slicer.operands(start);
    let mut visited = vec![start.step];
    let mut lines = vec![evidence.graph.step(start.step).line];
    let mut origins = Vec::new();
    while origins.len() < ORIGINS && visited.len() < LONGEST_CHAIN {
        frontier.retain(|lead| !visited.contains(&lead.step));
        let Some(&lead) = frontier.iter().max_by(|a, b| suspicion(a).total_cmp(&suspicion(b)))
        else {
            break;
        };
        visited.push(lead.step);
        frontier.extend(slicer.operands(lead));
        let step = evidence.graph.step(lead.step);
        if !lines.contains(&step.line) {
            lines.push(step.line);
            let location =
                evidence.catalog.location(step.line, step.table.position.column, step.function);
            origins.push(ValueOrigin { location, event: describe_step(evidence, lead.step) });
        }
    }
    origins
}

fn describe_step(evidence: &Evidence, index: StepIndex) -> String {
    let step = evidence.graph.step(index);
    let function = evidence.catalog.functions[step.function as usize].table;
    match &step.table.action {
        Action::Assign { target, .. } => format!("`{target}` is assigned"),
        Action::Declare { target } => format!("`{target}` gets its size"),
        Action::Return => format!("`{}` returns", function.name),
        Action::Call { callee: Some(callee), .. } => format!("`{callee}` is called"),
        Action::Call { callee: None, .. } => "a function is called".into(),
        Action::Argument => "an argument is passed".into(),
        Action::Access => "memory is accessed".into(),
        Action::Jump => "control jumps".into(),
        Action::Condition => {
            let site = function.sites.iter().find(|site| {
                site.step.is_some_and(|own| evidence.graph.within(step.function, own) == index)
            });
            match site.map(|site| (site, &site.shape)) {
                Some((_, Shape::Switch { subject, .. })) => format!("`{subject}` picks the case"),
                Some((
                    site,
                    Shape::Comparison { .. }
                    | Shape::Test(Test::Relation { .. } | Test::Truth { .. }),
                )) => {
                    format!("`{}` is tested", site.predicates()[0].text(site))
                }
                _ => "a condition is tested".into(),
            }
        }
    }
}

/// Why a line is in the reading list, as a clause.
pub fn reason(diagnosis: &Diagnosis, line: &ScoredLine) -> String {
    /// Below this share of the best, a predicate or a dependence is not the reason.
    const TELLING: f64 = 0.02;
    let evidence = diagnosis.evidence();
    let feeding = line.feeder.map_or(0.0, |(_, weight)| weight);
    match (line.predicate, line.feeder) {
        (Some((condition, score)), _) if score >= TELLING && score >= feeding / 4.0 => {
            format!("`{}` holds here", evidence.text(condition))
        }
        _ if diagnosis.study.scene.crashes_at(line.line) > 0.0 => "the crash".into(),
        _ if diagnosis.study.scene.handled_memory(line.line) > 0.0 => {
            "allocates or frees the memory".into()
        }
        (_, Some((step, weight))) if weight >= TELLING => describe_step(evidence, step),
        _ => "runs in the failures".into(),
    }
}
