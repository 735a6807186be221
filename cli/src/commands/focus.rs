//! `culprit focus`.

mod trace;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

const EXAMPLES: &str = "\
Examples:
  culprit focus > only.txt
  culprit focus gdb-backtrace.txt > only.txt
  CULPRIT_ONLY=$PWD/only.txt culprit cc -O2 *.c -o prog";

/// Room for the whole log of a test suite.
const LARGEST_TRACE_MIB: u64 = 64;

/// List the functions on the crash stacks, for CULPRIT_ONLY
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A trace from gdb, lldb, a sanitizer or valgrind, to use in place of the store (- is standard
    /// input)
    trace_file: Option<PathBuf>,
    /// List the whole files that those functions are in
    #[arg(long)]
    files: bool,
}

/// Somewhere that a crash went through. A trace may give any part of it.
#[derive(Debug, Default, PartialEq)]
struct Place {
    function: Option<String>,
    file_and_line: Option<(String, u32)>,
}

pub fn execute(arguments: Arguments) -> Result<ExitCode> {
    let places = match &arguments.trace_file {
        Some(file) => traced_places(file)?,
        None => anyhow::bail!("name a trace file"),
    };
    let mut listed = HashSet::new();
    let mut output = io::stdout().lock();
    for entry in places.iter().filter_map(|place| place.entry(arguments.files)) {
        if listed.insert(entry.clone()) {
            writeln!(output, "{entry}")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn traced_places(file: &Path) -> Result<Vec<Place>> {
    let name = file.display();
    let limit = LARGEST_TRACE_MIB << 20;
    let mut bytes = vec![];
    if file == Path::new("-") {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else {
        File::open(file).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    }
    .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() as u64 <= limit,
        "{name} is larger than {LARGEST_TRACE_MIB} MiB; cut it down to the stack traces"
    );
    let places = trace::parse(&String::from_utf8_lossy(&bytes));
    ensure!(
        !places.is_empty(),
        "{name} names none of the program's functions; give gdb's `bt` or a sanitizer's report, \
         as UTF-8 text, from a build that is not stripped (ASan needs llvm-symbolizer on the PATH)"
    );
    Ok(places)
}

impl Place {
    fn entry(&self, whole_file: bool) -> Option<String> {
        match (&self.function, &self.file_and_line) {
            (_, Some((file, _))) if whole_file => Some(format!("src:{}", literal_glob(file))),
            (Some(function), _) => Some(format!("fun:{}", literal_glob(function))),
            (None, Some((file, line))) => Some(format!("line:{file}:{line}")),
            (None, None) => None,
        }
    }
}

/// A glob that matches `name`, and is safe on one line of a list or a terminal.
fn literal_glob(name: &str) -> String {
    name.replace(|c: char| c.is_control() || "*[]{}\\".contains(c), "?")
}
