//! What the counters of all loaded modules hold now.

use core::sync::atomic::AtomicU64;

use crate::os::memory::each_nonzero;
use crate::record::dump::{self, Attached};

/// A word of the counters that is not 0.
#[derive(Clone, Copy)]
pub struct Count {
    /// Among the words of the dump.
    pub index: usize,
    pub value: u64,
    pub is_light: bool,
}

pub fn each_count(visit: &mut dyn FnMut(Count, &AtomicU64)) {
    for module in dump::modules() {
        let Some(layout) = Attached::layout(module) else { continue };
        for unit in layout.units() {
            let first = module.first_counter() + unit.words.start;
            let words = layout.counters().get(unit.words).unwrap_or_default();
            each_nonzero(words, &mut |index, counter, value| {
                visit(Count { index: first + index, value, is_light: unit.is_light }, counter);
            });
        }
    }
}
