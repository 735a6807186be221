//! Forces predicates false on stored cases, to tell causes from gates and bystanders, and tries
//! small repairs on them.

mod bench;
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

use std::ffi::OsString;

use culprit_analyzer::Plan;
use culprit_store::{Snapshot, StoredVerdict};

pub use self::session::{Round, Session};
use crate::{Options, Policy, Result};

/// How to rerun the cases.
pub struct Settings<'a> {
    /// In place of the stored command, unless it is empty.
    pub command: &'a [OsString],
    pub workers: usize,
    pub options: Options,
}

#[derive(Debug, Default)]
pub struct Confirmation {
    pub verdicts: Vec<StoredVerdict>,
    /// How many of the experiments were carried out.
    pub finished: usize,
    /// Whether the program on disk is no longer the one whose runs are stored.
    pub rebuilt: bool,
}

/// Tries the plans' experiments, each bug's best first, until they are done or told to stop.
/// `advance` is called after each.
pub fn confirm(
    snapshot: &Snapshot,
    plans: &[Plan],
    settings: &Settings,
    advance: impl Fn() + Sync,
) -> Result<Confirmation> {
    let mut session = Session::open(&Policy::default(), snapshot, settings)?;
    Ok(session.run(plans, &settings.options.stop, advance)?.confirmation)
}
