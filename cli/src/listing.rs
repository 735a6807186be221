//! What the commands that list things share.

use std::io::{self, BufWriter, Write};

use culprit_report::printable;
use serde::Serialize;

/// The `version` field of JSON listings.
pub const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct FormatOption {
    /// The form of the list
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub trait Listing: Serialize {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()>;
}

impl FormatOption {
    pub fn print(&self, listing: &impl Listing) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Text => listing.write_text(&mut out)?,
            Format::Json => {
                serde_json::to_writer(&mut out, listing)?;
                writeln!(out)?;
            }
        }
        out.flush()
    }
}

/// Prints a result. A reader that has left does not change the exit status.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        _ = writeln!(io::stderr(), "warning: {}", printable(warning));
    }
}

/// "1 run", "2 runs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
