//! The CTest tests whose programs can be asked for the tests inside them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::launch::variables;
use super::listing::{Listing, Test};
use crate::Result;

/// These speak of the program's tests as a whole.
const WHOLE_VERDICTS: [&str; 3] = ["WILL_FAIL", "PASS_REGULAR_EXPRESSION", "DISABLED"];

/// How CTest starts a test.
pub struct Direct {
    pub command: Vec<OsString>,
    pub directory: PathBuf,
    pub env: Vec<(OsString, OsString)>,
}

/// By the name of each test's run.
pub fn direct_commands(build: &Path, command: &[OsString]) -> Result<HashMap<String, Direct>> {
    let Listing { tests, .. } = Listing::of(build, command)?;
    let mut namesakes = HashMap::<_, Vec<_>>::new();
    tests.iter().for_each(|test| namesakes.entry(&test.name).or_default().push(test));
    let mut found = HashMap::new();
    for (name, tests) in namesakes {
        for (position, test) in (1..).zip(&tests) {
            let name = if tests.len() > 1 { format!("{name}#{position}") } else { name.clone() };
            found.extend(direct(build, test).map(|direct| (name, direct)));
        }
    }
    Ok(found)
}

fn direct(build: &Path, test: &Test) -> Option<Direct> {
    let is_set = |name: &&str| test.property(name).is_some_and(|it| *it != Value::Bool(false));
    if test.command.is_empty() || WHOLE_VERDICTS.iter().any(is_set) {
        return None;
    }
    let directory = test.property("WORKING_DIRECTORY").and_then(Value::as_str);
    Some(Direct {
        command: test.command.iter().map(OsString::from).collect(),
        directory: Some(directory.map_or(build, Path::new)).filter(|it| it.is_dir())?.into(),
        env: variables(test),
    })
}
