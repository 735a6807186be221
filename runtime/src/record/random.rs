//! SplitMix64.

pub const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// The number that the generator gives so many steps after `seed`.
pub fn nth(seed: u64, steps: u64) -> u64 {
    let state = seed.wrapping_add(steps.wrapping_mul(STEP));
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}
