//! Edits that add a check.

use std::ops::Range;

use culprit_store::EditKind;
use itertools::Itertools;

use super::edit::{Edit, Family, Form};
use super::material::{Check, Scene};
use crate::attempt::statements::Kind;
use crate::attempt::tokens::has_any;

const MOST_POINTERS: usize = 5;
const MOST_POSITIONS: usize = 3;
const MOST_LIMITS: usize = 3;
const MOST_BORROWED: usize = 6;
const MOST_EXITS: usize = 3;

/// A state in which the statement should not go on.
struct Hazard {
    kind: EditKind,
    /// What the types must be.
    sense: String,
    holds: String,
    fails: String,
}

impl Hazard {
    fn new(
        kind: EditKind,
        sense: String,
        left: &str,
        [is, is_not]: [&str; 2],
        right: &str,
    ) -> Self {
        let [holds, fails] = [is, is_not].map(|relation| format!("{left} {relation} {right}"));
        Self { kind, sense, holds, fails }
    }

    fn null(pointer: &str) -> Self {
        let sense = format!("__culprit_try_pointer({pointer})");
        Self::new(EditKind::NullGuard, sense, pointer, ["==", "!="], "NULL")
    }

    /// As it is compiled. The file may not have included `NULL`.
    fn test(&self) -> String {
        format!("{} && {}", self.sense, self.holds.replace("== NULL", "== 0"))
    }
}

/// `read` is the part of the statement that is evaluated.
pub fn guards(scene: &Scene, read: &Range<usize>) -> Vec<Family> {
    let hazards = nulls(scene, read).into_iter().chain(ranges(scene, read));
    let hazards = hazards.unique_by(|hazard| hazard.holds.clone());
    let guards = hazards.map(|hazard| ways_round(scene, &hazard));
    let checks = result_checks(scene).into_iter().chain(null_result(scene));
    checks.chain(guards).chain(borrowed(scene)).collect()
}

/// Leaves as soon as a call has returned a null, which may otherwise be stored and used much later.
fn null_result(scene: &Scene) -> Option<Family> {
    let statement = scene.statement();
    let pointer = scene.target(statement).filter(|_| scene.stores_result(statement))?;
    let (hazard, code) = (Hazard::null(&pointer), scene.text(&statement.tokens));
    let edit = |exit: String| Edit {
        kind: hazard.kind,
        shown: format!("{code} if ({}) {exit}", hazard.holds),
        form: Form::After { test: hazard.test(), statement: exit },
    };
    Some(exits(scene).map(edit).collect())
}

fn result_checks(scene: &Scene) -> Vec<Family> {
    let statement = scene.statement();
    // What prints returns a count, which is no status.
    if scene.callee(statement).is_none_or(|callee| has_any(callee, &["printf", "put", "write"])) {
        return Vec::new();
    }
    let call = scene.text(&(statement.tokens.start..statement.tokens.end - 1));
    let family = |fails: String| {
        let edit = |exit: String| Edit {
            kind: EditKind::ResultCheck,
            shown: format!("if ({fails}) {exit}"),
            form: Form::Tested { test: format!("__culprit_try_status({call}) && {fails}"), exit },
        };
        exits(scene).map(edit).collect()
    };
    [format!("{call} != 0"), format!("!{call}")].map(family).into()
}

fn exits(scene: &Scene) -> impl Iterator<Item = String> {
    scene.exits().take(MOST_EXITS).chain(["break;", "continue;"].map(String::from))
}

/// Each pointer on the way to what the statement reads, and each divisor.
fn nulls(scene: &Scene, read: &Range<usize>) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for path in scene.paths(read) {
        if scene.tokens[path.start - 1].is_any(&["/", "%", "/=", "%="]) {
            let divisor = scene.text(&path);
            let sense = format!("__culprit_try_integer({divisor})");
            hazards.push(Hazard::new(EditKind::NullGuard, sense, &divisor, ["==", "!="], "0"));
        }
        let is_stored =
            |end: usize| scene.tokens[end].is("=") && !scene.tokens[path.start - 1].is("*");
        let ends = (path.start + 1..=path.end).step_by(2).filter(|&end| !is_stored(end));
        for end in ends.chain(followed_element(scene, &path)) {
            hazards.push(Hazard::null(&scene.text(&(path.start..end))));
        }
    }
    hazards.into_iter().unique_by(|it| it.holds.clone()).take(MOST_POINTERS).collect()
}

/// Where `path[index]` ends, if `->` comes next and to read it again has no effect.
fn followed_element(scene: &Scene, path: &Range<usize>) -> Option<usize> {
    let (tokens, last) = (scene.tokens, scene.statement().tokens.end - 1);
    let close = (path.end..last).find(|&at| tokens[at].is("]") && tokens[at + 1].is("->"))?;
    let is_simple =
        !tokens[path.end + 1..close.max(path.end + 1)].iter().any(|it| it.is_any(&["[", "]"]));
    (tokens[path.end].is("[") && is_simple && scene.is_plain_place(&(path.end..close)))
        .then_some(close + 1)
}

/// Each index, and each variable that might be a position, against what might be its limit.
fn ranges(scene: &Scene, read: &Range<usize>) -> Vec<Hazard> {
    let (mut hazards, paths) = (Vec::new(), scene.paths(read));
    let beyond = |sense, position: &str, limit: &str| {
        Hazard::new(EditKind::RangeGuard, sense, position, [">=", "<"], limit)
    };
    let is_index = |path: &Range<usize>| scene.tokens[path.start - 1].is("[");
    for (array, index) in paths.iter().tuple_windows() {
        if array.end + 1 == index.start && is_index(index) {
            let [array, index] = [array, index].map(|it| scene.text(it));
            let length = format!("sizeof {array} / sizeof *{array}");
            hazards.push(beyond(format!("__culprit_try_array({array})"), &index, &length));
            let sense = format!("__culprit_try_integer({index})");
            hazards.push(Hazard::new(EditKind::RangeGuard, sense, &index, ["<", ">="], "0"));
        }
    }
    let is_followed = |path: &Range<usize>| scene.tokens[path.start - 1].is_any(&["*", "&", "+"]);
    let is_bounded = |path: &Range<usize>| scene.tokens[path.end].is_any(&["<", "<=", ">", ">="]);
    let positions = paths.iter().sorted_by_key(|it| (!is_index(it), !is_followed(it)));
    for path in positions.unique_by(|it| scene.text(it)).take(MOST_POSITIONS) {
        let position = scene.text(path);
        for limit in scene.limits().filter(|it| *it != position).take(MOST_LIMITS) {
            let mut sense = format!("__culprit_try_comparable({position}, {limit})");
            if !is_index(path) && !is_bounded(path) && !scene.tokens[path.start - 1].is("+") {
                sense += &format!(" && __culprit_try_pointer({position})");
            }
            hazards.push(beyond(sense, &position, &limit));
        }
    }
    hazards
}

/// Leaving before the statement, leaving it out, or adding a clause to its condition.
fn ways_round(scene: &Scene, hazard: &Hazard) -> Family {
    let (Hazard { kind, holds, fails, .. }, statement) = (hazard, scene.statement());
    let code = scene.text(&statement.tokens);
    let edit = |form, shown| Edit { kind: *kind, form, shown };
    let leave = |exit: String| {
        let shown = format!("if ({holds}) {exit} {code}");
        edit(Form::Before { test: hazard.test(), statement: exit }, shown)
    };
    let mut family: Family = exits(scene).map(leave).collect();
    match &statement.kind {
        Kind::Expression => {
            let form = Form::Instead { test: hazard.test(), statement: String::new() };
            family.push(edit(form, format!("if ({fails}) {code}")));
        }
        Kind::Head(tested)
            if !tested.is_empty() && !scene.tokens[statement.tokens.start].is("switch") =>
        {
            let has_or = scene.tokens[tested.clone()].iter().any(|it| it.is_any(&["||", "?", ","]));
            let old = scene.text(tested);
            let both =
                if has_or { format!("{fails} && ({old})") } else { format!("{fails} && {old}") };
            let shown = scene.replaced(&statement.tokens, tested, &both);
            family.push(edit(Form::Value { test: hazard.test(), value: "0".into() }, shown));
        }
        _ => {}
    }
    family
}

/// The function's own checks, as they are and about the variable that was just set.
fn borrowed(scene: &Scene) -> Vec<Family> {
    let (code, just_set) = (scene.text(&scene.statement().tokens), scene.just_set());
    let checks = scene.checks().filter(|check| scene.changes_nothing(&check.condition));
    let checks = checks.unique_by(|check| scene.text(&check.condition)).take(MOST_BORROWED);
    let variants = checks.flat_map(|Check { condition, exit }| {
        let anew = match (&scene.paths(&condition)[..], &just_set) {
            ([only], Some(variable)) => Some(scene.replaced(&condition, only, variable)),
            _ => None,
        };
        anew.into_iter().chain([scene.text(&condition)]).map(move |test| (test, exit.clone()))
    });
    let edit = |(test, exit): (String, String)| Edit {
        kind: EditKind::BorrowedGuard,
        shown: format!("if ({test}) {exit} {code}"),
        form: Form::Before { test, statement: exit },
    };
    variants.unique().map(|it| vec![edit(it)]).collect()
}
