//! The commands with which CTest starts tests, so that a report can put a debugger in front of them.

use std::env;
use std::ffi::OsString;

use culprit_store::{Case, Invocation, Launch};

use super::listing::{Listing, Test};
use super::selection::Selection;

/// Those of the named cases that CTest still lists. A report can do without them.
pub fn launches(invocation: &Invocation, cases: &[(String, Case)]) -> Vec<Launch> {
    let build = invocation.ctest.as_ref().filter(|_| !cases.is_empty());
    let Some(listing) = build.and_then(|build| Listing::of(build, &invocation.command).ok()) else {
        return Vec::new();
    };
    let launch = |(name, case): &(String, Case)| {
        let selection = Selection::of(name, case);
        let mut namesakes = listing.tests.iter().filter(|test| test.name == selection.test);
        let test = namesakes.nth(selection.position.unwrap_or(1).checked_sub(1)?)?;
        let directory = test.property("WORKING_DIRECTORY").and_then(|it| it.as_str());
        Some(Launch {
            invocation: invocation.id(),
            selection: case.args.clone(),
            command: test.command.iter().map(OsString::from).collect(),
            directory: directory.map(Into::into).or_else(|| build.cloned())?,
            env: variables(test),
        })
    };
    cases.iter().filter_map(launch).filter(|launch| !launch.command.is_empty()).collect()
}

/// In order, so that a later one replaces an earlier.
pub(super) fn variables(test: &Test) -> Vec<(OsString, OsString)> {
    let set = test.list("ENVIRONMENT").filter_map(|it| it.split_once('='));
    let mut variables: Vec<_> = set.map(|(name, value)| (name, value.to_owned())).collect();
    for (name, change) in test.list("ENVIRONMENT_MODIFICATION").filter_map(|it| it.split_once('='))
    {
        let own = variables.iter().rfind(|(known, _)| *known == name).map(|(_, old)| old.clone());
        let old = own.or_else(|| env::var(name).ok()).unwrap_or_default();
        let between = if old.is_empty() { "" } else { ":" };
        let value = match change.split_once(':') {
            Some(("set", value)) => value.to_owned(),
            Some(("string_prepend", value)) => format!("{value}{old}"),
            Some(("string_append", value)) => format!("{old}{value}"),
            Some(("path_list_prepend", value)) => format!("{value}{between}{old}"),
            Some(("path_list_append", value)) => format!("{old}{between}{value}"),
            _ => continue,
        };
        variables.push((name, value));
    }
    variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}
