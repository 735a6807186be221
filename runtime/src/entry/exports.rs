//! What the linker sees of the runtime: sections, symbols, and the calls that it wraps.

use core::ffi::{c_char, c_int, c_void};

use libc::{pthread_attr_t, pthread_t, sighandler_t, sigset_t};

use crate::arch::symbols;
use crate::endings::{sanitizers, undefined};
use crate::entry::gates;
use crate::entry::owner::{self, recorder};
use crate::os::real::{
    __real___sysv_signal, __real__exit, __real_pthread_create, __real_quick_exit,
};
use crate::os::real::{__real_pthread_sigmask, __real_sigprocmask};
use crate::os::real::{__real_sigaction, __real_signal, Routine};
use crate::os::{mask, signal};
use crate::record::{measure, trace};

symbols::sections! {
    link: owner::LINK,
    link_bytes: size_of::<owner::Link>(),
    first_constructor: owner::construct,
    ordinary_constructor: owner::prepare_unwinder,
    last_destructor: owner::destruct,
}

// The hooks must displace the sanitizers' weak ones. The API and the wrappers are weak, so that the program's own
// function of the same name, such as a test's mock, takes their place.
symbols::export! {
    globl "__culprit_trace" = trace::append;
    globl "__culprit_trace_measure" = measure::measure;
    globl "__culprit_notice" = notice;
    globl "__culprit_gate" = gates::gate;
    globl "__culprit_gate_group" = gates::gate_group;
    globl "__ubsan_on_report" = undefined::on_report;
    globl "__sanitizer_on_print" = sanitizers::on_print;
    weak "culprit_begin" = begin;
    weak "culprit_end" = end;
    weak "__wrap__exit" = exit_at_once;
    weak "__wrap__Exit" = exit_at_once;
    weak "__wrap_quick_exit" = quick_exit;
    weak "__wrap_sigaction" = sigaction;
    weak "__wrap_signal" = signal;
    weak "__wrap___sysv_signal" = sysv_signal;
    weak "__wrap_pthread_create" = pthread_create;
    weak "__wrap_sigprocmask" = sigprocmask;
    weak "__wrap_pthread_sigmask" = pthread_sigmask;
}

unsafe extern "C" fn notice(event: u32, place: *mut c_void, kind: *const c_char) {
    if let Some(additions) = owner::additions() {
        // SAFETY: only the pass writes calls of this function.
        unsafe { (additions.heed)(event, place, kind) }
    }
}

unsafe extern "C" fn begin(name: *const c_char) {
    if let Some(recorder) = recorder() {
        // SAFETY: culprit.h asks for a C string.
        unsafe { (recorder.begin)(name) }
    }
}

extern "C" fn end(failed: c_int) {
    if let Some(recorder) = recorder() {
        (recorder.end)(failed != 0);
    }
}

extern "C" fn exit_at_once(status: c_int) -> ! {
    if let Some(recorder) = recorder() {
        (recorder.exit_at_once)(status);
    }
    __real__exit(status)
}

extern "C" fn quick_exit(status: c_int) -> ! {
    if let Some(recorder) = recorder() {
        (recorder.exit_at_once)(status);
    }
    __real_quick_exit(status)
}

unsafe extern "C" fn sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    // SAFETY: these are the program's own arguments, and `old` has been written if it is not null.
    unsafe {
        let result = __real_sigaction(signal, new, old);
        if let (0, Some(recorder)) = (result, recorder()) {
            (recorder.action_changed)(signal, old.as_mut());
        }
        result
    }
}

unsafe extern "C" fn signal(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: these are the program's own arguments.
    handler_changed(signal, unsafe { __real_signal(signal, handler) })
}

/// What `signal` means under `-std=c11` and the like.
unsafe extern "C" fn sysv_signal(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: these are the program's own arguments.
    handler_changed(signal, unsafe { __real___sysv_signal(signal, handler) })
}

fn handler_changed(signal: c_int, earlier: sighandler_t) -> sighandler_t {
    let mut old = libc::sigaction { sa_sigaction: earlier, ..signal::DEFAULT };
    if let Some(recorder) = recorder() {
        (recorder.action_changed)(signal, Some(&mut old));
    }
    old.sa_sigaction
}

unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    let create = recorder().map_or(__real_pthread_create as _, |recorder| recorder.create_thread);
    // SAFETY: these are the program's own arguments.
    unsafe { create(thread, attributes, routine, argument) }
}

type ChangeMask = unsafe extern "C" fn(c_int, *const sigset_t, *mut sigset_t) -> c_int;

unsafe extern "C" fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    // SAFETY: these are the program's own arguments.
    unsafe { change_mask(how, new, old, __real_sigprocmask) }
}

unsafe extern "C" fn pthread_sigmask(
    how: c_int,
    new: *const sigset_t,
    old: *mut sigset_t,
) -> c_int {
    // SAFETY: these are the program's own arguments.
    unsafe { change_mask(how, new, old, __real_pthread_sigmask) }
}

unsafe fn change_mask(
    how: c_int,
    new: *const sigset_t,
    old: *mut sigset_t,
    real: ChangeMask,
) -> c_int {
    let mut spare = signal::DEFAULT.sa_mask;
    // SAFETY: these are the program's own arguments. `new` is read first, as `old` may be the same.
    unsafe {
        let Some(additions) = owner::additions() else { return real(how, new, old) };
        let set = new.cast::<u64>().as_ref().copied();
        let old = if old.is_null() { &raw mut spare } else { old };
        let result = real(how, new, old);
        if result == 0 {
            let earlier = mask::word(&mut *old);
            set.inspect(|&set| (additions.follow_mask)(how, set, *earlier));
            *earlier = mask::undisguised(*earlier);
        }
        result
    }
}
