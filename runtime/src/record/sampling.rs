//! `CULPRIT_SAMPLE`: each process records a random share of a `light` build's functions, whole.
//!
//! The probes of the others are replaced by no-ops before the module's code starts to run. Where
//! the system forbids that, every function is recorded.

use core::ops::Range;
use core::slice;

use culprit_format::dump::PAGE;
use culprit_format::light;
use culprit_format::names::SAMPLE_VARIABLE;

use crate::arch::instructions;
use crate::os::loader;
use crate::os::sys::{self, syscall};
use crate::record::explanation;
use crate::record::module::{self, Layout};
use crate::record::random;

/// Rates are counted in parts of this.
const WHOLE: u64 = culprit_format::dump::SAMPLING_PARTS as u64;

/// Whether runs must not share a process's draw, as the children of a fork server would.
pub fn is_requested() -> bool {
    sys::variable(SAMPLE_VARIABLE).and_then(parse_rate).is_some_and(|rate| rate < WHOLE)
}

/// Erases the probes of the functions that this process leaves out.
pub fn thin(layout: &Layout) {
    let Some(setting) = sys::variable(SAMPLE_VARIABLE) else { return };
    let Some(rate) = parse_rate(setting) else {
        return explanation::say([
            b"recording everything: CULPRIT_SAMPLE=",
            setting,
            b" is not a decimal from 0 to 1",
            b"",
        ]);
    };
    if rate == WHOLE || !layout.units().any(|unit| unit.is_light) {
        return;
    }
    let [seed, _] = sys::random();
    loader::each_loaded(&mut |module| {
        for code in module.code().filter(|code| (layout.start..layout.end).contains(&code.start)) {
            if erase(code, |group| draw(seed, group) >= rate).is_ok() {
                module::left_out(module::header()).set((WHOLE - rate) as u32);
            } else {
                explanation::say([
                    b"recording everything: this system does not let code be changed",
                    b"",
                    b"",
                    b"",
                ]);
            }
        }
    });
}

fn erase(code: Range<usize>, is_left_out: impl Fn(u16) -> bool) -> sys::Result<()> {
    let first_page = code.start - code.start % PAGE;
    // SAFETY: the pages are the module's code, and stay executable, since this runs from them.
    let protect = |extra| unsafe {
        syscall!(
            SYS_mprotect,
            first_page,
            code.end - first_page,
            libc::PROT_READ | libc::PROT_EXEC | extra
        )
    };
    protect(libc::PROT_WRITE)?;
    let mut next = 0;
    loop {
        // SAFETY: the segment is mapped, and the slice is not used after the write below.
        let bytes = unsafe { slice::from_raw_parts(code.start as *const u8, code.len()) };
        let Some(distance) = bytes.iter().skip(next).position(|byte| *byte == light::MARK) else {
            break;
        };
        next += distance + 1;
        if let Some(probe) =
            light::probe_at(bytes, next - 1).filter(|probe| is_left_out(probe.group))
        {
            let start = (code.start + probe.bytes.start) as *mut u8;
            // SAFETY: these are the probe's bytes, and no thread runs a module before its first constructor.
            unsafe { instructions::erase(start, probe.bytes.len()) };
        }
    }
    protect(0).map(drop)
}

/// A number below [`WHOLE`], which is independent from one group to the next.
fn draw(seed: u64, group: u16) -> u64 {
    random::nth(seed, group.into()) % WHOLE
}

/// `1`, `0.01` or `.5`. Rust's own parser of floats would take a third of the runtime's size.
fn parse_rate(text: &[u8]) -> Option<u64> {
    let mut parts = text.trim_ascii().splitn(2, |byte| *byte == b'.');
    let (units, decimals) = (parts.next()?, parts.next().unwrap_or_default());
    let mut rate = match units {
        b"1" => WHOLE,
        b"0" => 0,
        b"" if !decimals.is_empty() => 0,
        _ => return None,
    };
    let mut place = WHOLE;
    for digit in decimals {
        place /= 10;
        rate += place * u64::from(char::from(*digit).to_digit(10)?);
    }
    (rate <= WHOLE).then_some(rate)
}
