//! From the user's arguments to clang's. Nothing of the user's is dropped, changed or reordered.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use culprit_format::names::HEADER_SYMBOL;

use crate::kit::Kit;
use crate::request::{Libc, Request, Stage};

/// Probes keep a loop from being vectorized as a pragma asks, enlarge frames, and change the control
/// flow that a profile was recorded for. None of that may fail a build with `-Werror`.
const WARNINGS_OF_OUR_MAKING: [&str; 3] =
    ["-Wno-pass-failed", "-Wno-frame-larger-than", "-Wno-backend-plugin"];

pub struct Additions<'a> {
    pub kit: &'a Kit,
    /// The digest of what the pass will read from the environment.
    pub settings: u64,
    pub ccache_header: Option<PathBuf>,
}

pub fn rewrite(mut arguments: Vec<OsString>, request: &Request, ours: &Additions) -> Vec<OsString> {
    // The runtime goes first, out of reach of `--whole-archive` and the like. Options go last,
    // where they win.
    let mut first = vec![];
    let mut last = ours.preprocessor_flags();
    if request.instruments && request.stage >= Stage::Compile {
        last.extend(ours.instrumenting_flags(request));
    }
    if request.stage == Stage::Link {
        first = ours.runtime(request.libc);
        last.extend(closing_linker_flags(request));
    }
    arguments.splice(request.options_end..request.options_end, without_warnings(last));
    arguments.splice(..0, first);
    arguments
}

/// For a command line that we cannot see. The flags for linking include those for compiling, so
/// that one command can do both.
pub fn standalone_flags(link: bool, ours: &Additions) -> Vec<OsString> {
    let mut flags = ours.preprocessor_flags();
    flags.extend(ours.instrumenting_flags(&Request::default()));
    if link {
        flags.extend(ours.runtime(Libc::Implied));
    }
    without_warnings(flags).collect()
}

impl Additions<'_> {
    fn preprocessor_flags(&self) -> Vec<OsString> {
        // Searched last, so that a project's own copy of culprit.h wins.
        let mut flags =
            vec!["-D__CULPRIT__".into(), joined("-idirafter", self.kit.include_folder())];
        if let Some(header) = &self.ccache_header {
            flags.extend(["-include".into(), header.into()]);
        }
        flags
    }

    fn instrumenting_flags(&self, request: &Request) -> Vec<OsString> {
        let mut flags = vec![joined("-fpass-plugin=", self.kit.plugin())];
        // Predicates get their text from debug information and their ids from its columns.
        // A second `-g` would undo the user's `-g3`.
        flags.extend((!request.wants_variables).then(|| "-g".into()));
        flags.extend(["-gcolumn-info".into(), "-fno-discard-value-names".into()]);
        // Nothing else describes the fields of an `extern` struct. In C++ it costs too much.
        flags.extend((!request.compiles_cxx).then(|| "-fno-eliminate-unused-debug-types".into()));
        // A rebuild replaces the .dwo files, so a stored binary must itself say what was inlined.
        flags.push("-fsplit-dwarf-inlining".into());
        // The pass learns the system's folders from its process's arguments. Only a front end of its
        // own has them all, whichever option, file or default named them.
        flags.push("-fno-integrated-cc1".into());
        flags.extend(WARNINGS_OF_OUR_MAKING.map(OsString::from));
        // Clang ignores this option; a compiler cache behind us hashes it.
        flags.push(format!("-frandom-seed=culprit-{:016x}", self.settings).into());
        flags
    }

    fn runtime(&self, libc: Libc) -> Vec<OsString> {
        let (archive, mut flags) = match libc {
            Libc::Absent => (self.kit.inert_runtime(), vec![]),
            _ => {
                (self.kit.runtime(), Kit::linker_flags().map(|flag| joined("-Wl,", flag)).collect())
            }
        };
        // As a linker argument it is not mistaken for source after a `-x`.
        flags.extend([joined("-Wl,-u,", HEADER_SYMBOL), "-Xlinker".into(), archive.into()]);
        flags
    }
}

fn closing_linker_flags(request: &Request) -> impl Iterator<Item = OsString> {
    // A module is known by its build id.
    let build_id = request.drops_build_id.then_some("-Wl,--build-id");
    // The unwinder is one of the default libraries that the user turned off.
    let unwinder = "-Wl,--start-group,-lgcc_eh,-lgcc,-lc,--end-group";
    let unwinder = (request.libc == Libc::Named).then_some(unwinder);
    let is_implied = request.libc == Libc::Implied;
    let unwinder = unwinder.or((is_implied && request.lacks_unwinder).then_some("-lgcc_eh"));
    // A plain build may do without libm by folding `sqrt(2)`. A configuration probe must not find it.
    let mathematics = "-Wl,--push-state,--as-needed,-lm,--pop-state";
    let mathematics = (is_implied && request.links_probes).then_some(mathematics);
    build_id.into_iter().chain(mathematics).chain(unwinder).map(OsString::from)
}

fn without_warnings(flags: Vec<OsString>) -> impl Iterator<Item = OsString> {
    let start = ["--start-no-unused-arguments".into()];
    start.into_iter().chain(flags).chain(["--end-no-unused-arguments".into()])
}

fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut flag = OsString::from(option);
    flag.push(value);
    flag
}

#[cfg(test)]
mod tests;
