//! The terminal report, and sources as they are found.

mod example;

use std::fs;

use culprit_analyzer::report::{Confidence, Help, Verdict};
use example::{Example, SOURCE};

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_bug_is_told_as_a_story() {
    insta::assert_snapshot!(Example::new().text());
}

#[test]
fn a_traced_bug_is_told_on_one_screen() {
    let example = Example::new();
    insta::assert_snapshot!(example.brief(&example.findings()));
}

#[test]
fn no_bug_takes_more_than_45_lines_however_much_there_is_to_say() {
    let example = Example::with_source(&format!("{}a.c", "folder/".repeat(6)), SOURCE.as_bytes());
    let (mut findings, words) = (example.findings(), "and so on ".repeat(60));
    findings.report.warnings = vec![words.clone(); 4];
    let account = &mut findings.accounts[0];
    (account.probability, account.helps) = (0.1, vec![Help::Sanitizer, Help::PassingInputs]);
    account.inputs = vec![words.clone(); 500];
    account.experiment.as_mut().unwrap().doubts.push(words.clone());
    account.steps.resize(25, account.steps[1].clone());
    account.steps.iter_mut().for_each(|step| step.deed += &words);
    account.lines.iter_mut().for_each(|line| line.reason += &words);
    let text = example.brief(&findings);
    let (bug, _) = text.split_once("\nwarning: ").unwrap();
    assert!(bug.lines().count() <= 45, "{text}");
    for row in ["why", "odds", "chain", "tried", "input", "or 2", "help", "debug"] {
        assert!(bug.contains(&format!("\n{row:>5}  ")), "no {row} in\n{text}");
    }
}

#[test]
fn weak_evidence_is_called_weak() {
    let mut example = Example::new();
    example.report.bugs[0].confidence = Confidence::Weak;
    example.report.predicates[0].verdict = Verdict::Untested(None);
    let text = unwrapped(&example.text());
    assert!(
        text.contains("weak lead: `len >= 257`") && text.contains("evidence is weak"),
        "{text}"
    );
    assert!(!text.contains("cause"), "{text}");
}

#[test]
fn without_a_finding_none_is_claimed() {
    let mut example = Example::new();
    let bug = &mut example.report.bugs[0];
    (bug.confidence, bug.predicates, bug.origins) = (Confidence::None, vec![], vec![]);
    let text = example.text();
    assert!(text.contains("no finding") && text.contains("./frames ./inputs/0042"), "{text}");
    assert!(text.contains("Unsure") && !text.contains("Look at"), "{text}");
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let clean = Example::new().text();
    for source in
        [SOURCE.replace('\n', "\r\n"), SOURCE.replace('\n', "\r"), format!("\u{feff}{SOURCE}")]
    {
        assert_eq!(Example::with_source("src/frames.c", source.as_bytes()).text(), clean);
    }
}

#[test]
fn the_underline_stays_under_its_code_after_tabs_latin_1_and_wide_characters() {
    // Each takes the 17 bytes before `payload`, and the given number of columns.
    let starts: [(&[u8], usize); 3] = [
        (b"\t\t\t\tmemcpy(text, ", 4 + 13),
        (b"/**/memcpy(t\xe9xt, ", 17),
        ("/**/memcpy(字t, ".as_bytes(), 16),
    ];
    for (start, columns) in starts {
        let (before, after) = SOURCE.split_once("    memcpy(text, ").unwrap();
        let mut example =
            Example::with_source("a b.c", &[before.as_bytes(), start, after.as_bytes()].concat());
        example.report.bugs.clear();
        let text = example.text();
        let underline = format!("| {}^^^\n", " ".repeat(columns + "payload, ".len()));
        assert!(text.contains(&underline), "{text}");
    }
}

#[test]
fn an_edited_file_is_named_and_none_of_it_is_shown() {
    let example = Example::new();
    fs::write(&example.report.files[0].absolute, format!("/* new */\n{SOURCE}")).unwrap();
    for report in [unwrapped(&example.text()), example.html()] {
        assert!(report.contains("frames.c: edited since the build"), "{report}");
        assert!(!report.contains("char text") && !report.contains("memcpy"), "{report}");
    }
}

#[test]
fn a_moved_file_is_missing_until_it_is_remapped() {
    let example = Example::new();
    let (clean, root) = (example.text(), example.folder.path());
    fs::rename(root.join("src"), root.join("moved here")).unwrap();
    let text = unwrapped(&example.text());
    assert!(text.contains("not found") && text.contains("--remap-source"), "{text}");
    assert!(text.contains("src/frames.c:3") && !text.contains("memcpy"), "{text}");

    for old in [root.join("src"), "src".into()] {
        let remap = format!("{}=moved here", old.display()).parse().unwrap();
        assert_eq!(culprit_report::text(&example.report, &example.context(&[remap]), false), clean);
    }
}

#[test]
fn long_and_deep_lines_are_cut_to_80_columns_around_the_condition() {
    let padding = format!("{}{}", " ".repeat(90), "x = y; ".repeat(30));
    let line = format!("{padding}    memcpy(text, payload, len); {}", "f(); ".repeat(40));
    let source = SOURCE.replace("    memcpy(text, payload, len);", &line);
    let mut example = Example::with_source("src/frames.c", source.as_bytes());
    example.report.predicates[0].location.column += padding.len() as u32;
    example.report.warnings.push("a warning that goes on ".repeat(9));
    let text = example.text();
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    let lines: Vec<_> = text.lines().collect();
    let pair = lines.windows(2).find(|pair| pair[1].contains("^^^")).unwrap();
    assert_eq!(pair[0].find("len)"), pair[1].find("^^^"), "{text}");
}

#[test]
fn control_characters_in_names_and_source_never_reach_the_terminal() {
    let source = SOURCE.replace("len);", "len); /* \x1b]0;title\x07 \u{202e} \u{9b} */");
    let mut example = Example::with_source("a\x1b[2J\n.c", source.as_bytes());
    example.report.warnings.push("skipped \x1b[31m.dump".into());
    example.report.predicates[0].text = "c == '\x08'".into();
    example.report.bugs[0].example.reproduction.as_mut().unwrap().command.push("\r\x1b[H".into());
    let text = example.text();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'), "{text:?}");
    assert!(text.contains(r"a\x1b[2J\x0a.c:3") && text.contains(r"\x1b]0;title\x07"), "{text}");
}
