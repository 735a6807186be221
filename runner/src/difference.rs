//! Saying where two outputs first differ.

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const UTF_16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];
/// How much of a line is quoted, in bytes, and how much of that comes before the difference.
const QUOTED_BYTES: usize = 60;
const LEADING_BYTES: usize = 20;

/// The first line that is not the same in two outputs.
pub struct Difference {
    /// Counted from 1.
    pub line: usize,
    /// That line of each output, quoted.
    pub sides: [String; 2],
}

impl Difference {
    pub fn first(outputs: [&[u8]; 2]) -> Option<Self> {
        let [one, other] = outputs;
        let same = one.iter().zip(other).take_while(|(a, b)| a == b).count();
        let start = one[..same].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        (one != other).then(|| Self {
            line: one[..start].iter().filter(|&&byte| byte == b'\n').count() + 1,
            sides: outputs.map(|output| quote(&output[start..], same - start)),
        })
    }
}

/// Why `printed` is not the `expected` output, or `None` if it is.
pub fn mismatch(expected: &[u8], printed: &[u8]) -> Option<String> {
    let Difference { line, sides: [wanted, got] } = Difference::first([expected, printed])?;
    if is_utf_16(expected) && !is_utf_16(printed) {
        return Some("the expected file is in UTF-16; save it as UTF-8".into());
    }
    let [(wanted_lines, wanted_ends), (got_lines, got_ends)] = [expected, printed].map(lines);
    if wanted_lines != got_lines {
        return Some(format!("its output differs at line {line}: expected {wanted}, got {got}"));
    }
    let mut causes = Vec::new();
    let holder = |is_expected| if is_expected { "the expected file" } else { "the output" };
    let has_mark = expected.starts_with(BYTE_ORDER_MARK);
    if has_mark != printed.starts_with(BYTE_ORDER_MARK) {
        causes.push(format!("a byte order mark (BOM) at the start of {}", holder(has_mark)));
    }
    if let Some((&wanted, &got)) = wanted_ends.iter().zip(&got_ends).find(|(a, b)| a != b) {
        let (odd, is_expected) = if wanted == "LF" { (got, false) } else { (wanted, true) };
        causes.push(format!("{odd} line endings in {}", holder(is_expected)));
    }
    if wanted_ends.len() != got_ends.len() {
        let holder = holder(wanted_ends.len() > got_ends.len());
        causes.push(format!("a newline at the end of {holder}"));
    }
    Some(format!("its output differs only by {}", causes.join(" and ")))
}

fn is_utf_16(text: &[u8]) -> bool {
    UTF_16_MARKS.iter().any(|mark| text.starts_with(mark))
}

/// The lines without what an editor may change unseen, and the names of their endings.
fn lines(text: &[u8]) -> (Vec<&[u8]>, Vec<&'static str>) {
    let mut rest = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let (mut lines, mut ends) = (Vec::new(), Vec::new());
    while let Some(end) = rest.iter().position(|byte| b"\r\n".contains(byte)) {
        let (name, length) = match rest[end..] {
            [b'\r', b'\n', ..] => ("CRLF", 2),
            [b'\r', ..] => ("CR", 1),
            _ => ("LF", 1),
        };
        lines.push(&rest[..end]);
        ends.push(name);
        rest = &rest[end + length..];
    }
    lines.extend((!rest.is_empty()).then_some(rest));
    (lines, ends)
}

/// The part of the first line that is near `column`, with every byte made visible.
fn quote(rest: &[u8], column: usize) -> String {
    let Some(line) = rest.split_inclusive(|&byte| byte == b'\n').next() else {
        return "the end of the output".into();
    };
    let start = if column < QUOTED_BYTES - LEADING_BYTES { 0 } else { column - LEADING_BYTES };
    let end = line.len().min(start + QUOTED_BYTES);
    let mut text = String::new();
    for chunk in line[start..end].utf8_chunks() {
        // One at a time, so that a combining accent shows too.
        text.extend(chunk.valid().chars().flat_map(char::escape_debug));
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    let dots = |is_cut| if is_cut { "..." } else { "" };
    format!("{}\"{text}\"{}", dots(start > 0), dots(end < line.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_difference_is_quoted_and_an_invisible_one_is_named() {
        let cases: [(&[u8], &[u8], &str); 12] = [
            (b"a\nb\n", b"a\nc\n", r#"at line 2: expected "b\n", got "c\n""#),
            (b"a\n", b"a\nb", r#"at line 2: expected the end of the output, got "b""#),
            (b"a \n", b"a\xff\x1b\n", r#"expected "a \n", got "a\xff\u{1b}\n""#),
            (b"a\r\nb\r\n", b"a\r\nc\n", r#"at line 2: expected "b\r\n", got "c\n""#),
            (b"a\r\nb\r\n", b"a\nb\n", "only by CRLF line endings in the expected file"),
            (b"a\n", b"a\r\n", "only by CRLF line endings in the output"),
            (b"a\rb\r", b"a\nb\n", "only by CR line endings in the expected file"),
            ("e\u{301}".as_bytes(), "\u{e9}".as_bytes(), r#"expected "e\u{301}", got "é""#),
            (b"a", b"a\n", "only by a newline at the end of the output"),
            (b"\xef\xbb\xbfa\n", b"a\n", "(BOM) at the start of the expected file"),
            (b"\xef\xbb\xbfa\r\n", b"a\n", "file and CRLF line endings in the expected file"),
            (b"\xff\xfea\0\n\0", b"a\n", "is in UTF-16; save it as UTF-8"),
        ];
        for (expected, printed, ending) in cases {
            let reason = mismatch(expected, printed).unwrap();
            assert!(reason.ends_with(ending), "{reason}");
            assert_eq!(mismatch(expected, expected), None);
        }
    }

    #[test]
    fn a_long_line_is_quoted_around_the_difference() {
        let [expected, printed] = ["1", "2"].map(|it| format!("{0}{it}{0}", "x".repeat(500)));
        let reason = mismatch(expected.as_bytes(), printed.as_bytes()).unwrap();
        assert!(reason.len() < 200 && reason.contains("x1x") && reason.contains("x2x"), "{reason}");
    }
}
