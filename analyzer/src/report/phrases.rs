//! Steps and repairs in words.

use culprit_format::sites::{Action, Shape, Site};
use culprit_store::{Change, EditCure, EditKind};

use crate::program::graph::StepIndex;
use crate::report::value::ValueOrigin;
use crate::runs::counted::{Condition, CountedRuns};
use crate::runs::repair::Repair;

pub fn describe_origin(counted: &CountedRuns, index: StepIndex) -> ValueOrigin {
    let step = counted.graph.step(index);
    let location = counted.catalog.location(step.line, step.table.position.column, step.function);
    ValueOrigin { location, event: describe_step(counted, index) }
}

/// What a step does, as a clause.
pub fn describe_step(counted: &CountedRuns, index: StepIndex) -> String {
    let step = counted.graph.step(index);
    let function = &counted.catalog.functions[step.function as usize];
    let mut sites = function.sites.iter().map(|&site| &counted.catalog.sites[site as usize]);
    let site = sites.find(|site| counted.graph.step_of(site, &counted.catalog) == Some(index));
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

/// As a phrase: "adding 1 to `n`".
pub fn describe_repair(counted: &CountedRuns, repair: Repair) -> String {
    let site = counted.catalog.site_of(repair.predicate).table;
    let subject = match (&site.shape, repair.change) {
        (Shape::Value { text, .. }, _) => text.clone(),
        (_, Change::Invert) => site.predicates()[0].text(site),
        _ => counted.text(Condition { predicate: repair.predicate, threshold: None }),
    };
    match repair.change {
        Change::Falsify => format!("going the other way when `{subject}`"),
        Change::Invert => format!("reversing `{subject}`"),
        Change::Increment => format!("adding 1 to `{subject}`"),
        Change::Decrement => format!("taking 1 from `{subject}`"),
        Change::Double => format!("doubling `{subject}`"),
        Change::Halve => format!("halving `{subject}`"),
    }
}

/// As a phrase: "adding `p = NULL;`".
pub fn describe_edit(EditCure { kind, before, after, .. }: &EditCure) -> String {
    match (kind, after.strip_suffix(before).or(after.strip_prefix(before))) {
        (EditKind::Skip, _) => "leaving it out".into(),
        (EditKind::ResultCheck, _) => "checking the call's result".into(),
        (_, Some(added)) if added.trim_end().ends_with(';') => format!("adding `{}`", added.trim()),
        _ => format!("writing `{after}`"),
    }
}
