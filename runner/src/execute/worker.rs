//! Runs one job in the way that it is told: gives the input, watches the program, and judges it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, SystemTime};
use std::{fs, mem};

use culprit_format::full::{TIME_CONDITIONS, TIMED_VARIABLE};
use culprit_format::names::STORE_VARIABLE;
use culprit_store::{
    Case, Ending, FailureRule, Invocation, InvocationId, Judgement, Modules, Origin, Outcome,
    Record, Replay, Run, RunId,
};

use super::audit::Way;
use super::control::ControlBlock;
use super::driver::Driver;
use super::ending::{Conclusion, Leader, SHELL_SIGNAL_BASE, Witnesses};
use super::evidence::{Evidence, PrivateStore};
use super::given::Given;
use super::good_build::GoodBuild;
use super::job::{Execution, Job, Options};
use super::judge::{Oracle, Ruling, expected_file};
use super::launch::{Launch, StandardInput, names_input, substitute};
use super::process::Finish;
use super::sandbox::{Denial, Enclosure, Terms, trace};
use super::setup::Setup;
use super::spellings::Spellings;
use super::warden::raise_descriptor_limit;
use super::watch::{Cut, TICK, Watch};
use super::workspace::{self, Workspace};
use crate::ctest::{Report, Selection};
use crate::error::Doing;
use crate::program::Program;
use crate::sanitizers::{Purpose, Sanitizers};
use crate::scratch;
use crate::user_file::read_file;
use crate::{Error, Result, framework_output};

/// A run that prints more than an oracle can be shown is excluded.
pub const MAX_ORACLE_OUTPUT_BYTES: usize = 256 << 20;
/// The name of an input that came from no file.
const NAMELESS_INPUT: &str = "culprit-input";
const SHARED_FOLDER: &str = "shared";

pub struct Worker {
    pub invocation: Invocation,
    invocation_id: InvocationId,
    pub setup: Setup,
    leader: Leader,
    oracle: Option<Oracle>,
    pub driver: Driver,
    enclosure: Enclosure,
    /// The enclosure's, when the driver was last told of it.
    era: Option<u64>,
    /// The copy of an input that was last written in the worker's folder.
    input_copy: Option<PathBuf>,
    /// How the latest run's arguments named its input.
    input_path: PathBuf,
    /// Whether the user's own files are named as the user names them, even in a sandbox.
    pub keeps_spelling: bool,
    /// Times a run out early, once it says so.
    pub is_time_up: Box<dyn Fn() -> bool + Send + Sync>,
    /// Last, so that the programs are gone before their folder is removed.
    workspace: Workspace,
}

impl Worker {
    pub fn new(invocation: &Invocation, modules: Modules, setup: &Setup) -> Result<Self> {
        let options = &setup.options;
        let directory = &invocation.directory;
        fs::read_dir(directory).on_file("work in", directory)?;
        let name = invocation.command.first().ok_or(Error::NoCommand)?;
        let program = Program::find("the command", name, directory)?;
        let oracle = invocation.oracle.as_ref().filter(|_| GoodBuild::of(invocation).is_none());
        let oracle = oracle.map(|oracle| Oracle::new(oracle, directory)).transpose()?;

        raise_descriptor_limit();
        let workspace = Workspace::new()?;
        let store = PrivateStore::create(&workspace.path("store"), modules)?;
        let control = ControlBlock::new()?;
        let shared = workspace.path(SHARED_FOLDER);
        fs::create_dir(&shared).on_file("make", &shared)?;
        let terms = Terms::new(&setup.sandbox, options, directory, workspace.root())?;
        let enclosure = Enclosure::new(Terms {
            stack: setup.stack,
            shared: Some(control.descriptor()),
            ..terms
        })?;
        let mut variables = vec![(STORE_VARIABLE.into(), workspace.path("store").into())];
        variables
            .extend(enclosure.temporary_folder().map(|folder| ("TMPDIR".into(), folder.into())));
        variables
            .extend(setup.counts_work.then(|| (TIMED_VARIABLE.into(), TIME_CONDITIONS.into())));
        let (leader, purpose) = match (&invocation.ctest, program.instrumented) {
            (Some(_), _) => (Leader::Ctest, Purpose::Ctest),
            (None, true) => (Leader::Instrumented, Purpose::Cases),
            (None, false) => (Leader::Script, Purpose::Cases),
        };
        let purpose = if options.scratch { Purpose::Experiments } else { purpose };
        let launch = Launch {
            sanitizers: Sanitizers::new(&program.path, purpose, workspace.path("store/logs")),
            warden: Arc::clone(enclosure.warden()),
            program: if program.instrumented {
                program.path
            } else {
                enclosure.script(&program.path)
            },
            identity: (0, 0),
            name: name.clone(),
            directory: enclosure.directory(directory),
            variables,
            control: control.descriptor(),
            stdin: StandardInput::new()?,
        };
        Ok(Self {
            invocation: invocation.clone(),
            invocation_id: invocation.id(),
            leader,
            oracle,
            driver: Driver::new(
                launch,
                control,
                store,
                options.fork_server && program.instrumented,
                options.scratch,
            ),
            setup: setup.clone(),
            enclosure,
            era: None,
            input_copy: None,
            is_time_up: Box::new(|| false),
            input_path: PathBuf::new(),
            keeps_spelling: !options.scratch,
            workspace,
        })
    }

    pub fn shared_folder(&self) -> PathBuf {
        self.workspace.path(SHARED_FOLDER)
    }

    /// How the latest run knew itself and its input.
    pub fn spellings(&self) -> Spellings {
        let Launch { name, program, directory, .. } = &self.driver.launch;
        let file = program.file_name().unwrap_or_default().as_ref();
        let root = self.workspace.root();
        Spellings::new([name.as_ref(), program, &self.input_path, directory, root, file])
    }

    /// As [`Self::spellings`], for a job that is not run.
    pub fn spellings_for(&mut self, job: &Job) -> Result<Spellings> {
        self.prepare(job, Given::of(job)?.as_ref())?;
        Ok(self.spellings())
    }

    pub fn denials(invocation: &Invocation, setup: &Setup, job: &Job) -> Result<Vec<Denial>> {
        let mut setup = setup.clone();
        setup.options.scratch = true;
        let mut this = Self::new(invocation, Modules::new(), &setup)?;
        let given = Given::of(job)?;
        let arguments = this.prepare(job, given.as_ref())?;
        let warden = Arc::clone(this.enclosure.warden());
        let (execution, refusals) =
            trace(&warden, || this.perform(job, given, &arguments, Way::Spawned));
        let mut denials: BTreeSet<_> =
            refusals.into_iter().filter_map(|it| Denial::of(it, &this.enclosure)).collect();
        if matches!(execution?.record.run.ending, Ending::Killed(libc::SIGKILL | libc::SIGXFSZ)) {
            denials.insert(Denial::Limit);
        }
        Ok(denials.into_iter().collect())
    }

    /// A worker for the same command whose runs leave nothing behind.
    pub fn stand_in(&self) -> Result<Self> {
        let invocation = Invocation { expect: None, oracle: None, ..self.invocation.clone() };
        let stop = self.setup.options.stop.clone();
        let mut setup = Setup::from(Options { scratch: true, stop, ..Options::default() });
        (setup.sandbox.isolation, setup.stack) = (self.setup.sandbox.isolation, self.setup.stack);
        Self::new(&invocation, self.driver.store.modules.clone(), &setup)
    }

    pub fn run(&mut self, job: &Job, way: Way) -> Result<Execution> {
        let given = Given::of(job)?;
        let arguments = self.prepare(job, given.as_ref())?;
        self.perform(job, given, &arguments, way)
    }

    /// Undoes the last run and puts the input in place. Returns the program's arguments.
    fn prepare(&mut self, job: &Job, given: Option<&Given>) -> Result<Vec<OsString>> {
        self.enclosure.tidy()?;
        let arguments = self.deliver(job, given)?;
        let era = Some(self.enclosure.era());
        if mem::replace(&mut self.era, era) != era {
            self.driver.end_servers();
            let launch = &mut self.driver.launch;
            launch.warden = Arc::clone(self.enclosure.warden());
            let program =
                self.enclosure.metadata(&launch.program).on_file("read", &launch.program)?;
            launch.identity = (program.dev(), program.ino());
        }
        Ok(arguments)
    }

    fn perform(
        &mut self,
        job: &Job,
        given: Option<Given>,
        arguments: &[OsString],
        way: Way,
    ) -> Result<Execution> {
        let expected = self.expected_output(job, given.as_ref());
        let output = self.output_limit(expected.as_ref().and_then(|file| file.as_deref().ok()));
        self.driver.control.prepare(job)?;
        let spared = self.driver.late.resident();
        let watch = Watch {
            timeout: job.timeout.unwrap_or(self.invocation.timeout),
            caps_output: self.setup.options.scratch,
            is_overrun: &|| self.enclosure.is_overrun(spared.load(Relaxed)) || (self.is_time_up)(),
            stop: &self.setup.options.stop,
        };

        let mut run = self.new_run(job, given.as_ref());
        let clock = Instant::now();
        let ran =
            self.driver.run((arguments, &self.input_path), &job.case.env, output, way, &watch)?;
        let Some((mut finish, mut evidence)) = ran else { return self.run(job, way) };
        let elapsed = clock.elapsed() + finish.head_start;
        if finish.cut == Some(Cut::Stopped) {
            return Err(Error::Stopped);
        }
        if finish.cut == Some(Cut::Limit) && (self.is_time_up)() {
            finish.cut = Some(Cut::Timeout);
        }
        // One that filled its disk between two looks may have ended for want of room.
        if self.setup.options.scratch
            && (finish.overflowed || elapsed >= TICK && self.enclosure.is_full())
        {
            finish.cut = Some(Cut::Limit);
        }
        let test = self.invocation.ctest.as_ref().map(|_| Selection::of(job.name, job.case));
        let report = test.as_ref().filter(|_| finish.cut.is_none());
        let report = report.map(|it| Report::read(&it.test, &finish.stdout, &finish.stderr));
        let report = report.transpose()?;
        if let Some(report) = &report {
            report.sift(&mut evidence.processes);
            report.sift(&mut evidence.marked);
            finish.stdout = report.output.clone().into();
        }
        self.conclude(&mut run, &mut finish, &mut evidence, job.case)?;
        let mut damage = evidence.damage.take();
        let (mut record, mut marked) = evidence.into_records(run);

        let mut whole = None;
        if let Some(report) = report {
            damage = report.judge(&mut record.run, &mut marked).or(damage);
        }
        let is_whole_test = test.as_ref().is_some_and(|test| test.run_name() == job.name);
        if let Some(named) = worst_named(&marked, job.name).filter(|_| !is_whole_test) {
            whole = Some(mem::replace(&mut record, named.clone()).run);
        } else if let Some(ruling) =
            self.judge(&record.run, &finish, given.as_ref(), expected.transpose()?)?
        {
            record.run.judgement = Some(ruling.judgement);
            // Of a run that recorded nothing, that is the news.
            damage = damage.or(ruling.reason.filter(|_| !record.run.modules.is_empty()));
        }
        if test.is_some() {
            finish.stdout.clear();
        }
        let Finish { stdout, stderr, .. } = finish;
        let forcible = self.driver.control.get().forcible;
        Ok(Execution { record, whole, marked, stdout, stderr, damage, elapsed, forcible })
    }

    /// Gives the run its ending. If that cannot be known, the evidence says why.
    fn conclude(
        &self,
        run: &mut Run,
        finish: &mut Finish,
        evidence: &mut Evidence,
        case: &Case,
    ) -> Result<()> {
        let Launch { sanitizers, directory, .. } = &self.driver.launch;
        let mut listener = mem::take(&mut finish.listener);
        if self.leader == Leader::Ctest {
            listener.hear(&finish.stdout);
        }
        let heard = sanitizers.conclude(listener, &case.env, directory)?;
        let (leader, tools) = (self.leader, sanitizers.tools(&case.env));
        let witnesses = Witnesses { leader, tools, finish, heard, evidence };
        match witnesses.conclude(&self.driver.store.modules) {
            Conclusion::Ended(ending) => run.ending = ending,
            Conclusion::Reported(crash) => {
                (run.ending, run.crash) = (Ending::Sanitizer, Some(crash.into()));
            }
            Conclusion::Unknown(reason) => _ = evidence.damage.get_or_insert(reason),
        }
        if run.leaked() {
            run.replay.iter_mut().for_each(|replay| replay.case.seek_leaks());
        }
        Ok(())
    }

    /// Puts the input where the program will read it, and returns the program's arguments.
    fn deliver(&mut self, job: &Job, given: Option<&Given>) -> Result<Vec<OsString>> {
        let mut arguments = self.invocation.command[1..].to_vec();
        if self.invocation.ctest.is_some() {
            return Ok([arguments, Selection::of(job.name, job.case).arguments()].concat());
        }
        if names_input(&self.invocation.command) {
            let given = given.ok_or_else(|| Error::NoInput(job.name.into()))?;
            let nameless = self.invocation.directory.join(NAMELESS_INPUT);
            let original = given.original.unwrap_or(&nameless);
            let placed = self.enclosure.place_input(original, &given.bytes, given.is_on_disk)?;
            self.input_path = match placed.filter(|_| !(self.keeps_spelling && given.is_on_disk)) {
                Some(path) => path,
                None => self.input_file(job.name, given)?,
            };
            arguments.iter_mut().for_each(|word| *word = substitute(word, &self.input_path));
        } else {
            self.driver.launch.stdin.set(given.map_or(&[], |given| &given.bytes))?;
        }
        arguments.extend_from_slice(&job.case.args);
        Ok(arguments)
    }

    /// A file with the input: the user's own, spelt as they spelt it, or a copy of the same name.
    fn input_file(&mut self, name: &str, given: &Given) -> Result<PathBuf> {
        if let Some(path) = given.original.filter(|_| given.is_on_disk && self.keeps_spelling) {
            let is_spelling =
                !name.starts_with('-') && self.invocation.directory.join(name) == path;
            return Ok(if is_spelling { name.into() } else { path.into() });
        }
        let folder = self.workspace.path("input");
        let name = given.original.and_then(Path::file_name).unwrap_or(NAMELESS_INPUT.as_ref());
        let copy = folder.join(name);
        if self.input_copy.replace(copy.clone()).as_ref() != Some(&copy) {
            scratch::remove(&folder)?;
            fs::create_dir(&folder).on_file("make", &folder)?;
        }
        workspace::replace(&copy, &given.bytes).map(|()| copy)
    }

    /// A made-up input has no right answer.
    fn expected_output(&self, job: &Job, given: Option<&Given>) -> Option<Result<Vec<u8>>> {
        let is_made_up = given.is_some_and(|given| given.is_made_up);
        let folder = self.invocation.expect.as_ref().filter(|_| !is_made_up)?;
        let file = expected_file(folder, job.name, given.and_then(|given| given.original));
        Some(file.and_then(|file| read_file(&file)))
    }

    /// How much of standard output to keep, if it is read at all.
    fn output_limit(&self, expected: Option<&[u8]>) -> Option<usize> {
        let Invocation { expect, oracle, ctest, .. } = &self.invocation;
        let is_judged = expect.is_some() || oracle.is_some() || ctest.is_some();
        let limit = match oracle {
            Some(_) if !self.setup.options.scratch => MAX_ORACLE_OUTPUT_BYTES,
            _ => self.setup.options.limits.output,
        };
        (is_judged || self.setup.options.keep_output)
            .then(|| limit.max(expected.map_or(0, <[u8]>::len)))
    }

    fn new_run(&self, job: &Job, given: Option<&Given>) -> Run {
        let is_made_up = given.is_some_and(|given| given.is_made_up);
        let mut case = Case { input: given.map(|given| given.input.clone()), ..job.case.clone() };
        if self.invocation.ctest.is_some() {
            case.args = Selection::of(job.name, job.case).arguments();
        }
        Run {
            id: RunId::random(),
            name: job.name.into(),
            started: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64),
            ending: Ending::Unfinished,
            judgement: None,
            origin: if is_made_up { Origin::Explored } else { Origin::Suite },
            modules: [].into(),
            crash: None,
            weight: 1,
            replay: Some(Replay { invocation: self.invocation_id, case }),
        }
    }

    /// What the expected output and the oracle say. A run that was cut short is not theirs to judge.
    fn judge(
        &mut self,
        run: &Run,
        finish: &Finish,
        given: Option<&Given>,
        expected: Option<Vec<u8>>,
    ) -> Result<Option<Ruling>> {
        let Invocation { expect, oracle, ctest, .. } = &self.invocation;
        let has_judge = expect.is_some() || oracle.is_some() || ctest.is_some();
        if !has_judge && run.is_test() {
            let Finish { status, stdout, stderr, .. } = finish;
            let verdict = framework_output::judge(run.ending, status.success(), stdout, stderr);
            return Ok(verdict.map(|(judgement, reason)| Ruling { judgement, reason }));
        }
        let status = match run.ending {
            Ending::Exit(status) => status,
            Ending::Signal(signal) => SHELL_SIGNAL_BASE + signal,
            Ending::Sanitizer => finish.status.code().unwrap_or(SHELL_SIGNAL_BASE + libc::SIGABRT),
            _ => return Ok(None),
        };
        let compared = expected.map(|expected| Ruling::of_output(finish, &expected));
        Ok(match (self.ask_oracle(&run.name, finish, given, status)?, compared) {
            (Some(asked), _) if asked.judgement == Judgement::Skipped => Some(asked),
            _ if run.ending.is_crash() => None,
            (_, Some(compared)) if compared.judgement == Judgement::Rejected => Some(compared),
            (asked, compared) => asked.or(compared),
        })
    }

    fn ask_oracle(
        &mut self,
        name: &str,
        finish: &Finish,
        given: Option<&Given>,
        status: i32,
    ) -> Result<Option<Ruling>> {
        let Some(oracle) = self.oracle.clone() else { return Ok(None) };
        if finish.overflowed {
            return Ok(Some(Ruling::skipped("it printed too much to show the oracle".into())));
        }
        let input = given.map_or(Ok("/dev/null".into()), |given| self.input_file(name, given))?;
        let stdout = self.workspace.path("stdout");
        workspace::replace(&stdout, &finish.stdout)?;
        let spared = self.driver.late.resident().load(Relaxed);
        let (is_overrun, stop) = (&|| self.enclosure.is_overrun(spared), &self.setup.options.stop);
        let watch =
            Watch { timeout: self.invocation.timeout, caps_output: false, is_overrun, stop };
        let ruling = oracle.ask([&input, &stdout], status, &self.driver.launch, watch);
        self.driver.sweep();
        ruling.map(Some)
    }
}

/// Of the marked runs with this name, the first that failed, or else the first.
fn worst_named<'a>(marked: &'a [Record], name: &str) -> Option<&'a Record> {
    let named = marked.iter().filter(|mark| mark.run.name == name);
    named.min_by_key(|mark| FailureRule::default().judge(&mark.run) != Outcome::Failing)
}
