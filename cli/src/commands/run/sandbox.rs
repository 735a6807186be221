//! The options that say what made-up inputs and forced runs may touch.

use std::path::PathBuf;

use culprit_runner::{Isolation, Policy};

#[derive(clap::Args)]
#[command(next_help_heading = "The sandbox, for made-up inputs and forced runs")]
pub struct SandboxOptions {
    #[command(flatten)]
    allowances: Allowances,

    /// Run them in the real folder, free to change or delete whatever you can
    #[arg(long)]
    no_sandbox: bool,
}

/// The options that leave the sandbox on.
#[derive(clap::Args)]
pub struct Allowances {
    /// Let them really write in this folder; may be repeated
    #[arg(long, value_name = "DIR", value_parser = existing)]
    allow_write: Vec<PathBuf>,

    /// Let them use the network
    #[arg(long)]
    allow_network: bool,

    #[command(flatten)]
    kind: KindOption,
}

#[derive(clap::Args)]
pub struct KindOption {
    /// The kind of sandbox [default: the first that works here]
    #[arg(long, value_name = "KIND", env = "CULPRIT_SANDBOX", hide_env_values = true)]
    pub sandbox: Option<Kind>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    Namespaces,
    Landlock,
    Copies,
}

impl Kind {
    pub fn isolation(self) -> Isolation {
        match self {
            Self::Namespaces => Isolation::Namespaces,
            Self::Landlock => Isolation::Landlock,
            Self::Copies => Isolation::Copies,
        }
    }
}

impl SandboxOptions {
    pub fn policy(&self) -> Policy {
        let mut policy = self.allowances.policy();
        if self.no_sandbox {
            policy.isolation = Some(Isolation::Off);
        }
        policy
    }
}

impl Allowances {
    pub fn policy(&self) -> Policy {
        let mut policy = Policy::default();
        (policy.writable, policy.network) = (self.allow_write.clone(), self.allow_network);
        policy.isolation = self.kind.sandbox.map(Kind::isolation);
        policy
    }
}

fn existing(text: &str) -> Result<PathBuf, String> {
    std::fs::canonicalize(text).map_err(|error| format!("{}; make the folder first", error.kind()))
}
