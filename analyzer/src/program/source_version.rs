//! Which text of a file the line numbers refer to.

/// A source file as it was compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceVersion {
    /// As in every [`culprit_store::Location`].
    pub file: String,
    pub absolute: std::path::PathBuf,
    /// MD5.
    pub checksum: Option<[u8; 16]>,
}
