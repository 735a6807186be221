//! The predicates that a site's outcomes decide, as C.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::relation::{Relation, Test};
use super::unit::{Shape, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PredicateId(pub u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub id: PredicateId,
    /// The outcomes in which it holds.
    pub outcomes: Vec<u32>,
    claim: Claim,
}

/// What tells a site's predicates apart. It is the same in both profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Claim {
    Relation(Relation),
    Truth(bool),
    Case(usize),
    Default,
    AtLeast,
    AtMost,
}

impl Site {
    /// The written condition comes first. A value site has `text >= N`, then `text <= N`, whose
    /// thresholds the analyzer fits.
    pub fn predicates(&self) -> Vec<Predicate> {
        let claims = match &self.shape {
            Shape::Mark => vec![],
            Shape::Test(Test::Truth { .. }) => {
                vec![(Claim::Truth(true), vec![1]), (Claim::Truth(false), vec![0])]
            }
            Shape::Test(Test::Relation { relation, .. }) => vec![
                (Claim::Relation(*relation), vec![1]),
                (Claim::Relation(relation.negated()), vec![0]),
            ],
            Shape::Comparison { written, .. } => {
                let mut relations: Vec<_> =
                    written.iter().flat_map(|r| [*r, r.negated()]).collect();
                for basic in [Relation::Less, Relation::Equal, Relation::Greater] {
                    if !relations.contains(&basic) {
                        relations.push(basic);
                    }
                }
                let claim = |r: Relation| (Claim::Relation(r), r.outcomes().to_vec());
                relations.into_iter().map(claim).collect()
            }
            Shape::Switch { cases, .. } => (0..cases.len())
                .map(Claim::Case)
                .chain([Claim::Default])
                .zip(0..)
                .map(|(claim, outcome)| (claim, vec![outcome]))
                .collect(),
            Shape::Value { .. } => vec![(Claim::AtLeast, vec![0]), (Claim::AtMost, vec![0])],
        };
        let predicate = |(claim, outcomes): (Claim, Vec<u32>)| Predicate {
            id: PredicateId(xxh3_64_with_seed(&claim.code().to_le_bytes(), self.id)),
            outcomes,
            claim,
        };
        claims.into_iter().map(predicate).collect()
    }
}

impl Claim {
    /// Part of every predicate's id, so these numbers never change.
    fn code(self) -> u64 {
        match self {
            Self::Relation(relation) => relation as u64,
            Self::Truth(holds) => 6 + u64::from(holds),
            Self::AtLeast => 8,
            Self::AtMost => 9,
            Self::Default => 10,
            Self::Case(index) => 11 + index as u64,
        }
    }
}

impl Predicate {
    /// The predicate as C. `site` is the site that it came from.
    pub fn text(&self, site: &Site) -> String {
        match (&site.shape, self.claim) {
            (
                Shape::Comparison { left, right, .. }
                | Shape::Test(Test::Relation { left, right, .. }),
                Claim::Relation(relation),
            ) => format!("{left} {} {right}", relation.symbol()),
            (Shape::Test(Test::Truth { holds, .. }), Claim::Truth(true)) => holds.clone(),
            (Shape::Test(Test::Truth { fails, .. }), _) => fails.clone(),
            (Shape::Switch { subject, cases }, Claim::Case(index)) => {
                format!("{subject} == {}", cases[index])
            }
            (Shape::Switch { subject, .. }, _) => format!("switch ({subject}) default"),
            (Shape::Value { text, .. }, Claim::AtLeast) => format!("{text} >= N"),
            (Shape::Value { text, .. }, _) => format!("{text} <= N"),
            _ => panic!("predicate {} is not of site {:016x}", self.id, site.id),
        }
    }

    /// The relation that it states, if it states one.
    pub fn relation(&self) -> Option<Relation> {
        match self.claim {
            Claim::Relation(relation) => Some(relation),
            Claim::Case(_) => Some(Relation::Equal),
            Claim::AtLeast => Some(Relation::GreaterOrEqual),
            Claim::AtMost => Some(Relation::LessOrEqual),
            Claim::Truth(_) | Claim::Default => None,
        }
    }
}

impl fmt::Display for PredicateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl core::str::FromStr for PredicateId {
    type Err = core::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}
