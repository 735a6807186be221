//! The source files of a unit: their names for people, for ids and for matching.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use culprit_format::sites::{Position, SourceFile};
use md5::{Digest, Md5};
use rustc_hash::FxHashMap;

use crate::llvm::{DebugFile, Location};

const SYSTEM_FOLDERS: [&str; 4] =
    ["/usr/include", "/usr/local/include", "/usr/lib/gcc", "/usr/lib/clang"];
/// The options, of clang's driver and of its front end, that name a folder of system headers.
const SYSTEM_OPTIONS: [&str; 4] =
    ["-isystem", "-idirafter", "-internal-isystem", "-internal-externc-isystem"];

pub struct Files<'m> {
    directory: PathBuf,
    system_folders: Vec<PathBuf>,
    /// The first is the file being compiled.
    known: Vec<File>,
    by_node: FxHashMap<DebugFile<'m>, usize>,
    /// The files that positions refer to, in the table's order.
    listed: Vec<usize>,
}

pub struct File {
    pub absolute: PathBuf,
    /// What stands for it in ids, which must not depend on where the build runs.
    pub identity: String,
    pub is_system: bool,
    source: SourceFile,
}

impl<'m> Files<'m> {
    pub fn new(main: DebugFile<'m>) -> Self {
        let directory = normalized(Path::new(&*main.directory()));
        let named = system_folders(std::env::args_os()).into_iter();
        let system_folders = SYSTEM_FOLDERS.iter().map(PathBuf::from).chain(named);
        let system_folders =
            system_folders.map(|folder| normalized(&directory.join(folder))).collect();
        let mut files = Self {
            directory,
            system_folders,
            known: vec![],
            by_node: FxHashMap::default(),
            listed: vec![0],
        };
        files.index(main);
        files
    }

    pub fn get(&mut self, node: DebugFile<'m>) -> &File {
        let index = self.index(node);
        &self.known[index]
    }

    /// The location as the table gives it. This lists its file there.
    pub fn position(&mut self, location: Location<'m>) -> Position {
        let index = self.index(location.file);
        let file = self.listed.iter().position(|listed| *listed == index).unwrap_or_else(|| {
            self.listed.push(index);
            self.listed.len() - 1
        });
        Position { file: file as u32, line: location.line, column: location.column }
    }

    pub fn directory(&self) -> String {
        self.directory.to_string_lossy().into_owned()
    }

    pub fn listed(&self) -> Vec<SourceFile> {
        self.listed.iter().map(|index| self.known[*index].source.clone()).collect()
    }

    fn index(&mut self, node: DebugFile<'m>) -> usize {
        if let Some(index) = self.by_node.get(&node) {
            return *index;
        }
        let file = self.describe(node);
        let index = self.known.iter().position(|known| known.absolute == file.absolute);
        let index = index.unwrap_or_else(|| {
            self.known.push(file);
            self.known.len() - 1
        });
        self.by_node.insert(node, index);
        index
    }

    fn describe(&self, node: DebugFile<'m>) -> File {
        // Clang splits an absolute path where it parts from the working directory.
        let (folder, name) = (PathBuf::from(&*node.directory()), PathBuf::from(&*node.name()));
        let given = normalized(&if normalized(&folder) == self.directory {
            name
        } else {
            folder.join(name)
        });
        let absolute = normalized(&self.directory.join(&given));

        let is_main = self.known.is_empty();
        let identity: PathBuf = if is_main {
            let shared = absolute.iter().zip(&self.directory).take_while(|(a, b)| a == b).count();
            absolute.iter().skip(shared).collect()
        } else {
            absolute.file_name().unwrap_or_default().into()
        };
        let is_clangs = absolute.ancestors().any(|folder| folder.ends_with("lib/clang"));
        let is_system =
            is_clangs || self.system_folders.iter().any(|folder| absolute.starts_with(folder));
        let checksum = node.md5().or_else(|| checksum_on_disk(&absolute));
        File {
            identity: identity.to_string_lossy().into_owned(),
            is_system: is_system && !is_main,
            source: SourceFile { path: given.to_string_lossy().into_owned(), checksum },
            absolute,
        }
    }
}

/// Clang gives no checksum before DWARF 5. A pipe is left alone, since reading it could block.
fn checksum_on_disk(path: &Path) -> Option<[u8; 16]> {
    let contents = path.is_file().then(|| std::fs::read(path))?.ok()?;
    Some(Md5::digest(contents).into())
}

/// IR does not say which headers are the system's, but the plugin runs inside clang's process.
fn system_folders(mut arguments: impl Iterator<Item = OsString>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    while let Some(argument) = arguments.next() {
        let argument = argument.to_string_lossy();
        match SYSTEM_OPTIONS.iter().find_map(|option| argument.strip_prefix(option)) {
            Some("") => folders.extend(arguments.next().map(PathBuf::from)),
            Some(folder) => folders.push(folder.into()),
            None => {}
        }
    }
    folders
}

/// Without `.` and inner `..` components. Symbolic links are not followed.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}
