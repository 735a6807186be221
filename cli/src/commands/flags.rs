//! `culprit flags`.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::process::ExitCode;

const EXAMPLES: &str = concat!(
    "Examples:\n  clang-",
    env!("CULPRIT_LLVM_MAJOR"),
    " $(culprit flags) main.c -o prog\n  clang-",
    env!("CULPRIT_LLVM_MAJOR"),
    " $(culprit flags) -c parser.c\n  clang-",
    env!("CULPRIT_LLVM_MAJOR"),
    " parser.o $(culprit flags --link) -o prog"
);

/// Print the flags that make plain clang instrument a program
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Include the flags that link the runtime, which is the default
    #[arg(long)]
    link: bool,
    /// Leave them out, as `-r` and precompiled headers need
    #[arg(long, conflicts_with = "link")]
    no_link: bool,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut line =
        culprit_compiler::flags(arguments.link || !arguments.no_link)?.join(OsStr::new(" "));
    line.push("\n");
    io::stdout().write_all(line.as_encoded_bytes())?;
    Ok(ExitCode::SUCCESS)
}
