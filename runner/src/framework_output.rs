//! What a test framework printed about the tests that it ran.

use culprit_store::{Ending, Judgement};

const COMPLAINT_CHARACTERS: usize = 200;
/// GoogleTest's and cmocka's.
const FAILED_TAG: &str = "[  FAILED  ]";
const SKIPPED_TAG: &str = "[  SKIPPED ]";

/// The verdict on a run of tests that ended so, with the reason for it. `succeeded` is whether the
/// program itself exited with 0. `None` if the ending speaks for itself.
pub fn judge(
    ending: Ending,
    succeeded: bool,
    stdout: &[u8],
    stderr: &[u8],
) -> Option<(Judgement, Option<String>)> {
    let output = String::from_utf8_lossy(stdout);
    // Many a `main` drops the framework's result.
    let passed = succeeded && !output.lines().any(tells_of_failure);
    match ending {
        // A child was meant to die, as in a death test.
        Ending::Signal(_) if passed => Some((Judgement::Absolved, None)),
        Ending::Exit(_)
            if output.lines().any(tells_of_skipping) && !output.lines().any(tells_of_failure) =>
        {
            Some((Judgement::Skipped, Some("its framework skipped it".into())))
        }
        Ending::Exit(_) if passed => Some((Judgement::Accepted, None)),
        Ending::Exit(_) => {
            let said = complaint(&output).or_else(|| complaint(&String::from_utf8_lossy(stderr)));
            Some((Judgement::Rejected, said))
        }
        _ => None,
    }
}

fn tells_of_failure(line: &str) -> bool {
    let words: Vec<_> = line.split([' ', ',']).filter(|word| !word.is_empty()).take(8).collect();
    match words[..] {
        [_, "Tests", failures, "Failures", _, "Ignored"] => failures != "0",
        [_, "Checks:", _, "Failures:", failures, "Errors:", errors] => {
            [failures, errors] != ["0"; 2]
        }
        _ => line.starts_with(FAILED_TAG),
    }
}

fn tells_of_skipping(line: &str) -> bool {
    line.starts_with(SKIPPED_TAG)
        || line.trim_end() == "1 Tests 0 Failures 1 Ignored"
        || line.trim_end() == "test cases: 1 | 1 skipped"
}

/// The first complaint about a test, on one line. It starts with its place, if it has one.
pub fn complaint(output: &str) -> Option<String> {
    let lines: Vec<_> = output.lines().map(str::trim).collect();
    let said = (0..lines.len()).find_map(|index| complaint_at(&lines[index..]))?;
    let said = said.replace(char::is_control, " ");
    let words: Vec<_> = said.split_whitespace().collect();
    Some(words.join(" ").chars().take(COMPLAINT_CHARACTERS).collect())
}

fn complaint_at(lines: &[&str]) -> Option<String> {
    let (first, rest) = lines.split_first()?;
    // GoogleTest and Catch2.
    if let Some(place) = first.strip_suffix(": Failure").or(first.strip_suffix(": FAILED:")) {
        let goes_on = |line: &&&str| {
            !line.is_empty() && !line.starts_with("[ ") && !line.ends_with(": Failure")
        };
        let details: Vec<_> = rest.iter().take_while(goes_on).copied().collect();
        let place = if place == "unknown file" { String::new() } else { format!("{place}: ") };
        return Some(place + &details.join(" "));
    }
    // cmocka.
    if let Some(problem) = first.strip_prefix("[  ERROR   ] --- ") {
        let place = rest.first().and_then(|line| line.strip_prefix("[   LINE   ] --- "));
        let place = place.and_then(|line| line.split_once(" error:")).map_or("", |(it, _)| it);
        return Some(format!("{place} {problem}"));
    }
    // Unity has the test's name after the place, and Check has three more fields.
    let [file, line, third, fourth] = first.splitn(4, ':').collect::<Vec<_>>()[..] else {
        return None;
    };
    let problem = match third {
        "F" | "E" => fourth.splitn(4, ':').nth(3)?,
        _ => fourth.strip_prefix("FAIL")?.trim_start_matches(':'),
    };
    line.parse::<u32>().is_ok().then(|| format!("{file}:{line}: {problem}"))
}

/// The line that a [`complaint`] is about.
pub fn line_of(complaint: &str) -> Option<u32> {
    complaint.split_once(": ")?.0.rsplit_once(':')?.1.parse().ok()
}
