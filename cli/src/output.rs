//! How a report, or an answer from a trace, is printed.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context as _;
use culprit_analyzer::report::{Findings, SourceVersion};
use culprit_report::{Context, Length, Remap, Sources};

use crate::listing::{print, warn};

const RUNS_FAIL: u8 = 3;

#[derive(clap::Args)]
pub struct Output {
    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,

    /// Print the long text: the whole chain, every input, the counts, the reading list and the ranking
    #[arg(long)]
    all: bool,

    /// Exit with 3 if any run fails, and with 0 and an empty report if none does
    #[arg(long)]
    pub exit_code: bool,

    /// The folder to which SARIF's paths are relative [default: the sources' Git repository]
    #[arg(long, value_name = "DIR")]
    source_root: Option<PathBuf>,

    #[command(flatten)]
    presentation: Presentation,
}

#[derive(clap::Args)]
pub struct Presentation {
    /// Look under NEW for the sources that were compiled under OLD
    #[arg(long, value_name = "OLD=NEW")]
    remap_source: Vec<Remap>,

    /// When to use colour; `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, alias = "colour", value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
    Sarif,
}

impl Output {
    /// Prints the report, and its warnings to standard error. `about_predicates` says that the user
    /// has asked for what only the long text holds.
    pub fn print(&self, findings: &Findings, about_predicates: bool) -> anyhow::Result<ExitCode> {
        let report = &findings.report;
        let context = self.presentation.context(&report.files)?;
        let length = if self.all || about_predicates { Length::Long } else { Length::Short };
        let rendered = match self.format {
            Format::Text => culprit_report::findings_text(
                findings,
                &context,
                length,
                self.presentation.wants_colour(),
            ),
            Format::Json => culprit_report::findings_json(findings, &context),
            Format::Html => culprit_report::findings_html(findings, &context),
            Format::Sarif => {
                culprit_report::findings_sarif(findings, &context, self.source_root.as_deref())
            }
        };
        deliver(&rendered, &report.warnings, self.format == Format::Text)?;
        Ok(if self.exit_code && report.runs.failing > 0 {
            RUNS_FAIL.into()
        } else {
            ExitCode::SUCCESS
        })
    }
}

/// Text holds the warnings, and once in one place is enough.
pub fn deliver(rendered: &str, warnings: &[String], is_text: bool) -> anyhow::Result<()> {
    if !is_text || identity(io::stdout()) != identity(io::stderr()) {
        warn(warnings);
    }
    print(rendered).context("cannot write the report")
}

impl Presentation {
    /// Loads the sources.
    pub fn context(&self, files: &[SourceVersion]) -> anyhow::Result<Context> {
        let directory = std::env::current_dir().context("cannot find the current folder")?;
        Ok(Context { sources: Sources::load(files, &self.remap_source, &directory), directory })
    }

    pub fn wants_colour(&self) -> bool {
        match self.color {
            clap::ColorChoice::Auto => AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            choice => choice == clap::ColorChoice::Always,
        }
    }
}

fn identity(stream: impl AsFd) -> Option<(u64, u64)> {
    let file = File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
    Some((file.dev(), file.ino()))
}
