//! `culprit flags`.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::process::ExitCode;

const EXAMPLES: &str = concat!(
    "Examples:\n  clang-",
    env!("CULPRIT_LLVM_MAJOR"),
    " $(culprit flags) -c parser.c\n  clang-",
    env!("CULPRIT_LLVM_MAJOR"),
    " parser.o $(culprit flags --link) -o prog"
);

/// Print the flags that make plain clang instrument a program
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Add the flags that link the runtime
    #[arg(long)]
    link: bool,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut line = culprit_compiler::flags(arguments.link)?.join(OsStr::new(" "));
    line.push("\n");
    io::stdout().write_all(line.as_encoded_bytes())?;
    Ok(ExitCode::SUCCESS)
}
