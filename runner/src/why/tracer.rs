//! Runs one case with its twins switched on, and reads the trace.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use bytemuck::Zeroable;
use culprit_analyzer::TestCode;
use culprit_analyzer::trace::{Contrast, Setting, Trace};
use culprit_format::trace::log::{Header, MAGIC, Record};
use culprit_format::trace::{LOG_VARIABLE, VERSION};
use culprit_store::{Ending, FailureRule, Invocation, Origin, Outcome, Run, TestRules};

use super::endless::{RING_EVENTS, USUAL_EVENTS, events_needed, has_enough};
use super::error::Unanswered;
use crate::case::NamedCase;
use crate::error::Doing;
use crate::execute::{Execution, Executor, Job, Setup, names_input};
use crate::replay::Replayer;

/// The most events that a trace keeps unless told otherwise. They take about 4.5 GiB to answer from.
pub const DEFAULT_EVENTS: u64 = 1 << 27;
/// A limit that was chosen for plain runs may not let twins reach the loop.
const SHORTEST_HANG: Duration = Duration::from_secs(1);
/// Twins are slower than the code that they copy, and have larger frames.
const SLOWDOWN: u32 = 20;
const STACK_BYTES: u64 = 64 << 20;
/// Room for the tables, which follow the ring.
const TABLE_BYTES: u64 = 1 << 30;

/// A case, with how it is run.
#[derive(Clone)]
pub struct Subject {
    pub invocation: Invocation,
    pub case: NamedCase,
    /// Whether Culprit made it up, so that it must run in the sandbox.
    pub is_made_up: bool,
}

impl Subject {
    pub fn stored(replayer: &Replayer, run: &Run) -> crate::Result<Self> {
        let (invocation, case) = (replayer.invocation(run)?, replayer.case(run)?);
        Ok(Self { invocation, case, is_made_up: run.origin == Origin::Explored })
    }

    pub(super) fn executor(&self, setup: &Setup) -> crate::Result<Executor> {
        let mut setup = setup.clone();
        let options = &mut setup.options;
        (options.fork_server, options.keep_output, options.scratch) =
            (false, true, self.is_made_up || options.scratch);
        Executor::with_setup(&self.invocation, setup.modules.clone(), &setup)
    }

    pub fn run(&self, setup: &Setup) -> crate::Result<Execution> {
        self.executor(setup)?.execute(&self.case.job())
    }

    /// What it does, if it still passes.
    pub fn contrast(&self, setup: &Setup, rule: FailureRule, most_events: u64) -> Option<Contrast> {
        let plain = self.run(setup).ok()?;
        let (trace, traced) = self.trace(&plain, setup, &TestRules::default(), most_events).ok()?;
        (rule.judge(&traced.record.run) == Outcome::Passing).then(|| Contrast::new(trace))
    }

    /// `plain` is its untraced run. The log keeps the latest `most_events`, or as many as fit.
    pub fn trace(
        &self,
        plain: &Execution,
        setup: &Setup,
        test_rules: &TestRules,
        most_events: u64,
    ) -> Result<(Trace, Execution), Unanswered> {
        let is_hang = plain.record.run.ending == Ending::Timeout;
        let affordable = if most_events == DEFAULT_EVENTS { USUAL_EVENTS } else { most_events };
        let most_events = if is_hang { affordable } else { most_events };
        // Of a hang that begins later, only the last events are kept.
        let first = is_hang.then(|| events_needed(&plain.record)).filter(|it| *it <= affordable);
        let most_events = first.map_or(most_events, |first| RING_EVENTS.max(4 * first));
        let mut setup = setup.clone();
        let log_bytes = Header::tables_offset(most_events) + TABLE_BYTES;
        setup.options.limits.file_size += log_bytes;
        setup.options.limits.memory += log_bytes;
        let crash = plain.record.run.crash.as_ref();
        setup.stack = crash.is_none_or(|it| it.kind != "stack-overflow").then_some(STACK_BYTES);
        let mut executor = self.executor(&setup)?;
        let log = executor.shared_folder().join("trace");
        create_log(&log, most_events)?;
        executor.set_variable(LOG_VARIABLE, &log);

        let timeout = self.invocation.timeout;
        if let Some(first) = first {
            executor.time_out_when(has_enough(&log, first)?);
        }
        let timeout = if is_hang {
            timeout.max(SHORTEST_HANG)
        } else {
            timeout.max(plain.elapsed * SLOWDOWN * 2) + plain.elapsed * SLOWDOWN
        };
        let traced = executor.execute(&Job { timeout: Some(timeout), ..self.case.job() })?;
        let is_standard = !names_input(&self.invocation.command);
        let input = self.case.input.as_deref();
        let setting =
            input.map_or_else(Setting::default, |it| Setting::with_input(it, is_standard));
        let setting = setting.following_pointers(plain.record.run.leaked()).ending_after(first);
        let (mut trace, units) = (Trace::read(&log, setting)?, setup.modules.units());
        let (units, are_tests) =
            (units.values().map(|unit| &**unit), self.invocation.ctest.is_some());
        trace.set_test_code(&TestCode::find(units, test_rules, are_tests));
        Ok((trace, traced))
    }
}

/// The ring is a hole in the file, so it takes only the room that is used. It is given at most half
/// of what is free, since a page that the disk cannot hold would kill the program.
fn create_log(path: &Path, most_events: u64) -> crate::Result<()> {
    let file = File::create_new(path).on_file("make", path)?;
    let disk =
        rustix::fs::fstatvfs(&file).map_err(std::io::Error::from).on_file("measure", path)?;
    let fitting = disk.f_bavail * disk.f_frsize / 2 / size_of::<Record>() as u64;
    let capacity = 1 << most_events.min(fitting).max(1).ilog2();
    let mut header = Box::new(Header::zeroed());
    (header.magic, header.version, header.capacity) = (MAGIC, VERSION.into(), capacity);
    file.write_all_at(bytemuck::bytes_of(&*header), 0).on_file("write", path)?;
    file.set_len(Header::tables_offset(capacity)).on_file("write", path)
}
