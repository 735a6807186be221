//! What a run takes of the machine: memory, processes and disk.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustix::fs::{StatVfs, statvfs};
use rustix::process::Pid;

#[derive(Default)]
pub struct Load {
    /// Resident bytes, without mapped files.
    pub memory: u64,
    /// Processes and threads.
    pub tasks: u64,
}

impl Load {
    /// Of a process's descendants. Counting stops past `enough` tasks, since they may be multiplying.
    pub fn under(ancestor: Pid, enough: u64) -> Self {
        let mut load = Self::default();
        let mut waiting = children(&ancestor.to_string());
        while let Some(process) = waiting.pop().filter(|_| load.tasks <= enough) {
            let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
            let number = |name: &str| -> Option<u64> {
                status.split_once(name)?.1.split_whitespace().next()?.parse().ok()
            };
            load.memory +=
                ["\nRssAnon:", "\nRssShmem:"].into_iter().filter_map(number).sum::<u64>() << 10;
            load.tasks += number("\nThreads:").unwrap_or(0);
            waiting.extend(children(&process));
        }
        load
    }
}

fn children(process: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(String::from).collect()
}

/// How many processes and threads the whole machine has.
pub fn all_tasks() -> Option<u64> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    load.split_once('/')?.1.split(' ').next()?.parse().ok()
}

#[derive(Clone, Copy, Default)]
pub struct Space {
    pub bytes: u64,
    pub files: u64,
}

impl Space {
    pub fn used(system: &StatVfs) -> Self {
        let bytes = system.f_blocks.saturating_sub(system.f_bfree) * system.f_frsize;
        Self { bytes, files: system.f_files.saturating_sub(system.f_ffree) }
    }

    fn within(folder: &Path) -> Self {
        let (mut space, mut waiting) = (Self::default(), vec![folder.to_owned()]);
        while let Some(folder) = waiting.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let Ok(about) = entry.metadata() else { continue };
                (space.bytes, space.files) = (space.bytes + about.blocks() * 512, space.files + 1);
                waiting.extend(about.is_dir().then(|| entry.path()));
            }
        }
        space
    }

    pub fn exceeds(self, cap: Self) -> bool {
        self.bytes > cap.bytes || self.files > cap.files
    }

    fn beyond(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(other.bytes),
            files: self.files.saturating_sub(other.files),
        }
    }
}

/// A cap on the growth of a folder that shares its file system with others.
pub struct Quota {
    folder: PathBuf,
    cap: Space,
    initial: Space,
    /// The file system's use, in bytes and files, when the folder was last found to be within the cap.
    level: [AtomicU64; 2],
}

impl Quota {
    /// The cap is lowered to half of what is free.
    pub fn new(folder: &Path, mut cap: Space) -> Self {
        let system = statvfs(folder).ok();
        cap.bytes =
            cap.bytes.min(system.as_ref().map_or(u64::MAX, |it| it.f_bavail * it.f_frsize / 2));
        let used = system.as_ref().map(Space::used).unwrap_or_default();
        let level = [used.bytes, used.files].map(AtomicU64::new);
        Self { folder: folder.into(), cap, initial: Space::within(folder), level }
    }

    /// Adding up the folder is slow, so that waits until the whole file system has grown enough.
    pub fn is_exceeded(&self) -> bool {
        let Ok(used) = statvfs(&self.folder).as_ref().map(Space::used).map_err(drop) else {
            return false;
        };
        let [bytes, files] = &self.level;
        let level = Space {
            bytes: bytes.fetch_min(used.bytes, Relaxed),
            files: files.fetch_min(used.files, Relaxed),
        };
        if !used
            .beyond(level)
            .exceeds(Space { bytes: self.cap.bytes / 4, files: self.cap.files / 4 })
        {
            return false;
        }
        bytes.store(used.bytes, Relaxed);
        files.store(used.files, Relaxed);
        Space::within(&self.folder).beyond(self.initial).exceeds(self.cap)
    }
}
