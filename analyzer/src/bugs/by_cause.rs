//! Splits the failures into bugs by what explains them.
//!
//! Failures start out grouped by how they crashed. A group is divided when conditions that each
//! all but guarantee failure cover it piece by piece, and come before anything that covers it
//! whole: one crash site, two causes. Groups are joined when one condition explains them together
//! as well, and as early, as others do apart: one cause, two crash sites.

use culprit_store::{Bits, Origin};
use rayon::prelude::*;

use crate::runs::counted::{Cohort, Condition, CountedRuns, Measure};
use crate::runs::split::Split;

/// More groups than this are not compared pair by pair; the smallest stay as they are.
const MOST_COMPARED: usize = 48;
const MOST_CAUSES_AT_ONE_SITE: usize = 4;
/// The failure rate from which a condition counts as a cause in its own right.
const SUFFICIENT: f64 = 0.95;
/// Explanations within this share of a cohort's uncertainty are as good as each other.
const AS_GOOD: f64 = 0.1;
/// How many equally good conditions are searched for the earliest.
const MOST_RIVALS: usize = 256;
/// The log of the chance below which a piece is believed, after allowing for the search.
const BELIEVED: f64 = -7.0;

/// The cohorts of the bugs, the most failures first.
pub fn split(counted: &CountedRuns) -> Vec<Cohort> {
    let splitter = Splitter { counted, price: counted.log_choices() };
    let failures = &counted.endings.failures;
    let (mut groups, mut start) = (Vec::new(), 0);
    for alike in failures.chunk_by(|a, b| a.signature == b.signature) {
        let range = start..start + alike.len();
        start = range.end;
        let members = Bits::from_fn(failures.len(), |index| range.contains(&index));
        for group in related_tests(counted, members).into_iter().map(|it| splitter.group(it)) {
            groups.extend(splitter.divide(&group).unwrap_or_else(|| vec![group]));
        }
    }
    let by_size = |a: &Group, b: &Group| b.cohort.all.failing.total_cmp(&a.cohort.all.failing);
    groups.sort_by(by_size);
    let smallest = groups.split_off(groups.len().min(MOST_COMPARED));
    let mut groups = splitter.join(groups);
    groups.extend(smallest);
    groups.sort_by(by_size);
    groups.into_iter().map(|group| group.cohort).collect()
}

/// Tests are too few to be told apart by counts, but those with no code in common share no fault.
fn related_tests(counted: &CountedRuns, members: Bits) -> Vec<Bits> {
    if !members.iter().all(|index| counted.endings.failures[index].record.run.is_test()) {
        return vec![members];
    }
    let mut families: Vec<Bits> = Vec::new();
    for function in counted.catalog.functions.iter().filter(|function| !function.is_test) {
        let Some(mut family) = counted.failures_having(function.entered).cloned() else { continue };
        family.intersect(&members);
        let kin: Vec<_> = families.extract_if(.., |it| it.count_within(&family) > 0).collect();
        kin.iter().for_each(|other| family.unite(other));
        families.extend((!family.is_empty()).then_some(family));
    }
    let mut rest = members;
    families.iter().for_each(|family| rest.subtract(family));
    families.extend((!rest.is_empty()).then_some(rest));
    families
}

struct Splitter<'a> {
    counted: &'a CountedRuns<'a>,
    /// The nats that it takes to name a condition.
    price: f64,
}

/// Failures, with the conditions that held in all of them.
struct Group {
    cohort: Cohort,
    /// By ascending predicate, each with the passing runs in which it held too.
    necessary: Vec<(Condition, u64)>,
    /// The nats left to say which runs these are, once the best condition is named.
    cost: f64,
}

impl Splitter<'_> {
    fn group(&self, members: Bits) -> Group {
        let necessary = (self.counted.candidates.par_iter())
            .filter_map(|&predicate| self.counted.necessary(predicate, &members))
            .map(|condition| (condition, self.counted.count(condition).passing))
            .collect();
        self.explained(self.counted.cohort(members), necessary)
    }

    fn explained(&self, cohort: Cohort, necessary: Vec<(Condition, u64)>) -> Group {
        let best = necessary.iter().map(|&(_, passing)| passing).min();
        let named = best.map_or(f64::INFINITY, |passing| leftover(&cohort, passing) + self.price);
        Group { cost: named.min(cohort.all.uncertainty()), cohort, necessary }
    }

    fn union(&self, a: &Group, b: &Group) -> Group {
        let mut others = b.necessary.iter().peekable();
        let shared = a.necessary.iter().filter_map(|&ours| {
            while others.next_if(|theirs| theirs.0.predicate < ours.0.predicate).is_some() {}
            let &theirs = others.next_if(|theirs| theirs.0.predicate == ours.0.predicate)?;
            Some(if theirs.0.threshold < ours.0.threshold { theirs } else { ours })
        });
        let mut members = a.cohort.members.clone();
        members.unite(&b.cohort.members);
        self.explained(self.counted.cohort(members), shared.collect())
    }

    /// How long before the end of `during`'s runs the first of a group's best explanations held.
    fn onset(&self, group: &Group, during: &Cohort) -> Option<f64> {
        let limit = group.cost - self.price + AS_GOOD * group.cohort.all.uncertainty();
        let rivals = group
            .necessary
            .iter()
            .filter(|(_, passing)| leftover(&group.cohort, *passing) <= limit);
        rivals
            .take(MOST_RIVALS)
            .filter_map(|&(condition, _)| self.first_age(condition, during))
            .reduce(f64::max)
    }

    fn first_age(&self, condition: Condition, during: &Cohort) -> Option<f64> {
        self.counted.age(during, |failure| self.counted.times(condition, failure))
    }

    /// Whether something that held in the whole group all but guarantees failure, beyond luck.
    fn is_self_sufficient(&self, group: &Group) -> bool {
        group.necessary.iter().map(|&(_, passing)| passing).min().is_some_and(|passing| {
            let holds = Split { failing: group.cohort.all.failing, passing: passing as f64 };
            holds.failure_rate() >= SUFFICIENT
                && self.counted.log_chance(holds, &group.cohort) + self.price < BELIEVED
        })
    }

    /// Whether `part` has a cause of its own, which comes before what it shares with `whole`.
    fn stands_alone(&self, part: &Group, whole: &Group) -> bool {
        self.is_self_sufficient(part)
            && (!self.is_self_sufficient(whole)
                || self.onset(part, &part.cohort) > self.onset(whole, &part.cohort))
    }

    /// Takes the best sufficient condition, sets aside the runs it explains, and repeats.
    fn divide(&self, whole: &Group) -> Option<Vec<Group>> {
        let mut rest = whole.cohort.members.clone();
        let mut parts = Vec::new();
        while !rest.is_empty() {
            if parts.len() == MOST_CAUSES_AT_ONE_SITE {
                return None;
            }
            let mut members = self.counted.failures_where(self.best_piece(whole, &rest)?);
            members.intersect(&rest);
            rest.subtract(&members);
            parts.push(self.group(members));
        }
        // Made-up inputs reach one fault by many ways, so the user's own must show each cause.
        let has_own = |group: &&Group| {
            let origin = |index: usize| self.counted.endings.failures[index].record.run.origin;
            group.cohort.members.iter().any(|index| origin(index) != Origin::Explored)
        };
        let is_shown = !has_own(&whole) || parts.iter().filter(has_own).count() > 1;
        (parts.len() > 1 && is_shown && parts.iter().all(|part| self.stands_alone(part, whole)))
            .then_some(parts)
    }

    /// The sufficient condition that explains most of `rest`, and is not simply true of `whole`.
    fn best_piece(&self, whole: &Group, rest: &Bits) -> Option<Condition> {
        let cohort = self.counted.cohort(rest.clone());
        let size = whole.cohort.members.count();
        let pieces = self.counted.candidates.par_iter().filter_map(|&predicate| {
            let measure = self.counted.measure(predicate, &cohort)?;
            if measure.holds.failure_rate() < SUFFICIENT {
                return None;
            }
            let failures = self.counted.failures_where(measure.condition);
            // A threshold can cut any group in two, so one that holds throughout at a lower level
            // describes no piece.
            let throughout =
                self.counted.necessary(predicate, &whole.cohort.members).is_some_and(|lower| {
                    let passing = self.counted.count(lower).passing as f64;
                    Split { passing, ..whole.cohort.all }.failure_rate() >= SUFFICIENT
                });
            (!throughout && failures.count_within(&whole.cohort.members) < size).then_some(measure)
        });
        let order = |a: &Measure, b: &Measure| {
            a.information
                .total_cmp(&b.information)
                .then(b.condition.predicate.cmp(&a.condition.predicate))
        };
        pieces.max_by(order).map(|measure| measure.condition)
    }

    /// The nats saved by explaining two groups as one, if they are one.
    fn saving(&self, a: &Group, b: &Group) -> Option<f64> {
        let union = self.union(a, b);
        let smaller = a.cohort.all.uncertainty().min(b.cohort.all.uncertainty());
        let saving = a.cost + b.cost + AS_GOOD * smaller - union.cost;
        let explains = union.cost < (1.0 - AS_GOOD) * union.cohort.all.uncertainty();
        (explains
            && saving > 0.0
            && !(self.stands_alone(a, &union) && self.stands_alone(b, &union)))
        .then_some(saving)
    }

    /// Joins each group, largest first, to the earlier one with which it saves most.
    fn join(&self, groups: Vec<Group>) -> Vec<Group> {
        let mut joined: Vec<Group> = Vec::new();
        for mut group in groups {
            loop {
                let savings = joined.par_iter().enumerate();
                let savings =
                    savings.filter_map(|(index, other)| Some((self.saving(other, &group)?, index)));
                let best = savings.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
                let Some((_, index)) = best else { break };
                group = self.union(&joined.remove(index), &group);
            }
            joined.push(group);
        }
        joined
    }
}

/// The nats left to pick a cohort out from the passing runs that share a condition with it.
fn leftover(cohort: &Cohort, passing: u64) -> f64 {
    Split { failing: cohort.all.failing, passing: passing as f64 }.uncertainty()
}
