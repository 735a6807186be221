//! What `verify` found, as text and as JSON.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;

use culprit_report::printable;
use culprit_runner::{Checked, Replayer, Standing};
use culprit_store::{Ending, Judgement, Origin, Run, Store, signal_name};
use serde::Serialize;

use crate::listing::{JSON_VERSION, Listing};

#[derive(Serialize)]
pub struct Findings {
    version: u32,
    fixed: Vec<Entry>,
    still_failing: Vec<Entry>,
    newly_failing: Vec<Entry>,
    changed: Vec<Entry>,
    unsure: Vec<Entry>,
    skipped: Vec<Entry>,
    still_passing: usize,
    /// Whether every case ran the very build that was stored.
    unchanged: bool,
    warnings: Vec<String>,
    /// How many cases the text lists under each heading.
    #[serde(skip)]
    top: usize,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    made_up: bool,
    /// How it failed, when it was stored and now.
    was: Option<String>,
    now: Option<String>,
    reason: Option<String>,
    tries: u32,
    failures: u32,
    #[serde(flatten)]
    case: Option<Case>,
}

/// What it takes to run a case by hand.
#[derive(Serialize)]
struct Case {
    input: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
}

impl Findings {
    /// Only the first `top` of each list get their cases, since a made-up input must be saved.
    pub fn of(
        checked: &[Checked],
        top: usize,
        warnings: Vec<String>,
        replayer: &Replayer,
        store: &Store,
    ) -> anyhow::Result<Self> {
        let with = |standing| checked.iter().filter(move |case| case.standing == standing);
        let list = |standing| -> anyhow::Result<Vec<Entry>> {
            let mut cases: Vec<_> = with(standing).collect();
            cases.sort_by_key(|case| listing_order(case.before));
            let entry = |(place, checked): (usize, &Checked)| {
                let case = (place < top).then(|| Case::of(checked.before, replayer, store));
                Ok(Entry::of(checked, case.transpose()?))
            };
            cases.into_iter().enumerate().map(entry).collect()
        };
        Ok(Self {
            version: JSON_VERSION,
            fixed: list(Standing::Fixed)?,
            still_failing: list(Standing::StillFailing)?,
            newly_failing: list(Standing::NewlyFailing)?,
            changed: list(Standing::Changed)?,
            unsure: list(Standing::Unsure)?,
            skipped: list(Standing::Skipped)?,
            still_passing: with(Standing::StillPassing).count(),
            unchanged: is_unchanged(checked),
            warnings,
            top,
        })
    }
}

/// A CTest test that runs no instrumented program says nothing either way.
pub fn is_unchanged(checked: &[Checked]) -> bool {
    let is_silent = |it: &Checked| it.before.modules.is_empty() && it.after.modules.is_empty();
    checked.iter().any(|it| it.is_same_build)
        && checked.iter().all(|it| it.is_same_build || is_silent(it))
}

/// The user's own cases by name, then made-up ones, smallest first.
fn listing_order(run: &Run) -> (Option<u64>, &str) {
    let is_made_up = run.origin == Origin::Explored;
    (is_made_up.then(|| run.input().map_or(0, |input| input.length)), &run.name)
}

impl Entry {
    fn of(checked: &Checked, case: Option<Case>) -> Self {
        let Checked { before, after, reason_before, reason_after, tries, failures, .. } = checked;
        let reasons = [&checked.remark, if *failures == 0 { reason_after } else { &None }];
        let reasons: Vec<_> = reasons.into_iter().flatten().map(String::as_str).collect();
        Self {
            name: after.name.clone(),
            made_up: before.origin == Origin::Explored,
            was: checked.failed_before.then(|| failure(before, reason_before)),
            now: (*failures > 0).then(|| failure(after, reason_after)),
            reason: (!reasons.is_empty()).then(|| reasons.join("; ")),
            tries: *tries,
            failures: *failures,
            case,
        }
    }

    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let was = self.was.as_ref().map(|was| format!("was {was}"));
        let mut lines = self.now.clone().or(was).into_iter().chain(self.reason.clone());
        let first = lines.next().unwrap_or_else(|| "it no longer runs".into());
        writeln!(out, "  {}: {}", printable(&self.name), printable(&first))?;
        let details = self.case.iter().flat_map(|case| case.lines(&self.name));
        lines.chain(details).try_for_each(|line| writeln!(out, "    {}", printable(&line)))
    }
}

impl Case {
    fn of(run: &Run, replayer: &Replayer, store: &Store) -> anyhow::Result<Self> {
        let named = replayer.case(run)?;
        let own = named.case.input.as_ref().and_then(|input| input.path.as_deref());
        let input = match (&named.input, own.filter(|_| named.on_disk)) {
            (_, Some(path)) => Some(path.into()),
            (Some(bytes), None) => {
                let name = own.and_then(Path::file_name).unwrap_or("input".as_ref());
                Some(store.save_input(&name.to_string_lossy(), bytes)?)
            }
            (None, None) => None,
        };
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        // A CTest test's arguments only say its name again.
        let is_ctest = replayer.invocation(run)?.ctest.is_some();
        Ok(Self {
            input: input.map(|path| text(path.as_os_str())),
            args: named.case.args.iter().filter(|_| !is_ctest).map(|word| text(word)).collect(),
            env: named.case.env.iter().map(|(name, value)| (text(name), text(value))).collect(),
        })
    }

    /// What the case's `name` does not say.
    fn lines(&self, name: &str) -> Vec<String> {
        let quote = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
        let input = self.input.iter().filter(|path| !Path::new(path).ends_with(name));
        let mut lines: Vec<_> = input.map(|path| format!("input: {}", quote(path))).collect();
        if !self.args.is_empty() {
            lines.push(format!(
                "args: {}",
                self.args.iter().map(quote).collect::<Vec<_>>().join(" ")
            ));
        }
        lines.extend(self.env.iter().map(|(name, value)| format!("env: {name}={}", quote(value))));
        lines
    }
}

fn failure(run: &Run, reason: &Option<String>) -> String {
    if let Some(crash) = &run.crash {
        let place =
            crash.location().map(|at| format!(" at {}:{} in {}", at.file, at.line, at.function));
        return format!("{}{}", crash.kind, place.unwrap_or_default());
    }
    match (run.ending, reason) {
        (Ending::Timeout, _) => "timed out".into(),
        (Ending::Signal(signal) | Ending::Killed(signal), _) => signal_name(signal),
        (Ending::Sanitizer, _) => "a sanitizer's report".into(),
        (_, Some(reason)) if run.judgement == Some(Judgement::Rejected) => {
            format!("a wrong result ({reason})")
        }
        _ if run.judgement == Some(Judgement::Rejected) => "a wrong result".into(),
        (Ending::Exit(status), _) => format!("exit status {status}"),
        (Ending::Marked { .. }, _) => "marked as failed".into(),
        (Ending::Unfinished, Some(reason)) => reason.clone(),
        (Ending::Unfinished, None) => "unfinished".into(),
    }
}

impl Listing for Findings {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let always = [
            ("Fixed", &self.fixed),
            ("Still failing", &self.still_failing),
            ("Newly failing", &self.newly_failing),
        ];
        let if_any =
            [("Changed", &self.changed), ("Unsure", &self.unsure), ("Skipped", &self.skipped)];
        let has_entries = |(_, entries): &&(&str, &Vec<Entry>)| !entries.is_empty();
        for (heading, entries) in always.iter().chain(&if_any).filter(has_entries) {
            writeln!(out, "{heading} ({}):", entries.len())?;
            entries.iter().take(self.top).try_for_each(|entry| entry.write_text(out))?;
            if entries.len() > self.top {
                writeln!(out, "  and {} more (--top 0 lists all)", entries.len() - self.top)?;
            }
            writeln!(out)?;
        }
        let count = |(heading, entries): &(&str, &Vec<Entry>)| {
            format!("{} {}", entries.len(), heading.to_lowercase())
        };
        let mut counts: Vec<_> = always.iter().map(count).collect();
        counts.push(format!("{} still passing", self.still_passing));
        counts.extend(if_any.iter().filter(has_entries).map(count));
        writeln!(out, "{}.", counts.join(", "))
    }
}
