//! What a warden forbids itself where it has no namespaces: by Landlock, and by seccomp.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::layout::HARMLESS_DEVICES;
use super::policy::Policy;
use crate::execute::warden::Step;

/// The first that can forbid truncating a file.
const NEEDED: ABI = ABI::V3;
/// Landlock does not guard a file's attributes, and seccomp cannot see whose they are. So these calls
/// succeed and do nothing.
pub const ATTRIBUTE_CALLS: &[libc::c_long] = &[
    libc::SYS_chmod,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchmodat2,
    libc::SYS_chown,
    libc::SYS_fchown,
    libc::SYS_lchown,
    libc::SYS_fchownat,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

/// Lets programs write only in the worker's folder, and where the policy allows.
pub fn landlock(policy: &Policy, workspace: &Path) -> io::Result<[Step; 2]> {
    let rules = ruleset(policy, workspace).ok().flatten();
    let rules =
        rules.ok_or_else(|| io::Error::other("it needs Linux 6.2 or later with Landlock on"))?;
    let calls = ATTRIBUTE_CALLS.iter().map(|&call| (call, Vec::new())).collect();
    Ok([Step::Landlock(rules), Step::Seccomp(filter(calls, 0).map_err(io::Error::other)?)])
}

fn ruleset(policy: &Policy, workspace: &Path) -> Result<Option<OwnedFd>, RulesetError> {
    let writing = AccessFs::from_write(NEEDED);
    let mut scopes = Scope::from_all(ABI::V6);
    if policy.network {
        scopes.remove(Scope::AbstractUnixSocket);
    }
    let folders = policy.writable.iter().map(AsRef::as_ref).chain([workspace]);
    let rules = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(writing)?
        .set_compatibility(CompatLevel::BestEffort)
        .scope(scopes)?
        .create()?
        .add_rules(path_beneath_rules(folders, writing))?
        .add_rules(path_beneath_rules(HARMLESS_DEVICES, writing))?;
    Ok(rules.into())
}

/// Whether this kernel's Landlock can keep a program from signalling others.
pub fn guards_signals() -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_ok()
}

/// Refuses sockets, unless the policy allows the network, and a signal to every process at once.
pub fn outreach(policy: &Policy) -> io::Result<Step> {
    let build = || {
        let everyone = u64::from(-1_i32 as u32);
        let to_everyone =
            SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, everyone)?;
        let mut calls =
            BTreeMap::from([(libc::SYS_kill, vec![SeccompRule::new(vec![to_everyone])?])]);
        if !policy.network {
            // A ring can make sockets too. A pair of sockets leads nowhere, and stays allowed.
            calls.extend(
                [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call, Vec::new())),
            );
        }
        filter(calls, libc::EACCES)
    };
    build().map(Step::Seccomp).map_err(io::Error::other)
}

/// Answers the calls with `errno`, and allows all others.
fn filter(calls: BTreeMap<i64, Vec<SeccompRule>>, errno: i32) -> Result<BpfProgram, BackendError> {
    let (answer, processor) =
        (SeccompAction::Errno(errno as u32), std::env::consts::ARCH.try_into()?);
    SeccompFilter::new(calls, SeccompAction::Allow, answer, processor)?.try_into()
}
