//! `culprit focus`.

mod trace;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use self::trace::Place;
use crate::listing::warn;
use crate::options::{SelectionOptions, StoreOption};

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
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    selection: SelectionOptions,
}

pub fn execute(arguments: Arguments) -> Result<ExitCode> {
    let places = match &arguments.trace_file {
        Some(file) => traced_places(file)?,
        None => stored_places(&arguments)?,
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

/// Innermost first, and with the stacks that allocated and freed the memory at fault.
fn stored_places(arguments: &Arguments) -> Result<Vec<Place>> {
    let store = arguments.store.open()?;
    let name = store.path().display();
    let snapshot = store.snapshot(&arguments.selection.selection())?;
    warn(snapshot.warnings());
    let runs = snapshot.runs()?;
    let mut seen = HashSet::new();
    let crashes = runs.iter().filter_map(|run| run.crash.as_deref());
    let crashes: Vec<_> = crashes.filter(|&crash| seen.insert(crash)).collect();
    ensure!(
        !crashes.is_empty(),
        "{name} holds no crash; run the instrumented program on a failing input, or name a file \
         with a trace from gdb or a sanitizer"
    );
    let places: Vec<_> = crashes
        .iter()
        .flat_map(|crash| crash.stack.iter().chain(&crash.freed).chain(&crash.allocated))
        .filter_map(|frame| frame.location.as_ref())
        .map(|at| Place {
            function: Some(at.function.clone()),
            file_and_line: Some((at.file.clone(), at.line)),
        })
        .collect();
    ensure!(
        !places.is_empty(),
        "the crashes in {name} have no function names; if the program was stripped, name its \
         unstripped copy with --binary"
    );
    Ok(places)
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
