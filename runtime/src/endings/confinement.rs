//! A program that installs a seccomp filter has listed its own system calls, not ours.
//!
//! From then on the runtime makes none. The dump is mapped, so it still gets the counters, an exit
//! and a crash. Marked runs, later libraries and children's dumps need files, and are given up.

use culprit_format::names::SECCOMP_VARIABLE;

use crate::endings::signals;
use crate::os::lineage::{self, Relation};
use crate::os::{sys, unwinder};
use crate::record::explanation;

pub fn begin() {
    // The filter of a `vfork`'s child is its own, but our memory is its parent's.
    let is_elsewhere = lineage::apparent_relation() == Relation::Sharing;
    if is_elsewhere || sys::is_confined() || sys::variable(SECCOMP_VARIABLE) == Some(b"allow") {
        return;
    }
    explanation::say([
        b"recording no more marked runs: the program is installing a seccomp filter; ",
        b"set CULPRIT_SECCOMP=allow if that allows Culprit's system calls",
        b"",
        b"",
    ]);
    unwinder::warm_up();
    signals::withdraw();
    sys::set_confined(true);
}
