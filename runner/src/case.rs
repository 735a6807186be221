//! A case with all that is needed to run it.

use culprit_store::Case;

use crate::Job;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NamedCase {
    pub name: String,
    pub case: Case,
    /// The contents of `case.input`.
    pub input: Option<Vec<u8>>,
    /// Whether the file that `case.input` names still has those contents.
    pub on_disk: bool,
}

impl NamedCase {
    pub fn job(&self) -> Job<'_> {
        let job = Job::new(&self.name, &self.case);
        Job { input: self.input.as_deref(), on_disk: self.on_disk, ..job }
    }
}
