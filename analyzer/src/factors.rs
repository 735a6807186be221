//! The score: a product of named factors, each raised to a weight.
//!
//! A factor is kept as its log, so a score is the exponential of a weighted sum. The weights are
//! fitted by `make weights`; docs/method.md says what each factor means.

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
        Separation = 2.0,
        /// The share of the failures in which it held.
        Recall = 1.0,
        /// How much of its separation is left among the runs that reach its site.
        BeyondSite = 0.6,
        /// And among those that enter its function.
        BeyondFunction = 0.2,
        /// Its nearness in lines and frames to the crash.
        Nearness = 0.3,
        /// Whether its function is on the crash stack.
        OnStack = 0.2,
        /// How many predicates that separate as well held before it.
        Earliness = 0.4,
        /// How long before the failure it last held.
        Recency = 0.05,
        /// How directly the crash depends on it.
        FeedsCrash = 0.3,
        /// It is a condition that the programmer wrote.
        Written = 0.5,
        /// It is the equal case of an ordering.
        Boundary = 0.3,
        /// Forcing showed it to be a cause.
        Cause = 2.0,
        /// Forcing showed it to be a gate.
        Gate = -0.7,
        /// Forcing showed it to be a bystander.
        Bystander = -1.5,
    }
}

factors! {
    /// What makes a line likely to be the one to fix.
    LineFactor {
        /// The share of the failures that ran it.
        Recall = 3.0,
        /// The same over the failures of every bug: one fault is likelier than several.
        SharedByAll = 1.0,
        /// How well running it separates failures from passing runs.
        Coverage = 0.5,
        /// The score of its best predicate.
        Predicate = 0.5,
        /// The same for the lines around it.
        Neighbours = 0.2,
        /// How directly the leading predicates depend on it.
        FeedsPredicates = 0.4,
        /// How directly the crash depends on it.
        FeedsCrash = 0.3,
        /// Its nearness in lines and frames to the crash.
        Nearness = 0.2,
        /// Whether its function is on the crash stack.
        OnStack = 0.1,
        /// The crash is here.
        Crash = 0.0,
        /// The misused memory was allocated or freed here.
        Memory = 0.5,
        /// How long before the failure it last ran.
        Recency = 0.05,
        /// It holds a condition.
        Condition = 0.2,
        /// It holds an assignment.
        Assignment = 0.3,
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
