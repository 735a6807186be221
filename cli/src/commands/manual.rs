//! `culprit completions` and `culprit man`: what shells and `man` know of the command line.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(culprit completions bash)")]
pub struct Completions {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

/// Print the man page, or write one for every command
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  culprit man | man -l -\n  culprit man --to ~/.local/share/man/man1"
)]
pub struct Man {
    /// Write culprit.1, culprit-run.1 and the rest into this folder
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
}

pub fn completions(arguments: Completions, mut grammar: clap::Command) -> anyhow::Result<ExitCode> {
    // The generator panics if it cannot write, so it is not given the pipe.
    let mut script = vec![];
    clap_complete::generate(arguments.shell, &mut grammar, "culprit", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub fn man(arguments: Man, grammar: clap::Command) -> anyhow::Result<ExitCode> {
    let command = grammar.disable_help_subcommand(true);
    match arguments.to {
        Some(folder) => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder))
            .with_context(|| format!("cannot write the man pages into {}", folder.display()))?,
        None => clap_mangen::Man::new(command).render(&mut io::stdout())?,
    }
    Ok(ExitCode::SUCCESS)
}
