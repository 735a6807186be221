//! How the copies of the runtime in one process agree on the one that records.
//!
//! The executable's copy owns the dump if there is one, since it is never unloaded. Otherwise the
//! first library's does, and stays loaded for the sake of its handlers.

use core::ffi::{c_char, c_int, c_void};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use libc::{pthread_attr_t, pthread_t};
use once_cell::race::OnceRef;

use crate::control::forcing::{self, Forces};
use crate::control::server;
use crate::endings::{exit, fork, sanitizers, signals, threads};
use crate::os::memory::c_text;
use crate::os::real::Routine;
use crate::os::{loader, lock, sys, unwinder};
use crate::record::explanation::{self, explain};
use crate::record::module::{self, Layout};
use crate::record::refusal::Refusal;
use crate::record::{dump, marks, runner, sampling, store, usage};

/// What the owner does for every copy.
#[repr(C)]
pub struct Recorder {
    attach: extern "C" fn(&Layout) -> bool,
    detach: extern "C" fn(header: usize),
    forces: &'static Forces,
    pub begin: unsafe extern "C" fn(name: *const c_char),
    pub end: extern "C" fn(failed: bool),
    pub exit_at_once: extern "C" fn(status: c_int),
    pub action_changed: extern "C" fn(signal: c_int, old: Option<&mut libc::sigaction>),
    pub create_thread:
        unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, Routine, *mut c_void) -> c_int,
}

static OWN: Recorder = Recorder {
    attach,
    detach,
    forces: &forcing::FORCES,
    begin,
    end: marks::end,
    exit_at_once: exit::at_once,
    action_changed: signals::action_changed,
    create_thread: threads::create,
};

/// What a copy shows to the others, through its ELF note.
#[repr(C)]
pub struct Link {
    /// The owner, once it records.
    recorder: OnceRef<'static, Recorder>,
    own: &'static Recorder,
}

pub static LINK: Link = Link { recorder: OnceRef::new(), own: &OWN };

#[inline(always)]
pub fn recorder() -> Option<&'static Recorder> {
    LINK.recorder.get()
}

#[inline(always)]
pub fn forces() -> Option<&'static Forces> {
    recorder().map(|recorder| recorder.forces)
}

/// Each module's first constructor. The loader runs constructors one at a time.
pub unsafe extern "C" fn construct(argument_count: c_int, arguments: *mut *mut c_char) {
    sys::learn_of_threads();
    let Some(layout) = Layout::of_this_module() else { return explain(Refusal::Layout) };
    let (recording, executable) = survey();
    let owner = recording.or(executable).unwrap_or(&OWN);
    let has_units = layout.units().next().is_some();
    let records = if has_units { (owner.attach)(&layout) } else { recording.is_some() };
    if !records {
        return;
    }
    let _ = LINK.recorder.set(owner);
    sampling::thin(&layout);
    if core::ptr::eq(owner, &OWN) && layout.is_executable {
        // SAFETY: glibc passes constructors the arguments that it will pass to `main`.
        server::serve_if_asked(unsafe {
            core::slice::from_raw_parts_mut(arguments, argument_count as usize)
        });
    } else if core::ptr::eq(owner, &OWN) {
        // SAFETY: the layout has the loader's name for this module.
        unsafe { loader::pin(layout.name) };
    }
}

/// A static program's start files register its unwind tables, which the unwinder sorts on the heap
/// when it is next used. That must not be when the heap is smashed or locked.
pub extern "C" fn prepare_unwinder() {
    // SAFETY: the call takes no memory, and the kernel always gives this entry.
    if recorder().is_some() && unsafe { libc::getauxval(libc::AT_BASE) } == 0 {
        unwinder::warm_up();
    }
}

/// Each module's last destructor, run by `dlclose` and by `exit`.
pub extern "C" fn destruct() {
    match recorder() {
        Some(owner) if core::ptr::eq(owner, &OWN) => exit::after_destructors(),
        Some(owner) => (owner.detach)(module::header().pointer() as usize),
        None => {}
    }
}

/// The copy that records already, and the executable's.
fn survey() -> (Option<&'static Recorder>, Option<&'static Recorder>) {
    let (mut recording, mut executable) = (None, None);
    loader::each_loaded(&mut |module| {
        let note = module.note(b"Culprit\0", culprit_format::version::RUNTIME_ABI);
        let Some(offset) = note.and_then(<[u8]>::first_chunk) else { return };
        let address = offset.as_ptr().wrapping_offset(i32::from_le_bytes(*offset) as isize);
        // SAFETY: the note holds the distance to its module's `LINK`. Only the executable's `own`
        // is read, and it was relocated before any constructor ran.
        let link = unsafe { &*address.cast::<Link>() };
        recording = recording.or(link.recorder.get());
        if module.is_executable() {
            executable = Some(link.own);
        }
    });
    (recording, executable)
}

/// Adds a module to the dump, and says whether the process is recorded.
extern "C" fn attach(module: &Layout) -> bool {
    static REFUSED: AtomicBool = AtomicBool::new(false);
    let Some(held) = lock::acquire().filter(|_| !REFUSED.load(Relaxed)) else { return false };
    let is_first = recorder().is_none();
    let attached = if is_first { start(module, &held) } else { dump::attach(module, &held) };
    match attached {
        Ok(()) => {
            forcing::arm(module);
            marks::harvest(&held);
        }
        Err(refusal) => {
            explain(refusal);
            REFUSED.store(is_first, Relaxed);
        }
    }
    recorder().is_some()
}

fn start(first: &Layout, held: &lock::Held) -> Result<(), Refusal> {
    store::choose(first, held)?;
    if runner::connect().is_none() {
        usage::open()?;
    }
    dump::create(held)?;
    dump::attach(first, held).inspect_err(|_| dump::remove())?;
    let _ = LINK.recorder.set(&OWN);
    exit::watch();
    fork::watch();
    threads::watch();
    signals::watch_all();
    sanitizers::watch();
    explanation::say([b"recording in ", dump::path(b".dump").text(), b"", b""]);
    Ok(())
}

extern "C" fn detach(header: usize) {
    if let Some(held) = lock::acquire() {
        marks::harvest(&held);
        if let Some(addresses) = dump::detach(header, &held) {
            forcing::disarm(addresses);
        }
    }
}

unsafe extern "C" fn begin(name: *const c_char) {
    if let Some(held) = lock::acquire().filter(|_| dump::exists()) {
        signals::reclaim();
        // SAFETY: culprit.h asks for a C string.
        marks::begin(unsafe { c_text(name) }, &held);
    }
}
