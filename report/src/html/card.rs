//! What the page says of one bug: the answer, the chain beside its source, and the inputs.

use culprit_analyzer::report::Specimen;
use culprit_analyzer::trace::{Step, Via};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::charts;
use super::listing::{self, Listing};
use crate::answer::Answer;
use crate::context::Context;
use crate::debugger::debugging;
use crate::outline::outline;
use crate::sources::display;
use crate::span::Extent;
use crate::story::{Body, Story};
use crate::wording::{bearing, count, place, some_of};
use crate::{diff, shell, since, specimen};

const AROUND_HEADLINE: u32 = 2;
const AROUND_STEP: u32 = 7;
const KEY_STEPS: usize = 8;
const OTHER_PLACES: usize = 3;
const MOST_NAMES: usize = 200;
/// So much of an input is shown. The link holds all of it.
const PREVIEW_BYTES: usize = 2000;
/// All the inputs of a page.
const MOST_INPUT_BYTES: usize = 4 << 20;

pub struct Cards<'a> {
    context: &'a Context,
    listing: &'a Listing<'a>,
    input_bytes: usize,
}

impl<'a> Cards<'a> {
    pub fn new(context: &'a Context, listing: &'a Listing<'a>) -> Self {
        Self { context, listing, input_bytes: 0 }
    }

    pub fn card(&mut self, answer: &Answer) -> Value {
        let (account, here, sources) =
            (answer.account, &self.context.directory, &self.context.sources);
        let experiment = account.experiment.as_ref().map(|tried| {
            let edit = diff::before_and_after(tried, sources);
            json!({"outcome": diff::outcome(tried, edit.is_some()), "edit": edit})
        });
        let own = account.specimens.own.as_ref().and_then(|own| own.reproduction.as_ref());
        let reproduction = own.or(answer.bug.example.reproduction.as_ref());
        let others = answer.others().iter().take(OTHER_PLACES);
        let line = answer.headline().map(|it| &it.location).or(answer.crash());
        json!({
            "failure": answer.failure(),
            "advice": answer.advice(),
            "place": line.map(place),
            "is_sure": answer.is_sure(),
            "odds": answer.odds(),
            "why": crate::why::of_headline(answer),
            "since": since::sentence(account),
            "sureness": answer.sureness(),
            "help": answer.help(),
            "excerpt": answer.mark().map(|it| listing::window(it.location, it.extent, AROUND_HEADLINE, sources)),
            "traced": account.specimens.traced.as_ref().map(|it| specimen::mention(it, here)),
            "steps": self.steps(answer),
            "experiment": experiment,
            "input_count": account.inputs.len(),
            "smallest": account.inputs.first().unwrap_or(&answer.bug.example.name),
            "input_names": some_of(&account.inputs, MOST_NAMES),
            "inputs": self.inputs(answer),
            "others": others.map(|other| self.listing.entry(other)).collect::<Value>(),
            "reproduce": reproduction.map(|run| shell::reproduce(run, here).join(" ")),
            "debug": debugging(answer, self.context).map(|it| [it.caption, it.command.join(" ")]),
            "counts": self.counts(answer),
        })
    }

    /// In the order in which they happened, numbered from 1.
    fn steps(&self, answer: &Answer) -> Value {
        let steps = &answer.account.steps;
        let key = outline(answer, KEY_STEPS);
        let is_headline = |step: &Step| {
            answer.headline().is_some_and(|it| it.location.is_same_line(&step.location))
        };
        let opening = steps.iter().position(is_headline).unwrap_or(0);
        let step = |(index, step): (usize, &Step)| {
            let sources = &self.context.sources;
            let fed = step.feeds.first().and_then(|fed| steps.len().checked_sub(*fed));
            json!({
                "place": place(&step.location),
                "function": step.location.function,
                "visit": step.visit,
                "deed": answer.deed(step),
                "bearing": fed.map(|number| format!("{} step {number}", bearing(step.via))),
                "class": match step.via {
                    _ if is_headline(step) => "condition",
                    Via::Failure => "crash",
                    _ => "origin",
                },
                "is_key": key.contains(&index),
                "is_open": index == opening,
                "source": listing::window(&step.location, Extent::Expression, AROUND_STEP, sources),
            })
        };
        steps.iter().enumerate().rev().map(step).collect()
    }

    fn inputs(&mut self, answer: &Answer) -> Value {
        let specimens = &answer.account.specimens;
        let (smallest, passing) = (specimens.smallest.as_ref(), specimens.nearest_passing.as_ref());
        let all = [
            ("Smallest failing", smallest, passing),
            ("Nearest passing", passing, smallest),
            ("Original", specimens.own.as_ref(), None),
            ("Traced", specimens.traced.as_ref(), None),
        ];
        let (mut inputs, mut names) = (Vec::new(), Vec::new());
        for (part, shown, other) in all {
            let shown = shown.filter(|it| it.length.is_some() || !it.arguments.is_empty());
            if let Some(shown) = shown.filter(|it| !names.contains(&&it.name)) {
                names.push(&shown.name);
                inputs.push(self.input(part, shown, other));
            }
        }
        inputs.into()
    }

    fn input(&mut self, part: &str, shown: &Specimen, other: Option<&Specimen>) -> Value {
        let contents =
            shown.contents.as_deref().filter(|it| self.input_bytes + it.len() <= MOST_INPUT_BYTES);
        self.input_bytes += contents.map_or(0, <[u8]>::len);
        let name = specimen::name(shown, &self.context.directory);
        json!({
            "part": part,
            "file": name.rsplit('/').next(),
            "name": name,
            "traits": specimen::traits(shown),
            "arguments": shell::joined(&shown.arguments),
            "preview": contents.map(|it| preview(it, other.and_then(|other| other.contents.as_deref()))),
            "link": contents.map(|it| format!("data:application/octet-stream,{}", percent_encode(it, NON_ALPHANUMERIC))),
            "is_left_out": shown.length.is_some() && contents.is_none(),
        })
    }

    fn counts(&self, answer: &Answer) -> Value {
        let story = Story::new(answer.report, answer.bug, answer.account, self.context);
        let facts = story.facts.iter().filter_map(|fact| match &fact.body {
            Body::Prose(prose) => Some(json!({"topic": fact.topic, "text": prose})),
            Body::Command(_) => None,
        });
        json!({
            "failing": count(answer.bug.failing, "failing run"),
            "standing": story.standing,
            "finding": story.finding,
            "excerpts": listing::excerpts(&story.marks, &self.context.sources),
            "facts": facts.collect::<Value>(),
            "plot": story.leading.and_then(charts::plot),
        })
    }
}

/// Three stretches, each as its lines: before the difference from `other`, within it, and after it.
fn preview(bytes: &[u8], other: Option<&[u8]>) -> [Vec<String>; 3] {
    let (start, end) = other.map_or((0, 0), |other| {
        let start = specimen::common_start(bytes, other);
        let ends = bytes[start..].iter().rev().zip(other[start..].iter().rev());
        (start, bytes.len() - ends.take_while(|(a, b)| a == b).count())
    });
    let from = start.saturating_sub(PREVIEW_BYTES / 2);
    let until = bytes.len().min(from + PREVIEW_BYTES);
    let line = |line: &[u8]| {
        if str::from_utf8(line).is_ok() { display(line) } else { specimen::escaped(line) }
    };
    let mut stretches = [from..start, start..end.min(until), end.min(until)..until]
        .map(|range| bytes[range].split(|byte| *byte == b'\n').map(line).collect::<Vec<_>>());
    if from > 0 {
        stretches[0].insert(0, "…".into());
    }
    if until < bytes.len() {
        stretches[2].push("…".into());
    }
    stretches
}
