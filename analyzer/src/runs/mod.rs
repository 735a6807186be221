//! What was counted in the runs, and what the stored experiments showed.

pub mod count;
pub mod counted;
pub mod counting;
pub mod edit;
pub mod endings;
pub mod experiments;
pub mod histogram;
pub mod overlooked;
pub mod repair;
pub mod signature;
pub mod split;
pub mod timeline;
pub mod upscaling;
pub mod verdict;
