//! Undoes a run's changes to the overlays, without mounting them again.
//!
//! An upper folder may be read while it is mounted, but not changed. So it tells what a run did, and
//! that is undone through the overlay itself. Where that would be slow or is not possible, as after
//! a folder was removed, the sandbox is built anew.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::inotify::WatchFlags;
use rustix::fs::{Mode, OFlags, ResolveFlags, lgetxattr, openat2};

use super::changes::Changes;
use super::layout::Layout;
use super::namespaces::{Blueprint, upper};
use super::paths::through;
use super::policy::Policy;
use super::restored::Restored;
use crate::execute::warden::{Charter, Warden};

/// Building anew is quicker than copying back a larger file, or than checking more files each run.
const MAX_RESTORED_BYTES: u64 = 8 << 20;
const MAX_RESTORED_FILES: usize = 64;
/// Marks a folder that was removed and made again, and so hides what the real one holds.
const OPAQUE: &str = "user.overlay.opaque";

/// Paths here are as the run sees them, which is as they really are.
pub struct Overlay {
    layout: Layout,
    stage: File,
    root: File,
    /// Real folders that are mounted inside, from which nothing may ever be removed.
    real: Vec<PathBuf>,
    changes: Changes,
    /// The upper folders that are as they should be, each with its inode and mode.
    folders: BTreeMap<PathBuf, (u64, u32)>,
    restored: BTreeMap<PathBuf, Restored>,
    /// The file is `None` once a run has moved or removed it.
    input: Option<(PathBuf, Option<File>)>,
}

impl Overlay {
    /// `anchors` are canonical folders that runs are likely to write in, and `opened` those for inputs.
    pub fn build(
        policy: &Policy,
        workspace: &Path,
        anchors: &BTreeSet<PathBuf>,
        opened: &BTreeSet<PathBuf>,
        charter: Charter,
    ) -> io::Result<(Self, Warden)> {
        let anchors: BTreeSet<_> = anchors.union(opened).cloned().collect();
        let layout = Layout::survey(&anchors, &policy.writable)?;
        let above = anchors.iter().flat_map(|anchor| anchor.ancestors());
        let folders = above.map(PathBuf::from).chain(layout.layers.iter().cloned()).collect();
        let blueprint = Blueprint { layout: &layout, policy, workspace, folders: &folders, opened };
        let (warden, stage) = blueprint.build(charter)?;
        let mut overlay = Self {
            layout,
            stage,
            root: open_root(&warden)?,
            real: policy.writable.iter().cloned().chain([workspace.into()]).collect(),
            changes: Changes::new(WatchFlags::empty()),
            folders: BTreeMap::new(),
            restored: BTreeMap::new(),
            input: None,
        };
        for folder in folders {
            let about = overlay.upper(&folder).symlink_metadata()?;
            overlay.keep_folder(folder, about.ino(), about.mode());
        }
        Ok((overlay, warden))
    }

    /// The stage's file system, which holds all that runs write.
    pub fn stage(&self) -> &File {
        &self.stage
    }

    /// A file as runs see it: its device and inode are not the real one's.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        Ok(openat2(&self.root, path, flags, Mode::empty(), ResolveFlags::IN_ROOT)?.into())
    }

    /// Undoes what the last run did. After an error the sandbox must be built anew.
    pub fn tidy(&mut self) -> io::Result<()> {
        let mut changed = self.changes.take().unwrap_or_else(|| {
            let input = self.input.iter().map(|(path, _)| path);
            self.folders.keys().chain(input).cloned().collect()
        });
        for (path, restored) in &mut self.restored {
            if !restored.mend(&self.stage) {
                changed.insert(path.clone());
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        if let Some((_, file)) = self.input.as_mut().filter(|(path, _)| changed.contains(path)) {
            *file = None;
        }
        changed.iter().try_for_each(|path| self.undo(path))?;
        self.forget_own_changes();
        Ok(())
    }

    /// Puts `contents` at `path` until the next call, which may give none.
    pub fn place_input(&mut self, path: &Path, contents: Option<&[u8]>) -> io::Result<()> {
        if let Some((earlier, _)) =
            self.input.take_if(|(earlier, _)| earlier != path || contents.is_none())
        {
            self.undo(&earlier)?;
            self.forget_own_changes();
        }
        let Some(contents) = contents else { return Ok(()) };
        let file = match self.input.take().and_then(|(_, file)| file) {
            Some(file) => file,
            None => {
                self.restored.remove(path);
                let file = File::create_new(self.clear(path)?.1)?;
                self.adopt_folders_above(path)?;
                self.forget_own_changes();
                file
            }
        };
        file.write_all_at(contents, 0)?;
        file.set_len(contents.len() as u64)?;
        self.input = Some((path.into(), Some(file)));
        Ok(())
    }

    fn undo(&mut self, path: &Path) -> io::Result<()> {
        if self.input.as_ref().is_some_and(|(input, _)| input == path) {
            return Ok(());
        }
        let place = self.upper(path);
        let (kept, real) = (self.folders.get(path).copied(), path.symlink_metadata().ok());
        let found = match place.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && kept.is_none() => {
                self.restored.remove(path);
                return Ok(());
            }
            found => found?,
        };
        match (kept, real) {
            (Some((inode, mode)), _) if inode == found.ino() => {
                self.undo_folder(path, &found, mode)
            }
            (None, None) => self.clear(path).map(drop),
            (None, Some(real)) if real.is_dir() && found.is_dir() => {
                if lgetxattr(&place, OPAQUE, &mut [0_u8; 1]).is_ok() {
                    return Err(beyond_undoing());
                }
                self.keep_folder(path.into(), found.ino(), real.mode());
                self.undo_folder(path, &found, real.mode())
            }
            (None, Some(real)) if real.is_file() || real.is_symlink() => self.restore(path, &real),
            _ => Err(beyond_undoing()),
        }
    }

    fn undo_folder(&mut self, path: &Path, found: &Metadata, mode: u32) -> io::Result<()> {
        if found.mode() != mode {
            fs::set_permissions(through(&self.enter(path)?), Permissions::from_mode(mode))?;
        }
        let entries = match fs::read_dir(self.upper(path)) {
            // A folder that may only be passed through has nothing of a run's in it.
            Err(_) if mode & 0o200 == 0 => return Ok(()),
            entries => entries?,
        };
        let names = entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        names.into_iter().try_for_each(|name| self.undo(&path.join(name)))
    }

    fn restore(&mut self, path: &Path, real: &Metadata) -> io::Result<()> {
        if self.restored.get_mut(path).is_some_and(|restored| restored.mend(&self.stage)) {
            return Ok(());
        }
        self.restored.remove(path);
        if real.len() > MAX_RESTORED_BYTES || self.restored.len() >= MAX_RESTORED_FILES {
            return Err(beyond_undoing());
        }
        let (_folder, seen) = self.clear(path)?;
        let restored =
            Restored::make((path, real), &seen, (&self.stage, upper(&self.layout, path)))?;
        self.restored.insert(path.into(), restored);
        Ok(())
    }

    /// Removes what runs see at `path`. Returns a path to there, which holds while the folder is open.
    fn clear(&self, path: &Path) -> io::Result<(OwnedFd, PathBuf)> {
        if self.real.iter().any(|real| real.starts_with(path) || path.starts_with(real)) {
            return Err(beyond_undoing());
        }
        let (parent, name) = path.parent().zip(path.file_name()).ok_or_else(beyond_undoing)?;
        let folder = self.enter(parent)?;
        let seen = through(&folder).join(name);
        match fs::remove_file(&seen) {
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => fs::remove_dir_all(&seen),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }?;
        Ok((folder, seen))
    }

    /// A link that a run left on the way would lead us, who are outside, to the real files.
    fn enter(&self, folder: &Path) -> io::Result<OwnedFd> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let resolve = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        Ok(openat2(&self.root, folder, flags, Mode::empty(), resolve)?)
    }

    /// Watches the folders that the kernel copied up to hold a file of ours.
    fn adopt_folders_above(&mut self, path: &Path) -> io::Result<()> {
        for folder in path.ancestors().skip(1) {
            if self.folders.contains_key(folder) {
                break;
            }
            let about = self.upper(folder).symlink_metadata()?;
            self.keep_folder(folder.into(), about.ino(), about.mode());
        }
        Ok(())
    }

    fn keep_folder(&mut self, folder: PathBuf, inode: u64, mode: u32) {
        // One that we may not read cannot be watched, and a run cannot have written in it.
        if mode & 0o600 != 0 {
            self.changes.watch(&self.upper(&folder), folder.clone());
        }
        self.folders.insert(folder, (inode, mode));
    }

    fn forget_own_changes(&mut self) {
        self.changes.take();
    }

    fn upper(&self, path: &Path) -> PathBuf {
        through(&self.stage).join(upper(&self.layout, path))
    }
}

fn open_root(warden: &Warden) -> io::Result<File> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(format!("/proc/{}/root", warden.id()), flags, Mode::empty())?.into())
}

fn beyond_undoing() -> io::Error {
    io::Error::other("the change cannot be undone in place")
}
