//! Runs cases on private copies of the program, with the change and without it.

use std::ops::Range;
use std::slice;

use culprit_store::{Modules, Run};

use super::patch::{Patch, Reach};
use super::place::Place;
use super::rebuild::{Style, Workshop};
use super::recipe::Recipes;
use super::refusal::Refusal;
use super::replica::Replica;
use super::switch::{Setting, Switches, Tally};
use crate::confirm::rig::Rig;
use crate::confirm::specimen::{Cost, EVERY_EVALUATION, Specimen};
use crate::{Execution, Stop};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Version {
    /// Built and run as the changed one is, so that nothing but the change tells them apart.
    Control,
    Changed,
}

pub struct Copies<'a> {
    /// The visits at which the change applies, from 1.
    visits: Range<u64>,
    /// The changed text's, then the control's if the change cannot be switched off.
    replicas: Vec<Replica<'a>>,
    switches: Switches,
    usual: Cost,
}

impl<'a> Copies<'a> {
    pub fn new(
        (place, patch): (&'a Place, &Patch),
        visits: Range<u64>,
        (modules, recipes): (&'a Modules, &'a Recipes),
        (usual, stop): (Cost, &Stop),
    ) -> crate::Result<Self> {
        let texts =
            [&patch.text].into_iter().chain((patch.reach == Reach::Always).then_some(&place.text));
        let replica = |text| {
            let workshop = Workshop::new(recipes, &[&place.path], Style::AsBuilt, stop)?;
            workshop.rewrite(slice::from_ref(text))?;
            Ok(Replica::new(slice::from_ref(place), modules, workshop))
        };
        let replicas = texts.map(replica).collect::<crate::Result<_>>()?;
        Ok(Self { visits, replicas, switches: Switches::default(), usual })
    }

    /// Whether the run loaded code of the file.
    pub fn concerns(&self, run: &Run) -> bool {
        self.replicas[0].concerns(run)
    }

    pub fn run(
        &mut self,
        rig: &mut Rig,
        specimen: &Specimen,
        version: Version,
    ) -> Result<(Execution, Tally), Refusal> {
        let (replica, visits) = match version {
            Version::Changed => (0, self.visits.clone()),
            Version::Control => (self.replicas.len() - 1, 0..0),
        };
        let given = (&specimen.invocation, specimen.case.clone());
        let (invocation, case) =
            self.replicas[replica].redirect(given, &specimen.unforced.record.run)?;
        let switch = self.switches.of(rig.executor(&invocation)?)?;
        switch.set(Setting { visits, ..Setting::default() })?;
        let execution =
            specimen.run_like(rig, (&invocation, &case), (&[], EVERY_EVALUATION), self.usual)?;
        Ok((execution, switch.tally()?))
    }
}
