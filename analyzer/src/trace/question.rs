//! What a trace can be asked, and the events at which the answer starts.

use culprit_format::trace::table::Action;
use rustc_hash::FxHashMap;

use super::error::{Error, Result};
use super::events::{EventId, Link, Nature};
use super::explanation::Via;
use super::history::Trace;
use super::replay::Failure;
pub(super) use super::start::{Focus, Start};
use super::visits::Visit;
use super::wording;

/// The innermost calls, among which a runaway recursion is looked for.
const RECENT_CALLS: usize = 400;
const REPEATS: usize = 4;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Question {
    /// Why did it crash, or else end as it did?
    Ending { is_stack_overflow: bool },
    /// Where was a leaked block's last pointer lost? These are the lines of its allocation's
    /// stack, innermost first.
    Leak { lines: Vec<u32> },
    /// Why does it not end?
    Hang,
    /// Why is standard output not what was expected?
    Output { printed: Vec<u8>, expected: Vec<u8> },
    /// Why did an assertion of a test fail? Its framework may have said on which line.
    Rejection { line: Option<u32> },
    /// Why was the exception thrown that nothing caught?
    Throw,
    /// Why did a line, or one value on it, come out as it did?
    Value { visit: Visit, expression: Option<String> },
}

impl Trace {
    pub(super) fn start(&self, question: &Question) -> Result<Start> {
        match question {
            Question::Ending { is_stack_overflow } => Ok(match &self.failure {
                Some(failure) if *is_stack_overflow => self.at_recursion(failure),
                Some(failure) => self.at_failure(failure),
                None => self.at_end(),
            }),
            Question::Rejection { line } => {
                Ok(self.at_rejection(*line).unwrap_or_else(|| self.at_end()))
            }
            Question::Throw => Ok(self.at_throw().unwrap_or_else(|| self.at_end())),
            Question::Leak { lines } => Ok(self.at_leak(lines)),
            Question::Hang => Ok(self.at_hang()),
            Question::Output { printed, expected } => Ok(self.at_output(printed, expected)),
            Question::Value { visit, expression } => self.at_value(visit, expression.as_deref()),
        }
    }

    fn at_failure(&self, failure: &Failure) -> Start {
        let event = failure.event;
        let text = wording::quoted(&self.text(event), "it");
        if failure.has_smashed {
            let summary =
                format!("the write of {text} overruns a local, and spoils its function's return");
            return Start::new(event, Focus::Value, vec![], summary);
        }
        let is_access = matches!(
            self.action(event),
            Action::Load(_) | Action::Store(_) | Action::Copy { .. } | Action::Fill { .. }
        );
        let callee = self.events.parent(event, Link::Address).filter(|_| !is_access);
        if callee.is_some_and(|callee| Some(self.events.get(callee).value) == failure.address) {
            let summary = match failure.address {
                Some(address @ 1..) => format!("the bad address {address:#x} is called"),
                _ => "a null pointer is called".into(),
            };
            return Start::new(event, Focus::Address, vec![], summary);
        }
        let branch = self.events.get(event).branch;
        if let Some(value) =
            self.value(branch).filter(|_| branch != 0 && self.text(event).starts_with("__assert"))
        {
            let summary = format!(
                "an assertion fails, since {} is {value}",
                wording::quoted(&self.text(branch), "its condition")
            );
            return Start::new(branch, Focus::Value, vec![], summary);
        }
        if let Some(check) = self.text(event).strip_prefix("__ubsan_handle_") {
            let check =
                check.trim_end_matches("(...)").trim_end_matches("_abort").trim_end_matches("_v1");
            let summary = format!("UBSan's check for {} fails", check.replace('_', " "));
            return Start::new(event, Focus::Value, vec![], summary);
        }
        let focus = match failure.address {
            Some(_) if is_access => Focus::Address,
            None if self.events.get(event).nature() == Nature::Unfinished => Focus::Reaching,
            _ => Focus::Value,
        };
        let verb = match self.action(event) {
            Action::Load(_) => "is read",
            Action::Store(_) | Action::Fill { .. } => "is written",
            Action::Copy { .. } => "is copied",
            _ => "uses memory",
        };
        let mut leads = Vec::new();
        let summary = match (failure.address, failure.block) {
            (Some(_), Some(block))
                if block.release != 0 && self.text(block.release) == self.text(event) =>
            {
                leads.push((block.release, Via::Freed));
                format!(
                    "{text} is given a block of {} that has been freed",
                    wording::bytes(block.bytes)
                )
            }
            (Some(_), Some(block)) if block.release != 0 => {
                leads.push((block.release, Via::Freed));
                format!(
                    "{text} {verb} in a block of {} that has been freed",
                    wording::bytes(block.bytes)
                )
            }
            (Some(address), Some(block)) => {
                leads.push((block.birth, Via::Address));
                let offset = address.wrapping_sub(block.start) as i64;
                format!(
                    "{text} {verb} at offset {offset} of a block of {}",
                    wording::bytes(block.bytes)
                )
            }
            _ if matches!(self.action(event), Action::Divide) => {
                format!("the divisor {text} is {}", self.value(event).unwrap_or_default())
            }
            (Some(..culprit_store::NULL_PAGE_BYTES), _) => {
                format!("{text} {verb} through a null pointer")
            }
            (Some(address), _) => format!("{text} {verb} at the bad address {address:#x}"),
            _ if focus == Focus::Reaching => self.why_reached(event),
            _ => format!("it fails at {text}"),
        };
        Start::new(event, focus, leads, summary)
    }

    fn at_recursion(&self, failure: &Failure) -> Start {
        let mut seen = FxHashMap::<_, (EventId, usize)>::default();
        for call in self.events.calls(failure.event).take(RECENT_CALLS) {
            seen.entry(self.events.get(call).point()).or_insert((call, 0)).1 += 1;
        }
        let mut cycle: Vec<_> = seen
            .into_values()
            .filter(|(_, count)| *count >= REPEATS)
            .map(|(call, _)| call)
            .collect();
        cycle.sort_unstable();
        let Some(&event) = cycle.last() else {
            let summary = "the stack is used up, with no recursion".into();
            return Start::new(failure.event, Focus::Reaching, vec![], summary);
        };
        let names: Vec<_> =
            cycle.iter().map(|call| self.code.function_name(self.function(*call))).collect();
        let summary = match names[..] {
            [only] => format!("the recursion of `{only}` does not end"),
            _ => format!("the recursion through `{}` does not end", names.join("`, `")),
        };
        let leads = cycle.iter().rev().skip(1).map(|call| (*call, Via::Condition)).collect();
        Start { is_recursion: true, ..Start::new(event, Focus::Reaching, leads, summary) }
    }

    fn at_value(&self, visit: &Visit, expression: Option<&str>) -> Result<Start> {
        let events = self.events_of_visit(visit)?;
        let operands = self.operands(&events);
        let last = *events.last().expect("a visit has events");
        let (event, user) = match expression {
            None => (last, last),
            Some(wanted) => {
                let squeezed = |text: &str| text.split_whitespace().collect::<String>();
                let named =
                    operands.iter().rfind(|it| squeezed(&self.text(it.event)) == squeezed(wanted));
                named.map(|it| (it.event, it.user)).ok_or_else(|| {
                    let mut known: Vec<_> =
                        operands.iter().map(|it| format!("`{}`", self.text(it.event))).collect();
                    known.dedup();
                    let known = if known.is_empty() {
                        "nothing that has a name".into()
                    } else {
                        known.join(", ")
                    };
                    Error::NotFound(format!(
                        "the trace has no value of `{wanted}` at {visit}; it has {known}"
                    ))
                })?
            }
        };
        let text = wording::quoted(&self.text(event), "the line");
        let summary = match self.value(event) {
            Some(value) => format!("{text} is {value} at {visit}"),
            None => format!("{text} runs at {visit}"),
        };
        let focus = if event == user { Focus::Value } else { Focus::Operand(event) };
        Ok(Start::new(user, focus, vec![], summary))
    }
}
