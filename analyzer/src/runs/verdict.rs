//! What forcing showed about a predicate.

use culprit_store::Trial;

/// What forcing a predicate false showed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Cause(Trial),
    Gate(Trial),
    Bystander(Trial),
    /// Why, as a clause: "it cannot be forced". `None` if nobody has tried.
    Untested(Option<String>),
}

impl Verdict {
    /// What happened under forcing, if it was tried.
    pub fn trial(&self) -> Option<Trial> {
        match self {
            Self::Cause(trial) | Self::Gate(trial) | Self::Bystander(trial) => Some(*trial),
            Self::Untested(_) => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Cause(_) => "cause",
            Self::Gate(_) => "gate",
            Self::Bystander(_) => "bystander",
            Self::Untested(_) => "untested",
        }
    }
}
