//! A signal stack for each thread, without which no handler can run after a stack overflow.

use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use culprit_format::dump::PAGE;
use libc::{pthread_attr_t, pthread_t, stack_t};

use crate::os::mapping::Mapping;
use crate::os::real::{__real_pthread_create, Routine};
use crate::os::sys::syscall;
use crate::os::{mask, tools};

/// The program's own fault handlers run here too. Untouched pages cost nothing.
const MAPPED_BYTES: usize = 256 * 1024;
/// Between a guard page and the [`Launch`].
const STACK_BYTES: usize = MAPPED_BYTES - PAGE - size_of::<Launch>();
const NO_KEY: u32 = u32::MAX;

/// The thread-specific key whose destructor frees a thread's signal stack.
static KEY: AtomicU32 = AtomicU32::new(NO_KEY);

#[repr(C)]
struct Launch {
    routine: Routine,
    argument: *mut c_void,
}

/// Prepares the calling thread, and for those to come.
pub fn watch() {
    mask::disguise_current();
    if let Some(pages) = allocate() {
        install(pages.leak());
    }
    let mut key = NO_KEY;
    // AddressSanitizer gives threads signal stacks itself.
    // SAFETY: the owner is never unloaded.
    if !tools::has_asan() && unsafe { libc::pthread_key_create(&mut key, Some(release)) } == 0 {
        KEY.store(key, Relaxed);
    }
}

/// Whether a plain build would have had no signal stack here. No program chooses our odd size.
pub fn is_ours(stack: &stack_t) -> bool {
    stack.ss_size == STACK_BYTES
}

pub unsafe extern "C" fn create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    let Some(pages) = (KEY.load(Relaxed) != NO_KEY).then(allocate).flatten() else {
        // SAFETY: these are the program's own arguments.
        return unsafe { __real_pthread_create(thread, attributes, routine, argument) };
    };
    let start = pages.address as *mut c_void;
    // SAFETY: the launch lies within the pages, which pass to the new thread if it starts.
    let error = unsafe {
        launch_of(start).write(Launch { routine, argument });
        __real_pthread_create(thread, attributes, run, start)
    };
    if error == 0 {
        pages.leak::<u8>();
    }
    error
}

unsafe extern "C" fn run(pages: *mut c_void) -> *mut c_void {
    prepare(pages);
    // SAFETY: `create` wrote the launch.
    unsafe {
        let Launch { routine, argument } = launch_of(pages).read();
        routine(argument)
    }
}

/// Prepares a thread that a library started out of our sight, unless that has been done.
pub fn adopt() {
    let key = KEY.load(Relaxed);
    // SAFETY: `watch` made the key.
    let is_new = key != NO_KEY && unsafe { libc::pthread_getspecific(key) }.is_null();
    if is_new && let Some(pages) = allocate() {
        prepare(pages.leak());
    }
}

fn prepare(pages: *mut c_void) {
    install(pages);
    mask::disguise_current();
    // SAFETY: callers have checked that there is a key.
    unsafe { libc::pthread_setspecific(KEY.load(Relaxed), pages) };
}

unsafe extern "C" fn release(pages: *mut c_void) {
    let none = stack_t { ss_sp: core::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
    // SAFETY: the call only reads the description.
    if !is_ours(&current()) || unsafe { syscall!(SYS_sigaltstack, &raw const none) }.is_ok() {
        drop(Mapping { address: pages as usize, length: MAPPED_BYTES });
    }
}

fn launch_of(pages: *mut c_void) -> *mut Launch {
    pages.wrapping_byte_add(PAGE + STACK_BYTES).cast()
}

fn allocate() -> Option<Mapping> {
    let pages = Mapping::private(MAPPED_BYTES).ok()?;
    // SAFETY: the page is ours and unused.
    unsafe { syscall!(SYS_mprotect, pages.address, PAGE, libc::PROT_NONE) }.ok()?;
    Some(pages)
}

/// Leaves a stack that the thread has already.
fn install(pages: *mut c_void) {
    let stack = stack_t { ss_sp: pages.wrapping_byte_add(PAGE), ss_flags: 0, ss_size: STACK_BYTES };
    if current().ss_flags & libc::SS_DISABLE != 0 {
        // SAFETY: the pages stay mapped until `release` takes them out of use.
        let _ = unsafe { syscall!(SYS_sigaltstack, &raw const stack) };
    }
}

fn current() -> stack_t {
    let mut stack = stack_t { ss_sp: core::ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: the call only writes the description.
    let _ = unsafe { syscall!(SYS_sigaltstack, 0, &raw mut stack) };
    stack
}
