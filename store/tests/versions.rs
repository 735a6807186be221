//! Which builds' runs are pooled, and what their files are called.

mod support;

use culprit_format::sites::Profile;
use culprit_store::{Ending, Selection};
use support::{Maker, Scratch, records_of, unit};

#[test]
fn programs_pool_with_the_newest_version_of_their_library() {
    let mut maker = Maker::new(1);
    let [old, new] = [1, 2].map(|version| maker.module("library.c", version));
    let [a, b] = ["a.c", "b.c"].map(|path| maker.module(path, 1));
    let records = [
        maker.record(&[a, old], Ending::Signal(11)),
        maker.record(&[b, new], Ending::Exit(0)),
        maker.record(&[a, old], Ending::Exit(0)),
        maker.record(&[a, new], Ending::Exit(0)),
    ];
    let scratch = Scratch::with(&maker, &records);

    let snapshot = scratch.snapshot();
    assert_eq!(records_of(&snapshot), [records[1].clone(), records[3].clone()]);
    assert!(!snapshot.units().contains_key(&maker.modules.units_of(old)[0]));
    let [warning] = snapshot.warnings() else { panic!("{:?}", snapshot.warnings()) };
    let offered = &old.to_string()[..12];
    assert!(warning.contains("2 runs (1 failing) of older versions of library.c"), "{warning}");
    assert!(warning.contains(&format!("--build {offered}")), "{warning}");

    let select = |selection| scratch.store.snapshot(&selection);
    let build = |id: &str| Selection { build: Some(id.into()), ..Selection::default() };
    let older = select(build(offered)).unwrap();
    assert_eq!(records_of(&older), [records[0].clone(), records[2].clone()]);
    assert!(older.warnings().is_empty());
    let every = select(Selection { every_build: true, ..Selection::default() }).unwrap();
    assert_eq!(records_of(&every), records);
    let error = |id| select(build(id)).err().unwrap().to_string();
    assert!(error("nothing").contains(offered) && error("").contains("several"));
}

#[test]
fn a_name_that_two_files_share_gives_way_to_their_paths() {
    let mut maker = Maker::new(1);
    let places =
        [("/one", "util.c", 1), ("/two", "util.c", 2), ("/x", "same.c", 3), ("/y", "same.c", 3)];
    let records = places.map(|(directory, path, version)| {
        let module =
            maker.modules.add_units(vec![unit(directory, path, version, Profile::Full, 4)]);
        maker.record(&[module], Ending::Signal(11))
    });
    let snapshot = Scratch::with(&maker, &records).snapshot();
    let expected = ["/one/util.c", "/two/util.c", "same.c", "same.c"];
    assert_eq!(snapshot.runs().unwrap().len(), expected.len());
    for (record, name) in records_of(&snapshot).iter().zip(expected) {
        assert_eq!(snapshot.units()[&record.units[0].unit].files[0].path, name);
        assert_eq!(record.run.crash.as_ref().unwrap().location().unwrap().file, name);
    }
}
