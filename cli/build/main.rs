//! Builds the plugin and the runtime, for the binaries to carry: `cargo install` keeps nothing else.

#[path = "../../instrument-pass/llvm_install.rs"]
mod llvm_install;
mod nested;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xxhash_rust::xxh3::Xxh3;

use llvm_install::LlvmInstall;
use nested::Cargo;

/// Everything that goes into the carried files, relative to the workspace.
const SOURCES: &[&str] =
    &["Cargo.lock", "Cargo.toml", "format", "instrument-pass", "runtime", "cli/build/inert.c"];

fn main() -> Result<()> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").context("no package folder")?);
    let workspace = package.parent().context("the package is outside its workspace")?;
    let out = PathBuf::from(env::var_os("OUT_DIR").context("no output folder")?);
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }

    let LlvmInstall { major, clang, .. } = LlvmInstall::find().map_err(anyhow::Error::msg)?;
    println!("cargo::rustc-env=CULPRIT_LLVM_MAJOR={major}");
    println!("cargo::rustc-env=CULPRIT_BUILT_CLANG={}", clang.display());

    let cargo = Cargo::new(workspace, &out)?;
    let runtime_object = out.join("runtime.o");
    run(Command::new(workspace.join("runtime/prelink.sh"))
        .arg(cargo.build_runtime()?)
        .arg(&runtime_object))?;

    let inert_object = out.join("inert.o");
    run(Command::new(&clang)
        .args(["-c", "-Os", "-fPIC", "-ffreestanding", "-fvisibility=hidden", "-o"])
        .arg(&inert_object)
        .arg(package.join("build/inert.c")))?;

    // The nested target folder is shared with builds of other profiles, which may replace it.
    let plugin = out.join("libculprit_pass.so");
    fs::copy(cargo.build_plugin()?, &plugin)?;

    let mut carried = BTreeMap::from([
        ("libculprit_pass.so".to_owned(), plugin),
        ("libculprit_runtime.a".to_owned(), archive(&runtime_object)?),
        ("libculprit_inert.a".to_owned(), archive(&inert_object)?),
    ]);
    for header in fs::read_dir(workspace.join("runtime/include"))? {
        let header = header?;
        carried.insert(format!("include/{}", header.file_name().display()), header.path());
    }
    embed(&carried, &out)
}

/// Writes the table of names and contents that `kit.rs` includes, and gives it their digest.
fn embed(files: &BTreeMap<String, PathBuf>, out: &Path) -> Result<()> {
    let mut table = String::new();
    let mut digest = Xxh3::new();
    for (name, path) in files {
        table += &format!("({name:?}, include_bytes!({path:?})),");
        digest.update(&fs::read(path)?);
    }
    println!("cargo::rustc-env=CULPRIT_KIT_DIGEST={:016x}", digest.digest());
    Ok(fs::write(out.join("kit_files.rs"), format!("&[{table}]"))?)
}

/// An archive, unlike an object, may be named twice on a link line.
fn archive(object: &Path) -> Result<PathBuf> {
    let archive = object.with_extension("a");
    run(Command::new("ar").arg("rcsD").arg(&archive).arg(object))?;
    Ok(archive)
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
