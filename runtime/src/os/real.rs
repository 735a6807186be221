//! The C library's own functions, behind the names that `link-flags` wraps.

use core::ffi::{c_int, c_void};

use libc::{pthread_attr_t, pthread_t, sighandler_t, sigset_t};

pub type Routine = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

unsafe extern "C" {
    pub safe fn __real__exit(status: c_int) -> !;
    pub safe fn __real_quick_exit(status: c_int) -> !;
    pub fn __real_signal(signal: c_int, handler: sighandler_t) -> sighandler_t;
    pub fn __real___sysv_signal(signal: c_int, handler: sighandler_t) -> sighandler_t;
    pub fn __real_sigaction(
        signal: c_int,
        new: *const libc::sigaction,
        old: *mut libc::sigaction,
    ) -> c_int;
    pub fn __real_sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int;
    pub fn __real_pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int;
    pub fn __real_pthread_create(
        thread: *mut pthread_t,
        attributes: *const pthread_attr_t,
        routine: Routine,
        argument: *mut c_void,
    ) -> c_int;
}

type ForkHandler = Option<extern "C" fn()>;

unsafe extern "C" {
    /// `pthread_atfork` without its need of the compiler's start files. The handlers are dropped
    /// when the module with that handle is unloaded.
    pub fn __register_atfork(
        before: ForkHandler,
        in_parent: ForkHandler,
        in_child: ForkHandler,
        module: *mut c_void,
    ) -> c_int;
}
