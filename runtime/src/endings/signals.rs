//! Our handlers, which stand in front of the program's own and behave as those would.
//!
//! The linker sends instrumented modules' calls of `sigaction` and `signal` through us, so we stay
//! in front, and they see their own actions, never ours. Other libraries can displace us.

use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libc::{SA_NODEFER, SA_ONSTACK, SA_RESETHAND, SA_RESTART, SA_SIGINFO, SIG_DFL, SIG_IGN};
use libc::{SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGPIPE, SIGQUIT, SIGSEGV};
use libc::{SIGSTKFLT, SIGSYS, SIGTERM, SIGTRAP, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use libc::{sigaction, siginfo_t, ucontext_t};

use crate::arch::instructions::provoke;
use crate::endings::exit;
use crate::endings::failure::{self, Fate};
use crate::endings::fault::Fault;
use crate::os::lineage::Relation;
use crate::os::memory::Global;
use crate::os::signal::{DEFAULT, exchange};
use crate::os::sys::{self, syscall};
use crate::os::{guard, mask, tools};
use crate::record::dump;

const FAULTS: [c_int; 7] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS];
/// Watched only while their action is the default, which ends the process.
const KILLS: [c_int; 11] = [
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
    SIGSTKFLT,
];

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// Whose actions one of our two handlers stands in for. A test framework that displaces us later
/// restores the handler that it found, and with it the program's actions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layer {
    Program,
    Library,
}

/// By layer and signal. An entry is written only while its handler is not installed.
static ACTIONS: Global<[[sigaction; 32]; 2]> = Global::new([[DEFAULT; 32]; 2]);
/// The handler for SIGSEGV when the process started, which in a sanitizer's build is its own.
static INHERITED: AtomicUsize = AtomicUsize::new(0);

impl Layer {
    fn handler(self) -> usize {
        let handler: Handler = if self == Self::Program { on_signal } else { on_library_signal };
        handler as usize
    }

    fn of(action: &sigaction) -> Option<Self> {
        [Self::Program, Self::Library].into_iter().find(|it| it.handler() == action.sa_sigaction)
    }

    fn action(self, signal: c_int) -> sigaction {
        // SAFETY: the indices are in range, and the entry is not being written.
        unsafe { (*ACTIONS.pointer())[self as usize][signal as usize % 32] }
    }

    fn install(self, signal: c_int, theirs: &sigaction) {
        // SAFETY: the indices are in range, and the kernel does not yet lead to this entry.
        unsafe { (*ACTIONS.pointer())[self as usize][signal as usize % 32] = *theirs };
        let kept = if theirs.sa_sigaction == SIG_DFL { 0 } else { SA_NODEFER | SA_RESTART };
        let sa_flags = theirs.sa_flags & kept | SA_SIGINFO | SA_ONSTACK;
        exchange(signal, Some(&sigaction { sa_sigaction: self.handler(), sa_flags, ..*theirs }));
    }
}

pub fn watch_all() {
    INHERITED.store(exchange(SIGSEGV, None).sa_sigaction, Relaxed);
    FAULTS.iter().chain(&KILLS).for_each(|&signal| watch(signal, Layer::Program));
}

/// Gets back in front of a library that installed fault handlers, as cmocka does for each test.
pub fn reclaim() {
    let installed = exchange(SIGSEGV, None);
    if Layer::of(&installed).is_none() || installed.sa_flags & SA_SIGINFO == 0 {
        FAULTS.iter().for_each(|&signal| watch(signal, Layer::Library));
    }
}

/// Follows a call of `sigaction` or `signal`, and corrects the action that it reported.
pub extern "C" fn action_changed(signal: c_int, old: Option<&mut sigaction>) {
    if let Some(old) = old {
        if let Some(layer) = Layer::of(old) {
            *old = layer.action(signal);
        } else if old.sa_sigaction == on_confined_fault as Handler as usize {
            *old = DEFAULT;
        }
        let blocked = mask::word(&mut old.sa_mask);
        *blocked = mask::undisguised(*blocked);
    }
    if sys::is_confined() {
        return;
    }
    // A handler may crash too.
    let mut installed = exchange(signal, None);
    let blocked = mask::word(&mut installed.sa_mask);
    if core::mem::replace(blocked, mask::disguised(*blocked)) != *blocked {
        exchange(signal, Some(&installed));
    }
    // The child of a `vfork` has its own actions, but our table is its parent's.
    let is_watched = FAULTS.contains(&signal) || KILLS.contains(&signal);
    if is_watched && dump::relation().is_some_and(|it| it != Relation::Sharing) {
        watch(signal, Layer::Program);
    }
}

/// Gives the program its own actions, before system calls become unsafe. Only a fault that kills
/// can be recorded without one.
pub fn withdraw() {
    for &signal in FAULTS.iter().chain(&KILLS) {
        let Some(layer) = Layer::of(&exchange(signal, None)) else { continue };
        let mut action = layer.action(signal);
        if action.sa_sigaction == SIG_DFL && FAULTS.contains(&signal) && signal != SIGSYS {
            action.sa_sigaction = on_confined_fault as Handler as usize;
            action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
        }
        exchange(signal, Some(&action));
    }
}

fn watch(signal: c_int, layer: Layer) {
    let installed = exchange(signal, None);
    match (Layer::of(&installed), installed.sa_sigaction) {
        // A library saved our handler and put it back with `signal`, which drops the flags.
        (Some(layer), _) if installed.sa_flags & SA_SIGINFO == 0 => {
            layer.install(signal, &layer.action(signal));
        }
        (Some(_), _) | (None, SIG_IGN) => {}
        _ if FAULTS.contains(&signal) => layer.install(signal, &installed),
        // The first process of a container ignores the signals that it has no handler for.
        (None, SIG_DFL) if sys::process_id() != 1 => layer.install(signal, &installed),
        _ => {}
    }
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    if FAULTS.contains(&signal) {
        // SAFETY: these are the kernel's arguments.
        return unsafe { on_fault(Layer::Program, signal, info, context.cast()) };
    }
    // A library may have put this handler back since `withdraw`, and the signal must not be lost.
    let is_confined = sys::is_confined();
    sys::set_confined(false);
    // Otherwise a library's handler is passing the signal on, and would not have in a plain build.
    if Layer::of(&exchange(signal, None)).is_some() {
        // SAFETY: the kernel called this handler, with these arguments.
        if signal == SIGSTKFLT && unsafe { is_secretly_blocked(signal, context.cast()) } {
            // SAFETY: as above.
            unsafe { keep_pending(signal, info, context.cast()) };
        } else {
            exit::killed(signal);
            resend_fatally(signal);
            mask::change(libc::SIG_UNBLOCK, mask::bit(signal));
        }
    }
    sys::set_confined(is_confined);
}

unsafe extern "C" fn on_library_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // A library that passes a signal on to the handler that it found may come back here, deeper in
    // the stack and with the same context. It must then get the program's action, not its own.
    static CONTEXT: AtomicUsize = AtomicUsize::new(0);
    static FRAME: AtomicUsize = AtomicUsize::new(0);
    let frame = &raw const signal as usize;
    let is_same = CONTEXT.swap(context as usize, Relaxed) == context as usize;
    let is_deeper = FRAME.swap(frame, Relaxed) > frame;
    let layer = if is_same && is_deeper { Layer::Program } else { Layer::Library };
    // SAFETY: these are the kernel's arguments.
    unsafe { on_fault(layer, signal, info, context.cast()) };
}

/// # Safety
/// The arguments must be those that the kernel gave to a handler.
unsafe fn on_fault(layer: Layer, signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    let has_info = exchange(signal, None).sa_flags & SA_SIGINFO != 0;
    // SAFETY: the caller's promise.
    let fault = unsafe { Fault::new(signal, has_info.then_some(info), context) };
    if signal == SIGBUS && fault.address.is_some_and(dump::rescue) {
        return;
    }
    // SAFETY: the caller's promise.
    let is_blocked = unsafe { is_secretly_blocked(signal, context) };
    if is_blocked && has_info && fault.address.is_none() {
        // SAFETY: the caller's promise.
        return unsafe { keep_pending(signal, info, context) };
    }
    let action = layer.action(signal);
    // A plain build has no stack for a handler after an overflow, unless it provided one.
    let lacks_stack = action.sa_flags & SA_ONSTACK == 0 || fault.is_on_our_stack;
    if is_blocked || action.sa_sigaction == SIG_DFL || fault.is_overflow && lacks_stack {
        fault.record(Fate::Dying);
        // SAFETY: the caller's promise.
        *mask::word(unsafe { &mut (*context).uc_sigmask }) &= !mask::bit(signal);
        // It arrives when this handler returns, so a core file shows the faulting instruction.
        return resend_fatally(signal);
    }
    let is_inherited = action.sa_sigaction == INHERITED.load(Relaxed);
    let is_reported = tools::has_fuzzer() || is_inherited && tools::has_sanitizer();
    fault.record(if is_reported { Fate::Reported } else { Fate::Undecided });
    if action.sa_flags & SA_RESETHAND != 0 {
        layer.install(signal, &sigaction { sa_sigaction: SIG_DFL, ..action });
    }
    // SAFETY: the program installed this handler. One that takes one argument ignores the others.
    unsafe {
        core::mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, info, context.cast())
    };
    if signal == SIGABRT {
        // `abort` now restores the default action, out of our sight, and raises it again.
        fault.record(Fate::Presumed);
    } else {
        failure::recovered();
    }
}

/// The kernel has restored the default action. Even returning would be a system call.
unsafe extern "C" fn on_confined_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    guard::abandon_step();
    // SAFETY: these are the kernel's arguments.
    unsafe { Fault::new(signal, Some(info), context.cast()) }.record(Fate::Presumed);
    provoke(signal);
    // This is SIGABRT, which `abort` has just sent by the same calls.
    sys::set_confined(false);
    send_to_thread(signal);
}

/// Whether the program has blocked a signal that [`mask`] let through.
///
/// # Safety
/// The context must be the one that the kernel gave to a handler.
unsafe fn is_secretly_blocked(signal: c_int, context: *mut ucontext_t) -> bool {
    // SAFETY: the caller's promise.
    let kernels = *mask::word(unsafe { &mut (*context).uc_sigmask });
    mask::undisguised(kernels) & !kernels & mask::bit(signal) != 0
}

/// Blocks such a signal in earnest, and sends it again.
///
/// # Safety
/// The arguments must be those that the kernel gave to a handler.
unsafe fn keep_pending(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    // SAFETY: the caller's promise.
    let (code, on_return) = unsafe { ((*info).si_code, mask::word(&mut (*context).uc_sigmask)) };
    *on_return = mask::undisguised(*on_return);
    mask::change(libc::SIG_BLOCK, mask::bit(signal));
    if code == libc::SI_TKILL {
        send_to_thread(signal);
    } else {
        // SAFETY: the call takes no memory.
        let _ = unsafe { syscall!(SYS_kill, sys::process_id(), signal) };
    }
}

fn resend_fatally(signal: c_int) {
    // A library may have called this handler in a confined process, which must die somehow.
    sys::set_confined(false);
    exchange(signal, Some(&DEFAULT));
    send_to_thread(signal);
}

fn send_to_thread(signal: c_int) {
    // SAFETY: the call takes no memory.
    let _ = unsafe { syscall!(SYS_tgkill, sys::process_id(), sys::thread_id(), signal) };
}
