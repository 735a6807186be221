//! An event in the programmer's terms: its place, its expression and its value.

use culprit_format::trace::table::{Action, Style};
use culprit_store::Location;

use super::code::{FunctionId, LineId, PointId, STRING_METHOD};
use super::events::{EventId, Nature};
use super::history::Trace;
use crate::program::source_version::SourceVersion;
use crate::program::test_code::shown_name;

/// The value of a null pointer, as a stored chain has it.
pub const NULL: &str = "NULL";

pub fn quoted(text: &str, otherwise: &str) -> String {
    if text.is_empty() { otherwise.into() } else { format!("`{text}`") }
}

pub fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".into() } else { format!("{count} bytes") }
}

pub fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

impl Trace {
    /// How a branch came out, as a clause.
    pub(super) fn outcome(&self, branch: EventId) -> String {
        let text = quoted(&self.text(branch), "the condition");
        self.value(branch)
            .map_or(format!("{text} is decided"), |value| format!("{text} is {value}"))
    }

    /// As `file:line`.
    pub(super) fn place_of_point(&self, id: PointId) -> String {
        let point = self.code.point(id);
        let location = self.location_of(point.line, point.function);
        format!("{}:{}", location.file, location.line)
    }

    pub(super) fn place_of_event(&self, event: EventId) -> String {
        let location = self.location(event);
        format!("{}:{}", location.file, location.line)
    }

    /// The variable that a point writes or the function that it calls, as C.
    pub(super) fn text_of_point(&self, id: PointId) -> &str {
        let point = self.code.point(id);
        self.code.text(point.function, point.listed.text)
    }

    pub(super) fn location_of(&self, line: LineId, function: FunctionId) -> Location {
        let line = self.code.lines[line as usize];
        Location {
            file: self.code.files[line.file as usize].file.clone(),
            line: line.number,
            column: 0,
            function: shown_name(self.code.function_name(function)).into(),
        }
    }

    pub(super) fn location(&self, event: EventId) -> Location {
        let column = self.written_at(event).listed.position.column;
        Location { column, ..self.location_of(self.line(event), self.function(event)) }
    }

    /// The files that some locations are in.
    pub(super) fn sources<'a>(
        &self,
        locations: impl IntoIterator<Item = &'a Location>,
    ) -> Vec<SourceVersion> {
        let names: Vec<_> = locations.into_iter().map(|location| &location.file).collect();
        self.code.files.iter().filter(|file| names.contains(&&file.file)).cloned().collect()
    }

    /// Says where the trace starts, if the log could not keep the whole run.
    pub fn cut(&self) -> Option<String> {
        let first =
            (1..self.events.next()).find(|id| self.line(*id) != 0).filter(|_| self.lost > 0)?;
        let Location { file, line, .. } = self.location(first);
        Some(format!(
            "The run was too long to keep whole, so the trace is cut at {file}:{line}. The {} events \
             before that are gone, and visits count from there. `--max-events` sets the limit.",
            self.lost
        ))
    }

    /// Empty for what has no name in the source.
    pub(super) fn text(&self, id: EventId) -> String {
        let (event, point) = (self.events.get(id), self.point_of(id));
        let text = self.code.text(point.function, point.listed.text);
        match (event.nature(), &point.listed.action) {
            (Nature::Unassigned, _) => {
                let (local, _) = &self.code.function(point.function).locals[event.value as usize];
                self.code.text(point.function, local.name).into()
            }
            (Nature::InputByte, _) => format!("byte {} of the input", event.value),
            (Nature::Variadic, _) => format!("argument {} of {text}(...)", event.value + 1),
            (_, Action::Call { .. }) if !text.is_empty() => format!("{text}(...)"),
            _ => text.into(),
        }
    }

    /// As C would print it.
    pub(super) fn value(&self, id: EventId) -> Option<String> {
        let (event, point) = (self.events.get(id), self.point_of(id));
        let value = event.value;
        let has_faulted =
            self.failure.as_ref().is_some_and(|it| it.event == id && it.address.is_some());
        let width = match point.listed.action {
            _ if event.nature() != Nature::Executed => return None,
            Action::Load(_) if has_faulted => return None,
            Action::Load(access) | Action::Store(access) if access.mask != 0 => {
                Some(access.mask.count_ones())
            }
            _ => None,
        };
        Some(match point.listed.style {
            Style::Unknown => return None,
            Style::Signed { bits } => signed(value, width.unwrap_or(bits.into())).to_string(),
            Style::Unsigned => value.to_string(),
            Style::Truth => (value != 0).to_string(),
            Style::Character => match value as u8 {
                0 => r"'\0'".into(),
                byte => format!("'{}'", byte.escape_ascii()),
            },
            Style::Pointer if value == 0 => NULL.into(),
            Style::Pointer => format!("{value:#x}"),
            Style::Float => format!("{:?}", f32::from_bits(value as u32)),
            Style::Double => format!("{:?}", f64::from_bits(value)),
            Style::Enumerator { enumeration, bits } => {
                let number = signed(value, bits.into());
                let is = |named: i64| named == number || named as u64 == value;
                let name = self.code.enumerator(point.function, enumeration, is);
                name.map_or_else(|| number.to_string(), str::to_owned)
            }
        })
    }

    /// What an event did, as a clause.
    pub(super) fn deed(&self, id: EventId) -> String {
        let (event, name) = (self.events.get(id), self.text(id));
        let (text, value) = (quoted(&name, "a value"), self.value(id));
        let stated = |verb: &str, otherwise: &str| match &value {
            Some(value) => format!("{text} {verb} {value}"),
            None => format!("{text} {otherwise}"),
        };
        match (event.nature(), self.action(id)) {
            (Nature::Unassigned, _) => format!("{text} is declared, and not set before it is read"),
            (Nature::InputByte, _) => format!("{name} is read"),
            (Nature::Variadic, _) => format!("{name} is passed"),
            (Nature::Exposed, _) if name.starts_with(STRING_METHOD) => {
                "the string is written".into()
            }
            (Nature::Exposed, _) => format!(
                "{} is given its address, so it may have been written outside instrumented code",
                quoted(&name, "a function")
            ),
            (_, Action::Enter) => "the input is passed in".into(),
            (Nature::Outside, _) => {
                let suspect = Some(event.value as EventId).filter(|call| *call != 0).map(|call| {
                    let Location { file, line, .. } = self.location(call);
                    format!(
                        "; the last call into such code was {} at {file}:{line}",
                        quoted(&self.text(call), "one")
                    )
                });
                format!(
                    "{text} was written outside instrumented code{}",
                    suspect.unwrap_or_default()
                )
            }
            _ if self.is_passing(event) => {
                let callee = self.code.function_name(self.point_of(id).function);
                value.as_ref().map_or_else(
                    || format!("{text} is passed to `{callee}`"),
                    |value| format!("`{callee}` is called with {text} = {value}"),
                )
            }
            (_, Action::Assign { .. } | Action::Return { .. }) if name.ends_with("()") => {
                stated("returns", "returns")
            }
            (_, Action::Assign { .. } | Action::Store(_)) => stated("becomes", "is written"),
            (_, Action::Branch) if name.is_empty() => "a jump is chosen".into(),
            (_, Action::Call { .. }) => {
                format!("{} is called", quoted(&name, "a function pointer"))
            }
            (_, Action::Reserve) => format!("{text} is declared"),
            (_, Action::Allocate { .. } | Action::Reallocate) => {
                format!("{text} allocates the block at {:#x}", event.value)
            }
            (_, Action::Release) => format!("{text} frees the block at {:#x}", event.value),
            (_, Action::Copy { bytes: None, .. }) => format!("{text} copies it"),
            (_, Action::Copy { .. }) => format!("{text} is assigned"),
            (_, Action::Write | Action::Fill { .. } | Action::Input) if name.ends_with(')') => {
                format!("{text} writes {}", bytes(event.value))
            }
            (_, Action::Write | Action::Fill { .. }) => format!("{text} is filled"),
            (_, Action::Output) => format!("{text} prints it"),
            (_, Action::Result { .. } | Action::Read) => stated("returns", "returns"),
            (_, Action::Landing) => "an exception arrives".into(),
            _ => stated("is", "is read"),
        }
    }
}
