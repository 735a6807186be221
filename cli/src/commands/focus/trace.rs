//! Finds the program's own functions in a trace from gdb, lldb, a sanitizer or valgrind.
//!
//! People paste these from terminals, mail and CI logs, so a frame may follow any prefix, be
//! coloured, or wrap over lines. A library function that slips through is harmless in a list,
//! and a missing function is not, so only frames that are surely the system's are dropped.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

/// Somewhere that a crash went through. A trace may give any part of it.
#[derive(Debug, Default, PartialEq)]
pub struct Place {
    pub function: Option<String>,
    pub file_and_line: Option<(String, u32)>,
}

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)*) => {
        $($(#[$doc])* static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));)*
    };
}

patterns! {
    /// Colours, and the contents of string arguments, which may look like anything.
    NOISE = r#"\x1b\[[0-9;]*[A-Za-z]|0x[0-9a-f]+ (?:<[^>\n]*> )?"(?:[^"\\\n]|\\.)*""#;
    /// What comes before a function's name.
    FRAME_START = r"(?x)
        frame\ \#[0-9]+:\ (?:0x[0-9a-f]+\ )?[^`]*`    # lldb
      | \#[0-9]+\s+0x[0-9a-f]+\s+in(?:\s+|$)          # gdb, ASan, UBSan
      | \b0x[0-9a-f]+\s+in\s+                         # gdb, on stopping
      | \b(?:at|by)\ 0x[0-9A-F]+:\s+                  # valgrind
    ";
    /// A frame with no address. Prose has numbers too (`fixed in #12 today`), so more is asked.
    BARE_FRAME = r"(?:#[0-9]+\s+|^\W*)([A-Za-z_][\w:.]*(?: \((?:\w+=|\)|this)| \S+:[0-9]+.* \(\S+\+0x))";
    NAME = r"^[\s>]*((?:\w+::)*)([A-Za-z_$][\w$]*)";
    SOURCE_LINE = r"([\w.+-]+\.[A-Za-z+]+):([0-9]+)";
    MODULE = r"\+0x[0-9a-f]+\)|\bfrom \S*/|\(in /";
    SYSTEM_FUNCTION = r"(?x) ^(?:
        _start$ | (?:std|fuzzer)::
      | __+(?:GI_|libc_|pthread_|assert_|interceptor_|[almtu]b?san|sanitizer|culprit_)
    )";
    SYSTEM_PLACE = r"(?x)
        \./(?:sysdeps|nptl|csu|stdlib|malloc|assert|libio|stdio-common)/ | /sysdeps/
      | compiler-rt/ | libsanitizer/ | vg_replace_ | vgpreload_
      | /lib(?:c|m|pthread|asan|ubsan|stdc\+\+)[.-][0-9.]*so
    ";
}

/// A wrapped frame is given up on after this many lines.
const LONGEST_FRAME: usize = 8;

struct Frame {
    place: Place,
    /// The sanitizers print their own `malloc` or `strcpy` so, as part of the program.
    has_only_offset: bool,
}

/// In the order of the text, with repeats.
pub fn parse(text: &str) -> Vec<Place> {
    let text = NOISE.replace_all(text, "").replace('\u{a0}', " ");
    let lines: Vec<_> = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).collect();
    let mut frames: Vec<_> = (0..lines.len()).filter_map(|at| frame(&lines[at..])).collect();
    if frames.iter().any(|frame| !frame.has_only_offset) {
        frames.retain(|frame| !frame.has_only_offset);
    }
    let mut places: Vec<_> = frames.into_iter().map(|frame| frame.place).collect();

    // UBSan gives no stack unless it is asked to.
    let reports =
        lines.iter().filter_map(|line| file_and_line(line.split_once(": runtime error")?.0));
    let framed: HashSet<_> =
        places.iter().filter_map(|place| place.file_and_line.clone()).collect();
    let unframed = reports.filter(|report| !framed.contains(report));
    places.extend(unframed.map(|report| Place { function: None, file_and_line: Some(report) }));
    places
}

/// The rest of the line from the function's name, if a frame starts in it.
fn after_frame_start(line: &str) -> Option<&str> {
    let addressed = FRAME_START.find(line).map(|start| start.end());
    let name = addressed.or_else(|| Some(BARE_FRAME.captures(line)?.get(1)?.start()))?;
    Some(&line[name..])
}

/// The frame that starts in the first of `lines`, if it is the program's own.
fn frame(lines: &[&str]) -> Option<Frame> {
    let mut text = after_frame_start(lines[0])?.to_owned();
    for line in lines.iter().take(LONGEST_FRAME).skip(1) {
        let is_whole = SOURCE_LINE.is_match(&text) || MODULE.is_match(&text);
        if is_whole || !text.is_empty() && after_frame_start(line).is_some() {
            break;
        }
        text = format!("{text} {line}");
    }
    let name = NAME.captures(&text)?;
    let is_system = SYSTEM_FUNCTION.is_match(&format!("{}{}", &name[1], &name[2]))
        || SYSTEM_PLACE.is_match(&text);
    let place = Place { function: Some(name[2].to_owned()), file_and_line: file_and_line(&text) };
    let has_only_offset = place.file_and_line.is_none() && text.contains("+0x");
    (!is_system).then_some(Frame { place, has_only_offset })
}

/// Without its folders, which are those of the machine that made the trace.
fn file_and_line(text: &str) -> Option<(String, u32)> {
    let found = SOURCE_LINE.captures(text)?;
    Some((found[1].to_owned(), found[2].parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn functions(text: &str) -> String {
        Vec::from_iter(parse(text).into_iter().filter_map(|place| place.function)).join(" ")
    }

    #[test]
    fn gdb_frames_may_wrap_and_quote_anything() {
        let trace = r##"Program received signal SIGABRT, Aborted.
#0  __pthread_kill_implementation (threadid=<optimized out>, signo=signo@entry=6,
    no_tid=no_tid@entry=0) at ./nptl/pthread_kill.c:44
#1  0x00007ffff7e1bfb2 in raise (sig=6)
    at ../sysdeps/posix/raise.c:26
#2  0x00007ffff7e06472 in abort () from /lib/x86_64-linux-gnu/libc.so.6
#3  <signal handler called>
#4  load (path=0x5555 "/lib/libc.so.6 #9 0x1 in fake (") at src/my files/load.c:7
#5  0x0000555555555171 in _PyRun.part.0 () at run.c:3
#6  0x0000555555555180 in ?? ()
#7  0x0000555555555190 in helper () from /opt/app/libhelper.so
#8  0x00005555555551a0 in main () at main.c:9"##;
        assert_eq!(functions(trace), "load _PyRun helper main");
    }

    #[test]
    fn sanitizer_frames_may_be_quoted_coloured_and_logged() {
        let trace = "> \x1b[1m==7==ERROR: AddressSanitizer: heap-use-after-free, see #12 above\r
>     #0 0x55d1 in strcpy (/build/prog+0x8f2) (BuildId: 12ab)\r
>     #1 0x55d2 in \x1b[33mcopy_name\x1b[0m /home/a b/names.c:12:3\r
2031-01-02T03:04:05Z     #2 0x55d3 in\r
> shapes::draw(int, char*) /src/shapes.cpp:4:1\r
\u{a0}\u{a0}#3\u{a0}0x55d4\u{a0}in\u{a0}main /src/main.c:30:5\r
    #4 0x7f01 in __libc_start_main csu/../csu/libc-start.c:360:3\r
    #5 0x55d5 in _start (/build/prog+0x1f)\r
    #6 0x55d6  (/build/prog+0x2f)";
        assert_eq!(functions(trace), "copy_name draw main");
    }

    #[test]
    fn a_build_without_debug_information_still_names_functions() {
        let trace = "#0 0x1 in emit (/b/prog+0x10)\n#1 0x2 in main (/b/prog+0x20)";
        assert_eq!(functions(trace), "emit main");
    }

    #[test]
    fn other_tools_frames_are_read() {
        for trace in [
            "  * frame #0: 0x0000555555555139 prog`emit(out=0x0) at emit.c:4:3",
            "==9==    at 0x109139: emit (emit.c:4)\n==9==    by 0x48: free (vg_replace_malloc.c:8)",
            "    #0 emit /src/emit.c:4:3 (prog+0xd1139) (BuildId: 12)",
            "Program received signal SIGSEGV, Segmentation fault.\nemit (out=0x0) at emit.c:4",
        ] {
            assert_eq!(functions(trace), "emit", "{trace}");
        }
    }

    #[test]
    fn a_report_without_a_stack_gives_its_line() {
        let trace = parse("../src/sum.c:14:9: runtime error: signed integer overflow");
        assert_eq!(
            trace,
            [Place { function: None, file_and_line: Some(("sum.c".to_owned(), 14)) }]
        );
    }
}
