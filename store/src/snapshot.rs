//! A store's runs at one moment, each once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use culprit_format::sites::Unit;
use rayon::prelude::*;

use crate::catalogue::Catalogue;
use crate::inputs::Inputs;
use crate::inventory::{Inventory, Reach};
use crate::module::binary_path;
use crate::pack::StoredBatch;
use crate::part::Sources;
use crate::spelling::Spellings;
use crate::{
    Crash, Error, FailureRule, Input, Invocation, InvocationId, ModuleId, Modules, Notes, Part,
    Result, Run, RunId, Store, StoredVerdict, TestRules, UnitId, habit, macros, versions,
};

/// Which runs to take. By default, all that agree with the newest version of each source file.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only runs that loaded this module: a unique prefix of its id, or several with commas.
    pub build: Option<String>,
    /// The unstripped copies of stripped modules.
    pub binaries: Vec<PathBuf>,
    pub only: Option<HashSet<RunId>>,
    /// Also runs of older versions, for a reader that does not pool their observations. Such a
    /// reader also sees every leak as a failure, even in a program that always leaks.
    pub every_build: bool,
    /// The rule to judge by, in place of the stored one.
    pub rule: Option<FailureRule>,
}

/// Later changes to the store do not affect it.
pub struct Snapshot {
    store: Store,
    rule: FailureRule,
    test_rules: TestRules,
    warnings: Vec<String>,
    verdicts: Vec<StoredVerdict>,
    invocations: HashMap<InvocationId, Invocation>,
    units: BTreeMap<UnitId, Arc<Unit>>,
    parts: Vec<Part>,
    sources: Arc<Sources>,
    /// Also those with no run in the snapshot, which may carry its inputs.
    batches: Vec<Arc<StoredBatch>>,
    inputs: OnceLock<Inputs>,
}

impl Store {
    /// Reads every loose file and verifies every pack. What is damaged is left out with a warning.
    pub fn snapshot(&self, selection: &Selection) -> Result<Snapshot> {
        let (modules, modules_folder) = (Modules::new(), self.modules_folder());
        for binary in &selection.binaries {
            modules.add_unstripped(binary, &modules_folder)?;
        }
        let Inventory { batches, mut skipped, .. } =
            Inventory::take(self, &modules, Reach::Everything)?;
        let rule = selection.rule.or(self.read_rule(&mut skipped)?).unwrap_or_default();
        let verdicts = self.read_verdicts(&mut skipped)?;
        // For the warning, if one of their files is damaged.
        self.read_signs(&mut skipped)?;
        let test_rules = self.read_test_rules(&mut skipped)?;
        let invocations = self.read_invocations(&mut skipped)?;
        let mut catalogue = Catalogue::default();
        catalogue.add(batches, rule, (&modules, &modules_folder), &mut skipped)?;

        let mut warnings = skipped.into_warnings();
        warnings.extend(select(&mut catalogue, selection, &modules)?);
        let showings = catalogue.entries.iter().map(|entry| entry.showing);
        let habit = habit::warning(showings).filter(|_| !selection.every_build);
        let excuses_leaks = habit.is_some();
        warnings.extend(habit);
        let units = units_of(&catalogue, &modules);
        let spellings = Spellings::of(units.values().map(|unit| &**unit));
        let units = units.iter().map(|(id, unit)| (*id, spellings.apply(unit))).collect();
        let sources = Arc::new(Sources { modules, modules_folder, spellings });
        warnings.extend(unplaced_crashes(&catalogue, &sources));

        let kept = catalogue.kept_rows();
        let batches: Vec<_> = catalogue.batches.into_iter().map(|(batch, _)| batch).collect();
        let parts = batches.iter().cloned().zip(kept).filter(|(_, kept)| !kept.is_empty());
        let parts = parts.map(|(batch, kept)| Part {
            batch,
            kept,
            sources: sources.clone(),
            excuses_leaks,
        });
        Ok(Snapshot {
            store: self.clone(),
            rule,
            test_rules,
            warnings,
            verdicts,
            invocations,
            units,
            parts: parts.collect(),
            sources,
            batches,
            inputs: OnceLock::new(),
        })
    }
}

/// Returns warnings about versions that were left out or that disagree.
fn select(
    catalogue: &mut Catalogue,
    selection: &Selection,
    modules: &Modules,
) -> Result<Vec<String>> {
    catalogue.drop_copies();
    if let Some(only) = &selection.only {
        catalogue.entries.retain(|entry| only.contains(&entry.id));
    }
    if let Some(prefixes) = &selection.build {
        versions::keep_named(catalogue, prefixes)?;
    }
    if selection.every_build {
        return Ok(Vec::new());
    }
    let left_out = versions::keep_newest(catalogue, modules);
    Ok(left_out.into_iter().chain(macros::disagreement(catalogue, modules)).collect())
}

fn units_of(catalogue: &Catalogue, modules: &Modules) -> BTreeMap<UnitId, Arc<Unit>> {
    let mut used = vec![false; catalogue.builds.len()];
    catalogue.entries.iter().for_each(|entry| used[entry.build as usize] = true);
    let builds = catalogue.builds.iter().zip(used).filter(|(_, used)| *used);
    let ids: BTreeSet<_> = builds.flat_map(|(build, _)| build.iter()).collect();
    let units = ids.into_iter().flat_map(|id| modules.units_of(*id));
    units.filter_map(|id| Some((id, modules.unit(id)?))).collect()
}

fn unplaced_crashes(catalogue: &Catalogue, sources: &Sources) -> Option<String> {
    let unplaced = catalogue.entries.iter().filter(|entry| entry.unplaced);
    let builds: BTreeSet<_> = unplaced.map(|entry| entry.build as usize).collect();
    let has_lines = |id: &ModuleId| {
        let copy = binary_path(*id, &sources.modules_folder);
        sources.modules.get(*id).is_some_and(|module| module.find_lines_in(&copy))
    };
    let mut builds = builds.into_iter().map(|build| &catalogue.builds[build]);
    let id = builds.find(|build| !build.iter().any(has_lines))?.first()?;
    Some(format!(
        "Crashes of build {} have no source lines, because it was stripped or is gone. Pass its \
         unstripped copy with --binary.",
        versions::short(id)
    ))
}

impl Snapshot {
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The selection's rule, or else the store's.
    pub fn rule(&self) -> FailureRule {
        self.rule
    }

    pub fn test_rules(&self) -> &TestRules {
        &self.test_rules
    }

    /// Whether any of the store's runs are CTest's tests.
    pub fn has_ctest(&self) -> bool {
        self.invocations.values().any(|invocation| invocation.ctest.is_some())
    }

    /// Whole sentences about what was left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// As [`Store::verdicts`]: those of every build.
    pub fn verdicts(&self) -> &[StoredVerdict] {
        &self.verdicts
    }

    /// The units of its runs. Here and in crashes, a file has one name and a name has one file.
    pub fn units(&self) -> &BTreeMap<UnitId, Arc<Unit>> {
        &self.units
    }

    pub fn units_of(&self, module: ModuleId) -> Vec<UnitId> {
        self.sources.modules.units_of(module)
    }

    /// Gives the files of a crash from [`Modules::read_dump`] the names that they have here.
    pub fn respell(&self, crash: &mut Crash) {
        self.sources.place(crash);
    }

    pub fn invocation(&self, id: InvocationId) -> Option<&Invocation> {
        self.invocations.get(&id)
    }

    /// As [`Store::notes`], so these may be newer than the runs.
    pub fn notes(&self) -> Result<Notes> {
        self.store.notes()
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The runs of every part, in order.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let runs: Vec<_> = self.parts.par_iter().map(Part::runs).collect::<Result<_>>()?;
        Ok(runs.into_iter().flatten().collect())
    }

    /// The stored contents, or else the original file's if it has not changed.
    /// The first call reads the list of every run.
    pub fn input(&self, input: &Input) -> Result<Vec<u8>> {
        let inputs = match self.inputs.get() {
            Some(inputs) => inputs,
            None => {
                let index = Inputs::index(self.batches.clone())?;
                self.inputs.get_or_init(|| index)
            }
        };
        inputs.get(input.digest)?.or_else(|| input.read_if_intact()).ok_or_else(|| {
            let name = input.path.as_ref().map(|path| path.display().to_string());
            Error::MissingInput(name.unwrap_or_else(|| format!("{:032x}", input.digest)))
        })
    }
}
