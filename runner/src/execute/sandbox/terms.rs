//! From a policy to a warden that keeps to it, by the strongest means that work here.

use std::collections::BTreeSet;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, io};

use rustix::process::Resource;
use rustix::thread::CapabilitySet;

use super::overlay::Overlay;
use super::policy::{Isolation, Policy};
use super::rules;
use super::usage::{Space, all_tasks};
use crate::error::Doing;
use crate::execute::job::{Limits, Options};
use crate::execute::warden::{Charter, Step, Warden};
use crate::execute::workspace::Workspace;
use crate::{Error, Result};

/// The one size at which the kernel neither writes a core file nor pipes one to a crash reporter.
const NO_CORE: u64 = 1;
/// What root needs to read and write as it always could. It can mount or configure nothing.
const ROOTS_OWN: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::DAC_READ_SEARCH)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::NET_BIND_SERVICE);
/// The watch kills a run at the cap on tasks. The kernel stops one that gets this many times as far
/// between two looks, unless it is root's.
const TASK_HEADROOM: u64 = 4;

/// What an enclosure is built from.
pub struct Terms {
    pub isolation: Isolation,
    /// With canonical paths.
    pub policy: Policy,
    /// `None` for the user's own runs.
    pub limits: Option<Limits>,
    pub stack: Option<u64>,
    /// Canonical.
    pub directory: PathBuf,
    pub workspace: PathBuf,
    /// Programs open it through the warden.
    pub shared: Option<RawFd>,
}

impl Terms {
    pub fn new(
        policy: &Policy,
        options: &Options,
        directory: &Path,
        workspace: &Path,
    ) -> Result<Self> {
        let mut policy = policy.clone();
        for path in &mut policy.writable {
            *path = path.canonicalize().on_file("allow writing in", path)?;
        }
        let is_isolated = options.scratch || policy.covers_own_cases;
        Ok(Self {
            isolation: if is_isolated { policy.chosen() } else { Isolation::Off },
            policy,
            limits: options.scratch.then_some(options.limits),
            stack: None,
            directory: directory.canonicalize().on_file("work in", directory)?,
            workspace: workspace.into(),
            shared: None,
        })
    }

    fn charter(&self) -> Charter {
        let mut steps = vec![Step::Limit(Resource::Core, NO_CORE), Step::RepeatableAddresses];
        steps.extend(self.stack.map(|bytes| Step::Limit(Resource::Stack, bytes)));
        if let Some(limits) = self.limits {
            steps.push(Step::Limit(Resource::Fsize, limits.file_size));
            let headroom =
                TASK_HEADROOM.saturating_mul(self.policy.tasks.max(Policy::default().tasks));
            steps.extend(
                all_tasks()
                    .map(|tasks| Step::Limit(Resource::Nproc, headroom.saturating_add(tasks))),
            );
        }
        let is_detached = self.isolation != Isolation::Off;
        if is_detached {
            let is_root = rustix::process::geteuid().is_root();
            steps.push(Step::KeepCapabilities(if is_root {
                ROOTS_OWN
            } else {
                CapabilitySet::empty()
            }));
        }
        Charter { namespaces: 0, steps, is_detached, shared: self.shared }
    }

    /// Returns an overlay only for namespaces.
    pub(super) fn start(
        &self,
        opened: &BTreeSet<PathBuf>,
    ) -> io::Result<(Warden, Option<Overlay>)> {
        let mut charter = self.charter();
        match self.isolation {
            Isolation::Namespaces => {
                let likely = [self.directory.clone(), env::temp_dir(), "/var/tmp".into()];
                let likely = likely.into_iter().chain(env::home_dir());
                let anchors = likely.filter_map(|folder| folder.canonicalize().ok()).collect();
                let built =
                    Overlay::build(&self.policy, &self.workspace, &anchors, opened, charter)?;
                return Ok((built.1, Some(built.0)));
            }
            Isolation::Landlock => {
                charter.steps.extend(rules::landlock(&self.policy, &self.workspace)?);
                charter.steps.push(rules::outreach(&self.policy)?);
            }
            Isolation::Copies => {
                charter.steps.push(Step::Try(vec![rules::outreach(&self.policy)?]))
            }
            Isolation::Off => {}
        }
        Ok((Warden::new(&charter, |_| Ok(()))?, None))
    }

    pub(super) fn action(&self) -> &'static str {
        match self.isolation {
            Isolation::Off => "start a worker (Linux 5.3 or later is needed)",
            _ => {
                "set up the sandbox (`culprit doctor` says which kinds work, and --sandbox picks one)"
            }
        }
    }

    pub(super) fn disk_cap(&self) -> Space {
        Space { bytes: self.policy.disk, files: Policy::FILES }
    }
}

impl Isolation {
    /// Why it does not work on this machine for this user, if it does not.
    pub fn obstacle(self) -> Option<String> {
        let attempt = || {
            let workspace = Workspace::new()?;
            let policy = Policy { isolation: Some(self), ..Policy::default() };
            let options = Options { scratch: true, ..Options::default() };
            let terms = Terms::new(&policy, &options, Path::new("/"), workspace.root())?;
            Ok::<_, Error>(terms.start(&BTreeSet::new()).err().map(|cause| cause.to_string()))
        };
        attempt().unwrap_or_else(|error| Some(error.to_string()))
    }

    /// What it leaves unguarded on this machine, that a user must be told of.
    pub fn gap(self) -> Option<&'static str> {
        match self {
            Self::Landlock if !rules::guards_signals() => {
                Some("before Linux 6.12, Landlock lets a run signal your other processes")
            }
            Self::Copies => Some(
                "runs work in private copies, but absolute paths are unguarded: a made-up input or \
                 a forced branch can change any file of yours that the program names by one, \
                 or by `..` from an `--allow-write` folder",
            ),
            _ => None,
        }
    }
}

impl Policy {
    /// What to tell the user before the first experiment, if the sandbox has a gap.
    pub fn warning(&self) -> Option<String> {
        Some(format!("{}; `culprit doctor` says which sandboxes work here", self.chosen().gap()?))
    }

    /// The isolation that was asked for, or else the strongest that works.
    pub fn chosen(&self) -> Isolation {
        static STRONGEST: LazyLock<Isolation> = LazyLock::new(|| {
            let mut guarded = [Isolation::Namespaces, Isolation::Landlock].into_iter();
            guarded.find(|kind| kind.obstacle().is_none()).unwrap_or(Isolation::Copies)
        });
        self.isolation.unwrap_or_else(|| *STRONGEST)
    }
}
