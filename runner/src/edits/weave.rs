//! Writes all the edits into the files at once, each behind its own number. No line moves.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::draft::Target;
use super::edit::{Edit, Form, Frame, Value};
use crate::attempt::place::Place;
use crate::attempt::rebuild::Mistake;

/// Variables of the woven code: whether an edit has stood in for the original, and with what.
const DONE: &str = "__culprit_try_done";
const VALUE: &str = "__culprit_try_value";
/// With an edit's number: a value before its variable's type cuts it short.
const WHOLE: &str = "__culprit_try_whole_";

/// An edit, with its number in the switch.
pub type Numbered<'a> = (u32, &'a Edit);

/// The edits that are still thought to compile.
pub struct Loom<'a> {
    places: &'a [Place],
    targets: &'a [Target<'a>],
    /// By target, in families. With none, the statement is left as it is.
    pub edits: Vec<Vec<Vec<Numbered<'a>>>>,
    /// By place.
    woven: Vec<Woven>,
}

#[derive(Default)]
struct Woven {
    text: Vec<u8>,
    /// How much of the original is in the text.
    copied: usize,
    edits: Vec<(Range<usize>, u32)>,
    /// The readings of widened variables that are yet to be copied: by start, the end and the edit.
    readings: BTreeMap<usize, (usize, u32)>,
}

impl<'a> Loom<'a> {
    pub fn new(places: &'a [Place], targets: &'a [Target<'a>]) -> Self {
        let mut numbers = 1..;
        let mut number = |family: &'a Vec<Edit>| {
            family.iter().zip(&mut numbers).map(|(edit, number)| (number, edit)).collect()
        };
        let edits = targets.iter().map(|it| it.families.iter().map(&mut number).collect());
        Self { places, targets, edits: edits.collect(), woven: Vec::new() }
    }

    /// A text for each place.
    pub fn weave(&mut self) -> Vec<Vec<u8>> {
        self.woven = self.places.iter().map(|_| Woven::default()).collect();
        let mut order: Vec<_> =
            (0..self.targets.len()).filter(|&it| !self.edits[it].is_empty()).collect();
        order.sort_by_key(|&index| self.targets[index].slot.bytes.start);
        for index in order {
            let (target, edits) = (&self.targets[index], self.edits[index].concat());
            self.woven[target.place].statement(
                &self.places[target.place].text,
                index,
                target,
                &edits,
            );
        }
        let finish = |(woven, place): (&mut Woven, &Place)| {
            woven.copy(&place.text, place.text.len());
            woven.text.clone()
        };
        self.woven.iter_mut().zip(self.places).map(finish).collect()
    }

    /// Drops the edits that the mistakes are in. One that is in none comes of a macro that does more
    /// than read a widened variable, or else of a statement that was misread, which loses all its edits.
    pub fn drop_wrong(&mut self, mistakes: &[Mistake]) {
        let starts = |woven: &Woven| {
            [0].into_iter()
                .chain(memchr::memchr_iter(b'\n', &woven.text).map(|at| at + 1))
                .collect()
        };
        let starts: Vec<Vec<usize>> = self.woven.iter().map(starts).collect();
        let (mut wrong, mut misread) = (HashSet::new(), HashSet::new());
        for &Mistake { file, line, column } in mistakes {
            let at = starts[file].get(line as usize - 1).map_or(0, |it| it + column as usize - 1);
            let edits = &self.woven[file].edits;
            let next = edits.get(edits.partition_point(|(bytes, _)| bytes.end <= at));
            if let Some((_, number)) = next.filter(|(bytes, _)| bytes.contains(&at)) {
                wrong.insert(*number);
                continue;
            }
            let earlier = self.earlier(file, line).flat_map(|it| self.edits[it].iter().flatten());
            let widenings: Vec<_> = earlier.filter_map(widening).map(|it| it.0).collect();
            if widenings.is_empty() {
                misread.extend(self.misread(file, line));
            }
            wrong.extend(widenings);
        }
        misread.into_iter().for_each(|target: usize| self.edits[target].clear());
        for families in &mut self.edits {
            families.iter_mut().for_each(|it| it.retain(|(number, _)| !wrong.contains(number)));
            families.retain(|family| !family.is_empty());
        }
    }

    /// The edited targets up to a line, in its function.
    fn earlier(&self, file: usize, line: u32) -> impl Iterator<Item = usize> + Clone {
        (0..self.targets.len()).filter(move |&index| {
            let Target { site, place, .. } = &self.targets[index];
            let precedes = site.line <= line && site.function.last() >= Some(&line);
            *place == file && precedes && !self.edits[index].is_empty()
        })
    }

    /// The targets that may have broken a line: macros before it in its function, or else its own,
    /// or else all before it.
    fn misread(&self, file: usize, line: u32) -> Vec<usize> {
        let earlier = self.earlier(file, line);
        let macros = earlier.clone().filter(|&it| self.targets[it].slot.is_macro).collect();
        let own = earlier.clone().filter(|&it| self.targets[it].site.line == line).collect();
        let mut suspects = [macros, own, earlier.collect()].into_iter();
        suspects.find(|targets: &Vec<_>| !targets.is_empty()).unwrap_or_default()
    }
}

impl Woven {
    fn copy(&mut self, original: &[u8], until: usize) {
        while let Some(next) = self.readings.first_entry().filter(|it| *it.key() < until) {
            let (start, (end, number)) = next.remove_entry();
            self.copy(original, start);
            self.add(&format!("__culprit_try_wide({number}, {WHOLE}{number}, "));
            self.copy(original, end);
            self.add(")");
        }
        self.text.extend(&original[self.copied..until]);
        self.copied = until;
    }

    fn add(&mut self, code: &str) {
        self.text.extend(code.as_bytes());
    }

    /// Adds the edits that `code` has words for. Each is a block, so that an error in it hides none
    /// in the next.
    fn add_each(&mut self, edits: &[Numbered], code: impl Fn(&Form) -> Option<String>) {
        for (number, edit) in edits {
            if let Some(code) = code(&edit.form) {
                let block = format!("{{ if (__culprit_try_chosen == {number}) {{ {code} }} }} ");
                self.edits.push((self.text.len()..self.text.len() + block.len(), *number));
                self.add(&block);
            }
        }
    }

    fn statement(&mut self, original: &[u8], index: usize, target: &Target, edits: &[Numbered]) {
        let slot = &target.slot;
        let [opening, middle, closing] = match slot.frame {
            Frame::Braces => [format!("{{ int {DONE} = 0; "), format!("if (!{DONE}) "), "}".into()],
            Frame::Open => Default::default(),
            Frame::Head => ["if (({ ", "0; })) {} else ", ""].map(String::from),
        };
        self.copy(original, slot.bytes.start);
        self.add(&format!("{opening}__culprit_try_pass({index}); "));
        self.add_each(edits, |form| match form {
            Form::Before { test, statement } => Some(when(test, statement)),
            Form::Instead { test, statement } => {
                Some(when(test, &format!("{DONE} = 1; {statement}")))
            }
            Form::Tested { test, exit } => Some(format!("{DONE} = 1; {}", when(test, exit))),
            Form::After { .. } | Form::Value { .. } | Form::Widened { .. } => None,
        });
        self.add(&middle);
        match (&slot.value, edits.iter().find_map(widening)) {
            (Some(value), Some((number, readings))) => {
                self.add(&format!("int {WHOLE}{number}; "));
                self.copy(original, value.bytes.start);
                self.add(&format!("({WHOLE}{number} = "));
                self.value(original, value, edits);
                self.add(")");
                self.readings.extend(readings.iter().map(|it| (it.start, (it.end, number))));
            }
            (Some(value), None) => self.value(original, value, edits),
            (None, _) => {}
        }
        self.copy(original, slot.bytes.end);
        self.add_each(edits, |form| match form {
            Form::After { test, statement } => Some(when(test, statement)),
            _ => None,
        });
        self.add(&closing);
    }

    fn value(&mut self, original: &[u8], old: &Value, edits: &[Numbered]) {
        if !edits.iter().any(|(_, edit)| matches!(edit.form, Form::Value { .. })) {
            return self.copy(original, old.bytes.end);
        }
        let (kind, cast) = match &old.typed_as {
            Some(text) => (format!("__typeof__(1 ? ({text}) : ({text}))"), ""),
            None => ("int".into(), "!!"),
        };
        self.copy(original, old.bytes.start);
        self.add(&format!("({{ int {DONE} = 0; {kind} {VALUE}; "));
        self.add_each(edits, |form| {
            let Form::Value { test, value } = form else { return None };
            Some(when(test, &format!("{DONE} = 1; {VALUE} = {cast}({value});")))
        });
        self.add(&format!("{DONE} ? {VALUE} : {cast}("));
        self.copy(original, old.bytes.end);
        self.add("); })");
    }
}

fn when(test: &str, statement: &str) -> String {
    format!("if (({test}) && __culprit_try_alter()) {{ {statement} }}")
}

/// The edit's number and readings, if it widens a variable.
fn widening<'a>((number, edit): &Numbered<'a>) -> Option<(u32, &'a [Range<usize>])> {
    match &edit.form {
        Form::Widened { readings } => Some((*number, readings)),
        _ => None,
    }
}
