//! One run, with its stack and all that held in it.

use std::io::{self, Write};

use anyhow::bail;
use culprit_format::sites::Shape;
use culprit_report::printable;
use culprit_store::{Bits, Frame, IndexedSite, Location, Notes, Record, Run, SiteIndex, Snapshot};
use serde::Serialize;

use super::summary::Summary;
use crate::listing::{FormatOption, JSON_VERSION, Listing};

#[derive(Serialize)]
struct Detail<'a> {
    version: u32,
    runs: [Summary<'a>; 1],
    stack: Vec<&'a Location>,
    allocated: Vec<&'a Location>,
    freed: Vec<&'a Location>,
    predicates: Vec<Held<'a>>,
    values: Vec<Range<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    function: &'a str,
    kind: &'static str,
}

#[derive(Serialize)]
struct Held<'a> {
    id: String,
    #[serde(flatten)]
    place: Place<'a>,
    text: String,
}

#[derive(Serialize)]
struct Range<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    text: &'a str,
    least: i128,
    greatest: i128,
}

pub fn show(
    snapshot: &Snapshot,
    notes: &Notes,
    wanted: &str,
    format: &FormatOption,
) -> anyhow::Result<()> {
    let record = find(snapshot, wanted)?;
    let crash = record.run.crash.as_deref().cloned().unwrap_or_default();
    let mut detail = Detail {
        version: JSON_VERSION,
        runs: [Summary::of(&record.run, snapshot.rule(), notes)],
        stack: locations(&crash.stack),
        allocated: locations(&crash.allocated),
        freed: locations(&crash.freed),
        predicates: Vec::new(),
        values: Vec::new(),
    };
    let mut units = snapshot.units().clone();
    units.retain(|id, _| record.units.iter().any(|seen| seen.unit == *id));
    let index = SiteIndex::of(&units);
    for (number, sighting) in index.sightings(&record) {
        let at = index.sites()[number];
        if let (Shape::Value { text, .. }, Some((least, greatest))) =
            (&at.site.shape, sighting.range)
        {
            detail.values.push(Range { place: place(at), text, least, greatest });
        }
        let predicates = at.site.predicates().into_iter();
        let held = predicates.filter(|it| sighting.predicates.get(&it.id) == Some(&true));
        detail.predicates.extend(held.map(|it| Held {
            id: it.id.to_string(),
            place: place(at),
            text: it.text(at.site),
        }));
    }
    Ok(format.print(&detail)?)
}

/// A name counts before the start of an id, since `0042` could be either.
fn find(snapshot: &Snapshot, wanted: &str) -> anyhow::Result<Record> {
    let prefix = wanted.to_lowercase();
    let by_name = |run: &Run| run.name == wanted;
    let by_id = |run: &Run| run.id.to_string().starts_with(&prefix);
    for matches in [&by_name as &dyn Fn(&Run) -> bool, &by_id] {
        let mut found = Vec::new();
        for part in snapshot.parts() {
            let runs = part.runs()?;
            found.extend((0..runs.len()).filter(|&row| matches(&runs[row])).map(|row| (part, row)));
        }
        match found[..] {
            [] => {}
            [(part, row)] => {
                let only = Bits::from_fn(part.run_count(), |index| index == row);
                return Ok(part.records(&only)?.remove(0));
            }
            _ => bail!(
                "{} runs match `{wanted}`; give more of an id from `culprit runs`",
                found.len()
            ),
        }
    }
    bail!("no stored run has the id or name `{wanted}`; `culprit runs` lists them")
}

fn locations(frames: &[Frame]) -> Vec<&Location> {
    frames.iter().filter_map(|frame| frame.location.as_ref()).collect()
}

fn place(at: IndexedSite<'_>) -> Place<'_> {
    Place {
        file: &at.file.path,
        line: at.site.position.line,
        column: at.site.position.column,
        function: &at.function.name,
        kind: at.site.kind.name(),
    }
}

impl Listing for Detail<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        self.runs[0].write_line(out)?;
        // A leak's stack is that of its allocation.
        let stack = if self.stack == self.allocated { &Vec::new() } else { &self.stack };
        let stacks = [("Stack", stack), ("Allocated", &self.allocated), ("Freed", &self.freed)];
        for (title, stack) in stacks {
            let frame =
                |at: &&Location| format!("{}:{}:{}  {}", at.file, at.line, at.column, at.function);
            write_section(out, title, stack.iter().map(frame))?;
        }
        let at = |at: &Place| format!("{}:{}:{}  {}", at.file, at.line, at.column, at.function);
        let held = |it: &Held| format!("{}  {}  {}", it.id, at(&it.place), it.text);
        write_section(out, "Held", self.predicates.iter().map(held))?;
        let range = |it: &Range| match it.least == it.greatest {
            true => format!("{}  {} was {}", at(&it.place), it.text, it.least),
            false => format!("{}  {} was {} to {}", at(&it.place), it.text, it.least, it.greatest),
        };
        write_section(out, "Values", self.values.iter().map(range))
    }
}

fn write_section(
    out: &mut impl Write,
    title: &str,
    mut lines: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    if lines.len() > 0 {
        writeln!(out, "\n{title}:")?;
    }
    lines.try_for_each(|line| writeln!(out, "  {}", printable(&line)))
}
