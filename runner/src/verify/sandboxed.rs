//! Made-up failures that may pass only because the sandbox keeps them from the fault.
//!
//! The store does not say what they were allowed when they failed.

use culprit_store::{Ending, Invocation, Origin};

use super::checked::{Checked, Standing};
use crate::{Denial, Error, Executor, Isolation, Replayer, Result, Setup};

const REMEDY: &str =
    "if it was stored under `--no-sandbox` or an `--allow-` flag, verify with that";

/// Takes back `Fixed` from a made-up case that was denied something, or that exits with an error
/// which none of the user's own fixed cases has.
pub fn doubt_fixes(checked: &mut [Checked], replayer: &Replayer, setup: &Setup) -> Result<()> {
    if setup.sandbox.chosen() == Isolation::Off {
        return Ok(());
    }
    let is_fixed = |case: &Checked| case.standing == Standing::Fixed;
    let is_made_up = |case: &Checked| case.before.origin == Origin::Explored;
    let own = checked.iter().filter(|case| is_fixed(case) && !is_made_up(case));
    let own_endings: Vec<Ending> = own.map(|case| case.after.ending).collect();
    // Tracing is slow, so one case stands for all of its command that end alike.
    let mut traced: Vec<(Invocation, Ending, Option<Denial>)> = Vec::new();
    for case in checked.iter_mut().filter(|case| is_fixed(case) && is_made_up(case)) {
        let (invocation, ending) = (replayer.invocation(case.before)?, case.after.ending);
        let known = traced.iter().position(|it| it.0 == invocation && it.1 == ending);
        let place = match known {
            Some(place) => place,
            None => {
                let named = replayer.case(case.before)?;
                let denial = match Executor::denials(&invocation, setup, &named.job()) {
                    Ok(denials) => denials.into_iter().next(),
                    Err(Error::Stopped) => return Err(Error::Stopped),
                    // Where tracing is forbidden, the status is the only sign.
                    Err(_) => None,
                };
                traced.push((invocation, ending, denial));
                traced.len() - 1
            }
        };
        let doubt = match (&traced[place].2, ending) {
            (Some(denial), _) => {
                case.is_broken = matches!(ending, Ending::Exit(1..));
                format!("it passed, but the sandbox denied it, or a case like it, {denial}")
            }
            (None, Ending::Exit(status @ 1..)) if !own_endings.contains(&ending) => {
                format!("it passed, but with exit status {status} in the sandbox")
            }
            (None, _) => continue,
        };
        case.standing = Standing::Unsure;
        case.remark = Some(format!("{doubt}; {REMEDY}"));
    }
    Ok(())
}
