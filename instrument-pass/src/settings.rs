//! What the user asked for, read from the environment so that plain clang obeys it too.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use culprit_format::names::DEBUG_INFO_VARIABLE;
use culprit_format::sites::{Kind, Profile};

use crate::selection::{List, Selection};

pub struct Settings {
    pub profile: Profile,
    pub kinds: Vec<Kind>,
    pub selection: Selection,
    pub default_store: Option<OsString>,
    /// The user asked for no debug information, so only line tables are to be left.
    pub line_tables_only: bool,
}

impl Settings {
    /// An error names the variable and the remedy.
    pub fn from_environment() -> Result<Self, String> {
        Ok(Self {
            profile: text("CULPRIT_PROFILE").map_or(Ok(Profile::Full), |name| profile(&name))?,
            kinds: text("CULPRIT_KINDS").map_or(Ok(Kind::ALL.to_vec()), |names| kinds(&names))?,
            selection: Selection { only: list("CULPRIT_ONLY")?, skip: list("CULPRIT_SKIP")? },
            default_store: variable("CULPRIT_DEFAULT_STORE"),
            line_tables_only: text(DEBUG_INFO_VARIABLE).is_some_and(|level| level == "lines"),
        })
    }
}

/// An empty variable counts as unset, as it does for make.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn text(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().trim().to_ascii_lowercase())
}

fn profile(name: &str) -> Result<Profile, String> {
    match name {
        "full" => Ok(Profile::Full),
        "light" => Ok(Profile::Light),
        _ => Err(format!("CULPRIT_PROFILE is {name:?}; set it to full or light")),
    }
}

fn kinds(names: &str) -> Result<Vec<Kind>, String> {
    let kind = |name: &str| {
        Kind::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            let known = Kind::ALL.map(Kind::name).join(", ");
            format!("CULPRIT_KINDS has the unknown kind {name:?}; choose from {known}")
        })
    };
    names.split([',', ' ']).filter(|name| !name.is_empty()).map(kind).collect()
}

fn list(name: &str) -> Result<Option<List>, String> {
    let read = |path: OsString| List::read(Path::new(&path));
    variable(name).map(read).transpose().map_err(|problem| format!("{name}: {problem}"))
}
