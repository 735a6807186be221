//! The exported tables' schemas and rows.

use std::collections::BTreeMap;

use anyhow::Result;
use culprit_format::sites::{Predicate, Relation};
use culprit_store::{FailureRule, Run, Sighting, SiteIndex};

use super::table::Cell::{Boolean, Decimal, Integer, Null, Text};
use super::table::Table;

pub const RUNS: &str = "message runs {
    required int64 run;
    required binary id (STRING);
    required binary name (STRING);
    required int64 started (TIMESTAMP(MICROS, true));
    required binary ending (STRING);
    optional int64 status;
    required binary outcome (STRING);
    required int64 weight;
    required binary origin (STRING);
    required binary build (STRING);
    optional binary crash_kind (STRING);
    optional binary crash_file (STRING);
    optional int64 crash_line;
    optional binary crash_function (STRING);
}";

pub const PREDICATES: &str = "message predicates {
    required int64 predicate;
    required binary id (STRING);
    required binary file (STRING);
    required int64 line;
    required int64 column;
    required binary function (STRING);
    required binary kind (STRING);
    required binary text (STRING);
}";

pub const OBSERVATIONS: &str = "message observations {
    required int64 run;
    required int64 predicate;
    optional boolean held;
    optional fixed_len_byte_array(9) extreme (DECIMAL(20, 0));
}";

pub fn write_run(number: usize, run: &Run, rule: FailureRule, table: &mut Table) -> Result<()> {
    let build: Vec<_> = run.modules.iter().map(ToString::to_string).collect();
    let place = run.crash.as_ref().and_then(|crash| crash.location());
    table.add(&[
        Integer(number as i64),
        Text(&run.id.to_string()),
        Text(&run.name),
        Integer((run.started / 1000) as i64),
        Text(run.ending.name()),
        run.ending.status().map_or(Null, |status| Integer(status.into())),
        Text(rule.judge(run).name()),
        Integer(run.weight.into()),
        Text(run.origin.name()),
        Text(&build.join(",")),
        run.crash.as_ref().map_or(Null, |crash| Text(&crash.kind)),
        place.map_or(Null, |place| Text(&place.file)),
        place.map_or(Null, |place| Integer(place.line.into())),
        place.map_or(Null, |place| Text(&place.function)),
    ])
}

/// Each site's predicates, with their rows in the table of predicates.
pub struct Numbering(Vec<Vec<(i64, Predicate)>>);

impl Numbering {
    pub fn write(index: &SiteIndex, table: &mut Table) -> Result<Self> {
        let mut sites = Vec::new();
        for at in index.sites() {
            let numbered: Vec<_> = (table.rows() as i64..).zip(at.site.predicates()).collect();
            for (number, predicate) in &numbered {
                table.add(&[
                    Integer(*number),
                    Text(&predicate.id.to_string()),
                    Text(&at.file.path),
                    Integer(at.site.position.line.into()),
                    Integer(at.site.position.column.into()),
                    Text(&at.function.name),
                    Text(at.site.kind.name()),
                    Text(&predicate.text(at.site)),
                ])?;
            }
            sites.push(numbered);
        }
        Ok(Self(sites))
    }

    pub fn write_observations(
        &self,
        run: usize,
        sightings: BTreeMap<usize, Sighting>,
        table: &mut Table,
    ) -> Result<()> {
        for (site, sighting) in sightings {
            for (number, predicate) in &self.0[site] {
                let at_least = predicate.relation() == Some(Relation::GreaterOrEqual);
                let (held, extreme) = match (sighting.range, sighting.predicates.get(&predicate.id))
                {
                    (Some((least, greatest)), _) => {
                        (Null, Decimal(if at_least { greatest } else { least }))
                    }
                    (None, Some(held)) => (Boolean(*held), Null),
                    (None, None) => continue,
                };
                table.add(&[Integer(run as i64), Integer(*number), held, extreme])?;
            }
        }
        Ok(())
    }
}
