//! Puts a probe at each site, as a call to a function that does not exist yet.
//!
//! The optimizer is told that the call touches none of the program's memory, so variables stay in
//! registers around it. It is not told that the call returns. So it can neither drop a probe on a
//! path that ends in undefined behaviour, nor move an access that may fault ahead of one.

use culprit_format::counters::key_of_signed;
use culprit_format::sites::{Profile, Relation};

use crate::llvm::{Builder, Function, Module, Value};
use crate::sites::{Candidate, Watch};

/// The calls that stand for probes until [`super::lower`] replaces them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    /// `void (ptr flags, i64 outcome)`
    Flag,
    /// `i1 (ptr cells, i64 outcome)`, which says whether to take the other edge.
    Outcome,
    /// `i64 (ptr range, i64 key)`, which gives the key to go on with.
    Value,
}

pub struct Prober<'a, 'm> {
    module: &'a Module<'m>,
    builder: Builder<'a, 'm>,
    profile: Profile,
    counters: Value<'m>,
}

impl Probe {
    pub const ALL: [Self; 3] = [Self::Flag, Self::Outcome, Self::Value];

    pub fn name(self) -> &'static str {
        match self {
            Self::Flag => "culprit.probe.flag",
            Self::Outcome => "culprit.probe.outcome",
            Self::Value => "culprit.probe.value",
        }
    }

    fn declare<'m>(self, module: &Module<'m>) -> Function<'m> {
        module.function(self.name()).unwrap_or_else(|| {
            let result = match self {
                Self::Flag => None,
                Self::Outcome => Some(module.bool_type()),
                Self::Value => Some(module.word_type()),
            };
            let function =
                module.declare(self.name(), result, &[module.pointer_type(), module.word_type()]);
            function.set_only_inaccessible_memory();
            function
        })
    }
}

impl<'a, 'm> Prober<'a, 'm> {
    pub fn new(module: &'a Module<'m>, profile: Profile, counters: Value<'m>) -> Self {
        Self { module, builder: Builder::new(module), profile, counters }
    }

    /// `offset` is where the site's counters start.
    pub fn insert(&self, site: &Candidate<'m>, offset: u32) {
        let (builder, subject) = (&self.builder, site.subject.of);
        builder.before(site.before);
        let counters = builder.offset(self.counters, self.module.word(offset.into()));
        match &site.watch {
            Watch::Nothing => _ = self.outcome(counters, self.module.word(0)),
            Watch::Truth { negated, users } => {
                let holds = if *negated { builder.not(subject) } else { subject };
                self.steer(subject, self.outcome(counters, self.number(holds)), users);
            }
            Watch::Sides { signed, users } => {
                let order = self.order(subject.operand(0), subject.operand(1), *signed);
                self.steer(subject, self.outcome(counters, order), users);
            }
            Watch::Cases => self.cases(subject, counters),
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
    fn outcome(&self, counters: Value<'m>, outcome: Value<'m>) -> Option<Value<'m>> {
        let probe = if self.profile == Profile::Full { Probe::Outcome } else { Probe::Flag };
        let flip = self.builder.call(probe.declare(self.module), &[counters, outcome]);
        (probe == Probe::Outcome).then_some(flip)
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

    /// Gives each edge a block of its own. A forced case goes to the default.
    fn cases(&self, switch: Value<'m>, counters: Value<'m>) {
        let targets: Vec<_> = switch.successors().collect();
        for (edge, target) in targets.iter().copied().enumerate() {
            switch.set_successor(edge, self.builder.start_block(target));
            let outcome = edge.checked_sub(1).unwrap_or(targets.len() - 1);
            match self.outcome(counters, self.module.word(outcome as u64)) {
                Some(flip) if target != targets[0] => self.builder.branch(flip, targets[0], target),
                _ => _ = self.builder.jump(target),
            }
        }
    }

    fn range(&self, range: Value<'m>, value: Value<'m>, signed: bool, users: &[Value<'m>]) {
        let builder = &self.builder;
        let rebased = |word| {
            if signed { builder.xor(word, self.module.word(key_of_signed(0))) } else { word }
        };
        let key = rebased(builder.resize(value, self.module.word_type(), signed));
        let key = builder.call(Probe::Value.declare(self.module), &[range, key]);
        let forced = builder.resize(rebased(key), value.type_of(), signed);
        users.iter().for_each(|user| user.substitute(value, forced));
    }
}
