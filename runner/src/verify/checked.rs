//! What became of a stored run.

use culprit_store::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    Fixed,
    StillFailing,
    NewlyFailing,
    /// It still passes, with another output or exit status.
    Changed,
    /// It does not end the same way each time, or passes for a reason that need not be a fix.
    Unsure,
    StillPassing,
    /// The oracle declined to judge it, or it is a passing test that no longer runs.
    Skipped,
}

#[non_exhaustive]
pub struct Checked<'a> {
    /// For a marked test that is new, another run of the same command.
    pub before: &'a Run,
    /// The first try that failed, or else the first. It has the name to show.
    pub after: Run,
    pub standing: Standing,
    pub failed_before: bool,
    /// What a judge said of each run.
    pub reason_before: Option<String>,
    pub reason_after: Option<String>,
    /// One clause on why it has that standing, where the two runs do not show it.
    pub remark: Option<String>,
    pub tries: u32,
    pub failures: u32,
    /// Whether it failed, or nothing shows that its stored failure is gone.
    pub is_broken: bool,
    /// Whether the instrumented code that ran is the very build that was stored.
    pub is_same_build: bool,
    /// Whether it passed both times, and the store lacks the output to compare with.
    pub lacks_output: bool,
}

/// [`Standing`], without the doubts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Fixed,
    StillFailing,
    NewlyFailing,
    StillPassing,
    /// It could not be judged, or its passing shows nothing.
    Skipped,
}

/// The outline of a [`Checked`].
pub struct Replayed<'a> {
    pub before: &'a Run,
    pub after: Run,
    pub change: Change,
}

impl<'a> From<Checked<'a>> for Replayed<'a> {
    fn from(checked: Checked<'a>) -> Self {
        let Checked { before, after, standing, failed_before, failures, is_broken, .. } = checked;
        let change = match (failed_before, failures) {
            (true, 1..) => Change::StillFailing,
            (false, 1..) => Change::NewlyFailing,
            _ if is_broken || standing == Standing::Skipped => Change::Skipped,
            (true, 0) => Change::Fixed,
            (false, 0) => Change::StillPassing,
        };
        Self { before, after, change }
    }
}
