//! `culprit export`.

use std::collections::HashMap;
use std::fs::File;

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use serde_json::{Value, json};

use crate::support::{Project, succeed};
use crate::{CRASH_LINE, digits};

fn table(project: &Project, name: &str) -> Vec<Value> {
    let file = File::open(project.path(format!("tables/{name}.parquet"))).unwrap();
    let cell = |(name, field): (String, Field)| match field {
        Field::Null => (name, Value::Null),
        Field::Bool(value) => (name, value.into()),
        Field::Long(value) => (name, value.into()),
        Field::Str(value) => (name, value.into()),
        other => (name, other.to_string().trim_end_matches('.').into()),
    };
    let rows = SerializedFileReader::new(file).unwrap().into_iter();
    rows.map(|row| row.unwrap().into_columns().into_iter().map(cell).collect()).collect()
}

#[test]
fn the_tables_give_the_counts_that_rank_gives() {
    let project = digits("-O1", 0..40);
    succeed(project.culprit("cc -O1 digits.c -o light").env("CULPRIT_PROFILE", "light"));
    project.run("run --inputs inputs -- ./digits");
    project.run("run --inputs inputs --shard 1/2 -- ./light");
    assert!(project.run("export --to tables").starts_with("Wrote 60 runs"));
    let [runs, predicates] = ["runs", "predicates"].map(|name| table(&project, name));
    let failing: Vec<_> = runs.iter().filter(|run| run["outcome"] == "failing").collect();
    assert!(failing.len() >= 4 && failing.iter().all(|run| run["crash_line"] == CRASH_LINE));

    let mut counts = HashMap::<_, [u64; 4]>::new();
    let mut offsets = Vec::new();
    for row in table(&project, "observations") {
        let at = |key: &str| row[key].as_u64().unwrap() as usize;
        let (run, predicate) = (&runs[at("run")], &predicates[at("predicate")]);
        if let Some(held) = row["held"].as_bool() {
            let count = counts.entry(predicate["id"].as_str().unwrap()).or_default();
            let passed = usize::from(run["outcome"] == "passing");
            count[passed] += u64::from(held);
            count[2 + passed] += 1;
        } else if predicate["text"] == "offset >= N" && predicate["line"] == 17 {
            offsets.push(json!([run["name"], row["extreme"]]));
        }
    }
    assert!(offsets.contains(&json!(["inputs/3", "-7"])) && offsets.len() == 40, "{offsets:?}");

    let report = project.json("rank --top 0 --metric ochiai");
    for ranked in report["predicates"].as_array().unwrap() {
        if let Some(count) = counts.remove(ranked["id"].as_str().unwrap()) {
            let names = ["true_failing", "true_passing", "observed_failing", "observed_passing"];
            assert_eq!(names.map(|name| ranked[name].as_u64().unwrap()), count, "{ranked}");
        }
    }
    assert!(counts.values().all(|count| count[..2] == [0, 0]), "rank lacks some of {counts:?}");
}

#[test]
fn an_empty_store_gives_empty_tables_and_a_file_is_no_folder() {
    let project = Project::new();
    project.run("export --to tables");
    assert!(table(&project, "observations").is_empty());
    project.write("file", "kept");
    assert!(project.refused("export --to file", 1).contains("cannot export to the folder file"));
}
