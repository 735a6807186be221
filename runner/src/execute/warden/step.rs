//! What a warden does to itself before it starts anything, and so what every program inherits.
//!
//! Steps are made by the worker and performed after the fork, where nothing may allocate.

use std::ffi::{CStr, CString};
use std::fmt;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use rustix::io::Errno;
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{self, Resource, Rlimit};
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use seccompiler::BpfProgram;

/// Makes `personality` return the current one and change nothing.
const QUERY_PERSONALITY: libc::c_ulong = 0xffff_ffff;

pub enum Step {
    /// Waits for the worker, which has something to do from outside.
    Pause,
    /// As near to this as the user's own hard limit allows.
    Limit(Resource, u64),
    RepeatableAddresses,
    /// Keeps the mounts that follow from being seen outside.
    PrivateMounts,
    Enter(CString),
    Mount {
        kind: &'static CStr,
        target: CString,
        options: CString,
    },
    Bind {
        source: CString,
        target: CString,
        access: Access,
    },
    /// Makes the working folder the root, and lets go of the old one.
    Pivot,
    RaiseLoopback,
    /// Also for good: no program that it starts gains any.
    KeepCapabilities(CapabilitySet),
    Landlock(OwnedFd),
    Seccomp(BpfProgram),
    /// The first of these that works, if any does.
    Try(Vec<Step>),
}

#[derive(Clone, Copy)]
pub enum Access {
    /// With the mounts beneath it.
    ReadOnly,
    Writable,
    /// Without them.
    WritableAlone,
}

impl Step {
    /// A descriptor that must stay open until the step is performed.
    pub fn descriptor(&self) -> Option<RawFd> {
        if let Self::Landlock(rules) = self { Some(rules.as_raw_fd()) } else { None }
    }

    pub fn perform(&self) -> Result<(), Errno> {
        match self {
            Self::Pause => Ok(()),
            Self::Limit(resource, wanted) => {
                let allowed = process::getrlimit(*resource).maximum.unwrap_or(u64::MAX);
                let limit = Some(allowed.min(*wanted));
                process::setrlimit(*resource, Rlimit { current: limit, maximum: limit })
            }
            Self::RepeatableAddresses => {
                // SAFETY: it takes no pointer. Where a container forbids it, addresses vary.
                unsafe {
                    let persona = libc::personality(QUERY_PERSONALITY) | libc::ADDR_NO_RANDOMIZE;
                    libc::personality(persona as libc::c_ulong)
                };
                Ok(())
            }
            Self::PrivateMounts => mount::mount_change(
                c"/",
                MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
            ),
            Self::Enter(folder) => process::chdir(&**folder),
            Self::Mount { kind, target, options } => {
                mount::mount(*kind, &**target, *kind, MountFlags::NOSUID, &**options)
            }
            Self::Bind { source, target, access } => bind(source, target, *access),
            Self::Pivot => {
                process::pivot_root(c".", c".")?;
                mount::unmount(c".", UnmountFlags::DETACH)?;
                process::chdir(c"/")
            }
            Self::RaiseLoopback => raise_loopback(),
            Self::KeepCapabilities(kept) => {
                thread::set_no_new_privs(true)?;
                let kept = thread::capabilities(None)?.permitted & *kept;
                let inheritable = CapabilitySet::empty();
                let sets = CapabilitySets { effective: kept, permitted: kept, inheritable };
                thread::set_capabilities(None, sets)
            }
            Self::Landlock(rules) => {
                // SAFETY: it takes no pointer.
                checked(unsafe {
                    libc::syscall(libc::SYS_landlock_restrict_self, rules.as_raw_fd(), 0)
                })
                .map(drop)
            }
            Self::Seccomp(filter) => seccompiler::apply_filter(filter).map_err(|_| last_error()),
            Self::Try(choices) => {
                choices.iter().any(|choice| choice.perform().is_ok());
                Ok(())
            }
        }
    }
}

/// What could not be done, if the step fails.
impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Mount { kind, .. } => write!(out, "mounting {}", kind.to_string_lossy()),
            Self::Bind { source, .. } => write!(out, "binding {source:?}"),
            Self::Enter(folder) => write!(out, "entering {folder:?}"),
            Self::PrivateMounts => out.write_str("making mounts private"),
            Self::Pivot => out.write_str("changing the root"),
            Self::RaiseLoopback => out.write_str("making a loopback network"),
            Self::KeepCapabilities(_) => out.write_str("dropping privileges"),
            Self::Landlock(_) => out.write_str("applying Landlock"),
            Self::Seccomp(_) => out.write_str("filtering system calls"),
            Self::Pause | Self::Limit(..) | Self::RepeatableAddresses | Self::Try(_) => {
                out.write_str("setting limits")
            }
        }
    }
}

fn bind(source: &CStr, target: &CStr, access: Access) -> Result<(), Errno> {
    match access {
        Access::WritableAlone => mount::mount_bind(source, target),
        Access::Writable => mount::mount_bind_recursive(source, target),
        Access::ReadOnly => {
            mount::mount_bind_recursive(source, target)?;
            make_read_only(target).inspect_err(|_| {
                // Left as it is, it would be a way to the real files.
                if mount::unmount(target, UnmountFlags::DETACH).is_err() {
                    // SAFETY: it takes no pointer, and the worker sees that we are gone.
                    unsafe { libc::_exit(1) }
                }
            })
        }
    }
}

fn make_read_only(target: &CStr) -> Result<(), Errno> {
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let (path, size) = (target.as_ptr(), size_of_val(&change));
    // SAFETY: the path ends with a NUL, and `change` has the size given.
    checked(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path,
            libc::AT_RECURSIVE,
            &change,
            size,
        )
    })
    .map(drop)
}

fn raise_loopback() -> Result<(), Errno> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: zeros are a valid request, and the call reads only that.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS, &request)).map(drop)
    }
}

/// The result of a C function that gives -1 for failure.
pub fn checked<T: PartialEq + From<i8>>(result: T) -> Result<T, Errno> {
    if result == T::from(-1) { Err(last_error()) } else { Ok(result) }
}

pub fn last_error() -> Errno {
    Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::INVAL)
}
