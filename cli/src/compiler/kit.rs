//! The files that clang needs from us, carried in the binary and unpacked into a per-user cache.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, path};

use anyhow::{Result, bail};
use culprit_runner::attempt::Recipes;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const PLUGIN: &str = "libculprit_pass.so";
const RUNTIME: &str = "libculprit_runtime.a";
const INERT_RUNTIME: &str = "libculprit_inert.a";

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/kit_files.rs"));

/// Named for its contents, so that versions of Culprit never share a file or a ccache entry.
const FOLDER: &str = concat!(env!("CARGO_PKG_VERSION"), "-", env!("CULPRIT_KIT_DIGEST"));

/// What makes ccache see our settings when it stands in front of the wrapper. Its direct mode
/// answers from the source files alone, without starting us; either line turns that mode off, and
/// the header's name then shows in the preprocessed text, which ccache hashes instead.
const CCACHE_HEADER: &[u8] = b"/* __TIME__ */\n#line 1 \"/nonexistent/culprit-settings\"\n";

pub struct Kit {
    pub(crate) folder: PathBuf,
}

impl Kit {
    /// Safe in any number of processes at once, and mends a cache that has lost files.
    pub fn unpack() -> Result<Self> {
        Self::unpack_into(cache_folders())
    }

    /// As [`Kit::unpack`], in a folder whose name survives an unquoted `$(...)`.
    pub fn unpack_for_shell() -> Result<Self> {
        let splits = |byte: &u8| byte.is_ascii_whitespace() || b"*?[$'\"\\#;&()".contains(byte);
        Self::unpack_into(
            cache_folders().filter(|cache| !cache.as_os_str().as_bytes().iter().any(splits)),
        )
    }

    fn unpack_into(caches: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let mut refusals = String::new();
        for cache in caches {
            let kit = Self { folder: cache.join(FOLDER) };
            let unpacked = claim(&cache).and_then(|()| {
                FILES.iter().try_for_each(|(name, bytes)| provide(&kit.folder.join(name), bytes))
            });
            match unpacked {
                Ok(()) => return Ok(kit),
                Err(error) => refusals += &format!("\n  {}: {error}", cache.display()),
            }
        }
        bail!("cannot unpack the plugin; set XDG_CACHE_HOME to a folder you can write{refusals}")
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Beside the kits of all versions, since a program outlives the one that built it.
    pub(crate) fn recipes(&self) -> Recipes {
        Recipes(self.folder.with_file_name("recipes"))
    }

    pub(crate) fn plugin(&self) -> PathBuf {
        self.folder.join(PLUGIN)
    }

    pub(crate) fn runtime(&self) -> PathBuf {
        self.folder.join(RUNTIME)
    }

    pub(crate) fn inert_runtime(&self) -> PathBuf {
        self.folder.join(INERT_RUNTIME)
    }

    pub(crate) fn include_folder(&self) -> PathBuf {
        self.folder.join("include")
    }

    /// What the runtime needs of the linker.
    pub(crate) fn linker_flags() -> impl Iterator<Item = &'static str> {
        include_str!("../../../runtime/link-flags").lines()
    }

    /// A header named for the settings and for the current folder, which site tables record but
    /// ccache ignores unless it sees `-g`.
    pub(crate) fn ccache_header(&self, settings: u64) -> io::Result<PathBuf> {
        let digest = xxh3_64_with_seed(env::current_dir()?.as_os_str().as_bytes(), settings);
        let header = self.folder.join(format!("ccache/{digest:016x}.h"));
        provide(&header, CCACHE_HEADER)?;
        Ok(header)
    }
}

/// Best first.
fn cache_folders() -> impl Iterator<Item = PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let personal = format!("culprit-{}", rustix::process::geteuid().as_raw());
    [
        absolute("XDG_CACHE_HOME").map(|cache| cache.join("culprit")),
        absolute("HOME").filter(|home| home.is_dir()).map(|home| home.join(".cache/culprit")),
        path::absolute(env::temp_dir()).ok().map(|temporary| temporary.join(&personal)),
        Some(Path::new("/tmp").join(&personal)),
    ]
    .into_iter()
    .flatten()
}

/// Clang runs the code in the cache, so nobody else may be able to put any there.
fn claim(cache: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
    let user = rustix::process::geteuid().as_raw();
    let (link, folder) = (fs::symlink_metadata(cache)?, fs::metadata(cache)?);
    if link.uid() != user || folder.uid() != user || folder.mode() & 0o022 != 0 {
        return Err(io::Error::other("another user can write to it"));
    }
    Ok(())
}

/// Makes `path` hold `bytes`. A reader sees the whole file or none.
fn provide(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.len() == bytes.len() as u64) {
        return Ok(());
    }
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
