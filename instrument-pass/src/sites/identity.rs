//! Site ids, which stay the same from build to build and in both profiles.

use culprit_format::sites::{Shape, Test};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::candidate::Candidate;

/// Hands out the ids of one function. Every candidate must be asked about, wanted or not, so that
/// filters leave ordinals alone.
pub struct Identities<'a> {
    function: &'a str,
    /// A macro can put many alike sites at one column. Their ordinals tell them apart.
    counts: FxHashMap<u64, u64>,
}

impl<'a> Identities<'a> {
    pub fn new(function: &'a str) -> Self {
        Self { function, counts: FxHashMap::default() }
    }

    pub fn next(&mut self, file: &str, site: &Candidate) -> u64 {
        let operands = match &site.shape {
            Shape::Mark => ["", ""],
            Shape::Comparison { left, right, .. }
            | Shape::Test(Test::Relation { left, right, .. }) => [left.as_str(), right],
            Shape::Test(Test::Truth { holds: text, .. })
            | Shape::Switch { subject: text, .. }
            | Shape::Value { text, .. } => [text.as_str(), ""],
        };
        let place = format!("{}:{}:{}", site.location.line, site.location.column, site.role as u8);
        let key =
            [file, self.function, &place, site.kind.name(), operands[0], operands[1]].join("\0");
        let count = self.counts.entry(xxh3_64(key.as_bytes())).or_default();
        *count += 1;
        xxh3_64_with_seed(key.as_bytes(), *count)
    }
}
