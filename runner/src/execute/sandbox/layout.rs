//! Which folders become overlays, so that together they look like the whole file system.
//!
//! Without privileges, a folder with a mount beneath it cannot be overlaid. Such folders are rebuilt
//! as a *skeleton*, and each of their subfolders that has no mount beneath it becomes a *layer*. The
//! skeleton is itself the first layer.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};

use super::paths::list;

/// The devices that keep nothing.
pub const HARMLESS_DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
/// Past so many bytes, the files that lie directly in the skeleton's folders are read-only.
const MAX_COPIED_BYTES: u64 = 8 << 20;

pub enum Bone {
    Folder,
    Link(PathBuf),
    Copy,
    /// An empty file to mount the real one on.
    Placeholder,
}

#[derive(Default)]
pub struct Layout {
    /// Each folder before what it holds.
    pub skeleton: Vec<(PathBuf, Bone)>,
    /// The top of each layer, from `/`.
    pub layers: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    copied_bytes: u64,
}

impl Layout {
    /// The `anchors` are canonical folders that a run is likely to write in.
    pub fn survey(anchors: &BTreeSet<PathBuf>, writable: &[PathBuf]) -> io::Result<Self> {
        let mut layout = Self { layers: vec!["/".into()], ..Self::default() };
        layout.rebuild(Path::new("/"), &mount_points()?, anchors);
        for device in writable.iter().filter(|path| path.starts_with("/dev")) {
            let bone = if device.is_dir() { Bone::Folder } else { Bone::Placeholder };
            layout.skeleton.push((device.clone(), bone));
        }
        Ok(layout)
    }

    /// The number of the layer that has `path`.
    pub fn layer_of(&self, path: &Path) -> usize {
        self.layers.iter().rposition(|top| path.starts_with(top)).unwrap_or(0)
    }

    fn rebuild(&mut self, folder: &Path, mounts: &BTreeSet<PathBuf>, anchors: &BTreeSet<PathBuf>) {
        // A folder may let us pass through it, and yet not list it.
        let known = mounts.iter().chain(anchors).filter_map(|path| path.strip_prefix(folder).ok());
        let known = known.filter_map(|rest| Some(folder.join(rest.iter().next()?)));
        for path in known.chain(list(folder)).collect::<BTreeSet<_>>() {
            self.add(path, mounts, anchors);
        }
    }

    fn add(&mut self, path: PathBuf, mounts: &BTreeSet<PathBuf>, anchors: &BTreeSet<PathBuf>) {
        let Ok(about) = path.symlink_metadata() else { return };
        if let Ok(target) = fs::read_link(&path) {
            return self.skeleton.push((path, Bone::Link(target)));
        } else if about.is_file() {
            return self.add_file(path, &about);
        } else if !about.is_dir() {
            // A socket, a pipe or a device leads to something that is not ours.
            return;
        }
        self.skeleton.push((path.clone(), Bone::Folder));
        let is_beneath = |other: &PathBuf| other.starts_with(&path);
        if path == Path::new("/proc") || access(&path, Access::EXEC_OK).is_err() {
            // It stays empty.
        } else if path == Path::new("/sys") {
            self.read_only.push(path);
        } else if path == Path::new("/dev") {
            self.add_devices();
            self.add("/dev/shm".into(), mounts, anchors);
        } else if mounts.iter().any(|mount| is_beneath(mount) && *mount != path) {
            self.rebuild(&path, mounts, anchors);
        } else if is_read_only(&path) && !anchors.iter().any(is_beneath) {
            self.read_only.push(path);
        } else {
            self.layers.push(path);
        }
    }

    fn add_file(&mut self, path: PathBuf, about: &Metadata) {
        let is_changeable = access(&path, Access::READ_OK | Access::WRITE_OK).is_ok();
        if is_changeable && self.copied_bytes + about.len() <= MAX_COPIED_BYTES {
            self.copied_bytes += about.len();
            self.skeleton.push((path, Bone::Copy));
        } else {
            self.add_read_only_file(path);
        }
    }

    fn add_read_only_file(&mut self, path: PathBuf) {
        self.read_only.push(path.clone());
        self.skeleton.push((path, Bone::Placeholder));
    }

    /// A device on a read-only mount can be written to, but its mode cannot be changed.
    fn add_devices(&mut self) {
        for device in HARMLESS_DEVICES {
            self.add_read_only_file(device.into());
        }
        let links = DEVICE_LINKS.map(|(path, target)| (path.into(), Bone::Link(target.into())));
        self.skeleton.extend(links);
        self.skeleton.push(("/dev/pts".into(), Bone::Folder));
    }
}

fn is_read_only(path: &Path) -> bool {
    statvfs(path).is_ok_and(|about| about.f_flag.contains(StatVfsMountFlags::RDONLY))
}

fn mount_points() -> io::Result<BTreeSet<PathBuf>> {
    let table = fs::read("/proc/self/mounts")?;
    let lines = table.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(|line| line.split(|&byte| byte == b' ').nth(1)).map(unescaped).collect())
}

/// The kernel writes a space, a tab, a newline or a backslash as `\` and three octal digits.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        bytes.extend_from_slice(rest);
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_may_have_spaces() {
        assert_eq!(unescaped(br"/media/My\040Disk\134x"), Path::new(r"/media/My Disk\x"));
    }
}
