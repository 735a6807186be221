//! The stage that tries edits of the source.

use std::thread;
use std::time::Duration;

use culprit_analyzer::Agenda;

use super::context::Context;
use super::event::{Stage, Underway};
use super::impasse::Impasse;
use crate::attempt::Refusal;
use crate::confirm::Session;
use crate::edits::Proposal;
use crate::{Error, Stop};

/// How often the compiling is looked in on.
const TICK: Duration = Duration::from_millis(10);

/// When edits must be over, and when the less telling ones must.
pub(super) struct Deadlines {
    pub stop: Stop,
    pub patience: Stop,
}

/// Does what comes `before`, and then stores what each bug's edits did. The first bug's are compiled
/// meanwhile if there is a core to spare. Nothing goes on past the `end`. Returns a warning for the
/// report, if none could be tried.
pub(super) fn edit(
    context: &Context,
    session: &mut Session,
    (agendas, end): (&[Agenda], &Stop),
    before: impl FnOnce(&mut Session) -> Result<Deadlines, Impasse>,
) -> Result<Option<String>, Impasse> {
    let mut agendas = agendas.iter().filter(|it| !it.edit_sites.is_empty()).peekable();
    let (Some(recipes), modules) = (&context.settings.recipes, &context.settings.setup.modules)
    else {
        return before(session).map(|_| None);
    };
    let count = agendas.clone().count() as u64;
    let ahead = agendas.peek().filter(|_| session.workers() > 1);
    let ahead = ahead.and_then(|agenda| {
        let _checking = Underway::begin(context.observer, Stage::Forcing, 1);
        // What goes wrong in this is met again in its turn.
        Proposal::new(session, agenda, modules, end).ok()?
    });
    let halt = Stop::new();
    let (deadlines, mut compiled) = thread::scope(|scope| {
        let compiling =
            ahead.as_ref().map(|it| scope.spawn(|| it.compile((modules, recipes), &halt)));
        let begun = before(session)
            .map(|it| (it, Underway::begin(context.observer, Stage::Editing, count)));
        while compiling.as_ref().is_some_and(|it| !it.is_finished())
            && begun.as_ref().is_ok_and(|(deadlines, _)| !deadlines.stop.is_set())
        {
            thread::sleep(TICK);
        }
        halt.set();
        (begun, compiling.map(|it| it.join().expect("compiling does not panic")))
    });
    let (Deadlines { stop, patience }, stage) = deadlines?;

    let mut try_one = |agenda| {
        if let Some(edited) = compiled.take() {
            return edited?.try_all(session, (&stop, &patience)).map(Some);
        }
        let Some(proposal) = Proposal::new(session, agenda, modules, &stop)? else {
            return Ok(None);
        };
        proposal.compile((modules, recipes), &stop)?.try_all(session, (&stop, &patience)).map(Some)
    };
    let (mut obstacle, mut is_tried) = (None, false);
    for agenda in agendas {
        match try_one(agenda) {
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
