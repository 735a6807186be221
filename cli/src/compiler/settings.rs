//! The environment that the pass reads, which compiler caches cannot see for themselves.

use std::{env, fs};

use xxhash_rust::xxh3::Xxh3;

/// Every variable by which a user changes what the pass emits.
pub const SETTINGS: [&str; 5] =
    ["CULPRIT_PROFILE", "CULPRIT_KINDS", "CULPRIT_ONLY", "CULPRIT_SKIP", "CULPRIT_DEFAULT_STORE"];
const LISTS: [&str; 2] = ["CULPRIT_ONLY", "CULPRIT_SKIP"];

/// Changes whenever a setting, or the contents of a list, does.
pub fn digest(keeps_variables: bool) -> u64 {
    let mut digest = Xxh3::with_seed(keeps_variables.into());
    for name in SETTINGS {
        let value = env::var_os(name).unwrap_or_default();
        digest.update(value.as_encoded_bytes());
        digest.update(&[0]);
        // Reading a pipe would leave the pass nothing. It reports a list that cannot be read.
        if LISTS.contains(&name) && fs::metadata(&value).is_ok_and(|list| list.is_file()) {
            digest.update(&fs::read(&value).unwrap_or_default());
            digest.update(&[0]);
        }
    }
    digest.digest()
}

/// ccache sets this for the compiler that it starts, so that nothing is cached twice.
pub fn called_by_ccache() -> bool {
    env::var_os("CCACHE_DISABLE").is_some()
}
