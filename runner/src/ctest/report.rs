//! The verdict in what `ctest` printed.

use culprit_store::{Ending, FailureRule, Judgement, Outcome, Record, Run};

use crate::framework_output::complaint;
use crate::{Error, Result};

/// What `ctest` says, and still exits with 0, when its pattern matches nothing.
const NO_TESTS: &str = "No tests were found";
const FAILED_FIXTURES: &str = "Failed test dependencies: ";
/// Its last words after any failure, which explain none.
const CLOSING_ERROR: &str = "Errors while running CTest";

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// A signal ended it.
    Exception,
    TimedOut,
    /// By its status, by a pattern, or by passing against `WILL_FAIL`.
    Failed,
    /// It could not be started. CTest counts that as a failure.
    NotRun,
    /// Skipped, disabled or gone.
    Skipped,
    Passed,
}

/// The first that a result holds decides.
const RESULTS: [(&str, Verdict); 8] = [
    ("***Failed", Verdict::Failed),
    ("***Skipped", Verdict::Skipped),
    ("***Timeout", Verdict::TimedOut),
    ("***Exception", Verdict::Exception),
    ("***Not Run (Disabled)", Verdict::Skipped),
    ("***Not Run", Verdict::NotRun),
    ("***", Verdict::Failed),
    ("Passed", Verdict::Passed),
];

pub struct Report {
    verdict: Verdict,
    /// One clause on why the test did not pass.
    reason: String,
    /// What the test printed, if it failed.
    pub output: String,
    /// The worst verdict of the other tests of the same command, such as fixtures.
    others: Verdict,
}

impl Report {
    pub fn read(test: &str, stdout: &[u8], stderr: &[u8]) -> Result<Self> {
        let [output, errors] = [stdout, stderr].map(String::from_utf8_lossy);
        let (mut own, mut others) = (Vec::new(), Verdict::Passed);
        let (mut own_output, mut is_own) = (String::new(), false);
        for line in output.split_inclusive('\n') {
            let Some(entry) = entry_in(line) else {
                own_output.extend(is_own.then_some(line));
                continue;
            };
            let result = entry.strip_prefix(test).and_then(|rest| rest.strip_prefix(" .."));
            is_own = result.is_some();
            match result {
                Some(result) => own.push(result.trim_start_matches('.').trim()),
                None => others = others.min(verdict_of(entry).unwrap_or(Verdict::Passed)),
            }
        }
        // A failing test's own output may look like a result, so the worst counts.
        let results = own.iter().filter_map(|&result| Some((verdict_of(result)?, result)));
        let (verdict, reason) = match (results.min(), own.first()) {
            (None, Some(&result)) => {
                return Err(Error::Ctest { subject: test.into(), answer: result.into() });
            }
            (None, None) if errors.contains(NO_TESTS) || output.lines().any(is_summary) => {
                (Verdict::Skipped, "CTest no longer has this test".into())
            }
            (None, None) | (Some((Verdict::NotRun, _)), _) => {
                (Verdict::NotRun, format!("CTest could not run it{}", obstacle(&output, &errors)))
            }
            (Some((verdict, result)), _) => (verdict, format!("CTest says {}", wording(result))),
        };
        Ok(Self { verdict, reason, output: own_output, others })
    }

    /// Drops the records that can only be of the tests that ran with this one.
    pub fn sift(&self, records: &mut Vec<Record>) {
        let has_report = ["Sanitizer", "runtime error"].iter().any(|it| self.output.contains(it));
        records.retain(|record| match record.run.ending {
            _ if self.verdict == Verdict::NotRun => false,
            // A pass would excuse them.
            Ending::Exit(1..) | Ending::Marked { failed: true }
                if self.verdict == Verdict::Passed =>
            {
                self.others > Verdict::Failed
            }
            Ending::Signal(_) => {
                self.others != Verdict::Exception || self.verdict == Verdict::Exception
            }
            Ending::Sanitizer => self.others > Verdict::Failed || has_report,
            _ => true,
        });
    }

    /// Gives the verdict to the test's run, which ended as its processes did, and to the runs that
    /// it marked. Returns the reason for it, unless that would add nothing to the run.
    pub fn judge(self, run: &mut Run, marked: &mut [Record]) -> Option<String> {
        if self.verdict == Verdict::TimedOut {
            run.ending = Ending::Timeout;
        }
        run.judgement = match self.verdict {
            Verdict::Passed => Some(Judgement::Absolved),
            Verdict::Exception | Verdict::TimedOut | Verdict::Failed => Some(Judgement::Rejected),
            Verdict::Skipped => Some(Judgement::Skipped),
            Verdict::NotRun => None,
        };
        for Record { run: mark, .. } in marked {
            let outcome = FailureRule::default().judge(mark);
            let follows_test = match self.verdict {
                Verdict::Passed => outcome == Outcome::Failing,
                Verdict::Skipped => true,
                // It was open when the test ended.
                _ => outcome == Outcome::Excluded,
            };
            if follows_test {
                mark.judgement = run.judgement;
                if run.ending == Ending::Timeout {
                    mark.ending = Ending::Timeout;
                }
            }
        }
        let is_plain = self.verdict == Verdict::Passed || self.reason.ends_with("\"Failed\"");
        let said = complaint(&self.output).filter(|_| self.verdict == Verdict::Failed);
        said.or((!is_plain).then_some(self.reason)).filter(|_| run.crash.is_none())
    }
}

/// Whether CTest could not start the test of this run. That is a failure to CTest, but one that
/// says nothing of the program, so the run is left unfinished and unjudged.
pub fn did_not_run(run: &Run) -> bool {
    run.judgement.is_none() && run.ending == Ending::Unfinished && run.modules.is_empty()
}

/// The name and the result in a line such as `1/1 Test #3: parse ......***Failed    0.01 sec`.
fn entry_in(line: &str) -> Option<&str> {
    let (counts, entry) = line.split_once(": ")?;
    (counts.contains(" Test ") && counts.contains('#')).then_some(entry)
}

fn is_summary(line: &str) -> bool {
    line.contains("% tests passed")
}

fn verdict_of(result: &str) -> Option<Verdict> {
    RESULTS.into_iter().find(|(word, _)| result.contains(word)).map(|(_, verdict)| verdict)
}

/// A result without its stars and its time.
fn wording(result: &str) -> String {
    let result = result.replace("***", " ");
    let words: Vec<_> = result.split_whitespace().collect();
    let words = match &words[..] {
        [words @ .., _, "sec"] => words,
        words => words,
    };
    // The pattern follows, over several lines.
    let words = words.join(" ");
    format!("{:?}", words.split(" Regex=").next().unwrap_or_default().trim_end_matches([':', '.']))
}

/// Why a test was not started, after a colon.
fn obstacle(output: &str, errors: &str) -> String {
    match output.lines().rev().find_map(|line| line.strip_prefix(FAILED_FIXTURES)) {
        Some(fixtures) => format!(": its fixture failed ({fixtures})"),
        None => {
            let lines = errors.lines().map(str::trim).take_while(|line| *line != CLOSING_ERROR);
            let said: Vec<_> = lines.filter(|line| !line.is_empty()).take(3).collect();
            if said.is_empty() { String::new() } else { format!(": {}", said.join(" ")) }
        }
    }
}
