//! What a thread was doing when the runtime saw it fail.

use culprit_format::trace::log::Record;
use culprit_format::trace::table::Action;

use super::findings::Failure;
use super::step::Step;

impl Step<'_> {
    /// Keeps the first failure, unless its thread went on as if nothing had happened.
    pub fn fail(&mut self, lane: usize, mark: &Record) {
        let is_report = mark.b != 0;
        if let Some(earlier) = &self.findings.failure {
            let handler = self.thread.frames.get(earlier.depth);
            let is_handling = handler.is_some_and(|frame| frame.entry == earlier.next_event);
            if earlier.is_report || earlier.lane != lane || is_handling {
                return;
            }
        }
        let calling = self.thread.top().calling;
        let used = match (&self.point.listed.action, self.thread.latest) {
            _ if calling.is_pending => calling.pointers,
            (Action::Load(_) | Action::Store(_) | Action::Write, Some((_, record))) => {
                [record.a, 0]
            }
            (Action::Copy { .. }, Some((_, record))) => [record.a, record.b],
            _ => [0; 2],
        };
        let blocks = &self.process.blocks;
        let is_released = |address: &u64| {
            blocks.around(*address).is_some_and(|it| it.release != 0 && it.start == *address)
        };
        // A wild pointer raises a signal with no address, and `free` aborts with none.
        let address = Some(mark.a)
            .filter(|address| *address != u64::MAX && (*address != 0 || used[0] < 4096));
        let address = address.or_else(|| match calling.is_pending {
            true => used.into_iter().find(is_released),
            false => Some(used[0]).filter(|address| *address != 0),
        });
        let block = address.and_then(|address| blocks.around(address));
        let (event, depth) = (self.position(), self.thread.frames.len());
        let next_event = self.findings.events.next();
        self.findings.failure =
            Some(Failure { event, address, block, is_report, lane, depth, next_event });
    }
}
