//! Follows a warden's programs through their system calls, to see what they were refused.

use std::collections::HashMap;
use std::ffi::{OsStr, c_int, c_long, c_uint};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::mpsc;
use std::{mem, thread};

use super::rules::ATTRIBUTE_CALLS;
use crate::execute::warden::Warden;

/// A run that is refused more often says nothing new.
const MAX_REFUSALS: usize = 10_000;
const SYSCALL_STOP: c_int = libc::SIGTRAP | 0x80;

/// A system call that did not do what the program asked.
#[derive(PartialEq, Eq)]
pub enum Refusal {
    /// The path is absolute, as the program sees it.
    Path {
        path: PathBuf,
        writes: bool,
        errno: c_int,
    },
    Network,
    /// Which the C library also tries by itself, to look up users.
    LocalSocket,
    /// To the process of this id.
    Signal(i32),
    /// Under Landlock such a call succeeds without being made.
    Attributes,
}

/// Calls `run`, dismisses the warden, and returns what its programs were refused meanwhile. Nothing,
/// where tracing is forbidden.
pub fn trace<T>(warden: &Warden, run: impl FnOnce() -> T) -> (T, Vec<Refusal>) {
    let id = warden.id().as_raw_nonzero().get();
    let (attached, attachment) = mpsc::channel::<()>();
    thread::scope(|scope| {
        // Only the thread that attached may wait for a tracee.
        let tracer = scope.spawn(move || {
            let births =
                libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK | libc::PTRACE_O_TRACECLONE;
            command(libc::PTRACE_SEIZE, id, births | libc::PTRACE_O_TRACESYSGOOD);
            drop(attached);
            follow(id)
        });
        // It fails, which is the sign, when the sender is dropped.
        let _ = attachment.recv();
        let result = run();
        warden.dismiss();
        (result, tracer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Returns when no tracee is left.
fn follow(warden: c_int) -> Vec<Refusal> {
    let (mut refusals, mut under_way) = (Vec::new(), HashMap::new());
    while let Some((task, status)) = next_change() {
        if !libc::WIFSTOPPED(status) {
            continue;
        }
        let mut signal = if status >> 16 == 0 { libc::WSTOPSIG(status) } else { 0 };
        if signal == SYSCALL_STOP {
            signal = 0;
            match stop_of(task) {
                Some(Stop::Entry(call)) => drop(under_way.insert(task, call)),
                Some(Stop::Exit { errno }) if refusals.len() < MAX_REFUSALS => {
                    let call = under_way.remove(&task);
                    refusals.extend(call.into_iter().flat_map(|call| call.refusals(task, errno)));
                }
                _ => {}
            }
        }
        command(
            if task == warden { libc::PTRACE_CONT } else { libc::PTRACE_SYSCALL },
            task,
            signal,
        );
    }
    refusals
}

/// A tracee that has stopped or ended, and its wait status.
fn next_change() -> Option<(c_int, c_int)> {
    let mut status = 0;
    // SAFETY: `status` is writable. This thread has no children but its tracees.
    let task = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
    (task > 0).then_some((task, status))
}

/// It fails only if the task has just been killed, or may not be traced.
fn command(request: c_uint, task: c_int, data: c_int) {
    // SAFETY: none of our requests takes a pointer.
    unsafe { libc::ptrace(request, task, 0_usize, data as usize) };
}

enum Stop {
    Entry(Call),
    /// With 0 for success.
    Exit {
        errno: c_int,
    },
}

fn stop_of(task: c_int) -> Option<Stop> {
    // SAFETY: zeros are valid for it, the kernel writes no more than its size, and `op` says which
    // member of the union it wrote.
    unsafe {
        let mut info: libc::ptrace_syscall_info = mem::zeroed();
        libc::ptrace(libc::PTRACE_GET_SYSCALL_INFO, task, size_of_val(&info), &raw mut info);
        match info.op {
            libc::PTRACE_SYSCALL_INFO_ENTRY => Some(Stop::Entry(Call {
                number: info.u.entry.nr as c_long,
                arguments: info.u.entry.args,
            })),
            libc::PTRACE_SYSCALL_INFO_EXIT => {
                let errno = if info.u.exit.is_error == 0 { 0 } else { -info.u.exit.sval as c_int };
                Some(Stop::Exit { errno })
            }
            _ => None,
        }
    }
}

struct Call {
    number: c_long,
    arguments: [u64; 6],
}

impl Call {
    fn refusals(&self, task: c_int, errno: c_int) -> Vec<Refusal> {
        use libc::{EACCES, EADDRNOTAVAIL, ECONNREFUSED, EINPROGRESS, ENETUNREACH};
        let opens_to_write = |flags: usize| {
            self.arguments[flags] as c_int & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0
        };
        // Each path's argument, and whether the one before it is its folder.
        let (paths, writes): (&[(usize, bool)], bool) = match (self.number, errno) {
            (number, 0) if ATTRIBUTE_CALLS.contains(&number) => return vec![Refusal::Attributes],
            (_, 0) => return Vec::new(),
            (libc::SYS_socket, EACCES) if self.arguments[0] == libc::AF_UNIX as u64 => {
                return vec![Refusal::LocalSocket];
            }
            (libc::SYS_socket, EACCES) => return vec![Refusal::Network],
            (
                libc::SYS_connect | libc::SYS_bind | libc::SYS_sendto | libc::SYS_sendmsg,
                ECONNREFUSED | ENETUNREACH | EADDRNOTAVAIL | EINPROGRESS,
            ) => return vec![self.unreached(task)],
            (libc::SYS_kill | libc::SYS_tgkill, _) => {
                return vec![Refusal::Signal(self.arguments[0] as i32)];
            }
            (libc::SYS_open, _) => (&[(0, false)], opens_to_write(1)),
            (libc::SYS_openat, _) => (&[(1, true)], opens_to_write(2)),
            (libc::SYS_stat | libc::SYS_access | libc::SYS_execve | libc::SYS_chdir, _) => {
                (&[(0, false)], false)
            }
            (libc::SYS_newfstatat | libc::SYS_statx, _) => (&[(1, true)], false),
            (
                libc::SYS_creat
                | libc::SYS_truncate
                | libc::SYS_unlink
                | libc::SYS_mkdir
                | libc::SYS_rmdir
                | libc::SYS_chmod,
                _,
            ) => (&[(0, false)], true),
            (
                libc::SYS_unlinkat | libc::SYS_mkdirat | libc::SYS_mknodat | libc::SYS_fchmodat,
                _,
            ) => (&[(1, true)], true),
            (libc::SYS_rename | libc::SYS_link, _) => (&[(0, false), (1, false)], true),
            (libc::SYS_renameat | libc::SYS_renameat2 | libc::SYS_linkat, _) => {
                (&[(1, true), (3, true)], true)
            }
            (libc::SYS_symlink, _) => (&[(1, false)], true),
            (libc::SYS_symlinkat, _) => (&[(2, true)], true),
            _ => return Vec::new(),
        };
        let path = |&(index, has_folder): &(usize, bool)| {
            let folder =
                if has_folder { self.arguments[index - 1] as c_int } else { libc::AT_FDCWD };
            absolute(task, folder, &read(task, self.arguments[index])?)
        };
        paths.iter().filter_map(path).map(|path| Refusal::Path { path, writes, errno }).collect()
    }

    /// A local socket is a file, which `--allow-write` reaches.
    fn unreached(&self, task: c_int) -> Refusal {
        let address = read(task, self.arguments[1]).filter(|_| self.number == libc::SYS_connect);
        let family = (libc::AF_UNIX as libc::sa_family_t).to_ne_bytes();
        let name = address.as_deref().and_then(|address| address.strip_prefix(&family));
        match name.and_then(|name| absolute(task, libc::AT_FDCWD, name)) {
            Some(path) => Refusal::Path { path, writes: true, errno: libc::EACCES },
            None => Refusal::Network,
        }
    }
}

/// As much of a task's memory as a path can take, or as is mapped there.
fn read(task: c_int, address: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; libc::PATH_MAX as usize];
    let length = File::open(format!("/proc/{task}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
    bytes.truncate(length);
    Some(bytes)
}

fn absolute(task: c_int, folder: c_int, text: &[u8]) -> Option<PathBuf> {
    let name = text.split(|&byte| byte == 0).next().filter(|name| !name.is_empty())?;
    let folder = if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") };
    Some(fs::read_link(format!("/proc/{task}/{folder}")).ok()?.join(OsStr::from_bytes(name)))
}
