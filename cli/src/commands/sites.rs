//! `culprit sites`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use culprit_format::sites::{OMISSIONS_SECTION, Omission};
use culprit_report::printable;
use culprit_store::{Modules, SiteIndex};
use object::{Object, ObjectSection, ReadCache};
use serde::Serialize;

use crate::listing::{FormatOption, JSON_VERSION, Listing, warn};

/// List the sites and predicates in an instrumented program or library
#[derive(clap::Args)]
#[command(after_help = "Example:\n  culprit sites ./prog | grep parser.c")]
pub struct Arguments {
    /// An executable or shared library built with `culprit cc`, stripped or not
    program: PathBuf,
    #[command(flatten)]
    format: FormatOption,
}

#[derive(Serialize)]
struct Sites<'a> {
    version: u32,
    sites: Vec<Site<'a>>,
    without_probes: Vec<WithoutProbes>,
}

#[derive(Serialize)]
struct WithoutProbes {
    file: String,
    line: u32,
    function: Option<String>,
    reason: String,
}

#[derive(Serialize)]
struct Site<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    function: &'a str,
    kind: &'static str,
    predicates: Vec<Predicate>,
}

#[derive(Serialize)]
struct Predicate {
    id: String,
    text: String,
}

pub fn execute(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let modules = Modules::of_binary(&arguments.program)?;
    let without_probes = without_probes(&arguments.program)
        .with_context(|| format!("cannot read {}", arguments.program.display()))?;
    if without_probes.is_empty() {
        warn_if_empty(&modules);
    }
    let units = culprit_store::respelt(&modules.units());
    let index = SiteIndex::of(&units);
    let sites = index.sites().iter().map(|at| Site {
        file: &at.file.path,
        line: at.site.position.line,
        column: at.site.position.column,
        function: &at.function.name,
        kind: at.site.kind.name(),
        predicates: (at.site.predicates().iter())
            .map(|it| Predicate { id: it.id.to_string(), text: it.text(at.site) })
            .collect(),
    });
    let listing = Sites { version: JSON_VERSION, sites: sites.collect(), without_probes };
    arguments.format.print(&listing)?;
    warn(&listing.without_probes.iter().map(WithoutProbes::warning).collect::<Vec<_>>());
    Ok(ExitCode::SUCCESS)
}

fn without_probes(program: &Path) -> anyhow::Result<Vec<WithoutProbes>> {
    let contents = ReadCache::new(File::open(program)?);
    let binary = object::File::parse(&contents)?;
    let Some(section) = binary.section_by_name(OMISSIONS_SECTION) else { return Ok(vec![]) };
    let omissions = Omission::decode_all(section.data()?)
        .context("its list of functions without probes is damaged; rebuild it")?;
    let listed =
        |Omission { file, line, function, reason }| WithoutProbes { file, line, function, reason };
    Ok(omissions.into_iter().map(listed).collect())
}

impl WithoutProbes {
    fn warning(&self) -> String {
        let Self { file, line, function, reason } = self;
        match function {
            Some(function) => format!("{file}:{line}: {function} has no probes: {reason}"),
            None => format!("{file} has no probes: {reason}"),
        }
    }
}

/// Warns if there are modules and none of them has a site.
pub fn warn_if_empty(modules: &Modules) {
    const EMPTY: &str = "the program has no sites, as when CULPRIT_ONLY matches nothing or -g0 \
        follows `culprit flags`; correct that and rebuild";
    if !modules.ids().is_empty() && modules.units().values().all(|it| it.sites().next().is_none()) {
        warn(&[EMPTY.into()]);
    }
}

impl Listing for Sites<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        for Site { file, line, column, function, kind, predicates } in &self.sites {
            for Predicate { id, text } in predicates {
                let line = format!("{id}  {kind:<6}  {file}:{line}:{column}  {function}  {text}");
                writeln!(out, "{}", printable(&line))?;
            }
        }
        Ok(())
    }
}
