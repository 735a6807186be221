//! Prints each bug in a store with its leading condition, and then the lines to read.
//!
//! `cargo run --example reading_list culprit.out`

use culprit_analyzer::{Options, analyze};
use culprit_store::{Selection, Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a store")?;
    let snapshot = Store::open(path)?.snapshot(&Selection::default())?;
    let report = analyze(&snapshot, &Options::default())?;
    for bug in &report.bugs {
        let first = report.predicates.iter().find(|it| Some(&it.id) == bug.predicates.first());
        let condition = first.map_or("no finding", |predicate| &predicate.text);
        println!("{} ({} runs): {condition}", bug.example.failure, bug.failing);
    }
    for line in &report.lines {
        println!("{}:{}: {}", line.location.file, line.location.line, line.reason);
    }
    Ok(())
}
