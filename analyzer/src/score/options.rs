//! The choices that a caller has in ranking.

use culprit_format::sites::PredicateId;

use crate::bugs::falloff::Falloff;
use crate::program::changes::ChangedLines;
use crate::score::metric::Metric;
use crate::score::model::Model;

/// How to rank.
#[derive(Clone, Debug)]
pub struct Options {
    /// What orders the predicates.
    pub metric: Metric,
    /// How many predicates to list; 0 lists every one that was ever true.
    pub top: usize,
    /// Predicates to list wherever they rank.
    pub include: Vec<PredicateId>,
    /// How much distance from the crash counts.
    pub falloff: Falloff,
}

/// [`Options`], and what the caller knows about the code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    pub options: Options,
    pub model: Model,
    /// The lines to mark and favour.
    pub changes: Option<ChangedLines>,
}

impl From<Options> for Request {
    fn from(options: Options) -> Self {
        Self { options, ..Self::default() }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metric: Metric::default(),
            top: 10,
            include: Vec::new(),
            falloff: Falloff::default(),
        }
    }
}
