//! What happened in a run, and what each event came from.

use super::code::PointId;

/// Events are numbered in the order in which they happened, so parents come first. 0 is none.
pub type EventId = u32;

/// Edges and the cells of memory keep two flags beside an event's number.
pub const ID_BITS: u32 = 30;
const NATURE_SHIFT: u32 = 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Its point ran.
    Executed,
    /// A further piece of what its point copied or sent.
    Piece,
    /// The local whose number is its value is read before it is assigned.
    Unassigned,
    /// The bytes that its point read had been changed by code that is not traced.
    Outside,
    /// The byte of the input whose offset is its value.
    InputByte,
    /// Its point's call, with all its arguments, did not return.
    Unfinished,
    /// One of the arguments that its point's call passed to a `...`, or to a new thread.
    Variadic,
    /// Its point gave untraced code the address of bytes whose values are not known.
    Exposed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Value,
    Address,
    /// An index, a length or a size.
    Extent,
    /// The write that a bit-field's write left in the other bits. It is no dependence.
    Neighbour,
}

#[derive(Clone, Copy)]
pub struct Event {
    point_and_nature: u32,
    /// The branch in the same call that let it happen.
    pub branch: EventId,
    /// The call that it happened in.
    pub call: EventId,
    first_edge: u32,
    pub value: u64,
}

pub struct Events {
    events: Vec<Event>,
    edges: Vec<u32>,
    /// Where the edges of the next event start.
    pending: usize,
}

impl Event {
    pub fn point(&self) -> PointId {
        self.point_and_nature & ((1 << NATURE_SHIFT) - 1)
    }

    pub fn nature(&self) -> Nature {
        use Nature::*;
        [Executed, Piece, Unassigned, Outside, InputByte, Unfinished, Variadic, Exposed]
            [(self.point_and_nature >> NATURE_SHIFT) as usize]
    }
}

impl Default for Events {
    fn default() -> Self {
        let none = Event { point_and_nature: 0, branch: 0, call: 0, first_edge: 0, value: 0 };
        Self { events: vec![none], edges: Vec::new(), pending: 0 }
    }
}

impl Events {
    /// The number that the next event will get.
    pub fn next(&self) -> EventId {
        self.events.len() as EventId
    }

    pub fn get(&self, id: EventId) -> &Event {
        &self.events[id as usize]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (EventId, &Event)> {
        self.events.iter().enumerate().skip(1).map(|(id, event)| (id as EventId, event))
    }

    pub fn parents(&self, id: EventId) -> impl Iterator<Item = (EventId, Link)> {
        let end =
            self.events.get(id as usize + 1).map_or(self.pending, |next| next.first_edge as usize);
        self.edges[self.get(id).first_edge as usize..end].iter().map(|edge| {
            let link = [Link::Value, Link::Address, Link::Extent, Link::Neighbour];
            (edge & ((1 << ID_BITS) - 1), link[(edge >> ID_BITS) as usize])
        })
    }

    pub fn parent(&self, id: EventId, link: Link) -> Option<EventId> {
        self.parents(id).find(|(_, own)| *own == link).map(|(parent, _)| parent)
    }

    /// The calls that an event happened in, innermost first.
    pub fn calls(&self, id: EventId) -> impl Iterator<Item = EventId> {
        let caller = |id: &EventId| Some(self.get(*id).call).filter(|call| *call != 0);
        std::iter::successors(caller(&id), caller)
    }

    /// Gives the next event a parent.
    #[inline]
    pub fn link(&mut self, parent: EventId, link: Link) {
        let edge = parent | (link as u32) << ID_BITS;
        if parent != 0 && (self.edges.len() == self.pending || self.edges.last() != Some(&edge)) {
            self.edges.push(edge);
        }
    }

    /// Adds an event with the parents that were linked since the last.
    #[inline]
    pub fn push(
        &mut self,
        point: PointId,
        nature: Nature,
        context: [EventId; 2],
        value: u64,
    ) -> EventId {
        let ([branch, call], first_edge) = (context, self.pending as u32);
        let point_and_nature = point | (nature as u32) << NATURE_SHIFT;
        self.events.push(Event { point_and_nature, branch, call, first_edge, value });
        self.pending = self.edges.len();
        self.next() - 1
    }

    /// Adds an event without parents, while the next one's are being linked.
    pub fn push_source(
        &mut self,
        point: PointId,
        nature: Nature,
        call: EventId,
        value: u64,
    ) -> EventId {
        let point_and_nature = point | (nature as u32) << NATURE_SHIFT;
        let first_edge = self.pending as u32;
        self.events.push(Event { point_and_nature, branch: 0, call, first_edge, value });
        self.next() - 1
    }
}
