//! The modules that the dynamic loader knows.

use core::ffi::{c_char, c_int, c_void};
use core::ops::Range;
use core::slice;

use crate::os::sys;

/// Any module, instrumented or not.
pub struct Loaded<'a>(&'a libc::dl_phdr_info);

pub fn each_loaded(mut visit: &mut dyn FnMut(Loaded)) {
    unsafe extern "C" fn step(info: *mut libc::dl_phdr_info, _: usize, data: *mut c_void) -> c_int {
        // SAFETY: the loader passes its record, and the visitor that it was given below.
        unsafe { (*data.cast::<&mut dyn FnMut(Loaded)>())(Loaded(&*info)) };
        0
    }
    // SAFETY: the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

impl<'a> Loaded<'a> {
    /// As the loader has it.
    pub fn name(&self) -> *const c_char {
        self.0.dlpi_name
    }

    /// What was added to the file's addresses.
    pub fn bias(&self) -> usize {
        self.0.dlpi_addr as usize
    }

    pub fn is_executable(&self) -> bool {
        self.0.dlpi_phdr as usize == sys::auxiliary(libc::AT_PHDR)
    }

    fn headers(&self) -> &'a [libc::Elf64_Phdr] {
        // SAFETY: the loader's record describes its own array.
        unsafe { slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) }
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = (Range<usize>, usize)> {
        self.headers().iter().filter(move |segment| segment.p_type == kind).map(|segment| {
            let start = self.0.dlpi_addr.wrapping_add(segment.p_vaddr) as usize;
            (start..start + segment.p_memsz as usize, segment.p_align as usize)
        })
    }

    /// The segments that hold code and are not writable.
    pub fn code(&self) -> impl Iterator<Item = Range<usize>> {
        let flags =
            self.headers().iter().filter(|it| it.p_type == libc::PT_LOAD).map(|it| it.p_flags);
        let loaded = self.segments(libc::PT_LOAD).zip(flags);
        loaded.filter(|(_, flags)| *flags == libc::PF_R | libc::PF_X).map(|((span, _), _)| span)
    }

    pub fn addresses(&self) -> Range<usize> {
        let spans = self.segments(libc::PT_LOAD).map(|(span, _)| span);
        spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
    }

    /// The contents of an ELF note.
    pub fn note(&self, owner: &[u8], kind: u32) -> Option<&'a [u8]> {
        self.segments(libc::PT_NOTE).find_map(|(span, _)| {
            // SAFETY: note segments lie within loaded ones.
            let mut notes = unsafe { slice::from_raw_parts(span.start as *const u8, span.len()) };
            let padded = |length: usize| length.next_multiple_of(4);
            loop {
                let [name_bytes, content_bytes, found]: [u32; 3] =
                    bytemuck::cast(*notes.first_chunk::<12>()?);
                let name_end = 12 + name_bytes as usize;
                let contents = padded(name_end)..padded(name_end) + content_bytes as usize;
                if found == kind && notes.get(12..name_end)? == owner {
                    return notes.get(contents);
                }
                notes = notes.get(padded(contents.end)..)?;
            }
        })
    }
}

/// Keeps a library from being unloaded.
///
/// # Safety
/// The name must be the loader's own for it.
pub unsafe fn pin(name: *const c_char) {
    type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
    // SAFETY: the symbol is `dlopen`, looked up because naming it makes a static link warn.
    unsafe {
        let open = libc::dlsym(libc::RTLD_DEFAULT, c"dlopen".as_ptr());
        if let Some(open) = core::mem::transmute::<*mut c_void, Option<Open>>(open) {
            open(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}
