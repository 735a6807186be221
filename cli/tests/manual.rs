//! The manual's commands, run as they are printed.

mod support;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use support::{CULPRIT, Project, repository, succeed, text};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

/// The README and every page of the manual.
fn pages() -> Vec<PathBuf> {
    let folders = ["docs/guide", "docs/reference"].map(|folder| repository().join(folder));
    let entries = folders.iter().flat_map(|folder| folder.read_dir().unwrap());
    entries.map(|entry| entry.unwrap().path()).chain([repository().join("README.md")]).collect()
}

/// Runs, in the project, the page's first shell block that holds `words`. Returns what it prints.
fn follow(project: &Project, name: &str, words: &str) -> String {
    let page = page(name);
    let mut blocks = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let block = blocks.find(|block| block.contains(words)).unwrap();
    let binaries = Path::new(CULPRIT).parent().unwrap().display();
    let path = format!("{binaries}:{}", env::var("PATH").unwrap());
    text(&succeed(project.command("bash").args(["-ec", block]).env("PATH", path)).stdout)
}

fn in_copy_of(folder: &str) -> Project {
    let project = Project::new();
    project.copy(folder);
    project
}

#[test]
fn the_readme_ends_in_the_diagnosis_that_it_shows() {
    let project = in_copy_of("test-programs/demo");
    fs::create_dir(project.path("test-programs")).unwrap();
    std::os::unix::fs::symlink("..", project.path("test-programs/demo")).unwrap();
    let report = follow(&project, "README.md", "culprit diagnose");
    let readme = page("README.md");
    let line = |start: &str| readme.lines().find(|line| line.starts_with(start)).unwrap();
    // How sure it sounds varies with the inputs that it makes up.
    let headline = line("Look at ").trim_start_matches("Look at ");
    for shown in [headline, line("    >  "), line("       + ")] {
        assert!(report.contains(shown), "{shown}\nis not in\n{report}");
    }
    let stack = &project.json("rank")["bugs"][0]["stack"];
    for (depth, frame) in stack.as_array().unwrap().iter().enumerate() {
        let shown = line(&format!("#{depth} "));
        assert!(shown.ends_with(&format!("todo.c:{}", frame["line"])), "{shown} is not {frame}");
    }
}

#[test]
fn why_prints_the_steps_that_the_guide_shows() {
    let (project, guide) = (in_copy_of("test-programs/interpreter"), "docs/guide/crash.md");
    let chain = follow(&project, guide, "culprit why --inputs");
    let page = page(guide);
    let shown = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    for passage in shown.split("...\n") {
        assert!(chain.contains(passage), "{passage}\nis not in\n{chain}");
    }
    let answers = follow(&project, guide, "culprit values");
    assert!(answers.contains("6 visits") && answers.contains("`target` is NULL"), "{answers}");
}

#[test]
fn one_crash_step_by_step_then_a_page_then_tables_then_a_focused_build() {
    let project = in_copy_of("test-programs/interpreter");
    project.run("cc -O1 calc.c -o calc");
    assert!(follow(&project, "docs/guide/crash.md", "culprit explore").contains("calc.c:184"));
    follow(&project, "docs/guide/report.md", "--format html");
    assert!(fs::read_to_string(project.path("report.html")).unwrap().contains("calc.c"));
    follow(&project, "docs/guide/stores.md", "culprit export");
    assert!(project.path("tables").read_dir().unwrap().count() > 0);
    follow(&project, "docs/guide/build.md", "culprit focus");
    assert!(project.run("sites prog").lines().count() < project.run("sites calc").lines().count());
}

#[test]
fn the_walk_throughs_of_suites_name_their_source_files() {
    for (folder, name, words, file) in [
        ("arguments", "docs/guide/tests.md", "--cases", "columns.c:"),
        ("ctest-project", "docs/guide/tests.md", "--ctest", "version.c:"),
        ("unit-tests", "docs/guide/tests.md", "-lcmocka", "calendar.c:"),
    ] {
        let report = follow(&in_copy_of(&format!("test-programs/{folder}")), name, words);
        assert!(report.contains(file), "{report}");
    }
}

/// Checks that what a command printed holds the page's `nth` block of output, however its lines are broken.
fn assert_shows(name: &str, nth: usize, printed: &str) {
    let page = page(name);
    let shown = page.split("```text\n").nth(nth + 1).unwrap().split("```").next().unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for passage in shown.split("...\n") {
        assert!(words(printed).contains(&words(passage)), "{passage}\nis not in\n{printed}");
    }
}

/// Checks that a report on the project's store has the fault among its first three lines.
fn assert_ranks_fault(project: &Project, file: &str) {
    let source = fs::read_to_string(project.path(file)).unwrap();
    let fault = source.lines().position(|line| line.contains("/* fault")).unwrap() + 1;
    let report = project.json("rank");
    let mut leading = report["lines"].as_array().unwrap().iter().take(3);
    assert!(leading.any(|it| it["line"] == fault), "{}", project.run("rank"));
}

#[test]
fn a_regression_is_found_from_the_right_output_and_from_the_old_build() {
    let (project, guide) = (in_copy_of("test-programs/regression"), "docs/guide/regression.md");
    follow(&project, guide, "git apply");
    assert_shows(guide, 0, &follow(&project, guide, "culprit why"));
    follow(&project, guide, "diagnose --expect");
    assert_ranks_fault(&project, "postage.c");
    assert_shows(guide, 1, &follow(&project, guide, "--good"));
    assert_ranks_fault(&project, "postage.c");
}

#[test]
fn a_hang_is_noticed_with_no_flag_and_its_loop_is_explained() {
    let (project, guide) = (in_copy_of("test-programs/hang"), "docs/guide/hang.md");
    assert_shows(guide, 0, &follow(&project, guide, "culprit why"));
    follow(&project, guide, "culprit diagnose");
    assert_ranks_fault(&project, "fields.c");
}

#[test]
fn a_leak_is_noticed_with_no_flag_and_its_last_pointer_is_named() {
    let (project, guide) = (in_copy_of("test-programs/leak"), "docs/guide/leak.md");
    assert_shows(guide, 0, &follow(&project, guide, "culprit why"));
    follow(&project, guide, "culprit diagnose");
    assert_ranks_fault(&project, "settings.c");
}

#[test]
fn a_red_test_ends_in_the_chain_that_the_guide_shows() {
    let guide = "docs/guide/tests.md";
    let project = in_copy_of("test-programs/red-test");
    assert_shows(guide, 0, &follow(&project, guide, "--test Queue.WrapsAround"));
    assert_ranks_fault(&project, "queue.c");
}

#[test]
fn every_command_and_option_that_a_page_names_exists() {
    let project = Project::new();
    let mut helps = HashMap::new();
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let spans = page.lines().flat_map(|line| line.split(['`', '|', '#']));
        for span in spans.filter_map(|span| span.strip_prefix("culprit ")) {
            let mut words = span.split_whitespace().take_while(|word| *word != "--");
            let command = words.next().unwrap();
            if ["cc", "c++", "COMMAND"].contains(&command) || command.starts_with('-') {
                continue;
            }
            let help = helps
                .entry(command.to_owned())
                .or_insert_with(|| project.run(&format!("{command} --help")));
            for option in words.filter(|word| word.starts_with("--")) {
                assert!(help.contains(option), "{}: culprit {span}", path.display());
            }
        }
    }
    assert!(helps.len() > 10, "{:?}", helps.keys());
}

/// The name by which a link reaches a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&it| it.is_alphanumeric() || "-_".contains(it)).collect()
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let links = page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            if !heading.is_empty() {
                let target = fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|it| anchor(it) == heading), "{}: {link}", path.display());
            }
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = page("README.md");
    for path in pages().iter().filter(|path| !path.ends_with("README.md")) {
        let name = path.strip_prefix(repository()).unwrap().display();
        assert!(readme.contains(&format!("]({name})")), "{name}");
    }
}
