//! What the C library's functions do to memory and to files.
//!
//! Numbers are the places of arguments. A function that is not listed is taken to compute its
//! result from its arguments; what it writes is noticed when the bytes are next read.

use Amount::*;
use Effect::*;
use Stream::*;

/// A number of bytes.
#[derive(Clone, Copy)]
pub enum Amount {
    One,
    Argument(usize),
    Product(usize, usize),
    /// The call's result, which is negative after an error.
    Result,
    /// The result counts items of this size.
    Items(usize),
    /// A string with its terminator.
    String(usize),
    /// A string without it.
    Text(usize),
    /// A string with its terminator, at most as long as the second argument says.
    Bounded(usize, usize),
    /// The string that the call returns, with its terminator.
    ResultString,
    /// The text that the call returns.
    ResultText,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Descriptor(usize),
    File(usize),
    Standard(u64),
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// The result, and what later effects make, depend on these bytes.
    Read(usize, Amount),
    /// Reads the first two arguments as far as they agree.
    Compare {
        limit: Option<usize>,
        is_text: bool,
    },
    /// Reads the first argument up to the address that is returned.
    Search(Amount),
    Write(usize, Amount),
    /// Sets the first argument's bytes to an argument, or else to zero.
    Fill {
        byte: Option<usize>,
        amount: Amount,
    },
    /// Writes an end pointer, as `strtol` does.
    WritePointer(usize),
    Copy {
        to: usize,
        from: usize,
        amount: Amount,
    },
    /// Copies a string to the end of the first argument.
    Append(Amount),
    /// Copies from the first argument to the result.
    Duplicate(Amount),
    Allocate(Amount),
    AllocateZeroed(Amount),
    /// Stores the block's address through the first argument.
    AllocateThrough(Amount),
    Reallocate(Amount),
    Release,
    /// Reads this format, and the strings that it prints.
    Format(usize),
    /// Writes through the pointers that follow this format.
    Scan(usize),
    OpenFile,
    OpenDescriptor,
    SeekFile,
    SeekDescriptor,
    Unread,
    /// Takes bytes from a stream, into an argument or else the result.
    Take(Stream, Option<usize>, Amount),
    /// Likewise at the position that the last argument gives.
    TakeAt(Stream, Option<usize>, Amount),
    /// `getline` and its kin.
    TakeLine(Stream),
    /// Maps a file, or else fresh memory.
    Map,
    /// Sends bytes to a stream, from an argument or else made from all of them.
    Send(Stream, Option<usize>, Amount),
}

const STDIN: Stream = Standard(0);
const STDOUT: Stream = Standard(1);

/// `name` is the one that the programmer wrote.
pub fn effects(name: &str) -> Option<&'static [Effect]> {
    Some(match name.strip_suffix("_unlocked").unwrap_or(name) {
        "memcpy" | "memmove" | "mempcpy" => &[Copy { to: 0, from: 1, amount: Argument(2) }],
        "bcopy" => &[Copy { to: 1, from: 0, amount: Argument(2) }],
        "memset" => &[Fill { byte: Some(1), amount: Argument(2) }],
        "bzero" | "explicit_bzero" => &[Fill { byte: None, amount: Argument(1) }],
        "strcpy" | "stpcpy" => &[Copy { to: 0, from: 1, amount: String(0) }],
        "strncpy" | "stpncpy" => {
            &[Write(0, Argument(2)), Copy { to: 0, from: 1, amount: Bounded(0, 2) }]
        }
        "strlcpy" => &[Copy { to: 0, from: 1, amount: Bounded(0, 2) }, Read(1, String(1))],
        "strcat" => &[Append(String(1))],
        "strncat" => &[Append(Bounded(1, 2))],
        "strdup" | "strndup" => &[Allocate(ResultString), Duplicate(ResultText)],
        "strlen" | "atoi" | "atol" | "atoll" | "atof" | "strpbrk" | "strrchr" | "strspn"
        | "strcspn" => &[Read(0, String(0))],
        "strnlen" => &[Read(0, Bounded(0, 1))],
        "strstr" | "strcasestr" | "strcasecmp" | "strcoll" => {
            &[Read(0, String(0)), Read(1, String(1))]
        }
        "strncasecmp" => &[Read(0, Bounded(0, 2)), Read(1, Bounded(1, 2))],
        "strchr" => &[Search(String(0))],
        "memchr" => &[Search(Argument(2))],
        "strcmp" => &[Compare { limit: None, is_text: true }],
        "strncmp" => &[Compare { limit: Some(2), is_text: true }],
        "memcmp" | "bcmp" => &[Compare { limit: Some(2), is_text: false }],
        "strtol" | "strtoul" | "strtoll" | "strtoull" | "strtod" | "strtof" | "strtold"
        | "strtoimax" | "strtoumax" => &[Read(0, String(0)), WritePointer(1)],

        "malloc" | "valloc" | "operator new" | "__cxa_allocate_exception" => {
            &[Allocate(Argument(0))]
        }
        "aligned_alloc" | "memalign" => &[Allocate(Argument(1))],
        "calloc" => &[AllocateZeroed(Product(0, 1))],
        "posix_memalign" => &[AllocateThrough(Argument(2))],
        "realloc" => &[Reallocate(Argument(1))],
        "reallocarray" => &[Reallocate(Product(1, 2))],
        "free" | "munmap" | "operator delete" => &[Release],
        "mmap" => &[Map],

        "sprintf" | "vsprintf" => &[Format(1), Write(0, String(0))],
        "snprintf" | "vsnprintf" => &[Format(2), Write(0, Bounded(0, 1))],
        "printf" | "vprintf" => &[Format(0), Send(STDOUT, None, Result)],
        "fprintf" | "vfprintf" => &[Format(1), Send(File(0), None, Result)],
        "dprintf" | "vdprintf" => &[Format(1), Send(Descriptor(0), None, Result)],
        "puts" => &[Send(STDOUT, Some(0), Text(0)), Send(STDOUT, None, One)],
        "fputs" => &[Send(File(1), Some(0), Text(0))],
        "putchar" => &[Send(STDOUT, None, One)],
        "putc" | "fputc" => &[Send(File(1), None, One)],
        "fwrite" => &[Send(File(3), Some(0), Items(1))],
        "write" => &[Send(Descriptor(0), Some(1), Result)],

        "sscanf" => &[Read(0, String(0)), Scan(1)],
        "fscanf" => &[Scan(1), SeekFile],
        "scanf" => &[Scan(0)],
        "fopen" | "freopen" => &[OpenFile],
        "open" | "openat" => &[OpenDescriptor],
        "fseek" | "fseeko" | "rewind" | "fsetpos" => &[SeekFile],
        "lseek" => &[SeekDescriptor],
        "ungetc" => &[Unread],
        "read" | "recv" => &[Take(Descriptor(0), Some(1), Result)],
        "pread" => &[TakeAt(Descriptor(0), Some(1), Result)],
        "fread" => &[Take(File(3), Some(0), Items(1))],
        "fgets" => &[Write(0, ResultString), Take(File(2), Some(0), ResultText)],
        "getc" | "fgetc" => &[Take(File(0), None, One)],
        "getchar" => &[Take(STDIN, None, One)],
        "getline" => &[TakeLine(File(2))],
        "getdelim" | "__getdelim" => &[TakeLine(File(3))],
        _ => return None,
    })
}

/// The arguments that `_FORTIFY_SOURCE` puts among a function's own.
pub fn fortifying_arguments(symbol: &str) -> std::ops::Range<usize> {
    match symbol {
        "__printf_chk" | "__vprintf_chk" => 0..1,
        "__fprintf_chk" | "__vfprintf_chk" | "__dprintf_chk" | "__vdprintf_chk" | "__fread_chk"
        | "__fgets_chk" => 1..2,
        "__sprintf_chk" | "__vsprintf_chk" => 1..3,
        "__snprintf_chk" | "__vsnprintf_chk" => 2..4,
        _ => 0..0,
    }
}

/// The size of a `va_list`, and the offsets of its two pointers.
pub const VA_LIST_BYTES: u64 = 24;
pub const VA_LIST_STACK: u64 = 8;
pub const VA_LIST_REGISTERS: u64 = 16;
