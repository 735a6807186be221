//! Forces predicates false on stored cases, to tell causes from gates and bystanders, and tries
//! small repairs on them.

pub(crate) mod bench;
pub(crate) mod census;
pub(crate) mod checker;
pub(crate) mod code;
mod gates;
mod noticing;
pub(crate) mod rig;
mod session;
mod signs;
mod single;
pub(crate) mod specimen;
mod trial;
pub(crate) mod witnesses;
mod work;

use culprit_analyzer::Plan;
use culprit_store::Snapshot;

pub use self::session::{Confirmation, Round, Session, Settings};
use crate::{Result, Setup};

/// Tries the plans' experiments, each bug's best first, until they are done or told to stop.
/// `advance` is called after each.
pub fn confirm(
    snapshot: &Snapshot,
    plans: &[Plan],
    settings: &Settings,
    advance: impl Fn() + Sync,
) -> Result<Confirmation> {
    let mut session = Session::open(&Setup::default(), snapshot, settings)?;
    Ok(session.run(plans, &settings.options.stop, advance)?.confirmation)
}
