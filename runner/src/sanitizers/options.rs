//! The sanitizers' options for a run: the user's own, between our defaults and our overrides.
//!
//! An override changes only how a report is printed, except that experiments look for no leaks
//! unless a leak is their subject.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use culprit_store::{LEAKS_VARIABLE, seeks_leaks};

use super::logs::Logs;
use super::report::{FRAME_FORMAT, Heard, Listener};
use super::tools::Tools;
use crate::Result;

/// One runtime reads several of these, in this order, and the last value of an option holds.
pub const VARIABLES: [&str; 5] =
    ["ASAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"];

type Variables = [(OsString, OsString)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The user's own cases.
    Cases,
    /// The user's own tests, which CTest fails if they leak.
    Ctest,
    /// Made-up inputs and forced runs.
    Experiments,
}

pub struct Sanitizers {
    tools: Tools,
    purpose: Purpose,
    logs: Logs,
}

impl Sanitizers {
    /// `logs` is a path for a folder that only this worker uses.
    pub fn new(program: &Path, purpose: Purpose, logs: PathBuf) -> Self {
        Self { tools: Tools::of(program), purpose, logs: Logs::new(logs) }
    }

    /// Whether the variable does no more than set the sanitizers.
    pub fn is_setting(name: &OsStr) -> bool {
        name == LEAKS_VARIABLE || VARIABLES.iter().any(|variable| name == *variable)
    }

    /// The variables for a case whose own are `env`.
    pub fn variables(&self, env: &Variables) -> Vec<(&'static str, OsString)> {
        let users = UsersOptions::of(env);
        let is_opaque = self.is_opaque(&users);
        let mut overrides = OsString::from(format!(
            ":print_summary=1:color=never:strip_path_prefix='':stack_trace_format='{FRAME_FORMAT}'"
        ));
        if !is_opaque && !self.may_suppress(&users) {
            // A symbolizer takes a hundred times as long as a run.
            overrides.push(":symbolize=0");
        }
        if self.log_prefix(&users).is_some() {
            let path = self.logs.prefix();
            overrides.extend([":log_path='".as_ref(), path.as_os_str(), "'".as_ref()]);
        } else if is_opaque || users.value("log_path").is_some() {
            overrides.push(":log_path=stderr");
        }
        if self.purpose == Purpose::Experiments && !seeks_leaks(env) {
            overrides.push(":detect_leaks=0");
        }
        let minds_leaks = self.minds_leaks(&users, env);
        let options = VARIABLES.into_iter().zip(users.0).map(|(variable, own)| {
            let defaults = match variable {
                "ASAN_OPTIONS" if minds_leaks => "print_legend=0:",
                "ASAN_OPTIONS" => "detect_leaks=0:print_legend=0:",
                "UBSAN_OPTIONS" => "print_stacktrace=1:report_error_type=1:",
                _ => "",
            };
            (variable, OsString::from_iter([defaults.as_ref(), &*own, &*overrides]))
        });
        options.collect()
    }

    /// The program's tools, without LeakSanitizer if it is off for the case.
    pub fn tools(&self, env: &Variables) -> Tools {
        let checks_leaks = || {
            let users = UsersOptions::of(env);
            let default = !self.tools.address_sanitizer || self.minds_leaks(&users, env);
            let asked = users
                .value("detect_leaks")
                .map(|value| ["1", "yes", "true"].map(OsStr::new).contains(&value));
            asked.unwrap_or(default) && (self.purpose != Purpose::Experiments || seeks_leaks(env))
        };
        Tools { leak_sanitizer: self.tools.leak_sanitizer && checks_leaks(), ..self.tools }
    }

    /// Adds what a run in `directory` wrote to logs to what `listener` heard from it.
    pub fn conclude(
        &self,
        mut listener: Listener,
        env: &Variables,
        directory: &Path,
    ) -> Result<Heard> {
        if let Some(prefix) = self.log_prefix(&UsersOptions::of(env)) {
            self.logs.hand_over(&mut listener, &directory.join(prefix))?;
        }
        Ok(listener.finish())
    }

    /// Whether there are settings that we cannot read.
    fn is_opaque(&self, users: &UsersOptions) -> bool {
        self.tools.own_settings || users.includes_a_file()
    }

    /// Whether AddressSanitizer is left to look for leaks. That takes several times as long as a
    /// short run, and many programs free nothing on purpose.
    fn minds_leaks(&self, users: &UsersOptions, env: &Variables) -> bool {
        seeks_leaks(env)
            || env::var_os(LEAKS_VARIABLE).is_some_and(|value| value == "1")
            || self.purpose == Purpose::Ctest
            || self.tools.libfuzzer
            || self.is_opaque(users)
            || users.has("LSAN_OPTIONS")
    }

    /// Suppressions match the names of functions and files, which only a symbolizer gives.
    /// ThreadSanitizer has some of its own, and so may a program that a script starts.
    fn may_suppress(&self, users: &UsersOptions) -> bool {
        let is_unseen = !self.tools.any_sanitizer && self.purpose != Purpose::Experiments;
        users.value("suppressions").is_some() || self.tools.thread_sanitizer || is_unseen
    }

    /// Where the user wants reports. Those of experiments are not theirs.
    fn log_prefix(&self, users: &UsersOptions) -> Option<PathBuf> {
        let path = users.value("log_path").filter(|_| self.purpose != Purpose::Experiments)?;
        (path != "stderr" && path != "stdout").then(|| path.into())
    }
}

/// The value of each of [`VARIABLES`] that the program would have had by hand.
struct UsersOptions([OsString; VARIABLES.len()]);

impl UsersOptions {
    fn of(env: &Variables) -> Self {
        Self(VARIABLES.map(|variable| {
            let listed = env.iter().rfind(|(name, _)| name == variable);
            listed.map(|(_, own)| own.clone()).or_else(|| env::var_os(variable)).unwrap_or_default()
        }))
    }

    fn has(&self, variable: &str) -> bool {
        VARIABLES.iter().zip(&self.0).any(|(name, own)| *name == variable && !own.is_empty())
    }

    /// The last value that any of the variables gives the option, unless it is empty.
    fn value(&self, option: &str) -> Option<&OsStr> {
        let settings = self.0.iter().flat_map(|own| settings(own.as_bytes()));
        let values =
            settings.filter(|(name, value)| *name == option.as_bytes() && !value.is_empty());
        values.last().map(|(_, value)| OsStr::from_bytes(value))
    }

    fn includes_a_file(&self) -> bool {
        self.value("include").or(self.value("include_if_exists")).is_some()
    }
}

/// Each `name=value`, as the sanitizers split them. A value may be in quotes.
fn settings(mut text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let separates = |byte: &u8| b" ,:\n\t\r".contains(byte);
    std::iter::from_fn(move || {
        text = &text[text.iter().position(|byte| !separates(byte))?..];
        let (name, rest) = text.split_at(memchr::memchr(b'=', text)?);
        let value;
        (value, text) = match &rest[1..] {
            [quote @ (b'"' | b'\''), quoted @ ..] => {
                let end = memchr::memchr(*quote, quoted)?;
                (&quoted[..end], &quoted[end + 1..])
            }
            plain => plain.split_at(plain.iter().position(separates).unwrap_or(plain.len())),
        };
        Some((name, value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_split_as_the_sanitizers_split_them() {
        let text = b" a=1,log_path='x: y'\r\nb=\"suppressions=no\":c=:d=2";
        let found: Vec<_> = settings(text).map(|(name, value)| [name, value].join(&b'|')).collect();
        assert_eq!(
            found,
            ["a|1", "log_path|x: y", "b|suppressions=no", "c|", "d|2"].map(Vec::from)
        );
    }
}
