//! What the linker sees of the runtime: sections, symbols, and the calls that it wraps.
//!
//! This is assembly because stable Rust cannot make a symbol hidden or weak. The names are those of
//! [`culprit_format::names`].

use core::arch::global_asm;
use core::ffi::{c_char, c_int, c_void};

use libc::{pthread_attr_t, pthread_t, sighandler_t};

use crate::owner::{self, recorder};
use crate::threads::Routine;
use crate::{sanitizers, stack};

global_asm!(
    // The zero word keeps the section, and so its bounds, in a module without units.
    ".pushsection culprit_sites, \"aR\", @progbits",
    ".balign 8",
    ".quad 0",
    ".popsection",
    ".pushsection culprit_counters, \"awR\", @progbits",
    ".balign 4096",
    ".popsection",
    ".pushsection culprit_counters_end, \"awR\", @progbits",
    ".balign 4096",
    ".globl __culprit_header_v1",
    ".hidden __culprit_header_v1",
    ".type __culprit_header_v1, @object",
    ".size __culprit_header_v1, 4096",
    "__culprit_header_v1: .zero 4096",
    ".popsection",
    ".hidden __start_culprit_sites, __stop_culprit_sites",
    ".hidden __start_culprit_counters, __stop_culprit_counters",
    ".weak __culprit_default_store",
    ".hidden __culprit_default_store",
    // Copies in libraries that were loaded privately find each other by this note.
    ".pushsection .note.culprit, \"aR\", @note",
    ".balign 4",
    ".long 8, 4, {version}",
    ".asciz \"Culprit\"",
    ".long {link} - .",
    ".popsection",
    // First of the constructors, and last of the destructors.
    ".pushsection .init_array.00000, \"awR\", @init_array",
    ".balign 8",
    ".quad {construct}",
    ".popsection",
    ".pushsection .fini_array.00000, \"awR\", @fini_array",
    ".balign 8",
    ".quad {destruct}",
    ".popsection",
    // Among the ordinary constructors, which puts it after the one in the compiler's start files.
    ".pushsection .init_array, \"aw\", @init_array",
    ".balign 8",
    ".quad {prepare_unwinder}",
    ".popsection",
    prepare_unwinder = sym stack::prepare,
    version = const culprit_format::version::RUNTIME_ABI,
    link = sym owner::LINK,
    construct = sym owner::construct,
    destruct = sym owner::destruct,
);

macro_rules! export {
    ($($binding:ident $name:literal = $function:path;)*) => {
        global_asm!(
            ".pushsection .text.culprit_exports, \"axR\", @progbits",
            $(concat!(
                ".", stringify!($binding), " ", $name, "\n.hidden ", $name, "\n.type ", $name,
                ", @function\n", $name, ":\n.cfi_startproc\njmp {}\n.cfi_endproc"
            ),)*
            ".popsection",
            $(sym $function,)*
        );
    };
}

// The wrappers are weak, so that a test's own mock of the same call takes their place.
export! {
    globl "culprit_begin" = begin;
    globl "culprit_end" = end;
    globl "__ubsan_on_report" = sanitizers::on_undefined_behaviour;
    weak "__wrap__exit" = exit_at_once;
    weak "__wrap__Exit" = exit_at_once;
    weak "__wrap_quick_exit" = quick_exit;
    weak "__wrap_sigaction" = sigaction;
    weak "__wrap_signal" = signal;
    weak "__wrap___sysv_signal" = sysv_signal;
    weak "__wrap_pthread_create" = pthread_create;
}

/// The address of a symbol of this module, which is right even before relocation.
macro_rules! local_address {
    ($name:literal) => {{
        let address: usize;
        // SAFETY: this only computes an address.
        unsafe {
            core::arch::asm!(concat!("lea {}, [rip + ", $name, "]"), out(reg) address,
                options(pure, nomem, nostack, preserves_flags));
        }
        address
    }};
}
pub(crate) use local_address;

/// The address of a symbol that the program may lack, or else 0.
macro_rules! weak_address {
    ($name:literal) => {{
        let address: usize;
        // SAFETY: this only reads the symbol's entry in the global offset table.
        unsafe {
            core::arch::asm!(concat!(".weak ", $name, "\nmov {}, [rip + ", $name, "@GOTPCREL]"),
                out(reg) address, options(pure, nomem, nostack, preserves_flags));
        }
        address
    }};
}
pub(crate) use weak_address;

unsafe extern "C" {
    safe fn __real__exit(status: c_int) -> !;
    safe fn __real_quick_exit(status: c_int) -> !;
    fn __real_signal(signal: c_int, handler: sighandler_t) -> sighandler_t;
    fn __real___sysv_signal(signal: c_int, handler: sighandler_t) -> sighandler_t;
    pub fn __real_sigaction(
        signal: c_int,
        new: *const libc::sigaction,
        old: *mut libc::sigaction,
    ) -> c_int;
    pub fn __real_pthread_create(
        thread: *mut pthread_t,
        attributes: *const pthread_attr_t,
        routine: Routine,
        argument: *mut c_void,
    ) -> c_int;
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
    let mut old = libc::sigaction { sa_sigaction: earlier, ..crate::signals::DEFAULT };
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
