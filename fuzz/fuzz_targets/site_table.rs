//! Whatever decodes as a unit can be listed.

#![no_main]

use std::collections::BTreeMap;

use culprit_format::sites::{Profile, Unit, entries};
use culprit_fuzz::{Edits, edited, support};
use culprit_store::{SiteIndex, UnitId, respelt};

libfuzzer_sys::fuzz_target!(|edits: Edits| {
    let bytes = edited(support::unit("/src", "a.c", 1, Profile::Full, 8).encode(), &edits);
    entries(&bytes).for_each(drop);
    if let Ok(unit) = Unit::decode(&bytes) {
        let units = respelt(&BTreeMap::from([(UnitId(0), unit.into())]));
        for at in SiteIndex::of(&units).sites() {
            at.site.predicates().iter().for_each(|predicate| drop(predicate.text(at.site)));
        }
    }
});
