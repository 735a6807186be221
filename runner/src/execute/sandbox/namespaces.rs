//! Puts a warden in namespaces of its own, with a [`Layout`] for its root.
//!
//! All is built on the *stage*, a file system in memory that only those namespaces have. It holds
//! the skeleton and each layer's upper folder, where the kernel puts whatever a run changes.

use std::collections::BTreeSet;
use std::ffi::{CString, OsStr};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::access;
use rustix::process::{Pid, getegid, geteuid};

use super::layout::{Bone, Layout};
use super::paths::{through, under};
use super::policy::Policy;
use crate::execute::warden::{Access, Charter, Step, Warden};

/// The stage's folders.
const SKELETON: &str = "skeleton";
const ROOT: &str = "root";
/// Where root could change the whole machine, with no capability at all.
const KERNEL_SETTINGS: [&str; 7] = ["sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi"];

pub struct Blueprint<'a> {
    pub layout: &'a Layout,
    pub policy: &'a Policy,
    /// The worker's folder, which is the real one inside too.
    pub workspace: &'a Path,
    /// Folders to make in the upper layers beforehand, each with those above it. The kernel cannot
    /// copy up one that another user owns, such as `/var/tmp`.
    pub folders: &'a BTreeSet<PathBuf>,
    /// Those of them that we must be able to put an input in, whatever the real one allows.
    pub opened: &'a BTreeSet<PathBuf>,
}

/// Where an upper layer has `path`, relative to the stage.
pub fn upper(layout: &Layout, path: &Path) -> PathBuf {
    let layer = layout.layer_of(path);
    let rest = path.strip_prefix(&layout.layers[layer]).into_iter().flatten();
    [OsStr::new(&format!("upper-{layer}"))].into_iter().chain(rest).collect()
}

impl Blueprint<'_> {
    /// Returns the warden, which performs the charter's own steps last, and the stage.
    pub fn build(&self, mut charter: Charter) -> io::Result<(Warden, File)> {
        let stage_path = self.workspace.join("stage");
        fs::create_dir_all(&stage_path)?;
        let network = if self.policy.network { 0 } else { libc::CLONE_NEWNET };
        charter.namespaces = libc::CLONE_NEWUSER
            | libc::CLONE_NEWNS
            | libc::CLONE_NEWPID
            | libc::CLONE_NEWIPC
            | network;
        charter.steps.splice(..0, self.steps(&stage_path));

        let (mut is_mapped, mut stage) = (false, None);
        let warden = Warden::new(&charter, |warden| {
            if !std::mem::replace(&mut is_mapped, true) {
                return map_users(warden)
                    .map_err(|cause| io::Error::other(format!("mapping users: {cause}")));
            }
            self.furnish(&through(stage.insert(File::open(format!("/proc/{warden}/cwd"))?)))
        })?;
        Ok((warden, stage.expect("the steps pause twice")))
    }

    fn steps(&self, stage: &Path) -> Vec<Step> {
        // The watch kills a run at the cap. This is for what one writes between two looks.
        let size =
            format!("size={},nr_inodes={}", self.policy.disk.saturating_mul(2), 2 * Policy::FILES);
        let mut steps = vec![
            Step::Pause,
            Step::PrivateMounts,
            Step::Mount { kind: c"tmpfs", target: text(stage), options: text(size) },
            Step::Enter(text(stage)),
            Step::Pause,
            overlay(0, Path::new(SKELETON), Path::new("/")),
        ];
        for (number, top) in self.layout.layers.iter().enumerate().skip(1) {
            // Some kinds of file system cannot be overlaid.
            steps.push(Step::Try(vec![overlay(number, top, top), bind(top, Access::ReadOnly)]));
        }
        let read_only = self.layout.read_only.iter();
        steps.extend(read_only.map(|path| Step::Try(vec![bind(path, Access::ReadOnly)])));
        let target = inside(Path::new("/dev/pts"));
        let options = c"newinstance,ptmxmode=0666".into();
        steps.push(Step::Try(vec![Step::Mount { kind: c"devpts", target, options }]));
        steps.extend(self.policy.writable.iter().map(|path| bind(path, Access::Writable)));
        steps.push(bind(self.workspace, Access::WritableAlone));

        let processes = Path::new("/proc");
        steps.push(Step::Mount { kind: c"proc", target: inside(processes), options: c"".into() });
        let settings = KERNEL_SETTINGS.iter().map(|name| processes.join(name));
        for path in settings.filter(|path| path.exists()) {
            let (source, target) = (inside(&path), inside(&path));
            steps.push(Step::Bind { source, target, access: Access::ReadOnly });
        }
        steps.extend([Step::Enter(text(ROOT)), Step::Pivot]);
        steps.extend((!self.policy.network).then_some(Step::RaiseLoopback));
        steps
    }

    /// Makes all that the mounts need.
    fn furnish(&self, stage: &Path) -> io::Result<()> {
        let skeleton = stage.join(SKELETON);
        fs::create_dir(&skeleton)?;
        fs::create_dir(stage.join(ROOT))?;
        let mut folders = Vec::new();
        for (path, bone) in &self.layout.skeleton {
            let place = under(&skeleton, path);
            place.parent().map(fs::create_dir_all).transpose()?;
            match bone {
                Bone::Folder => fs::create_dir_all(&place).map(|()| folders.push((place, path))),
                Bone::Link(target) => symlink(target, place),
                // It may have gone since the survey.
                Bone::Copy => fs::copy(path, place).map(drop).or(Ok(())),
                Bone::Placeholder => File::create(place).map(drop),
            }?;
        }
        for number in 0..self.layout.layers.len() {
            fs::create_dir(stage.join(format!("work-{number}")))?;
        }
        for path in self.folders {
            let place = stage.join(upper(self.layout, path));
            fs::create_dir_all(&place)?;
            folders.push((place, path));
        }
        // Last and from within, since a mode may shut us out.
        let imitate =
            |(place, path): &(PathBuf, &PathBuf)| imitate(place, path, self.opened.contains(*path));
        folders.iter().rev().try_for_each(imitate)
    }
}

/// Makes our folder at `place` allow us just what the `real` one does.
fn imitate(place: &Path, real: &Path, is_opened: bool) -> io::Result<()> {
    use rustix::fs::Access;
    let Ok(about) = real.metadata() else { return Ok(()) };
    let mut mode = about.mode();
    if chown(place, Some(about.uid()), Some(about.gid())).is_err() {
        let rights =
            [(Access::READ_OK, 0o400), (Access::WRITE_OK, 0o200), (Access::EXEC_OK, 0o100)];
        let held = rights.into_iter().filter(|&(right, _)| access(real, right).is_ok());
        mode = held.fold(mode & !0o700, |mode, (_, bit)| mode | bit);
    }
    fs::set_permissions(place, Permissions::from_mode(if is_opened { mode | 0o700 } else { mode }))
}

/// Every id keeps its number. Only root may map more than its own.
fn map_users(warden: Pid) -> io::Result<()> {
    let write = |name: &str, contents: &str| fs::write(format!("/proc/{warden}/{name}"), contents);
    for (name, own) in [("uid_map", geteuid().as_raw()), ("gid_map", getegid().as_raw())] {
        let ours = fs::read_to_string(format!("/proc/self/{name}"))?;
        let same = |line: &str| {
            let mut numbers = line.split_whitespace();
            Some(format!("{0} {0} {1}\n", numbers.next()?, numbers.nth(1)?))
        };
        if write(name, &ours.lines().filter_map(same).collect::<String>()).is_err() {
            write("setgroups", "deny")?;
            write(name, &format!("{own} {own} 1"))?;
        }
    }
    Ok(())
}

fn overlay(number: usize, lower: &Path, top: &Path) -> Step {
    let mut options =
        format!("userxattr,upperdir=upper-{number},workdir=work-{number},lowerdir=").into_bytes();
    for &byte in lower.as_os_str().as_bytes() {
        options.extend(br"\,:".contains(&byte).then_some(b'\\'));
        options.push(byte);
    }
    Step::Mount {
        kind: c"overlay",
        target: inside(top),
        options: text(OsStr::from_bytes(&options)),
    }
}

fn bind(path: &Path, access: Access) -> Step {
    Step::Bind { source: text(path), target: inside(path), access }
}

fn inside(path: &Path) -> CString {
    text(under(ROOT, path))
}

fn text(path: impl AsRef<OsStr>) -> CString {
    CString::new(path.as_ref().as_bytes()).expect("the path of an existing file has no NUL")
}
