//! Turns remedies that are worded for the command line into the tools' own terms.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rmcp::model::Tool;

use super::parameters;

/// Quoted text, code, or a bare option.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|`([^`]*)`|--[a-z][a-z-]*"#).expect("the pattern is valid")
});
const COMMANDS: [(&str, &str); 5] = [
    ("culprit diagnose", "diagnose"),
    ("culprit why", "why"),
    ("culprit values", "values_at"),
    ("culprit try", "try_change"),
    ("culprit verify", "verify"),
];
const WIDENING: [&str; 3] = ["--allow-write", "--allow-network", "--no-sandbox"];

pub fn for_agent(message: &str, tool: &Tool) -> String {
    let mut reworded = PIECE
        .replace_all(message, |piece: &Captures| {
            let code = piece.get(1).map_or(&piece[0], |code| code.as_str());
            let parameter = code.strip_prefix("--").map(|name| name.replace('-', "_"));
            let is_taken =
                |name: &String| parameters::of(tool).is_some_and(|it| it.contains_key(name));
            let command = COMMANDS.iter().find(|(command, _)| *command == code);
            match (parameter.filter(is_taken), command) {
                (Some(name), _) => format!("`{name}`"),
                (_, Some((_, name))) => format!("the `{name}` tool"),
                _ => piece[0].into(),
            }
        })
        .into_owned();
    if WIDENING.iter().any(|option| message.contains(option)) {
        reworded += " (No tool can widen the sandbox. The user can start `culprit mcp` with \
                     --allow-write or --allow-network.)";
    }
    reworded
}
