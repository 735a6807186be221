//! The sites that the pass chooses, what they record, and the dependence graph beside them.

mod expectations;
mod omissions;
mod recording;
mod selection;
mod steps;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use support::Project;

/// What `culprit sites` lists.
fn sites(project: &Project, program: &str) -> Vec<Value> {
    project.json(&format!("sites {program}"))["sites"].as_array().unwrap().clone()
}

/// A site's kind and its first predicate, which for a condition is the one that was written.
fn summary(site: &Value) -> String {
    let text = site["predicates"][0]["text"].as_str().unwrap();
    format!("{} {text}", site["kind"].as_str().unwrap())
}
