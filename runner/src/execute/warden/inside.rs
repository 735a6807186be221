//! The warden's own process.
//!
//! It is a fork of a process with threads, and never calls `exec`. So nothing here may allocate,
//! take a lock or panic, and it ends by `_exit`.

use std::convert::Infallible;
use std::ffi::{CStr, c_int, c_void};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::ptr;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags, RawDir, open};
use rustix::io::{DupFlags, Errno};
use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal, WaitOptions};

use super::children::Children;
use super::protocol::{Board, Descriptors, Message, Posted, receive, request, send};
use super::step::{Step, checked, last_error};

/// All that the warden is given.
pub struct Inside<'a> {
    pub socket: BorrowedFd<'a>,
    pub board: &'a Board,
    /// For a new process to run on until it calls `exec`.
    pub stack: &'a mut [u8],
    /// Where lent descriptors go.
    pub held: &'a mut [OwnedFd; 2],
    /// Ours that stay open, besides those that the user's shell gave for programs to inherit.
    pub kept: &'a [RawFd],
    pub steps: &'a [Step],
    /// Whether programs are cut off from the terminal, and from inherited files open for writing.
    pub is_detached: bool,
    /// The user's own limit, which the worker has raised for itself.
    pub descriptor_limit: Rlimit,
}

impl Inside<'_> {
    pub fn live(mut self) -> ! {
        let mut children = Children::default();
        // The one way out is an error: usually that the worker has closed its socket, or died.
        let _ = self.prepare().and_then(|deaths| self.serve(&mut children, &deaths));
        children.end_all();
        // SAFETY: it takes no pointer. The worker's exit handlers and buffers are not ours.
        unsafe { libc::_exit(0) }
    }

    /// Returns a descriptor that is readable when a child has died.
    fn prepare(&self) -> Result<OwnedFd, Errno> {
        block_signals();
        self.close_descriptors()?;
        // Outside the worker's group and under another name, it survives what kills the worker.
        if self.is_detached { process::setsid().map(drop) } else { process::setpgid(None, None) }?;
        rustix::thread::set_name(c"warden")?;
        process::set_child_subreaper(Some(process::getpid()))?;
        for (step, value) in self.steps.iter().zip(0..) {
            if let Err(error) = step.perform() {
                send(self.socket, Message { code: error.raw_os_error(), value }, &[])?;
                return Err(error);
            }
            if matches!(step, Step::Pause) {
                send(self.socket, Message::default(), &[])?;
                receive(self.socket)?;
            }
        }
        // SAFETY: the set is filled in before it is read, and the new descriptor is ours alone.
        let deaths = unsafe {
            let mut signals = mem::zeroed();
            libc::sigaddset(&mut signals, libc::SIGCHLD);
            OwnedFd::from_raw_fd(checked(libc::signalfd(-1, &signals, libc::SFD_CLOEXEC))?)
        };
        send(self.socket, Message::default(), &[]).map(|()| deaths)
    }

    /// Holding the worker's other descriptors would keep its pipes open and its folders locked.
    fn close_descriptors(&self) -> Result<(), Errno> {
        let folder = open(c"/proc/self/fd", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let mut buffer = [MaybeUninit::uninit(); 2048];
        let mut entries = RawDir::new(&folder, &mut buffer);
        while let Some(entry) = entries.next() {
            let number = entry?.file_name().to_str().ok().and_then(|name| name.parse().ok());
            let is_needed =
                |number: &RawFd| *number == folder.as_raw_fd() || self.kept.contains(number);
            let Some(number) = number.filter(|number| !is_needed(number)) else { continue };
            // SAFETY: none takes a pointer. Whatever owns the descriptor is never dropped here.
            unsafe {
                let is_inherited = libc::fcntl(number, libc::F_GETFD) & libc::FD_CLOEXEC == 0;
                let writes = libc::fcntl(number, libc::F_GETFL) & libc::O_ACCMODE != libc::O_RDONLY;
                if number <= libc::STDERR_FILENO || !is_inherited || (writes && self.is_detached) {
                    libc::close(number);
                }
            }
        }
        // These take the standard numbers, so that no descriptor that we are sent gets one.
        for _ in 0..=libc::STDERR_FILENO {
            let flags = OFlags::PATH | OFlags::CLOEXEC;
            mem::forget(open(c"/proc/self/stat", flags, Mode::empty())?);
        }
        Ok(())
    }

    fn serve(&mut self, children: &mut Children, deaths: &OwnedFd) -> Result<Infallible, Errno> {
        loop {
            let mut watched =
                [self.socket, deaths.as_fd()].map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
            rustix::io::retry_on_intr(|| poll(&mut watched, None))?;
            if watched[0].revents().is_empty() {
                rustix::io::read(deaths, &mut [0; size_of::<libc::signalfd_siginfo>()])?;
                children.reap_orphans();
                continue;
            }
            let (message, descriptors) = receive(self.socket)?;
            match self.obey(children, message, descriptors) {
                Ok((value, process)) => {
                    let with = process.as_ref().map(AsFd::as_fd);
                    send(self.socket, Message { code: 0, value }, with.as_slice())
                }
                Err(error) => {
                    send(self.socket, Message { code: error.raw_os_error(), value: 0 }, &[])
                }
            }?;
        }
    }

    fn obey(
        &mut self,
        children: &mut Children,
        Message { code, value }: Message,
        descriptors: Descriptors,
    ) -> Result<(i32, Option<OwnedFd>), Errno> {
        let mut descriptors = descriptors.into_iter().flatten();
        let answer = match code {
            request::START => {
                let streams =
                    [0, 1, 2].map(|bit| (value >> bit & 1 == 1).then(|| descriptors.next())?);
                let child = children.start(|| self.start(streams))?;
                let id = child.as_raw_nonzero().get();
                let process = process::pidfd_open(child, PidfdFlags::empty());
                return Ok((id, Some(process.inspect_err(|_| _ = children.end(id))?)));
            }
            request::END => children.end(value)?,
            request::END_AND_SWEEP => children.end(value).inspect(|_| children.sweep())?,
            request::SWEEP => {
                children.sweep();
                0
            }
            request::HOLD => {
                for (slot, lent) in self.held.iter_mut().zip(descriptors) {
                    rustix::io::dup3(lent, slot, DupFlags::CLOEXEC)?;
                }
                0
            }
            _ => return Err(Errno::INVAL),
        };
        Ok((answer, None))
    }

    /// As `vfork`, which costs the same however much memory the worker had.
    fn start(&mut self, streams: Descriptors) -> Result<Pid, Errno> {
        extern "C" fn run(birth: *mut c_void) -> c_int {
            // SAFETY: it is the `Birth` below, whose owner sleeps until we call `exec` or end.
            let birth = unsafe { &mut *birth.cast::<Birth>() };
            birth.failure = birth.execute().err();
            1
        }
        let (command, descriptor_limit) = (self.board.posted(), self.descriptor_limit);
        let mut birth = Birth { command, streams, descriptor_limit, failure: None };
        let top = self.stack.as_mut_ptr_range().end.map_addr(|address| address & !15);
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: the child has a stack of its own, and all signals are blocked or have no handler.
        let child =
            checked(unsafe { libc::clone(run, top.cast(), flags, (&raw mut birth).cast()) })?;
        let child = Pid::from_raw(child).ok_or(Errno::CHILD)?;
        match birth.failure {
            Some(error) => process::waitpid(Some(child), WaitOptions::empty()).and(Err(error)),
            None => Ok(child),
        }
    }
}

struct Birth {
    command: Posted,
    streams: Descriptors,
    descriptor_limit: Rlimit,
    failure: Option<Errno>,
}

impl Birth {
    fn execute(&self) -> Result<Infallible, Errno> {
        process::setpgid(None, None)?;
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The sandbox's own, since a program may change the mode of what it is given.
        let null = open(c"/dev/null", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?;
        for (stream, number) in self.streams.iter().zip(0..) {
            // SAFETY: it takes no pointer.
            checked(unsafe { libc::dup2(stream.as_ref().unwrap_or(&null).as_raw_fd(), number) })?;
        }
        process::setrlimit(Resource::Nofile, self.descriptor_limit)?;
        let Posted { paths, arguments, variables } = self.command;
        // SAFETY: the worker posted two paths and two whole lists, and waits for our answer.
        unsafe {
            process::chdir(CStr::from_ptr(*paths.add(1)))?;
            libc::sigprocmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
            // Unlike `execve`, it has the shell run a script that lacks a `#!` line.
            libc::execvpe(*paths, arguments, variables);
        }
        Err(last_error())
    }
}

/// Also drops the worker's handlers. What the user had ignored stays so, for programs to inherit.
fn block_signals() {
    // SAFETY: each structure is zeroed or filled in before it is read.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, ptr::null_mut());
        for signal in 1..=libc::SIGRTMAX() {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            // Rust itself ignores the first, and without the second we could wait for nobody.
            let is_ours = [libc::SIGPIPE, libc::SIGCHLD].contains(&signal);
            if is_ours || action.sa_sigaction != libc::SIG_IGN {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
    }
}
