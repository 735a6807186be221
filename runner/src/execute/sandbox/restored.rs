//! A file in an upper layer that has the real one's contents again.

use std::fs::{self, File, FileTimes, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, fchown, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, statat};

/// A program often rewrites the same small file in every run, so such a one is kept open.
const MAX_HELD_BYTES: u64 = 64 << 10;

pub struct Restored {
    /// Relative to the stage.
    place: PathBuf,
    stamp: Stamp,
    held: Option<Held>,
}

struct Held {
    file: File,
    contents: Vec<u8>,
    times: FileTimes,
}

/// No event tells of a write, so this is compared after every run.
#[derive(PartialEq)]
struct Stamp {
    /// The inode, mode, links and owners.
    identity: [u64; 5],
    /// When it was written, and changed.
    times: [(i64, u64); 2],
}

impl Restored {
    /// Copies the `real` file or link to where runs have `seen` it, which the stage has at `place`.
    pub fn make(
        (real, about): (&Path, &Metadata),
        seen: &Path,
        (stage, place): (&File, PathBuf),
    ) -> io::Result<Self> {
        let mut held = None;
        if about.is_symlink() {
            symlink(fs::read_link(real)?, seen)?;
        } else {
            let (file, contents) = (File::create_new(seen)?, fs::read(real)?);
            // Only root can have changed another's file, and only root can give it back.
            let _ = fchown(&file, Some(about.uid()), Some(about.gid()));
            file.set_permissions(about.permissions())?;
            let copy =
                Held { file, contents, times: FileTimes::new().set_modified(about.modified()?) };
            copy.rewrite()?;
            // A file that is open for writing cannot be executed.
            held = (about.len() <= MAX_HELD_BYTES && about.mode() & 0o111 == 0).then_some(copy);
        }
        Ok(Self { stamp: Stamp::of(stage, &place)?, place, held })
    }

    /// Whether it is as it was made, or could be written so again without being replaced.
    pub fn mend(&mut self, stage: &File) -> bool {
        let Ok(now) = Stamp::of(stage, &self.place) else { return false };
        if now == self.stamp {
            return true;
        }
        let Some(held) = self.held.as_ref().filter(|_| now.identity == self.stamp.identity) else {
            return false;
        };
        let mended = held.rewrite().and_then(|()| Stamp::of(stage, &self.place));
        mended.map(|stamp| self.stamp = stamp).is_ok()
    }
}

impl Held {
    fn rewrite(&self) -> io::Result<()> {
        self.file.write_all_at(&self.contents, 0)?;
        self.file.set_len(self.contents.len() as u64)?;
        self.file.set_times(self.times)
    }
}

impl Stamp {
    fn of(stage: &File, place: &Path) -> io::Result<Self> {
        let it = statat(stage, place, AtFlags::SYMLINK_NOFOLLOW)?;
        Ok(Self {
            identity: [
                it.st_ino,
                it.st_mode.into(),
                it.st_nlink,
                it.st_uid.into(),
                it.st_gid.into(),
            ],
            times: [(it.st_mtime, it.st_mtime_nsec), (it.st_ctime, it.st_ctime_nsec)],
        })
    }
}
