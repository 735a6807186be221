//! How `rank`, `confirm` and `diagnose` print a report.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context as _;
use culprit_analyzer::report::Report;
use culprit_report::{Context, Remap, Sources, printable};

#[derive(clap::Args)]
pub struct Output {
    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,

    /// Look under NEW for the sources that were compiled under OLD
    #[arg(long, value_name = "OLD=NEW")]
    remap_source: Vec<Remap>,

    /// The folder to which SARIF's paths are relative [default: the sources' Git repository]
    #[arg(long, value_name = "DIR")]
    source_root: Option<PathBuf>,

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
    /// Prints the report, and its warnings to standard error.
    pub fn print(&self, report: &Report) -> anyhow::Result<()> {
        let directory = std::env::current_dir().context("cannot find the current folder")?;
        let sources = Sources::load(&report.files, &self.remap_source, &directory);
        let context = Context { sources, directory };
        let rendered = match self.format {
            Format::Text => culprit_report::text(report, &context, self.wants_colour()),
            Format::Json => culprit_report::json(report, &context),
            Format::Html => culprit_report::html(report, &context),
            Format::Sarif => culprit_report::sarif(report, &context, self.source_root.as_deref()),
        };
        // The text report opens with the warnings, and once in one place is enough.
        if self.format != Format::Text || identity(io::stdout()) != identity(io::stderr()) {
            for warning in &report.warnings {
                let _ = writeln!(io::stderr(), "warning: {}", printable(warning));
            }
        }
        match io::stdout().write_all(rendered.as_bytes()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write the report"),
        }
    }

    fn wants_colour(&self) -> bool {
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
