//! One bug on one screen.

use anstyle::Style;
use culprit_analyzer::report::{Specimen, Suspect};
use culprit_analyzer::trace::{MAX_STEPS, Step};
use culprit_store::Location;
use textwrap::core::display_width;

use super::excerpt::Gutter;
use super::page::{
    BLUE, BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, WIDTH, YELLOW, clip_end, clip_start, wrap,
};
use crate::answer::Answer;
use crate::context::Context;
use crate::debugger::{Debugging, debugging};
use crate::escape::printable;
use crate::outline::outline;
use crate::sources::display;
use crate::wording::{self, count, place, some_of};
use crate::{diff, shell, since, specimen};

pub const MOST_LINES: usize = 45;
const LABEL_WIDTH: usize = 5;
const INDENT: &str = "       ";
const ROOM: usize = WIDTH - INDENT.len();
/// A longer place does not widen the chain's first column.
const ALIGNED_PLACE: usize = 20;

/// How much of each part is shown.
#[derive(Clone, Copy)]
pub struct Measure {
    /// Source lines on either side of the headline.
    context: u32,
    steps: usize,
    others: usize,
    /// The lines of one sentence, command or quoted input.
    lines: usize,
}

impl Measure {
    pub const WHOLE: Self = Self { context: 2, steps: MAX_STEPS, others: 3, lines: usize::MAX };
    /// Each is tried in turn until one fits.
    const SHRINKING: [Self; 7] = [
        Self { context: 1, steps: 7, others: 3, lines: 5 },
        Self { context: 1, steps: 6, others: 2, lines: 5 },
        Self { context: 1, steps: 5, others: 2, lines: 5 },
        Self { context: 1, steps: 4, others: 2, lines: 4 },
        Self { context: 0, steps: 4, others: 2, lines: 4 },
        Self { context: 0, steps: 3, others: 2, lines: 3 },
        Self { context: 0, steps: 2, others: 2, lines: 2 },
    ];
    const LEAST: Self = Self { context: 0, steps: 2, others: 2, lines: 1 };
}

pub struct Brief<'a> {
    pub answer: &'a Answer<'a>,
    pub context: &'a Context,
    /// What comes before the first line's advice.
    pub name: &'a str,
    /// Whether a table has already said which inputs show the bug.
    pub is_triaged: bool,
}

struct Writer<'a> {
    brief: &'a Brief<'a>,
    answer: &'a Answer<'a>,
    context: &'a Context,
    measure: Measure,
    page: Page,
    /// For the next line.
    label: &'static str,
    /// The steps that have been written.
    told: Vec<&'a Step>,
}

impl Brief<'_> {
    pub fn within(&self, like: &Page, most_lines: usize) -> Page {
        let mut drafts = Measure::SHRINKING.iter().map(|measure| self.draft(like, *measure));
        let fitting = drafts.find(|draft| draft.height() <= most_lines);
        fitting.unwrap_or_else(|| self.draft(like, Measure::LEAST))
    }

    pub fn draft(&self, like: &Page, measure: Measure) -> Page {
        let (answer, context, page) = (self.answer, self.context, like.blank());
        let mut writer =
            Writer { brief: self, answer, context, measure, page, label: "", told: Vec::new() };
        writer.headline();
        if answer.account.steps.is_empty() {
            writer.crash();
        } else {
            writer.chain();
        }
        writer.experiment();
        writer.inputs();
        writer.others();
        writer.next();
        writer.page
    }
}

impl Writer<'_> {
    fn section(&mut self, label: &'static str) {
        self.page.gap();
        self.label = label;
    }

    fn line(&mut self, pieces: &[(Style, &str)]) {
        let label = format!("{:>LABEL_WIDTH$}  ", std::mem::take(&mut self.label));
        self.page.line(&[&[(BOLD, label.as_str())], pieces].concat());
    }

    /// Wraps `prose` to the right of `lead`, and cuts it to the measure.
    fn prose(&mut self, lead: (Style, &str), style: Style, prose: &str) {
        let indent = " ".repeat(display_width(lead.1));
        let room = ROOM.saturating_sub(indent.len());
        let mut lines = wrap(prose, room);
        if lines.len() > self.measure.lines {
            let rest = lines.split_off(self.measure.lines - 1).join(" ");
            lines.push(clip_end(&rest, room));
        }
        for (index, line) in lines.iter().enumerate() {
            self.line(&[if index == 0 { lead } else { (PLAIN, &indent) }, (style, line)]);
        }
    }

    fn say(&mut self, prose: &str) {
        self.prose((PLAIN, ""), PLAIN, prose);
    }

    fn code(&self, location: &Location) -> Option<String> {
        Some(display(self.context.sources.line(location)?).trim().into())
    }

    fn headline(&mut self) {
        let answer = self.answer;
        let style = if answer.is_sure() { RED } else { YELLOW };
        let (name, advice, failure) =
            (self.brief.name, answer.advice(), format!("({})", answer.failure()));
        if display_width(&printable(&format!("{name}{advice} {failure}"))) <= WIDTH {
            self.page.line(&[(BOLD, name), (style, &advice), (PLAIN, " "), (BOLD, &failure)]);
        } else {
            self.page.line(&[(BOLD, name), (style, &advice)]);
            self.page.line(&[(BOLD, &failure)]);
        }
        if let Some(mark) = answer.mark() {
            let digits =
                LABEL_WIDTH.max((mark.location.line + self.measure.context).to_string().len());
            Gutter { page: &mut self.page, digits }.around(
                &mark,
                self.measure.context,
                &self.context.sources,
            );
        }
        if let Some(why) = crate::why::of_headline(answer) {
            self.label = "why";
            self.say(&why);
        }
        if let Some(hunk) = since::sentence(answer.account) {
            self.label = "since";
            self.say(&hunk);
        }
        self.label = "odds";
        self.say(&answer.sureness());
    }

    /// A place with its code beside it, and a remark below that.
    fn entry(&mut self, location: &Location, column: usize, style: Style, remark: &str) {
        let place = printable(&place(location));
        let padded = place.clone() + &" ".repeat(column.saturating_sub(display_width(&place)) + 2);
        let indent = " ".repeat(column + 2);
        match self.code(location) {
            Some(code) => {
                let code =
                    clip_end(&code, ROOM.saturating_sub(display_width(&padded)).max(ALIGNED_PLACE));
                self.line(&[(style, &padded), (CYAN, &code)]);
                self.prose((PLAIN, &indent), PLAIN, remark);
            }
            None if display_width(&place) <= column => self.prose((style, &padded), PLAIN, remark),
            None => {
                self.line(&[(style, &place)]);
                self.prose((PLAIN, &indent), PLAIN, remark);
            }
        }
    }

    fn chain(&mut self) {
        let (answer, account) = (self.answer, self.answer.account);
        let shown: Vec<&Step> =
            outline(answer, self.measure.steps).into_iter().map(|it| &account.steps[it]).collect();
        let shown = if self.measure.steps == MAX_STEPS {
            account.steps.iter().rev().collect()
        } else {
            shown
        };
        let case = match &account.specimens.traced {
            Some(traced) => specimen::mention(traced, &self.context.directory),
            None => account.traced.clone().unwrap_or_else(|| "one failing run".into()),
        };
        self.section("chain");
        self.say(&format!("On {case}, in order:"));
        let column = column_of(shown.iter().map(|step| &step.location));
        for &step in &shown {
            let is_headline =
                answer.headline().is_some_and(|it| it.location.is_same_line(&step.location));
            self.label = if is_headline { ">" } else { "" };
            self.entry(
                &step.location,
                column,
                if is_headline { RED } else { BLUE },
                &answer.deed(step),
            );
        }
        self.told = shown;
    }

    /// Where no run was traced, the stack is all that is known of the failure.
    fn crash(&mut self) {
        let Some(crash) = &self.answer.bug.crash else { return };
        self.section("crash");
        for (index, told) in wording::crash(crash).iter().enumerate() {
            self.say(told);
            if let Some(code) = crash.location().filter(|_| index == 0).and_then(|it| self.code(it))
            {
                self.line(&[(BLUE, "| "), (CYAN, &clip_end(&code, ROOM - 2))]);
            }
        }
    }

    fn experiment(&mut self) {
        let Some(tried) = &self.answer.account.experiment else { return };
        let edit = diff::before_and_after(tried, &self.context.sources);
        self.section("tried");
        self.say(&diff::outcome(tried, edit.is_some()));
        let Some((before, after)) = edit else { return };
        let clipped = |code: &str| clip_end(&specimen::escaped(code.trim().as_bytes()), ROOM - 2);
        let statement = |added: &&str| added.trim_end().ends_with(';');
        let lines = if after == ";" {
            vec![(RED, "- ", clipped(&before))]
        } else if let Some(added) = after.strip_suffix(&before).filter(statement) {
            vec![(GREEN, "+ ", clipped(added)), (DIM, "  ", clipped(&before))]
        } else if let Some(added) = after.strip_prefix(&before).filter(statement) {
            vec![(DIM, "  ", clipped(&before)), (GREEN, "+ ", clipped(added))]
        } else {
            let [before, after] = side_by_side([before.as_bytes(), after.as_bytes()], ROOM - 2).0;
            vec![(RED, "- ", before), (GREEN, "+ ", after)]
        };
        lines.iter().for_each(|(style, mark, code)| self.line(&[(*style, mark), (*style, code)]));
    }

    fn inputs(&mut self) {
        let (account, example) = (self.answer.account, &self.answer.bug.example);
        self.section("input");
        let Some(failing) =
            account.specimens.smallest.as_ref().filter(|it| it.reproduction.is_some())
        else {
            return match &example.reproduction {
                Some(run) => self.command(&shell::reproduce(run, &self.context.directory)),
                None if account.inputs.len() > 1 => {
                    self.say(&format!("It shows in {}.", some_of(&account.inputs, 3)))
                }
                None => self.say(&format!("It shows in the run named {}.", example.name)),
            };
        };
        if account.inputs.len() > 1 && !self.brief.is_triaged {
            let most = if self.measure.lines == usize::MAX { usize::MAX } else { 3 };
            let inputs = count(account.inputs.len() as u64, "case");
            self.say(&format!("{inputs} of yours show it: {}.", some_of(&account.inputs, most)));
        }
        let passing = account.specimens.nearest_passing.as_ref();
        let (ours, theirs) = specimen::quoted(failing, passing);
        self.named(if failing.is_test { "failing test    " } else { "smallest failing" }, failing);
        passing.into_iter().for_each(|passing| self.named("nearest passing ", passing));
        match (ours, theirs) {
            (Some(ours), Some(theirs)) => {
                let ([ours, theirs], at) = side_by_side([&ours, &theirs], ROOM - "passes | ".len());
                self.line(&[(RED, "fails  "), (BLUE, "| "), (CYAN, &ours)]);
                self.line(&[(GREEN, "passes "), (BLUE, "| "), (CYAN, &theirs)]);
                if at > ALIGNED_PLACE && self.measure.context > 0 {
                    self.line(&[(RED, &format!("{:1$}^", "", "passes | ".len() + at))]);
                }
            }
            (Some(ours), None) => self.quote(&ours),
            _ => {}
        }
    }

    fn named(&mut self, part: &str, shown: &Specimen) {
        let name = specimen::name(shown, &self.context.directory);
        let mark = if shown.is_made_up { " (made up)" } else { "" };
        self.line(&[(PLAIN, part), (PLAIN, "  "), (BLUE, &name), (DIM, mark)]);
    }

    /// Nothing, if so little of it fits that it would mislead.
    fn quote(&mut self, input: &[u8]) {
        let lines: Vec<_> =
            input.strip_suffix(b"\n").unwrap_or(input).split(|byte| *byte == b'\n').collect();
        if input.is_empty() {
            self.line(&[(DIM, "It is empty.")]);
        } else if lines.len() <= self.measure.lines.min(MAX_STEPS) {
            for line in lines {
                self.line(&[(BLUE, "| "), (CYAN, &clip_end(&specimen::escaped(line), ROOM - 2))]);
            }
        }
    }

    fn others(&mut self) {
        let others: Vec<&Suspect> = self.answer.others().iter().take(self.measure.others).collect();
        if others.is_empty() {
            return;
        }
        self.page.gap();
        let column = column_of(others.iter().map(|other| &other.location));
        for ((other, label), index) in others.into_iter().zip(["or 2", "3", "4"]).zip(1..) {
            self.label = label;
            let mark = since::mark(self.answer.account, index);
            let within = format!("in `{}`{mark}", other.location.function);
            let told = self.told.iter().find(|it| it.location.is_same_line(&other.location));
            match told.and_then(|step| other.reason.strip_prefix(&step.deed)) {
                Some(rest) => {
                    let place = format!("{:column$}  ", printable(&place(&other.location)));
                    self.prose((BLUE, &place), PLAIN, &format!("{within}, on the chain{rest}"));
                }
                None => self.entry(
                    &other.location,
                    column,
                    BLUE,
                    &format!("{within}: {}", other.reason),
                ),
            }
        }
    }

    fn next(&mut self) {
        let (help, debugging) = (self.answer.help(), debugging(self.answer, self.context));
        if help.is_some() || debugging.is_some() {
            self.page.gap();
        }
        if let Some(help) = help {
            self.label = "help";
            self.say(&help);
        }
        if let Some(Debugging { caption, command }) = debugging {
            self.label = "debug";
            self.line(&[(PLAIN, &caption)]);
            self.command(&command);
        }
    }

    /// A command is never cut, so one that would take too many lines takes one long line.
    fn command(&mut self, pieces: &[String]) {
        let mut lines = shell::broken(pieces, ROOM);
        if lines.len() > self.measure.lines {
            lines = vec![pieces.join(" ")];
        }
        lines.iter().for_each(|line| self.line(&[(CYAN, line)]));
    }
}

fn column_of<'a>(locations: impl Iterator<Item = &'a Location>) -> usize {
    let widths = locations.map(|location| display_width(&printable(&place(location))));
    widths.filter(|width| *width <= ALIGNED_PLACE).max().unwrap_or(0)
}

/// Two texts, each cut to one line that shows where they first differ; and the column of that.
fn side_by_side(texts: [&[u8]; 2], room: usize) -> ([String; 2], usize) {
    let at = specimen::common_start(texts[0], texts[1]);
    let rests = texts.map(|text| specimen::escaped(&text[at..text.len().min(at + 4 * room)]));
    let wanted = rests.iter().map(|rest| display_width(rest)).max().unwrap_or(0);
    let start = specimen::escaped(&texts[0][at.saturating_sub(4 * room)..at]);
    let start = clip_start(&start, room - wanted.min(room / 2));
    (rests.map(|rest| clip_end(&format!("{start}{rest}"), room)), display_width(&start))
}
