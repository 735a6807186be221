//! The score: a product of named factors, each raised to a weight.
//!
//! A factor is kept as its log, so a score is the exponential of a weighted sum.
//! docs/reference/figures.md says how the weights are chosen.

/// A kind of factor, with a weight for each.
pub trait Factor: Copy + 'static {
    const ALL: &'static [Self];
    fn name(self) -> &'static str;
    fn weight(self) -> f64;
}

macro_rules! factors {
    ($(#[$doc:meta])* $kind:ident { $($(#[$meaning:meta])* $name:ident = $weight:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind { $($(#[$meaning])* $name,)* }

        impl Factor for $kind {
            const ALL: &'static [Self] = &[$(Self::$name),*];

            fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            fn weight(self) -> f64 {
                match self { $(Self::$name => $weight,)* }
            }
        }
    };
}

factors! {
    /// What makes a predicate likely to be the cause.
    PredicateFactor {
        /// The share of the uncertainty about failure that it removes, beside the best one's.
        Separation = 2.4,
        /// The share of the failures in which it held.
        Recall = 1.4,
        /// The share of the runs in which it held that fail.
        Precision = 0.7,
        /// How much of its separation is left among the runs that reach its site.
        BeyondSite = 0.4,
        /// And among those that enter its function.
        BeyondFunction = 0.15,
        /// Its nearness in lines and frames to the crash.
        Nearness = 0.7,
        /// Whether its function is on the crash stack.
        OnStack = 0.3,
        /// How directly the crash depends on it.
        FeedsCrash = 0.1,
        /// How few predicates that separate as well held before it.
        Earliness = 0.2,
        /// It is a condition that the programmer wrote.
        Written = 0.6,
        /// It is the equal case of an ordering.
        Boundary = 1.0,
        /// It is about an argument or a call's result, which only pass a value on.
        Relayed = -0.7,
        /// The share of the failing inputs that forcing cured, with the work still done.
        Cured = 1.4,
        /// The share that failed just as before.
        Unmoved = -0.7,
        /// The share of the passing inputs that it changed.
        Harms = -0.7,
        /// Forcing showed it to be a cause.
        Cause = 1.5,
        /// Or a gate or bystander.
        Dismissed = -0.2,
    }
}

factors! {
    /// What makes a line likely to be the one to fix.
    LineFactor {
        /// The share of the failures that ran it.
        Recall = 2.3,
        /// The same over the failures of every bug: one fault is likelier than several.
        SharedByAll = 1.0,
        /// How few passing runs ran it.
        Rarity = 0.8,
        /// How well running the lines around it separates the runs.
        NearbyCoverage = 0.43,
        /// How well entering its function does.
        FunctionCoverage = 0.45,
        /// The score of its best predicate.
        Predicate = 0.2,
        /// The same for its function.
        FunctionPredicate = 0.6,
        /// The same for the lines that give it its operands.
        Consumes = 0.36,
        /// How directly the leading predicates depend on it.
        FeedsPredicates = 0.22,
        /// How directly the crash depends on it.
        FeedsCrash = 0.28,
        /// Its nearness in lines and frames to the crash.
        Nearness = 0.22,
        /// How shortly before the crash it first ran.
        Novelty = 0.12,
        /// The misused memory was allocated here.
        Allocated = 1.3,
        /// Or freed here.
        Freed = 2.5,
        /// How surely a repair to it cures the failures with the work still done.
        Repaired = 2.2,
        /// How surely one cures them and changes no passing run.
        Harmless = 2.0,
        /// Its share of that among all lines: a repair that has no rivals counts for more.
        Unrivalled = 2.0,
        /// No repair made any difference to the failure.
        Inert = -0.8,
        /// It stores a constant, and so can have no predicate to speak for it.
        Constant = 0.85,
        /// It sizes an array on which the crash depends.
        ArraySize = 2.0,
        Cause = 0.0,
        Origin = 0.0,
        Chain = 0.0,
        Blame = 0.0,
        Changed = 0.0,
    }
}

/// The log of each factor of one thing, in the order of [`Factor::ALL`].
pub fn evaluate<F: Factor>(log: impl Fn(F) -> f64) -> Vec<f64> {
    F::ALL.iter().map(|&factor| log(factor)).collect()
}

pub fn log_score<F: Factor>(logs: &[f64]) -> f64 {
    F::ALL.iter().zip(logs).map(|(factor, log)| factor.weight() * log).sum()
}

/// The log of a share from 0 to 1, which falls no lower than that of about `floor`.
pub fn softened(share: f64, floor: f64) -> f64 {
    ((share + floor) / (1.0 + floor)).ln()
}
