//! What only the long report has: the counts behind each bug, the reading list and the ranking.

use culprit_analyzer::report::{RankedPredicate, Report, Verdict};
use textwrap::core::display_width;

use super::excerpt::{self, Gutter};
use super::page::{BLUE, BOLD, CYAN, DIM, PLAIN, Page, RED, WIDTH, YELLOW, clip_end};
use crate::answer::Answer;
use crate::context::Context;
use crate::escape::printable;
use crate::shell;
use crate::sources::display;
use crate::story::{self, Body, Mark, Story};
use crate::wording::{self, count, mention, place, some_of};

/// So many lines of the reading list come with their source.
const QUOTED_LINES: usize = 10;
/// Longer paths do not widen the reading list's first column.
const ALIGNED_PLACE: usize = 30;

pub fn of_bug(page: &mut Page, story: &Story, context: &Context) {
    page.heading(&format!("What the counts show: {}", story.title));
    let style = if story.standing == "cause" { RED } else { YELLOW };
    page.paragraph((style, &format!("{}: ", story.standing)), BOLD, &story.finding);
    excerpt::draw(page, &story.marks, &context.sources);
    let mut previous = "";
    for fact in &story.facts {
        let label = format!("{:>10}  ", if fact.topic == previous { "" } else { fact.topic });
        match &fact.body {
            Body::Prose(prose) => page.paragraph((BOLD, &label), PLAIN, prose),
            Body::Command(pieces) => {
                page.beside((BOLD, &label), CYAN, &shell::broken(pieces, WIDTH - label.len()));
            }
        }
        previous = fact.topic;
    }
}

pub fn reading_list(page: &mut Page, report: &Report, answers: &[Answer], context: &Context) {
    if report.lines.is_empty() {
        return;
    }
    page.heading("Reading list");
    let places: Vec<_> =
        report.lines.iter().map(|line| printable(&place(&line.location))).collect();
    let widths = places.iter().map(|place| display_width(place));
    let column = widths.filter(|width| *width <= ALIGNED_PLACE).max().unwrap_or(0);
    for (index, (line, place)) in report.lines.iter().zip(&places).enumerate() {
        let number = format!("{:>3}. ", index + 1);
        let bug = match answers.iter().position(|answer| answer.index == line.bug) {
            None => "made-up inputs only: ".into(),
            Some(index) if answers.len() > 1 => format!("bug {}: ", index + 1),
            Some(_) => String::new(),
        };
        let reason = bug + &line.reason;
        if display_width(place) <= column {
            page.paragraph((PLAIN, &format!("{number}{place:column$}  ")), PLAIN, &reason);
        } else {
            page.paragraph((PLAIN, &number), PLAIN, &format!("{place}  {reason}"));
        }
        if let Some(code) = context.sources.line(&line.location).filter(|_| index < QUOTED_LINES) {
            let gutter = "     | ";
            let code = clip_end(display(code).trim(), WIDTH - gutter.len());
            page.line(&[(BLUE, gutter), (DIM, &code)]);
        }
    }
}

pub fn ranking(page: &mut Page, report: &Report, context: &Context) {
    let entries = story::ranking(report);
    if entries.is_empty() {
        return;
    }
    page.heading(&format!("Predicates, by the {} metric", report.metric));
    for (index, predicate) in entries.into_iter().enumerate() {
        page.gap();
        let location = &predicate.location;
        let heading = format!("{} in `{}`", mention(predicate), location.function);
        page.paragraph((BOLD, &format!("{:>3}. ", index + 1)), BOLD, &heading);
        let digits = location.line.to_string().len().max(4) + 3;
        let mark = Mark::condition(predicate, String::new());
        Gutter { page, digits }.lines(&[&mark], &context.sources);
        for (style, sentence) in details(report, predicate) {
            page.paragraph((PLAIN, "     "), style, &sentence);
        }
    }
}

fn details(report: &Report, predicate: &RankedPredicate) -> Vec<(anstyle::Style, String)> {
    let held = wording::held(predicate.counts, report.runs.failing, report.runs.passing);
    let mut sentences =
        vec![format!("{held}."), format!("{}.", wording::contrast(predicate.counts))];
    if predicate.verdict != Verdict::Untested(None) {
        sentences.push(wording::forcing(&predicate.verdict));
    }
    let mut same: Vec<_> = story::equivalents(report, predicate).into_iter().map(mention).collect();
    // A call's result and the test of it read alike.
    same.dedup();
    if !same.is_empty() {
        let others = count(same.len() as u64, "other");
        sentences.push(format!("True in the same runs as {others}: {}.", some_of(&same, 2)));
    }
    let (verdict, kind) = (predicate.verdict.name(), predicate.kind.name());
    let summary = format!("{verdict}, {kind}, score {:.3}, id {}", predicate.score, predicate.id);
    sentences.into_iter().map(|sentence| (PLAIN, sentence)).chain([(DIM, summary)]).collect()
}
