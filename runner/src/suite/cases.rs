//! The `--cases` file: JSON Lines, typed by people.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;

use culprit_store::{Case, Input};
use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};

use crate::user_file::read_file;
use crate::{Error, NamedCase, Result};

const EXAMPLE: &str =
    r#"{"name": "wide", "args": ["-w", "80"], "env": {"TZ": "UTC"}, "stdin": "hi\n"}"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    name: Option<Text>,
    args: Option<Vec<Text>>,
    env: Option<BTreeMap<String, Text>>,
    stdin: Option<String>,
}

/// A string, or a whole number. Other numbers have several spellings, and must be quoted.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor).map(Self)
    }
}

struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        if text.contains('\0') {
            return Err(E::custom("only `stdin` can hold \\u0000"));
        }
        Ok(text.into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }
}

pub fn read(path: &Path) -> Result<Vec<NamedCase>> {
    let cases = parse(path, &read_file(path)?)?;
    if cases.is_empty() { Err(Error::NoCases(path.into())) } else { Ok(cases) }
}

/// A case with no name is named after the file and its position among the cases.
fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<NamedCase>> {
    let bad = |line, problem| Error::BadCase { path: path.into(), line, problem };
    let text = str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        bad(line, "this is not UTF-8; save the file as UTF-8".into())
    })?;
    let mut cases = Vec::new();
    let mut first_lines = HashMap::new();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim_start_matches('\u{feff}');
        if line.trim().is_empty() {
            continue;
        }
        let unnamed = || format!("{}#{}", super::name_of(path), cases.len() + 1);
        let case = parse_line(line, unnamed).map_err(|problem| bad(number, problem))?;
        if let Some(first) = first_lines.insert(case.name.clone(), number) {
            let problem = format!("line {first} is also named {:?}; rename one", case.name);
            return Err(bad(number, problem));
        }
        cases.push(case);
    }
    Ok(cases)
}

fn parse_line(text: &str, unnamed: impl Fn() -> String) -> Result<NamedCase, String> {
    let advice = |problem: &str| format!("{problem}; write each case on one line, as in {EXAMPLE}");
    // Serde would also take an array, field by field.
    if !text.trim_start().starts_with('{') {
        return Err(advice("expected `{`"));
    }
    let line: Line = serde_json::from_str(text).map_err(|error| {
        let message = error.to_string().replace(" at line 1 column ", " at column ");
        advice(&message.replace(char::is_control, "?"))
    })?;
    let env = line.env.unwrap_or_default();
    if let Some(name) = env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        return Err(advice(&format!("{name:?} cannot be a variable's name")));
    }
    let input = line.stdin.map(String::into_bytes);
    let case = Case {
        input: input.as_deref().map(|bytes| Input::new(None, bytes)),
        args: line.args.into_iter().flatten().map(|Text(word)| word.into()).collect(),
        env: env.into_iter().map(|(name, Text(value))| (name.into(), value.into())).collect(),
    };
    let name = line.name.map(|Text(name)| name.trim().to_owned()).filter(|name| !name.is_empty());
    Ok(NamedCase { name: name.unwrap_or_else(unnamed), case, input, on_disk: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: impl AsRef<[u8]>) -> Result<Vec<NamedCase>> {
        parse(Path::new("cases.jsonl"), text.as_ref())
    }

    #[test]
    fn marks_line_ends_and_blank_lines_change_nothing() {
        let clean = parsed("{\"args\": [\"-w\", \"80\"], \"stdin\": \"é\\n\"}\n{}\n").unwrap();
        let typed =
            "\u{feff}\r\n  {\"args\": [\"-w\", 80], \"stdin\": \"é\\n\"} \r\n\t\r\n{\"env\": null}";
        assert_eq!(parsed(typed).unwrap(), clean);
        assert_eq!(clean[0].case.args, ["-w", "80"]);
        assert_eq!(clean[0].input.as_deref(), Some("é\n".as_bytes()));
        assert_eq!(clean[1].name, "cases.jsonl#2");
    }

    #[test]
    fn each_mistake_is_named_with_its_line() {
        let mistakes: [(&[u8], &str); 11] = [
            (br#"{"arg": ["-v"]}"#, "unknown field `arg`"),
            (br#"{"args": "-v -w"}"#, "expected a sequence"),
            (br#"{"args": [1.50]}"#, "a string in quotes"),
            (br#"{"args": ["a\u0000"]}"#, "only `stdin`"),
            (br#"{"args": [], "args": []}"#, "duplicate field"),
            (br#"{"env": {"A=B": "1"}}"#, "variable's name"),
            (br#"{"name": "first"}"#, "line 1 is also named"),
            (br#"{"args": ["-v"]},"#, "trailing characters at column 17"),
            (br#"["a", ["-v"], {}, ""]"#, "expected `{`"),
            (b"{", "on one line"),
            (b"{\"name\": \"caf\xe9\"}", "not UTF-8"),
        ];
        for (line, problem) in mistakes {
            let message =
                parsed([b"{\"name\": \"first\"}\n\n", line].concat()).unwrap_err().to_string();
            assert!(
                message.starts_with("cases.jsonl:3: ") && message.contains(problem),
                "{message}"
            );
        }
    }
}
