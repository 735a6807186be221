//! What a libFuzzer harness needs in order to run the cases, and not to start fuzzing.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use culprit_store::Input;

use crate::NamedCase;

/// How libFuzzer's name for an input that hung begins.
const HANG_PREFIX: &[u8] = b"timeout-";
const TIMEOUT_FLAG: &str = "-timeout=";
/// For starting up, and for printing the stack of a hang.
const REPORTING_TIME: Duration = Duration::from_secs(5);

/// Gives a listed case an empty input if it has neither `stdin` nor a file among its arguments.
pub fn complete(case: &mut NamedCase, command: &[OsString]) {
    let is_flag = |word: &OsString| word.as_bytes().starts_with(b"-");
    if case.input.is_none() && command[1..].iter().chain(&case.case.args).all(is_flag) {
        case.case.input = Some(Input::new(None, &[]));
        case.input = Some(Vec::new());
    }
}

pub fn is_hang(input: &Path) -> bool {
    input.file_name().map(OsStr::as_bytes).is_some_and(|name| name.starts_with(HANG_PREFIX))
}

/// Has libFuzzer itself end a run after `limit`, which makes a hang a finding with a stack.
pub fn report_hangs(command: &mut Vec<OsString>, limit: Duration) {
    if own_limit(command).is_none() {
        command.insert(1, format!("{TIMEOUT_FLAG}{}", limit.as_secs_f64().ceil()).into());
    }
}

/// How long to wait so that libFuzzer reports a hang before we end it, if it is to report any.
/// It is not if the user `asked` us for a shorter limit than libFuzzer's.
pub fn patience(command: &[OsString], asked: Option<Duration>) -> Option<Duration> {
    let longest = asked.map_or(f64::INFINITY, |asked| asked.as_secs_f64().ceil());
    let is_reached = |&seconds: &u32| seconds > 0 && f64::from(seconds) <= longest;
    let seconds = u64::from(own_limit(command).filter(is_reached)?);
    // It looks at the clock only this often.
    let interval = seconds / 2 + 1;
    Some(Duration::from_secs(seconds + interval) + REPORTING_TIME)
}

fn own_limit(command: &[OsString]) -> Option<u32> {
    command.iter().rev().find_map(|word| word.to_str()?.strip_prefix(TIMEOUT_FLAG)?.parse().ok())
}
