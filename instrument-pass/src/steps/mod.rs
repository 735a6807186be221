//! Builds a function's dependence graph: what each line does, reads and writes, what decides
//! whether it runs, and which probe tells that it did.

mod drafts;
mod places;
mod reads;
mod witnesses;

use culprit_format::sites::{Action, Step};
use rustc_hash::FxHashMap;

pub use places::PlaceNames;

use crate::files::Files;
use crate::flow;
use crate::llvm::{Location, Operation};
use crate::sites::Candidate;
use crate::source::Source;
use places::Places;
use reads::Tracer;

pub struct Graph<'m> {
    pub steps: Vec<Step>,
    /// For each site, the step that says what it reads.
    pub steps_of_sites: Vec<Option<u32>>,
    /// The marks that steps need as witnesses. They are numbered after the given sites.
    pub passages: Vec<Candidate<'m>>,
}

/// What a unit's functions share, and the test of which lines are instrumented.
pub struct Tables<'a, 'm> {
    pub files: &'a mut Files<'m>,
    pub places: &'a mut PlaceNames,
    pub includes: &'a dyn Fn(&mut Files<'m>, Location<'m>) -> bool,
}

/// The first of `sites` must be the function's entry mark.
pub fn build<'m>(
    source: &Source<'_, 'm>,
    name: &str,
    sites: &[Candidate<'m>],
    tables: Tables<'_, 'm>,
) -> Graph<'m> {
    let Tables { files, places: names, includes } = tables;
    let places = Places::new(source, name);
    let drafts = drafts::collect(source, &places, sites, &mut |location| includes(files, location));
    let step_of: FxHashMap<_, _> =
        drafts.iter().zip(0..).map(|(draft, index)| (draft.key, index)).collect();
    let (witnesses, passages) = witnesses::choose(source, &drafts, sites);
    let tracer = Tracer::new(source, &places, &drafts);
    let guards = guards(source, &tracer);

    let mut blocks = FxHashMap::default();
    let mut steps = Vec::with_capacity(drafts.len());
    for ((draft, witness), index) in drafts.iter().zip(witnesses).zip(0..) {
        let mut action = draft.action.clone();
        if let Action::Call { arguments, .. } = &mut action {
            let keys = (0..draft.key.subject.of.arguments().count() as u32)
                .map(|index| draft.key.argument(index));
            *arguments = keys.map_while(|key| step_of.get(&key).copied()).collect();
        }
        let mut reads = tracer.reads(index, names);
        reads.sort_unstable();
        reads.dedup();
        let next_block = blocks.len() as u32;
        steps.push(Step {
            position: files.position(draft.location),
            action,
            witness,
            reads,
            writes: draft.writes.iter().map(|place| names.index(place)).collect(),
            guards: guards[draft.node].clone(),
            block: *blocks.entry(draft.node).or_insert(next_block),
        });
    }
    let steps_of_sites =
        sites.iter().map(|site| step_of.get(&drafts::Key::of_site(site)?).copied()).collect();
    Graph { steps, steps_of_sites, passages }
}

/// For each node, the condition steps that directly decide whether it runs.
fn guards<'m>(source: &Source<'_, 'm>, tracer: &Tracer<'_, 'm>) -> Vec<Vec<u32>> {
    let deciders = |node: &flow::Node<'m>| {
        let terminator = node.terminator();
        match terminator.operation() {
            Operation::Branch { condition } => tracer.conditions_in(condition),
            _ => tracer.conditions_in(terminator),
        }
    };
    let deciders: Vec<_> = source.flow.nodes.iter().map(deciders).collect();

    // A choice that the compiler made, as for `va_arg`, passes its own guards on.
    let mut steps: Vec<Vec<u32>> = Vec::new();
    for choices in flow::guards(&source.flow) {
        let of_choice = |choice: usize| {
            if deciders[choice].is_empty() { steps.get(choice) } else { deciders.get(choice) }
        };
        let mut found: Vec<_> =
            choices.into_iter().filter_map(of_choice).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        steps.push(found);
    }
    steps
}
