//! Replaying a store's cases to see whether a fix worked. Nothing is stored.

mod checked;
mod history;
mod replaying;
mod sandboxed;
mod tries;
mod verification;

pub use self::checked::{Change, Checked, Replayed, Standing};
pub use self::verification::{Checking, Verification};
