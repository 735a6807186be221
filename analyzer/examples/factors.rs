//! Prints the factors behind a store's ranking as tab-separated values, for fitting their weights.
//!
//! `cargo run --example factors STORE`

use std::io::{BufWriter, Write};

use culprit_analyzer::{Options, explain};
use culprit_store::{Selection, Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a store")?;
    let snapshot = Store::open(path)?.snapshot(&Selection::default())?;
    let tables = explain(&snapshot, &Options::default())?.ok_or("the store has no failing runs")?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (kind, table) in ["predicate", "line"].iter().zip(tables) {
        for (name, weight) in table.factors {
            writeln!(out, "factor\t{kind}\t{name}\t{weight}")?;
        }
        for row in table.rows {
            write!(out, "{kind}\t{}\t{}", row.location.file, row.location.line)?;
            row.logs.iter().try_for_each(|log| write!(out, "\t{log:.3}"))?;
            writeln!(out)?;
        }
    }
    Ok(out.flush()?)
}
