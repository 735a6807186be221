//! The source files of a unit: their names for people, for ids and for matching.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use culprit_format::sites::{Position, SourceFile};
use culprit_format::testing;
use md5::{Digest, Md5};
use rustc_hash::FxHashMap;

use crate::llvm::{DebugFile, Location, compiler_arguments};

const SYSTEM_FOLDERS: [&str; 4] =
    ["/usr/include", "/usr/local/include", "/usr/lib/gcc", "/usr/lib/clang"];
/// The options, of clang's driver and of its front end, that name a folder of system headers.
const SYSTEM_OPTIONS: [&str; 4] =
    ["-isystem", "-idirafter", "-internal-isystem", "-internal-externc-isystem"];

pub struct Files<'m> {
    directory: PathBuf,
    system_folders: Vec<PathBuf>,
    /// Real folders and what debug information calls them, the last option first.
    renamed_folders: Vec<(PathBuf, PathBuf)>,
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
        let arguments = compiler_arguments();
        let named = system_folders(&arguments).into_iter();
        let system_folders = SYSTEM_FOLDERS.iter().map(PathBuf::from).chain(named);
        let system_folders =
            system_folders.map(|folder| normalized(&directory.join(folder))).collect();
        let mut files = Self {
            directory,
            system_folders,
            renamed_folders: renamed_folders(&arguments),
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
        let spelt = if normalized(&folder) == self.directory { name } else { folder.join(name) };
        let given = normalized(&spelt);
        let absolute = normalized(&self.directory.join(&given));

        let is_main = self.known.is_empty();
        let identity: PathBuf = if is_main {
            let shared = absolute.iter().zip(&self.directory).take_while(|(a, b)| a == b).count();
            absolute.iter().skip(shared).collect()
        } else {
            absolute.file_name().unwrap_or_default().into()
        };
        let is_clangs = absolute.ancestors().any(|folder| folder.ends_with("lib/clang"));
        let on_disk = self.find_on_disk(&spelt, &absolute);
        let real = on_disk.as_ref().map(|path| normalized(path));
        let is_system = is_clangs
            || is_cxx_framework(&absolute)
            || (real.iter().chain([&absolute]))
                .any(|path| self.system_folders.iter().any(|folder| path.starts_with(folder)));
        // Clang gives no checksum before DWARF 5.
        let read = || Some(Md5::digest(std::fs::read(on_disk.as_ref()?).ok()?).into());
        let checksum = node.md5().or_else(read);
        File {
            identity: identity.to_string_lossy().into_owned(),
            is_system: is_system && !is_main,
            source: SourceFile { path: given.to_string_lossy().into_owned(), checksum },
            absolute,
        }
    }

    /// A pipe is left alone, since reading it could block.
    fn find_on_disk(&self, spelt: &Path, absolute: &Path) -> Option<PathBuf> {
        let renamed = self.renamed_folders.iter().flat_map(|(real, alias)| {
            [spelt, absolute].map(|path| Some(real.join(path.strip_prefix(alias).ok()?)))
        });
        renamed.flatten().chain([absolute.into(), spelt.into()]).find(|path| path.is_file())
    }
}

/// A project's copy of GoogleTest or Catch2 counts as an installed one does.
fn is_cxx_framework(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    testing::is_cxx_framework(&name, file.iter().filter_map(|folder| folder.to_str()))
}

fn renamed_folders(arguments: &[OsString]) -> Vec<(PathBuf, PathBuf)> {
    let renaming = |argument: &OsString| {
        let options = ["-fdebug-prefix-map=", "-ffile-prefix-map="];
        let map = options.iter().find_map(|option| argument.to_str()?.strip_prefix(option))?;
        map.split_once('=').map(|(real, alias)| (real.into(), alias.into()))
    };
    arguments.iter().rev().filter_map(renaming).collect()
}

/// IR does not say which headers are the system's, but the plugin runs inside clang's process.
fn system_folders(arguments: &[OsString]) -> Vec<PathBuf> {
    let (mut arguments, mut folders) = (arguments.iter(), Vec::new());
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
