//! `culprit doctor`: tries each link of the chain for real, and says how to mend the broken one.

mod sandbox;
mod trial;

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fmt};

use anstyle::AnsiColor;
use anyhow::{Context, Result, ensure};
use culprit_compiler::{Clang, Kit, SETTINGS};
use rustix::fs::Mode;

use super::run::sandbox::KindOption;
use crate::options::StoreOption;
use trial::Trial;

const EXAMPLES: &str = "\
Examples:
  culprit doctor
  culprit doctor --store /var/lib/app/runs ./server";

/// Check the toolchain by building, running and ranking a small program
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A program that records nothing, to look for the reason (it is not run)
    program: Option<PathBuf>,
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    kind: KindOption,
}

pub fn execute(arguments: Arguments) -> Result<ExitCode> {
    let mut checklist = Checklist::default();
    let has_clang = checklist.require("clang", clang())?;
    let has_kit = checklist.require("plugin", kit())?;
    if let Some(settings) = settings() {
        checklist.line(Mark::Note, "settings", settings)?;
    }
    if has_clang && has_kit {
        let trial = Trial::new()?;
        if checklist.require("compile", trial.compile())? {
            checklist.require("diagnose", trial.rank())?;
            checklist.require("store", trial.record_in(&arguments.store.path()))?;
            checklist.advise("sanitizers", trial.sanitize())?;
        }
        if let Some(program) = &arguments.program {
            let recording = privileges(program).and_then(|()| trial.count_sites(program));
            if checklist.require("program", recording)? {
                checklist.advise("functions", trial.omissions(program))?;
            }
        }
    }
    checklist.advise("sandbox", sandbox::check(arguments.kind.sandbox))?;
    checklist.advise("wrappers", wrappers())?;
    ensure!(checklist.failed.is_empty(), "these checks failed: {}", checklist.failed.join(", "));
    Ok(ExitCode::SUCCESS)
}

fn clang() -> Result<String> {
    let clang = Clang::find()?;
    Ok(format!("{} is version {}", clang.path().display(), clang.version()?))
}

fn kit() -> Result<String> {
    Ok(format!("unpacked in {}", Kit::unpack()?.folder().display()))
}

/// A variable left over from an earlier build is a common reason for missing sites.
fn settings() -> Option<String> {
    let set = |name| Some(format!("{name}={}", env::var_os(name)?.display()));
    let settings: Vec<_> = SETTINGS.into_iter().filter_map(set).collect();
    (!settings.is_empty()).then(|| settings.join(" "))
}

fn privileges(program: &Path) -> Result<()> {
    let name = program.display();
    let file = fs::metadata(program).with_context(|| format!("cannot read {name}"))?;
    ensure!(
        !Mode::from_raw_mode(file.mode()).intersects(Mode::SUID | Mode::SGID),
        "{name} is setuid or setgid, and records nothing when that gives it privileges, since its \
         caller could choose where it writes; run a copy without those bits"
    );
    Ok(())
}

fn wrappers() -> Result<String> {
    let path = env::var_os("PATH").unwrap_or_default();
    let find = |name| env::split_paths(&path).map(|bin| bin.join(name)).find(|file| file.exists());
    let cc = find("culprit-cc").with_context(|| {
        let own = env::current_exe().unwrap_or_default();
        format!("culprit-cc is not on the PATH; add {}", own.parent().unwrap_or(&own).display())
    })?;
    find("culprit-c++").with_context(|| {
        let link = cc.with_file_name("culprit-c++");
        let link = link.to_string_lossy();
        let link = shlex::try_quote(&link).unwrap_or_default();
        format!("for C++ files use CXX='culprit c++', or run: ln -s culprit-cc {link}")
    })?;
    Ok("culprit-cc and culprit-c++ are on the PATH".to_owned())
}

#[derive(Default)]
struct Checklist {
    failed: Vec<&'static str>,
}

enum Mark {
    Good,
    Note,
    Failed,
}

impl Checklist {
    /// Prints a check that must pass, and returns whether it did.
    fn require(&mut self, name: &'static str, result: Result<String>) -> Result<bool> {
        let passed = result.is_ok();
        self.failed.extend((!passed).then_some(name));
        self.outcome(name, result, Mark::Failed)?;
        Ok(passed)
    }

    /// Prints a check of something that not everyone needs.
    fn advise(&self, name: &str, result: Result<String>) -> Result<()> {
        self.outcome(name, result, Mark::Note)
    }

    fn outcome(&self, name: &str, result: Result<String>, on_error: Mark) -> Result<()> {
        match result {
            Ok(finding) => self.line(Mark::Good, name, finding),
            Err(error) => self.line(on_error, name, format_args!("{error:#}")),
        }
    }

    fn line(&self, mark: Mark, name: &str, finding: impl fmt::Display) -> Result<()> {
        let (word, colour) = match mark {
            Mark::Good => ("ok", AnsiColor::Green),
            Mark::Note => ("note", AnsiColor::Yellow),
            Mark::Failed => ("FAILED", AnsiColor::Red),
        };
        let style = colour.on_default().bold();
        let finding = finding.to_string().replace('\n', &format!("\n{:18}", ""));
        Ok(writeln!(anstream::stdout(), "{style}{word:6}{style:#} {name:10} {finding}")?)
    }
}
