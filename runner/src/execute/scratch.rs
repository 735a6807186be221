//! A disposable mirror of the working folder.
//!
//! The mirror has the shape of the whole file system, so `../fixtures/a` resolves as it did. Only
//! the working folder, the folders above it and the input's folder are real; small files and
//! folders inside the working folder are copies, and everything else is a link to the original.
//! The kernel tells us what a run changed, so a run that changes nothing costs one system call.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::workspace::{self, remove, replace};
use crate::Result;
use crate::error::Doing;

const MAX_COPIED_FILE_BYTES: u64 = 4 << 20;
const MAX_COPIED_BYTES: u64 = 32 << 20;
const MAX_COPIED_ENTRIES: usize = 2000;
/// A folder with more entries is taken for data, and linked whole.
const MAX_COPIED_FOLDER_ENTRIES: usize = 256;

enum Entry {
    Folder,
    Copy,
    Link(PathBuf),
}

/// Paths here are the originals', absolute and canonical, unless they are called mirrored.
pub struct Scratch {
    root: PathBuf,
    directory: PathBuf,
    /// Ordered so that a folder is followed by all that it holds.
    entries: BTreeMap<PathBuf, Entry>,
    /// `None` if the user has no inotify instance or watch left; then every run gets a new mirror.
    changes: Option<OwnedFd>,
    watched: HashMap<i32, PathBuf>,
    input: Option<PathBuf>,
    /// The latest input's folder, as it was named and canonical.
    input_folder: Option<(PathBuf, PathBuf)>,
}

impl Scratch {
    pub fn new(root: PathBuf, directory: &Path) -> Result<Self> {
        let mut scratch = Self {
            root,
            directory: directory.canonicalize().on_file("work in", directory)?,
            entries: BTreeMap::new(),
            changes: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok(),
            watched: HashMap::new(),
            input: None,
            input_folder: None,
        };
        scratch.plan_real_folder(&scratch.directory.clone());
        scratch.plan_copies();
        scratch.restore(Path::new("/"))?;
        Ok(scratch)
    }

    /// The mirrored working folder.
    pub fn directory(&self) -> PathBuf {
        self.mirrored(&self.directory)
    }

    /// Undoes what the last run did. Returns whether the working folder itself was replaced.
    pub fn clean(&mut self) -> Result<bool> {
        let mut changed = self.take_changes();
        // The input is written anew before any run that needs it.
        changed.retain(|path| Some(path) != self.input.as_ref());
        let mut restored: Option<&PathBuf> = None;
        for path in &changed {
            if !restored.is_some_and(|folder| path.starts_with(folder)) {
                self.restore(path)?;
                restored = Some(path);
            }
        }
        Ok(changed.iter().any(|path| self.directory.starts_with(path)))
    }

    /// Puts `contents` where the mirror has `original`, and returns the way there from the working
    /// folder. That is the same for every worker, so a program that prints it prints the same.
    pub fn place_input(&mut self, original: &Path, contents: &[u8]) -> Result<PathBuf> {
        let folder = self.real_input_folder(original.parent().unwrap_or(original))?;
        let path = folder.join(original.file_name().unwrap_or(OsStr::new("input")));
        if let Some(earlier) = self.input.replace(path.clone()).filter(|earlier| *earlier != path) {
            self.restore(&earlier)?;
        }
        replace(&self.mirrored(&path), contents)?;
        Ok(way(&self.directory, &path))
    }

    fn real_input_folder(&mut self, named: &Path) -> Result<PathBuf> {
        if let Some((_, folder)) = self.input_folder.as_ref().filter(|(last, _)| last == named) {
            return Ok(folder.clone());
        }
        let folder = canonical(named);
        if let Some(outermost) = self.plan_real_folder(&folder) {
            self.restore(&outermost)?;
        }
        self.input_folder = Some((named.into(), folder.clone()));
        Ok(folder)
    }

    fn mirrored(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Plans `folder` and those above it as real folders of links. Returns the outermost new one.
    fn plan_real_folder(&mut self, folder: &Path) -> Option<PathBuf> {
        let is_real = |path: &&Path| matches!(self.entries.get(*path), Some(Entry::Folder));
        let new: Vec<_> = folder.ancestors().take_while(|path| !is_real(path)).collect();
        for &folder in new.iter().rev() {
            self.plan_links(folder, &list(folder));
        }
        new.last().map(PathBuf::from)
    }

    fn plan_links(&mut self, folder: &Path, contents: &[PathBuf]) {
        self.entries.insert(folder.into(), Entry::Folder);
        for path in contents {
            // The user's own link keeps its target, so that a relative one stays in the mirror.
            let target = fs::read_link(path).unwrap_or_else(|_| path.clone());
            self.entries.insert(path.clone(), Entry::Link(target));
        }
    }

    /// Turns links into copies, nearest the working folder first, while the limits allow.
    fn plan_copies(&mut self) {
        let mut waiting = VecDeque::from(list(&self.directory));
        let (mut bytes, mut entries) = (0, 0);
        while let Some(path) = waiting.pop_front().filter(|_| entries < MAX_COPIED_ENTRIES) {
            let Ok(about) = path.symlink_metadata() else { continue };
            if about.is_dir() {
                let contents = list(&path);
                if contents.len() <= MAX_COPIED_FOLDER_ENTRIES {
                    self.plan_links(&path, &contents);
                    waiting.extend(contents);
                    entries += 1;
                }
            } else if is_small_data(&about) && bytes + about.len() <= MAX_COPIED_BYTES {
                self.entries.insert(path, Entry::Copy);
                (bytes, entries) = (bytes + about.len(), entries + 1);
            }
        }
    }

    /// Makes the mirror of `top`, and of all beneath it, as planned.
    fn restore(&mut self, top: &Path) -> Result<()> {
        remove(&self.mirrored(top).components().collect::<PathBuf>())?;
        let planned = self.entries.range(top.to_owned()..);
        let mut folders = Vec::new();
        for (path, entry) in planned.take_while(|(path, _)| path.starts_with(top)) {
            let mirrored = self.mirrored(path);
            match entry {
                Entry::Folder => fs::create_dir(&mirrored).map(|()| folders.push(path.clone())),
                // What we cannot read, the program must fail to read in the same way.
                Entry::Copy => {
                    fs::copy(path, &mirrored).map(drop).or_else(|_| symlink(path, &mirrored))
                }
                Entry::Link(target) => symlink(target, &mirrored),
            }
            .on_file("make", &mirrored)?;
        }
        folders.into_iter().for_each(|folder| self.watch(folder));
        if self.changes.is_some() {
            // These are our own doing.
            self.take_changes();
        }
        Ok(())
    }

    fn watch(&mut self, folder: PathBuf) {
        let Some(changes) = &self.changes else { return };
        let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        let contents = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
        match inotify::add_watch(changes, self.mirrored(&folder), names | contents) {
            Ok(watch) => drop(self.watched.insert(watch, folder)),
            Err(_) => self.changes = None,
        }
    }

    /// The paths that changed since the last call; the root, if that is not known.
    fn take_changes(&mut self) -> BTreeSet<PathBuf> {
        let Some(changes) = &self.changes else { return BTreeSet::from(["/".into()]) };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(changes, &mut buffer);
        let mut changed = BTreeSet::new();
        while let Ok(event) = events.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                changed.insert("/".into());
            } else if event.events().contains(ReadFlags::IGNORED) {
                self.watched.remove(&event.wd());
            } else if let Some((folder, name)) =
                self.watched.get(&event.wd()).zip(event.file_name())
            {
                changed.insert(folder.join(OsStr::from_bytes(name.to_bytes())));
            }
        }
        changed
    }
}

/// Programs and libraries stay where they are, since they find things relative to themselves.
fn is_small_data(about: &Metadata) -> bool {
    about.is_file()
        && about.len() <= MAX_COPIED_FILE_BYTES
        && about.permissions().mode() & 0o111 == 0
}

/// What a folder holds, sorted, without workers' folders. Nothing, if it cannot be read.
fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_ours = |name: &OsStr| name.as_bytes().starts_with(workspace::PREFIX.as_bytes());
    let mut paths: Vec<_> =
        entries.filter(|entry| !is_ours(&entry.file_name())).map(|entry| entry.path()).collect();
    paths.sort_unstable();
    paths
}

/// An absolute path without links or `..`, even if its end no longer exists.
fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut found = path.parent().map_or_else(|| "/".into(), canonical);
        found.extend(path.file_name());
        found
    })
}

/// The relative path from one canonical folder to a file.
fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| OsStr::new(".."));
    let way: PathBuf = up.chain(to.iter().skip(shared)).collect();
    if way.as_os_str().as_bytes().starts_with(b"-") { Path::new(".").join(way) } else { way }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// A working folder with fixtures in it and beside it, and its mirror.
    fn project() -> (TempDir, Scratch) {
        let folder = TempDir::with_prefix("culprit-test-").unwrap();
        for name in ["work/config", "work/data/table", "beside/shared", "beside/seed.txt"] {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, name).unwrap();
        }
        let scratch = Scratch::new(folder.path().join("mirror"), &folder.path().join("work"));
        (folder, scratch.unwrap())
    }

    fn read(folder: &Path, name: &str) -> String {
        fs::read_to_string(folder.join(name)).unwrap()
    }

    #[test]
    fn what_a_run_changes_is_undone_and_never_reaches_the_original() {
        for notified in [true, false] {
            let (folder, mut scratch) = project();
            scratch.changes = scratch.changes.take().filter(|_| notified);
            let mirror = scratch.directory();
            for _ in 0..2 {
                fs::write(mirror.join("config"), "overwritten").unwrap();
                fs::remove_dir_all(mirror.join("data")).unwrap();
                fs::create_dir_all(mirror.join("new/deep")).unwrap();
                fs::write(mirror.join("../stray"), "").unwrap();
                assert_eq!(read(folder.path(), "work/config"), "work/config");
                assert_eq!(scratch.clean().unwrap(), !notified);
                assert_eq!(read(&mirror, "config"), "work/config");
                assert_eq!(read(&mirror, "data/table"), "work/data/table");
                assert_eq!(read(&mirror, "../beside/shared"), "beside/shared");
                assert_eq!(list(&mirror).len(), 2);
                assert!(!mirror.join("../stray").exists() && !folder.path().join("stray").exists());
            }
        }
    }

    #[test]
    fn a_made_up_input_stands_where_its_original_did() {
        let (folder, mut scratch) = project();
        let mirror = scratch.directory();
        let way = scratch.place_input(&folder.path().join("beside/seed.txt"), b"mutant").unwrap();
        assert_eq!(way, Path::new("../beside/seed.txt"));
        assert_eq!(read(&mirror, "../beside/seed.txt"), "mutant");
        assert_eq!(read(&mirror, "../beside/shared"), "beside/shared");
        assert_eq!(read(folder.path(), "beside/seed.txt"), "beside/seed.txt");

        scratch.clean().unwrap();
        let way = scratch.place_input(&folder.path().join("work/gone/-x"), b"stored").unwrap();
        assert_eq!(fs::read(mirror.join(way)).unwrap(), b"stored");
        assert_eq!(read(&mirror, "../beside/seed.txt"), "beside/seed.txt");
        assert!(!folder.path().join("work/gone").exists());
    }
}
