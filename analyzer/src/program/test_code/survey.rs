//! Finds the tests among a program's functions, by what they call and what they are called.

use std::path::{Path, PathBuf};

use culprit_format::sites::{self, Action, Source, Unit};
use culprit_format::testing::{
    ASSERT_FAILURE, is_among, is_named_as_fixture, is_named_as_test, words,
};
use culprit_store::absolute_path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frameworks;

const FUZZ_TARGET: &str = "LLVMFuzzerTestOneInput";
/// A `main` that calls one of these is a driver, whatever it asserts.
const READERS: [&str; 9] =
    ["fopen", "open", "read", "fread", "fgets", "getline", "getchar", "fgetc", "scanf"];
/// A home-made harness counts failures in a global that is named by these words alone.
const FAILURE_WORDS: [&str; 5] = ["fail", "fails", "failed", "failure", "failures"];
const TALLY_WORDS: [&str; 12] = [
    "test", "tests", "check", "checks", "assert", "g", "s", "n", "num", "count", "total", "current",
];
const ASSERTION_WORDS: [&str; 6] = ["check", "assert", "expect", "require", "ok", "fail"];
/// Files named so are tests only if a test is in them.
const DOUBTFUL_WORDS: [&str; 4] = ["check", "checks", "spec", "t"];

/// How much of a file is test code.
#[derive(Clone, Debug)]
pub enum Extent {
    Whole,
    Functions(FxHashSet<String>),
}

impl Extent {
    pub fn contains(&self, function: &str) -> bool {
        match self {
            Self::Whole => true,
            Self::Functions(names) => names.contains(function),
        }
    }
}

struct Function<'a> {
    table: &'a sites::Function,
    unit: &'a Unit,
    /// An index into [`Survey::files`].
    file: usize,
}

pub struct Survey<'a> {
    files: Vec<PathBuf>,
    functions: Vec<Function<'a>>,
    are_tests: bool,
}

impl<'a> Function<'a> {
    fn name(&self) -> &'a str {
        &self.table.name
    }

    fn callees(&self) -> impl Iterator<Item = &'a str> {
        self.table.steps.iter().filter_map(|step| match &step.action {
            Action::Call { callee, .. } => callee.as_deref(),
            _ => None,
        })
    }

    fn calls(&self, name: &str) -> bool {
        self.callees().any(|callee| callee == name)
    }

    fn takes_nothing(&self) -> bool {
        let mut reads = self.table.steps.iter().flat_map(|step| &step.reads);
        !reads.any(|source| matches!(source, Source::Parameter(_)))
    }

    /// The globals in which it may count failed tests.
    fn tallies(&self) -> impl Iterator<Item = &'a str> {
        let (unit, written) = (self.unit, self.table.steps.iter().flat_map(|step| &step.writes));
        let places = written.map(move |place| unit.places[*place as usize].as_str());
        places.filter_map(|place| place.split('@').next()).filter(|name| {
            !name.contains([':', '.', '*'])
                && words(name).any(|word| is_among(word, &FAILURE_WORDS))
                && words(name).all(|it| is_among(it, &FAILURE_WORDS) || is_among(it, &TALLY_WORDS))
        })
    }

    fn is_named_as_assertion(&self) -> bool {
        words(self.name()).take(2).any(|word| is_among(word, &ASSERTION_WORDS))
    }
}

impl<'a> Survey<'a> {
    pub fn of(units: &[&'a Unit], are_tests: bool) -> Self {
        let (mut files, mut functions) = (Vec::new(), Vec::new());
        let mut numbers = FxHashMap::default();
        for &unit in units {
            let number = |file| {
                *numbers.entry(absolute_path(unit, file)).or_insert_with_key(|path| {
                    files.push(path.clone());
                    files.len() - 1
                })
            };
            let own: Vec<_> = unit.files.iter().map(number).collect();
            let placed = |table: &'a sites::Function| Function {
                table,
                unit,
                file: own[table.position.file as usize],
            };
            functions.extend(unit.functions.iter().map(placed));
        }
        Self { files, functions, are_tests }
    }

    pub fn test_code(&self) -> FxHashMap<PathBuf, Extent> {
        let is_framework = self.framework_files();
        let own: Vec<_> = self.functions.iter().filter(|it| !is_framework[it.file]).collect();
        let tests = self.tests(&own);
        let mut is_whole = self.test_files(&own, &tests);
        // Then what is tested lies beside its tests.
        let is_test = |function: &Function| tests.iter().any(|it| std::ptr::eq(*it, function));
        if own.iter().all(|it| is_whole[it.file] || is_test(it)) {
            is_whole.fill(false);
        }

        let mut names = FxHashMap::<_, FxHashSet<_>>::default();
        for test in &tests {
            names.entry(test.file).or_default().insert(test.name().to_owned());
        }
        let extent = |(number, path): (usize, &PathBuf)| {
            let extent = if is_framework[number] || is_whole[number] {
                Extent::Whole
            } else {
                Extent::Functions(names.remove(&number)?)
            };
            Some((path.clone(), extent))
        };
        self.files.iter().enumerate().filter_map(extent).collect()
    }

    fn framework_files(&self) -> Vec<bool> {
        let home = |function: &Function| {
            Some((self.files[function.file].parent()?, frameworks::source_word(function.name())?))
        };
        let homes: Vec<_> = self.functions.iter().filter_map(home).collect();
        self.files.iter().map(|file| frameworks::is_framework(file, &homes)).collect()
    }

    /// The tests and the harness, with what sets them up and runs them.
    fn tests<'s>(&self, own: &[&'s Function<'a>]) -> Vec<&'s Function<'a>> {
        let has_cmocka = own.iter().any(|it| it.calls("_cmocka_run_group_tests"));
        let harness = self.harness(own);
        let checkers: FxHashSet<_> =
            harness.iter().filter(|it| it.is_named_as_assertion()).map(|it| it.name()).collect();
        let is_telling = |callee| {
            checkers.contains(callee) || frameworks::is_called_by_tests(callee, has_cmocka)
        };
        let is_test = |it: &&&Function<'a>| {
            frameworks::is_test_body(it.name()) || it.callees().any(is_telling)
        };
        let mut tests: Vec<_> = own.iter().filter(is_test).copied().chain(harness).collect();
        if tests.is_empty() {
            tests = self.plain_tests(own);
        }

        let files: FxHashSet<_> = tests.iter().map(|it| it.file).collect();
        let names: FxHashSet<_> = tests.iter().map(|it| it.name()).collect();
        let serves_tests = |it: &&&Function<'a>| {
            let is_beside = files.contains(&it.file);
            let runs_them =
                it.name() == "main" && it.takes_nothing() || is_named_as_test(it.name());
            is_beside && frameworks::is_fixture(it.name())
                || runs_them && (is_beside || it.callees().any(|callee| names.contains(callee)))
        };
        tests.extend(own.iter().filter(serves_tests));
        tests
    }

    /// The functions of a home-made harness.
    fn harness<'s>(&self, own: &[&'s Function<'a>]) -> Vec<&'s Function<'a>> {
        let mut tallies = FxHashSet::default();
        for function in own {
            let is_for_tests = || {
                is_named_as_test(function.name())
                    || is_named_as_test(stem(&self.files[function.file]))
                    || self.are_tests && function.is_named_as_assertion()
            };
            tallies.extend(function.tallies().filter(|it| is_named_as_test(it) || is_for_tests()));
        }
        let counts = |it: &&&Function<'a>| it.tallies().any(|tally| tallies.contains(tally));
        if tallies.is_empty() { Vec::new() } else { own.iter().filter(counts).copied().collect() }
    }

    /// Functions that take nothing and `assert` something, where a name says that they are tests.
    fn plain_tests<'s>(&self, own: &[&'s Function<'a>]) -> Vec<&'s Function<'a>> {
        if own.len() < 2 || own.iter().any(|it| it.name() == FUZZ_TARGET) {
            return Vec::new();
        }
        let asserting: FxHashSet<_> = own
            .iter()
            .filter(|it| it.calls(ASSERT_FAILURE))
            .map(|it| (it.file, it.name()))
            .collect();
        let mains: Vec<_> = own.iter().filter(|it| it.name() == "main").collect();
        let is_test = |it: &&&Function<'a>| {
            let asserts = |name| asserting.contains(&(it.file, name));
            let file = &self.files[it.file];
            let in_test_file =
                || [stem(file), file.parent().map_or("", stem)].map(is_named_as_test);
            let is_step = || {
                let runs = |main: &&&Function| main.file == it.file && main.calls(it.name());
                !asserts("main") && !is_named_as_fixture(it.name()) && mains.iter().any(runs)
            };
            if it.name() == "main" {
                return asserts("main")
                    && it.takes_nothing()
                    && !it.callees().any(|callee| READERS.contains(&callee))
                    && (self.are_tests || in_test_file().contains(&true));
            }
            (asserts(it.name()) || it.callees().any(asserts))
                && it.takes_nothing()
                && (is_named_as_test(it.name()) || in_test_file().contains(&true) && is_step())
        };
        if asserting.is_empty() {
            Vec::new()
        } else {
            own.iter().filter(is_test).copied().collect()
        }
    }

    /// For each file, whether its name or its folder's says that all of it serves the `tests`.
    fn test_files(&self, own: &[&Function], tests: &[&Function]) -> Vec<bool> {
        let holders: FxHashSet<_> = tests.iter().map(|it| it.file).collect();
        // A project may itself lie in a folder named `test`.
        let holds_all =
            |folder: &Path| own.iter().all(|it| self.files[it.file].starts_with(folder));
        let test_folders: FxHashSet<_> = (holders.iter())
            .flat_map(|file| self.files[*file].ancestors().skip(1))
            .filter(|folder| is_named_as_test(stem(folder)) && !holds_all(folder))
            .collect();
        let is_whole = |(number, file): (usize, &PathBuf)| {
            let is_doubtful = words(stem(file)).any(|word| is_among(word, &DOUBTFUL_WORDS));
            !holders.is_empty() && is_named_as_test(stem(file))
                || holders.contains(&number) && is_doubtful
                || file.ancestors().any(|folder| test_folders.contains(folder))
        };
        self.files.iter().enumerate().map(is_whole).collect()
    }
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}
