//! Puts the hooks into a twin.

use culprit_format::sites::Relation;
use culprit_format::trace::{MEASURE_SYMBOL, RECORD_SYMBOL};
use rustc_hash::FxHashMap;

use super::draft::{Anchor, Hook, Word};
use crate::llvm::{Builder, Function, Module, Operation, Twin, Value};

/// Its result is the same for a function and for one that it calls with `musttail`.
const RETURN_SLOT: &str = "llvm.addressofreturnaddress.p0";

struct Emitter<'a, 'm> {
    module: &'a Module<'m>,
    twin: &'a Twin<'m>,
    builder: Builder<'a, 'm>,
    frame: Value<'m>,
    measure: Function<'m>,
}

/// `entry` is the unit's table, in which the twin's points are numbered from `first_point`.
pub fn hooks<'m>(
    module: &Module<'m>,
    twin: &Twin<'m>,
    entry: Value<'m>,
    first_point: u64,
    hooks: &[Hook<'m>],
) {
    let (word, pointer) = (module.word_type(), module.pointer_type());
    let record = module.declare(RECORD_SYMBOL, Some(pointer), &[pointer, word, word]);
    let measure = module.declare(MEASURE_SYMBOL, Some(word), &[word; 4]);
    let builder = Builder::new(module);
    let Some(Hook { anchor: Anchor::Before(start), .. }) = hooks.first() else { return };
    builder.before(twin.copy_of(*start));
    let frame = builder.call(module.declare(RETURN_SLOT, Some(pointer), &[]), &[]);
    let emitter = Emitter { module, twin, builder, frame, measure };

    // What comes after one instruction must precede what comes before the next, so all the places
    // are fixed first and those hooks go in first.
    let mut after = FxHashMap::default();
    for hook in hooks {
        if let (Anchor::After(original), _) | (Anchor::Before(original), true) =
            (hook.anchor, hook.is_completed)
        {
            after.entry(original).or_insert_with(|| {
                let copy = twin.copy_of(original);
                match copy.operation() {
                    Operation::Call { .. } => copy.make_continuation(),
                    _ => copy.next().expect("no terminator has a value"),
                }
            });
        }
    }
    let append = |hook: &Hook<'m>, next: Value<'m>, b: &Word<'m>| {
        let [a, b] = [&hook.words[0], b].map(|word| emitter.word(word, next));
        emitter.builder.before(next);
        let point = emitter.builder.offset(entry, module.word(first_point + u64::from(hook.point)));
        emitter.builder.call(record, &[point, a, b])
    };
    for hook in hooks {
        if let Anchor::After(original) = hook.anchor {
            append(hook, after[&original], &hook.words[1]);
        }
    }
    for hook in hooks {
        let Anchor::Before(original) = hook.anchor else { continue };
        let copy = twin.copy_of(original);
        if hook.is_completed {
            let slot = append(hook, copy, &Word::NONE);
            let next = copy.next().expect("a load is no terminator");
            let value = emitter.word(&hook.words[1], next);
            emitter.builder.before(next);
            emitter.builder.store(slot, value);
        } else {
            append(hook, copy, &hook.words[1]);
        }
    }
}

impl<'m> Emitter<'_, 'm> {
    /// Computes a word before the instruction `next`.
    fn word(&self, word: &Word<'m>, next: Value<'m>) -> Value<'m> {
        let (module, builder) = (self.module, &self.builder);
        let copy = |original: &Value<'m>| self.twin.copy_of(*original);
        let widened = |value| builder.as_word(next, value).unwrap_or_else(|| module.word(0));
        let both = |words: &[Word<'m>; 2]| words.each_ref().map(|word| self.word(word, next));
        let as_number = |truth| builder.resize(truth, module.word_type(), false);
        builder.before(next);
        match word {
            Word::Number(number) => module.word(*number),
            Word::Of(value) => widened(copy(value)),
            Word::Signed(value) => builder.resize(copy(value), module.word_type(), true),
            Word::Field(pair, index) => widened(builder.result(copy(pair), *index)),
            Word::Choice(phi) => copy(phi).make_choice(),
            Word::PointerAt(base, offset) => {
                builder.load(module.word_type(), builder.offset(copy(base), module.word(*offset)))
            }
            Word::Frame => widened(self.frame),
            Word::Sum(words) => match both(words) {
                [left, right] if right.integer() == Some(0) => left,
                [left, right] => builder.add(left, right),
            },
            Word::Product(words) => {
                let [left, right] = both(words);
                builder.multiply(left, right)
            }
            Word::Least(words) => {
                let [left, right] = both(words);
                let is_less = as_number(builder.compare(left, Relation::Less, right, false));
                builder.xor(right, builder.multiply(builder.xor(left, right), is_less))
            }
            Word::Exceeds(words) => {
                let [left, right] = both(words);
                as_number(builder.compare(left, Relation::Greater, right, true))
            }
            Word::Measured(measure, words) => {
                let [a, b, limit] = words.each_ref().map(|word| self.word(word, next));
                builder.call(self.measure, &[module.word(*measure as u64), a, b, limit])
            }
        }
    }
}
