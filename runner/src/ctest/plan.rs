//! How to run CTest's tests one at a time, so that each ends as it does among the others.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::listing::{Listing, Test};
use super::selection::Selection;
use crate::Result;

const SETUP: &str = "FIXTURES_SETUP";
const REQUIRED: &str = "FIXTURES_REQUIRED";
const CLEANUP: &str = "FIXTURES_CLEANUP";
/// CTest adds to it the order that fixtures impose.
const DEPENDS: &str = "DEPENDS";
/// The properties by which a test says that it cannot run beside others.
const EXCLUSIVE_PROPERTIES: [&str; 7] =
    ["RUN_SERIAL", "RESOURCE_LOCK", "RESOURCE_GROUPS", DEPENDS, SETUP, REQUIRED, CLEANUP];

pub struct Plan {
    /// `ctest`, and the options that every test is run with.
    pub command: Vec<OsString>,
    /// Each after those that it depends on.
    pub tests: Vec<Selection>,
    pub independent: bool,
    /// The longest that any test allows itself.
    pub timeout: Duration,
}

impl Plan {
    /// A `command` that starts with `ctest` gives its options, such as the configuration.
    pub fn of(build: &Path, command: &[OsString]) -> Result<Self> {
        let Listing { command, tests } = Listing::of(build, command)?;
        let is_exclusive =
            |test: &Test| EXCLUSIVE_PROPERTIES.iter().any(|name| test.property(name).is_some());
        let timeouts = tests.iter().filter_map(|test| test.property("TIMEOUT")?.as_f64());
        let timeouts = timeouts.filter_map(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let graph = Graph::of(&tests);
        Ok(Self {
            command,
            tests: graph.in_dependency_order().into_iter().map(|it| graph.select(it)).collect(),
            independent: !tests.iter().any(is_exclusive),
            timeout: timeouts.max().unwrap_or_default(),
        })
    }
}

/// Tests are known by their places in the listing.
struct Graph<'a> {
    tests: &'a [Test],
    by_name: HashMap<&'a str, Vec<usize>>,
    /// The tests that set each fixture up or clean it up.
    by_fixture: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Graph<'a> {
    fn of(tests: &'a [Test]) -> Self {
        let mut graph = Self { tests, by_name: HashMap::new(), by_fixture: HashMap::new() };
        for (index, test) in tests.iter().enumerate() {
            graph.by_name.entry(&test.name).or_default().push(index);
            for fixture in test.list(SETUP).chain(test.list(CLEANUP)) {
                graph.by_fixture.entry(fixture).or_default().push(index);
            }
        }
        graph
    }

    fn dependencies(&self, test: usize) -> impl Iterator<Item = usize> {
        self.tests[test].list(DEPENDS).filter_map(|name| self.by_name.get(name)).flatten().copied()
    }

    fn in_dependency_order(&self) -> Vec<usize> {
        let (mut seen, mut order) = (HashSet::new(), Vec::new());
        let mut waiting: Vec<_> = (0..self.tests.len()).rev().map(|test| (test, false)).collect();
        while let Some((test, is_ready)) = waiting.pop() {
            if is_ready {
                order.push(test);
            } else if seen.insert(test) {
                waiting.push((test, true));
                waiting.extend(self.dependencies(test).map(|other| (other, false)));
            }
        }
        order
    }

    fn select(&self, test: usize) -> Selection {
        let name = &self.tests[test].name;
        let namesakes = &self.by_name[name.as_str()];
        let position = namesakes.iter().position(|&it| it == test).filter(|_| namesakes.len() > 1);
        let companions = self.companions(test).into_iter().map(|it| self.tests[it].name.clone());
        Selection {
            test: name.clone(),
            position: position.map(|index| index + 1),
            companions: companions.collect(),
        }
    }

    /// CTest adds the fixtures that a test requires, and no more. But a setup must also be cleaned
    /// up, a cleanup needs something to clean, and what an earlier test left in a fixture is gone.
    fn companions(&self, test: usize) -> BTreeSet<usize> {
        let own = self.tests[test].list(SETUP).chain(self.tests[test].list(CLEANUP));
        let mut found: BTreeSet<_> = own.flat_map(|it| &self.by_fixture[it]).copied().collect();
        let uses_fixture = |&test: &usize| self.tests[test].property(REQUIRED).is_some();
        let mut waiting = vec![test];
        while let Some(next) = waiting.pop() {
            let earlier = self.dependencies(next).filter(uses_fixture);
            waiting.extend(earlier.filter(|&other| found.insert(other)));
        }
        found.remove(&test);
        found
    }
}
