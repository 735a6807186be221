//! The instructions by which the runtime makes a predicate false or repairs its site.

use culprit_format::control::{Force, MAX_FORCES, rewrite};
use culprit_format::counters::{Cell, key_of_signed};
use culprit_format::sites::{Role, Shape};
use culprit_store::Change;

use crate::program::catalog::Site;
use crate::runs::counted::{Condition, CountedRuns};

/// The force, but for where it applies.
pub fn pattern(
    counted: &CountedRuns,
    Condition { predicate, threshold }: Condition,
    change: Option<Change>,
) -> Result<Force, &'static str> {
    let Site { table: site, forcible_copies: copies, .. } = counted.catalog.site_of(predicate);
    let outcomes = &counted.catalog.predicates[predicate as usize].table.outcomes;
    match (threshold.zip(counted.histogram(predicate)), &site.shape) {
        _ if copies.is_empty() => Err("a `light` build cannot be forced"),
        (Some((threshold, histogram)), _) => {
            let nearest =
                histogram.nearest_passing(threshold).ok_or("no passing run had another value")?;
            let [far, near] = [0, threshold - 1].map(|key| counted.orient(predicate, key));
            let operand = counted.orient(predicate, nearest);
            Ok(Force { least: far.min(near), greatest: far.max(near), operand, ..Force::default() })
        }
        (_, Shape::Value { signed, .. }) => {
            let zero = if *signed { key_of_signed(0) } else { 0 };
            let (rewrite, operand) = match change {
                Some(Change::Increment) => (rewrite::ADD, 1),
                Some(Change::Decrement) => (rewrite::ADD, u64::MAX),
                Some(Change::Double) => (rewrite::DOUBLE, zero),
                Some(Change::Halve) => (rewrite::HALVE, zero),
                _ => return Err("it has no threshold"),
            };
            // No key lies between these ends, so every one is rewritten.
            Ok(Force { least: 1, greatest: 0, rewrite, operand, ..Force::default() })
        }
        _ if site.role != Role::Condition => {
            Err("it cannot be forced: no branch depends on it here")
        }
        (_, Shape::Switch { cases, .. }) if outcomes[0] as usize == cases.len() => {
            Err("it cannot be forced: a default has no one other edge")
        }
        _ => Ok(Force::default()),
    }
}

/// `pattern`, for these outcomes in every copy of the site.
pub fn forces(site: &Site, outcomes: &[u32], pattern: Force) -> Result<Vec<Force>, &'static str> {
    if site.forcible_copies.len() * outcomes.len() > MAX_FORCES {
        return Err("it cannot be forced: too many files hold a copy of it");
    }
    let forces = site.forcible_copies.iter().flat_map(|copy| {
        outcomes.iter().map(move |&outcome| {
            let offset = u64::from(copy.offset) + u64::from(outcome) * size_of::<Cell>() as u64;
            Force { unit: copy.unit.0, offset, ..pattern }
        })
    });
    Ok(forces.collect())
}
