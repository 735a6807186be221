//! The `culprit` command: arguments in, an exit status out.

#![forbid(unsafe_code)]

mod commands;
mod listing;
mod options;
mod output;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "culprit", version, about)]
struct CommandLine {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    CommandLine::parse().command.execute().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
