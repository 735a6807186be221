//! Source lines with underlines, in rustc's manner.
//!
//! annotate-snippets draws the same, but lets a label run past the edge of the terminal.

use anstyle::Style;
use textwrap::core::display_width;

use super::page::{BLUE, BOLD, PLAIN, Page, RED, WIDTH, YELLOW, clip_end, clip_start, wrap};
use crate::sources::{Sources, display};
use crate::span;
use crate::story::{Mark, Part};

/// The least that is shown of the code on either side of an underline.
const MARGIN: usize = 12;
/// Deeper indentation than this is removed from all of a file's lines alike.
const INDENT: usize = 4;

/// Draws the marks file by file, beginning with the first mark's.
pub fn draw(page: &mut Page, marks: &[Mark], sources: &Sources) {
    let digits = marks.iter().map(|mark| mark.location.line.to_string().len()).max().unwrap_or(0);
    let mut gutter = Gutter { page, digits: digits.max(3) };
    for (index, group) in Mark::by_file(marks).into_iter().enumerate() {
        let location = if index == 0 { marks[0].location } else { group[0].location };
        if index > 0 && sources.line(location).is_none() {
            continue;
        }
        let arrow =
            format!("{:digits$}{} ", "", ["-->", ":::"][index.min(1)], digits = gutter.digits);
        let column =
            if location.column == 0 { String::new() } else { format!(":{}", location.column) };
        let place = format!("{}:{}{column}", location.file, location.line);
        gutter.page.line(&[(BLUE, &arrow), (PLAIN, &place)]);
        if sources.line(location).is_some() {
            gutter.row(None, &[]);
            gutter.lines(&group, sources);
            gutter.row(None, &[]);
        }
    }
}

fn indent(line: &[u8]) -> usize {
    display(line).bytes().take_while(|byte| *byte == b' ').count()
}

pub struct Gutter<'a> {
    pub page: &'a mut Page,
    pub digits: usize,
}

impl Gutter<'_> {
    fn room(&self) -> usize {
        WIDTH - self.digits - " | ".len()
    }

    fn row(&mut self, number: Option<u32>, pieces: &[(Style, &str)]) {
        let number = number.map_or(String::new(), |number| number.to_string());
        let gutter = format!("{number:>digits$} |", digits = self.digits);
        self.page.line(&[&[(BLUE, gutter.as_str()), (PLAIN, " ")], pieces].concat());
    }

    /// Draws marks that are all in one file, and in order.
    pub fn lines(&mut self, marks: &[&Mark], sources: &Sources) {
        let lines: Vec<_> =
            marks.iter().filter_map(|mark| Some((*mark, sources.line(mark.location)?))).collect();
        let shift = lines.iter().map(|(_, line)| indent(line)).min().unwrap_or(0);
        let mut previous: Option<(u32, String)> = None;
        for (mark, line) in lines {
            let number = mark.location.line;
            let (code, underline) = self.fit(line, mark, shift.saturating_sub(INDENT));
            if previous.as_ref().is_some_and(|(previous, _)| previous + 1 < number) {
                self.page.line(&[(BLUE, "...")]);
            }
            let row = Some((number, code.clone()));
            if previous != row {
                self.row(Some(number), &[(PLAIN, &code)]);
            }
            self.underline(mark, underline);
            previous = row;
        }
    }

    /// Draws one mark, between the lines near it that hold code.
    pub fn around(&mut self, mark: &Mark, reach: u32, sources: &Sources) {
        let (middle, Some(text)) = (mark.location.line, sources.text(&mark.location.file)) else {
            return;
        };
        let numbers = middle.saturating_sub(reach)..=middle + reach;
        let mut lines: Vec<_> =
            numbers.filter_map(|number| Some((number, text.line(number)?))).collect();
        lines.retain(|(_, line)| !line.trim_ascii().is_empty());
        let shift = lines.iter().map(|(_, line)| indent(line)).min().unwrap_or(0);
        for (number, line) in lines {
            if number == middle {
                let (code, underline) = self.fit(line, mark, shift);
                self.row(Some(number), &[(BOLD, &code)]);
                self.underline(mark, underline);
            } else {
                let code = clip_end(&display(line)[shift..], self.room());
                self.row(Some(number), &[(PLAIN, &code)]);
            }
        }
    }

    /// The part of a line that is shown, and the columns of the mark within it.
    fn fit(&self, line: &[u8], mark: &Mark, shift: usize) -> (String, (usize, usize)) {
        let span = span::bytes(line, mark.location.column, mark.extent);
        let before = display(&line[..span.start]);
        let marked = display(&line[span.clone()]);
        let after = display(&line[span.end..]);
        let wanted = display_width(&marked) + display_width(after.trim_end()).min(MARGIN);
        let before = before.get(shift..).unwrap_or(&before);
        let before = clip_start(before, self.room().saturating_sub(wanted).max(MARGIN));
        let start = display_width(&before);
        let code = clip_end(format!("{before}{marked}{after}").trim_end(), self.room());
        (code, (start, display_width(&marked).clamp(1, self.room() - start)))
    }

    fn underline(&mut self, mark: &Mark, (start, length): (usize, usize)) {
        let (style, stroke) = match mark.part {
            Part::Condition => (RED, "^"),
            Part::Origin => (BLUE, "-"),
            Part::Crash => (YELLOW, "-"),
        };
        let stroke = " ".repeat(start) + &stroke.repeat(length);
        let width = display_width(&mark.label);
        if width == 0 || start + length + 1 + width <= self.room() {
            return self.row(None, &[(style, format!("{stroke} {}", mark.label).trim_end())]);
        }
        self.row(None, &[(style, &stroke)]);
        let indent = " ".repeat(start.min(self.room().saturating_sub(width)));
        for line in wrap(&mark.label, self.room()) {
            self.row(None, &[(PLAIN, &indent), (style, &line)]);
        }
    }
}
