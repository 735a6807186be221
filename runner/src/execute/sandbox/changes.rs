//! Has the kernel say what a run changed, so that one that changes nothing costs one system call.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

pub struct Changes {
    /// `None` if the user has no inotify instance or watch left.
    events: Option<OwnedFd>,
    wanted: WatchFlags,
    watched: HashMap<i32, PathBuf>,
}

impl Changes {
    /// Notices names and attributes, and what `also` adds.
    pub fn new(also: WatchFlags) -> Self {
        let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        Self { events, wanted: names | WatchFlags::ATTRIB | also, watched: HashMap::new() }
    }

    /// Watches the folder at `place`, which stands for `original`.
    pub fn watch(&mut self, place: &Path, original: PathBuf) {
        let Some(events) = &self.events else { return };
        match inotify::add_watch(events, place, self.wanted) {
            Ok(watch) => drop(self.watched.insert(watch, original)),
            Err(_) => self.give_up(),
        }
    }

    pub fn give_up(&mut self) {
        self.events = None;
    }

    /// The originals of what changed since the last call, each folder before what it holds. `None`
    /// if that is not known.
    pub fn take(&mut self) -> Option<BTreeSet<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(self.events.as_ref()?, &mut buffer);
        let (mut changed, mut overflowed) = (BTreeSet::new(), false);
        while let Ok(event) = events.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                overflowed = true;
            } else if event.events().contains(ReadFlags::IGNORED) {
                self.watched.remove(&event.wd());
            } else if let Some(mut path) = self.watched.get(&event.wd()).cloned() {
                path.extend(event.file_name().map(|name| OsStr::from_bytes(name.to_bytes())));
                changed.insert(path);
            }
        }
        (!overflowed).then_some(changed)
    }
}
