//! The source that the page shows: a few lines around each that matters.

use std::collections::{BTreeMap, BTreeSet};

use culprit_analyzer::report::{Report, Suspect};
use culprit_store::Location;
use serde_json::{Value, json};

use super::charts::shade;
use crate::answer::Answer;
use crate::sources::{Sources, display};
use crate::span::{self, Extent};
use crate::story::{Mark, Part};
use crate::wording::place;

const LINES_AROUND: u32 = 3;
const MOST_FRAMES: usize = 12;
const LONGEST_LINE: usize = 200;

#[derive(Default)]
struct Remarks {
    suspicion: f64,
    /// A class and a text.
    tags: Vec<(&'static str, String)>,
}

pub struct Listing<'a> {
    sources: &'a Sources,
    /// In the order of their first mention.
    files: Vec<(&'a str, BTreeMap<u32, Remarks>)>,
}

impl<'a> Listing<'a> {
    pub fn new(report: &'a Report, bugs: &[Answer<'a>], sources: &'a Sources) -> Self {
        let mut listing = Self { sources, files: Vec::new() };
        for (index, suspect) in report.lines.iter().enumerate() {
            listing.tag(&suspect.location, "rank", format!("#{}", index + 1), suspect.suspicion);
        }
        for (index, bug) in bugs.iter().map(|answer| answer.bug).enumerate() {
            let of = if bugs.len() > 1 { format!(", bug {}", index + 1) } else { String::new() };
            for origin in &bug.origins {
                listing.tag(&origin.location, "origin", format!("origin{of}"), 0.0);
            }
            let Some(crash) = &bug.crash else { continue };
            let frames = crash.stack.iter().filter_map(|frame| frame.location.as_ref());
            for (depth, location) in frames.take(MOST_FRAMES).enumerate() {
                let name = if depth == 0 { "crash".into() } else { format!("caller {depth}") };
                listing.tag(location, "crash", name + &of, 0.0);
            }
        }
        listing
    }

    fn tag(&mut self, location: &'a Location, class: &'static str, text: String, suspicion: f64) {
        if self.sources.line(location).is_none() {
            return;
        }
        let index = self.index(&location.file).unwrap_or_else(|| {
            self.files.push((&location.file, BTreeMap::new()));
            self.files.len() - 1
        });
        let remarks = self.files[index].1.entry(location.line).or_default();
        remarks.suspicion = remarks.suspicion.max(suspicion);
        remarks.tags.push((class, text));
    }

    fn index(&self, file: &str) -> Option<usize> {
        self.files.iter().position(|(name, _)| *name == file)
    }

    /// The id of a line's row, if the line is listed.
    pub fn anchor(&self, location: &Location) -> Option<String> {
        let index = self.index(&location.file)?;
        let is_listed =
            self.files[index].1.keys().any(|line| line.abs_diff(location.line) <= LINES_AROUND);
        is_listed.then(|| anchor(index, location.line))
    }

    /// A line of the reading list.
    pub fn entry(&self, suspect: &Suspect) -> Value {
        json!({
            "place": place(&suspect.location),
            "anchor": self.anchor(&suspect.location),
            "code": clipped(self.sources.line(&suspect.location).unwrap_or_default().trim_ascii()),
            "reason": suspect.reason,
            "suspicion": shade(suspect.suspicion),
        })
    }

    pub fn files(&self) -> Value {
        let file = |(index, (name, remarked)): (usize, &(&str, BTreeMap<u32, Remarks>))| {
            let around = |line: &u32| line.saturating_sub(LINES_AROUND)..=line + LINES_AROUND;
            let numbers: BTreeSet<u32> = remarked.keys().flat_map(around).collect();
            let row = |number: &u32| {
                let remarks = remarked.get(number);
                Some(json!({
                    "number": number,
                    "anchor": anchor(index, *number),
                    "code": clipped(self.sources.text(name)?.line(*number)?),
                    "suspicion": remarks.map(|remarks| shade(remarks.suspicion)),
                    "tags": remarks.map_or(&[][..], |remarks| &remarks.tags),
                }))
            };
            json!({"name": name, "rows": numbers.iter().filter_map(row).collect::<Value>()})
        };
        self.files.iter().enumerate().map(file).collect()
    }
}

/// A story's marks, by file and in line order, each with its line cut in three.
pub fn excerpts(marks: &[Mark], sources: &Sources) -> Value {
    let row = |mark: &&Mark| {
        let line = sources.line(mark.location)?;
        let span = span::bytes(line, mark.location.column, mark.extent);
        Some(json!({
            "number": mark.location.line,
            "before": display(&line[span.start.saturating_sub(LONGEST_LINE)..span.start]),
            "marked": clipped(&line[span.clone()]),
            "after": clipped(&line[span.end..]),
            "label": mark.label,
            "part": match mark.part {
                Part::Condition => "condition",
                Part::Origin => "origin",
                Part::Crash => "crash",
            },
        }))
    };
    let excerpt = |marks: Vec<&Mark>| {
        let rows: Vec<_> = marks.iter().filter_map(row).collect();
        (!rows.is_empty()).then(|| json!({"name": marks[0].location.file, "rows": rows}))
    };
    Mark::by_file(marks).into_iter().filter_map(excerpt).collect()
}

/// The lines around a place, without the indentation that they share. Its own is cut in three.
pub fn window(location: &Location, extent: Extent, reach: u32, sources: &Sources) -> Value {
    let numbers = location.line.saturating_sub(reach)..=location.line + reach;
    let line = |number| Some((number, sources.text(&location.file)?.line(number)?));
    let lines: Vec<_> = numbers.filter_map(line).collect();
    let indent = |line: &[u8]| clipped(line).bytes().position(|byte| byte != b' ');
    let shift = lines.iter().filter_map(|(_, line)| indent(line)).min().unwrap_or(0);
    let shifted = |code: String| code.get(shift..).unwrap_or_default().to_owned();
    let row = |&(number, line): &(u32, &[u8])| {
        if number != location.line {
            return json!({"number": number, "before": shifted(clipped(line)), "marked": null});
        }
        let span = span::bytes(line, location.column, extent);
        json!({
            "number": number,
            "before": shifted(display(&line[span.start.saturating_sub(LONGEST_LINE)..span.start])),
            "marked": clipped(&line[span.clone()]),
            "after": clipped(&line[span.end..]),
        })
    };
    lines.iter().map(row).collect()
}

fn anchor(file: usize, line: u32) -> String {
    format!("f{file}-{line}")
}

fn clipped(code: &[u8]) -> String {
    match code.split_at_checked(LONGEST_LINE) {
        Some((start, [_, ..])) => display(start) + "…",
        _ => display(code),
    }
}
