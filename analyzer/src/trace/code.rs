//! The tables of all the traced units, pooled.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use culprit_format::sites::{Position, SourceFile};
use culprit_format::trace::table::{self, Action, Local, Node, TextId, Unit};
use rustc_hash::FxHashMap;

use super::assertions::Assertions;
use super::regions::{self, Place};
use crate::program::source_version::SourceVersion;

/// How the name of a method of `std::string` starts.
pub const STRING_METHOD: &str = "basic_string::";

pub type PointId = u32;
pub type FunctionId = u32;
/// 0 is no line.
pub type LineId = u32;
/// A function or a place in memory, by name. 0 is none.
pub type NameId = u32;

#[derive(Default)]
pub struct Code {
    /// Without their functions.
    units: Vec<Unit>,
    pub files: Vec<SourceVersion>,
    pub lines: Vec<Line>,
    pub functions: Vec<Function>,
    pub points: Vec<Point>,
    pub assertions: Assertions,
    line_ids: FxHashMap<Line, LineId>,
    name_ids: FxHashMap<String, NameId>,
    by_name: FxHashMap<NameId, Vec<FunctionId>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Line {
    pub file: u32,
    pub number: u32,
}

pub struct Function {
    unit: u32,
    pub name: NameId,
    text: TextId,
    pub points: Range<PointId>,
    pub locals: Vec<(Local, LineId)>,
    pub nodes: Vec<Node>,
    pub is_test: bool,
    places: OnceCell<Vec<Place>>,
}

pub struct Point {
    pub listed: table::Point,
    pub function: FunctionId,
    pub line: LineId,
    /// The place that it reads or writes, or the function that it calls.
    pub name: NameId,
}

impl Function {
    pub fn place(&self, node: u32) -> Place {
        self.places.get_or_init(|| regions::places(&self.nodes))[node as usize]
    }

    pub fn registers(&self) -> usize {
        self.points.len() + self.locals.len()
    }
}

impl Code {
    /// Returns the numbers that its points get.
    pub fn add(&mut self, mut unit: Unit) -> Range<PointId> {
        if self.lines.is_empty() {
            self.lines.push(Line::default());
            self.name_ids.insert(String::new(), 0);
        }
        let files: Vec<_> =
            unit.files.iter().map(|file| self.file_id(&unit.directory, file)).collect();
        let mut names = vec![None; unit.texts.len()];
        let first = self.points.len() as PointId;
        for listed in std::mem::take(&mut unit.functions) {
            let mut name_of = |code: &mut Self, text: TextId| {
                *names[text as usize]
                    .get_or_insert_with(|| code.name_id(&unit.texts[text as usize]))
            };
            let (function, start) = (self.functions.len() as u32, self.points.len() as PointId);
            for point in listed.points {
                let is_call = matches!(point.action, Action::Call { .. });
                let name = name_of(self, if is_call { point.text } else { point.place });
                let line = self.line_id(&files, point.position);
                if is_call {
                    let callee = &unit.texts[point.text as usize];
                    self.assertions.note_call(self.points.len() as PointId, line, callee);
                }
                self.points.push(Point { listed: point, function, line, name });
            }
            let name = name_of(self, listed.name);
            let locals = listed.locals.into_iter().map(|local| {
                let line = self.line_id(&files, local.position);
                (local, line)
            });
            let locals = locals.collect();
            self.by_name.entry(name).or_default().push(function);
            self.functions.push(Function {
                unit: self.units.len() as u32,
                name,
                text: listed.name,
                points: start..self.points.len() as PointId,
                locals,
                nodes: listed.nodes,
                is_test: false,
                places: OnceCell::new(),
            });
        }
        self.units.push(unit);
        first..self.points.len() as PointId
    }

    /// Two files that their compilers spelled alike are told apart by their whole paths.
    fn file_id(&mut self, directory: &str, file: &SourceFile) -> u32 {
        let absolute = Path::new(directory).join(&file.path);
        let is_same = |known: &SourceVersion| {
            known.absolute == absolute || known.file == file.path && known.checksum == file.checksum
        };
        let index = self.files.iter().position(is_same).unwrap_or_else(|| {
            let is_taken = self.files.iter().any(|known| known.file == file.path);
            let name = if is_taken { absolute.to_string_lossy().into() } else { file.path.clone() };
            self.files.push(SourceVersion { file: name, absolute, checksum: file.checksum });
            self.files.len() - 1
        });
        index as u32
    }

    fn line_id(&mut self, files: &[u32], position: Position) -> LineId {
        if position.line == 0 {
            return 0;
        }
        let line = Line { file: files[position.file as usize], number: position.line };
        *self.line_ids.entry(line).or_insert_with(|| {
            self.lines.push(line);
            self.lines.len() as LineId - 1
        })
    }

    fn name_id(&mut self, name: &str) -> NameId {
        let next = self.name_ids.len() as NameId;
        *self.name_ids.entry(name.to_owned()).or_insert(next)
    }

    pub fn point(&self, id: PointId) -> &Point {
        &self.points[id as usize]
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id as usize]
    }

    pub fn function_name(&self, id: FunctionId) -> &str {
        self.text(id, self.function(id).text)
    }

    /// The function that a call in `caller` reaches by a name: its own unit's, if that has one.
    pub fn callee(&self, caller: FunctionId, name: NameId) -> Option<FunctionId> {
        let (named, unit) = (self.by_name.get(&name)?, self.function(caller).unit);
        named.iter().find(|id| self.function(**id).unit == unit).or(named.first()).copied()
    }

    /// A text of the unit that a function is in.
    pub fn text(&self, function: FunctionId, text: TextId) -> &str {
        &self.unit_of(function).texts[text as usize]
    }

    pub fn enumerator(
        &self,
        function: FunctionId,
        enumeration: u32,
        is: impl Fn(i64) -> bool,
    ) -> Option<&str> {
        let values = &self.unit_of(function).enumerations[enumeration as usize];
        values.iter().find(|(value, _)| is(*value)).map(|(_, name)| self.text(function, *name))
    }

    fn unit_of(&self, function: FunctionId) -> &Unit {
        &self.units[self.function(function).unit as usize]
    }
}
