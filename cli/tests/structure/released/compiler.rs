//! `culprit_compiler` as released.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use culprit_compiler::{Clang, Kit, LLVM_MAJOR, Language, SETTINGS, compile, flags};

const _: &str = LLVM_MAJOR;
const _: [&str; 5] = SETTINGS;
function!(compile: fn(Language, Vec<OsString>) -> anyhow::Result<Infallible>);
function!(flags: fn(bool) -> anyhow::Result<Vec<OsString>>);

traits!(Clang: Send, Sync);
function!(Clang::find: fn() -> anyhow::Result<Clang>);
function!(Clang::path: fn(&Clang) -> &Path);
function!(Clang::command: fn(&Clang) -> Command);
function!(Clang::version: fn(&Clang) -> anyhow::Result<String>);

traits!(Kit: Send, Sync);
function!(Kit::unpack: fn() -> anyhow::Result<Kit>);
function!(Kit::unpack_for_shell: fn() -> anyhow::Result<Kit>);
function!(Kit::folder: fn(&Kit) -> &Path);

variants!(Language { C, Cxx });
traits!(Language: Copy, Eq, Send, Sync);
function!(Language::of_program: fn(&OsStr) -> Option<Language>);
