//! Private copies of the working folder and of what lies near it, for runs without overlays.
//!
//! The mirror has the shape of the whole file system, so `../fixtures/a` resolves as it did.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::inotify::WatchFlags;

use super::changes::Changes;
use super::copies::{Copies, Entry};
use super::paths::under;
use crate::Result;
use crate::error::Doing;
use crate::execute::workspace::replace;
use crate::scratch::remove;

/// Stands for no real folder.
const TEMPORARY_FOLDER: &str = "/culprit-tmp";

/// Paths here are the originals', absolute and canonical, unless they are called mirrored.
pub struct Mirror {
    plan: Copies,
    changes: Changes,
    input: Option<PathBuf>,
    /// How often a folder was made anew. A process that was in one is then in none.
    pub renewals: u64,
    directory: PathBuf,
}

impl Mirror {
    pub fn new(mut plan: Copies, directory: &Path) -> Result<Self> {
        plan.entries.insert(TEMPORARY_FOLDER.into(), Entry::Folder);
        let changes = Changes::new(WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE);
        let mut mirror =
            Self { plan, changes, input: None, renewals: 0, directory: directory.into() };
        mirror.restore(Path::new("/"))?;
        Ok(mirror)
    }

    pub fn root(&self) -> &Path {
        &self.plan.root
    }

    pub fn mirrored(&self, path: &Path) -> PathBuf {
        under(self.root(), path)
    }

    /// The mirrored folder for temporary files.
    pub fn temporary_folder(&self) -> PathBuf {
        self.mirrored(Path::new(TEMPORARY_FOLDER))
    }

    pub fn has_copy(&self, path: &Path) -> bool {
        matches!(self.plan.entries.get(path), Some(Entry::Copy))
    }

    /// Undoes what the last run did.
    pub fn tidy(&mut self) -> Result<()> {
        // A write through a new hard link changes another file too, and no event says which.
        let is_linked = |path: &PathBuf| {
            let about = under(&self.plan.root, path).symlink_metadata();
            about.is_ok_and(|about| about.is_file() && about.nlink() > 1)
        };
        let changed = self.changes.take().filter(|changed| !changed.iter().any(is_linked));
        let mut changed = changed.unwrap_or_else(|| BTreeSet::from(["/".into()]));
        // The input is written anew before any run that needs it.
        changed.retain(|path| Some(path) != self.input.as_ref());
        let mut restored: Option<&PathBuf> = None;
        for path in &changed {
            if !restored.is_some_and(|folder| path.starts_with(folder)) {
                self.restore(path)?;
                restored = Some(path);
            }
        }
        Ok(())
    }

    /// Puts `contents` where the mirror has `path`.
    pub fn place_input(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        let earlier = self.input.replace(path.into());
        if earlier.as_deref() != Some(path) {
            if self.plan.add_input_folder(path.parent().unwrap_or(path)) {
                self.restore(Path::new("/"))?;
            } else if let Some(earlier) = earlier {
                self.restore(&earlier)?;
            }
        }
        replace(&self.mirrored(path), contents)
    }

    /// Makes the mirror of `top`, and of all beneath it, as planned.
    fn restore(&mut self, top: &Path) -> Result<()> {
        remove(&self.mirrored(top))?;
        self.renewals += u64::from(self.directory.starts_with(top));
        let planned = self.plan.entries.range(top.to_owned()..);
        let mut folders = Vec::new();
        for (path, entry) in planned.take_while(|(path, _)| path.starts_with(top)) {
            let mirrored = self.mirrored(path);
            match entry {
                Entry::Folder => fs::create_dir(&mirrored).map(|()| folders.push(path.clone())),
                // What we cannot read, the program could not either.
                Entry::Copy if fs::File::open(path).is_err() => Ok(()),
                Entry::Copy => fs::copy(path, &mirrored).map(drop),
                Entry::Link(target) => symlink(target, &mirrored),
                Entry::Text(text) => fs::write(&mirrored, text),
            }
            .on_file("make", &mirrored)?;
        }
        for folder in folders {
            self.changes.watch(&self.mirrored(&folder), folder);
        }
        // These are our own doing.
        self.changes.take();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::super::paths::list;
    use super::super::policy::Policy;
    use super::*;

    /// A working folder with fixtures in it and beside it, and its mirror.
    fn project(links: bool) -> (TempDir, PathBuf, Mirror) {
        let folder = TempDir::with_prefix("culprit-test-").unwrap();
        let real = folder.path().canonicalize().unwrap().join("a/project");
        for name in ["work/config", "work/data/table", "beside/shared", "beside/seed.txt"] {
            let path = real.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, name).unwrap();
        }
        let work = real.join("work");
        symlink(real.join("beside/shared"), work.join("link")).unwrap();
        let plan = Copies::plan(folder.path().join("mirror"), &work, &Policy::default(), links);
        (folder, real, Mirror::new(plan, &work).unwrap())
    }

    fn read(folder: &Path, name: &str) -> String {
        fs::read_to_string(folder.join(name)).unwrap()
    }

    #[test]
    fn what_a_run_changes_is_undone_and_never_reaches_the_original() {
        for (links, notified) in [(true, true), (false, true), (false, false)] {
            let (_folder, real, mut mirror) = project(links);
            if !notified {
                mirror.changes.give_up();
            }
            let work = mirror.mirrored(&real.join("work"));
            for _ in 0..2 {
                fs::write(work.join("config"), "overwritten").unwrap();
                fs::write(work.join("link"), "overwritten").unwrap();
                fs::remove_dir_all(work.join("data")).unwrap();
                fs::create_dir_all(work.join("new/deep")).unwrap();
                fs::write(work.join("../stray"), "").unwrap();
                assert_eq!(read(&real, "work/config"), "work/config");
                assert_eq!(read(&real, "beside/shared"), "beside/shared");
                let before = mirror.renewals;
                mirror.tidy().unwrap();
                assert_eq!(mirror.renewals > before, !notified);
                assert_eq!(read(&work, "config"), "work/config");
                assert_eq!(read(&work, "data/table"), "work/data/table");
                assert_eq!(read(&work, "link"), "beside/shared");
                assert_eq!(list(&work).len(), 3);
                assert!(!work.join("../stray").exists() && !real.join("stray").exists());
            }
        }
    }

    #[test]
    fn a_made_up_input_stands_where_its_original_did() {
        let (_folder, real, mut mirror) = project(true);
        let copy = mirror.mirrored(&real);
        mirror.place_input(&real.join("beside/seed.txt"), b"mutant").unwrap();
        assert_eq!(read(&copy, "beside/seed.txt"), "mutant");
        assert_eq!(read(&real, "beside/seed.txt"), "beside/seed.txt");

        mirror.tidy().unwrap();
        mirror.place_input(&real.join("work/gone/-x"), b"stored").unwrap();
        assert_eq!(read(&copy, "work/gone/-x"), "stored");
        assert_eq!(read(&copy, "beside/seed.txt"), "beside/seed.txt");
        assert!(!real.join("work/gone").exists());
    }
}
