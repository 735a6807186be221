//! `culprit mcp`, driven by the official Python client.

use std::path::Path;

use crate::support::{CULPRIT, Project, repository, succeed};

/// Crashes on a line with no colon. It prints what looks like a message, and leaves a file.
const PAIR: &str = r#"#include <stdio.h>
#include <string.h>
static int value_length(const char *colon) {
    return strlen(colon + 1);
}
int main(void) {
    char line[64] = "";
    fgets(line, sizeof line, stdin);
    for (int i = 0; i < 30; i++)
        puts("{\"jsonrpc\": \"2.0\", \"id\": 1, \"result\": {}}");
    fclose(fopen("litter", "w"));
    const char *colon = strchr(line, ':');
    printf("%d\n", value_length(colon));
}
"#;

#[test]
fn an_agent_gets_from_a_crash_to_a_verified_fix() {
    let python = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("mcp-client/bin/python");
    assert!(python.exists(), "run `scripts/setup test`, which installs {python:?}");
    let project = Project::new();
    project.write("pair.c", PAIR);
    project.write("inputs/bare", "bare");
    project.write("inputs/pair", "key:value");
    project.run("cc pair.c -o prog");
    let script = repository().join("cli/tests/experiments/agent.py");
    succeed(project.command(python.to_str().unwrap()).arg(script).arg(CULPRIT));
    assert!(!project.path("litter").exists(), "a run was outside the sandbox");
}

#[test]
fn the_server_has_no_option_that_turns_the_sandbox_off() {
    assert!(Project::new().refused("mcp --no-sandbox", 2).contains("unexpected argument"));
}
