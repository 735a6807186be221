//! The globs by which a user names code.

use std::path::Path;

use globset::{Glob, GlobMatcher};

#[derive(Clone, Debug)]
pub enum Pattern {
    Function(GlobMatcher),
    Source(GlobMatcher),
}

#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Pattern>);

pub fn parse(text: &str) -> Result<Pattern, String> {
    let glob = |pattern: &str| match Glob::new(pattern) {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(format!("{}; write a glob of paths, or fun:GLOB", error.kind())),
    };
    if let Some(name) = text.strip_prefix("fun:") {
        return glob(&name.replace("[]", r"\[\]")).map(Pattern::Function);
    }
    let path = text.strip_prefix("src:").unwrap_or(text).trim_end_matches('/');
    // The build may have run in any folder, so only the end of a relative path counts.
    let parts = path.split('/').skip_while(|part| [".", ".."].contains(part));
    let start = if path.starts_with('/') { "" } else { "**/" };
    glob(&format!("{start}{}", parts.collect::<Vec<_>>().join("/"))).map(Pattern::Source)
}

impl Patterns {
    /// A pattern that does not parse matches nothing.
    pub fn new(texts: &[String]) -> Self {
        Self(texts.iter().filter_map(|text| parse(text).ok()).collect())
    }

    /// A pattern of paths also matches all that is in a folder that it names.
    pub fn matches(&self, file: &Path, function: &str) -> bool {
        self.0.iter().any(|pattern| match pattern {
            Pattern::Function(glob) => glob.is_match(function),
            Pattern::Source(glob) => file.ancestors().any(|path| glob.is_match(path)),
        })
    }
}
