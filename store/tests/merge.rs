//! Merging loses no run and counts none twice, wherever it stops and whatever else goes on.

mod support;

use std::fs;
use std::slice::from_ref;
use std::sync::atomic::{AtomicUsize, Ordering};

use culprit_store::{Ending, FailureRule, Record};
use proptest::prelude::*;
use support::{Maker, Scratch, cases};

proptest! {
    #![proptest_config(cases(10))]

    #[test]
    fn overlapping_shards_merge_into_the_whole(seed: u64, cut in 20..680_usize) {
        let mut maker = Maker::new(seed);
        let records = maker.assorted(700);
        let shards = [&records[..cut], &records[cut - 20..]].map(|it| Scratch::with(&maker, it));
        let whole = Scratch::with(&maker, &records[..10]);
        let stores = shards.each_ref().map(|shard| shard.store.clone());

        let merged = whole.store.merge(&stores).unwrap();
        prop_assert_eq!((merged.runs, merged.added), (700, 690));
        prop_assert_eq!(whole.store.merge(&stores).unwrap().added, 0);
        prop_assert!(shards[0].records() == records[..cut]);
        drop(shards);
        prop_assert!(whole.records() == records);
        prop_assert_eq!(whole.files(".pack").len(), 1);
        let snapshot = whole.snapshot();
        for Record { run, .. } in &records {
            prop_assert_eq!(snapshot.input(run.input().unwrap()).unwrap(), run.name.as_bytes());
        }
    }
}

#[test]
fn a_merge_that_stopped_at_any_byte_left_each_run_once() {
    let mut maker = Maker::new(1);
    let records = maker.assorted(30);
    let scratch = Scratch::with(&maker, &records);
    let pack = fs::read(&scratch.files(".pack")[0]).unwrap();
    for written in (12..pack.len()).step_by(pack.len() / 9).chain([pack.len()]) {
        fs::write(scratch.store.path().join("packs/stopped.partial"), &pack[..written]).unwrap();
        assert!(scratch.records() == records, "after {written} bytes");
    }
    scratch.store.merge(&[]).unwrap();
    assert!(scratch.files(".partial").is_empty());
    assert!(scratch.records() == records);
}

#[test]
fn a_writer_that_died_in_mid_entry_left_its_finished_runs() {
    let mut maker = Maker::new(1);
    let records = maker.assorted(30);
    let scratch = Scratch::new();
    drop(scratch.start_writing(&maker, &records));
    let journal = fs::File::options().write(true).open(&scratch.files(".journal")[0]).unwrap();
    journal.set_len(journal.metadata().unwrap().len() - 9).unwrap();
    assert!(scratch.records() == records[..29]);
    scratch.store.merge(&[]).unwrap();
    assert!(scratch.files(".journal").is_empty());
    assert!(scratch.records() == records[..29]);
}

#[test]
fn the_latest_copy_of_a_run_wins_in_any_order() {
    let mut maker = Maker::new(1);
    let later = maker.record(&[maker.module("a.c", 1)], Ending::Unfinished);
    let (mut early, mut finished) = (later.clone(), later.clone());
    early.units[0] = culprit_store::Observations::empty(later.units[0].unit);
    finished.run.ending = Ending::Exit(0);
    for (worse, better) in [(&early, &later), (&later, &finished)] {
        for order in [[worse, better], [better, worse]] {
            let [ours, theirs] = order.map(|record| Scratch::with(&maker, from_ref(record)));
            ours.store.merge(from_ref(&theirs.store)).unwrap();
            assert_eq!(ours.records(), from_ref(better));
        }
    }
}

#[test]
fn a_writer_at_work_keeps_its_journal() {
    let mut maker = Maker::new(1);
    let records = maker.assorted(6);
    let scratch = Scratch::new();
    let writer = scratch.start_writing(&maker, &records[..5]);
    assert_eq!(scratch.store.merge(&[]).unwrap().in_use, 1);
    writer.add(&records[5], None).unwrap();
    drop(writer);
    assert!(scratch.records() == records);
}

#[test]
fn a_snapshot_outlives_the_files_that_a_merge_removes() {
    let mut maker = Maker::new(1);
    let records = maker.assorted(100);
    let scratch = Scratch::new();
    for record in &records {
        scratch.start_writing(&maker, from_ref(record)).finish().unwrap();
    }
    let snapshot = scratch.snapshot();
    scratch.store.merge(&[]).unwrap();
    assert!(support::records_of(&snapshot) == records);
}

#[test]
fn readers_see_every_finished_run_once_while_others_write_and_merge() {
    let mut maker = Maker::new(1);
    let records = maker.assorted(300);
    let scratch = Scratch::new();
    let written = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| {
            for few in records.chunks(5) {
                let writer = scratch.start_writing(&maker, few);
                written.fetch_add(few.len(), Ordering::SeqCst);
                writer.finish().unwrap();
            }
        });
        for _ in 0..2 {
            scope.spawn(|| (0..8).for_each(|_| drop(scratch.store.merge(&[]).unwrap())));
        }
        while !writing.is_finished() {
            let due = written.load(Ordering::SeqCst);
            let found = scratch.records();
            assert!(found.starts_with(&records[..due]));
            assert!(found.is_sorted_by(|a, b| a.run.started < b.run.started));
        }
    });
    assert!(scratch.records() == records);
}

#[test]
fn a_store_keeps_its_own_rule_and_says_so() {
    let (ours, theirs) = (Scratch::new(), Scratch::new());
    ours.store.set_rule("exit".parse().unwrap()).unwrap();
    theirs.store.set_rule(FailureRule::default()).unwrap();
    let warnings = ours.store.merge(from_ref(&theirs.store)).unwrap().warnings;
    assert!(warnings[0].contains("keeps its own rule, crash,exit"), "{warnings:?}");
    assert!(ours.store.rule().unwrap().exit);
}

#[test]
fn a_guessed_rule_stays_a_guess_when_it_is_merged() {
    let maker = Maker::new(1);
    let [ours, theirs] = [(); 2].map(|()| Scratch::with(&maker, &[]));
    theirs.store.set_guessed_rule(Some("exit".parse().unwrap())).unwrap();
    ours.store.merge(from_ref(&theirs.store)).unwrap();
    assert!(ours.store.rule().unwrap().exit);
    assert_eq!(ours.store.chosen_rule().unwrap(), None);
}
