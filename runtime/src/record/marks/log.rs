//! The file of finished runs. [`culprit_format::marks`] describes it.

use core::mem::offset_of;
use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use culprit_format::dump::{Module, PAGE};
use culprit_format::marks::{Encoder, MAX_WORD_BYTES, RecordHeader};

use crate::os::file::{File, check_size_limit};
use crate::os::mapping::{Mapping, whole_pages};
use crate::os::memory::each_nonzero;
use crate::os::sys::syscall;
use crate::record::refusal::Refusal;
use crate::record::{dump, runner, store, usage};

/// How much this process has appended.
static LENGTH: AtomicUsize = AtomicUsize::new(0);

/// Whether a record says where its modules' files are, which only a stack has need of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paths {
    Kept,
    Dropped,
}

pub fn forget() {
    LENGTH.store(0, Relaxed);
}

/// Opens the file each time: the program must not see a descriptor of ours, and may close them all.
pub fn append(image: &[AtomicU64], paths: Paths) -> Result<(), Refusal> {
    place_modules(image, paths);
    let mut buffer = Mapping::private(image.len() * MAX_WORD_BYTES)?;
    let mut encoder = Encoder::new(buffer.bytes());
    each_nonzero(image, &mut |index, _, word| encoder.word(index, word));
    let payload = encoder.finish();
    let header = RecordHeader::of(payload);

    let (start, bytes) = (LENGTH.load(Relaxed), size_of::<RecordHeader>() + payload.len());
    check_size_limit(start + bytes)?;
    usage::claim(whole_pages(start + bytes) - whole_pages(start))?;
    let file = store::create(&dump::path(b".marks"), libc::O_RDWR | libc::O_APPEND)?;
    if LENGTH.fetch_add(bytes, Relaxed) == 0 {
        hold_for_life(&file);
        runner::announce_file();
    }
    Ok(file.write([bytemuck::bytes_of(&header), payload])?)
}

/// A mapping keeps the lock after the file is closed. A forked child has a log of its own.
fn hold_for_life(file: &File) {
    file.mark_in_use();
    if let Ok(page) = file.map(0, PAGE) {
        // SAFETY: the page is ours, and is never touched.
        let _ = unsafe { syscall!(SYS_madvise, page.leak::<u8>(), PAGE, libc::MADV_DONTFORK) };
    }
}

fn place_modules(image: &[AtomicU64], paths: Paths) {
    let bytes = if paths == Paths::Kept { PAGE } else { offset_of!(Module, path) };
    for module in dump::modules() {
        let record: &[u64; PAGE / 8] = bytemuck::cast_ref(module.record());
        let page = image.get(module.offset / 8..).unwrap_or_default();
        page.iter().zip(record).take(bytes / 8).for_each(|(to, &from)| to.store(from, Relaxed));
    }
}
