//! Reads which of a crate's files name which.
//!
//! A path is followed through re-exports to the file that defines its item. So a `mod.rs` that only
//! lists and re-exports imports nothing, and hides nothing. A method call names no file, and is not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path. A module's are counted from the crate's root.
pub type Segments = Vec<String>;
/// From the module of one file to that of another, with a path by which the first names the second.
pub type Imports = BTreeMap<(Segments, Segments), String>;

/// No chain of re-exports is longer. `use anyhow::anyhow` looks like one without end.
const MOST_REEXPORTS: u32 = 8;

#[derive(Default)]
pub struct ModuleTree {
    pub files: BTreeMap<Segments, PathBuf>,
    modules: BTreeMap<Segments, Module>,
}

#[derive(Default)]
struct Module {
    /// What each `use` brings in, by its name here.
    bindings: BTreeMap<String, Segments>,
    /// The paths in its code and its private `use` lines.
    paths: Vec<Segments>,
    /// Every name in its code, which tells whether it also uses what it re-exports.
    names: BTreeSet<String>,
}

impl ModuleTree {
    /// `root` is a crate's `lib.rs` or `main.rs`.
    pub fn read(root: &Path) -> Self {
        let mut tree = Self::default();
        tree.read_file(Vec::new(), root.to_owned());
        tree
    }

    pub fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for (name, module) in &self.modules {
            let used = module.bindings.iter().filter(|(name, _)| module.names.contains(*name));
            for path in module.paths.iter().chain(used.map(|(_, path)| path)) {
                let Some(target) = self.definer(name, path, MOST_REEXPORTS) else { continue };
                let (from, to) = (self.file_of(name), self.file_of(&target));
                if from != to {
                    imports.entry((from, to)).or_insert_with(|| path.join("::"));
                }
            }
        }
        imports
    }

    /// An inline module counts as its file.
    fn file_of(&self, module: &[String]) -> Segments {
        let mut prefixes = (0..=module.len()).rev().map(|length| &module[..length]);
        prefixes.find(|prefix| self.files.contains_key(*prefix)).unwrap().to_vec()
    }

    /// The module that `path` names or that defines its item; `None` if it is of another crate.
    fn definer(&self, from: &[String], path: &[String], hops: u32) -> Option<Segments> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let rest = &path[index + 1..];
            let child = [&at[..], &path[index..=index]].concat();
            let is_child = self.modules.contains_key(&child);
            match (segment.as_str(), self.modules[&at].bindings.get(segment)) {
                ("crate", _) => at.clear(),
                ("super", _) => _ = at.pop(),
                ("self", _) => {}
                // A module and a function in it may share a name.
                (_, Some(bound)) if !is_child || rest.is_empty() => {
                    return self.definer(&at, &[bound, rest].concat(), hops.checked_sub(1)?);
                }
                _ if is_child => at = child,
                _ => return (index > 0).then_some(at),
            }
        }
        Some(at)
    }

    fn read_file(&mut self, name: Segments, file: PathBuf) {
        let source = std::fs::read_to_string(&file).unwrap_or_else(|it| panic!("{file:?}: {it}"));
        let code = source.parse().unwrap_or_else(|it| panic!("{file:?}: {it}"));
        self.files.insert(name.clone(), file);
        self.read_code(&name, code);
    }

    fn read_code(&mut self, name: &Segments, code: TokenStream) {
        let tokens: Vec<_> = code.into_iter().collect();
        let mut rest = &tokens[..];
        let mut is_public = false;
        loop {
            let module = self.modules.entry(name.clone()).or_default();
            rest = match rest {
                [] => return,
                [TokenTree::Ident(word), after @ ..] if word == "pub" => {
                    is_public = true;
                    rest =
                        &after[usize::from(group(&after[0], Delimiter::Parenthesis).is_some())..];
                    continue;
                }
                [TokenTree::Ident(word), TokenTree::Ident(child), body, after @ ..]
                    if word == "mod" =>
                {
                    let child = [&name[..], &[child.to_string()]].concat();
                    match group(body, Delimiter::Brace) {
                        Some(code) => self.read_code(&child, code),
                        None => self.read_file(child.clone(), self.path_of(&child)),
                    }
                    after
                }
                [TokenTree::Ident(word), after @ ..] if word == "use" && !is(&after[0], '<') => {
                    let end = after.iter().position(|token| is(token, ';')).unwrap();
                    module.read_use(Vec::new(), &after[..end], is_public);
                    &after[end..]
                }
                [TokenTree::Ident(_), ..] => {
                    let (path, after) = leading_path(rest);
                    module.names.insert(path[0].clone());
                    module.paths.extend((path.len() > 1).then_some(path));
                    after
                }
                [TokenTree::Group(group), after @ ..] => {
                    self.read_code(name, group.stream());
                    after
                }
                [_, after @ ..] => after,
            };
            is_public = false;
        }
    }

    fn path_of(&self, module: &[String]) -> PathBuf {
        let stem = self.files[&Vec::new()].with_file_name(module.join("/"));
        let file = stem.with_extension("rs");
        if file.exists() { file } else { stem.join("mod.rs") }
    }
}

impl Module {
    fn read_use(&mut self, prefix: Segments, tree: &[TokenTree], is_public: bool) {
        let (more, rest) = leading_path(tree);
        let mut path = [prefix, more].concat();
        if let Some(list) = rest.last().and_then(|last| group(last, Delimiter::Brace)) {
            let list: Vec<_> = list.into_iter().collect();
            for tree in list.split(|token| is(token, ',')).filter(|tree| !tree.is_empty()) {
                self.read_use(path.clone(), tree, is_public);
            }
            return;
        }
        path.pop_if(|last| last == "self");
        let name = match rest {
            [] => path.last().cloned(),
            [.., TokenTree::Ident(alias)] => Some(alias.to_string()),
            _ => None,
        };
        // What comes through a glob cannot be told, so one always counts.
        if !is_public || name.is_none() {
            self.paths.push(path.clone());
        }
        self.bindings.extend(name.map(|name| (name, path)));
    }
}

/// `a::b::c`, and what follows it.
fn leading_path(tokens: &[TokenTree]) -> (Segments, &[TokenTree]) {
    let [TokenTree::Ident(first), rest @ ..] = tokens else { return (Vec::new(), tokens) };
    let (mut path, mut rest) = (vec![first.to_string()], rest);
    while let [a, b, TokenTree::Ident(next), after @ ..] = rest
        && is(a, ':')
        && is(b, ':')
    {
        path.push(next.to_string());
        rest = after;
    }
    (path, rest)
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn group(token: &TokenTree, delimiter: Delimiter) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group.stream()),
        _ => None,
    }
}
