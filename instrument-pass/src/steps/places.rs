//! Names for memory, alike in every unit, so that a read in one file finds a write in another.
//!
//! | Name | Memory |
//! | --- | --- |
//! | `buffer.len` | that field of every `struct buffer` |
//! | `verbose` | a global |
//! | `count@/src/a.c` | a `static` variable of that unit |
//! | `parse:token` | a local array, or a local whose address is taken |
//! | `*buffer.data` | what the pointer in that place points to |
//! | `*parse:#1` | what the function's second parameter points to |

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::llvm::{Operation, Value};
use crate::source::{Class, Object, Source};

/// A pointer that is copied from more places than this is said to point to the first few.
const MAX_ORIGINS: usize = 4;
/// Likewise for the fields of a struct that is written as a whole.
const MAX_FIELDS: usize = 64;

/// A unit's list of places.
#[derive(Default)]
pub struct PlaceNames {
    pub names: Vec<String>,
    indices: FxHashMap<String, u32>,
}

pub struct Places<'a, 'm> {
    source: &'a Source<'a, 'm>,
    function: &'a str,
    /// What each local pointer may point to.
    targets: RefCell<FxHashMap<Value<'m>, Vec<String>>>,
}

impl PlaceNames {
    pub fn index(&mut self, name: &str) -> u32 {
        self.indices.get(name).copied().unwrap_or_else(|| {
            self.indices.insert(name.to_owned(), self.names.len() as u32);
            self.names.push(name.to_owned());
            self.names.len() as u32 - 1
        })
    }
}

impl<'a, 'm> Places<'a, 'm> {
    pub fn new(source: &'a Source<'a, 'm>, function: &'a str) -> Self {
        Self { source, function, targets: RefCell::default() }
    }

    pub fn behind_parameter(function: &str, index: usize) -> String {
        format!("*{function}:#{index}")
    }

    /// Where an object may be, given its address.
    pub fn of(&self, object: &Object<'m>, address: Value<'m>) -> Vec<String> {
        object.field.clone().map_or_else(|| self.pointed_to(address.root()), |field| vec![field])
    }

    /// What a callee can reach through a pointer. Its own steps name the fields that it uses, so a
    /// struct counts only if it is `copied` whole, or is a local that a library might fill in.
    pub fn passed(&self, pointer: Value<'m>, copied: bool) -> Vec<String> {
        let object = self.source.object(pointer);
        let is_local = matches!(pointer.operation(), Operation::Local { .. });
        let mut fields = Vec::new();
        match object.class() {
            Some(Class::Record) if copied || is_local => add_fields(&object, &mut fields),
            Some(Class::Record | Class::Function) => {}
            _ => fields = self.of(&object, pointer),
        }
        fields
    }

    fn local(&self, address: Value<'m>) -> String {
        let name = self
            .source
            .variable(address)
            .map_or_else(|| address.name(), |variable| variable.name());
        format!("{}:{name}", self.function)
    }

    fn global(&self, address: Value<'m>) -> String {
        let name = address.name();
        match self.source.module.main_file().filter(|_| address.is_internal()) {
            // A colon would make it a function's local.
            Some(unit) => format!("{name}@{}", unit.path().display()).replace(':', "_"),
            None => name.into_owned(),
        }
    }

    fn pointed_to(&self, root: Value<'m>) -> Vec<String> {
        match root.operation() {
            Operation::Global { .. } if root.constant_contents().is_none() => {
                vec![self.global(root)]
            }
            Operation::Local { .. } => vec![self.local(root)],
            Operation::Parameter => self
                .source
                .parameter_index(root)
                .map(|index| Self::behind_parameter(self.function, index))
                .into_iter()
                .collect(),
            Operation::Load { .. } if root.is_library_data() => vec![],
            Operation::Load { address } => match self.source.definitions.stores_to(address) {
                Some(stores) => self.targets_of_local(address, stores),
                None => self
                    .of(&self.source.accessed(root), address)
                    .iter()
                    .map(|place| format!("*{place}"))
                    .collect(),
            },
            Operation::Select { then, otherwise, .. } => self.any_of([then, otherwise].into_iter()),
            Operation::Phi if root.is_named("cond") => self.any_of(root.operands()),
            Operation::Call { .. } if self.source.object(root).text.as_str() == "errno" => {
                vec!["errno".to_owned()]
            }
            _ => vec![],
        }
    }

    fn any_of(&self, pointers: impl Iterator<Item = Value<'m>>) -> Vec<String> {
        let mut places = Vec::new();
        for place in pointers.flat_map(|pointer| self.of(&self.source.object(pointer), pointer)) {
            if places.len() < MAX_ORIGINS && !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }

    /// After `p = s->table`, `p[i]` is `*s.table`. After `p = malloc(n)`, it is named for `p`.
    fn targets_of_local(&self, local: Value<'m>, stores: &[Value<'m>]) -> Vec<String> {
        if let Some(known) = self.targets.borrow().get(&local) {
            return known.clone();
        }
        // `p = p + 1` leads back here, and adds nothing.
        self.targets.borrow_mut().insert(local, vec![]);
        let values = || stores.iter().map(|store| store.operand(0));
        let mut targets = self.any_of(values());
        if targets.is_empty() || values().any(|value| value.root().is_real_call()) {
            targets.push(format!("*{}", self.local(local)));
        }
        self.targets.borrow_mut().insert(local, targets.clone());
        targets
    }
}

fn add_fields(object: &Object, fields: &mut Vec<String>) {
    for member in object.ctype.iter().flat_map(|ctype| ctype.members()) {
        let member = object.member(&member);
        if fields.len() == MAX_FIELDS {
            return;
        } else if member.class() == Some(Class::Record) {
            add_fields(&member, fields);
        } else {
            fields.extend(member.field);
        }
    }
}
