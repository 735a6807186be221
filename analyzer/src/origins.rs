//! Names the statements that gave a condition's operands their values.

use culprit_format::sites::{Action, Role, Shape, Site};
use rustc_hash::FxHashMap;

use crate::evidence::Evidence;
use crate::graph::StepIndex;
use crate::report::ValueOrigin;
use crate::slice::Lead;
use crate::study::Study;
use crate::suspects::ScoredPredicate;

const ORIGINS: usize = 3;
/// How many steps the search follows.
const LONGEST_CHAIN: usize = 16;
/// What a step with no telling predicate counts for, beside a perfect one's 1.
const UNTELLING: f64 = 0.2;

/// Follows the best predicate's operands back, each time to the source that is nearest and says most about failure.
pub fn of_leader(study: &Study, predicates: &[ScoredPredicate]) -> Vec<StepIndex> {
    let Some(condition) = predicates.first().map(ScoredPredicate::condition) else {
        return Vec::new();
    };
    let Evidence { catalog, graph, .. } = study.evidence;
    let Some((failure, start)) = study.first_lead(condition) else { return Vec::new() };
    let slicer = study.slicer(failure);
    let mut separations: FxHashMap<StepIndex, f64> = FxHashMap::default();
    for scored in predicates {
        if let Some(step) = study.step_of(scored.condition()) {
            let best = separations.entry(step).or_default();
            *best = best.max(scored.separation);
        }
    }
    let suspicion =
        |lead: &Lead| lead.weight * (UNTELLING + separations.get(&lead.step).unwrap_or(&0.0));

    let mut frontier = slicer.operands(start);
    let mut chain = vec![start.step];
    while chain.len() < LONGEST_CHAIN {
        frontier.retain(|lead| !chain.contains(&lead.step));
        let Some(&lead) = frontier.iter().max_by(|a, b| suspicion(a).total_cmp(&suspicion(b)))
        else {
            break;
        };
        chain.push(lead.step);
        frontier.extend(slicer.operands(lead));
    }

    let is_index = catalog.site_of(condition.predicate).table.role == Role::Index;
    let mut lines = vec![graph.step(start.step).line];
    let makers = chain.into_iter().filter(|&index| {
        let step = graph.step(index);
        let is_maker = match step.table.action {
            // These only hand a value on.
            Action::Argument | Action::Access => false,
            Action::Declare { .. } => is_index,
            _ => !lines.contains(&step.line),
        };
        lines.extend(is_maker.then_some(step.line));
        is_maker
    });
    makers.take(ORIGINS).collect()
}

pub fn describe(evidence: &Evidence, index: StepIndex) -> ValueOrigin {
    let step = evidence.graph.step(index);
    let location = evidence.catalog.location(step.line, step.table.position.column, step.function);
    ValueOrigin { location, event: describe_step(evidence, index) }
}

/// What a step does, as a clause.
pub fn describe_step(evidence: &Evidence, index: StepIndex) -> String {
    let step = evidence.graph.step(index);
    let function = &evidence.catalog.functions[step.function as usize];
    let mut sites = function.sites.iter().map(|&site| &evidence.catalog.sites[site as usize]);
    let site = sites.find(|site| evidence.graph.step_of(site, &evidence.catalog) == Some(index));
    match (&step.table.action, site.map(|site| site.table)) {
        (Action::Assign { target, .. }, _) => format!("`{target}` is assigned"),
        (Action::Declare { target }, _) => format!("`{target}` gets its size"),
        (Action::Return, _) => format!("`{}` returns", function.table.name),
        (Action::Call { callee: Some(callee), .. }, _) => format!("`{callee}` is called"),
        (Action::Call { callee: None, .. }, _) => "a function is called".into(),
        (Action::Jump, _) => "control jumps".into(),
        (Action::Access, _) => "memory is accessed".into(),
        (Action::Argument, Some(Site { shape: Shape::Value { text, .. }, .. })) => {
            format!("`{text}` is passed")
        }
        (Action::Argument, _) => "an argument is passed".into(),
        (Action::Condition, None) => "a condition is tested".into(),
        (Action::Condition, Some(site)) => match &site.shape {
            Shape::Switch { subject, .. } => format!("`{subject}` picks the case"),
            _ => site
                .predicates()
                .first()
                .map_or_else(String::new, |written| format!("`{}` is tested", written.text(site))),
        },
    }
}
