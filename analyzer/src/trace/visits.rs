//! The visits to a line, and what the line read and wrote at each.
//!
//! A visit ends when its frame goes back to a point that the visit has passed.

use std::fmt;
use std::num::NonZero;
use std::path::Path;
use std::str::FromStr;

use culprit_format::trace::table::Action;
use culprit_store::Location;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{LineId, PointId};
use super::error::{Error, Result};
use super::events::{EventId, Link, Nature};
use super::history::Trace;
use crate::program::source_version::SourceVersion;

/// A line, or one visit to it, written `FILE:LINE` or `FILE:LINE#N`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visit {
    /// The file's path, or its last components.
    pub file: String,
    pub line: u32,
    pub number: Option<NonZero<u64>>,
}

/// What a line did in one visit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VisitValues {
    pub visit: u64,
    /// Each an expression and its value.
    pub read: Vec<(String, String)>,
    pub written: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LineValues {
    pub location: Location,
    pub source: SourceVersion,
    pub visit_count: u64,
    /// Those that were asked for.
    pub visits: Vec<VisitValues>,
}

/// A named value that a line used or made.
pub struct Operand {
    /// The event that made it. A local is read with no event, so this is its assignment.
    pub event: EventId,
    /// The line's own event, which may be the same.
    pub user: EventId,
}

/// A visit's number and its events.
type NumberedVisit = (u64, Vec<EventId>);

impl FromStr for Visit {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parse = || {
            let (file, rest) = text.trim().rsplit_once(':').filter(|(file, _)| !file.is_empty())?;
            let (line, number) = match rest.split_once('#') {
                Some((line, number)) => (line, Some(number.parse().ok()?)),
                None => (rest, None),
            };
            Some(Self { file: file.into(), line: line.parse::<NonZero<u32>>().ok()?.get(), number })
        };
        parse().ok_or_else(|| {
            "write FILE:LINE, or FILE:LINE#N for the Nth visit; both count from 1".into()
        })
    }
}

impl fmt::Display for Visit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.number.map_or(Ok(()), |number| write!(f, "#{number}"))
    }
}

impl Trace {
    /// Calls `each` with every event of some lines, and the number of the visit that it is in.
    pub(super) fn each_visit(&self, lines: &FxHashSet<LineId>, mut each: impl FnMut(EventId, u64)) {
        let is_wanted: Vec<_> =
            self.code.points.iter().map(|it| lines.contains(&it.line)).collect();
        let mut counts = FxHashMap::<LineId, u64>::default();
        // For each line, the frames that are in a visit to it, innermost last.
        let mut open = FxHashMap::<LineId, Vec<(EventId, PointId, u64)>>::default();
        for (id, event) in self.events.iter().filter(|(_, it)| is_wanted[it.point() as usize]) {
            let line = self.code.point(event.point()).line;
            let frames = open.entry(line).or_default();
            let own = frames.iter().rposition(|frame| frame.0 <= event.call).map_or(0, |at| at + 1);
            frames.truncate(own);
            let goes_on = |(call, point, _): &&mut (EventId, PointId, u64)| {
                *call == event.call
                    && (*point < event.point() || event.nature() != Nature::Executed)
            };
            let number = if let Some((_, point, number)) = frames.last_mut().filter(goes_on) {
                *point = if event.nature() == Nature::Executed { event.point() } else { *point };
                *number
            } else {
                let count = counts.entry(line).or_default();
                *count += 1;
                frames.pop_if(|frame| frame.0 == event.call);
                // What a load finds comes before the load itself.
                let passed = event.point()
                    - u32::from(event.nature() != Nature::Executed && event.point() > 0);
                frames.push((event.call, passed, *count));
                *count
            };
            each(id, number);
        }
    }

    fn find_line(&self, visit: &Visit) -> Result<LineId> {
        let wanted = Path::new(visit.file.strip_prefix("./").unwrap_or(&visit.file));
        let version = |file: &u32| &self.code.files[*file as usize];
        let all = || 0..self.code.files.len() as u32;
        let exact = all().find(|file| Path::new(&version(file).file) == wanted);
        let ending_so = || all().filter(|file| version(file).absolute.ends_with(wanted)).collect();
        let files: Vec<_> = exact.map_or_else(ending_so, |file| vec![file]);
        let file = match files[..] {
            [file] => file,
            [] => {
                return Err(Error::NotFound(format!(
                    "no traced code is in a file named {:?}; check the name, and that `culprit cc` built it",
                    visit.file
                )));
            }
            _ => {
                let paths: Vec<_> =
                    files.iter().map(|file| format!("{:?}", version(file).absolute)).collect();
                return Err(Error::NotFound(format!(
                    "{:?} could be {}; give more of its path",
                    visit.file,
                    paths.join(" or ")
                )));
            }
        };
        let ran = self.code.points.iter().zip(&self.executions).filter(|(_, count)| **count > 0);
        let lines = ran.map(|(point, _)| (point.line, self.code.lines[point.line as usize]));
        let nearest = lines
            .filter(|(id, line)| *id != 0 && line.file == file)
            .min_by_key(|(_, line)| line.number.abs_diff(visit.line));
        match nearest {
            Some((id, line)) if line.number == visit.line => Ok(id),
            Some((_, line)) => Err(Error::NotFound(format!(
                "{}:{} did not read, write or call anything in this run; the nearest line that did is {}",
                visit.file, visit.line, line.number
            ))),
            None => Err(Error::NotFound(format!("nothing in {} ran in this run", visit.file))),
        }
    }

    /// The events of a line's visits for which `is_wanted` holds, given the visit's number and how
    /// many there are; and how many there are.
    fn visits(
        &self,
        visit: &Visit,
        is_wanted: impl Fn(u64, u64) -> bool,
    ) -> Result<(Vec<NumberedVisit>, u64)> {
        let lines = FxHashSet::from_iter([self.find_line(visit)?]);
        let mut total = 0;
        self.each_visit(&lines, |_, number| total = number.max(total));
        if visit.number.is_some_and(|number| number.get() > total) {
            let (file, line) = (&visit.file, visit.line);
            return Err(Error::NotFound(format!(
                "the last visit to {file}:{line} in this run is #{total}"
            )));
        }
        let mut visits = std::collections::BTreeMap::<_, Vec<_>>::new();
        self.each_visit(&lines, |event, number| {
            if visit.number.map_or_else(|| is_wanted(number, total), |only| only.get() == number) {
                visits.entry(number).or_default().push(event);
            }
        });
        Ok((visits.into_iter().collect(), total))
    }

    /// The last visit, unless one is named.
    pub(super) fn events_of_visit(&self, visit: &Visit) -> Result<Vec<EventId>> {
        let (mut visits, _) = self.visits(visit, |number, total| number == total)?;
        Ok(visits.pop().expect("the line ran").1)
    }

    /// The named values of some events, in order.
    pub(super) fn operands(&self, events: &[EventId]) -> Vec<Operand> {
        let mut operands = Vec::<Operand>::new();
        let with_parameters = events.iter().flat_map(|&event| {
            let is_call = matches!(self.action(event), Action::Call { .. });
            std::iter::once(event)
                .chain(is_call.then(|| self.parameters_of(event)).into_iter().flatten())
        });
        for user in with_parameters {
            let is_load = matches!(self.action(user), Action::Load(_) | Action::Copy { .. });
            for (event, link) in self.events.parents(user) {
                let is_local =
                    matches!(self.action(event), Action::Assign { .. } | Action::Return { .. })
                        || self.events.get(event).nature() == Nature::Unassigned;
                if is_local
                    && !(is_load && link == Link::Value)
                    && operands.iter().all(|it| it.event != event)
                {
                    operands.push(Operand { event, user });
                }
            }
            if events.contains(&user) && self.events.get(user).nature() == Nature::Executed {
                operands.push(Operand { event: user, user });
            }
        }
        operands
            .retain(|it| !self.text(it.event).is_empty() && self.shown_value(it.event).is_some());
        operands
    }

    fn shown_value(&self, event: EventId) -> Option<String> {
        let is_unassigned = self.events.get(event).nature() == Nature::Unassigned;
        self.value(event).or_else(|| is_unassigned.then(|| "unset".into()))
    }

    /// The events that give a call's parameters their values.
    fn parameters_of(&self, call: EventId) -> impl Iterator<Item = EventId> {
        let is_preamble = move |id: &EventId| {
            let event = self.events.get(*id);
            event.call == call
                && (self.point_of(*id).line == 0 || matches!(self.action(*id), Action::Reserve))
        };
        (call + 1..self.events.next())
            .take_while(is_preamble)
            .filter(|id| self.is_passing(self.events.get(*id)))
    }

    /// What a line read and wrote. Of more than `most` visits it gives the first and the last.
    pub fn values(&self, visit: &Visit, most: u64) -> Result<LineValues> {
        let is_wanted = |number, total| number <= most / 2 || total - number < most.div_ceil(2);
        let (visits, visit_count) = self.visits(visit, is_wanted)?;
        let location = self.location(visits.first().expect("the line ran").1[0]);
        let describe = |(visit, events): (u64, Vec<EventId>)| {
            let (mut read, mut written) = (Vec::new(), Vec::new());
            for Operand { event, user } in self.operands(&events) {
                let pair = (self.text(event), self.shown_value(event).unwrap_or_default());
                let writes = event == user
                    && matches!(
                        self.action(event),
                        Action::Assign { .. } | Action::Store(_) | Action::Return { .. }
                    );
                let list = if writes { &mut written } else { &mut read };
                if !list.contains(&pair) {
                    list.push(pair);
                }
            }
            VisitValues { visit, read, written }
        };
        let visits = visits.into_iter().map(describe).collect();
        Ok(LineValues {
            source: self.sources([&location]).remove(0),
            location,
            visit_count,
            visits,
        })
    }
}
