//! The command that stops a failing run at the line to look at.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use culprit_analyzer::report::{Reproduction, Specimen};
use culprit_store::Location;

use crate::answer::Answer;
use crate::breakpoint::{self, Breakpoint};
use crate::context::Context;
use crate::shell::{self, Command};
use crate::tokens;

/// The line may be in a library that is not loaded yet.
const PENDING: &str = "set breakpoint pending on";
const FOLLOW_CHILDREN: [&str; 2] = ["set detach-on-fork off", "set schedule-multiple on"];
/// gdb stops whenever a child exits.
const GO_ON: &str = "python while not gdb.selected_thread() and gdb.inferiors()[0].pid: \
                     gdb.execute(\"inferior 1\"); gdb.execute(\"continue\")";
/// Programs that run the one under test as a child.
const STARTERS: [&str; 10] =
    ["sh", "bash", "dash", "zsh", "make", "cmake", "ctest", "timeout", "perl", "python3"];

pub struct Debugging {
    /// Where it stops, in one short line.
    pub caption: String,
    pub command: Command,
}

struct Stop<'a> {
    place: String,
    instructions: Vec<String>,
    specimen: Option<&'a Specimen>,
}

pub fn debugging(answer: &Answer, context: &Context) -> Option<Debugging> {
    let line = &answer.headline()?.location;
    let Stop { place, instructions, specimen } = at_traced_visit(answer, line, context)
        .unwrap_or_else(|| at_condition(answer, line, context));
    let launch = specimen.and_then(|it| it.launch.as_ref().or(it.reproduction.as_ref()));
    let command = match launch.or(answer.bug.example.reproduction.as_ref()) {
        Some(launch) => in_gdb(launch, instructions, &context.directory),
        None => vec![format!("(gdb) {}", instructions[0])],
    };
    Some(Debugging { caption: format!("In a `-g -O0` build, this stops {place}:"), command })
}

fn at_traced_visit<'a>(
    answer: &Answer<'a>,
    line: &Location,
    context: &Context,
) -> Option<Stop<'a>> {
    let visit = answer.headline_step()?.visit;
    let specimen =
        answer.account.specimens.traced.as_ref().filter(|it| it.reproduction.is_some())?;
    // The trace counts a loop's turns, but gdb stops on its header only as it starts.
    let code = tokens::split(context.sources.line(line).unwrap_or_default());
    if visit > 1 && code.iter().any(|token| token.is_any(&["for", "while"])) {
        return None;
    }
    let skip = (visit > 1).then(|| format!("ignore $bpnum {}", visit - 1));
    Some(Stop {
        place: format!("at the chain's visit to line {}", line.line),
        instructions: [breakpoint::at(&line.file, line.line)].into_iter().chain(skip).collect(),
        specimen: Some(specimen),
    })
}

fn at_condition<'a>(answer: &Answer<'a>, line: &Location, context: &Context) -> Stop<'a> {
    let condition = answer.condition_at(line);
    let exact = condition.map(|it| Breakpoint::new(it, context.sources.text(&line.file)));
    let (place, instruction) = match exact.filter(|breakpoint| breakpoint.is_exact) {
        Some(Breakpoint { instruction, .. }) => {
            (format!("once line {}'s condition holds", line.line), instruction)
        }
        None => (
            format!("whenever it comes to line {}", line.line),
            breakpoint::at(&line.file, line.line),
        ),
    };
    Stop {
        place,
        instructions: vec![instruction],
        specimen: answer.account.specimens.smallest.as_ref(),
    }
}

fn in_gdb(launch: &Reproduction, stop: Vec<String>, here: &Path) -> Command {
    let mut launch = launch.clone();
    let program = Path::new(launch.command.first().map_or("".as_ref(), |it| it.as_os_str()));
    let is_script = program.components().count() > 1 && is_script(&launch.directory.join(program));
    let has_children =
        is_script || program.file_name().is_some_and(|name| STARTERS.iter().any(|it| name == *it));
    if is_script {
        // gdb loads only executables.
        launch.command.insert(0, "env".into());
    }
    let settings =
        [PENDING].into_iter().chain(FOLLOW_CHILDREN.into_iter().filter(|_| has_children));
    let before: Vec<_> = settings.map(String::from).chain(stop).collect();
    shell::debug(&launch, here, &before, has_children.then_some(GO_ON))
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    // The path comes from a store, and may name a pipe.
    path.is_file()
        && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
        && start == *b"#!"
}
