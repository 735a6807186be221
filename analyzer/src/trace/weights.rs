//! What makes a line more or less likely to be the fault, in one run.
//!
//! All are costs on one scale, on which following a computed value back one statement costs 1.

// Steps from an event to a parent.
pub const VALUE: f32 = 1.0;
/// For a value that is only passed on. A pointer that is not null has mostly been used with no harm.
pub const COPY: f32 = 0.3;
pub const POINTER_COPY: f32 = 0.8;
pub const ADDRESS: f32 = 3.0;
pub const EXTENT: f32 = 2.0;
/// In place of those two, for the access that failed and the block that it overran.
pub const FAULTING: f32 = 0.7;
pub const BRANCH: f32 = 2.5;
/// In place of that, from a statement that decided the output; and the distance of one that only
/// prints what was decided far away.
pub const DECIDING: f32 = 0.7;
pub const RELAYING: f32 = 3.5;
pub const CALL: f32 = 2.5;
/// In place of that, up the stack of a failure, a release or a call.
pub const CALLER: f32 = 1.2;
/// To the release of a block that is used, and to the birth of one that is overrun.
pub const FREED: f32 = 1.0;
pub const BLOCK: f32 = 1.5;
/// To the last test of a value, and to a branch that kept it from being written again.
pub const TEST: f32 = 1.5;
pub const SKIPPED: f32 = 2.0;
/// Times the logarithm of how many things that branch's other side writes.
pub const SKIPPED_BREADTH: f32 = 0.5;
/// Tests and skipped writes are looked for only for values nearer than this.
pub const WATCHED: f32 = 5.0;

// What a step's cost is multiplied by.
/// 1 / (1 + FOLDING × ln n), for a step to a point that ran n times.
pub const FOLDING: f32 = 0.2;
/// For a step to a point that the chain has been through.
pub const REVISIT: f32 = 0.2;
/// For a step to an event that a passing run also had.
pub const SHARED_STEP: f32 = 1.5;
/// For a step to an event that a good build's run of the same input did not have.
pub const UNSHARED_STEP: f32 = 0.2;

// Added to an event's distance, to order the lines.
pub const IS_START: f32 = -1.0;
pub const IS_LOAD: f32 = -0.3;
pub const IS_CALL: f32 = 0.8;
pub const IS_COPY: f32 = 0.3;
/// If a passing run did the same.
pub const IS_SHARED: f32 = 1.5;
/// If a good build did not, though it did all that the event comes from.
pub const IS_DEPARTURE: f32 = -3.0;
/// If so many lines that ran differ from a good build's, each counts double.
pub const USUAL_EDITS: f32 = 50.0;
/// Such a line costs at most this much more than the best, before that.
pub const IDLE_EDIT: f32 = 4.0;
/// Times the logarithm of how many events ago it was.
pub const AGE: f32 = 0.05;
/// Times the logarithm of how often its line ran.
pub const ROUTINE: f32 = 0.2;
/// Times the logarithm of how many places call its function.
pub const HELPER: f32 = 0.2;
/// Times the logarithm of how much smaller than [`USUAL_POINTS`] its function is.
pub const SMALL: f32 = 0.2;
pub const USUAL_POINTS: f32 = 100.0;

// What a line lends to one that is k lines away costs NEIGHBOUR + NEIGHBOUR_FALLOFF × ln k more.
pub const NEIGHBOUR: f32 = 2.5;
pub const NEIGHBOUR_FALLOFF: f32 = 1.5;
