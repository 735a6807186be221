//! Many failing inputs at a glance: which shows which bug, and which show none.

use textwrap::core::display_width;

use super::page::{BOLD, PLAIN, Page, WIDTH};
use crate::answer::Answer;
use crate::escape::printable;
use crate::triage::List;
use crate::wording::{count, place};

/// About how many lines one list of names takes in the short report.
const LIST_LINES: usize = 3;
const MOST_ROWS: usize = 40;

pub fn table(page: &mut Page, answers: &[Answer], is_long: bool) {
    let inputs: usize = answers.iter().map(|answer| answer.account.inputs.len()).sum();
    let among = if inputs == 0 {
        String::new()
    } else {
        format!(" in {} of yours", count(inputs as u64, "case"))
    };
    page.line(&[(BOLD, &format!("{}{among}", count(answers.len() as u64, "bug")))]);
    let listed = &answers[..if is_long { answers.len() } else { answers.len().min(MOST_ROWS) }];
    let row = |(index, answer): (usize, &Answer)| {
        let (bug, inputs) = (answer.bug, &answer.account.inputs);
        let line = answer.headline().map(|it| &it.location).or(answer.crash());
        [
            (index + 1).to_string(),
            line.map_or("-".into(), place),
            answer.odds().unwrap_or("-".into()),
            bug.example.failure.clone(),
            if inputs.is_empty() { bug.failing.to_string() } else { inputs.len().to_string() },
            inputs.first().unwrap_or(&bug.example.name).clone(),
        ]
        .map(|cell| printable(&cell))
    };
    let headings =
        ["bug", "line", "odds", "failure", if inputs == 0 { "runs" } else { "cases" }, "smallest"];
    let rows: Vec<_> = [headings.map(String::from)]
        .into_iter()
        .chain(listed.iter().enumerate().map(row))
        .collect();
    let width =
        |column: usize| rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0);
    for (index, row) in rows.iter().enumerate() {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let padding = " ".repeat(width(column) - display_width(cell));
            if column % 2 == 0 { padding + cell } else { cell.clone() + &padding }
        });
        page.line(&[(
            if index == 0 { BOLD } else { PLAIN },
            cells.collect::<Vec<_>>().join("  ").trim_end(),
        )]);
    }
    if listed.len() < answers.len() {
        page.line(&[(PLAIN, &format!("`--all` lists {} more.", answers.len() - listed.len()))]);
    }
    if listed.iter().any(|answer| answer.account.inputs.len() > 1) {
        page.gap();
        for (index, answer) in listed.iter().enumerate() {
            let inputs = List::new(format!("bug {}", index + 1), answer.account.inputs.clone());
            list(page, &inputs, is_long);
        }
    }
}

pub fn list(page: &mut Page, list: &List, is_long: bool) {
    let label = format!("{}: ", list.label);
    let mut room = (WIDTH - label.len()) * (LIST_LINES - 1);
    let fits = |name: &&String| {
        room = room.saturating_sub(name.len() + ", ".len());
        is_long || room > 0
    };
    let shown = list.known.iter().take_while(fits).count().max(1);
    page.paragraph((BOLD, &label), PLAIN, &list.names(shown));
}
