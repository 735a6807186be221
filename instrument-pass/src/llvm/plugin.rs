//! The entry point that clang looks for, and the boundary that panics do not cross.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};

use llvm_sys::core::LLVMGetVersion;
use llvm_sys::prelude::LLVMModuleRef;

use super::{Module, shim};
use crate::error::Error;

const BUILT_FOR: &str = env!("CULPRIT_LLVM_MAJOR");

/// The x86-64 ABI returns a large struct through a hidden first argument. It is spelled out here
/// because the struct's size depends on LLVM's version.
///
/// # Safety
/// `info` must have room for a `PassPluginLibraryInfo`.
#[unsafe(no_mangle)]
unsafe extern "C" fn llvmGetPassPluginInfo(info: *mut c_void) -> *mut c_void {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the pointers are to live integers.
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    if major.to_string() != BUILT_FOR {
        eprintln!(
            "error: culprit was built for clang {BUILT_FOR}, but this is clang {major}; compile \
             with clang-{BUILT_FOR}, or reinstall culprit with LLVM_CONFIG=llvm-config-{major}"
        );
        std::process::exit(1);
    }
    // SAFETY: the caller provides the room, and the versions agree on its size.
    unsafe { shim::culprit_describe_plugin(info, at_pipeline_start, after_optimizing) };
    info
}

/// # Safety
/// `module` must be live and the caller's alone.
unsafe extern "C" fn at_pipeline_start(module: LLVMModuleRef) {
    // SAFETY: the pass manager lends the module for this call.
    run_phase(unsafe { Module::borrow(module) }, crate::instrument);
}

/// # Safety
/// `module` must be live and the caller's alone.
unsafe extern "C" fn after_optimizing(module: LLVMModuleRef) {
    // SAFETY: the pass manager lends the module for this call.
    run_phase(unsafe { Module::borrow(module) }, crate::emit::lower);
}

fn run_phase<'m>(module: Module<'m>, phase: impl FnOnce(&Module<'m>) -> Result<(), Error>) {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| phase(&module)));
    if let Err(error) = outcome.unwrap_or_else(|panic| Err(Error::of_panic(None, &*panic))) {
        module.report_error(&format!("culprit: {error}"));
    }
}
