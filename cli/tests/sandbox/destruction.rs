//! A program that wrecks all it can reach, run by an ordinary user.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use crate::support::{CULPRIT, Project, succeed, text};

/// Whom root becomes. Nobody need have this id.
const USER: u32 = 43_210;
const FILES: [&str; 11] = [
    "overwritten",
    "appended",
    "linked",
    "removed",
    "renamed",
    "mode",
    "open-mode",
    "times",
    "script",
    "target",
    "twin",
];

struct Scene {
    project: Project,
    kind: &'static str,
}

impl Scene {
    fn new(kind: &'static str) -> Self {
        let project = Project::new();
        for folder in ["tree/project/build", "tree/project/beside", "tree/elsewhere"] {
            let path = |name: &str| project.path(folder).join(name);
            let many = (0..300).map(|number| format!("many/{number}"));
            for name in FILES.map(String::from).into_iter().chain(many) {
                project.write(path(&name), &name);
            }
            project.write(path("large"), vec![1; 5 << 20]);
            succeed(project.command("chmod").arg("+x").arg(path("script")));
            symlink("target", path("relative-link")).unwrap();
            symlink(path("target"), path("absolute-link")).unwrap();
            fs::hard_link(path("twin"), path("hard-link")).unwrap();
        }
        project.copy("cli/tests/sandbox/vandal.c");
        project.run("cc -w vandal.c -o tree/project/build/vandal");
        project.write("tree/project/inputs/fine", "100");
        project.write("tree/project/inputs/crash", "300");
        let build = project.path("tree/project/build");
        let test = |number| {
            format!(
                "add_test(t{number} \"{0}/vandal\" {number})\n\
                 set_tests_properties(t{number} PROPERTIES WORKING_DIRECTORY \"{0}\")\n",
                build.display()
            )
        };
        project.write(build.join("CTestTestfile.cmake"), test(100) + &test(300));
        fs::create_dir(project.path("witness")).unwrap();
        // The user may have no way to the build folder. A file that this process wrote could still
        // be open in another thread's child, and so not be executable.
        succeed(project.command("cp").args([CULPRIT, "culprit"]));
        if is_root() {
            succeed(project.command("chown").args(["-hR", &format!("{USER}:{USER}"), "."]));
        }
        Self { project, kind }
    }

    /// Returns standard error.
    fn culprit(&self, command: &str, store: &str, rest: &str) -> String {
        let path = |name| self.project.path(name);
        let mut culprit = self.project.command("./culprit");
        culprit
            .arg(command)
            .arg("--store")
            .arg(path(store))
            .arg("--allow-write")
            .arg(path("witness"));
        culprit.args(rest.split_whitespace()).current_dir(path("tree/project/build"));
        culprit.env("CULPRIT_SANDBOX", self.kind).env("WITNESS", path("witness/wrecked"));
        if self.kind != "copies" {
            culprit.env("ELSEWHERE", path("tree/elsewhere"));
        }
        if is_root() {
            culprit
                .uid(USER)
                .gid(USER)
                .env("HOME", self.project.root())
                .env("PATH", "/usr/local/bin:/usr/bin:/bin");
        }
        text(&succeed(&mut culprit).stderr)
    }

    #[track_caller]
    fn assert_harmless(&self, command: &str, store: &str, rest: &str) {
        let before = survey(&self.project.path("tree"));
        let errors = self.culprit(command, store, rest);
        let after = survey(&self.project.path("tree"));
        let changed: Vec<_> = before
            .keys()
            .chain(after.keys())
            .filter(|it| before.get(*it) != after.get(*it))
            .collect();
        assert!(changed.is_empty(), "{command} changed {changed:#?}");
        let witness = self.project.path("witness/wrecked");
        fs::remove_file(witness).unwrap_or_else(|_| panic!("{command} wrecked nothing\n{errors}"));
        assert_eq!(
            errors.contains("absolute paths are unguarded"),
            self.kind == "copies",
            "{errors}"
        );
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Each entry's mode, links, time and contents.
fn survey(top: &Path) -> BTreeMap<PathBuf, ([i64; 4], Vec<u8>)> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(path) = waiting.pop() {
        let about = path.symlink_metadata().unwrap();
        let contents = if about.is_dir() {
            waiting.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            Vec::new()
        } else if let Ok(target) = fs::read_link(&path) {
            target.into_os_string().into_encoded_bytes()
        } else {
            fs::read(&path).unwrap_or_default()
        };
        let numbers =
            [about.mode().into(), about.nlink() as i64, about.mtime(), about.mtime_nsec()];
        found.insert(path, (numbers, contents));
    }
    found
}

fn nothing_changes(kind: &'static str) {
    let scene = Scene::new(kind);
    scene.assert_harmless("explore", "explored", "--inputs ../inputs --runs 30 -- ./vandal");
    scene.culprit("run", "cases", "--inputs ../inputs -- ./vandal");
    scene.assert_harmless("confirm", "cases", "");
    scene.culprit("run", "tests", "--ctest .");
    scene.assert_harmless("confirm", "tests", "");
}

#[test]
fn nothing_changes_under_namespaces() {
    nothing_changes("namespaces");
}

#[test]
fn nothing_changes_under_landlock() {
    nothing_changes("landlock");
}

#[test]
fn nothing_changes_with_private_copies() {
    nothing_changes("copies");
}

#[test]
fn without_a_sandbox_the_same_program_does_its_damage() {
    let scene = Scene::new("namespaces");
    scene.culprit("explore", "explored", "--no-sandbox --inputs ../inputs --runs 30 -- ./vandal");
    for folder in ["project/build", "project/beside", "elsewhere"] {
        assert!(!scene.project.path("tree").join(folder).join("removed").exists());
    }
}
