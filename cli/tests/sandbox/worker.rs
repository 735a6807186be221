//! What the tests of single runs share.

use std::fs;

use culprit_runner::{Execution, Executor, Isolation, Job, Setup, Suite, Target};
use culprit_store::{Case, Ending, Modules};

use crate::support::{Project, text};

pub const KINDS: [Isolation; 3] = [Isolation::Namespaces, Isolation::Landlock, Isolation::Copies];
/// Those in which the kernel refuses what the copies do not catch.
pub const GUARDED: [Isolation; 2] = [Isolation::Namespaces, Isolation::Landlock];

/// A project with `./agent`.
pub fn agent(flags: &str) -> Project {
    let project = Project::new();
    project.copy("cli/tests/sandbox/agent.c");
    project.run(&format!("cc -w {flags} agent.c -o agent"));
    project
}

/// How many processes are running the project's agent.
pub fn living_agents(project: &Project) -> usize {
    let agent = project.path("agent").canonicalize().unwrap();
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes.filter(|it| fs::read_link(it.path().join("exe")).is_ok_and(|it| it == agent)).count()
}

/// Runs the agent in a sandbox.
pub struct Worker(pub Executor);

impl Worker {
    pub fn new(project: &Project, kind: Isolation, adjust: impl FnOnce(&mut Setup)) -> Self {
        let (command, directory) = (vec!["./agent".into()], Some(project.root().into()));
        let suite = Suite::new(&Target { command, directory, ..Target::default() }).unwrap();
        let mut setup = Setup::default();
        (setup.options.scratch, setup.sandbox.isolation) = (true, Some(kind));
        adjust(&mut setup);
        let mut worker =
            Self(Executor::with_setup(&suite.invocation, Modules::new(), &setup).unwrap());
        // These get past the check of the fork server, which would run a test's orders again.
        (0..4).for_each(|_| assert!(worker.run("").recorded()));
        worker
    }

    pub fn run(&mut self, orders: &str) -> Execution {
        let case = Case::default();
        self.0
            .execute(&Job { input: Some(orders.as_bytes()), ..Job::new("orders", &case) })
            .unwrap()
    }

    pub fn ending(&mut self, orders: &str) -> Ending {
        self.run(orders).record.run.ending
    }

    pub fn succeeds(&mut self, orders: &str) -> bool {
        self.ending(orders) == Ending::Exit(0)
    }

    /// What a shell command prints. It must succeed.
    #[track_caller]
    pub fn shell(&mut self, command: &str) -> String {
        let execution = self.run(&format!("shell {command}"));
        assert_eq!(
            execution.record.run.ending,
            Ending::Exit(0),
            "{command}: {}",
            text(&execution.stderr)
        );
        text(&execution.stdout)
    }
}
