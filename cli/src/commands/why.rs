//! `culprit why` and `culprit values`: questions about one traced run.

use std::process::ExitCode;

use culprit_analyzer::trace::Visit;
use culprit_report::Traced;
use culprit_runner::why::{Answer, Inquiry};

use super::run::sandbox::SandboxOptions;
use super::run::target::TargetOptions;
use crate::factors::print_factors;
use crate::interrupt::stop_on_interrupt;
use crate::listing::Format;
use crate::options::{FailOnOption, StoreOption};
use crate::output::{Presentation, deliver};
use crate::test_code::TestCodeOptions;

/// Trace one run, and show the chain of statements behind its failure or behind a value
///
/// With no case it takes the store's leading failure. A passing run that the store has of a similar
/// input is traced too, and what the two share counts for less.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  culprit why --inputs crash.bin -- ./prog @@
  culprit why --inputs wrong.txt --expect expected/ -- ./prog @@
  culprit why --at parser.c:42#3 --value 'buf->len'")]
pub struct Why {
    /// Ask about a line, at its Nth or else its last visit, and not about the failure
    #[arg(long, value_name = "FILE:LINE[#N]")]
    at: Option<Visit>,

    /// The value on that line to ask about, as `culprit values` words it [default: its result]
    #[arg(long, value_name = "EXPR", requires = "at", allow_hyphen_values = true)]
    value: Option<String>,

    /// Print the log of each factor of each clue, tab-separated; a line's score is the sum of its clues'
    #[arg(long, conflicts_with = "format")]
    factors: bool,

    #[command(flatten)]
    run: OneRun,
}

/// Trace one run, and list what a line read and wrote at each visit
#[derive(clap::Args)]
#[command(after_help = "Examples:
  culprit values parser.c:42
  culprit values parser.c:42 --inputs crash.bin -- ./prog @@")]
pub struct Values {
    /// The line, or one visit to it
    #[arg(value_name = "FILE:LINE[#N]")]
    line: Visit,

    /// Of more visits than this, show the first and the last; 0 shows all
    #[arg(long, value_name = "N", default_value_t = 40)]
    top: u64,

    #[command(flatten)]
    run: OneRun,
}

#[derive(clap::Args)]
#[command(mut_arg("command", |it| it.required_unless_present(clap::builder::Resettable::<clap::Id>::Reset)))]
struct OneRun {
    /// A stored run's id or name [default: the leading failure]
    #[arg(value_name = "RUN", conflicts_with_all = ["inputs", "cases", "ctest", "test"])]
    run: Option<String>,

    /// Keep only the latest events, about this many; each takes 35 bytes of memory [default: 134217728]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1024..=1 << 28))]
    max_events: Option<u64>,

    /// The form of the answer
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    fail_on: FailOnOption,
    #[command(flatten)]
    test_code: TestCodeOptions,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl OneRun {
    fn inquiry(&self) -> anyhow::Result<Inquiry> {
        self.test_code.tell(&self.store.open()?)?;
        let mut inquiry = Inquiry::default();
        (inquiry.target, inquiry.rule) = (self.target.target(), self.fail_on.rule());
        (inquiry.run, inquiry.test) = (self.run.clone(), self.target.test.clone());
        inquiry.most_events = self.max_events;
        inquiry.setup.options.stop = stop_on_interrupt()?;
        inquiry.setup.sandbox = self.sandbox.policy();
        Ok(inquiry)
    }
}

pub fn traced<T>(answer: &Answer<T>) -> Traced<'_> {
    let mut run = Traced::default();
    (run.case, run.events, run.is_faithful) = (&answer.case, answer.events, answer.is_faithful);
    (run.failure, run.neighbour) = (answer.failure.as_deref(), answer.neighbour.as_deref());
    run.has_good_trace = answer.has_good_trace;
    (run.seconds, run.warnings) = (answer.elapsed.as_secs_f64(), &answer.warnings);
    run
}

pub fn why(Why { at, value, factors, run }: Why) -> anyhow::Result<ExitCode> {
    let (is_about_value, at) = (at.is_some(), at.map(|visit| (visit, value)));
    let (inquiry, store) = (run.inquiry()?, run.store.open()?);
    if factors {
        print_factors([("clue", inquiry.factors(&store, at)?.found)])?;
        return Ok(ExitCode::SUCCESS);
    }
    let answer = inquiry.why(&store, at)?;
    let (explanation, mut traced) = (&answer.found, traced(&answer));
    let rendered = match run.format {
        Format::Json => culprit_report::chain_json(explanation, &traced),
        Format::Text => {
            traced.failure = traced.failure.filter(|_| !is_about_value);
            let context = run.presentation.context(&explanation.files)?;
            culprit_report::chain(explanation, &traced, &context, run.presentation.wants_colour())
        }
    };
    deliver(&rendered, &answer.warnings, run.format == Format::Text)?;
    Ok(ExitCode::SUCCESS)
}

pub fn values(Values { line, top, run }: Values) -> anyhow::Result<ExitCode> {
    let most = if top == 0 { u64::MAX } else { top };
    let answer = run.inquiry()?.values(&run.store.open()?, &line, most)?;
    let (values, traced) = (&answer.found, traced(&answer));
    let rendered = match run.format {
        Format::Json => culprit_report::values_json(values, &traced),
        Format::Text => {
            let context = run.presentation.context(std::slice::from_ref(&values.source))?;
            culprit_report::values(values, &traced, &context, run.presentation.wants_colour())
        }
    };
    deliver(&rendered, &answer.warnings, run.format == Format::Text)?;
    Ok(ExitCode::SUCCESS)
}
