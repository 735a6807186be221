//! What a mirror holds: which files are copied, and what becomes of the others.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::{env, mem};

use super::paths::{canonical, list, under};
use super::policy::Policy;

/// For the working folder: with links to fall back on, and without.
const WITH_LINKS: Allowance = Allowance { bytes: 32 << 20, entries: 2000 };
const WITHOUT_LINKS: Allowance = Allowance { bytes: 256 << 20, entries: 20_000 };
/// For the folders around it, and for each that holds inputs.
const NEARBY: Allowance = Allowance { bytes: 16 << 20, entries: 2000 };
const NEARBY_LEVELS: usize = 2;
/// A folder with more entries is taken for data, and comes last.
const MAX_ORDINARY_ENTRIES: usize = 256;
const CTEST_FILE: &str = "CTestTestfile.cmake";
const CTEST_FOLDER_PROPERTY: &str = "WORKING_DIRECTORY \"";

pub enum Entry {
    Folder,
    Copy,
    Link(PathBuf),
    Text(String),
}

#[derive(Clone, Copy)]
struct Allowance {
    bytes: u64,
    entries: usize,
}

/// Paths here are the originals', absolute and canonical.
pub struct Copies {
    /// Where the mirror has `/`.
    pub root: PathBuf,
    /// Ordered so that a folder is followed by all that it holds.
    pub entries: BTreeMap<PathBuf, Entry>,
    policy: Policy,
    /// Whether what is not copied is a link to the original, and not left out. That is safe only
    /// if the kernel refuses to write through it.
    links: bool,
}

impl Copies {
    pub fn plan(root: PathBuf, directory: &Path, policy: &Policy, links: bool) -> Self {
        let mut plan = Self { root, entries: BTreeMap::new(), policy: policy.clone(), links };
        plan.add_folder(Path::new("/"));
        for folder in policy.writable.iter().filter_map(|path| path.parent()) {
            plan.add_folder(folder);
        }
        plan.copy([directory.into()].into(), if links { WITH_LINKS } else { WITHOUT_LINKS });
        let around = directory.ancestors().skip(1).take(NEARBY_LEVELS);
        plan.copy(
            around.take_while(|folder| is_project(folder)).map(PathBuf::from).collect(),
            NEARBY,
        );
        plan
    }

    /// Plans a folder that holds inputs. Returns whether that changed the plan.
    pub fn add_input_folder(&mut self, folder: &Path) -> bool {
        let is_new = !self.is_folder(folder);
        self.add_folder(folder);
        if is_new && !self.links && is_project(folder) {
            self.copy(list(folder).into(), NEARBY);
        }
        is_new
    }

    fn is_folder(&self, path: &Path) -> bool {
        matches!(self.entries.get(path), Some(Entry::Folder))
    }

    /// Plans `folder` and those above it as folders of the mirror's own.
    fn add_folder(&mut self, folder: &Path) {
        let new: Vec<_> = folder.ancestors().take_while(|path| !self.is_folder(path)).collect();
        for folder in new.into_iter().rev() {
            if self.policy.lets_write(folder) {
                return;
            }
            self.entries.insert(folder.into(), Entry::Folder);
            for path in list(folder) {
                let real = (self.links || self.policy.lets_write(&path)).then(|| path.clone());
                if let Some(target) = self.target_in_mirror(&path).or(real) {
                    self.entries.entry(path).or_insert(Entry::Link(target));
                }
            }
        }
    }

    /// What one of the user's own links must say, so as not to lead out of the mirror.
    fn target_in_mirror(&self, link: &Path) -> Option<PathBuf> {
        let target = fs::read_link(link).ok()?;
        let climbs = target.components().filter(|part| *part == Component::ParentDir).count();
        let stays = target.is_relative() && climbs + 2 <= link.components().count();
        let is_device = link.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir());
        let end = || canonical(&link.with_file_name(&target));
        Some(if stays || is_device { target } else { under(&self.root, &end()) })
    }

    /// Plans copies of these paths and of what they hold, nearest first, while the allowance lasts.
    fn copy(&mut self, mut waiting: VecDeque<PathBuf>, mut left: Allowance) {
        let mut data = VecDeque::new();
        let mut is_first = true;
        while let Some(path) = waiting.pop_front().or_else(|| data.pop_front()) {
            let Some(entries) = left.entries.checked_sub(1) else { return };
            let Ok(about) = path.symlink_metadata() else { continue };
            let is_done = matches!(self.entries.get(&path), Some(Entry::Copy | Entry::Text(_)));
            if is_done || self.policy.lets_write(&path) {
                continue;
            }
            left.entries = entries;
            if about.is_symlink() {
                let end = path.canonicalize().ok().filter(|end| !self.is_folder(end));
                data.extend(end.filter(|_| !self.links));
            } else if about.is_dir() {
                let mut contents = list(&path);
                contents.retain(|path| !self.is_folder(path));
                let is_ordinary =
                    mem::take(&mut is_first) || contents.len() <= MAX_ORDINARY_ENTRIES;
                if is_ordinary || !self.links {
                    self.add_folder(&path);
                    if is_ordinary { &mut waiting } else { &mut data }.extend(contents);
                }
            } else if self.is_worth_copying(&about) && about.len() <= left.bytes {
                left.bytes -= about.len();
                self.add_folder(path.parent().unwrap_or(&path));
                let entry = self.ctest_file(&path, &mut waiting).map_or(Entry::Copy, Entry::Text);
                self.entries.insert(path, entry);
            }
        }
    }

    /// Programs and libraries are large and seldom written to, so a link will do.
    fn is_worth_copying(&self, about: &Metadata) -> bool {
        const LARGEST_SCRIPT: u64 = 8 << 10;
        about.is_file()
            && (!self.links || about.mode() & 0o111 == 0 || about.len() <= LARGEST_SCRIPT)
    }

    /// CMake names a test's folder by its absolute path, which would lead out of the mirror.
    fn ctest_file(&mut self, path: &Path, waiting: &mut VecDeque<PathBuf>) -> Option<String> {
        let original = path.ends_with(CTEST_FILE).then(|| fs::read_to_string(path).ok())??;
        let mut parts = original.split(CTEST_FOLDER_PROPERTY);
        let mut text = parts.next()?.to_owned();
        for part in parts {
            text += CTEST_FOLDER_PROPERTY;
            if let Some((folder, _)) = part.split_once('"').filter(|_| part.starts_with('/')) {
                text += self.root.to_str()?;
                let folder = canonical(Path::new(folder));
                if !self.is_folder(&folder) {
                    self.add_folder(&folder);
                    waiting.push_back(folder);
                }
            }
            text += part;
        }
        Some(text)
    }
}

/// Whether a folder may belong to one project, unlike `/`, `/tmp` and the home folder.
fn is_project(folder: &Path) -> bool {
    let is_shared = folder.metadata().is_ok_and(|about| about.mode() & libc::S_ISVTX != 0);
    let holds_home = env::home_dir().is_some_and(|home| home.starts_with(folder));
    folder.parent().is_some() && !is_shared && !holds_home
}
