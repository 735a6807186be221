//! Traces the good build on a failing case, to compare the two runs.

use culprit_analyzer::trace::{Contrast, Trace};
use culprit_store::{Ending, TestRules};

use super::tracer::Subject;
use crate::execute::{GoodBuild, Setup};
use crate::program::Program;

impl Subject {
    /// What the good build does with this case, whose own trace is `own`. `None` unless there is one
    /// that can be traced whole, and ends well.
    pub fn good_contrast(&self, own: &Trace, setup: &Setup, most_events: u64) -> Option<Contrast> {
        let invocation = GoodBuild::of(&self.invocation)?.in_place_of(&self.invocation);
        let program =
            Program::find("the good build", &invocation.command[0], &invocation.directory);
        program.ok().filter(|it| it.instrumented)?;
        // As when it judges, it leaves nothing behind.
        let good = Self { invocation, case: self.case.clone(), is_made_up: true };
        let plain = good.run(setup).ok()?;
        let (trace, traced) = good.trace(&plain, setup, &TestRules::default(), most_events).ok()?;
        let is_sound = matches!(traced.record.run.ending, Ending::Exit(_)) && trace.cut().is_none();
        is_sound.then(|| Contrast::of_good_build(trace, own))
    }
}
