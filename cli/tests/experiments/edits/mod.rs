//! The edits of the source that `confirm` and `diagnose` try by themselves.

mod copy;
mod kinds;
mod nulls;

use culprit_store::{EditCure, Store};
use serde_json::Value;

use super::{store_runs, with_arguments};
use crate::programs::Program;
use crate::support::{Project, succeed, text};

/// Crashes on a word with no colon.
const PAIR: &str = r#"#include <stdio.h>
#include <string.h>
static int length(const char *text) {
    int count = 0;
    while (text[count + 1] != '\0')
        count++;
    return count;
}
int value_length(const char *pair) {
    const char *colon = strchr(pair, ':');
    if (pair[0] == '#')
        return -1;
    return length(colon);
}
"#;
const MAIN: &str = r#"#include <stdio.h>
int value_length(const char *);
int main(int argc, char **argv) { printf("%d\n", value_length(argv[1])); }
"#;
const WORDS: [&str; 6] = ["bare", "word", "k:v", "key:value", "a:bc", "#"];
const GUARDED: &str = "const char *colon = strchr(pair, ':'); if (colon == NULL) return -1;";

fn cures(project: &Project) -> Vec<EditCure> {
    let (edits, warnings) = Store::open(project.path("culprit.out")).unwrap().edits().unwrap();
    assert_eq!(warnings, [""; 0]);
    edits.into_iter().flat_map(|edits| edits.cures).collect()
}

/// The edits that no input spoke against.
fn flawless(project: &Project) -> Vec<String> {
    let is_flawless =
        |it: &EditCure| it.trial.cured == it.trial.failing_tried && it.trial.passing_changed == 0;
    cures(project).into_iter().filter(is_flawless).map(|cure| cure.after).collect()
}

fn assert_guarded(report: &Value) {
    assert_eq!(report["bugs"][0]["experiment"]["after"], GUARDED, "{report:#}");
    assert_eq!(report["lines"][0]["line"], 10, "{report:#}");
}
