//! Which passing runs to keep, and the ids of all runs.
//!
//! Runs are taken in blocks. One is drawn from each, all being equally likely, and its weight is the
//! block's size. Blocks grow with the number of runs, so the log grows with its logarithm.

use crate::os::lock::Held;
use crate::os::memory::Global;
use crate::os::sys;
use crate::record::random;
use crate::record::{runner, usage};

/// So many are all kept, which covers a suite of unit tests.
const KEPT_WHOLE: u64 = 4096;
const KEPT_PER_DOUBLING: u64 = 1024;

struct Sampler {
    /// Zeroes until first used, so that each child of a fork draws its own.
    seed: [u64; 2],
    seen: u64,
    block_end: u64,
    drawn: u64,
    weight: u32,
}

impl Sampler {
    const NEW: Self = Self { seed: [0; 2], seen: 0, block_end: 0, drawn: 0, weight: 0 };

    fn random(&mut self) -> u64 {
        if self.seed == [0; 2] {
            self.seed = sys::random();
        }
        self.seed[0] = self.seed[0].wrapping_add(random::STEP);
        random::nth(self.seed[0], 0)
    }

    fn draw(&mut self) -> Option<u32> {
        if self.seen == self.block_end {
            let by_count = match self.seen {
                ..KEPT_WHOLE => 1,
                seen => ((1 << seen.ilog2()) / KEPT_PER_DOUBLING).min(1 << 30) as u32,
            };
            self.weight = usage::passing_weight()?.max(by_count);
            self.block_end = self.seen + u64::from(self.weight);
            // Weights are powers of two.
            self.drawn = self.seen + (self.random() & u64::from(self.weight - 1));
        }
        self.seen += 1;
        (self.seen - 1 == self.drawn).then_some(self.weight)
    }
}

static SAMPLER: Global<Sampler> = Global::new(Sampler::NEW);

fn with_sampler<T>(_: &Held, work: impl FnOnce(&mut Sampler) -> T) -> T {
    // SAFETY: the lock is held, and the work below does not come back here.
    work(unsafe { &mut *SAMPLER.pointer() })
}

/// The weight of the passing run that just ended, if it is kept. A runner gets them all.
pub fn draw(held: &Held) -> Option<u32> {
    if runner::control().is_some() { Some(1) } else { with_sampler(held, Sampler::draw) }
}

pub fn new_id(held: &Held) -> [u8; 16] {
    bytemuck::cast(with_sampler(held, |sampler| [sampler.random(), sampler.seed[1]]))
}

pub fn forget(held: &Held) {
    with_sampler(held, |sampler| *sampler = Sampler::NEW);
}
