//! The compiler wrapper, which the `culprit` and `culprit-cc` binaries share.
//!
//! A call is read into a [`request::Request`], rewritten by the pure [`rewrite::rewrite`] with the
//! files of the [`Kit`], and handed to [`Clang`], which replaces this process.

#![forbid(unsafe_code)]

mod afl;
mod clang;
mod kit;
mod objects;
mod recording;
mod request;
mod response;
mod rewrite;
mod settings;

use std::convert::Infallible;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};
use culprit_format::names::DEBUG_INFO_VARIABLE;
use culprit_runner::attempt::Recipes;

pub use clang::{Clang, LLVM_MAJOR};
pub use kit::Kit;
use request::{Request, Stage};
use rewrite::Additions;
pub use settings::SETTINGS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    /// The compiler that a binary or link of this name stands for, if any.
    pub fn of_program(name: &OsStr) -> Option<Self> {
        match name.as_encoded_bytes() {
            [.., b'+', b'+'] => Some(Self::Cxx),
            [.., b'c', b'c'] => Some(Self::C),
            _ => None,
        }
    }
}

/// Becomes clang, so that its output, status and signals are the caller's to see.
pub fn compile(language: Language, arguments: Vec<OsString>) -> Result<Infallible> {
    let clang = Clang::find()?;
    let mut command = clang.command();
    if language == Language::Cxx {
        command.arg("--driver-mode=g++");
    }
    let mut request = Request::read(&arguments, &response::read);
    if request.stage == Stage::Query {
        command.args(arguments);
    } else if let Some(target) = &request.foreign_target {
        if request.stage == Stage::Link {
            eprintln!("culprit: note: code for {target} is built without instrumentation");
        }
        command.args(arguments);
    } else {
        if request.stage == Stage::Link {
            request.links_probes |= objects::have_probes(&request.objects)?;
        }
        let kit = Kit::unpack()?;
        let settings = settings::digest(request.wants_variables);
        let ccache_header = match request.stage {
            Stage::Preprocess if settings::called_by_ccache() => Some(kit.ccache_header(settings)?),
            _ => None,
        };
        let additions = Additions { kit: &kit, settings, ccache_header };
        command.args(afl::flags(&request.sources));
        command.args(rewrite::rewrite(arguments, &request, &additions));
        if request.wants_variables {
            command.env_remove(DEBUG_INFO_VARIABLE);
        } else {
            command.env(DEBUG_INFO_VARIABLE, "lines");
        }
        // No build fails for want of its recipe. `culprit try` says when one is missing.
        let _ = recording::record(&command, &request, &kit.recipes());
    }
    Err(command.exec()).with_context(|| format!("cannot start {}", clang.path().display()))
}

/// Where this user's builds note how each file was made.
pub fn recipes() -> Result<Recipes> {
    Ok(Kit::unpack()?.recipes())
}

/// The flags that make plain clang compile, and perhaps link, as the wrapper would.
pub fn flags(link: bool) -> Result<Vec<OsString>> {
    let kit = Kit::unpack_for_shell()?;
    let settings = settings::digest(env::var_os(DEBUG_INFO_VARIABLE).is_none());
    Ok(rewrite::standalone_flags(link, &Additions { kit: &kit, settings, ccache_header: None }))
}
