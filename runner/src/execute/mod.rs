//! Running one job: giving the program its input, watching it, and judging what it did.

mod control;
mod driver;
mod ending;
mod evidence;
mod job;
mod judge;
mod launch;
mod process;
mod scratch;
mod server;
mod watch;
mod workspace;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};
use std::{fs, mem};

use culprit_format::names::{CONTROL_VARIABLE, STORE_VARIABLE};
use culprit_store::{
    Case, Ending, FailureRule, Input, Invocation, InvocationId, Judgement, Modules, Origin,
    Outcome, Record, Replay, Run, RunId,
};

use self::control::ControlBlock;
use self::driver::Driver;
pub(crate) use self::ending::SHELL_SIGNAL_BASE;
use self::ending::{Conclusion, Leader, Witnesses};
use self::evidence::{Evidence, PrivateStore};
pub use self::job::{Execution, Job, Limits, Options};
use self::judge::Ruling;
pub(crate) use self::judge::{Oracle, expected_file};
pub(crate) use self::launch::{INPUT_MARK, names_input};
use self::launch::{Launch, StandardInput, substitute};
use self::process::Finish;
use self::scratch::Scratch;
use self::watch::{Cut, Watch};
use self::workspace::Workspace;
pub(crate) use self::workspace::names_workspace;
use crate::ctest::{Report, Selection};
use crate::error::Doing;
use crate::program::Program;
use crate::sanitizers::{Purpose, Sanitizers};
use crate::user_file::read_file;
use crate::{Error, Result, Stop};

/// A run that prints more than an oracle can be shown is excluded.
const MAX_ORACLE_OUTPUT_BYTES: usize = 256 << 20;
/// The name of an input that came from no file.
const NAMELESS_INPUT: &str = "culprit-input";

/// Runs one command, again and again. Costly to make and cheap to use: keep one for each worker.
pub struct Executor {
    invocation: Invocation,
    invocation_id: InvocationId,
    options: Options,
    leader: Leader,
    oracle: Option<Oracle>,
    driver: Driver,
    scratch: Option<Scratch>,
    /// The copy of an input that was last written outside the scratch folder.
    input_copy: Option<PathBuf>,
    /// Last, so that the programs are gone before their folder is removed.
    workspace: Workspace,
}

/// A job's input.
struct Given<'a> {
    bytes: Cow<'a, [u8]>,
    /// Where the case's own input is, or was.
    original: Option<&'a Path>,
    /// As the run's record will describe it.
    input: Input,
    is_made_up: bool,
    is_on_disk: bool,
}

impl<'a> Given<'a> {
    fn of(job: &Job<'a>) -> Result<Option<Self>> {
        let own = job.case.input.as_ref();
        let original = own.and_then(|input| input.path.as_deref());
        let bytes = match (job.input, original) {
            (Some(bytes), _) => Cow::Borrowed(bytes),
            (None, Some(path)) => Cow::Owned(read_file(path)?),
            (None, None) => return Ok(None),
        };
        let mut input = Input::new(None, &bytes);
        let is_made_up = job.input.is_some() && own.is_none_or(|own| own.digest != input.digest);
        input.path = original.filter(|_| !is_made_up).map(Path::to_owned);
        let is_on_disk = input.path.is_some() && (job.on_disk || job.input.is_none());
        Ok(Some(Self { bytes, original, input, is_made_up, is_on_disk }))
    }
}

impl Executor {
    pub fn new(invocation: &Invocation, modules: Modules, options: Options) -> Result<Self> {
        let Invocation { directory, timeout, .. } = invocation;
        fs::read_dir(directory).on_file("work in", directory)?;
        let name = invocation.command.first().ok_or(Error::NoCommand)?;
        let program = Program::find("the command", name, directory)?;
        let oracle = invocation.oracle.as_ref();
        let oracle = oracle.map(|oracle| Oracle::new(oracle, directory, *timeout)).transpose()?;

        process::raise_descriptor_limit();
        let workspace = Workspace::new()?;
        let store = PrivateStore::create(&workspace.path("store"), modules)?;
        let control = ControlBlock::new()?;
        let is_mirrored = options.scratch && invocation.ctest.is_none();
        let scratch = is_mirrored.then(|| Scratch::new(workspace.path("mirror"), directory));
        let scratch = scratch.transpose()?;
        let (leader, purpose) = match (&invocation.ctest, program.instrumented) {
            (Some(_), _) => (Leader::Ctest, Purpose::Ctest),
            (None, true) => (Leader::Instrumented, Purpose::Cases),
            (None, false) => (Leader::Script, Purpose::Cases),
        };
        let purpose = if options.scratch { Purpose::Experiments } else { purpose };
        let launch = Launch {
            sanitizers: Sanitizers::new(&program.path, purpose, workspace.path("store/logs")),
            program: program.path,
            name: name.clone(),
            directory: scratch.as_ref().map_or_else(|| directory.clone(), Scratch::directory),
            variables: vec![
                (STORE_VARIABLE, workspace.path("store").into()),
                (CONTROL_VARIABLE, control.path().into()),
            ],
            file_size: options.scratch.then_some(options.limits.file_size),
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
            ),
            options,
            scratch,
            input_copy: None,
            workspace,
        })
    }

    pub fn set_stop(&mut self, stop: &Stop) {
        self.options.stop = stop.clone();
    }

    /// Runs the job. If the stop is set meanwhile, the run is ended with [`Error::Stopped`].
    pub fn execute(&mut self, job: &Job) -> Result<Execution> {
        let given = Given::of(job)?;
        if let Some(scratch) = &mut self.scratch
            && scratch.clean()?
        {
            self.driver.end_servers();
        }
        let arguments = self.deliver(job, given.as_ref())?;
        let expected = self.expected_output(job, given.as_ref());
        let output = self.output_limit(expected.as_ref().and_then(|file| file.as_deref().ok()));
        self.driver.control.prepare(job)?;
        let watch = Watch {
            timeout: job.timeout.unwrap_or(self.invocation.timeout),
            memory: self.options.scratch.then_some(self.options.limits.memory),
            stop: &self.options.stop,
        };

        let mut run = self.new_run(job, given.as_ref());
        let clock = Instant::now();
        let (mut finish, mut evidence) =
            self.driver.run(&arguments, &job.case.env, output, &watch)?;
        let elapsed = clock.elapsed();
        if finish.cut == Some(Cut::Stopped) {
            return Err(Error::Stopped);
        }
        if self.options.scratch && finish.overflowed {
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
        self.conclude(&mut run, &mut finish, &mut evidence, &job.case)?;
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
        let (leader, tools) = (self.leader, sanitizers.tools);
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
            let path = match &mut self.scratch {
                Some(scratch) => {
                    let nameless = self.invocation.directory.join(NAMELESS_INPUT);
                    scratch.place_input(given.original.unwrap_or(&nameless), &given.bytes)?
                }
                None => self.input_file(job.name, given)?,
            };
            arguments.iter_mut().for_each(|word| *word = substitute(word, &path));
        } else {
            self.driver.launch.stdin.set(given.map_or(&[], |given| &given.bytes))?;
        }
        arguments.extend_from_slice(&job.case.args);
        Ok(arguments)
    }

    /// A file with the input: the user's own, spelt as they spelt it, or a copy of the same name.
    fn input_file(&mut self, name: &str, given: &Given) -> Result<PathBuf> {
        if let Some(path) = given.original.filter(|_| given.is_on_disk) {
            let is_spelling =
                !name.starts_with('-') && self.invocation.directory.join(name) == path;
            return Ok(if is_spelling { name.into() } else { path.into() });
        }
        let folder = self.workspace.path("input");
        let name = given.original.and_then(Path::file_name).unwrap_or(NAMELESS_INPUT.as_ref());
        let copy = folder.join(name);
        if self.input_copy.replace(copy.clone()).as_ref() != Some(&copy) {
            workspace::remove(&folder)?;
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
            Some(_) if !self.options.scratch => MAX_ORACLE_OUTPUT_BYTES,
            _ => self.options.limits.output,
        };
        (is_judged || self.options.keep_output).then(|| limit.max(expected.map_or(0, <[u8]>::len)))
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
        oracle.ask(&input, &stdout, status, &self.options.stop).map(Some)
    }
}

/// Of the marked runs with this name, the first that failed, or else the first.
fn worst_named<'a>(marked: &'a [Record], name: &str) -> Option<&'a Record> {
    let named = marked.iter().filter(|mark| mark.run.name == name);
    named.min_by_key(|mark| FailureRule::default().judge(&mark.run) != Outcome::Failing)
}
