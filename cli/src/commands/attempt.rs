//! `culprit try`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use culprit_analyzer::trace::Visit;
use culprit_report::printable;
use culprit_runner::attempt::{Attempt, Effect, Tried, TriedCase};
use serde::Serialize;

use super::run::sandbox::SandboxOptions;
use crate::interrupt::stop_on_interrupt;
use crate::listing::{FormatOption, JSON_VERSION, Listing, counted, warn};
use crate::options::{StoredRuns, duration};

/// So many cases of each kind are named in the text.
const NAMED: usize = 3;

const HELP: &str = "\
Changes:
  true, false, invert       the condition of the line's `if` or loop
  skip, skip free           leave out the line's statement, or a call in it
  n = 0, n += 1, free(p)    add a statement: after the line if that sets `n`, else before it
  return -1, break          leave before the line
  if (i >= n) skip          any of those three kinds, under a guard
  after: p = NULL           choose the side, with `before:` or `after:`
  i <= n => i < n           replace some of the line's text
  widen n                   give a variable a wider type

Examples:
  culprit try parser.c:42 'if (p == NULL) return -1'
  culprit try parser.c:42#3 false";

/// Try one change to a line on the stored cases, without touching your files
///
/// It builds a private copy of the program, runs the failing cases and the passing ones that the
/// change alters in the sandbox, and tells what it cured and what else it changed.
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// The line, or one visit to it
    #[arg(value_name = "FILE:LINE[#N]")]
    line: Visit,

    /// The change, in C or in a word
    #[arg(value_name = "CHANGE", required = true)]
    change: Vec<String>,

    /// Start no run after this long
    #[arg(long, value_name = "T", default_value = "10m", value_parser = duration)]
    budget: Duration,

    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    runs: StoredRuns,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

#[derive(Serialize)]
pub struct Answer {
    version: u32,
    #[serde(flatten)]
    tried: Tried,
}

pub fn execute(
    Arguments { line, change, budget, format, runs, sandbox }: Arguments,
) -> anyhow::Result<ExitCode> {
    let mut attempt = Attempt::new(line, change.join(" "), culprit_compiler::recipes()?);
    let (stop, deadline) = (stop_on_interrupt()?, Instant::now().checked_add(budget));
    attempt.setup.options.stop = deadline.map_or(stop.clone(), |it| stop.with_deadline(it));
    attempt.setup.sandbox = sandbox.policy();
    let tried = attempt.run(&runs.store()?.snapshot(&runs.selection())?)?;
    warn(&tried.warnings);
    format.print(&Answer::from(tried))?;
    Ok(ExitCode::SUCCESS)
}

impl From<Tried> for Answer {
    fn from(tried: Tried) -> Self {
        Self { version: JSON_VERSION, tried }
    }
}

impl Listing for Answer {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let Tried { file, line, visit, before, after, failing, passing, bypassed, .. } =
            &self.tried;
        let visit = visit.map_or("every visit".into(), |number| format!("visit {number}"));
        writeln!(out, "{}:{line}, at {visit}", printable(file))?;
        writeln!(out, "  - {}\n  + {}\n", printable(before), printable(after))?;

        let cured = self.tried.count(Effect::Cured);
        writeln!(out, "It cures {cured} of {}.", cases(failing, "failing case"))?;
        let kinds = [
            (Effect::FailsOtherwise, "fails otherwise"),
            (Effect::StillFails, "fails as before"),
            (Effect::Untouched, "never altered"),
            (Effect::Cured, "cured"),
        ];
        kinds.into_iter().try_for_each(|kind| name(out, failing, kind))?;
        if !bypassed.is_empty() {
            let more = bypassed.len().saturating_sub(2 * NAMED);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            let names = bypassed[..bypassed.len().min(2 * NAMED)].join(", ");
            writeln!(out, "  The cured cases no longer run {}{more}.", printable(&names))?;
        }

        if passing.is_empty() {
            return match self.tried.passing_untouched {
                0 => {
                    writeln!(out, "No passing case reaches the line, so none can speak against it.")
                }
                run => writeln!(
                    out,
                    "No effect of it is seen in {}, so none speaks for or against it.",
                    counted(run, "passing case")
                ),
            };
        }
        let [broken, changed] = [Effect::Broken, Effect::Changed].map(|it| self.tried.count(it));
        let altered = cases(passing, "passing case");
        if broken + changed == 0 {
            return writeln!(out, "It alters {altered}, and each ends and prints as before.");
        }
        writeln!(
            out,
            "It alters {altered}: it breaks {broken}, and changes the result of {changed}."
        )?;
        [(Effect::Broken, "broken"), (Effect::Changed, "changed")]
            .into_iter()
            .try_for_each(|kind| name(out, passing, kind))
    }
}

fn cases(cases: &[TriedCase], noun: &str) -> String {
    match cases.iter().filter(|case| case.made_up).count() {
        0 => counted(cases.len(), noun),
        made_up => format!("{} ({made_up} made up)", counted(cases.len(), noun)),
    }
}

/// Names the first few cases with an effect. A plain cure needs no more words.
fn name(
    out: &mut impl Write,
    cases: &[TriedCase],
    (effect, label): (Effect, &str),
) -> io::Result<()> {
    let is_news = |case: &&TriedCase| effect != Effect::Cured || case.detail.is_some();
    let mut cases = cases.iter().filter(|case| case.effect == effect).filter(is_news);
    for case in cases.by_ref().take(NAMED) {
        let detail = case.detail.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        let origin = if case.made_up { " (made up)" } else { "" };
        writeln!(out, "  {label:<16}{}{origin}{}", printable(&case.name), printable(&detail))?;
    }
    match cases.count() {
        0 => Ok(()),
        more => writeln!(out, "  {label:<16}and {more} more"),
    }
}
