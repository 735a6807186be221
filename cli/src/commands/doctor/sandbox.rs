//! Which sandbox experiments get here, and why no stronger one.

use anyhow::{Result, bail};
use clap::ValueEnum;

use crate::commands::run::sandbox::Kind;

/// An error, unless it is the strongest.
pub fn check(asked: Option<Kind>) -> Result<String> {
    let mut lines = Vec::new();
    for &kind in
        Kind::value_variants().iter().filter(|&&kind| asked.is_none_or(|asked| asked == kind))
    {
        let (name, promise) = describe(kind);
        if let Some(obstacle) = kind.isolation().obstacle() {
            lines.push(format!("{name} cannot be used: {obstacle}"));
            continue;
        }
        let verdict: Vec<_> = promise.into_iter().chain(kind.isolation().gap()).collect();
        lines.insert(0, format!("{name}: {}", verdict.join("; ")));
        if kind == Kind::Namespaces {
            return Ok(lines.concat());
        }
        break;
    }
    bail!(lines.join("\n"))
}

fn describe(kind: Kind) -> (&'static str, Option<&'static str>) {
    match kind {
        Kind::Namespaces => {
            ("namespaces", Some("experiments seem to write anywhere, and it is thrown away"))
        }
        Kind::Landlock => {
            ("landlock", Some("experiments write in private copies, and are refused elsewhere"))
        }
        Kind::Copies => ("copies", None),
    }
}
