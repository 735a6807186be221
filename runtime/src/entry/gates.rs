//! Lets only the chosen tests run. [`culprit_format::testing`] describes the gates.
//!
//! Each copy of the runtime does this for itself, whether or not the process is recorded.

use core::ffi::{c_char, c_int, c_void};
use core::mem::{ManuallyDrop, transmute};

use culprit_format::testing::{LIST_PREFIX, LIST_VARIABLE, SELECT_VARIABLE, SEPARATOR};
use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, sigaction};

use crate::os::file::File;
use crate::os::mapping::Mapping;
use crate::os::memory::{Global, c_text};
use crate::os::signal::{DEFAULT, exchange};
use crate::os::sys;

/// Those from which cmocka recovers, which would leave a crash without its stack.
const CAUGHT: [c_int; 5] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS];

type Body = unsafe extern "C" fn(state: *mut c_void);
type RunGroup =
    unsafe extern "C" fn(*const c_char, *const Test, usize, *mut c_void, *mut c_void) -> c_int;

/// cmocka's `struct CMUnitTest`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Test {
    name: *const c_char,
    body: Option<Body>,
    fixtures_and_state: [*mut c_void; 3],
}

// cmocka runs one group at a time, and these are used only within one.
static RUN_GROUP: Global<Option<RunGroup>> = Global::new(None);
static BODY: Global<Option<Body>> = Global::new(None);
static ACTIONS: Global<[sigaction; CAUGHT.len()]> = Global::new([DEFAULT; CAUGHT.len()]);

fn admits(name: &[u8]) -> bool {
    if sys::variable(LIST_VARIABLE).is_some() {
        let output = ManuallyDrop::new(File(libc::STDOUT_FILENO));
        let _ = output.write([b"\n", LIST_PREFIX.as_bytes(), name, b"\n"]);
        return false;
    }
    sys::variable(SELECT_VARIABLE).is_none_or(|chosen| {
        chosen == name || chosen.split(|byte| *byte == SEPARATOR).any(|it| it == name)
    })
}

extern "C" fn skip() -> usize {
    0
}

/// # Safety
/// `name` must be null or a C string.
pub unsafe extern "C" fn gate(name: *const c_char, function: *const c_void) -> *const c_void {
    // SAFETY: the caller's promise.
    if admits(unsafe { c_text(name) }) { function } else { skip as *const c_void }
}

/// # Safety
/// `run_group` must be cmocka's `_cmocka_run_group_tests`.
pub unsafe extern "C" fn gate_group(run_group: *const c_void) -> *const c_void {
    if sys::variable(LIST_VARIABLE).or(sys::variable(SELECT_VARIABLE)).is_none() {
        return run_group;
    }
    // SAFETY: the caller's promise, and no group is running.
    unsafe { RUN_GROUP.pointer().write(transmute::<*const c_void, Option<RunGroup>>(run_group)) };
    run_chosen as *const c_void
}

/// Runs the group with its chosen tests alone, or not at all if it has none.
unsafe extern "C" fn run_chosen(
    group: *const c_char,
    tests: *const Test,
    count: usize,
    setup: *mut c_void,
    teardown: *mut c_void,
) -> c_int {
    let Ok(mapping) = Mapping::private(count * size_of::<Test>()) else { return 0 };
    let (chosen, mut length) = (mapping.address as *mut Test, 0);
    // SAFETY: these are the arguments that cmocka takes, `chosen` has room for every test, and the
    // statics are this group's.
    unsafe {
        for test in core::slice::from_raw_parts(tests, count) {
            if !test.name.is_null() && admits(c_text(test.name)) {
                chosen.add(length).write(*test);
                length += 1;
            }
        }
        let (Some(run_group), 1..) = (RUN_GROUP.pointer().read(), length) else { return 0 };
        let last = &mut *chosen.add(length - 1);
        BODY.pointer().write(last.body.replace(run_unguarded));
        ACTIONS.pointer().write(CAUGHT.map(|signal| exchange(signal, None)));
        run_group(group, chosen, length, setup, teardown)
    }
}

/// No test follows this one, so a fault may end the process.
unsafe extern "C" fn run_unguarded(state: *mut c_void) {
    // SAFETY: the statics are the running group's, and `state` is what cmocka gives a test.
    unsafe {
        for (signal, action) in CAUGHT.into_iter().zip(&*ACTIONS.pointer()) {
            exchange(signal, Some(action));
        }
        if let Some(body) = BODY.pointer().read() {
            body(state);
        }
    }
}
