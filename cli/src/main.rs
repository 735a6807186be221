//! The `culprit` command: arguments in, an exit status out.

#![forbid(unsafe_code)]

mod commands;
mod factors;
mod interrupt;
mod listing;
mod options;
mod output;
mod test_code;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::AnsiColor;
use clap::{CommandFactory, Parser};

use commands::Command;

const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (for clang ", env!("CULPRIT_LLVM_MAJOR"), ")");

const HELP: &str = "\
Examples:
  culprit cc -O2 *.c -o prog
  culprit diagnose --inputs crash.bin -- ./prog @@      from one failing input
  culprit run --inputs tests/ -- ./prog @@ && culprit rank      from a suite

Exit status: 0 done, 1 could not do it, 2 wrong usage, 3 verify or --exit-code found failures.";

#[derive(Parser)]
#[command(name = "culprit", version = VERSION, about, after_help = HELP, max_term_width = 100)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let command = compiler_call().unwrap_or_else(|| CommandLine::parse().command);
    match command.execute(CommandLine::command) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let red = AnsiColor::Red.on_default().bold();
            // If standard error is closed too, the status is all that is left to say.
            let _ = writeln!(anstream::stderr(), "{red}error{red:#}: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A compiler's arguments bypass our parser, which would take `--` and `--version` for itself.
/// Only a lone `--help` is ours.
fn compiler_call() -> Option<Command> {
    let mut arguments = env::args_os().skip(1);
    let compiler = match arguments.next()?.to_str()? {
        "cc" => Command::Cc,
        "c++" => Command::Cxx,
        _ => return None,
    };
    let arguments: Vec<_> = arguments.collect();
    (arguments != ["--help"] && arguments != ["-h"]).then(|| compiler(arguments.into()))
}

/// Whether the reader of our output has gone, as `head` does once it has enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let direct = cause.downcast_ref::<io::Error>().map(io::Error::kind);
        let in_json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        direct.or_else(in_json) == Some(io::ErrorKind::BrokenPipe)
    })
}
