//! The program's steps, joined across functions and units into one dependence graph.

use culprit_format::sites::{self, Action, Witness};
use rustc_hash::FxHashMap;

use crate::program::catalog::{Catalog, Event, Line, Site};

/// An index into [`Graph::steps`].
pub type StepIndex = u32;

pub struct Graph<'a> {
    pub steps: Vec<Step<'a>>,
    /// By function: the index of its first step.
    first_step: Vec<StepIndex>,
    at_line: FxHashMap<Line, Vec<StepIndex>>,
    writers: FxHashMap<&'a str, Vec<StepIndex>>,
    /// By callee; `None` gathers the calls through pointers.
    calls: FxHashMap<Option<&'a str>, Vec<StepIndex>>,
    returns: FxHashMap<&'a str, Vec<StepIndex>>,
}

pub struct Step<'a> {
    pub table: &'a sites::Step,
    pub line: Line,
    pub function: u32,
    pub ran: Event,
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
                graph.steps.push(Step { table: step, line, function: function as u32, ran });
                graph.at_line.entry(line).or_default().push(index);
                for &place in &step.writes {
                    graph.writers.entry(&unit.places[place as usize]).or_default().push(index);
                }
                match &step.action {
                    Action::Call { callee, .. } => {
                        graph.calls.entry(callee.as_deref()).or_default().push(index)
                    }
                    Action::Return => graph.returns.entry(&table.name).or_default().push(index),
                    _ => {}
                }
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

    pub fn writers(&self, place: &str) -> &[StepIndex] {
        self.writers.get(place).map_or(&[], Vec::as_slice)
    }

    pub fn calls(&self, callee: Option<&'a str>) -> &[StepIndex] {
        self.calls.get(&callee).map_or(&[], Vec::as_slice)
    }

    pub fn returns(&self, function: &str) -> &[StepIndex] {
        self.returns.get(function).map_or(&[], Vec::as_slice)
    }
}
