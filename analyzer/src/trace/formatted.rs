//! Which argument of a `printf` made a byte.
//!
//! The log does not hold the format, so each argument is looked for in the text, in order.

use std::ops::Range;

use culprit_format::trace::table::{Action, Argument, Source, Style};

use super::events::{EventId, Link};
use super::history::Trace;

/// The events that made a part of a formatted text.
pub struct Makers {
    /// The event of the call that took them.
    pub user: EventId,
    /// Empty if that part is the format's own.
    pub sources: Vec<EventId>,
}

/// A call of a function of the `printf` family.
struct Call {
    result: EventId,
    /// The arguments that may be printed as numbers or characters.
    numbers: Vec<Number>,
    /// Its reads of strings.
    reads: Vec<EventId>,
}

struct Number {
    sources: Vec<EventId>,
    /// Whether it is its one source's value, and not computed on the way.
    is_known: bool,
}

type Spans = Vec<Option<Range<usize>>>;

impl Trace {
    /// For byte `at` of the `text` that an event formatted. If the text `is_short` there, what ends
    /// just before it counts. `None` if the event is no such call.
    pub(super) fn makers(
        &self,
        event: EventId,
        text: &[u8],
        at: usize,
        is_short: bool,
    ) -> Option<Makers> {
        let call = self.formatting(event)?;
        let at = if is_short { at.saturating_sub(1) } else { at };
        let strings = in_order(&call.reads, |read, from| self.find_string(*read, text, from));
        if let Some(nth) =
            strings.iter().position(|it| it.as_ref().is_some_and(|it| it.contains(&at)))
        {
            let offset = at + usize::from(is_short) - strings[nth].as_ref()?.start;
            return Some(self.makers_of_string(call.reads[nth], Some(offset as u64)));
        }
        let numbers = in_order(&call.numbers, |number, from| self.find_number(number, text, from));
        let chosen = numbers.iter().position(|it| it.as_ref().is_some_and(|it| it.contains(&at)));
        let unplaced = |spans: &Spans| unplaced_around(spans, at);
        let string = unplaced(&strings).first().map(|nth| call.reads[*nth]);
        let is_digit = text.get(at).is_some_and(|byte| b"-0123456789".contains(byte));
        let candidates = match chosen {
            Some(nth) => vec![nth],
            None if is_digit || string.is_none() => unplaced(&numbers),
            None => vec![],
        };
        let sources = candidates.iter().flat_map(|nth| call.numbers[*nth].sources.clone());
        Some(match (sources.collect::<Vec<_>>(), string) {
            (sources, Some(read)) if sources.is_empty() => self.makers_of_string(read, None),
            (sources, _) => Makers { user: call.result, sources },
        })
    }

    /// The writes of the strings that an event formatted, each with its length.
    pub(super) fn quoted_by(&self, event: EventId) -> Vec<(EventId, u64)> {
        let reads = self.formatting(event).into_iter().flat_map(|call| call.reads);
        let quoted = reads.filter_map(|read| self.printing.quoted.get(&read));
        quoted.flat_map(|it| it.writers.iter().copied()).collect()
    }

    /// False if the event is a call that cannot have made the text.
    pub(super) fn may_have_formatted(&self, event: EventId, text: &[u8]) -> bool {
        let last = self.events.parents(event).last().map_or(0, |(result, _)| result);
        match &*self.text(event) {
            "puts(...)"
                if matches!(self.action(last), Action::Result { .. }) && text.len() == 1 =>
            {
                text == b"\n"
            }
            "putchar(...)" | "putc(...)" | "fputc(...)" => {
                text == [self.events.get(last).value as u8]
            }
            // A width or a precision is not printed, so one argument that is found will do.
            _ => self.formatting(event).is_none_or(|call| {
                call.numbers
                    .iter()
                    .any(|it| !it.is_known || self.find_number(it, text, 0).is_some())
                    || call.numbers.is_empty()
                    || !call.reads.is_empty()
            }),
        }
    }

    /// Each effect of a library call has the one before it as its last parent, back to the result.
    fn formatting(&self, event: EventId) -> Option<Call> {
        let text = self.text(event);
        let name = text
            .strip_suffix("(...)")
            .filter(|it| it.ends_with("printf") && !it.starts_with('v'))?;
        let (mut reads, mut result) = (Vec::new(), self.events.parents(event).last()?.0);
        while matches!(self.action(result), Action::Read) {
            reads.insert(0, result);
            result = self.events.parents(result).last()?.0;
        }
        let called = self.events.get(result).point().checked_sub(1)?;
        let Action::Call { arguments, .. } = &self.code.point(called).listed.action else {
            return None;
        };
        // A size or a stream comes before the format.
        let fixed = if name == "snprintf" { 3 } else { 1 + usize::from(name != "printf") };
        let numbers = self.sources_of(result, arguments).into_iter().zip(arguments).skip(fixed);
        let numbers = numbers.filter_map(|(sources, argument)| {
            let is_address = |it: &EventId| {
                self.point_of(*it).listed.style == Style::Pointer
                    || matches!(self.action(*it), Action::Reserve)
            };
            let is_known =
                argument.is_copy && sources.len() == 1 && self.value(sources[0]).is_some();
            (!sources.is_empty() && !sources.iter().any(is_address))
                .then_some(Number { sources, is_known })
        });
        Some(Call { result, numbers: numbers.collect(), reads })
    }

    /// Deals a result's parents out to the arguments. A parent that two in a row share is there once.
    fn sources_of(&self, result: EventId, arguments: &[Argument]) -> Vec<Vec<EventId>> {
        let parents = self.events.parents(result).filter(|(_, link)| *link == Link::Value);
        let (mut parents, mut latest) = (parents.map(|(parent, _)| parent), None::<(Source, _)>);
        let mut source_of = |source: Source| {
            if latest.is_none_or(|(same, _)| same != source) {
                latest = Some((source, parents.next()));
            }
            latest?.1
        };
        let of_one =
            |it: &Argument| it.inputs.iter().filter_map(|input| source_of(input.source)).collect();
        arguments.iter().map(of_one).collect()
    }

    fn find_number(&self, number: &Number, text: &[u8], from: usize) -> Option<Range<usize>> {
        let source = Some(number.sources[0]).filter(|_| number.is_known)?;
        let (bits, style) = (self.events.get(source).value, self.point_of(source).listed.style);
        let value = match style {
            Style::Float => f64::from(f32::from_bits(bits as u32)),
            Style::Double => f64::from_bits(bits),
            _ => self.value(source)?.parse().unwrap_or(bits as f64),
        };
        let is_it = |span: &Range<usize>| {
            let word = str::from_utf8(&text[span.clone()]).unwrap_or_default();
            let places = word.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
            word.parse().is_ok_and(|own: f64| (own - value).abs() <= 0.51 * 0.1f64.powi(places))
        };
        let has_fraction = matches!(style, Style::Float | Style::Double);
        let as_hexadecimal = || {
            let mut words = words(text, from, |byte| byte.is_ascii_hexdigit());
            words.find(|it| {
                str::from_utf8(&text[it.clone()])
                    .is_ok_and(|it| u64::from_str_radix(it, 16) == Ok(bits))
            })
        };
        let as_character = || {
            let at = from + text.get(from..)?.iter().position(|byte| u64::from(*byte) == bits)?;
            (style == Style::Character).then_some(at..at + 1)
        };
        let numerals =
            words(text, from, |byte| byte.is_ascii_digit() || has_fraction && byte == b'.');
        let signed = |it: Range<usize>| {
            it.start - usize::from(value < 0.0 && it.start > 0 && text[it.start - 1] == b'-')
                ..it.end
        };
        as_character().or_else(|| numerals.map(signed).find(is_it)).or_else(as_hexadecimal)
    }

    fn find_string(&self, read: EventId, text: &[u8], from: usize) -> Option<Range<usize>> {
        let bytes =
            self.printing.quoted.get(&read)?.bytes.iter().copied().collect::<Option<Vec<_>>>()?;
        let string =
            Some(bytes.strip_suffix(&[0]).unwrap_or(&bytes)).filter(|it| !it.is_empty())?;
        let start = from + text.get(from..)?.windows(string.len()).position(|it| it == string)?;
        Some(start..start + string.len())
    }

    /// The write of the byte at `offset`, or else all that the read depends on.
    fn makers_of_string(&self, read: EventId, offset: Option<u64>) -> Makers {
        let mut parents: Vec<_> = self.events.parents(read).map(|(parent, _)| parent).collect();
        let mut end = 0;
        let writers = self.printing.quoted.get(&read).into_iter().flat_map(|it| &it.writers);
        let mut ends = writers.map(|(writer, length)| {
            end += length;
            (*writer, end)
        });
        let writer = offset.and_then(|offset| ends.find(|(_, end)| offset < *end));
        match writer.filter(|(writer, _)| parents.contains(writer)) {
            Some((writer, _)) => parents = vec![writer],
            // A literal has no writer, so what counts is the argument that chose it.
            None if parents.len() > 1 => _ = parents.pop(),
            None => {}
        }
        Makers { user: read, sources: parents }
    }
}

/// Where each item is, given how to `find` one from a place on.
fn in_order<T>(items: &[T], find: impl Fn(&T, usize) -> Option<Range<usize>>) -> Spans {
    let mut from = 0;
    items.iter().map(|item| find(item, from).inspect(|span| from = span.end)).collect()
}

/// The items that were not found, and that lie between the same found ones as the byte `at`.
fn unplaced_around(spans: &Spans, at: usize) -> Vec<usize> {
    let first = spans.iter().rposition(|it| it.as_ref().is_some_and(|it| it.end <= at));
    (first.map_or(0, |nth| nth + 1)..spans.len()).take_while(|nth| spans[*nth].is_none()).collect()
}

/// The longest runs of bytes of one kind.
fn words(
    text: &[u8],
    mut from: usize,
    is_part: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = from + text.get(from..)?.iter().position(|byte| is_part(*byte))?;
        from = start + text[start..].iter().take_while(|byte| is_part(**byte)).count();
        Some(start..from)
    })
}
