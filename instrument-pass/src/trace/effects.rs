//! The points that say what a library function did, once it has returned.

use culprit_format::trace::Measure;
use culprit_format::trace::table::{Action, Input, Role, Source};

use super::conversions::{Precision, conversions};
use super::draft::{Anchor, Draft, Word};
use super::library::{Amount, Effect, Stream, VA_LIST_REGISTERS};
use crate::llvm::Value;

const UNLIMITED: Word = Word::Number(u64::MAX);

/// A call of a library function, while its effects are being added.
struct Modelled<'m> {
    call: Value<'m>,
    name: String,
    arguments: Vec<Value<'m>>,
    /// 0 if the call turns out to reach another function, whose result must not be read as a string.
    is_reached: Word<'m>,
    /// The point that stands for the result and for all that the call has read so far.
    result: u32,
}

impl<'m> Draft<'_, 'm> {
    pub fn model(
        &mut self,
        call: Value<'m>,
        name: String,
        arguments: Vec<Value<'m>>,
        is_reached: Word<'m>,
        effects: &[Effect],
    ) {
        let result = self.makers[&(call, 0)];
        let mut modelled = Modelled { call, name, arguments, is_reached, result };
        // A function of the same name with other parameters is not the library's.
        if effects.iter().try_for_each(|effect| self.effect(&mut modelled, *effect)).is_some() {
            self.makers.insert((call, 0), modelled.result);
        }
    }

    /// Adds a point after a library call. It depends on the result and on some arguments.
    fn add_effect(
        &mut self,
        modelled: &Modelled<'m>,
        action: Action,
        uses: &[(usize, Role)],
        words: [Word<'m>; 2],
    ) -> Option<u32> {
        let is_exact = matches!(
            action,
            Action::Copy { .. } | Action::Allocate { .. } | Action::Reallocate | Action::Release
        ) || !uses.is_empty() && matches!(action, Action::Output);
        let result = Input { source: Source::Register(modelled.result), role: Role::Value };
        let mut inputs = if is_exact { vec![] } else { vec![result] };
        for (place, role) in uses {
            inputs.extend(self.inputs(*modelled.arguments.get(*place)?, *role, modelled.call));
        }
        let point = self.add(action, inputs, Anchor::After(modelled.call), words);
        self.name_last(&format!("{}(...)", modelled.name));
        Some(point)
    }

    /// Like [`Self::add_effect`], for a point that then stands for the call's result.
    fn add_result(
        &mut self,
        modelled: &mut Modelled<'m>,
        action: Action,
        uses: &[(usize, Role)],
        words: [Word<'m>; 2],
    ) -> Option<()> {
        let style = self.points[modelled.result as usize].style;
        modelled.result = self.add_effect(modelled, action, uses, words)?;
        self.last().style = style;
        Some(())
    }

    fn detail(&mut self, modelled: &Modelled<'m>, words: [Word<'m>; 2]) {
        self.add(Action::Detail, vec![], Anchor::After(modelled.call), words);
    }

    fn copy(
        &mut self,
        modelled: &Modelled<'m>,
        uses: &[(usize, Role)],
        [to, from, bytes]: [Word<'m>; 3],
    ) -> Option<()> {
        self.detail(modelled, [bytes, Word::NONE]);
        self.add_effect(
            modelled,
            Action::Copy { bytes: None, is_private: false },
            uses,
            [to, from],
        )?;
        self.last().is_copy = true;
        Some(())
    }

    fn effect(&mut self, call: &mut Modelled<'m>, effect: Effect) -> Option<()> {
        let result = Word::Of(call.call);
        match effect {
            Effect::Read(from, amount) => {
                let words = [call.pointer(from)?, call.amount(amount)?];
                self.add_result(call, Action::Read, &[], words)?;
            }
            Effect::Compare { limit, is_text } => {
                let measure =
                    if is_text { Measure::StringComparison } else { Measure::MemoryComparison };
                let limit = limit.map_or(Some(UNLIMITED), |place| call.word(place))?;
                let operands = Box::new([call.pointer(0)?, call.pointer(1)?, limit]);
                for side in 0..2 {
                    let words = [call.pointer(side)?, Word::Measured(measure, operands.clone())];
                    self.add_result(call, Action::Read, &[], words)?;
                }
            }
            Effect::Search(amount) => {
                let (start, whole) = (call.pointer(0)?, call.amount(amount)?);
                let found = result.minus(start.clone()).plus(Word::Number(1));
                let bytes = Word::Least(Box::new([found, whole]));
                self.add_result(call, Action::Read, &[], [start, bytes])?;
            }
            Effect::Write(to, amount) => {
                self.add_effect(
                    call,
                    Action::Write,
                    &[],
                    [call.pointer(to)?, call.amount(amount)?],
                )?;
            }
            Effect::Fill { byte, amount } => {
                if let Some(place) = byte {
                    self.detail(call, [call.word(place)?, Word::NONE]);
                }
                let words = [call.pointer(0)?, call.amount(amount)?];
                self.add_effect(call, Action::Fill { has_detail: byte.is_some() }, &[], words)?;
            }
            Effect::WritePointer(to) => {
                self.add_effect(call, Action::Write, &[], [call.pointer(to)?, Word::Number(8)])?;
            }
            Effect::Copy { to, from, amount } => {
                let uses = [vec![(to, Role::Address), (from, Role::Address)], extents(amount)];
                let words = [call.pointer(to)?, call.pointer(from)?, call.amount(amount)?];
                self.copy(call, &uses.concat(), words)?;
            }
            Effect::Append(amount) => {
                let bytes = call.amount(amount)?;
                let end = call.pointer(0)?.plus(call.amount(Amount::String(0))?);
                let words = [end.minus(bytes.clone()), call.pointer(1)?, bytes];
                self.copy(call, &[(0, Role::Address), (1, Role::Address)], words)?;
            }
            Effect::Duplicate(amount) => {
                self.copy(
                    call,
                    &[(0, Role::Address)],
                    [result, call.pointer(0)?, call.amount(amount)?],
                )?;
            }
            Effect::Allocate(amount) | Effect::AllocateZeroed(amount) => {
                let is_zeroed = matches!(effect, Effect::AllocateZeroed(_));
                let words = [result, call.amount(amount)?];
                self.add_result(call, Action::Allocate { is_zeroed }, &extents(amount), words)?;
            }
            Effect::AllocateThrough(amount) => {
                let words = [call.pointer(0)?.measured(Measure::Pointee), call.amount(amount)?];
                let action = Action::Allocate { is_zeroed: false };
                call.result = self.add_effect(call, action, &extents(amount), words)?;
                self.effect(call, Effect::WritePointer(0))?;
            }
            Effect::Reallocate(amount) => {
                self.detail(call, [call.pointer(0)?, Word::NONE]);
                let uses = [vec![(0, Role::Address)], extents(amount)].concat();
                self.add_result(call, Action::Reallocate, &uses, [result, call.amount(amount)?])?;
            }
            Effect::Release => {
                let words = [call.pointer(0)?, Word::NONE];
                self.add_effect(call, Action::Release, &[(0, Role::Address)], words)?;
            }
            Effect::Format(place) => self.format(call, place)?,
            Effect::Scan(place) => self.scan(call, place)?,
            _ => self.file_effect(call, effect)?,
        }
        Some(())
    }

    fn file_effect(&mut self, call: &mut Modelled<'m>, effect: Effect) -> Option<()> {
        let result = Word::Of(call.call);
        let seek = |is_relative| Action::Seek { is_relative };
        let (action, words) = match effect {
            Effect::OpenFile | Effect::OpenDescriptor => {
                let is_file = matches!(effect, Effect::OpenFile);
                let descriptor =
                    if is_file { result.measured(Measure::Descriptor) } else { result };
                (Action::Open, [descriptor.clone(), descriptor.measured(Measure::Fingerprint)])
            }
            Effect::SeekFile => {
                let position = call.pointer(0)?.measured(Measure::StreamPosition);
                (seek(false), [call.descriptor(Stream::File(0))?, position])
            }
            Effect::SeekDescriptor => (seek(false), [call.word(0)?, result]),
            Effect::Unread => (seek(true), [call.descriptor(Stream::File(1))?, UNLIMITED]),
            Effect::Take(stream, to, amount) | Effect::TakeAt(stream, to, amount) => {
                let is_placed = matches!(effect, Effect::TakeAt(..));
                let position =
                    if is_placed { Word::Of(*call.arguments.last()?) } else { UNLIMITED };
                self.detail(call, [call.descriptor(stream)?, position]);
                let Some(to) = to else {
                    return self.add_result(
                        call,
                        Action::Input,
                        &[],
                        [Word::NONE, call.amount(amount)?],
                    );
                };
                (Action::Input, [call.pointer(to)?, call.amount(amount)?])
            }
            Effect::TakeLine(stream) => {
                self.effect(call, Effect::WritePointer(0))?;
                self.detail(call, [call.descriptor(stream)?, UNLIMITED]);
                let line = call.pointer(0)?.measured(Measure::Pointee);
                (Action::Input, [line, call.amount(Amount::Result)?])
            }
            Effect::Map => {
                self.effect(call, Effect::AllocateZeroed(Amount::Argument(1)))?;
                self.detail(call, [Word::Signed(*call.arguments.get(4)?), call.word(5)?]);
                (Action::Input, [result, call.word(1)?])
            }
            Effect::Send(stream, from, amount) => {
                self.detail(call, [call.descriptor(stream)?, Word::NONE]);
                let address = from.map_or(Some(Word::NONE), |from| call.pointer(from))?;
                let uses: Vec<_> = from
                    .into_iter()
                    .flat_map(|from| [vec![(from, Role::Address)], extents(amount)].concat())
                    .collect();
                return self
                    .add_effect(call, Action::Output, &uses, [address, call.amount(amount)?])
                    .map(drop);
            }
            _ => unreachable!("the effect is on memory"),
        };
        self.add_effect(call, action, &[], words).map(drop)
    }

    fn format(&mut self, call: &mut Modelled<'m>, place: usize) -> Option<()> {
        let is_listed = call.name.starts_with('v');
        let Some(format) = call.arguments.get(place)?.string_literal().filter(|_| !is_listed)
        else {
            self.effect(call, Effect::Read(place, Amount::String(place)))?;
            if is_listed {
                // The six integer and eight vector registers that `va_start` saved.
                let saved = Word::PointerAt(*call.arguments.get(place + 1)?, VA_LIST_REGISTERS);
                self.add_result(call, Action::Read, &[], [saved, Word::Number(6 * 8 + 8 * 16)])?;
            }
            return Some(());
        };
        for conversion in conversions(format, false) {
            let place = place + 1 + conversion.argument;
            if conversion.letter == b's' && conversion.length.is_empty() {
                let limit = match conversion.precision {
                    None => UNLIMITED,
                    Some(Precision::Fixed(limit)) => Word::Number(limit),
                    Some(Precision::Given) => Word::Signed(*call.arguments.get(place - 1)?),
                };
                let text = call.pointer(place)?;
                let bytes =
                    Word::Measured(Measure::String, Box::new([text.clone(), Word::NONE, limit]));
                self.add_result(call, Action::Read, &[], [text, bytes])?;
            }
        }
        Some(())
    }

    fn scan(&mut self, call: &mut Modelled<'m>, place: usize) -> Option<()> {
        let format = call.arguments.get(place)?.string_literal().unwrap_or_default();
        for (earlier, conversion) in (0..).zip(conversions(format, true)) {
            let target = call.pointer(place + 1 + conversion.argument)?;
            // A conversion that failed wrote nothing, and its buffer may hold no string.
            let was_made =
                Word::Exceeds(Box::new([Word::Signed(call.call), Word::Number(earlier)]));
            let target = target.times(was_made);
            let bytes = conversion
                .scanned_bytes()
                .map_or_else(|| target.clone().measured(Measure::String), Word::Number);
            self.add_effect(call, Action::Write, &[], [target, bytes])?;
        }
        Some(())
    }
}

/// The arguments that decide an amount.
fn extents(amount: Amount) -> Vec<(usize, Role)> {
    let places = match amount {
        Amount::Argument(place) | Amount::Bounded(_, place) => vec![place],
        Amount::Product(first, second) => vec![first, second],
        Amount::Items(size) => vec![size, size + 1],
        _ => vec![],
    };
    places.into_iter().map(|place| (place, Role::Extent)).collect()
}

impl<'m> Modelled<'m> {
    fn word(&self, place: usize) -> Option<Word<'m>> {
        self.arguments.get(place).copied().map(Word::Of)
    }

    fn pointer(&self, place: usize) -> Option<Word<'m>> {
        self.arguments.get(place).copied().filter(|each| each.is_pointer()).map(Word::Of)
    }

    fn descriptor(&self, stream: Stream) -> Option<Word<'m>> {
        match stream {
            Stream::Descriptor(place) => self.word(place),
            Stream::File(place) => Some(self.pointer(place)?.measured(Measure::Descriptor)),
            Stream::Standard(descriptor) => Some(Word::Number(descriptor)),
        }
    }

    /// A negative amount counts as none.
    fn amount(&self, amount: Amount) -> Option<Word<'m>> {
        let result = Word::Of(self.call).times(self.is_reached.clone());
        let result_string = || self.call.is_pointer().then(|| result.measured(Measure::String));
        Some(match amount {
            Amount::One => Word::Number(1),
            Amount::Argument(place) => self.word(place)?,
            Amount::Product(first, second) => self.word(first)?.times(self.word(second)?),
            Amount::Result => self.call.bits().map(|_| Word::Signed(self.call))?,
            Amount::Items(size) => Word::Of(self.call).times(self.word(size)?),
            Amount::String(place) => self.pointer(place)?.measured(Measure::String),
            Amount::Text(place) => self.amount(Amount::String(place))?.minus(Word::Number(1)),
            Amount::Bounded(place, limit) => Word::Measured(
                Measure::String,
                Box::new([self.pointer(place)?, Word::NONE, self.word(limit)?]),
            ),
            Amount::ResultString => result_string()?,
            Amount::ResultText => result_string()?.minus(Word::Number(1)),
        })
    }
}
