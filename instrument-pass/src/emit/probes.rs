//! Puts a probe at each site, as a call to a function that does not exist.
//!
//! The optimizer is told that the call touches none of the program's memory, so variables stay in
//! registers around it. It is not told that the call returns. So it can neither drop a probe on a
//! path that ends in undefined behaviour, nor move an access that may fault ahead of one.

use culprit_format::sites::{Profile, Relation};
use xxhash_rust::xxh3::xxh3_64;

use crate::llvm::{Builder, Function, Module, Operation, Value};
use crate::sites::{Candidate, Watch};

/// The calls that stand for probes until [`super::lower`] replaces them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    /// `void (ptr flags, i64 outcome, i64 group)`. See [`culprit_format::light`].
    Flag,
    /// `i1 (ptr cells, i64 outcome)`, which says whether to take the other edge.
    Outcome,
    /// `i64 (ptr range, i64 value)`, which gives the value to go on with.
    Value { signed: bool },
}

/// Inserts the probes of one function.
pub struct Prober<'a, 'm> {
    pub module: &'a Module<'m>,
    pub builder: Builder<'a, 'm>,
    profile: Profile,
    counters: Value<'m>,
    group: u16,
}

impl Probe {
    pub const ALL: [Self; 4] =
        [Self::Flag, Self::Outcome, Self::Value { signed: true }, Self::Value { signed: false }];

    pub fn name(self) -> &'static str {
        match self {
            Self::Flag => "culprit.probe.flag",
            Self::Outcome => "culprit.probe.outcome",
            Self::Value { signed: true } => "culprit.probe.signed",
            Self::Value { signed: false } => "culprit.probe.unsigned",
        }
    }

    fn declare<'m>(self, module: &Module<'m>) -> Function<'m> {
        module.function(self.name()).unwrap_or_else(|| {
            let (pointer, word) = (module.pointer_type(), module.word_type());
            let function = match self {
                Self::Flag => module.declare(self.name(), None, &[pointer, word, word]),
                Self::Outcome => {
                    module.declare(self.name(), Some(module.bool_type()), &[pointer, word])
                }
                Self::Value { .. } => module.declare(self.name(), Some(word), &[pointer, word]),
            };
            function.set_only_inaccessible_memory();
            // Two probes merged into one would have to compute their counter's address and group.
            module.add_attribute(function.value(), "nomerge");
            // The inliner is to weigh a flag as one instruction, and not as a call.
            if self == Self::Flag {
                module.add_setting(function.value(), "call-inline-cost", "5");
            }
            function
        })
    }
}

impl<'a, 'm> Prober<'a, 'm> {
    /// `counters` are the unit's.
    pub fn new(
        module: &'a Module<'m>,
        profile: Profile,
        counters: Value<'m>,
        function: &str,
    ) -> Self {
        Self {
            module,
            builder: Builder::new(module),
            profile,
            counters,
            group: xxh3_64(function.as_bytes()) as u16,
        }
    }

    /// `offset` is where the site's counters start.
    pub fn insert(&self, site: &Candidate<'m>, offset: u32) {
        let (builder, subject) = (&self.builder, site.subject.of);
        builder.before(site.before);
        let counters = builder.offset(self.counters, self.module.word(offset.into()));
        match &site.watch {
            Watch::Nothing => _ = self.outcome(counters, self.module.word(0)),
            Watch::Truth { negated, .. }
                if self.profile == Profile::Light && leads_to_branch(subject) =>
            {
                // The optimizer fuses this choice with the program's, leaving a flag on each edge.
                for (arm, holds) in
                    builder.fork_before(site.before, subject).into_iter().zip([true, false])
                {
                    builder.before(arm);
                    self.outcome(counters, self.module.word((holds != *negated).into()));
                }
            }
            Watch::Truth { negated, users } => {
                let holds = if *negated { builder.not(subject) } else { subject };
                self.steer(subject, self.outcome(counters, self.number(holds)), users);
            }
            Watch::Sides { signed, users } => {
                let order = self.order(subject.operand(0), subject.operand(1), *signed);
                self.steer(subject, self.outcome(counters, order), users);
            }
            Watch::Cases => self.switch(subject, counters),
            Watch::Zero(value) => _ = self.outcome(counters, self.number(builder.is_zero(*value))),
            Watch::Limit { value, limit, signed } => {
                let value = builder.resize(*value, limit.type_of(), *signed);
                self.outcome(counters, self.order(value, *limit, *signed));
            }
            Watch::Range { operand, signed, users } => {
                self.range(counters, operand.value(), *signed, users)
            }
        }
    }

    /// In `full`, returns whether the runner wants the other edge taken.
    pub fn outcome(&self, counters: Value<'m>, outcome: Value<'m>) -> Option<Value<'m>> {
        if self.profile == Profile::Full {
            return Some(
                self.builder.call(Probe::Outcome.declare(self.module), &[counters, outcome]),
            );
        }
        self.builder.call(
            Probe::Flag.declare(self.module),
            &[counters, outcome, self.module.word(self.group.into())],
        );
        None
    }

    fn number(&self, truth: Value<'m>) -> Value<'m> {
        self.builder.resize(truth, self.module.word_type(), false)
    }

    /// 0, 1 or 2 for less, equal or greater.
    fn order(&self, left: Value<'m>, right: Value<'m>, signed: bool) -> Value<'m> {
        let holds = |relation| self.number(self.builder.compare(left, relation, right, signed));
        self.builder.add(holds(Relation::GreaterOrEqual), holds(Relation::Greater))
    }

    fn steer(&self, condition: Value<'m>, flip: Option<Value<'m>>, users: &[Value<'m>]) {
        if let Some(flip) = flip {
            let forced = self.builder.xor(condition, flip);
            users.iter().for_each(|user| user.substitute(condition, forced));
        }
    }

    fn range(&self, range: Value<'m>, value: Value<'m>, signed: bool, users: &[Value<'m>]) {
        let builder = &self.builder;
        let word = builder.resize(value, self.module.word_type(), signed);
        let word = builder.call(Probe::Value { signed }.declare(self.module), &[range, word]);
        let forced = builder.resize(word, value.type_of(), signed);
        users.iter().for_each(|user| user.substitute(value, forced));
    }
}

/// Whether a condition decides a branch, at once or as the last side of `&&` or `||`.
fn leads_to_branch(condition: Value) -> bool {
    let terminator = condition.block().map(|block| block.terminator().operation());
    matches!(terminator, Some(Operation::Branch { condition: tested }) if tested.bare_condition().0 == condition)
        || condition.users().any(|user| matches!(user.operation(), Operation::Phi))
}
