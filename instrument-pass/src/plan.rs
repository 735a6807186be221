//! Works out a unit's site table, and the probes that go with it, without changing the IR.

use std::collections::BTreeSet;

use culprit_format::sites::{self as table, Profile, Role, Site, Unit};

use crate::dictionary;
use crate::error::{Error, blaming};
use crate::files::Files;
use crate::llvm::{DebugFile, Function, Location, Module};
use crate::settings::Settings;
use crate::sites::{self, Candidate, Identities};
use crate::source::{Records, Source};
use crate::steps::{self, PlaceNames, Tables};

pub struct Plan<'m> {
    pub unit: Unit,
    /// In the order of the unit's functions and of their sites.
    pub probes: Vec<(Function<'m>, Vec<Candidate<'m>>)>,
}

struct Planner<'a, 'm> {
    module: &'a Module<'m>,
    settings: &'a Settings,
    records: Records<'m>,
    files: Files<'m>,
    places: PlaceNames,
    numbers: BTreeSet<i64>,
    counter_bytes: usize,
}

struct Subject<'m> {
    function: Function<'m>,
    name: String,
    location: Location<'m>,
}

pub fn plan<'m>(
    module: &Module<'m>,
    main_file: DebugFile<'m>,
    settings: &Settings,
) -> Result<Plan<'m>, Error> {
    let mut planner = Planner {
        module,
        settings,
        records: Records::new(module),
        files: Files::new(main_file),
        places: PlaceNames::default(),
        numbers: BTreeSet::new(),
        counter_bytes: 0,
    };
    let mut subjects: Vec<_> =
        module.functions().filter_map(|function| planner.subject(function)).collect();
    // Clang emits static functions in an order that depends on what it has emitted so far.
    subjects.sort_by_cached_key(|subject| {
        (
            planner.files.get(subject.location.file).absolute.clone(),
            subject.location.line,
            subject.function.value().name(),
        )
    });

    let (mut functions, mut probes) = (Vec::new(), Vec::new());
    for subject in subjects {
        if let Some((function, candidates)) =
            blaming(subject.function, || planner.function(&subject))?
        {
            functions.push(function);
            probes.push((subject.function, candidates));
        }
    }
    let unit = Unit {
        profile: settings.profile,
        directory: planner.files.directory(),
        files: planner.files.listed(),
        functions,
        places: planner.places.names,
        compared_strings: if settings.profile == Profile::Full {
            dictionary::strings(module)
        } else {
            vec![]
        },
        compared_numbers: planner.numbers.into_iter().collect(),
    };
    Ok(Plan { unit, probes })
}

impl<'m> Planner<'_, 'm> {
    fn subject(&mut self, function: Function<'m>) -> Option<Subject<'m>> {
        // With no debug information, as under `nodebug`, a site would have no line.
        let described = function.value().debug_node().filter(|_| function.is_defined())?;
        let (name, location) = (described.name().into_owned(), described.location()?);
        // A naked function has no frame to compute in, and a coroutine's control flow is not final.
        let is_unsafe =
            function.has_attribute("naked") || function.has_attribute("presplitcoroutine");
        let is_users = !described.is_artificial() && !self.files.get(location.file).is_system;
        let is_skipped = self.settings.selection.skips(&name)
            || self.settings.selection.skips(&function.value().name());
        (is_users && !is_unsafe && !is_skipped).then_some(Subject { function, name, location })
    }

    fn function(&mut self, subject: &Subject<'m>) -> Option<(table::Function, Vec<Candidate<'m>>)> {
        let Subject { function, name, location } = subject;
        let (settings, source) =
            (self.settings, Source::new(self.module, &self.records, *function));
        let includes = |files: &mut Files<'m>, location: Location<'m>| {
            let file = files.get(location.file);
            !file.is_system && settings.selection.includes(name, &file.absolute, location.line)
        };
        let mut lines = source
            .flow
            .instructions()
            .filter_map(|instruction| instruction.location())
            .chain([*location]);
        lines.find(|line| includes(&mut self.files, *line))?;

        let is_full = settings.profile == Profile::Full;
        let entry = is_full.then(|| Candidate::mark(Role::Entry, *location, source.flow.start()));
        let mut identities = Identities::new(name);
        let (mut ids, mut candidates) = (Vec::new(), Vec::new());
        for site in entry.into_iter().chain(sites::find(&source, settings.profile)) {
            let id = identities.next(&self.files.get(site.location.file).identity, &site);
            if site.role == Role::Entry
                || (settings.kinds.contains(&site.kind) && includes(&mut self.files, site.location))
            {
                ids.push(id);
                candidates.push(site);
            }
        }

        let (mut steps, mut steps_of_sites) = (Vec::new(), Vec::new());
        if is_full {
            let tables =
                Tables { files: &mut self.files, places: &mut self.places, includes: &includes };
            let graph = steps::build(&source, name, &candidates, tables);
            ids.extend(
                graph.passages.iter().map(|mark| {
                    identities.next(&self.files.get(mark.location.file).identity, mark)
                }),
            );
            candidates.extend(graph.passages);
            (steps, steps_of_sites) = (graph.steps, graph.steps_of_sites);
            self.numbers.extend(
                candidates
                    .iter()
                    .filter(|site| site.role == Role::Condition)
                    .flat_map(dictionary::numbers),
            );
        }
        let site = |(index, candidate)| {
            self.site(candidate, ids[index], steps_of_sites.get(index).copied().flatten())
        };
        let sites = candidates.iter().enumerate().map(site).collect();
        Some((
            table::Function {
                name: name.clone(),
                position: self.files.position(*location),
                sites,
                steps,
            },
            candidates,
        ))
    }

    /// Also reserves its counters.
    fn site(&mut self, candidate: &Candidate<'m>, id: u64, step: Option<u32>) -> Site {
        let offset = u32::try_from(self.counter_bytes).expect("under 4 GiB of counters");
        self.counter_bytes += candidate.shape.counter_bytes(self.settings.profile);
        let Candidate { location, kind, role, .. } = *candidate;
        Site {
            id,
            position: self.files.position(location),
            kind,
            role,
            shape: candidate.shape.clone(),
            offset,
            step,
        }
    }
}
