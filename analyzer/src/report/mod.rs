//! The analyzer's answer: one value from which every format is rendered.

pub(crate) mod assemble;
mod cases;
mod findings;
mod helps;
mod particulars;
mod phrases;
mod predicate_table;
mod reading_list;
mod reasons;
mod reproduction;
mod since;
mod specimens;
mod story;
mod tried_change;
mod value;
mod warnings;

pub use culprit_store::Trial;
pub use findings::{Account, Edit, Findings, Help, OtherCases, Specimen, Specimens, TriedChange};
pub use since::{Since, SuspectHunk};
pub use value::{
    Bug, Counts, Example, FoundRepair, Neighbours, RankedPredicate, Report, Reproduction, Suspect,
    ValueBin, ValueOrigin, ValueSpread,
};

pub use crate::program::source_version::SourceVersion;
pub use crate::runs::endings::RunCounts;
pub use crate::runs::verdict::Verdict;
pub use crate::score::confidence::Confidence;
