//! Finds the reports of sanitizers and of libFuzzer among all that a program prints.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use culprit_format::dump::MAX_FRAMES;
use culprit_store::{Crash, Modules};
use memchr::{memchr, memmem, memrchr};

/// The usual form of a frame, and after a tab its module and its address there.
pub const FRAME_FORMAT: &str = "    #%n %p %F %L\t%m+%o";
/// Only the end of a longer line is read, since a report may follow output that has no newline.
const MAX_LINE_BYTES: usize = 16 << 10;
/// What a tool says when it cannot do its work, which tells nothing about the program.
const BREAKDOWNS: [&str; 8] = [
    "FATAL: ",
    "Sanitizer has encountered a fatal error",
    "Sanitizer: CHECK failed",
    "Sanitizer failed to ",
    "Sanitizer: failed to read suppressions file",
    "Sanitizer: failed to parse suppressions",
    "Sanitizer: ERROR: ",
    "Sanitizer: starting new threads after multi-threaded fork",
];

/// A module's file, and an address in it.
type Stack = Vec<(PathBuf, u64)>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    kind: String,
    stack: Stack,
    allocated: Stack,
    freed: Stack,
    null_address: bool,
}

/// What the tools said of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heard {
    /// The first, since later ones may be its consequences.
    pub error: Option<Report>,
    /// The first in the report, which is the largest of those that nothing points to.
    pub leak: Option<Report>,
    /// A signal that is no fault, which libFuzzer caught and turned into an exit.
    pub killed_by: Option<i32>,
    /// The line with which a tool gave up.
    pub breakdown: Option<String>,
}

/// Takes output in pieces of any size, and holds only a line and a report of it.
#[derive(Default)]
pub struct Listener {
    line: Vec<u8>,
    draft: Option<Draft>,
    heard: Heard,
}

/// A report whose summary has not come yet.
struct Draft {
    report: Report,
    /// The stack that the next frame belongs to.
    section: Section,
    /// Whether it counts if it is cut short. Any interpreter may print `runtime error:`.
    is_unmistakable: bool,
}

#[derive(Clone, Copy)]
enum Section {
    Failure,
    Allocated,
    Freed,
    Other,
}

impl Listener {
    pub fn hear(&mut self, mut bytes: &[u8]) {
        while let Some(end) = memchr(b'\n', bytes) {
            let mut line = std::mem::take(&mut self.line);
            line.extend_from_slice(&bytes[..end]);
            self.read(&line);
            line.clear();
            (self.line, bytes) = (line, &bytes[end + 1..]);
        }
        self.line.extend_from_slice(bytes);
        self.line.drain(..self.line.len().saturating_sub(MAX_LINE_BYTES));
    }

    pub fn finish(mut self) -> Heard {
        self.hear(b"\n");
        self.abandon_draft();
        self.heard
    }

    fn read(&mut self, bytes: &[u8]) {
        if let Some(draft) = &mut self.draft {
            match frame(bytes) {
                Some(frame) => return draft.add(frame),
                None => draft.note(&String::from_utf8_lossy(bytes)),
            }
        }
        let signs = ["Sanitizer", "libFuzzer: ", "runtime error: ", "ubsan: "];
        if !signs.iter().any(|sign| memmem::find(bytes, sign.as_bytes()).is_some()) {
            return;
        }
        let line = &*String::from_utf8_lossy(bytes);
        // A summary in the middle of a line, with no report before it, is only quoted.
        let may_sum_up = self.draft.is_some() || line.starts_with("SUMMARY: ");
        if let Some(words) = said(line, "SUMMARY: ").filter(|_| may_sum_up) {
            let report = self.draft.take().map(|draft| draft.report).unwrap_or_default();
            self.keep(Report { kind: kind_of(words), ..report });
        } else if BREAKDOWNS.iter().any(|words| line.contains(words)) && !line.contains("WARNING") {
            self.heard.breakdown.get_or_insert_with(|| without_process_id(line).into());
        } else if line.contains("== libFuzzer: run interrupted") {
            self.heard.killed_by = Some(libc::SIGTERM);
        } else if line.contains("== ERROR: libFuzzer: file size exceeded") {
            self.heard.killed_by = Some(libc::SIGXFSZ);
        } else if line.contains("Sanitizer: hard rss limit exhausted") {
            self.keep(Report::of_kind("out-of-memory"));
        } else if let Some(words) = heading(line) {
            self.begin(kind_of(words), true);
        } else if line.contains(": runtime error: ") {
            self.begin(String::new(), false);
        } else if let Some(kind) = minimal_ubsan_kind(line) {
            self.keep(Report::of_kind(kind));
        }
    }

    fn begin(&mut self, kind: String, is_unmistakable: bool) {
        self.abandon_draft();
        let report = Report { kind, ..Report::default() };
        self.draft = Some(Draft { report, section: Section::Failure, is_unmistakable });
    }

    fn abandon_draft(&mut self) {
        if let Some(draft) = self.draft.take().filter(|draft| draft.is_unmistakable) {
            self.keep(draft.report);
        }
    }

    fn keep(&mut self, mut report: Report) {
        if report.kind == Crash::LEAK {
            report.stack.clone_from(&report.allocated);
            self.heard.leak.get_or_insert(report);
        } else {
            self.heard.error.get_or_insert(report);
        }
    }
}

impl Draft {
    fn stack(&mut self) -> Option<&mut Stack> {
        match self.section {
            Section::Failure => Some(&mut self.report.stack),
            Section::Allocated => Some(&mut self.report.allocated),
            Section::Freed => Some(&mut self.report.freed),
            Section::Other => None,
        }
    }

    /// A symbolizer repeats an address for each function that is inlined there.
    fn add(&mut self, frame: (PathBuf, u64)) {
        let is_wanted =
            |stack: &&mut Stack| stack.len() < MAX_FRAMES && stack.last() != Some(&frame);
        if let Some(stack) = self.stack().filter(is_wanted) {
            stack.push(frame);
        }
    }

    /// A line that is no frame ends a stack, and may say what the next one is.
    fn note(&mut self, line: &str) {
        let has = |words| line.contains(words);
        self.report.null_address |= has("address points to the zero page");
        if has("allocated by") || has("allocated from") || has("created by a heap allocation") {
            self.section = Section::Allocated;
        } else if has("freed by") {
            self.section = Section::Freed;
        }
        if self.stack().is_some_and(|stack| !stack.is_empty()) {
            self.section = Section::Other;
        }
    }
}

impl Report {
    /// With no stacks.
    pub fn of_kind(kind: &str) -> Self {
        Self { kind: kind.into(), ..Self::default() }
    }

    /// Whether it may be a handler's report of the program's own `abort`.
    pub fn is_of_abort(&self) -> bool {
        ["ABRT", "deadly-signal"].contains(&&*self.kind)
    }

    pub fn crash(&self, modules: &Modules) -> Crash {
        let frames = |stack: &Stack| {
            let by_module = stack.chunk_by(|a, b| a.0 == b.0);
            let frames = by_module.flat_map(|frames| {
                modules.frames_in(&frames[0].0, frames.iter().map(|(_, address)| *address))
            });
            frames.collect()
        };
        Crash {
            kind: self.kind.clone(),
            stack: frames(&self.stack),
            allocated: frames(&self.allocated),
            freed: frames(&self.freed),
            null_address: self.null_address || self.kind == "null-pointer-use",
        }
    }
}

/// A line in [`FRAME_FORMAT`].
fn frame(line: &[u8]) -> Option<(PathBuf, u64)> {
    let line = line.trim_ascii().strip_prefix(b"#")?;
    let place = &line[memrchr(b'\t', line)? + 1..];
    let (module, address) = place.split_at(memrchr(b'+', place)?);
    let address = u64::from_str_radix(str::from_utf8(address).ok()?.strip_prefix("+0x")?, 16);
    Some((OsStr::from_bytes(module).into(), address.ok()?))
}

/// What follows `label` and a tool's name, as in `SUMMARY: MemorySanitizer: ...`.
fn said<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (tool, words) = line.rsplit_once(label)?.1.split_once(": ")?;
    let is_tool = tool == "libFuzzer" || tool.ends_with("Sanitizer") && !tool.contains(' ');
    is_tool.then_some(words)
}

/// The words of a report's first line. AddressSanitizer also has warnings, which fail nothing.
fn heading(line: &str) -> Option<&str> {
    let warnings = ["WARNING: MemorySanitizer: use-of-", "WARNING: ThreadSanitizer: "];
    let is_race = line.ends_with(')') && line.contains(" (pid=");
    let is_failure = line.contains(warnings[0]) || line.contains(warnings[1]) && is_race;
    said(line, "ERROR: ").or_else(|| said(line, "WARNING: ").filter(|_| is_failure))
}

/// One word for the error, from a heading or a summary, whose place or details follow it.
fn kind_of(words: &str) -> String {
    const PHRASES: [(&str, &str); 17] = [
        ("detected memory leaks", Crash::LEAK),
        ("data race", "data-race"),
        ("race on", "external-race"),
        ("thread leak", "thread-leak"),
        ("destroy of a locked mutex", "locked-mutex-destroy"),
        ("double lock of a mutex", "mutex-double-lock"),
        ("use of an invalid mutex", "mutex-invalid-access"),
        ("unlock of an unlocked mutex", "mutex-bad-unlock"),
        ("read lock of a write locked", "mutex-bad-read-lock"),
        ("read unlock of a write locked", "mutex-bad-read-unlock"),
        ("signal handler spoils errno", "errno-in-signal-handler"),
        ("signal-unsafe call", "signal-unsafe-call"),
        ("mutex held in the wrong context", "mutex-held-in-wrong-context"),
        ("out of memory", "out-of-memory"),
        ("fuzz target exited", "fuzz-target-exited"),
        ("fuzz target overwrites", "overwrites-const-input"),
        ("deadly signal", "deadly-signal"),
    ];
    match PHRASES.iter().find(|(phrase, _)| words.starts_with(phrase)) {
        Some((_, kind)) => kind,
        None if words.contains(" byte(s) leaked in ") => Crash::LEAK,
        None => words.split([' ', ':']).next().unwrap_or_default(),
    }
    .into()
}

/// UBSan's minimal runtime prints only a line such as `ubsan: add-overflow by 0x55a472922a69`.
fn minimal_ubsan_kind(line: &str) -> Option<&str> {
    let (kind, _) = line.rsplit_once("ubsan: ")?.1.split_once(" by 0x")?;
    (!kind.contains(' ')).then_some(kind)
}

fn without_process_id(line: &str) -> &str {
    line.trim_start_matches(|c: char| c == '=' || c.is_ascii_digit()).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heard(text: &str, piece: usize) -> Heard {
        let mut listener = Listener::default();
        text.as_bytes().chunks(piece).for_each(|bytes| listener.hear(bytes));
        listener.finish()
    }

    #[test]
    fn a_report_is_found_however_the_output_is_cut() {
        let text = "x".repeat(3 * MAX_LINE_BYTES)
            + "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x50\n\
            READ of size 1\n    #0 0x1 in f a.c:1\t/my (old)/a+b+0x10\n\
            \x20   #1 0x1 in g a.c:2\t/my (old)/a+b+0x10\n\n\
            freed by thread T0 here:\n    #0 0x2 \t/p+0x20\n\n\
            previously allocated by thread T0 here:\n    #0 0x3 \t/p+0x30\n\n\
            Thread T1 created by T0 here:\n    #0 0x4 \t/p+0x40\n";
        let expected = Report {
            kind: "heap-use-after-free".into(),
            stack: vec![("/my (old)/a+b".into(), 0x10)],
            freed: vec![("/p".into(), 0x20)],
            allocated: vec![("/p".into(), 0x30)],
            null_address: false,
        };
        for piece in [7, 4096, usize::MAX] {
            assert_eq!(heard(&text, piece).error.as_ref(), Some(&expected));
        }
    }

    #[test]
    fn warnings_and_a_programs_own_words_are_no_reports() {
        let text = "script.lox:3:5: runtime error: undefined variable\n\
            ==7==WARNING: AddressSanitizer failed to allocate 0xffffffffff bytes\n\
            ==7==WARNING: ASan doesn't fully support makecontext/swapcontext functions\n\
            WARNING: ThreadSanitizer: memory layout is incompatible, possibly due to ASLR\n\
            ERROR: the Sanitizer: is off\nSUMMARY: 3 tests of libFuzzer: passed\n";
        assert_eq!(heard(text, 64), Heard::default());
        let quoted = "line 3: SUMMARY: AddressSanitizer: heap-buffer-overflow x.c:1\n";
        assert_eq!(heard(quoted, 64), Heard::default());
    }
}
