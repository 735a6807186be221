//! Changes the module: adds the site table, the counters and the probes.

mod clashes;
mod lower;
mod notices;
mod probes;
mod switch;
mod table;
mod watch;

use std::ffi::OsStr;
use std::mem::take;

use culprit_format::sites::Profile;

pub use lower::lower;
pub use table::has_table;

use crate::error::rewriting;
use crate::llvm::{Function, Module};
use crate::omissions;
use crate::plan::{Plan, place_counters};
use probes::Prober;

/// A function that cannot take its probes leaves the plan.
pub fn instrument<'m>(module: &Module<'m>, plan: &mut Plan<'m>, default_store: Option<&OsStr>) {
    let (profile, counters) = (plan.unit.profile, table::define_counters(module, &plan.unit));
    let mut offset = 0;
    let planned = take(&mut plan.probes).into_iter().zip(take(&mut plan.unit.functions));
    for ((function, candidates), mut listed) in planned {
        let end = place_counters(&mut listed, offset, profile);
        let probed = rewriting(function, || {
            keep_stack_readable(module, function, profile);
            let prober = Prober::new(module, profile, counters, &listed.name);
            for (candidate, site) in candidates.iter().zip(&listed.sites) {
                prober.insert(candidate, site.offset);
            }
        });
        match probed {
            Ok(()) => {
                offset = end;
                plan.probes.push((function, candidates));
                plan.unit.functions.push(listed);
            }
            Err(fault) => omissions::note_function(module, function, fault),
        }
    }
    table::define_entry(module, &plan.unit, counters);
    if let Some(store) = default_store {
        table::define_default_store(module, store);
    }
    notices::insert(module);
    clashes::avoid(module);
}

/// The runtime unwinds by tables. In `full`, every frame must also be there, at its own line.
fn keep_stack_readable<'m>(module: &Module<'m>, function: Function<'m>, profile: Profile) {
    module.add_attribute(function.value(), "uwtable");
    if profile == Profile::Full {
        module.add_setting(function.value(), "disable-tail-calls", "true");
        for call in function.instructions().filter(|instruction| instruction.is_real_call()) {
            module.add_attribute(call, "nomerge");
        }
    }
}
