//! Makes a neighbour of a case: LibAFL's mutators for bytes, and our own for text and arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::Arc;

use culprit_format::sites::Unit;
use culprit_store::UnitId;
use libafl::inputs::BytesInput;
use libafl::mutators::{MutatorsTuple, havoc_mutations_no_crossover};
use libafl::state::{HasMaxSize, HasRand};
use libafl_bolts::HasLen;
use libafl_bolts::rands::{Rand, StdRand};

use super::contents::{Contents, SMALL};
use super::tokens::{self, Class, Token};
use super::variant::Variant;

/// A mutant may be this much longer than four times the original.
const GROWTH: usize = 4096;
/// Where headers and settings usually are.
const HEAD: usize = 48;
/// How much of a large input one edit looks at, and how often that is its start.
const WINDOW: usize = 16 << 10;
const AT_START: f64 = 0.5;
const ROUND_NUMBERS: [i64; 16] =
    [0, 1, 2, 3, -1, 7, 8, 10, 16, 32, 100, 128, 255, 256, 1000, 65536];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Havoc,
    HavocHead,
    Truncate,
    Constant,
    Number,
    ReplaceToken,
    DropTokens,
    InsertToken,
    Stretch,
    Rename,
    DropPiece,
    RepeatPiece,
    MovePiece,
    Graft,
}

const EDITS: [Edit; 14] = [
    Edit::Havoc,
    Edit::HavocHead,
    Edit::Truncate,
    Edit::Constant,
    Edit::Number,
    Edit::ReplaceToken,
    Edit::DropTokens,
    Edit::InsertToken,
    Edit::Stretch,
    Edit::Rename,
    Edit::DropPiece,
    Edit::RepeatPiece,
    Edit::MovePiece,
    Edit::Graft,
];

const GENTLE: [Edit; 4] = [Edit::Number, Edit::Rename, Edit::DropPiece, Edit::MovePiece];

/// What LibAFL's mutators ask of a fuzzer.
pub struct Dice {
    rand: StdRand,
    max_size: usize,
}

impl HasRand for Dice {
    type Rand = StdRand;

    fn rand(&self) -> &StdRand {
        &self.rand
    }

    fn rand_mut(&mut self) -> &mut StdRand {
        &mut self.rand
    }
}

impl HasMaxSize for Dice {
    fn max_size(&self) -> usize {
        self.max_size
    }

    fn set_max_size(&mut self, max_size: usize) {
        self.max_size = max_size;
    }
}

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.rand.below_or_zero(bound)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rand.next_float() < probability
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// From 1 to `2^bits`, small numbers most often.
    fn smallish(&mut self, bits: usize) -> usize {
        let bound = 1 << self.below(bits + 1);
        1 + self.below(bound)
    }
}

pub struct Mutator {
    pub dice: Dice,
    /// What the program compares its input with.
    strings: Vec<Vec<u8>>,
    numbers: Vec<i64>,
    /// For each edit: how often it taught something, and how often it was tried.
    yields: [(f64, f64); EDITS.len()],
}

impl Mutator {
    pub fn new(seed: u64, largest_input: usize, units: &BTreeMap<UnitId, Arc<Unit>>) -> Self {
        let strings: BTreeSet<_> =
            units.values().flat_map(|unit| unit.compared_strings.clone()).collect();
        let numbers: BTreeSet<_> =
            units.values().flat_map(|unit| unit.compared_numbers.clone()).collect();
        Self {
            dice: Dice { rand: StdRand::with_seed(seed), max_size: largest_input * 4 + GROWTH },
            strings: strings.into_iter().collect(),
            numbers: numbers.into_iter().chain(ROUND_NUMBERS).collect(),
            yields: [(1.0, 4.0); EDITS.len()],
        }
    }

    /// A neighbour of `parent`, which may borrow from `donor`, and the edits that made it.
    pub fn mutate(&mut self, parent: &Variant, donor: &Variant) -> (Variant, Vec<Edit>) {
        let edits = (0..self.dice.smallish(2)).map(|_| self.choose_edit()).collect();
        self.make(edits, parent, donor)
    }

    /// A neighbour by one edit, of those that most often leave a text well formed.
    pub fn rearrange(&mut self, parent: &Variant) -> (Variant, Vec<Edit>) {
        let edit = GENTLE[self.dice.below(GENTLE.len())];
        self.make(vec![edit], parent, parent)
    }

    fn make(
        &mut self,
        edits: Vec<Edit>,
        parent: &Variant,
        donor: &Variant,
    ) -> (Variant, Vec<Edit>) {
        let mut child = parent.clone();
        for &edit in &edits {
            let has_words = !child.args.is_empty() || !child.env.is_empty();
            match &mut child.input {
                Some(input) if !has_words || self.dice.chance(0.5) => {
                    self.vary_input(edit, input, donor.input.as_ref());
                }
                _ => self.vary_words(edit, &mut child, donor),
            }
        }
        (child, edits)
    }

    /// Edits that teach something are chosen more often.
    pub fn credit(&mut self, edits: &[Edit], taught: bool) {
        for &edit in edits {
            let (useful, tried) = &mut self.yields[edit as usize];
            *useful += f64::from(taught);
            *tried += 1.0;
        }
    }

    fn choose_edit(&mut self) -> Edit {
        let rates = self.yields.map(|(useful, tried)| useful / tried);
        let mut point = self.dice.rand.next_float() * rates.iter().sum::<f64>();
        let passed = |rate: &f64| {
            point -= rate;
            point < 0.0
        };
        EDITS[rates.iter().position(passed).unwrap_or(0)]
    }

    fn vary_input(&mut self, edit: Edit, input: &mut Contents, donor: Option<&Contents>) {
        let window = self.window(input);
        let donor = donor.map(|donor| donor.slice(self.window(donor))).unwrap_or_default();
        let mut bytes = input.slice(window.clone()).into_owned();
        self.apply(edit, &mut bytes, &donor);
        bytes.truncate(self.dice.max_size.saturating_sub(input.len() - window.len()));
        input.splice(window, &bytes);
    }

    fn window(&mut self, input: &Contents) -> Range<usize> {
        if input.len() <= SMALL {
            return 0..input.len();
        }
        let start = if self.dice.chance(AT_START) { 0 } else { self.dice.below(input.len()) };
        start..input.len().min(start + WINDOW)
    }

    /// Drops, borrows or edits an argument or a variable.
    fn vary_words(&mut self, edit: Edit, child: &mut Variant, donor: &Variant) {
        let index = self.dice.below(child.args.len() + child.env.len());
        let variable = index.checked_sub(child.args.len());
        match (self.dice.below(6), variable) {
            (0, None) => drop(child.args.remove(index)),
            (0, Some(index)) if index < child.env.len() => drop(child.env.remove(index)),
            (1, _) => {
                let at = self.dice.below(child.args.len() + 1);
                child.args.splice(at..at, self.dice.pick(&donor.args).cloned());
            }
            _ => {
                let values = child.env.iter_mut().map(|(_, value)| value);
                let Some(word) = child.args.iter_mut().chain(values).nth(index) else { return };
                let mut bytes = std::mem::take(word).into_vec();
                let other = self.dice.pick(&donor.args).map_or(&[][..], |arg| arg.as_bytes());
                self.apply(edit, &mut bytes, other);
                bytes.retain(|&byte| byte != 0);
                bytes.truncate(self.dice.max_size);
                *word = OsString::from_vec(bytes);
            }
        }
    }

    fn apply(&mut self, edit: Edit, bytes: &mut Vec<u8>, donor: &[u8]) {
        let change = match edit {
            Edit::Havoc => Some(self.havoc(bytes, bytes.len())),
            Edit::HavocHead => Some(self.havoc(bytes, bytes.len().min(HEAD))),
            Edit::Truncate => Some((
                bytes.len().saturating_sub(self.dice.smallish(12)).max(bytes.len() / 4)
                    ..bytes.len(),
                vec![],
            )),
            Edit::Constant => self.constant(bytes),
            Edit::Number => self.number(bytes),
            Edit::ReplaceToken => self.replace_token(bytes, donor),
            Edit::DropTokens => self.token_run(bytes).map(|span| (span, vec![])),
            Edit::InsertToken => self.insert_token(bytes, donor),
            Edit::Stretch => self.stretch(bytes),
            Edit::Rename => self.rename(bytes),
            Edit::DropPiece => self.piece(bytes).map(|span| (span, vec![])),
            Edit::RepeatPiece => self.piece(bytes).map(|span| self.repeated(bytes, span, 4)),
            Edit::MovePiece => self.move_piece(bytes),
            Edit::Graft => self.graft(bytes, donor),
        };
        let (span, replacement) = change.unwrap_or_else(|| self.havoc(bytes, bytes.len()));
        bytes.splice(span, replacement);
    }

    fn havoc(&mut self, bytes: &[u8], length: usize) -> (Range<usize>, Vec<u8>) {
        if length == 0 {
            return (0..0, vec![self.dice.below(256) as u8]);
        }
        let mut mutators = havoc_mutations_no_crossover();
        let mut input = BytesInput::new(bytes[..length].to_vec());
        let choice = self.dice.below(mutators.len());
        // The byte mutators either change the input or skip it; none fails.
        let _ = mutators.get_and_mutate(choice.into(), &mut self.dice, &mut input);
        (0..length, input.into_inner())
    }

    /// Overwrites bytes with a number that the program compares with, or one beside it.
    fn constant(&mut self, bytes: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let value = self.dice.pick(&self.numbers)?.wrapping_add(self.dice.below(3) as i64 - 1);
        let width = [1, 2, 4].into_iter().find(|width| value >> (8 * width) == 0).unwrap_or(4);
        let mut encoded = value.to_le_bytes()[..width].to_vec();
        if self.dice.chance(0.5) {
            encoded.reverse();
        }
        let start = self.dice.below(bytes.len().checked_sub(width)? + 1);
        Some((start..start + width, encoded))
    }

    fn number(&mut self, bytes: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let mut numbers = tokens::tokens(bytes);
        numbers.retain(|token| token.class == Class::Number);
        let among = if self.dice.chance(0.3) { numbers.len().min(8) } else { numbers.len() };
        let span = self.dice.pick(&numbers[..among])?.span.clone();
        let old: i64 = str::from_utf8(&bytes[span.clone()]).ok()?.parse().unwrap_or(i64::MAX);
        let step = self.dice.smallish(4) as i64;
        let new = match self.dice.below(7) {
            0 => old.saturating_add(step),
            1 | 2 => old - step,
            3 => old / 2,
            4 => old.saturating_mul(2),
            5 => self.dice.below(old as usize) as i64,
            _ => self.dice.pick(&self.numbers)?.wrapping_add(self.dice.below(3) as i64 - 1),
        };
        Some((span, new.to_string().into_bytes()))
    }

    /// A string that the program knows, or a token of `text`, of the given class if there is one.
    fn some_token(&mut self, text: &[u8], class: Option<Class>) -> Option<Vec<u8>> {
        if matches!(class, None | Some(Class::Word))
            && !self.strings.is_empty()
            && self.dice.chance(0.3)
        {
            return self.dice.pick(&self.strings).cloned();
        }
        let mut alike = tokens::tokens(text);
        alike.retain(|token| class.is_none_or(|class| token.class == class));
        Some(text[self.dice.pick(&alike)?.span.clone()].to_vec())
    }

    fn replace_token(&mut self, bytes: &[u8], donor: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let mut all = tokens::tokens(bytes);
        all.retain(|token| token.class != Class::Space);
        let old = self.dice.pick(&all)?;
        Some((old.span.clone(), self.some_token(donor, Some(old.class))?))
    }

    fn insert_token(&mut self, bytes: &[u8], donor: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let at = self.token_run(bytes)?.start;
        Some((at..at, self.some_token(donor, None)?))
    }

    /// Makes a word longer or shorter.
    fn stretch(&mut self, bytes: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let all = tokens::tokens(bytes);
        let at = self.dice.below(bytes.len());
        let span = all.iter().find(|token| token.span.contains(&at))?.span.clone();
        let change = self.dice.smallish(8);
        Some(if self.dice.chance(0.5) {
            (span.end..span.end, vec![bytes[span.end - 1]; change])
        } else {
            (span.end - change.min(span.len() - 1)..span.end, vec![])
        })
    }

    /// Replaces a word wherever it stands, so that a name's uses still match its definition.
    fn rename(&mut self, bytes: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let all = tokens::tokens(bytes);
        let text = |token: &Token| &bytes[token.span.clone()];
        let words: Vec<_> = all.iter().filter(|it| it.class == Class::Word).map(text).collect();
        let old = *self.dice.pick(&words)?;
        let new = if self.dice.chance(0.5) { *self.dice.pick(&words)? } else { &old[..1] };
        let renamed = all.iter().map(text).flat_map(|word| if word == old { new } else { word });
        Some((0..bytes.len(), renamed.copied().take(self.dice.max_size).collect()))
    }

    fn token_run(&mut self, bytes: &[u8]) -> Option<Range<usize>> {
        let all = tokens::tokens(bytes);
        let first = self.dice.below(all.len());
        let last = (first + self.dice.smallish(3)).min(all.len()).checked_sub(1)?;
        Some(all[first].span.start..all[last].span.end)
    }

    /// A line, a bracketed group, its contents, or a few tokens.
    fn piece(&mut self, bytes: &[u8]) -> Option<Range<usize>> {
        let piece = match self.dice.below(5) {
            0 | 1 => self.dice.pick(&tokens::lines(bytes)).cloned(),
            2 => self.dice.pick(&tokens::groups(bytes)).cloned(),
            3 => self.dice.pick(&tokens::groups(bytes)).map(|group| group.start + 1..group.end - 1),
            _ => None,
        };
        piece.or_else(|| self.token_run(bytes))
    }

    fn repeated(
        &mut self,
        bytes: &[u8],
        span: Range<usize>,
        bits: usize,
    ) -> (Range<usize>, Vec<u8>) {
        (span.end..span.end, bytes[span].repeat(self.dice.smallish(bits)))
    }

    /// The same deeds in another order often reach the failing code and pass.
    fn move_piece(&mut self, bytes: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let mut lines = tokens::lines(bytes);
        lines.retain(|line| bytes[line.end - 1] == b'\n');
        let (piece, to) = if lines.len() > 2 {
            (self.dice.pick(&lines)?.clone(), self.dice.pick(&lines)?.start)
        } else {
            (self.piece(bytes)?, self.piece(bytes)?.start)
        };
        let (span, seam) = if to < piece.start {
            (to..piece.end, piece.start)
        } else {
            (piece.start..to.max(piece.end), piece.end)
        };
        Some((span.clone(), [&bytes[seam..span.end], &bytes[span.start..seam]].concat()))
    }

    /// Puts a piece of the donor beside one of ours, or in its place.
    fn graft(&mut self, bytes: &[u8], donor: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let ours = self.piece(bytes)?;
        let span = if self.dice.chance(0.5) { ours.start..ours.start } else { ours };
        Some((span, donor[self.piece(donor)?].to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mutants(seed: u64, parent: &Variant) -> Vec<Variant> {
        let mut mutator = Mutator::new(seed, parent.size(), &BTreeMap::new());
        (0..3000).map(|_| mutator.mutate(parent, parent).0).collect()
    }

    fn with_input(bytes: &[u8]) -> Variant {
        Variant { input: Some(bytes.to_vec().into()), ..Variant::default() }
    }

    #[test]
    fn a_seed_fixes_the_mutants_and_numbers_move_by_one() {
        let parent = with_input(b"size 257\nend\n");
        assert_eq!(mutants(1, &parent), mutants(1, &parent));
        assert_ne!(mutants(1, &parent), mutants(2, &parent));
        assert!(mutants(1, &parent).contains(&with_input(b"size 256\nend\n")));
    }

    #[test]
    fn a_name_changes_everywhere_at_once_and_lines_change_places() {
        let mutants = mutants(2, &with_input(b"let total\nset total\nshow total\n"));
        assert!(mutants.contains(&with_input(b"let t\nset t\nshow t\n")));
        assert!(mutants.contains(&with_input(b"show total\nlet total\nset total\n")));
    }

    #[test]
    fn odd_inputs_stay_within_the_size_limit() {
        for bytes in [&b""[..], b"9", b"99999999999999999999999", b"\"\"", b"\xff\0"] {
            let limit = bytes.len() * 4 + GROWTH;
            assert!(mutants(3, &with_input(bytes)).iter().all(|mutant| mutant.size() <= limit));
        }
    }

    #[test]
    fn arguments_are_dropped_and_varied_but_no_variable_is_invented() {
        let parent = Variant {
            input: None,
            args: vec!["-w".into(), "80".into()],
            env: vec![("TABS".into(), "4".into())],
            ..Variant::default()
        };
        let mutants = mutants(4, &parent);
        assert!(mutants.iter().any(|mutant| mutant.args == ["-w"]));
        assert!(mutants.iter().any(|mutant| mutant.env.is_empty()));
        assert!(mutants.iter().all(|mutant| mutant.input.is_none()));
        assert!(mutants.iter().flat_map(|mutant| &mutant.env).all(|(name, _)| name == "TABS"));
        assert!(
            mutants.iter().flat_map(|mutant| &mutant.args).all(|arg| !arg.as_bytes().contains(&0))
        );
    }
}
