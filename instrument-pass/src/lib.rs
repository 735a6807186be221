//! The clang plugin that puts Culprit's probes into C code.
//!
//! It runs twice. At the start of the pipeline, where the IR still mirrors the source, `plan`
//! chooses the sites and builds their table, and `emit` marks each with a call that the optimizer
//! cannot see through. At the end, `emit::lower` turns those calls into code.

mod dictionary;
mod emit;
mod error;
mod files;
mod flow;
mod idioms;
mod libc;
mod llvm;
mod plan;
mod selection;
mod settings;
mod sites;
mod source;
mod steps;

use error::Error;
use llvm::Module;
use settings::Settings;

fn instrument(module: &Module) -> Result<(), Error> {
    // Bitcode that is compiled again has its probes already.
    if emit::has_table(module) {
        return Ok(());
    }
    let settings = Settings::from_environment()?;
    let Some(main_file) = module.main_file() else { return Ok(()) };
    let plan = plan::plan(module, main_file, &settings)?;
    if settings.line_tables_only {
        module.keep_only_line_tables();
    }
    emit::instrument(module, &plan, settings.default_store.as_deref())
}
