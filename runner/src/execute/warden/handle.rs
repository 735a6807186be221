//! The worker's side of a warden.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, io};

use memmap2::MmapMut;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{AddressFamily, Shutdown, SocketFlags, SocketType, shutdown, socketpair};
use rustix::process::{
    Pid, PidfdFlags, Resource, Rlimit, Signal, WaitId, WaitIdOptions, getrlimit, pidfd_open,
    pidfd_send_signal, setrlimit, waitid,
};

use super::inside::Inside;
use super::protocol::{Board, Descriptors, Message, receive, request, send};
use super::step::{Step, checked};

/// A warden that is silent for this long has been stopped by a program.
const PATIENCE: Duration = Duration::from_secs(60);
/// Running a script without `#!` copies its arguments' addresses to the stack.
const STACK_BYTES: usize = 8 << 20;

/// How a warden is made.
#[derive(Default)]
pub struct Charter {
    /// The `CLONE_NEW` flags of the namespaces that it is the first process in.
    pub namespaces: libc::c_int,
    pub steps: Vec<Step>,
    /// Whether programs are cut off from the terminal, and from inherited files open for writing.
    pub is_detached: bool,
    /// A descriptor that programs open by [`Warden::path_of`].
    pub shared: Option<RawFd>,
}

/// A program to start.
pub struct CommandLine {
    /// Absolute.
    pub program: PathBuf,
    /// From the name that it is called by.
    pub arguments: Vec<OsString>,
    pub directory: PathBuf,
    /// On top of our own environment. The last of a name counts.
    pub variables: Vec<(OsString, OsString)>,
}

/// A process that a warden started. Its id is the warden's for it, which may not be ours.
pub struct Ward {
    id: i32,
    /// Readable once it has ended.
    pub descriptor: OwnedFd,
}

/// Dropping it ends every process that it started, and all that those did.
pub struct Warden {
    id: Pid,
    /// As its programs know it.
    id_inside: Pid,
    process: OwnedFd,
    socket: OwnedFd,
    /// These only reserve the numbers under which it holds what it is lent.
    held: [OwnedFd; 2],
    children: Option<File>,
    state: Mutex<State>,
}

struct State {
    board: Board,
    wards: usize,
    is_lost: bool,
}

/// Each worker holds a dozen descriptors, which passes the usual limit on a large machine. Returns
/// the limit as the user set it, for programs to run under.
pub fn raise_descriptor_limit() -> Rlimit {
    static USERS: LazyLock<Rlimit> = LazyLock::new(|| {
        let users = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: users.maximum, ..users });
        users
    });
    *USERS
}

impl Warden {
    /// `meanwhile` is called at each [`Step::Pause`], with the warden's id.
    pub fn new(
        charter: &Charter,
        mut meanwhile: impl FnMut(Pid) -> io::Result<()>,
    ) -> io::Result<Self> {
        let warden = Self::fork(charter)?;
        let mut pauses = charter.steps.iter().filter(|step| matches!(step, Step::Pause));
        loop {
            let (Message { code, value }, _) = receive(&warden.socket)?;
            if code != 0 {
                let (step, cause) =
                    (&charter.steps[value as usize], Errno::from_raw_os_error(code));
                return Err(io::Error::other(format!("{step}: {cause}")));
            }
            if pauses.next().is_none() {
                return Ok(warden);
            }
            meanwhile(warden.id)?;
            send(&warden.socket, Message { code: request::RESUME, value: 0 }, &[])?;
        }
    }

    fn fork(charter: &Charter) -> io::Result<Self> {
        let descriptor_limit = raise_descriptor_limit();
        let (socket, theirs) =
            socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        set_socket_timeout(&socket, Timeout::Recv, Some(PATIENCE))?;
        let (reader, writer) = io::pipe()?;
        let mut held: [OwnedFd; 2] = [reader.into(), writer.into()];
        let mut kept: Vec<_> = held.iter().chain([&theirs]).map(AsRawFd::as_raw_fd).collect();
        kept.extend(charter.steps.iter().filter_map(Step::descriptor).chain(charter.shared));
        let (board, mut stack) = (Board::new()?, MmapMut::map_anon(STACK_BYTES)?);
        let inside = Inside {
            socket: theirs.as_fd(),
            board: &board,
            stack: &mut stack,
            held: &mut held,
            kept: &kept,
            steps: &charter.steps,
            is_detached: charter.is_detached,
            descriptor_limit,
        };
        let flags = libc::c_long::from(charter.namespaces | libc::SIGCHLD);
        // SAFETY: this is `fork`. The child runs only `live`, which needs no lock that another
        // thread held, and never returns.
        let id = checked(unsafe {
            libc::syscall(libc::SYS_clone, flags, 0_usize, 0_usize, 0_usize, 0_usize)
        })?;
        let Some(id) = Pid::from_raw(id as i32) else { inside.live() };
        let process = pidfd_open(id, PidfdFlags::empty())?;
        let children = File::open(format!("/proc/{id}/task/{id}/children")).ok();
        let state = Mutex::new(State { board, wards: 0, is_lost: false });
        let id_inside = if charter.namespaces & libc::CLONE_NEWPID == 0 { id } else { Pid::INIT };
        Ok(Self { id, id_inside, process, socket, held, children, state })
    }

    pub fn id(&self) -> Pid {
        self.id
    }

    /// The path by which its programs open one of its descriptors.
    pub fn path_of(&self, descriptor: RawFd) -> String {
        format!("/proc/{}/fd/{descriptor}", self.id_inside)
    }

    /// Whether it has stopped answering, as when a program killed it.
    pub fn is_lost(&self) -> bool {
        self.state().is_lost
    }

    /// Has it hold two descriptors until the next call. Returns the paths for programs to open.
    pub fn hold(&self, descriptors: [BorrowedFd; 2]) -> io::Result<[String; 2]> {
        self.ask(request::HOLD, 0, &descriptors)?;
        Ok(self.held.each_ref().map(|slot| self.path_of(slot.as_raw_fd())))
    }

    /// Starts a program in a process group of its own. An absent stream is `/dev/null`.
    pub fn start(
        &self,
        command: &CommandLine,
        streams: [Option<BorrowedFd>; 3],
    ) -> io::Result<Ward> {
        let variables: BTreeMap<_, _> =
            env::vars_os().chain(command.variables.iter().cloned()).collect();
        let assign = |(name, value): (OsString, OsString)| [name, value].join(OsStr::new("="));
        let variables: Vec<_> = variables.into_iter().map(assign).collect();
        self.state().board.post([
            &[command.program.as_os_str(), command.directory.as_os_str()],
            &command.arguments.iter().map(OsString::as_os_str).collect::<Vec<_>>(),
            &variables.iter().map(OsString::as_os_str).collect::<Vec<_>>(),
        ])?;
        let present =
            streams.iter().rfold(0, |bits, stream| bits << 1 | i32::from(stream.is_some()));
        let streams: Vec<_> = streams.into_iter().flatten().collect();
        let (id, [descriptor, ..]) = self.ask(request::START, present, &streams)?;
        self.state().wards += 1;
        Ok(Ward { id, descriptor: descriptor.ok_or(Errno::MFILE)? })
    }

    /// Kills what is left of a ward's group and, with `sweep`, every orphan. Call it once for each.
    pub fn end(&self, ward: &Ward, sweep: bool) -> ExitStatus {
        self.state().wards -= 1;
        let code = if sweep { request::END_AND_SWEEP } else { request::END };
        // A ward does not outlive a lost warden.
        ExitStatus::from_raw(
            self.ask(code, ward.id, &[]).map_or(libc::SIGKILL, |(status, _)| status),
        )
    }

    /// Kills what finished runs left behind. With nothing left it costs one system call.
    pub fn sweep(&self) {
        let mut ids = [0; 512];
        let length = self.children.as_ref().and_then(|list| list.read_at(&mut ids, 0).ok());
        let children =
            length.map(|length| ids[..length].iter().filter(|&&byte| byte == b' ').count());
        if children != Some(self.state().wards) {
            // If it fails the warden is lost, and that is noted.
            let _ = self.ask(request::SWEEP, 0, &[]);
        }
    }

    fn ask(&self, code: i32, value: i32, with: &[BorrowedFd]) -> io::Result<(i32, Descriptors)> {
        let mut state = self.state();
        if state.is_lost {
            return Err(Errno::PIPE.into());
        }
        let reply =
            send(&self.socket, Message { code, value }, with).and_then(|()| receive(&self.socket));
        state.is_lost = reply.is_err();
        match reply? {
            (Message { code: 0, value }, descriptors) => Ok((value, descriptors)),
            (Message { code, .. }, _) => Err(io::Error::from_raw_os_error(code)),
        }
    }

    /// Has it end everything, and then itself.
    pub fn dismiss(&self) {
        // Either fails only if it has gone already.
        let _ = shutdown(&self.socket, Shutdown::Both);
        let _ = pidfd_send_signal(&self.process, Signal::CONT);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        self.dismiss();
        let patience = Timespec { tv_sec: PATIENCE.as_secs() as _, tv_nsec: 0 };
        let mut ended = [PollFd::new(&self.process, PollFlags::IN)];
        if retry_on_intr(|| poll(&mut ended, Some(&patience))) != Ok(1) {
            let _ = pidfd_send_signal(&self.process, Signal::KILL);
        }
        let _ =
            retry_on_intr(|| waitid(WaitId::PidFd(self.process.as_fd()), WaitIdOptions::EXITED));
    }
}
