//! Works out a unit's site table, and the probes that go with it, without changing its code.

use std::collections::BTreeSet;

use culprit_format::sites::{self as table, Profile, Role, Site, TableError, Unit};

use crate::dictionary;
use crate::error::attempt;
use crate::files::Files;
use crate::immediates::Immediates;
use crate::llvm::{DebugFile, Function, Location, Module};
use crate::omissions;
use crate::settings::Settings;
use crate::sites::{self, Candidate, Identities};
use crate::source::{Records, Source, function_name};
use crate::steps::{self, PlaceNames, Tables};
use crate::tail_calls::{self, TailCalls};

pub struct Plan<'m> {
    pub unit: Unit,
    /// In the order of the unit's functions and of their sites.
    pub probes: Vec<(Function<'m>, Vec<Candidate<'m>>)>,
    pub tail_calls: TailCalls<'m>,
    pub immediates: Immediates<'m>,
}

struct Planner<'a, 'm> {
    module: &'a Module<'m>,
    settings: &'a Settings,
    records: Records<'m>,
    files: Files<'m>,
    places: PlaceNames,
    numbers: BTreeSet<i64>,
    tail_calls: TailCalls<'m>,
    immediates: Immediates<'m>,
}

struct Subject<'m> {
    function: Function<'m>,
    name: String,
    /// In C++, without its class and with its template arguments.
    own_name: String,
    location: Location<'m>,
}

pub fn plan<'m>(
    module: &Module<'m>,
    main_file: DebugFile<'m>,
    settings: &Settings,
) -> Result<Plan<'m>, TableError> {
    let mut planner = Planner {
        module,
        settings,
        records: Records::new(module),
        files: Files::new(main_file),
        places: PlaceNames::default(),
        numbers: BTreeSet::new(),
        tail_calls: TailCalls::default(),
        immediates: Immediates::find(module),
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
        match attempt(|| planner.function(&subject)) {
            Ok(Some((function, candidates))) => {
                functions.push(function);
                probes.push((subject.function, candidates));
            }
            Ok(None) => {}
            Err(fault) => omissions::note_function(module, subject.function, fault),
        }
    }
    let tail_calls = planner.cyclic_tail_calls();
    let mut unit = Unit {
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
    let mut offset = 0;
    for function in &mut unit.functions {
        offset = place_counters(function, offset, settings.profile);
    }
    unit.validate()?;
    match unit.encode().len() {
        ..=table::MAX_PAYLOAD_BYTES => {
            Ok(Plan { unit, probes, tail_calls, immediates: planner.immediates })
        }
        bytes => Err(TableError::TooLarge(bytes)),
    }
}

/// Lays a function's counters end to end from `offset`, and returns where they end.
pub fn place_counters(function: &mut table::Function, mut offset: u32, profile: Profile) -> u32 {
    for site in &mut function.sites {
        site.offset = offset;
        let bytes = site.shape.counter_bytes(profile) as u32;
        offset = offset.checked_add(bytes).expect("under 4 GiB of counters");
    }
    offset
}

impl<'m> Planner<'_, 'm> {
    fn subject(&mut self, function: Function<'m>) -> Option<Subject<'m>> {
        // With no debug information, as under `nodebug`, a site would have no line.
        let described = function.value().debug_node().filter(|_| function.is_defined())?;
        let (own_name, location) = (described.name().into_owned(), described.location()?);
        let symbol = function.value().name();
        let name = if symbol.starts_with("_Z") {
            function_name(function.value())
        } else {
            own_name.clone()
        };
        let is_users = !described.is_artificial() && !self.files.get(location.file).is_system;
        let is_skipped = self.settings.selection.skips(&[&name, &own_name, &symbol]);
        (is_users && !is_skipped).then_some(Subject { function, name, own_name, location })
    }

    fn function(&mut self, subject: &Subject<'m>) -> Option<(table::Function, Vec<Candidate<'m>>)> {
        let Subject { function, name, own_name, location } = subject;
        let (settings, source) =
            (self.settings, Source::new(self.module, &self.records, *function));
        let includes = |files: &mut Files<'m>, location: Location<'m>| {
            let file = files.get(location.file);
            !file.is_system
                && settings.selection.includes(&[name, own_name], &file.absolute, location.line)
        };
        let mut lines = source
            .flow
            .instructions()
            .filter_map(|instruction| instruction.location())
            .chain([*location]);
        lines.find(|line| includes(&mut self.files, *line))?;
        if let Some(reason) = self.obstacle(*function) {
            omissions::note_function(self.module, *function, reason);
            return None;
        }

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
        if self.module.is_optimized() && !function.has_attribute("optnone") {
            self.tail_calls.insert(*function, tail_calls::find(&source.flow));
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

    fn cyclic_tail_calls(&mut self) -> TailCalls<'m> {
        let mut calls = std::mem::take(&mut self.tail_calls);
        // `light` keeps a plain `return f()` as it is, and shipped code is not to pay for the rest.
        let is_full = self.settings.profile == Profile::Full;
        tail_calls::keep_cyclic(&mut calls, |callee| {
            is_full && !callee.is_some_and(|callee| self.is_library(callee))
        });
        calls
    }

    fn is_library(&mut self, function: Function<'m>) -> bool {
        let declared = function.value().debug_node().and_then(|described| described.location());
        let name = function.value().name();
        function.is_library_function()
            || declared.is_some_and(|location| self.files.get(location.file).is_system)
            || ["__", "_ZSt", "_ZNS", "_ZNKS"].iter().any(|reserved| name.starts_with(reserved))
    }

    /// Why probes would break a function.
    fn obstacle(&self, function: Function<'m>) -> Option<&'static str> {
        if function.has_attribute("naked") {
            Some("it is naked, so it has no frame to compute in")
        } else if function.has_attribute("presplitcoroutine") {
            Some("it is a coroutine, whose control flow the optimizer rewrites")
        } else if self.settings.profile == Profile::Full
            && self.immediates.are_computed_in(function)
        {
            Some("it computes a value that must fold to a constant, as for inline assembly")
        } else {
            None
        }
    }

    /// Its counters have no place yet.
    fn site(&mut self, candidate: &Candidate<'m>, id: u64, step: Option<u32>) -> Site {
        let Candidate { location, kind, role, .. } = *candidate;
        Site {
            id,
            position: self.files.position(location),
            kind,
            role,
            shape: candidate.shape.clone(),
            offset: 0,
            step,
        }
    }
}
