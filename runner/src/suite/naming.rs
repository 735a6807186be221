//! The tests that a user names, and those that are named to them.

use std::io;

use crate::Error;

/// How many names a sentence gives.
const SHOWN: usize = 5;

/// Whether `wanted` means the run called `name`. A test may be named without the program that it is
/// in, and with the group that Check prints before it.
pub fn is_named(name: &str, wanted: &str) -> bool {
    let own = name.rsplit_once(PROGRAM_SEPARATOR).map_or(name, |(_, own)| own);
    name == wanted || own == wanted || wanted.split_once(':').is_some_and(|(_, it)| it == own)
}

/// Between a CTest test and a test inside it, where the latter's name is not enough.
pub const PROGRAM_SEPARATOR: &str = " > ";

/// As `a, b and 3 more`.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("{name:?}")).collect();
    match names.split_at_checked(SHOWN).filter(|(_, rest)| !rest.is_empty()) {
        Some((shown, rest)) => format!("{} and {} more", shown.join(", "), rest.len()),
        None => names.join(", "),
    }
}

/// The error for a name that is none of `known`, which gives the likeliest first.
pub fn unknown<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let lowered = wanted.to_lowercase();
    let likeness = |name: &&str| {
        let name = name.to_lowercase();
        let start = name.bytes().zip(lowered.bytes()).take_while(|(a, b)| a == b).count();
        std::cmp::Reverse((name.contains(&lowered), start))
    };
    let mut known: Vec<_> = known.into_iter().collect();
    known.sort_by_cached_key(likeness);
    refusal(format!("no test or case is named {wanted:?}; there are {}", listed(known)))
}

pub fn refusal(problem: String) -> Error {
    Error::System { action: "use --test", cause: io::Error::other(problem) }
}
