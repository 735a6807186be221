//! Notes how each file is made, so that `culprit try` can make a changed copy of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use culprit_runner::attempt::{Recipe, Recipes};

use crate::request::{Request, Stage};
use crate::response;
use crate::settings::SETTINGS;

/// Besides our own settings, these change what clang reads.
const SEARCH_PATHS: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];

/// `command` is about to carry out `request`.
pub fn record(command: &Command, request: &Request, recipes: &Recipes) -> io::Result<()> {
    let links = request.stage == Stage::Link;
    // A link without sources may get probes through `-l`. A configuration test always has a source.
    let is_ours = request.instruments || links && request.sources.is_empty();
    if request.stage < Stage::Compile || !is_ours {
        return Ok(());
    }
    let words = |paths: &[PathBuf]| paths.iter().map(OsString::from).collect();
    let inherited =
        SETTINGS.iter().chain(&SEARCH_PATHS).map(|name| (name.into(), env::var_os(name)));
    let own = command.get_envs().map(|(name, value)| (name.into(), value.map(OsString::from)));
    let mut recipe = Recipe::default();
    (recipe.compiler, recipe.directory) =
        (command.get_program().into(), env::current_dir()?.into());
    (recipe.variables, recipe.links) = (inherited.chain(own).collect(), links);
    (recipe.sources, recipe.objects) = (words(&request.sources), words(&request.objects));
    recipe.arguments = response::expanded(command.get_args());
    let extension = if request.makes_assembly { "s" } else { "o" };
    let object = |source: &PathBuf| Some(Path::new(source.file_name()?).with_extension(extension));
    let outputs = match &request.output {
        Some(output) => vec![output.clone()],
        None if links => vec!["a.out".into()],
        None => request.sources.iter().filter_map(object).collect(),
    };
    outputs.into_iter().try_for_each(|output| {
        recipe.output = output.into();
        recipes.add(&recipe)
    })
}
