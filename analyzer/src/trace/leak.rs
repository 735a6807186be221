//! Why a block leaks: its allocation, the loss of its last pointer, and the release that it missed.

use culprit_format::trace::table::Action;

use super::code::PointId;
use super::events::{EventId, Nature};
use super::explanation::Via;
use super::history::Trace;
use super::replay::{Lapse, Loss, Unreleased};
use super::start::{Focus, Start};
use super::untaken::reach;
use super::unwritten::Target;
use super::wording::quoted;

/// How many of the variables that held the pointer are searched for a release.
const MOST_HOLDERS: usize = 16;

impl Trace {
    /// `lines` are those of the allocation's stack, innermost first.
    pub(super) fn at_leak(&self, lines: &[u32]) -> Start {
        let likeness = |block: &Unreleased| {
            let own =
                self.stack(block.birth).map(|it| self.code.lines[self.line(it) as usize].number);
            own.zip(lines).take_while(|(own, line)| own == *line).count()
        };
        let merit = |block: &&Unreleased| (likeness(block), block.holder.is_none(), block.birth);
        let Some(block) = self.unreleased.iter().max_by_key(merit).filter(|it| likeness(it) > 0)
        else {
            return self.at_end();
        };
        let birth = block.birth;
        let Some(loss) = block.loss.filter(|loss| block.holder.is_none() && loss.holder >= birth)
        else {
            return self.at_allocation(block);
        };

        let mut leads = vec![(birth, Via::Address), (loss.holder, Via::Value)];
        let mut summary = format!(
            "the block from `{}` at {} is never released: its last pointer, {}",
            self.text(birth),
            self.place_of_event(birth),
            self.lapse(loss)
        );
        let sites = self.release_sites(birth, loss.event);
        if let Some((branch, site)) = self.turning_away(birth, loss.event, &sites) {
            leads.insert(0, (branch, Via::Skipped));
            summary += &format!(
                ". The release at {} is skipped, since {} at {}",
                self.place_of_point(site),
                self.outcome(branch),
                self.place_of_event(branch)
            );
        } else if let Some(release) = self.release_of_sibling(birth) {
            summary +=
                &format!(". Another such block is released at {}", self.place_of_event(release));
        } else if let Some(site) = sites.first() {
            summary +=
                &format!(". The code releases such a block at {}", self.place_of_point(*site));
        }
        leads.retain(|(lead, _)| *lead != loss.event);
        Start { event: loss.event, focus: Focus::Reaching, leads, summary }
    }

    /// For a block whose last pointer is in memory that has leaked too, or was not seen to go.
    fn at_allocation(&self, block: &Unreleased) -> Start {
        let text = self.text(block.birth);
        let mut summary = format!("a block that `{text}` allocates here is never released");
        if let Some(holder) = block.holder {
            summary += &format!(
                ". {}, written at {}, points to it but is out of reach itself",
                quoted(&self.text(holder), "A word"),
                self.place_of_event(holder)
            );
        }
        let leads = block.holder.map(|holder| (holder, Via::Value)).into_iter().collect();
        Start { event: block.birth, focus: Focus::Reaching, leads, summary }
    }

    fn stack(&self, event: EventId) -> impl Iterator<Item = EventId> {
        std::iter::once(event).chain(self.events.calls(event))
    }

    /// The pointer's name and what became of it.
    fn lapse(&self, loss: Loss) -> String {
        let name = quoted(&self.text(loss.holder), "a temporary");
        match loss.lapse {
            Lapse::Overwritten => format!("{name}, is overwritten here"),
            Lapse::OutOfScope => {
                let function = self.code.function_name(self.point_of(loss.holder).function);
                format!("{name}, is lost when `{function}` is left here")
            }
            Lapse::Freed => format!("{name}, is in the block that is freed here"),
            Lapse::Unkept => {
                format!(
                    "the result of {}, is not kept",
                    quoted(&self.text(loss.event), "this call")
                )
            }
        }
    }

    /// Where the code releases any of the variables that held the block, the latest of those first.
    fn release_sites(&self, birth: EventId, loss: EventId) -> Vec<PointId> {
        let (address, mut holders) = (self.events.get(birth).value, Vec::new());
        for id in (birth..=loss).rev().filter(|id| self.events.get(*id).value == address) {
            let point = self.point_of(id);
            let holder = match point.listed.action {
                Action::Assign { local } => Target::Local(point.function, local),
                Action::Store(_) => Target::Place(point.name),
                _ => continue,
            };
            if holders.len() < MOST_HOLDERS && !holders.contains(&holder) {
                holders.push(holder);
            }
        }
        holders.into_iter().flat_map(|holder| self.code.releases_of(holder)).collect()
    }

    /// The last branch before the loss, in its call, whose other side leads to one of the `sites`.
    fn turning_away(
        &self,
        birth: EventId,
        loss: EventId,
        sites: &[PointId],
    ) -> Option<(EventId, PointId)> {
        let (call, function) = (self.events.get(loss).call, self.point_of(loss).function);
        let sites: Vec<_> =
            sites.iter().filter(|it| self.code.point(**it).function == function).collect();
        let is_branch = |id: &EventId| {
            let event = self.events.get(*id);
            event.call == call
                && event.nature() == Nature::Executed
                && self.point_of(*id).function == function
                && matches!(self.action(*id), Action::Branch)
        };
        let (nodes, lost_at) = (self.nodes_of(loss), self.point_of(loss).listed.node);
        let mut tried = Vec::new();
        (birth..=loss).rev().filter(|id| !sites.is_empty() && is_branch(id)).find_map(|branch| {
            let own = self.point_of(branch).listed.node;
            (!tried.contains(&own)).then(|| tried.push(own))?;
            let sides = &nodes[own as usize].successors;
            let is_open = |node| node != own && node != lost_at;
            let untaken = reach(nodes, self.untaken(branch), is_open);
            let is_decided = |site: &&&PointId| {
                let node = self.code.point(***site).listed.node as usize;
                untaken[node] && sides.iter().any(|side| !reach(nodes, &[*side], is_open)[node])
            };
            Some((branch, **sites.iter().find(is_decided)?))
        })
    }

    /// The release of the block whose allocation's stack is most like this one's, outside wrappers.
    fn release_of_sibling(&self, birth: EventId) -> Option<EventId> {
        let points = |event| self.stack(event).map(|it| self.events.get(it).point());
        let likeness = |other| points(birth).zip(points(other)).take_while(|(a, b)| a == b).count();
        // A wrapper of `malloc` allocates every kind of block, so its caller must be the same too.
        let least = points(birth).take(2).count();
        let siblings = self.released.iter().map(|(other, release)| (likeness(*other), *release));
        let (_, release) = siblings.filter(|(likeness, _)| *likeness >= least).max()?;
        let is_outside = |it: &EventId| !self.code.is_release_wrapper(self.point_of(*it).function);
        self.stack(release).find(is_outside).or(Some(release))
    }
}
