//! `--since`: asks git which lines have changed.

mod git;
mod macros;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, bail};
use culprit_analyzer::ChangedLines;

use self::git::{SOURCES, git};
use crate::listing::warn;

/// These overrule whatever the user's configuration does to a patch.
const PATCH: [&str; 13] = [
    "diff",
    "--unified=0",
    "--inter-hunk-context=0",
    "--find-renames",
    "--ignore-space-at-eol",
    "--submodule=diff",
    "--ignore-submodules=untracked",
    "--no-relative",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

#[derive(clap::Args)]
pub struct SinceOption {
    /// Mark and favour the lines in which this folder's git working tree differs from a revision
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
}

impl SinceOption {
    /// `None` if the option was not given.
    pub fn changes(&self) -> anyhow::Result<Option<ChangedLines>> {
        let Some(revision) = &self.since else { return Ok(None) };
        let root = git(Path::new("."), &["rev-parse", "--show-toplevel"])
            .context("--since needs git, and must be given in the working tree of the source")?;
        let root = Path::new(OsStr::from_bytes(root.strip_suffix(b"\n").unwrap_or(&root)));
        let commit = format!("{revision}^{{commit}}");
        let Ok(commit) = git(root, &["rev-parse", "--verify", "--end-of-options", &commit]) else {
            bail!("{root:?} has no revision {revision:?}; give --since a commit, branch or tag");
        };
        let commit = String::from_utf8_lossy(&commit);
        let patch = git(root, &[&PATCH[..], &[commit.trim(), "--"]].concat())?;
        let mut changes = ChangedLines::from_patch(revision, root, &patch);

        let untracked = ["ls-files", "-z", "--others", "--exclude-standard", "--"];
        for name in git(root, &[&untracked[..], &SOURCES].concat())?.split(|byte| *byte == 0) {
            let name = Path::new(OsStr::from_bytes(name));
            if let Some(Ok(text)) = root.join(name).is_file().then(|| fs::read(root.join(name))) {
                changes.add_file(name, text.split_inclusive(|byte| *byte == b'\n').count() as u32);
            }
        }
        macros::mark_uses(&mut changes, root);
        if changes.is_empty() {
            warn(&[format!("no line has changed since {revision:?}; give an earlier revision")]);
        }
        Ok(Some(changes))
    }
}
