//! The cases that a report shows, with their contents.

use culprit_store::{Input, Launch, Origin, Outcome, Record, Result, Run, Snapshot};
use rustc_hash::FxHashMap;

use crate::report::cases::Cases;
use crate::report::findings::Specimen;
use crate::report::reproduction::{file_with, reproduction};
use crate::report::value::Reproduction;

/// Of the passing cases nearest in length, so many are read, and at most so many bytes.
const MOST_READ: usize = 1000;
const MOST_BYTES_READ: u64 = 64 << 20;
/// Of those nearest in contents, so many have their behaviour compared.
const MOST_COMPARED: usize = 24;
/// A passing case is comparable if it differs in half of the failing one's bytes and this many more.
const SLACK: usize = 8;

pub struct Collector<'a> {
    snapshot: &'a Snapshot,
    cases: &'a Cases<'a>,
    launches: Vec<Launch>,
}

impl<'a> Collector<'a> {
    pub fn new(snapshot: &'a Snapshot, cases: &'a Cases<'a>) -> Result<Self> {
        Ok(Self { snapshot, cases, launches: snapshot.store().launches()? })
    }

    pub fn failing(&self, run: &Run) -> Specimen {
        let reproduction = reproduction(run, self.snapshot);
        let launch = if self.is_ctest(run) { self.launch(run) } else { reproduction.clone() };
        Specimen { reproduction, launch, ..self.saved(run) }
    }

    /// Of the passing cases that look most like a failing one, that which also runs most like it. One
    /// that is refused at its first byte may look as near, and tells nothing.
    pub fn nearest_passing(&self, failure: &Record, shown: &Specimen) -> Result<Option<Specimen>> {
        if shown.is_test {
            return self.nearest_test(failure);
        }
        let Some((replay, ours)) = failure.run.replay.as_ref().zip(varied_part(shown)) else {
            return Ok(None);
        };
        let length = |run: &Run| run.input().map_or(0, |input| input.length);
        let mut passing: Vec<_> = self.cases.with(Outcome::Passing).collect();
        passing.retain(|it| {
            it.run.replay.as_ref().is_some_and(|it| it.invocation == replay.invocation)
        });
        passing.sort_unstable_by_key(|it| {
            (length(&it.run).abs_diff(length(&failure.run)), &it.run.name)
        });
        passing.truncate(MOST_READ.min((MOST_BYTES_READ / (length(&failure.run) + 1)) as usize));

        let distance = |run: &Run| Some(difference(&ours, &varied_part(&self.unsaved(run))?));
        let mut near: Vec<_> =
            passing.into_iter().filter_map(|it| Some((distance(&it.run)?, it))).collect();
        near.retain(|(distance, _)| (1..=ours.len() / 2 + SLACK).contains(distance));
        near.sort_by_key(|(distance, _)| *distance);
        near.truncate(MOST_COMPARED);
        let least = near.first().map_or(0, |(distance, _)| *distance);
        near.retain(|(distance, _)| *distance <= 2 * least + SLACK);

        let mut missed = FxHashMap::default();
        let compared: Vec<_> = near.iter().map(|(_, case)| *case).collect();
        self.cases.records(&compared, |record| {
            missed.insert(record.run.id, outcomes_missed(failure, &record));
        })?;
        let nearest = compared.into_iter().min_by_key(|case| missed.get(&case.run.id).copied());
        Ok(nearest.map(|case| self.saved(&case.run)))
    }

    /// A test has no input to look like another's, so only what it ran counts.
    fn nearest_test(&self, failure: &Record) -> Result<Option<Specimen>> {
        let invocation = |run: &Run| run.replay.as_ref().map(|replay| replay.invocation);
        let passing = self.cases.with(Outcome::Passing);
        let passing = passing.filter(|it| invocation(&it.run) == invocation(&failure.run));
        let mut likenesses = Vec::new();
        self.cases.records(&passing.take(MOST_READ).collect::<Vec<_>>(), |record| {
            let distance = (outcomes_missed(failure, &record), outcomes_missed(&record, failure));
            likenesses.push((distance, record.run));
        })?;
        let nearest = likenesses.iter().min_by_key(|(distance, run)| (distance, &run.name));
        Ok(nearest.map(|(_, run)| self.saved(run)))
    }

    fn is_ctest(&self, run: &Run) -> bool {
        let invocation = run.replay.as_ref().and_then(|it| self.snapshot.invocation(it.invocation));
        invocation.is_some_and(|it| it.ctest.is_some())
    }

    fn launch(&self, run: &Run) -> Option<Reproduction> {
        let replay = run.replay.as_ref()?;
        let Launch { command, directory, mut env, .. } =
            self.launches.iter().rfind(|launch| launch.is_of(replay))?.clone();
        env.splice(..0, replay.case.env.iter().cloned());
        Some(Reproduction { directory, env, command, stdin: None })
    }

    /// With a file that holds its input.
    fn saved(&self, run: &Run) -> Specimen {
        let path = run.input().and_then(|input| file_with(input, self.snapshot));
        Specimen { path, ..self.unsaved(run) }
    }

    fn unsaved(&self, run: &Run) -> Specimen {
        let is_test = run.is_test() || self.is_ctest(run);
        let case = run.replay.as_ref().filter(|_| !is_test).map(|replay| &replay.case);
        Specimen {
            is_test,
            name: run.name.clone(),
            is_made_up: run.origin == Origin::Explored,
            length: run.input().map(|input| input.length),
            contents: run.input().and_then(|input| self.contents(input)),
            arguments: case.map(|case| case.args.clone()).unwrap_or_default(),
            ..Specimen::default()
        }
    }

    /// An unchanged file comes first, because the store's first answer costs a pass over its runs.
    fn contents(&self, input: &Input) -> Option<Vec<u8>> {
        if input.length > Specimen::MOST_BYTES {
            return None;
        }
        input.read_if_intact().or_else(|| self.snapshot.input(input).ok())
    }
}

/// Its arguments and its input, end to end.
fn varied_part(specimen: &Specimen) -> Option<Vec<u8>> {
    let contents = match specimen.length {
        Some(_) => specimen.contents.as_deref()?,
        None => &[],
    };
    let arguments = specimen.arguments.iter().map(|word| word.as_encoded_bytes());
    Some(arguments.chain([contents]).collect::<Vec<_>>().join(&0)).filter(|it| !it.is_empty())
}

/// The length of the one stretch that must be replaced to turn one into the other.
fn difference(a: &[u8], b: &[u8]) -> usize {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let ends = a[start..].iter().rev().zip(b[start..].iter().rev());
    a.len().max(b.len()) - start - ends.take_while(|(a, b)| a == b).count()
}

fn outcomes_missed(failure: &Record, other: &Record) -> usize {
    let missed = |ours: &culprit_store::Observations| {
        let theirs = other.units.iter().find(|theirs| theirs.unit == ours.unit);
        let theirs = theirs.map_or(&[][..], |theirs| &theirs.outcomes);
        ours.outcomes.iter().filter(|outcome| theirs.binary_search(outcome).is_err()).count()
    };
    failure.units.iter().map(missed).sum()
}
