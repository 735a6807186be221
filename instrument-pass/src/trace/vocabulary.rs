//! The files, texts and enumerations that a unit's points share.

use culprit_format::sites::Position;
use culprit_format::trace::table::{Function, Style, TextId, Unit};
use rustc_hash::FxHashMap;

use crate::files::Files;
use crate::llvm::{Layout, Location, Module, Type};
use crate::source::{CType, Class};

pub struct Vocabulary<'m> {
    files: Files<'m>,
    texts: Vec<String>,
    text_ids: FxHashMap<String, TextId>,
    enumerations: Vec<Vec<(i64, TextId)>>,
    /// By the first enumerator, since an enumeration need not have a name.
    enumeration_ids: FxHashMap<TextId, u32>,
}

impl<'m> Vocabulary<'m> {
    pub fn new(files: Files<'m>) -> Self {
        Self {
            files,
            texts: vec![String::new()],
            text_ids: FxHashMap::from_iter([(String::new(), 0)]),
            enumerations: Vec::new(),
            enumeration_ids: FxHashMap::default(),
        }
    }

    pub fn text(&mut self, text: &str) -> TextId {
        self.text_ids.get(text).copied().unwrap_or_else(|| {
            let id = self.texts.len() as TextId;
            self.text_ids.insert(text.to_owned(), id);
            self.texts.push(text.to_owned());
            id
        })
    }

    pub fn position(&mut self, location: Option<Location<'m>>) -> Position {
        location.map_or_else(Position::default, |location| self.files.position(location))
    }

    /// How C would print a value of an IR type, given its C type where that is known.
    pub fn style(&mut self, module: &Module<'m>, of: Type<'m>, ctype: Option<CType<'m>>) -> Style {
        match of.layout() {
            Layout::Pointer => Style::Pointer,
            Layout::Real if module.bits_of(of) == 32 => Style::Float,
            Layout::Real if module.bits_of(of) == 64 => Style::Double,
            Layout::Integer { bits: 1 } => Style::Truth,
            Layout::Integer { bits: bits @ ..=64 } => {
                let signed = Style::Signed { bits: bits as u8 };
                ctype.map_or(signed, |ctype| match ctype.class() {
                    Class::Bool => Style::Truth,
                    Class::Pointer => Style::Pointer,
                    Class::Character if ctype.is_text() => Style::Character,
                    Class::Enum => self.enumeration(ctype).map_or(signed, |enumeration| {
                        Style::Enumerator { enumeration, bits: bits as u8 }
                    }),
                    _ if ctype.is_unsigned() => Style::Unsigned,
                    _ => signed,
                })
            }
            _ => Style::Unknown,
        }
    }

    fn enumeration(&mut self, ctype: CType<'m>) -> Option<u32> {
        let first = self.text(&ctype.enumerators().next()?.name());
        if !self.enumeration_ids.contains_key(&first) {
            let values = ctype.enumerators().map(|each| (each.number(), self.text(&each.name())));
            let values = values.collect();
            self.enumeration_ids.insert(first, self.enumerations.len() as u32);
            self.enumerations.push(values);
        }
        Some(self.enumeration_ids[&first])
    }

    pub fn into_unit(self, functions: Vec<Function>) -> Unit {
        Unit {
            directory: self.files.directory(),
            files: self.files.listed(),
            texts: self.texts,
            enumerations: self.enumerations,
            functions,
        }
    }
}
