//! What the sandbox kept from a run, and which flag would allow it.

use std::fmt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::enclosure::Enclosure;
use super::policy::Isolation;
use super::tracer::Refusal;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Denial {
    Write(PathBuf),
    /// A write that only allowing the working folder, or one above it, would let through.
    WriteAroundWork(PathBuf),
    /// It exists, but not in the sandbox: a device, or a file that was not copied.
    Hidden(PathBuf),
    Network,
    Signal,
    /// Passing a cap on memory, tasks, disk or output.
    Limit,
    Attributes,
    LocalSocket,
}

impl Denial {
    /// `None` if the run would have been refused outside as well.
    pub(in crate::execute) fn of(refusal: Refusal, enclosure: &Enclosure) -> Option<Self> {
        use libc::{EACCES, EBUSY, ENOENT, EOVERFLOW, EPERM, EROFS, EXDEV};
        match refusal {
            Refusal::Network => Some(Self::Network),
            Refusal::LocalSocket => Some(Self::LocalSocket),
            Refusal::Signal(id) => {
                Path::new(&format!("/proc/{id}")).exists().then_some(Self::Signal)
            }
            Refusal::Attributes => {
                (enclosure.isolation() == Isolation::Landlock).then_some(Self::Attributes)
            }
            Refusal::Path { path, writes, errno } => {
                let path = enclosure.original(&path).filter(|path| !path.starts_with("/proc"))?;
                match errno {
                    ENOENT if path.exists() => Some(Self::Hidden(path)),
                    EACCES | EPERM | EROFS | EXDEV | EOVERFLOW | EBUSY if writes => {
                        access(existing(&path), Access::WRITE_OK)
                            .is_ok()
                            .then(|| Self::write(path, enclosure.working_folder()))
                    }
                    _ => None,
                }
            }
        }
    }

    fn write(path: PathBuf, working_folder: &Path) -> Self {
        if working_folder.starts_with(folder_to_allow(&path)) {
            Self::WriteAroundWork(path)
        } else {
            Self::Write(path)
        }
    }
}

/// As in "the sandbox denied it ...".
impl fmt::Display for Denial {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |path: &Path| {
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
        };
        match self {
            Self::Write(path) => {
                let folder = quoted(folder_to_allow(path));
                write!(out, "writing {path:?} (`--allow-write {folder}` allows it, for real)")
            }
            Self::WriteAroundWork(path) => write!(
                out,
                "writing {path:?} (`--allow-write {}` allows it, but experiments could then \
                 destroy your working folder, so do that only in a copy of the project)",
                quoted(folder_to_allow(path))
            ),
            Self::Hidden(path) => {
                write!(
                    out,
                    "reaching {path:?} (`--allow-write {}` allows it, and real writes there)",
                    quoted(path)
                )
            }
            Self::Network => out.write_str("the network (`--allow-network` allows it)"),
            Self::LocalSocket => out.write_str("a local socket (`--allow-network` allows it)"),
            Self::Signal => {
                out.write_str("signalling another process (only `--no-sandbox` allows it)")
            }
            Self::Limit => {
                out.write_str("more memory, processes, disk or output than an experiment may take")
            }
            Self::Attributes => out.write_str(
                "changing a file's mode, owner or times (only `--no-sandbox` allows it)",
            ),
        }
    }
}

fn folder_to_allow(path: &Path) -> &Path {
    existing(path.parent().unwrap_or(path))
}

/// The path itself, or the nearest folder above it that exists.
fn existing(path: &Path) -> &Path {
    path.ancestors().find(|path| path.exists()).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_that_would_expose_the_working_folder_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let advice = |work: &Path| Denial::write(folder.path().join("log"), work).to_string();
        assert!(advice(folder.path()).contains("in a copy"));
        assert!(advice(&folder.path().join("work")).contains("in a copy"));
        assert!(!advice(Path::new("/elsewhere")).contains("in a copy"));
    }
}
