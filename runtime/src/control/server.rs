//! The fork server. [`culprit_format::control`] describes the protocol.

use core::cell::Cell;
use core::ffi::{c_char, c_int};
use core::sync::atomic::Ordering::Relaxed;

use culprit_format::control::{Control, Hello, MAX_ARGUMENT_BYTES, Reply, outcome};

use crate::control::forcing;
use crate::os::file::File;
use crate::os::memory::{Global, Shared, field, until_nul};
use crate::os::path::Path;
use crate::os::sys::{self, Errno, syscall};
use crate::os::unwinder;
use crate::record::dump::{self, Attached};
use crate::record::{runner, sampling};

unsafe extern "C" {
    /// `fork` without its handlers: the child goes on with the server's dump.
    fn _Fork() -> libc::pid_t;
}

/// The strings of the next child's arguments, which it may write to. The server has one thread.
static ARGUMENTS: Global<[u8; MAX_ARGUMENT_BYTES]> = Global::new([0; MAX_ARGUMENT_BYTES]);

/// A `cpu_set_t`.
type Cores = [u64; 16];

struct Server {
    control: Shared<Control>,
    requests: File,
    replies: File,
    was_forced: Cell<bool>,
}

/// Takes the runner's offer, if there is one that this process may take.
pub fn accept() -> Option<Shared<Control>> {
    let control = runner::control()?;
    let offer = field!(control, offer).get();
    if offer.open != 1 || !sys::is_single_threaded() || sampling::is_requested() {
        return None;
    }
    let executable = File::open(&Path::new(b"/proc/self/exe"), libc::O_PATH).ok()?;
    let status = executable.status().ok()?;
    if (status.st_dev, status.st_ino) != (offer.device, offer.inode) {
        return None;
    }
    // A kernel without process descriptors leaves the runner to spawn each run.
    watch_process(sys::process_id() as c_int).ok()?;
    field!(control, offer.open).atomic().compare_exchange(1, 0, Relaxed, Relaxed).ok()?;
    unwinder::warm_up();
    Some(control)
}

/// Returns in each child, after `prepare` has readied the process for it. Returns `None` at once if
/// the runner cannot be reached.
pub fn serve(control: Shared<Control>, prepare: &mut dyn FnMut() -> sys::Result<()>) -> Option<()> {
    let offer = field!(control, offer).get();
    let open = |path: &[u8], flags| File::open(&Path::new(until_nul(path)), flags).ok();
    let requests = open(&offer.requests, libc::O_RDONLY)?;
    let replies = open(&offer.replies, libc::O_WRONLY)?;
    let server = Server { control, requests, replies, was_forced: true.into() };
    let cores = stay_on_core();
    let mut sent = server.replies.write([bytemuck::bytes_of(&Hello { run: dump::run() })]);
    while sent.is_ok() && server.requests.read(&mut [0]) == Ok(1) {
        let reply = match prepare().and_then(|()| server.start_child()) {
            Ok(0) => {
                cores.as_ref().map(allow_cores);
                become_run();
                return Some(());
            }
            Ok(child) => server.await_child(child),
            Err(error) => Err(error),
        };
        let refusal = |Errno(status)| Reply { outcome: outcome::NOT_STARTED, status };
        sent = server.replies.write([bytemuck::bytes_of(&reply.unwrap_or_else(refusal))]);
    }
    quit()
}

/// Ends the process without the program's exit handlers, which are for its runs.
pub fn quit() -> ! {
    sys::set_confined(false);
    loop {
        // SAFETY: the call takes no memory.
        let _ = unsafe { syscall!(SYS_exit_group, 0) };
    }
}

/// Gives `place` each of the job's `count` arguments, with its index and its NUL.
pub fn each_argument(
    control: Shared<Control>,
    count: usize,
    place: &mut dyn FnMut(usize, &[u8]),
) -> sys::Result<()> {
    let length = field!(control, job.argument_bytes).get() as usize;
    if length == 0 {
        return Ok(());
    }
    let all = field!(control, job.arguments).pointer();
    // SAFETY: the runner does not write while it awaits a reply.
    let used = unsafe { &*all }.get(..length).ok_or(Errno(libc::E2BIG))?;
    let mut strings = used.split_inclusive(|&byte| byte == 0);
    for index in 0..count {
        let string = strings.next().filter(|string| string.last() == Some(&0));
        place(index, string.ok_or(Errno(libc::EINVAL))?);
    }
    strings.next().map_or(Ok(()), |_| Err(Errno(libc::EINVAL)))
}

/// Points `argv[1..]` at copies of the job's arguments.
pub fn replace_arguments(
    control: Shared<Control>,
    arguments: &mut [*mut c_char],
) -> sys::Result<()> {
    let mut next = ARGUMENTS.pointer().cast::<u8>();
    each_argument(control, arguments.len(), &mut |index, string| {
        arguments.get_mut(index).into_iter().for_each(|argument| *argument = next.cast());
        // SAFETY: the strings fit, as they did in the job. No child has started in this address space.
        unsafe {
            next.copy_from(string.as_ptr(), string.len());
            next = next.add(string.len());
        }
    })
}

impl Server {
    /// Returns as `fork` does. What can be done before it is, since the child's pages cost faults.
    fn start_child(&self) -> sys::Result<c_int> {
        // Each page that the server writes is copied again after every fork.
        let is_forced = field!(self.control, force_count).get() != 0;
        if self.was_forced.replace(is_forced) || is_forced {
            forcing::disarm(0..usize::MAX);
            dump::modules().filter_map(Attached::layout).for_each(forcing::arm);
        }
        // SAFETY: the process has one thread, and `errno` is its own.
        unsafe {
            let errno = libc::__errno_location();
            let earlier = errno.read();
            let child = _Fork();
            if child < 0 { Err(Errno(errno.replace(earlier))) } else { Ok(child) }
        }
    }

    fn await_child(&self, child: c_int) -> sys::Result<Reply> {
        let limit = field!(self.control, job.timeout_milliseconds).get();
        let mut time = [u64::from(limit / 1000), u64::from(limit % 1000) * 1_000_000];
        let timeout = if limit == 0 { core::ptr::null_mut() } else { &raw mut time };
        let ready = watch_process(child).and_then(|process| {
            let mut watched = [process.0, self.requests.0].map(|fd| libc::pollfd {
                fd,
                events: libc::POLLIN,
                revents: 0,
            });
            // SAFETY: the array is as long as is claimed, and a `timespec` is two words.
            unsafe { syscall!(SYS_ppoll, watched.as_mut_ptr(), watched.len(), timeout) }
        });
        let mut status = 0;
        // SAFETY: the child has not been reaped, so its id and its group's are still its own. It
        // may not have made the group yet, or may have left it.
        unsafe {
            let _ = syscall!(SYS_kill, child, libc::SIGKILL);
            let _ = syscall!(SYS_kill, -child, libc::SIGKILL);
            syscall!(SYS_wait4, child, &raw mut status)?;
        }
        Ok(Reply { outcome: if ready? == 0 { outcome::TIMED_OUT } else { outcome::ENDED }, status })
    }
}

/// Returns the cores that the process could use before, if it now keeps to one of them.
fn stay_on_core() -> Option<Cores> {
    let core = field!(runner::annex()?, core).get().checked_sub(1)? as usize;
    let [mut all, mut one] = [Cores::default(); 2];
    // SAFETY: the set is as long as is claimed.
    unsafe { syscall!(SYS_sched_getaffinity, 0, size_of::<Cores>(), &raw mut all) }.ok()?;
    *one.get_mut(core / 64)? = all.get(core / 64)? & 1 << (core % 64);
    allow_cores(&one).ok().map(|_| all)
}

fn allow_cores(cores: &Cores) -> sys::Result<usize> {
    // SAFETY: the set is as long as is claimed.
    unsafe { syscall!(SYS_sched_setaffinity, 0, size_of::<Cores>(), cores.as_ptr()) }
}

fn watch_process(process: c_int) -> sys::Result<File> {
    // SAFETY: the call takes no memory.
    unsafe { syscall!(SYS_pidfd_open, process, 0) }.map(|descriptor| File(descriptor as c_int))
}

fn become_run() {
    // SAFETY: neither call takes memory.
    unsafe {
        let _ = syscall!(SYS_setpgid, 0, 0);
        let _ = syscall!(SYS_prctl, libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    dump::take_over();
}
