//! A store's folders of small sealed files, each of one kind.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::pack::section;
use crate::skipped::Skipped;
use crate::wire::{Magic, Reader, put_value};
use crate::{Result, files};

pub struct Shelf {
    folder: &'static str,
    extension: &'static str,
    pub magic: Magic,
}

pub const INVOCATIONS: Shelf =
    Shelf { folder: "invocations", extension: "invocation", magic: *b"CULPINVO" };
pub const VERDICTS: Shelf =
    Shelf { folder: "verdicts", extension: "verdicts", magic: *b"CULPVERD" };
pub const SIGNS: Shelf = Shelf { folder: "verdicts", extension: "signs", magic: *b"CULPSIGN" };
pub const EDITS: Shelf = Shelf { folder: "verdicts", extension: "edits", magic: *b"CULPEDIT" };
pub const CONDITIONS: Shelf =
    Shelf { folder: "notes", extension: "conditions", magic: *b"CULPCOND" };
pub const LAUNCHES: Shelf = Shelf { folder: "notes", extension: "launches", magic: *b"CULPLNCH" };
pub const NOTES: Shelf = Shelf { folder: "notes", extension: "notes", magic: *b"CULPNOTE" };
pub const TRACES: Shelf = Shelf { folder: "traces", extension: "trace", magic: *b"CULPTRCE" };

impl Shelf {
    /// Under a name that sorts after those before it.
    pub fn add(&self, store: &Path, value: &impl Serialize) -> Result<()> {
        self.put(store, Path::new(&files::fresh_name(self.extension)), value)
    }

    /// Under the last part of `name`, with the shelf's extension.
    pub fn put(&self, store: &Path, name: &Path, value: &impl Serialize) -> Result<()> {
        let path = store.join(self.folder).join(name.file_name().unwrap_or_default());
        files::ensure(&path.with_extension(self.extension), &files::seal(self.magic, value))
    }

    /// In order of name.
    pub fn read<T: DeserializeOwned>(
        &self,
        store: &Path,
        skipped: &mut Skipped,
    ) -> Result<Vec<(PathBuf, T)>> {
        let mut found = Vec::new();
        for path in files::list(&store.join(self.folder), &[self.extension])? {
            let value = skipped.tolerate(files::read_sealed(&path, self.magic))?;
            found.extend(value.map(|value| (path, value)));
        }
        Ok(found)
    }

    /// As [`Self::add`], compressed.
    pub fn add_packed(&self, store: &Path, value: &impl Serialize) -> Result<()> {
        let mut bytes = Vec::new();
        put_value(&mut bytes, value);
        self.add(store, &section::compress(&bytes))
    }

    pub fn read_packed<T: DeserializeOwned>(
        &self,
        store: &Path,
        skipped: &mut Skipped,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for (path, packed) in self.read::<Vec<u8>>(store, skipped)? {
            let value = section::decompress(&packed).and_then(|bytes| Reader(&bytes).value::<T>());
            found.extend(skipped.tolerate(value.map_err(|flaw| flaw.at(&path)))?);
        }
        Ok(found)
    }

    /// Copies the sound files, which hold a `T` each, under their own names.
    pub fn copy<T: Serialize + DeserializeOwned>(
        &self,
        from: &Path,
        to: &Path,
        skipped: &mut Skipped,
    ) -> Result<()> {
        self.read::<T>(from, skipped)?
            .iter()
            .try_for_each(|(path, value)| self.put(to, path, value))
    }
}
