//! How a report, or an answer from a trace, is printed.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context as _;
use culprit_analyzer::report::{Report, SourceVersion};
use culprit_report::{Context, Remap, Sources, printable};

#[derive(clap::Args)]
pub struct Output {
    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,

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
    /// Prints the report, and its warnings to standard error.
    pub fn print(&self, report: &Report) -> anyhow::Result<()> {
        let context = self.presentation.context(&report.files)?;
        let rendered = match self.format {
            Format::Text => {
                culprit_report::text(report, &context, self.presentation.wants_colour())
            }
            Format::Json => culprit_report::json(report, &context),
            Format::Html => culprit_report::html(report, &context),
            Format::Sarif => culprit_report::sarif(report, &context, self.source_root.as_deref()),
        };
        deliver(&rendered, &report.warnings, self.format == Format::Text)
    }
}

/// Text opens with the warnings, and once in one place is enough.
pub fn deliver(rendered: &str, warnings: &[String], is_text: bool) -> anyhow::Result<()> {
    if !is_text || identity(io::stdout()) != identity(io::stderr()) {
        for warning in warnings {
            let _ = writeln!(io::stderr(), "warning: {}", printable(warning));
        }
    }
    match io::stdout().write_all(rendered.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the report"),
    }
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
