//! Damage to any one file of a store: a dump, a site table, a journal, a pack or the rule.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use culprit_fuzz::support::{Scratch, read_everything, varied_store};
use culprit_fuzz::{Edits, edited};

static STORE: LazyLock<Scratch> = LazyLock::new(|| varied_store().0);

libfuzzer_sys::fuzz_target!(|input: (u8, Edits)| {
    let files = STORE.files("");
    let path = &files[usize::from(input.0) % files.len()];
    let sound = fs::read(path).unwrap();
    fs::write(path, edited(sound.clone(), &input.1)).unwrap();
    read_everything(&STORE.store);
    fs::write(path, sound).unwrap();
});
