//! The chain behind one run's failure, and the values of one line.

use culprit_analyzer::trace::{Explanation, LineValues, Step, Via};
use culprit_store::Location;

use super::page::{BLUE, BOLD, CYAN, DIM, PLAIN, Page, RED, WIDTH, YELLOW, clip_end};
use crate::context::Context;
use crate::sources::display;
use crate::traced::Traced;
use crate::wording::{self, place};

/// How many of the reading list's lines are shown.
const READ_FIRST: usize = 5;
const FIRST_STEPS: usize = 6;
const INDENT: &str = "    ";

pub fn chain(explanation: &Explanation, run: &Traced, context: &Context, colour: bool) -> String {
    let mut page = opening(run, colour);
    let label = run.failure.map_or_else(|| "why: ".into(), |failure| format!("{failure}: "));
    page.paragraph((RED, &label), BOLD, &explanation.summary);
    page.paragraph((PLAIN, ""), DIM, &provenance(run));

    page.heading("The chain, from there backwards");
    for (index, step) in explanation.steps.iter().enumerate() {
        let visit = format!("#{}", step.visit);
        let number = format!("{:>2}. ", index + 1);
        page.line(&[
            (BOLD, &number),
            (BLUE, &place(&step.location)),
            (DIM, &visit),
            (PLAIN, " in "),
            (PLAIN, &step.location.function),
        ]);
        excerpt(&mut page, &step.location, context);
        if step.via != Via::Failure {
            page.paragraph((PLAIN, INDENT), PLAIN, &format!("{} ({})", step.deed, bearing(step)));
        }
    }

    page.heading("Lines to read first");
    for location in explanation.lines.iter().take(READ_FIRST) {
        let step = explanation.steps.iter().position(|it| it.location.is_same_line(location));
        let note = step.map_or_else(String::new, |index| format!(", step {}", index + 1));
        page.line(&[
            (BLUE, &place(location)),
            (PLAIN, " in "),
            (PLAIN, &location.function),
            (DIM, &note),
        ]);
        excerpt(&mut page, location, context);
    }
    page.gap();
    let caveat = "The chain is what happened in this run. The order of the lines is a guess, from \
                  the part that each had in it.";
    for note in context.sources.notes().iter().map(String::as_str).chain([caveat]) {
        page.paragraph((PLAIN, ""), DIM, note);
    }
    page.finish()
}

/// The end of a chain, to read while a diagnosis goes on.
pub fn first_chain(explanation: &Explanation) -> String {
    let mut page = Page::new(false);
    page.line(&[(PLAIN, "So far, from one failing run, backwards:")]);
    for step in explanation.steps.iter().take(FIRST_STEPS) {
        page.paragraph(
            (PLAIN, &format!("  {}  ", wording::place(&step.location))),
            PLAIN,
            &step.deed,
        );
    }
    page.finish() + "\n"
}

pub fn values(line: &LineValues, run: &Traced, context: &Context, colour: bool) -> String {
    let mut page = opening(run, colour);
    let visits = if line.visit_count == 1 {
        "1 visit".into()
    } else {
        format!("{} visits", line.visit_count)
    };
    page.line(&[
        (BLUE, &place(&line.location)),
        (PLAIN, &format!(" in {}: {visits}", line.location.function)),
    ]);
    excerpt(&mut page, &line.location, context);
    let width = line.visit_count.to_string().len() + 1;
    let mut previous = line.visits.first().map_or(0, |first| first.visit - 1);
    for visit in &line.visits {
        if visit.visit > previous + 1 {
            page.line(&[(
                DIM,
                &format!("... {} more; --top 0 shows all", visit.visit - previous - 1),
            )]);
        }
        previous = visit.visit;
        let list = |pairs: &[(String, String)], verb: &str| {
            let pairs: Vec<_> =
                pairs.iter().map(|(text, value)| format!("`{text}` {verb} {value}")).collect();
            pairs.join(", ")
        };
        let parts = [list(&visit.read, "is"), list(&visit.written, "becomes")];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let label = format!("{:>width$}  ", format!("#{}", visit.visit));
        page.paragraph(
            (BOLD, &label),
            PLAIN,
            &if parts.is_empty() { "no values".into() } else { parts.join("; ") },
        );
    }
    page.paragraph((PLAIN, ""), DIM, &provenance(run));
    page.finish()
}

fn opening(run: &Traced, colour: bool) -> Page {
    let mut page = Page::new(colour);
    for warning in run.warnings {
        page.paragraph((YELLOW, "warning: "), PLAIN, warning);
        page.gap();
    }
    page
}

fn provenance(run: &Traced) -> String {
    let compared = run.neighbour.map(|name| format!(", compared with {name:?}, which passes"));
    let compared =
        compared.or(run.has_good_trace.then(|| ", compared with the good build's run".into()));
    format!("From {} events of {:?}{}.", run.events, run.case, compared.unwrap_or_default())
}

fn excerpt(page: &mut Page, location: &Location, context: &Context) {
    if let Some(code) = context.sources.line(location) {
        let code = clip_end(display(code).trim(), WIDTH - INDENT.len() - "| ".len());
        page.line(&[(PLAIN, INDENT), (BLUE, "| "), (CYAN, &code)]);
    }
}

/// How a step feeds the one that it leads to.
fn bearing(step: &Step) -> String {
    let steps: Vec<_> = step.feeds.iter().map(|index| (index + 1).to_string()).collect();
    let how = wording::bearing(step.via);
    let folded = match step.folded {
        0 => String::new(),
        1 => ", through 1 other line".into(),
        count => format!(", through {count} other lines"),
    };
    format!("{how} step {}{folded}", steps.join(" and "))
}
