//! The report for a terminal: one screen for each bug and, in the long form, the evidence.

mod brief;
pub mod chain;
mod evidence;
mod excerpt;
mod overview;
mod page;

use culprit_analyzer::report::{Findings, Report};

use crate::answer::{self, Answer};
use crate::context::Context;
use crate::story::{self, Story};
use crate::triage;
use crate::wording::{self, count};
use brief::{Brief, MOST_LINES, Measure};
use page::{BLUE, BOLD, CYAN, DIM, PLAIN, Page, YELLOW};

/// Of more bugs than this, the short report has only their rows in the table.
const MOST_TOLD: usize = 10;
const MOST_ASIDES: usize = 3;
/// What follows a lone bug takes at most so many of its lines.
const MOST_YIELDED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// At most 45 lines for each bug.
    Short,
    /// Also the whole chain, the counts, the reading list and the ranked predicates.
    Long,
}

/// The long form, of a report that knows no chain.
pub fn text(report: &Report, context: &Context, colour: bool) -> String {
    findings_text(&report.clone().into(), context, Length::Long, colour)
}

pub fn findings_text(
    findings: &Findings,
    context: &Context,
    length: Length,
    colour: bool,
) -> String {
    let (mut page, is_long) = (Page::new(colour), length == Length::Long);
    let (answers, made_up) = answer::divide(findings);
    let is_triaged = answers.len() > 1;
    let mut others = page.blank();
    for list in triage::lists(findings) {
        overview::list(&mut others, &list, is_long);
    }
    let mut ending = page.blank();
    if is_triaged {
        overview::table(&mut page, &answers, is_long);
        page.append_apart(others);
    } else {
        ending.append(others);
    }
    asides(&mut ending, &made_up, context, is_long);
    footer(&mut ending, findings, context, is_long || answers.is_empty());

    let yielded = if is_triaged { 0 } else { MOST_YIELDED.min(ending.height() + 1) };
    for (index, answer) in
        answers.iter().enumerate().take(if is_long { usize::MAX } else { MOST_TOLD })
    {
        let name = if is_triaged { format!("Bug {}. ", index + 1) } else { String::new() };
        let brief = Brief { answer, context, name: &name, is_triaged };
        if is_long {
            page.append_apart(brief.draft(&page, Measure::WHOLE));
            evidence::of_bug(
                &mut page,
                &Story::new(answer.report, answer.bug, answer.account, context),
                context,
            );
        } else {
            page.append_apart(brief.within(&page, MOST_LINES - yielded));
        }
    }
    if is_long {
        evidence::reading_list(&mut page, &findings.report, &answers, context);
        evidence::ranking(&mut page, &findings.report, context);
    } else if let Some(more @ 1..) = answers.len().checked_sub(MOST_TOLD) {
        page.gap();
        page.line(&[(BOLD, &format!("`--all` tells of {}.", count(more as u64, "more bug")))]);
    }
    page.append_apart(ending);
    page.finish()
}

fn asides(page: &mut Page, made_up: &[Answer], context: &Context, is_long: bool) {
    if !is_long && !made_up.is_empty() {
        let crashes: Vec<_> = made_up.iter().map(Answer::site).collect();
        let label = (BOLD, "only on made-up inputs: ");
        return page.paragraph(label, PLAIN, &wording::some_of(&crashes, MOST_ASIDES));
    }
    if !made_up.is_empty() {
        page.line(&[(BOLD, "Failures that only made-up inputs show")]);
    }
    for answer in made_up {
        page.paragraph((PLAIN, "  - "), PLAIN, &story::aside(answer.bug, &context.directory));
    }
}

fn footer(page: &mut Page, findings: &Findings, context: &Context, is_all: bool) {
    let report = &findings.report;
    if findings.accounts.iter().all(|account| account.specimens.smallest.is_none()) {
        for (name, path) in story::neighbours(report, context) {
            page.line(&[(PLAIN, &format!("{name}: ")), (CYAN, &path)]);
        }
    }
    for warning in &report.warnings {
        page.paragraph((YELLOW, "warning: "), PLAIN, warning);
    }
    let is_named = |file: &str| is_all || Answer::all(findings).any(|it| it.names_file(file));
    for note in context.sources.notes_on(is_named) {
        page.paragraph((BLUE, "note: "), PLAIN, &note);
    }
    let more = if is_all { "" } else { " `--all` shows the evidence." };
    page.paragraph((PLAIN, ""), DIM, &format!("{}.{more}", wording::runs(report.runs)));
}
