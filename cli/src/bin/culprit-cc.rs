//! `culprit cc` as a program of its own, for `CC=`. Through a link named `culprit-c++` it is
//! `culprit c++`.

#![forbid(unsafe_code)]

use std::env;
use std::process::ExitCode;

use culprit_compiler::Language;

fn main() -> ExitCode {
    let mut arguments = env::args_os();
    let language = arguments.next().and_then(|name| Language::of_program(&name));
    let Err(error) =
        culprit_compiler::compile(language.unwrap_or(Language::C), arguments.collect());
    eprintln!("culprit-cc: error: {error:#}");
    ExitCode::FAILURE
}
