//! Changes the module: adds the site table, the counters and the probes.

mod lower;
mod probes;
mod switch;
mod table;

use std::ffi::OsStr;

use culprit_format::sites::Profile;

pub use lower::lower;
pub use table::has_table;

use crate::error::{Error, rewriting};
use crate::llvm::{Function, Module};
use crate::plan::Plan;
use probes::Prober;

pub fn instrument<'m>(
    module: &Module<'m>,
    plan: &Plan<'m>,
    default_store: Option<&OsStr>,
) -> Result<(), Error> {
    let counters = table::define(module, &plan.unit)?;
    if let Some(store) = default_store {
        table::define_default_store(module, store);
    }
    for ((function, candidates), listed) in plan.probes.iter().zip(&plan.unit.functions) {
        rewriting(*function, || {
            keep_stack_readable(module, *function, plan.unit.profile);
            let prober = Prober::new(module, plan.unit.profile, counters, &listed.name);
            for (candidate, site) in candidates.iter().zip(&listed.sites) {
                prober.insert(candidate, site.offset);
            }
        })?;
    }
    Ok(())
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
