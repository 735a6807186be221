//! The points of a call: its arguments, its result, and what a library function did meanwhile.

use culprit_format::trace::table::{Action, Argument, Input, Passing, Role, Source};
use culprit_format::trace::{ALLOCATORS, Measure};

use super::draft::{Anchor, Draft, Word};
use super::library::{self, Amount, Effect, Precision, Stream};
use crate::llvm::{Layout, Value};

/// The size of a `va_list`, and the offsets of its two pointers.
const VA_LIST_BYTES: u64 = 24;
const VA_LIST_STACK: u64 = 8;
const VA_LIST_REGISTERS: u64 = 16;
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
    pub fn call(&mut self, call: Value<'m>, callee: Value<'m>) {
        let is_bulk = call.calls_intrinsic(&["llvm.memcpy", "llvm.memmove", "llvm.memset"]);
        if is_bulk && let Some(Ok(bytes)) = call.operand(2).integer().map(u32::try_from) {
            return self.fixed_bulk(call, bytes);
        }
        if call.calls_intrinsic(&["llvm.va_start", "llvm.va_copy"]) {
            return self.variadic(call);
        }
        let is_opaque = call.intrinsic().is_some() && !call.calls_intrinsic(&["llvm.trap"]);
        if call.is_assembly() || (is_opaque && !is_bulk) {
            return;
        }

        let name = self.source.callee_name(call).unwrap_or_default();
        let is_own = callee.as_function().is_some_and(|callee| callee.is_emitted())
            && !callee.name().ends_with(".inline")
            && !callee.name().contains("pass_");
        let effects = library::effects(&name).filter(|_| !is_own);
        self.announce(call, callee, &name, effects.is_some());
        let never_returns = call.next().is_some_and(|next| next.is_unreachable());
        if call.is_musttail() || never_returns {
            return;
        }
        for (part, (of, _)) in (0..).zip(self.parts(call.type_of())) {
            let (action, words) =
                (Action::Result { part: part as u8 }, [Word::Frame, self.part_word(call, part)]);
            let point = self.add(action, vec![], Anchor::After(call), words);
            self.makers.insert((call, part), point);
            self.describe_last(&self.source.call(call), of);
        }

        if name.is_empty() {
            return self.perhaps_allocator(call, callee);
        }
        let Some(effects) = effects else { return };
        let mut arguments: Vec<_> = call.arguments().collect();
        arguments.drain(library::fortifying_arguments(&callee.name()));
        // glibc's fortified inline functions take an object's size after its address.
        arguments.retain(|each| !each.calls_intrinsic(&["llvm.objectsize"]));
        self.model(call, name, arguments, Word::Number(1), effects);
    }

    /// A call through a pointer may reach the allocator's function of the same type.
    fn perhaps_allocator(&mut self, call: Value<'m>, callee: Value<'m>) {
        let arguments: Vec<_> = call.arguments().collect();
        let letter = |value: &Value<'m>| match value.type_of().layout() {
            Layout::Pointer => 'p',
            Layout::Integer { bits: 64 } => 'n',
            _ if self.source.module.bits_of(value.type_of()) == 0 => 'v',
            _ => '?',
        };
        let signature: String = [call].iter().chain(&arguments).map(letter).collect();
        let Some(place) = ["pn", "pnn", "ppn", "vp", "pp"].iter().position(|it| *it == signature)
        else {
            return;
        };
        let operands = Box::new([Word::Of(callee), Word::Number(place as u64), Word::NONE]);
        let is_reached = Word::Measured(Measure::IsAllocator, operands);
        let words = [Word::NONE, is_reached.clone()];
        let guard = self.add(Action::Guard { points: 0 }, vec![], Anchor::After(call), words);
        let effects = library::effects(ALLOCATORS[place]).expect("the allocator is modelled");
        self.model(call, ALLOCATORS[place].into(), arguments, is_reached, effects);
        let points = self.points.len() as u32 - guard - 1;
        self.points[guard as usize].action = Action::Guard { points };
    }

    fn model(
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

    fn announce(&mut self, call: Value<'m>, callee: Value<'m>, name: &str, is_modelled: bool) {
        let (module, before) = (self.source.module, Anchor::Before(call));
        let mut arguments = Vec::new();
        for (place, value) in call.arguments().enumerate() {
            let on_stack = |of| Passing::Stack {
                bytes: (module.bits_of(of) / 8) as u32,
                alignment: module.alignment_of(of).max(8),
            };
            let passing = match (call.passed_by_value(place), value.type_of().layout()) {
                (Some(contents), _) => {
                    self.add(Action::Pass, vec![], before, [Word::Of(value), Word::NONE]);
                    on_stack(contents)
                }
                (_, Layout::Integer { .. } | Layout::Pointer) => Passing::Integer,
                (_, Layout::Real) if module.stored_bytes(value.type_of()) == 10 => {
                    on_stack(value.type_of())
                }
                _ => Passing::Vector,
            };
            let inputs = self.inputs(value, Role::Value, call);
            arguments.push(Argument { inputs, is_copy: self.is_copy(value), passing });
        }
        let inputs = self.inputs(callee, Role::Address, call);
        let is_here = callee.as_function().is_some_and(|callee| callee.is_emitted());
        let mut given = call.arguments().filter(|each| each.is_pointer() && !is_here).map(Word::Of);
        let words = [(); 2].map(|()| given.next().unwrap_or(Word::NONE));
        self.add(Action::Call { arguments, is_modelled }, inputs, before, words);
        self.name_last(name);
    }

    /// A struct is copied or cleared.
    fn fixed_bulk(&mut self, call: Value<'m>, bytes: u32) {
        let (to, from) = (call.operand(0), call.operand(1));
        let mut inputs = self.inputs(to, Role::Address, call);
        let (action, second) = if from.is_pointer() {
            inputs.extend(self.inputs(from, Role::Address, call));
            let is_private = self.locals.is_private(from);
            (Action::Copy { bytes: Some(bytes), is_private }, Word::Of(from))
        } else {
            inputs.extend(self.inputs(from, Role::Value, call));
            (Action::Write, Word::Number(bytes.into()))
        };
        self.add(action, inputs, Anchor::Before(call), [Word::Of(to), second]);
        self.last().is_copy = from.is_pointer();
        self.describe_access(self.source.object(to), to, call.type_of());
    }

    fn variadic(&mut self, call: Value<'m>) {
        let (list, after) = (call.operand(0), Anchor::After(call));
        self.add(Action::Write, vec![], after, [Word::Of(list), Word::Number(VA_LIST_BYTES)]);
        if call.calls_intrinsic(&["llvm.va_start"]) {
            let fixed = self.source.function.parameters().count() as u32;
            let words = [VA_LIST_REGISTERS, VA_LIST_STACK].map(|at| Word::PointerAt(list, at));
            self.add(Action::Variadic { fixed }, vec![], after, words);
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
                (Action::Open, [descriptor.clone(), descriptor.measured(Measure::FileSize)])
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
        for conversion in library::conversions(format, false) {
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
        for (earlier, conversion) in (0..).zip(library::conversions(format, true)) {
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
