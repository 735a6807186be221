//! Naming a build that behaves right.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, Path};

use culprit_store::Invocation;

use super::launch::names_input;
use crate::program::is_path;

/// The first word of the oracle that stands for a good build. No program has this name, so a release
/// that does not know it refuses to rerun the cases, and cannot misjudge them.
const MARK: &str = "culprit:good-build";

/// A command that behaves right. A [`Target`](crate::Target) and the store hold it as their oracle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GoodBuild {
    /// Never empty.
    words: Vec<OsString>,
}

impl GoodBuild {
    /// Splits the command as a shell would, unless the whole is a file's name.
    pub fn parse(command: &OsStr) -> Result<Self, &'static str> {
        if Path::new(command).is_file() {
            return Ok(Self { words: vec![command.into()] });
        }
        Self::split(command.as_bytes()).ok_or("write a command as in a shell, such as old/prog")
    }

    fn split(command: &[u8]) -> Option<Self> {
        let words = shlex::bytes::split(command).filter(|words| !words.is_empty())?;
        Some(Self { words: words.into_iter().map(OsString::from_vec).collect() })
    }

    /// For cases that run in `directory`, if not here. A relative program is looked for there first.
    pub fn as_oracle(&self, directory: Option<&Path>) -> OsString {
        let mut words = self.words.clone();
        let is_there = directory.is_some_and(|folder| folder.join(&words[0]).exists());
        if is_path(&words[0]) {
            let folder = directory.filter(|_| is_there).unwrap_or(Path::new("."));
            words[0] = path::absolute(folder.join(&words[0])).map_or(words[0].clone(), Into::into);
        }
        let words = [MARK.as_bytes()].into_iter().chain(words.iter().map(|it| it.as_bytes()));
        let joined = shlex::bytes::Quoter::new().allow_nul(true).join(words);
        OsString::from_vec(joined.expect("only a null byte cannot be quoted"))
    }

    /// The good build that an oracle stands for, if it does.
    pub fn in_oracle(oracle: &OsStr) -> Option<Self> {
        let Self { mut words } = Self::split(oracle.as_bytes())?;
        (words.remove(0) == MARK && !words.is_empty()).then_some(Self { words })
    }

    pub(crate) fn of(invocation: &Invocation) -> Option<Self> {
        Self::in_oracle(invocation.oracle.as_ref()?)
    }

    /// A `stored` invocation, judged by the good build that the user names now, if `oracle` is one.
    pub(crate) fn judging(stored: &Invocation, oracle: Option<&OsStr>) -> Invocation {
        let good = oracle.filter(|it| Self::in_oracle(it).is_some() && stored.ctest.is_none());
        Invocation { oracle: good.or(stored.oracle.as_deref()).map(Into::into), ..stored.clone() }
    }

    /// How it is run in place of `own`: with the same arguments, unless it has them already.
    pub(crate) fn in_place_of(&self, own: &Invocation) -> Invocation {
        let arguments = own.command.get(1..).unwrap_or_default();
        let is_whole = names_input(&self.words) || self.words[1..].ends_with(arguments);
        let command = [&self.words[..], if is_whole { &[][..] } else { arguments }].concat();
        Invocation { command, expect: None, oracle: None, ..own.clone() }
    }
}
