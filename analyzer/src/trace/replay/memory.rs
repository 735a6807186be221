//! For each byte of a process's memory, the event that wrote it and, if known, its value.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::trace::events::{EventId, ID_BITS};

const PAGE: u64 = 4096;
const IS_KNOWN: u32 = 1 << ID_BITS;
const IS_INPUT: u32 = 2 << ID_BITS;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cell {
    pub stamp: Stamp,
    pub value: u8,
}

/// A byte's writer, and two facts about the byte.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u32);

#[derive(Clone)]
struct Bytes {
    stamps: [Stamp; PAGE as usize],
    values: [u8; PAGE as usize],
}

/// A large block costs nothing until it is used, and a forked process shares its parent's pages.
#[derive(Clone)]
enum Page {
    Uniform(Cell),
    Mixed(Rc<Bytes>),
}

#[derive(Clone)]
pub struct Memory {
    pages: Vec<Page>,
    indices: FxHashMap<u64, u32>,
    /// Recent page numbers, each with its index.
    recent: Box<[(u64, u32); 256]>,
}

impl Stamp {
    pub fn new(writer: EventId, is_known: bool) -> Self {
        Self(writer | if is_known { IS_KNOWN } else { 0 })
    }

    pub fn of_input(writer: EventId) -> Self {
        Self(writer | IS_INPUT)
    }

    pub fn writer(self) -> EventId {
        self.0 & ((1 << ID_BITS) - 1)
    }

    /// Whether the cell's value is the byte's.
    pub fn is_known(self) -> bool {
        self.0 & IS_KNOWN != 0
    }

    /// Whether it is a byte of the input, as it was read.
    pub fn is_input(self) -> bool {
        self.0 & IS_INPUT != 0
    }

    pub fn known(self) -> Self {
        Self(self.0 | IS_KNOWN)
    }

    /// The same byte, as another event left it.
    pub fn by(self, writer: EventId) -> Self {
        Self(self.0 & (IS_KNOWN | IS_INPUT) | writer)
    }
}

impl Default for Memory {
    fn default() -> Self {
        let recent = Box::new([(u64::MAX, 0); 256]);
        Self { pages: Vec::new(), indices: FxHashMap::default(), recent }
    }
}

impl Memory {
    #[inline]
    fn page(&mut self, address: u64) -> &mut Page {
        let number = address / PAGE;
        let recent = &mut self.recent[number as u8 as usize];
        if recent.0 != number {
            let index = *self.indices.entry(number).or_insert_with(|| {
                self.pages.push(Page::Uniform(Cell::default()));
                self.pages.len() as u32 - 1
            });
            *recent = (number, index);
        }
        &mut self.pages[recent.1 as usize]
    }

    #[inline]
    fn bytes(&mut self, address: u64) -> &mut Bytes {
        let page = self.page(address);
        if let Page::Uniform(Cell { stamp, value }) = *page {
            let (stamps, values) = ([stamp; PAGE as usize], [value; PAGE as usize]);
            *page = Page::Mixed(Rc::new(Bytes { stamps, values }));
        }
        match page {
            Page::Mixed(bytes) => Rc::make_mut(bytes),
            Page::Uniform(_) => unreachable!("it has just been expanded"),
        }
    }

    #[inline]
    pub fn get(&mut self, address: u64) -> Cell {
        let at = (address % PAGE) as usize;
        match self.page(address) {
            Page::Uniform(cell) => *cell,
            Page::Mixed(bytes) => Cell { stamp: bytes.stamps[at], value: bytes.values[at] },
        }
    }

    pub fn set(&mut self, address: u64, cell: Cell) {
        let (bytes, at) = (self.bytes(address), (address % PAGE) as usize);
        (bytes.stamps[at], bytes.values[at]) = (cell.stamp, cell.value);
    }

    /// The stamp that some bytes share, if they do and hold `values`. This is the usual load.
    #[inline]
    pub fn sole_stamp(&mut self, address: u64, values: &[u8]) -> Option<Stamp> {
        let at = (address % PAGE) as usize;
        let Page::Mixed(bytes) = self.page(address) else { return None };
        let (stamps, held) = (bytes.stamps.get(at..at + values.len())?, &bytes.values[at..]);
        let is_alike = stamps.iter().all(|stamp| *stamp == stamps[0])
            && values.iter().zip(held).all(|(read, held)| read == held);
        Some(stamps[0]).filter(|stamp| is_alike && stamp.is_known())
    }

    #[inline]
    pub fn store(&mut self, address: u64, values: &[u8], stamp: Stamp) {
        let at = (address % PAGE) as usize;
        if at + values.len() <= PAGE as usize {
            let bytes = self.bytes(address);
            bytes.stamps[at..at + values.len()].fill(stamp);
            bytes.values[at..at + values.len()].copy_from_slice(values);
        } else {
            for (offset, &value) in (0..).zip(values) {
                self.set(address.wrapping_add(offset), Cell { stamp, value });
            }
        }
    }

    /// Changes each cell of a range, whole pages at once where it can.
    pub fn update(&mut self, address: u64, length: u64, change: impl Fn(Cell) -> Cell) {
        for (start, length) in pieces(address, length) {
            if let (PAGE, Page::Uniform(cell)) = (length, self.page(start)) {
                *cell = change(*cell);
                continue;
            }
            let (bytes, at) = (self.bytes(start), (start % PAGE) as usize);
            let cells = bytes.stamps[at..].iter_mut().zip(&mut bytes.values[at..]);
            for (stamp, value) in cells.take(length as usize) {
                Cell { stamp: *stamp, value: *value } =
                    change(Cell { stamp: *stamp, value: *value });
            }
        }
    }

    pub fn fill(&mut self, address: u64, length: u64, cell: Cell) {
        self.update(address, length, |_| cell);
    }

    /// Appends a range's runs of bytes with one stamp, each with its length.
    pub fn runs(&mut self, address: u64, length: u64, runs: &mut Vec<(Stamp, u64)>) {
        let mut extend = |stamp: Stamp, length: u64| match runs.last_mut() {
            Some((last, total)) if *last == stamp => *total += length,
            _ => runs.push((stamp, length)),
        };
        for (start, length) in pieces(address, length) {
            match self.page(start) {
                Page::Uniform(cell) => extend(cell.stamp, length),
                Page::Mixed(bytes) => {
                    let stamps = &bytes.stamps[(start % PAGE) as usize..][..length as usize];
                    stamps.chunk_by(Stamp::eq).for_each(|run| extend(run[0], run.len() as u64));
                }
            }
        }
    }

    /// Appends a range's values, which mean something only where they are known.
    pub fn values(&mut self, address: u64, length: u64, values: &mut Vec<u8>) {
        for (start, length) in pieces(address, length) {
            match self.page(start) {
                Page::Uniform(cell) => values.resize(values.len() + length as usize, cell.value),
                Page::Mixed(bytes) => {
                    values.extend(&bytes.values[(start % PAGE) as usize..][..length as usize]);
                }
            }
        }
    }
}

/// A range, cut at the ends of pages.
fn pieces(mut address: u64, length: u64) -> impl Iterator<Item = (u64, u64)> {
    let end = address.saturating_add(length);
    std::iter::from_fn(move || {
        let (start, length) = (address, (PAGE - address % PAGE).min(end - address));
        address += length;
        (length > 0).then_some((start, length))
    })
}
