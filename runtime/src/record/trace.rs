//! Appends to the trace log, in a run that `culprit why` traces.
//!
//! Each module's copy of the runtime maps the log for itself. Appending takes no lock, so a twin may
//! run in a signal handler.

use core::ffi::c_void;
use core::mem::offset_of;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64};

use culprit_format::trace::log::{
    FAILURE_POINT, Header, LANE_SHIFT, Lane, MAGIC, Module, RECORDS_OFFSET, Record,
};
use culprit_format::trace::{LOG_VARIABLE, VERSION};

use crate::arch::instructions::thread_pointer;
use crate::arch::symbols::{local_address, weak_address};
use crate::os::file::File;
use crate::os::memory::{Shared, field};
use crate::os::path::Path;
use crate::os::real::__register_atfork;
use crate::os::sys;

static LOG: AtomicPtr<Header> = AtomicPtr::new(null_mut());
/// The ring's size less one. The log's own copy is within reach of a wild write.
static MASK: AtomicU64 = AtomicU64::new(0);
/// Recent threads, each with its lane above its thread pointer. TLS may not be ours to use.
static LANES: [AtomicU64; 64] = [const { AtomicU64::new(0) }; 64];
/// Takes the writes of a twin that is entered while nothing is traced.
static NOWHERE: AtomicU64 = AtomicU64::new(0);
const THREAD_BITS: u64 = (1 << LANE_SHIFT) - 1;

/// Switches this module to its twins, if the runner asks for a trace.
pub fn start() -> Option<()> {
    let is_privileged = sys::auxiliary(libc::AT_SECURE) != 0;
    let path = sys::variable(LOG_VARIABLE).filter(|_| !is_privileged)?;
    let file = File::open(&Path::new(path), libc::O_RDWR).ok()?;
    let length = file.status().ok()?.st_size as u64;
    let mapping = file.map(0, length as usize).ok().filter(|_| length > RECORDS_OFFSET as u64)?;
    // SAFETY: the mapping is longer than a header, and is kept if the header is used again.
    let log = unsafe { Shared::new(mapping.address as *mut Header) };
    let capacity = field!(log, capacity).get();
    let is_ours = field!(log, magic).get() == MAGIC && field!(log, version).get() == VERSION.into();
    if !is_ours || !capacity.is_power_of_two() || Header::tables_offset(capacity) > length {
        return None;
    }

    let address = local_address!("__start_culprit_trace");
    let bytes = local_address!("__stop_culprit_trace") - address;
    let offset = field!(log, table_bytes).atomic().fetch_add(bytes as u64, Relaxed);
    // SAFETY: the linker made these the bounds of a section that is loaded.
    let tables = unsafe { core::slice::from_raw_parts(address as *const u8, bytes) };
    file.write_at(tables, (Header::tables_offset(capacity) + offset) as usize).ok()?;
    let index = field!(log, module_count).atomic().fetch_add(1, Relaxed);
    field!(log, modules).at(index as usize)?.set(Module {
        address: address as u64,
        bytes: bytes as u64,
        offset,
        since: field!(log, appended).get(),
        process: sys::process_id().into(),
    });

    MASK.store(capacity - 1, Relaxed);
    LOG.store(mapping.leak(), Relaxed);
    let module = weak_address!(hidden "__dso_handle") as *mut c_void;
    let switch = local_address!("__culprit_tracing") as *mut u8;
    // SAFETY: libc drops the handler when this module is unloaded, and the switch is a byte.
    unsafe {
        __register_atfork(Some(before_fork), None, Some(in_child), module);
        AtomicU8::from_ptr(switch).store(1, Relaxed);
    }
    Some(())
}

fn log() -> Option<Shared<Header>> {
    let log = LOG.load(Relaxed);
    // SAFETY: the log stays mapped once it is set.
    (!log.is_null()).then(|| unsafe { Shared::new(log) })
}

/// See [`culprit_format::trace::RECORD_SYMBOL`].
pub extern "C" fn append(point: u64, a: u64, b: u64) -> *mut u64 {
    let log = LOG.load(Relaxed);
    if log.is_null() {
        return NOWHERE.as_ptr();
    }
    let point = point | lane();
    // SAFETY: the ring follows the header and has `MASK + 1` records, of which this one is ours.
    unsafe {
        let number = AtomicU64::from_ptr(&raw mut (*log).appended).fetch_add(1, Relaxed);
        let ring = log.byte_add(RECORDS_OFFSET).cast::<Record>();
        let record = ring.add((number & MASK.load(Relaxed)) as usize);
        record.write(Record { point, a, b });
        record.byte_add(offset_of!(Record, b)).cast()
    }
}

/// Notes that this thread has just failed, at an address or else all ones.
pub fn mark_failure(address: u64, is_report: bool) {
    append(FAILURE_POINT, address, is_report.into());
}

#[inline(always)]
fn cached_lane(thread: u64) -> &'static AtomicU64 {
    &LANES[(thread.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize]
}

/// This thread's lane, in the bits that a record keeps it in.
#[inline(always)]
fn lane() -> u64 {
    let thread = thread_pointer() as u64;
    let cached = cached_lane(thread).load(Relaxed);
    (if cached & THREAD_BITS == thread { cached } else { find_lane(thread, 0) }) & !THREAD_BITS
}

/// Lane 0 takes the threads that the list has no room for.
#[cold]
fn find_lane(thread: u64, forked_from: u64) -> u64 {
    let process = u64::from(sys::process_id());
    let find = || {
        let log = log()?;
        let (lanes, count) = (field!(log, lanes), field!(log, lane_count).atomic());
        let is_ours = |index: &u64| {
            let lane = lanes.at(*index as usize).map(Shared::get);
            lane.is_some_and(|lane| lane.thread == thread && lane.process == process)
        };
        (0..count.load(Relaxed)).rev().find(is_ours).or_else(|| {
            let (index, since) = (count.fetch_add(1, Relaxed), field!(log, appended).get());
            lanes.at(index as usize)?.set(Lane { thread, process, forked_from, since });
            Some(index)
        })
    };
    let entry = find().map_or(0, |index| index + 1) << LANE_SHIFT | thread;
    cached_lane(thread).store(entry, Relaxed);
    entry
}

/// Leaves the forking thread's lane in the cache, where its child will find it.
extern "C" fn before_fork() {
    lane();
}

extern "C" fn in_child() {
    let parent = lane() >> LANE_SHIFT;
    LANES.iter().for_each(|cached| cached.store(0, Relaxed));
    find_lane(thread_pointer() as u64, parent);
}
