//! One module per command.

use std::process::ExitCode;

use culprit_compiler::Language;

mod attempt;
mod cc;
mod confirm;
mod diagnose;
mod doctor;
mod explore;
mod export;
mod flags;
mod focus;
mod manual;
mod mcp;
mod merge;
mod rank;
mod run;
mod runs;
mod since;
mod sites;
mod verify;
mod why;

#[derive(clap::Subcommand)]
pub enum Command {
    Cc(cc::Arguments),
    /// As `cc`, for C++ files and the programs that contain them
    #[command(name = "c++")]
    Cxx(cc::Arguments),
    Flags(flags::Arguments),
    Sites(sites::Arguments),
    Run(run::Arguments),
    Runs(runs::Arguments),
    Rank(rank::Arguments),
    Confirm(confirm::Arguments),
    Explore(explore::Arguments),
    Diagnose(diagnose::Arguments),
    Why(why::Why),
    Values(why::Values),
    Try(attempt::Arguments),
    Verify(verify::Arguments),
    Mcp(mcp::Arguments),
    Focus(focus::Arguments),
    Merge(merge::Arguments),
    Export(export::Arguments),
    Doctor(doctor::Arguments),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    /// `grammar` makes the definition of the whole command line, for the commands that describe it.
    pub fn execute(self, grammar: fn() -> clap::Command) -> anyhow::Result<ExitCode> {
        match self {
            Self::Cc(arguments) => cc::execute(Language::C, arguments),
            Self::Cxx(arguments) => cc::execute(Language::Cxx, arguments),
            Self::Flags(arguments) => flags::execute(arguments),
            Self::Sites(arguments) => sites::execute(arguments),
            Self::Run(arguments) => run::execute(arguments),
            Self::Runs(arguments) => runs::execute(arguments),
            Self::Rank(arguments) => rank::execute(arguments),
            Self::Confirm(arguments) => confirm::execute(arguments),
            Self::Explore(arguments) => explore::execute(arguments),
            Self::Diagnose(arguments) => diagnose::execute(arguments),
            Self::Why(arguments) => why::why(arguments),
            Self::Values(arguments) => why::values(arguments),
            Self::Try(arguments) => attempt::execute(arguments),
            Self::Verify(arguments) => verify::execute(arguments),
            Self::Mcp(arguments) => mcp::execute(arguments),
            Self::Focus(arguments) => focus::execute(arguments),
            Self::Merge(arguments) => merge::execute(arguments),
            Self::Export(arguments) => export::execute(arguments),
            Self::Doctor(arguments) => doctor::execute(arguments),
            Self::Completions(arguments) => manual::completions(arguments, grammar()),
            Self::Man(arguments) => manual::man(arguments, grammar()),
        }
    }
}
