//! Finds the statements of a bug's leading lines, and all the edits that they offer.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use culprit_analyzer::EditSite;
use culprit_format::sites::Unit;
use culprit_store::{EditKind, UnitId};
use itertools::Itertools;

use super::deeds::{deeds, releases};
use super::edit::{Edit, Family, Form, Frame, Slot, Value};
use super::guards::guards;
use super::material::Scene;
use super::narrow::widened;
use super::operands::operands;
use crate::attempt::Refusal;
use crate::attempt::place::Place;
use crate::attempt::statements::{Kind, Statement, statements};
use crate::attempt::switch::SLOTS;
use crate::attempt::tokens::{Token, has_any, tokens};

/// A header that more files include would take too long to compile.
const MOST_INCLUDERS: usize = 2;
/// A statement with more tokens is a table.
const LONGEST: usize = 120;

/// A statement that is to be edited.
pub struct Target<'a> {
    pub site: &'a EditSite,
    /// An index among the places.
    pub place: usize,
    pub slot: Slot,
    pub families: Vec<Family>,
}

impl Target<'_> {
    fn overlaps(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.slot.bytes, &other.slot.bytes);
        self.place == other.place && own.start < theirs.end && theirs.start < own.end
    }
}

/// The files that can be edited, and their targets in the order of the sites.
pub fn draft<'a>(
    sites: &'a [EditSite],
    units: &BTreeMap<UnitId, Arc<Unit>>,
) -> Result<(Vec<Place>, Vec<Target<'a>>), Refusal> {
    let (mut places, mut targets, mut unread) = (Vec::new(), Vec::<(_, Target)>::new(), None);
    for path in sites.iter().map(|site| &site.file.absolute).unique() {
        let place = match Place::at(path.clone(), units) {
            Ok(place) if place.includers() <= MOST_INCLUDERS => place,
            other => {
                unread = unread.or(other.err());
                continue;
            }
        };
        let mut all = tokens(&place.text);
        all.retain(|token| !token.is_directive);
        for (rank, site) in sites.iter().enumerate().filter(|(_, it)| it.file.absolute == *path) {
            for target in targets_at(site, on_lines(&all, &site.function), places.len()) {
                // A statement may span lines, or hold a lambda with statements of its own.
                if !targets.iter().any(|(_, taken)| taken.overlaps(&target)) {
                    targets.push((rank, target));
                }
            }
        }
        places.push(place);
    }
    if let Some(refusal) = unread.filter(|_| targets.is_empty()) {
        return Err(refusal);
    }
    targets.sort_by_key(|(rank, _)| *rank);
    Ok((places, targets.into_iter().map(|(_, target)| target).take(SLOTS).collect()))
}

fn on_lines<'a>(tokens: &'a [Token<'a>], lines: &BTreeSet<u32>) -> &'a [Token<'a>] {
    let start = tokens.partition_point(|token| Some(&token.line) < lines.first());
    &tokens[start..tokens.partition_point(|token| Some(&token.line) <= lines.last())]
}

/// `tokens` are those of the site's function.
fn targets_at<'a>(site: &'a EditSite, tokens: &[Token], place: usize) -> Vec<Target<'a>> {
    let lines = |it: &Statement| tokens[it.tokens.start].line..=tokens[it.tokens.end - 1].line;
    let mut statements = statements(tokens);
    statements.retain(|it| it.tokens.start > 0 && site.function.range(lines(it)).next().is_some());
    let statements = &statements[..];
    let is_here = |at: &usize| lines(&statements[*at]).contains(&site.line);
    let target = |at| {
        let scene = Scene { tokens, statements, at };
        let (slot, read) = slot(&scene)?;
        let guards = guards(&scene, &read.clone().unwrap_or_default());
        let of_read = |read| widened(&scene, read).into_iter().chain(operands(&scene, read));
        let releases = if site.is_leak { releases(&scene) } else { Vec::new() };
        let others = releases.into_iter().chain(deeds(&scene)).chain(read.iter().flat_map(of_read));
        let mut families: Vec<_> = guards.into_iter().chain(others.map(|it| vec![it])).collect();
        if scene.statement().is_body {
            families.iter_mut().flatten().for_each(|edit| show_as_body(edit, slot.frame));
        }
        Some(Target { site, place, slot, families })
    };
    (0..statements.len()).filter(is_here).filter_map(target).collect()
}

/// A body with no braces needs some, if it is to become more than one plain statement or none.
fn show_as_body(edit: &mut Edit, frame: Frame) {
    let shown = &edit.shown;
    edit.shown = match edit.form {
        _ if edit.kind == EditKind::Skip => "{}".into(),
        Form::Value { .. } => return,
        Form::Instead { .. } if !shown.starts_with("if (") => return,
        _ if frame == Frame::Head => format!("{{ {shown} ... }}"),
        _ => format!("{{ {shown} }}"),
    };
}

/// Also the tokens that the statement evaluates, if there are any. `None` if it is not to be edited.
fn slot(scene: &Scene) -> Option<(Slot, Option<Range<usize>>)> {
    let (statement, tokens) = (scene.statement(), scene.tokens);
    let (span, first) = (&statement.tokens, &tokens[statement.tokens.start]);
    let ends_do = first.is("while") && tokens.get(span.end).is_some_and(|next| next.is(";"));
    // To silence an assertion mends nothing.
    let asserts = has_any(first, &["assert"]);
    if ends_do || asserts || first.is_any(&["static", "extern", "typedef"]) || span.len() > LONGEST
    {
        return None;
    }
    let (frame, value) = match &statement.kind {
        Kind::Head(tested) => (Frame::Head, Some(tested.clone()).filter(|it| !it.is_empty())),
        Kind::Declaration if statement.is_body => return None,
        Kind::Declaration => (Frame::Open, initial_value(tokens, span)),
        Kind::Expression if span.len() == 2 && !statement.is_body => (Frame::Open, None),
        Kind::Expression | Kind::Jump => (Frame::Braces, None),
    };
    let read = if frame == Frame::Braces { Some(span.clone()) } else { value.clone() };
    let bytes = |span: &Range<usize>| tokens[span.start].start..tokens[span.end - 1].end();
    let is_macro = frame == Frame::Braces && first.text[0].is_ascii_uppercase();
    let is_typed = frame != Frame::Head || first.is("switch");
    let value =
        value.map(|it| Value { bytes: bytes(&it), typed_as: is_typed.then(|| scene.text(&it)) });
    Some((Slot { bytes: bytes(span), value, frame, is_macro, shown: scene.text(span) }, read))
}

/// Of the first variable, unless that is an array or a reference, or the value is a list.
fn initial_value(tokens: &[Token], span: &Range<usize>) -> Option<Range<usize>> {
    let equals = span.clone().find(|&index| tokens[index].is("="))?;
    let mut depth = 0;
    let end = (equals..span.end).find(|&index| {
        let token = &tokens[index];
        depth += i32::from(token.is_any(&["(", "["])) - i32::from(token.is_any(&[")", "]"]));
        depth == 0 && token.is_any(&[",", ";"])
    })?;
    let is_list = tokens[equals - 1].is("]") || tokens[equals..end].iter().any(|it| it.is("{"));
    let is_reference = tokens[span.start..equals].iter().any(|it| it.is_any(&["&", "&&"]));
    Some(equals + 1..end).filter(|value| !is_list && !is_reference && !value.is_empty())
}
