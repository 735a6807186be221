//! Our handlers, which stand in front of the program's own and behave as those would.
//!
//! The linker sends instrumented modules' calls of `sigaction` and `signal` through us, so we stay
//! in front, and they see their own actions, never ours. Other libraries can displace us.

use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use culprit_format::dump::{PAGE, ending};
use libc::{SA_NODEFER, SA_ONSTACK, SA_RESETHAND, SA_RESTART, SA_SIGINFO, SIG_DFL, SIG_IGN};
use libc::{SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGPIPE, SIGQUIT, SIGSEGV};
use libc::{SIGSYS, SIGTERM, SIGTRAP, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use libc::{sigaction, siginfo_t, ucontext_t};

use crate::arch::registers::{Position, Registers};
use crate::endings::failure::{self, Failure, Fate, Source};
use crate::endings::{exit, threads};
use crate::os::memory::Global;
use crate::os::signal::{self, DEFAULT, exchange};
use crate::os::sys::{self, syscall};
use crate::os::tools;
use crate::record::dump;

const FAULTS: [c_int; 7] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS];
/// Watched only while their action is the default, which ends the process.
const KILLS: [c_int; 10] =
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];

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
    if let Some(old) = old
        && let Some(layer) = Layer::of(old)
    {
        *old = layer.action(signal);
    }
    // The child of a `vfork` has its own actions, but our table is its parent's.
    if (FAULTS.contains(&signal) || KILLS.contains(&signal)) && dump::is_of_this_process() {
        watch(signal, Layer::Program);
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
    // Otherwise a library's handler is passing the signal on, and would not have in a plain build.
    if Layer::of(&exchange(signal, None)).is_some() {
        exit::killed(signal);
        resend_fatally(signal);
        signal::change_mask(libc::SIG_UNBLOCK, signal::bit(signal));
    }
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
    let action = layer.action(signal);
    // A plain build has no stack for a handler after an overflow, unless it provided one.
    let lacks_stack = action.sa_flags & SA_ONSTACK == 0 || fault.is_on_our_stack;
    if action.sa_sigaction == SIG_DFL || fault.is_overflow && lacks_stack {
        fault.record(Fate::Dying);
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

fn resend_fatally(signal: c_int) {
    exchange(signal, Some(&DEFAULT));
    // SAFETY: the call takes no memory.
    let _ = unsafe { syscall!(SYS_tgkill, sys::process_id(), sys::thread_id(), signal) };
}

struct Fault {
    signal: c_int,
    /// `None` if the signal was sent, or the kernel was not asked for details.
    address: Option<usize>,
    source: Source,
    is_overflow: bool,
    is_on_our_stack: bool,
}

impl Fault {
    /// # Safety
    /// The pointers must be those that the kernel gave to a handler.
    unsafe fn new(signal: c_int, info: Option<*mut siginfo_t>, context: *mut ucontext_t) -> Self {
        // SAFETY: the caller's promise. Every signal that the kernel raises for these has an address.
        let (address, state) = unsafe {
            let address = info.map(|info| &*info).filter(|info| info.si_code > 0).map(|info| {
                // The processor does not say which address was not even canonical.
                if info.si_code == libc::SI_KERNEL { usize::MAX } else { info.si_addr() as usize }
            });
            (address, &*context)
        };
        // SAFETY: the caller's promise.
        let registers = unsafe { Registers::new(context) };
        let Position { instruction, stack } = registers.position();
        let unmapped = address.filter(|_| signal == SIGSEGV);
        let is_overflow = unmapped.is_some_and(|address| {
            if address < stack { stack - address <= PAGE } else { !sys::is_readable(stack) }
        });
        let source = match address {
            Some(_) => {
                Source::Instruction { registers, is_wild_call: unmapped == Some(instruction) }
            }
            None => Source::Sent { registers },
        };
        let is_on_our_stack = threads::is_ours(&state.uc_stack);
        Self { signal, address, source, is_overflow, is_on_our_stack }
    }

    fn record(&self, fate: Fate) {
        failure::record(&Failure {
            ending: ending::SIGNAL,
            status: self.signal,
            kind: if self.is_overflow { b"stack-overflow" } else { b"" },
            address: self.address.unwrap_or(usize::MAX) as u64,
            source: self.source,
            fate,
            annotate: &|_| {},
        });
    }
}
