//! The command that makes a stored run happen again.

use std::path::PathBuf;

use culprit_store::{Input, Run, Snapshot};

use crate::report::value::Reproduction;

pub fn reproduction(run: &Run, snapshot: &Snapshot) -> Option<Reproduction> {
    let replay = run.replay.as_ref()?;
    let invocation = snapshot.invocation(replay.invocation)?;
    let (directory, env) = (invocation.directory.clone(), replay.case.env.clone());
    if let Some(build) = &invocation.ctest {
        let mut command = invocation.command.clone();
        command.extend(["--test-dir".into(), build.into()]);
        command.extend(replay.case.args.iter().cloned());
        // Older stores hold no selection, only the test's name.
        if replay.case.args.is_empty() {
            let name = run.name.replace(['.', '+', '*', '?', '(', ')', '[', ']', '\\', '|'], ".");
            command.extend(["-R".into(), format!("^{name}$").into()]);
        }
        return Some(Reproduction { directory, env, command, stdin: None });
    }
    let input = match &replay.case.input {
        Some(input) => Some(file_with(input, snapshot)?),
        None => None,
    };
    let mut command = invocation.command.clone();
    let mut stdin = input.clone();
    for word in &mut command {
        if let Some((text, path)) =
            word.to_str().filter(|text| text.contains("@@")).zip(input.as_ref())
        {
            let pieces: Vec<_> = text.split("@@").map(std::ffi::OsStr::new).collect();
            *word = pieces.join(path.as_os_str());
            stdin = None;
        }
    }
    command.extend(replay.case.args.iter().cloned());
    Some(Reproduction { directory, env, command, stdin })
}

/// The user's own file if it is unchanged, or else a copy made from the store.
pub fn file_with(input: &Input, snapshot: &Snapshot) -> Option<PathBuf> {
    let copy = || {
        let name = input.path.as_deref().unwrap_or("input".as_ref()).to_string_lossy();
        snapshot.store().save_input(&name, &snapshot.input(input).ok()?).ok()
    };
    input.read_if_intact().and(input.path.clone()).or_else(copy)
}
