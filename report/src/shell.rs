//! Commands that can be pasted into a shell, whatever their words hold.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use culprit_analyzer::report::Reproduction;
use textwrap::core::display_width;

use crate::escape::is_active;

/// A command in pieces, between which a line may be broken.
pub type Command = Vec<String>;

/// The command that fails, for a reader in `here`.
pub fn reproduce(reproduction: &Reproduction, here: &Path) -> Command {
    let mut command = setting(reproduction, here);
    command.extend(words(reproduction));
    command.extend(redirection(reproduction));
    command
}

/// The same command in gdb, with instructions to obey before it starts and after.
pub fn debug(
    reproduction: &Reproduction,
    here: &Path,
    before: &[String],
    after: Option<&str>,
) -> Command {
    let words = words(reproduction);
    let (run, program) = match (redirection(reproduction), words.split_first()) {
        // `run < FILE` forgets the arguments given with `--args`.
        (Some(input), Some((program, arguments))) => {
            ([&["run".into()], arguments, &[input]].concat().join(" "), vec![program.clone()])
        }
        (None, Some((program, arguments))) => {
            ("run".into(), [&[format!("--args {program}")], arguments].concat())
        }
        (_, None) => ("run".into(), Vec::new()),
    };
    let instructions = before.iter().map(String::as_str).chain([run.as_str()]).chain(after);
    let mut options: Command = instructions.map(|it| format!("-ex {}", quote(it))).collect();
    options[0].insert_str(0, "gdb ");
    [setting(reproduction, here), options, program].concat()
}

/// Breaks a command between its pieces, with backslashes.
pub fn broken(pieces: &[String], width: usize) -> Vec<String> {
    let room = width.saturating_sub(" \\".len());
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if display_width(line) + 1 + display_width(piece) <= room => {
                *line += &format!(" {piece}");
            }
            Some(line) => {
                *line += " \\";
                lines.push(format!("  {piece}"));
            }
            None => lines.push(piece.clone()),
        }
    }
    lines
}

pub fn joined(words: &[OsString]) -> String {
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

fn setting(reproduction: &Reproduction, here: &Path) -> Command {
    let mut command = Command::new();
    if reproduction.directory != here {
        command.push(format!("cd {} &&", quote(&reproduction.directory)));
    }
    if !reproduction.env.is_empty() {
        command.push("env".into());
    }
    for (name, value) in &reproduction.env {
        command.push(format!("{}={}", quote(name), quote(value)));
    }
    command
}

fn words(reproduction: &Reproduction) -> Command {
    reproduction.command.iter().map(|word| shortened(word, reproduction)).collect()
}

fn redirection(reproduction: &Reproduction) -> Option<String> {
    Some(format!("< {}", shortened(reproduction.stdin.as_ref()?.as_os_str(), reproduction)))
}

/// Quotes a word, and makes a path below the command's folder relative.
fn shortened(word: &OsStr, reproduction: &Reproduction) -> String {
    match Path::new(word).strip_prefix(&reproduction.directory) {
        Ok(relative) if Path::new(word).is_absolute() => quote(Path::new(".").join(relative)),
        _ => quote(word),
    }
}

fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"+,-./:@_".contains(byte);
    match word.to_str().filter(|text| !text.contains(is_active)) {
        Some(text) if !text.is_empty() && text.as_bytes().iter().all(is_plain) => text.into(),
        // gdb conditions hold character constants, which read best within double quotes.
        Some(text) if text.contains('\'') && !text.contains(['"', '$', '`', '\\', '!']) => {
            format!("\"{text}\"")
        }
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => format!("$'{}'", word.as_bytes().escape_ascii()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bash_reads_back_every_quoted_word() {
        let words: [&[u8]; 8] =
            [b"", b"a b", b"it's", b"c != 'x'", b"$HOME `id` *", b"\x1b[2J\n'", b"caf\xe9", b"~"];
        for word in words {
            let quoted = quote(OsStr::from_bytes(word));
            assert!(!quoted.contains(is_active), "{quoted:?}");
            let script = format!("printf '[%s]' {quoted}");
            let echoed = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
            assert_eq!(echoed.stdout, [b"[", word, b"]"].concat(), "{quoted}");
        }
    }
}
