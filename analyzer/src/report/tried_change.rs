//! The one experiment that a report shows for a bug, as an edit of the source.

use culprit_format::sites::{Relation, Role, Shape, Test};
use culprit_store::{Change, EditKind, Location, Trial};

use crate::program::catalog::Line;
use crate::report::findings::{Edit, TriedChange};
use crate::report::phrases::{describe_edit, describe_repair};
use crate::report::reasons::limited_reach;
use crate::report::value::Suspect;
use crate::runs::counted::{Condition, CountedRuns};
use crate::runs::repair::Repair;
use crate::runs::verdict::Verdict;
use crate::score::ranked_bug::RankedBug;

const LEADING_LINES: usize = 3;

/// The first line's. Or else the next lines', where one with witnesses goes before one without.
pub fn best(ranked: &RankedBug, lines: &[Suspect]) -> Option<TriedChange> {
    let on = |Suspect { location, .. }: &Suspect| {
        [edited, repaired, forced, repaired_once]
            .into_iter()
            .find_map(|find| find(ranked, location))
    };
    let others = lines.iter().take(LEADING_LINES).skip(1).filter_map(on);
    on(lines.first()?).or_else(|| others.min_by_key(|it| it.trial.passing_tried + it.spared == 0))
}

fn is_at(counted: &CountedRuns, predicate: u32, location: &Location) -> bool {
    is_line(counted, counted.catalog.site_of(predicate).line, location)
}

fn is_line(counted: &CountedRuns, line: Line, location: &Location) -> bool {
    line.number == location.line && counted.catalog.files[line.file as usize].path == location.file
}

fn edited(ranked: &RankedBug, location: &Location) -> Option<TriedChange> {
    let line = ranked.lines.iter().find(|it| is_line(ranked.counted(), it.line, location))?;
    let cure = &line.edit.as_ref()?.cure;
    let location = Location { column: 0, ..location.clone() };
    let mut tried = TriedChange::new(location, Role::Condition, describe_edit(cure), cure.trial);
    tried.edit = Some(Edit::Replace { before: cure.before.clone(), after: cure.after.clone() });
    tried.spared = cure.spared;
    let is_selective =
        cure.spared > 0 && !matches!(cure.kind, EditKind::BorrowedStatement | EditKind::Skip);
    if !is_selective && cure.diverted * 2 > cure.trial.passing_tried {
        tried.doubts.push("it sends passing runs another way too".into());
    }
    Some(tried)
}

fn repaired(ranked: &RankedBug, location: &Location) -> Option<TriedChange> {
    let counted = ranked.counted();
    let repairs = ranked.facts.repairs.iter();
    let flawless =
        repairs.filter(|it| it.is_flawless_cure() && is_at(counted, it.predicate, location));
    let merit = |repair: &Repair| repair.cures_harmlessly() + repair.cures();
    // Of equals, the one that changes fewest evaluations reads most like a fix.
    let narrowness = |repair: &Repair| {
        let outcomes = &counted.catalog.predicates[repair.predicate as usize].table.outcomes;
        (
            repair.change != Change::Invert,
            !outcomes.len(),
            !(repair.change as u8),
            !repair.predicate,
        )
    };
    let repair = *flawless
        .max_by(|a, b| merit(a).total_cmp(&merit(b)).then(narrowness(a).cmp(&narrowness(b))))?;
    let mut tried =
        at_site(counted, repair.predicate, describe_repair(counted, repair), repair.trial);
    tried.edit = edit(counted, repair.predicate, repair.change);
    tried.doubts.extend(limited_reach(ranked, repair));
    Some(tried)
}

fn forced(ranked: &RankedBug, location: &Location) -> Option<TriedChange> {
    let counted = ranked.counted();
    let conditions = ranked.predicates.iter().map(|scored| scored.condition());
    let cause = |condition: Condition| match ranked.verdict(condition)? {
        Verdict::Cause(trial) => Some((condition, *trial)),
        _ => None,
    };
    let (condition, trial) =
        conditions.filter(|it| is_at(counted, it.predicate, location)).find_map(cause)?;
    let change = format!("making `{}` false", counted.text(condition));
    let mut tried = at_site(counted, condition.predicate, change, trial);
    tried.edit = edit(counted, condition.predicate, Change::Falsify);
    let mut alike = ranked.facts.repairs.iter().filter(|it| it.predicate == condition.predicate);
    let dodge = alike.find(|repair| repair.change == Change::Falsify && repair.is_dodge());
    tried.doubts.extend(dodge.map(|repair| doubt(repair).into()));
    Some(tried)
}

fn doubt(dodge: &Repair) -> &'static str {
    if dodge.only_notices() {
        "it silences a check, and leaves what the check noticed"
    } else {
        "the cured runs go quite another way than they did"
    }
}

/// A change that cures only if it is made at one visit, as an added check would make it.
fn repaired_once(ranked: &RankedBug, location: &Location) -> Option<TriedChange> {
    let counted = ranked.counted();
    let repairs = ranked.facts.repairs.iter().filter(|it| is_at(counted, it.predicate, location));
    let cures = repairs.filter(|repair| repair.cures_once() > 0.0 && !repair.is_dodge());
    let repair = *cures.max_by(|a, b| {
        a.cures_once()
            .total_cmp(&b.cures_once())
            .then((b.predicate, b.change as u8).cmp(&(a.predicate, a.change as u8)))
    })?;
    let single = repair.signs?.single?;
    let (failing_tried, cured, skipped_work) =
        (single.failing_tried, single.cured, single.skipped_work);
    let trial = Trial { failing_tried, cured, skipped_work, ..Trial::default() };
    let change = format!("{}, at one visit only,", describe_repair(counted, repair));
    Some(at_site(counted, repair.predicate, change, trial))
}

fn at_site(counted: &CountedRuns, predicate: u32, change: String, trial: Trial) -> TriedChange {
    let site = counted.catalog.site_of(predicate);
    let mut tried =
        TriedChange::new(counted.catalog.location_of(site), site.table.role, change, trial);
    if trial.skipped_work * 2 > trial.cured {
        tried.doubts.push("the cured runs skip the work that failed".into());
    }
    tried
}

fn edit(counted: &CountedRuns, predicate: u32, change: Change) -> Option<Edit> {
    let site = counted.catalog.site_of(predicate);
    let flipped = match change {
        Change::Invert => site.inverted_outcomes(),
        _ => &counted.catalog.predicates[predicate as usize].table.outcomes,
    };
    let written = site.table.predicates().into_iter().next()?;
    // A forced outcome takes the other edge, so the condition then holds in these.
    let holds: Vec<u32> = (0..site.table.shape.outcomes() as u32)
        .filter(|outcome| written.outcomes.contains(outcome) != flipped.contains(outcome))
        .collect();
    let after = match (&site.table.shape, &holds[..]) {
        (Shape::Value { text, .. }, _) => return adjustment(text, change),
        (Shape::Comparison { written: Some(_), .. } | Shape::Test(_), []) => "0".into(),
        (Shape::Comparison { written: Some(_), .. }, [_, _, _]) | (Shape::Test(_), [_, _]) => {
            "1".into()
        }
        (Shape::Comparison { left, right, written: Some(_) }, _) => {
            let relation =
                Relation::ALL.into_iter().find(|relation| relation.outcomes() == holds)?;
            format!("{left} {} {right}", relation.symbol())
        }
        (Shape::Test(Test::Relation { left, relation, right }), _) => {
            format!("{left} {} {right}", relation.negated().symbol())
        }
        (Shape::Test(Test::Truth { fails, .. }), _) => fails.clone(),
        _ => return None,
    };
    Some(Edit::Replace { before: written.text(site.table), after })
}

fn adjustment(value: &str, change: Change) -> Option<Edit> {
    let (operator, operand) = match change {
        Change::Increment => ('+', 1),
        Change::Decrement => ('-', 1),
        Change::Double => ('*', 2),
        Change::Halve => ('/', 2),
        Change::Falsify | Change::Invert => return None,
    };
    Some(Edit::Adjust { value: value.into(), operator, operand })
}
