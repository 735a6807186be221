//! The program's steps, joined across functions and units into one dependence graph.
//!
//! Steps name functions, and a name can belong to a `static` function in each of many files. As in
//! C, it means the function of the same unit if there is one. Tables do not say which functions are
//! `static`, so otherwise it may mean any of that name, and a run must tell them apart.

use culprit_format::sites::{self, Action, Witness};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::catalog::{Catalog, Event, Line, Site};

/// An index into [`Graph::steps`].
pub type StepIndex = u32;

pub struct Graph<'a> {
    pub steps: Vec<Step<'a>>,
    /// By function: the index of its first step.
    first_step: Vec<StepIndex>,
    at_line: FxHashMap<Line, Vec<StepIndex>>,
    /// By place, and by function if the place is one of its locals or parameters.
    writers: FxHashMap<(&'a str, Option<u32>), Vec<StepIndex>>,
    /// By function that may be the callee; `None` gathers the calls through pointers.
    calls: FxHashMap<Option<u32>, Vec<StepIndex>>,
    /// By function.
    returns: FxHashMap<u32, Vec<StepIndex>>,
    /// The functions that their own unit calls by name.
    called_at_home: FxHashSet<u32>,
}

pub struct Step<'a> {
    pub table: &'a sites::Step,
    pub line: Line,
    pub function: u32,
    pub ran: Event,
    /// The functions that it may call by name.
    pub callees: Box<[u32]>,
}

impl<'a> Graph<'a> {
    pub fn new(catalog: &mut Catalog<'a>) -> Self {
        let mut graph = Self {
            steps: Vec::new(),
            first_step: Vec::new(),
            at_line: FxHashMap::default(),
            writers: FxHashMap::default(),
            calls: FxHashMap::default(),
            returns: FxHashMap::default(),
            called_at_home: FxHashSet::default(),
        };
        for function in 0..catalog.functions.len() {
            graph.first_step.push(graph.steps.len() as StepIndex);
            let (table, unit) =
                (catalog.functions[function].table, catalog.functions[function].unit);
            for step in &table.steps {
                let owner = &catalog.functions[function];
                let site = |index: u32| &catalog.sites[owner.sites[index as usize] as usize];
                let atoms = match step.witness {
                    Witness::Site(index) => site(index).atoms().collect(),
                    Witness::Edge { site: index, taken } => site(index).edge(taken),
                    Witness::Case { site: index, outcome } => {
                        vec![site(index).first_atom + outcome]
                    }
                };
                let (index, line) = (graph.steps.len() as StepIndex, owner.line(step.position));
                let ran = catalog.event(atoms);
                let function = function as u32;
                graph.at_line.entry(line).or_default().push(index);
                for &place in &step.writes {
                    let place = unit.places[place as usize].as_str();
                    for owner in owners(catalog, function, place) {
                        graph.writers.entry((place, owner)).or_default().push(index);
                    }
                }
                let mut callees = Vec::new();
                match &step.action {
                    Action::Call { callee: Some(name), .. } => {
                        callees = meanings(catalog, function, name)
                    }
                    Action::Call { callee: None, .. } => {
                        graph.calls.entry(None).or_default().push(index)
                    }
                    Action::Return => graph.returns.entry(function).or_default().push(index),
                    _ => {}
                }
                for &callee in &callees {
                    graph.calls.entry(Some(callee)).or_default().push(index);
                    if share_a_unit(catalog, function, callee) {
                        graph.called_at_home.insert(callee);
                    }
                }
                graph.steps.push(Step {
                    table: step,
                    line,
                    function,
                    ran,
                    callees: callees.into(),
                });
            }
        }
        graph
    }

    pub fn step(&self, index: StepIndex) -> &Step<'a> {
        &self.steps[index as usize]
    }

    /// The step that a function's table calls `index`.
    pub fn within(&self, function: u32, index: u32) -> StepIndex {
        self.first_step[function as usize] + index
    }

    /// The step that says what a site reads.
    pub fn step_of(&self, site: &Site, catalog: &Catalog) -> Option<StepIndex> {
        // Another copy of the function, compiled with other macros, may have lent its steps.
        let step = site.table.step?;
        let steps = &catalog.function_of(site).table.steps;
        let same = steps.get(step as usize)?.position.line == site.table.position.line;
        same.then(|| self.within(site.function, step))
    }

    pub fn at_line(&self, line: Line) -> &[StepIndex] {
        self.at_line.get(&line).map_or(&[], Vec::as_slice)
    }

    /// The steps that may write the place that `function`'s unit calls `place`.
    pub fn writers(&self, function: u32, place: u32, catalog: &Catalog<'a>) -> Vec<StepIndex> {
        let place = catalog.functions[function as usize].unit.places[place as usize].as_str();
        let owners = owners(catalog, function, place).into_iter();
        owners.filter_map(|owner| self.writers.get(&(place, owner))).flatten().copied().collect()
    }

    pub fn calls(&self, callee: Option<u32>) -> &[StepIndex] {
        self.calls.get(&callee).map_or(&[], Vec::as_slice)
    }

    pub fn returns(&self, function: u32) -> &[StepIndex] {
        self.returns.get(&function).map_or(&[], Vec::as_slice)
    }

    /// A function that its own unit never calls is there for other units, or for a pointer.
    pub fn is_called_at_home(&self, function: u32) -> bool {
        self.called_at_home.contains(&function)
    }
}

/// The functions that `name` may mean in the code of `user`.
fn meanings(catalog: &Catalog, user: u32, name: &str) -> Vec<u32> {
    let mut named = catalog.functions_named(name).to_vec();
    let is_own = |&function: &u32| share_a_unit(catalog, user, function);
    if named.iter().any(is_own) {
        named.retain(is_own);
    }
    named
}

fn share_a_unit(catalog: &Catalog, a: u32, b: u32) -> bool {
    let [a, b] = [a, b].map(|function| &catalog.functions[function as usize].homes);
    a.iter().any(|unit| b.contains(unit))
}

/// The functions to which a place such as `*parse:#1` may belong, or just `None` if it is no function's.
fn owners(catalog: &Catalog, user: u32, place: &str) -> Vec<Option<u32>> {
    let name = place.trim_start_matches('*').rsplit_once(':').map(|(function, _)| function);
    let owners = name.map(|name| meanings(catalog, user, name)).unwrap_or_default();
    if owners.is_empty() { vec![None] } else { owners.into_iter().map(Some).collect() }
}
