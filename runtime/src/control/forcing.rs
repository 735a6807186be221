//! The counters that a runner overrules.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use culprit_format::control::{Control, Force, MAX_FORCES};

use crate::os::memory::{Shared, field};
use crate::record::module::Layout;
use crate::record::runner;

/// The control block's forces, as addresses in this process. Every copy of the runtime reads the
/// owner's.
#[repr(C)]
pub struct Forces {
    control: AtomicPtr<Control>,
    count: AtomicUsize,
    addresses: [AtomicUsize; MAX_FORCES],
}

pub static FORCES: Forces = Forces {
    control: AtomicPtr::new(core::ptr::null_mut()),
    count: AtomicUsize::new(0),
    addresses: [const { AtomicUsize::new(0) }; MAX_FORCES],
};

/// Sends every evaluation of this module's forced counters down the slow path.
pub fn arm(module: &Layout) {
    let Some(control) = runner::control() else { return };
    FORCES.control.store(control.pointer(), Relaxed);
    let count = (field!(control, force_count).get() as usize).min(MAX_FORCES);
    for (index, address) in FORCES.addresses.iter().enumerate().take(count) {
        let Some(force) = field!(control, forces).at(index).map(Shared::get) else { break };
        let unit = module.units().find(|unit| unit.id == force.unit && !unit.is_light);
        let counters = unit.and_then(|unit| module.counters().get(unit.words));
        if let Some(first) = counters.and_then(|words| words.get(force.offset as usize / 8)) {
            address.store(first.as_ptr() as usize, Relaxed);
            // An outcome that happened before now would otherwise stay on its fast path.
            first.store(0, Relaxed);
        }
    }
    FORCES.count.store(count, Relaxed);
}

/// Forgets the forces on these addresses.
pub fn disarm(addresses: core::ops::Range<usize>) {
    for address in &FORCES.addresses {
        if addresses.contains(&address.load(Relaxed)) {
            address.store(0, Relaxed);
        }
    }
}

impl Forces {
    fn control(&self) -> Option<Shared<Control>> {
        let block = self.control.load(Relaxed);
        // SAFETY: once set, the block is never unmapped.
        (!block.is_null()).then(|| unsafe { Shared::new(block) })
    }

    #[inline(always)]
    pub fn find(&self, counter: usize) -> Option<Forced> {
        if self.count.load(Relaxed) == 0 { None } else { self.search(counter) }
    }

    #[cold]
    #[inline(never)]
    fn search(&self, counter: usize) -> Option<Forced> {
        let mut armed = self.addresses.iter().take(self.count.load(Relaxed));
        let index = armed.position(|address| address.load(Relaxed) == counter)?;
        let control = self.control()?;
        Some(Forced { control, force: field!(control, forces).at(index)? })
    }
}

/// One evaluation of a forced counter.
pub struct Forced {
    control: Shared<Control>,
    force: Shared<Force>,
}

impl Forced {
    /// Counts the evaluation as forcible, and says whether it is one of those to overrule.
    pub fn flips(&self) -> bool {
        let count = field!(self.control, forcible).atomic().fetch_add(1, Relaxed);
        (field!(self.control, force_from).get()..field!(self.control, force_until).get())
            .contains(&count)
    }

    pub fn key_instead_of(&self, key: u64) -> u64 {
        self.force.get().rewritten(key).filter(|_| self.flips()).unwrap_or(key)
    }
}
