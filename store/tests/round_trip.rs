//! What is written is what is read.

mod support;

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use culprit_format::sites::PredicateId;
use culprit_store::{
    Batch, Bits, Ending, FailureRule, Finding, Input, Invocation, Record, Selection, StoredVerdict,
    Trial,
};
use proptest::prelude::*;
use support::{Maker, Scratch, cases};

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn records_come_back_from_a_journal_and_from_a_pack(seed: u64, count in 0..200_usize) {
        let mut maker = Maker::new(seed);
        let records = maker.assorted(count);
        let scratch = Scratch::new();
        let writer = scratch.start_writing(&maker, &records);
        prop_assert_eq!(&scratch.records(), &records);
        writer.finish().unwrap();
        prop_assert!(scratch.files(".journal").is_empty());
        prop_assert_eq!(&scratch.records(), &records);
    }

    #[test]
    fn any_choice_of_runs_gives_their_columns_and_records(seed: u64, share in 1..=4_u8) {
        let mut maker = Maker::new(seed);
        let mut records = maker.assorted(150);
        let scratch = Scratch::with(&maker, &records);
        records.retain(|_| maker.random.u8(..4) < share);
        let only = Some(records.iter().map(|record| record.run.id).collect());
        let snapshot = scratch.store.snapshot(&Selection { only, ..Selection::default() }).unwrap();
        let [part] = snapshot.parts() else { panic!("one batch holds them all") };

        let batch = part.batch().unwrap();
        prop_assert_eq!(&batch, &Batch::from_records(&records));
        assert_columns_hold(&batch, &records);
        let wanted = Bits::from_fn(records.len(), |_| maker.random.bool());
        let chosen: Vec<_> = wanted.iter().map(|index| records[index].clone()).collect();
        prop_assert_eq!(part.records(&wanted).unwrap(), chosen);
    }
}

fn assert_columns_hold(batch: &Batch, records: &[Record]) {
    let mut by_row = HashSet::new();
    for (row, record) in records.iter().enumerate() {
        for seen in &record.units {
            by_row.extend(seen.outcomes.iter().map(|&outcome| (row, seen.unit, outcome, None)));
            let ends = seen.values.iter();
            by_row
                .extend(ends.map(|it| (row, seen.unit, it.outcome, Some((it.least, it.greatest)))));
        }
    }
    let mut by_column = HashSet::new();
    for unit in &batch.units {
        for column in &unit.outcomes {
            let values = unit.values.iter().find(|values| values.outcome == column.outcome);
            for (index, row) in column.runs.iter().enumerate() {
                let ends = values.map(|values| (values.least[index], values.greatest[index]));
                by_column.extend([None, ends].map(|ends| (row, unit.unit, column.outcome, ends)));
            }
        }
    }
    assert_eq!(by_column, by_row);
}

#[test]
fn threads_share_a_writer_through_several_batches() {
    let mut maker = Maker::new(1);
    let records = maker.assorted(9000);
    let scratch = Scratch::new();
    let writer = scratch.store.writer(&maker.modules).unwrap();
    std::thread::scope(|scope| {
        for share in records.chunks(3000) {
            scope.spawn(|| share.iter().for_each(|record| writer.add(record, None).unwrap()));
        }
    });
    writer.finish().unwrap();
    assert_eq!((scratch.files(".pack").len(), scratch.snapshot().parts().len()), (1, 3));
    assert!(scratch.records() == records);
}

#[test]
fn a_run_that_passes_under_every_rule_loses_its_times() {
    let mut maker = Maker::new(1);
    let mut record = maker.record(&[maker.module("a.c", 1)], Ending::Exit(1));
    assert!(!record.units[0].times.is_empty());
    record.run.ending = Ending::Exit(0);
    let stored = &Scratch::with(&maker, &[record.clone()]).records()[0].units[0];
    assert_eq!((&stored.outcomes, stored.times.len()), (&record.units[0].outcomes, 0));
}

#[test]
fn an_input_is_stored_once_however_many_runs_have_it() {
    let mut maker = Maker::new(1);
    let contents: Vec<_> = (0..3 << 20).map(|_| maker.random.u8(..)).collect();
    let input = Input::new(None, &contents);
    let scratch = Scratch::new();
    let writer = scratch.store.writer(&maker.modules).unwrap();
    for mut record in maker.assorted(5) {
        record.run.replay.as_mut().unwrap().case.input = Some(input.clone());
        writer.add(record, Some(&contents)).unwrap();
    }
    writer.finish().unwrap();
    assert!(scratch.files(".pack")[0].metadata().unwrap().len() < 4 << 20);
    assert!(scratch.snapshot().input(&input).unwrap() == contents);
}

#[test]
fn an_input_past_the_limit_is_read_from_its_file_while_that_is_unchanged() {
    let mut maker = Maker::new(1);
    let scratch = Scratch::new();
    let contents = vec![1; Input::MAX_STORED_BYTES as usize + 1];
    let path = scratch.store.path().with_file_name("large");
    std::fs::write(&path, &contents).unwrap();
    let input = Input::new(Some(path.clone()), &contents);
    let mut record = maker.record(&[], Ending::Exit(0));
    record.run.replay.as_mut().unwrap().case.input = Some(input.clone());
    scratch.store.writer(&maker.modules).unwrap().add(record, Some(&contents)).unwrap();

    assert!(scratch.snapshot().input(&input).unwrap() == contents);
    std::fs::write(&path, "edited").unwrap();
    let error = scratch.snapshot().input(&input).unwrap_err().to_string();
    assert!(error.contains("large") && error.contains("has changed"), "{error}");
}

#[test]
fn the_rule_invocations_and_latest_verdicts_survive_a_merge_and_stay_private() {
    let odd = OsString::from_vec(b"caf\xe9".to_vec());
    let invocation = Invocation {
        command: vec![odd.clone()],
        directory: odd.clone().into(),
        timeout: Duration::from_millis(1500),
        expect: Some(odd.into()),
        oracle: None,
        ctest: None,
    };
    let verdict = |predicate, finding| StoredVerdict {
        build: Vec::new(),
        predicate: PredicateId(predicate),
        failing_runs: Vec::new(),
        threshold: None,
        finding,
        trial: Trial::default(),
    };
    let mut maker = Maker::new(1);
    let records = maker.assorted(9);
    let (first, second) = (Scratch::with(&maker, &records), Scratch::new());
    let id = first.start_writing(&maker, &[]).add_invocation(&invocation).unwrap();
    first.store.set_rule(FailureRule::STRICTEST).unwrap();
    first.store.add_verdicts(&[verdict(1, Finding::Gate), verdict(2, Finding::Gate)]).unwrap();
    first.store.add_verdicts(&[verdict(1, Finding::Cause)]).unwrap();
    second.store.merge(std::slice::from_ref(&first.store)).unwrap();

    let snapshot = second.snapshot();
    assert_eq!(snapshot.invocation(id), Some(&invocation));
    assert_eq!(snapshot.rule(), FailureRule::STRICTEST);
    assert_eq!(snapshot.verdicts(), [verdict(2, Finding::Gate), verdict(1, Finding::Cause)]);
    let saved = second.store.save_input("../../a b.txt", b"text").unwrap();
    assert_eq!(saved.parent().unwrap(), second.store.path().join("inputs"));
    for path in second.files("").iter().flat_map(|file| file.ancestors().take(2)) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_commands_processes_make_one_run_that_ends_with_its_crash() {
    let mut maker = Maker::new(1);
    let module = maker.module("a.c", 1);
    let mut process = |ending, outcomes: &[u32]| {
        let mut record = maker.record(&[module], ending);
        let seen = &mut record.units[0];
        seen.values.clear();
        seen.outcomes = outcomes.to_vec();
        seen.times = vec![culprit_store::Times { first: 1, last: 10 }; outcomes.len()];
        Record { failed_at: ending.is_crash().then_some(10), ..record }
    };
    let shell = process(Ending::Exit(0), &[0]);
    let crashed = process(Ending::Signal(11), &[0, 2]);
    let later = process(Ending::Exit(1), &[3]);

    let whole = Record::combine(vec![later, crashed.clone(), shell.clone()]).unwrap();
    assert_eq!((whole.run.ending, &whole.run.crash), (crashed.run.ending, &crashed.run.crash));
    assert_eq!((whole.run.started, whole.failed_at), (shell.run.started, Some(30)));
    assert_eq!(whole.units[0].outcomes, [0, 2, 3]);
    let times: Vec<_> = whole.units[0].times.iter().map(|it| (it.first, it.last)).collect();
    assert_eq!(times, [(1, 30), (21, 30), (11, 20)]);
}
