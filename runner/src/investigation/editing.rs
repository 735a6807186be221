//! The stage that tries edits of the source.

use culprit_analyzer::Agenda;

use super::context::Context;
use super::event::{Stage, Underway};
use super::impasse::Impasse;
use crate::attempt::Refusal;
use crate::confirm::Session;
use crate::edits::try_edits;
use crate::{Error, Stop};

/// Stores what each bug's edits did, until they are done or told to stop. The less telling ones
/// end with the `patience`. Returns a warning for the report, if none could be tried.
pub(super) fn edit(
    context: &Context,
    session: &mut Session,
    agendas: &[Agenda],
    (stop, patience): (&Stop, &Stop),
) -> Result<Option<String>, Impasse> {
    let Some(recipes) = &context.settings.recipes else { return Ok(None) };
    let agendas: Vec<_> = agendas.iter().filter(|it| !it.edit_sites.is_empty()).collect();
    let stage = Underway::begin(context.observer, Stage::Editing, agendas.len() as u64);
    let (mut obstacle, mut is_tried, modules) = (None, false, &context.settings.setup.modules);
    for agenda in agendas {
        let due = (&agenda.plan, &agenda.edit_sites[..]);
        match try_edits(session, due, (modules, recipes), (stop, patience)) {
            Ok(Some(edits)) => {
                context.store.add_edits(&edits)?;
                is_tried = true;
            }
            Ok(None) => {}
            Err(refusal) => obstacle = obstacle.or(Some(refusal)),
        }
        if stop.is_set() {
            break;
        }
        stage.step();
    }
    let why = match obstacle {
        _ if is_tried || stop.interrupted() => return Ok(None),
        None => return Ok(None),
        Some(Refusal::Runner(Error::Stopped)) => {
            "time ran out; `culprit confirm --budget T` gives it more".into()
        }
        Some(Refusal::CopyDiffers) => {
            "a copy of the program that is built for them does not fail".into()
        }
        Some(Refusal::DoesNotBuild(_)) => "a copy of the program with them does not build".into(),
        Some(refusal) => refusal.to_string(),
    };
    Ok(Some(format!("No guard or other edit of the source was tried: {why}.")))
}
