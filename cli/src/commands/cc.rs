//! `culprit cc` and `culprit c++`.

use std::ffi::OsString;
use std::process::ExitCode;

use culprit_compiler::Language;

const HELP: &str = "\
Environment:
  CULPRIT_PROFILE        full (the default) to diagnose, light to ship
  CULPRIT_ONLY           a file of fun:GLOB, src:GLOB and line:FILE:N lines to instrument
  CULPRIT_SKIP           a file of such lines to leave alone
  CULPRIT_KINDS          some of branch,null,bounds,return,value
  CULPRIT_DEFAULT_STORE  where the program records when CULPRIT_STORE is unset
  CULPRIT_CLANG          the compiler to use

Examples:
  culprit cc -O2 *.c -o prog
  make CC=culprit-cc CXX='culprit c++'";

/// Compile and link as clang does, adding Culprit's probes and runtime
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// Clang's arguments
    #[arg(value_name = "ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl From<Vec<OsString>> for Arguments {
    fn from(arguments: Vec<OsString>) -> Self {
        Self { arguments }
    }
}

pub fn execute(language: Language, Arguments { arguments }: Arguments) -> anyhow::Result<ExitCode> {
    match culprit_compiler::compile(language, arguments)? {}
}
