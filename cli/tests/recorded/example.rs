//! A C program that says in its comments what it must leave in the store.
//!
//! It is built plain and instrumented, and the two must print and end alike. Directives are lines
//! that start with `//`:
//!
//! - `run: ENDING`, once for each run, in the order in which they start;
//! - `flags: FLAGS` and `profile: NAME`, each of which may repeat to make more builds;
//! - `arguments: WORDS` and `environment: NAME=VALUE` for the program;
//! - `library: NAME [FLAGS]` builds `NAME.so` with `LIBRARY` defined;
//! - `host: plain` instruments only the libraries;
//! - `errors: TEXT` is what standard error must contain, where it cannot be the same.
//!
//! `/* reached 1 3 */` names exactly the runs that evaluate a line's condition. `/* crash */`,
//! `/* allocated */` and `/* freed */` mark the tops of a crash's stacks.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Output;

use culprit_store::{Ending, Frame, Run};

use super::{CLANG, Recorded, line_with};
use crate::support::{Project, repository, succeed, text};

const DIRECTIVES: [&str; 8] =
    ["run", "flags", "profile", "arguments", "environment", "library", "host", "errors"];

/// Checks every example in a folder under `cli/tests`, and names all that fail.
pub fn check_all(folder: &str) {
    let entries = fs::read_dir(repository().join("cli/tests").join(folder)).unwrap();
    let paths: BTreeSet<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let fails = |path: &&std::path::PathBuf| std::panic::catch_unwind(|| check(path)).is_err();
    let failed: Vec<_> = paths.iter().filter(fails).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

fn check(path: &Path) {
    let example = Example { source: fs::read_to_string(path).unwrap() };
    for (name, _) in example.directives() {
        assert!(DIRECTIVES.contains(&name), "unknown directive {name}");
    }
    for flags in example.values_or("flags", "-O2") {
        let plain = example.run(&Project::new(), flags, None);
        for profile in example.values_or("profile", "full") {
            println!("{} with {flags} in {profile}", path.display());
            let project = Project::new();
            example.compare(&example.run(&project, flags, Some(profile)), &plain);
            example.check_store(&Recorded::by(&project));
        }
    }
}

struct Example {
    source: String,
}

impl Example {
    fn directives(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.source.lines().filter_map(|line| line.strip_prefix("// "));
        lines.map(|line| line.split_once(": ").expect("a directive has a value"))
    }

    fn values(&self, wanted: &str) -> Vec<&str> {
        self.directives().filter(|(name, _)| *name == wanted).map(|(_, value)| value).collect()
    }

    fn values_or<'a>(&'a self, wanted: &str, default: &'a str) -> Vec<&'a str> {
        Some(self.values(wanted)).filter(|values| !values.is_empty()).unwrap_or(vec![default])
    }

    /// Builds with this profile, or plain, and runs.
    fn run(&self, project: &Project, flags: &str, profile: Option<&str>) -> Output {
        project.write("program.c", &self.source);
        let compile = |profile: Option<&str>, arguments: String| {
            let mut command = profile.map_or(project.command(CLANG), |_| project.culprit("cc"));
            command.envs(profile.map(|profile| ("CULPRIT_PROFILE", profile)));
            command.arg("-I").arg(repository().join("runtime/include"));
            command.arg("-I").arg(repository().join("cli/tests/endings"));
            succeed(command.arg("program.c").args(arguments.split_whitespace()));
        };
        for library in self.values("library") {
            let (name, flags) = library.split_once(' ').unwrap_or((library, ""));
            compile(
                profile,
                format!("-O2 {flags} -DLIBRARY -shared -fPIC -Wl,-soname,./{name}.so -o {name}.so"),
            );
        }
        compile(
            profile.filter(|_| self.values("host") != ["plain"]),
            format!("{flags} -o program"),
        );
        let mut command = project.command("./program");
        std::os::unix::process::CommandExt::arg0(&mut command, "./program");
        command.env("ASAN_OPTIONS", "symbolize=0").env("UBSAN_OPTIONS", "symbolize=0");
        command.envs(self.values("environment").iter().map(|it| it.split_once('=').unwrap()));
        command.args(self.values("arguments")).output().unwrap()
    }

    fn compare(&self, instrumented: &Output, plain: &Output) {
        let errors = text(&instrumented.stderr);
        assert_eq!(instrumented.status, plain.status, "{errors}");
        assert_eq!(text(&instrumented.stdout), text(&plain.stdout));
        match self.values("errors")[..] {
            [] => assert_eq!(errors, text(&plain.stderr)),
            [wanted, ..] => assert!(errors.contains(wanted), "{errors}"),
        }
    }

    fn check_store(&self, recorded: &Recorded) {
        let runs = recorded.records.iter().map(|record| &record.run);
        let has_names = self.source.contains("culprit_begin");
        let described: Vec<_> = runs.clone().map(|run| describe(run, has_names)).collect();
        assert_eq!(described, self.values("run"));

        for crash in runs.filter_map(|run| run.crash.as_deref()) {
            let top = |frames: &[Frame]| Some(frames.first()?.location.as_ref()?.line);
            assert_eq!(top(&crash.stack), line_with(&self.source, "/* crash */"), "{crash:#?}");
            assert_eq!(top(&crash.allocated), line_with(&self.source, "/* allocated */"));
            assert_eq!(top(&crash.freed), line_with(&self.source, "/* freed */"));
        }
        for (line, code) in (1..).zip(self.source.lines()) {
            let Some((_, wanted)) = code.split_once("/* reached") else { continue };
            let wanted: Vec<usize> = wanted.split(' ').flat_map(str::parse).collect();
            let runs = (1..).zip(&recorded.records);
            let reaching =
                runs.filter(|(_, record)| recorded.lines_reached(record).contains(&line));
            assert_eq!(reaching.map(|(number, _)| number).collect::<Vec<_>>(), wanted, "{code}");
        }
    }
}

/// Such as `exit 3`, `signal 11 SIGSEGV` or `passed NAME`.
fn describe(run: &Run, with_name: bool) -> String {
    let ending = match run.ending {
        Ending::Marked { failed: true } => "failed",
        Ending::Marked { failed: false } => "passed",
        ending => ending.name(),
    };
    let words = [
        Some(ending.to_owned()),
        run.ending.status().map(|status| status.to_string()),
        run.crash.as_ref().map(|crash| crash.kind.clone()),
        with_name.then(|| run.name.clone()),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
