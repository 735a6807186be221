//! Sections and symbols, by the names of [`culprit_format::names`].
//!
//! This is assembly because stable Rust cannot make a symbol hidden or weak.

/// Declares the sections that every instrumented module has.
macro_rules! sections {
    (
        link: $link:path,
        link_bytes: $link_bytes:expr,
        first_constructor: $construct:path,
        ordinary_constructor: $ordinary:path,
        last_destructor: $destruct:path,
    ) => {
        core::arch::global_asm!(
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
            ".pushsection culprit_trace, \"aR\", @progbits",
            ".balign 8",
            ".quad 0",
            ".popsection",
            ".pushsection .bss.culprit_tracing, \"awR\", @nobits",
            ".balign 8",
            ".globl __culprit_tracing",
            ".hidden __culprit_tracing",
            "__culprit_tracing: .zero 1",
            ".popsection",
            ".pushsection .data.culprit_timed, \"awR\", @progbits",
            ".balign 8",
            ".globl __culprit_timed",
            ".hidden __culprit_timed",
            "__culprit_timed: .quad {timed}, {timed}",
            ".popsection",
            ".hidden __start_culprit_trace, __stop_culprit_trace",
            ".hidden __start_culprit_sites, __stop_culprit_sites",
            ".hidden __start_culprit_counters, __stop_culprit_counters",
            // Copies in libraries that were loaded privately find each other by this note.
            ".pushsection .note.culprit, \"aR\", @note",
            ".balign 4",
            ".long 8, 8, {version}",
            ".asciz \"Culprit\"",
            ".long {link} - .",
            ".long {link_bytes}",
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
            ".quad {ordinary}",
            ".popsection",
            timed = const culprit_format::full::TIMED_ALONE,
            ordinary = sym $ordinary,
            version = const culprit_format::version::RUNTIME_ABI,
            link = sym $link,
            link_bytes = const $link_bytes,
            construct = sym $construct,
            destruct = sym $destruct,
        );
    };
}
pub(crate) use sections;

/// Gives functions the names by which the rest of their module calls them.
macro_rules! export {
    ($($binding:ident $name:literal = $function:path;)*) => {
        core::arch::global_asm!(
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
pub(crate) use export;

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

/// The address of a symbol that the program may lack, or else 0. A `hidden` one is this module's.
macro_rules! weak_address {
    (hidden $name:literal) => {{
        use $crate::arch::symbols::weak_address;
        // For a missing one gold gives the module's first address, as for one that nobody defines.
        let address = weak_address!($name, concat!(".hidden ", $name));
        let missing = weak_address!("__culprit_missing", ".hidden __culprit_missing");
        if address == missing { 0 } else { address }
    }};
    ($name:literal $(, $directive:expr)?) => {{
        let address: usize;
        // SAFETY: this only reads the symbol's entry in the global offset table.
        unsafe {
            core::arch::asm!($($directive,)?
                concat!(".weak ", $name, "\nmov {}, [rip + ", $name, "@GOTPCREL]"),
                out(reg) address, options(pure, nomem, nostack, preserves_flags));
        }
        address
    }};
}
pub(crate) use weak_address;

/// A function that the program may lack.
macro_rules! weak_function {
    ($($visibility:ident)? $name:literal as $signature:ty) => {{
        let address = $crate::arch::symbols::weak_address!($($visibility)? $name);
        // SAFETY: the signature is that of the function's header, and 0 is `None`.
        unsafe { core::mem::transmute::<usize, Option<$signature>>(address) }
    }};
}
pub(crate) use weak_function;
