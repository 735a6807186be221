//! A function with its variables, which the other files describe the parts of.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::ctype::{CType, Records};
use super::text::Text;
use crate::flow::{Definitions, Flow};
use crate::llvm::{DebugFile, DebugNode, Function, Location, Module, Operation, Value};

/// Deeper than this, an expression reads `...`.
const MAX_DEPTH: u32 = 24;

/// One function, as its source had it.
pub struct Source<'a, 'm> {
    pub module: &'a Module<'m>,
    pub function: Function<'m>,
    pub is_cxx: bool,
    pub flow: Flow<'m>,
    pub definitions: Definitions<'m>,
    pub(super) records: &'a Records<'m>,
    variables: FxHashMap<Value<'m>, DebugNode<'m>>,
    depth: Cell<u32>,
    /// The files that have been read.
    texts: RefCell<FxHashMap<DebugFile<'m>, Vec<u8>>>,
}

impl<'a, 'm> Source<'a, 'm> {
    pub fn new(module: &'a Module<'m>, records: &'a Records<'m>, function: Function<'m>) -> Self {
        // Reserved names belong to the compiler and to the macros of system headers.
        let is_users = |(_, variable): &(Value, DebugNode)| {
            !variable.name().is_empty() && !variable.name().starts_with("__")
        };
        let is_cxx = module.is_cxx();
        let home =
            |address: Value<'m>| address.object_behind_slot().filter(|_| is_cxx).unwrap_or(address);
        let variables = function.variables().filter(is_users);
        let variables = variables.map(|(address, variable)| (home(address), variable)).collect();
        let flow = Flow::new(function);
        Self {
            module,
            function,
            definitions: Definitions::new(&flow),
            flow,
            records,
            variables,
            depth: 0.into(),
            is_cxx,
            texts: RefCell::default(),
        }
    }

    /// The variable or parameter that lives at an address.
    pub fn variable(&self, address: Value<'m>) -> Option<DebugNode<'m>> {
        self.variables.get(&address).copied()
    }

    pub fn null(&self) -> Text {
        Text::atom(if self.is_cxx { "nullptr" } else { "NULL" })
    }

    pub(super) fn this(&self) -> Text {
        let names = self.variables.values().map(|variable| variable.name().into_owned());
        Text::this(names.filter(|name| name != "this").collect())
    }

    /// The source text from a location to the end of its line.
    pub(super) fn spelling(&self, location: Location<'m>) -> Option<String> {
        let read = || {
            // Reading a pipe could block.
            let paths = [location.file.path(), (*location.file.name()).into()];
            paths.iter().find(|path| path.is_file()).and_then(|path| std::fs::read(path).ok())
        };
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry(location.file).or_insert_with(|| read().unwrap_or_default());
        let line = text.split(|byte| *byte == b'\n').nth(location.line as usize - 1)?;
        let rest = line.get((location.column as usize).checked_sub(1)?..)?;
        Some(String::from_utf8_lossy(rest).into_owned())
    }

    pub fn parameter_index(&self, parameter: Value<'m>) -> Option<usize> {
        self.function.parameters().position(|each| each == parameter)
    }

    pub fn result_type(&self) -> Option<CType<'m>> {
        CType::of(self.function.value().debug_node()?)?.result()
    }

    /// Whether an address is within a local that the user did not declare.
    pub fn is_temporary(&self, address: Value<'m>) -> bool {
        let root = address.root();
        matches!(root.operation(), Operation::Local { .. } | Operation::Parameter)
            && self.variable(root).is_none()
    }

    /// Whether an address is where `return` leaves a scalar for the function's last block.
    pub fn is_result_slot(&self, address: Value<'m>) -> bool {
        address.is_named("retval") && self.is_temporary(address)
    }

    /// The value of a `return` statement, if that is what the instruction is.
    pub fn returned(&self, instruction: Value<'m>) -> Option<Value<'m>> {
        let reloads = |value: Value<'m>| matches!(value.operation(), Operation::Load { address } if self.is_result_slot(address));
        match instruction.operation() {
            Operation::Store { value, address } if self.is_result_slot(address) => Some(value),
            Operation::Return(Some(value)) if !reloads(value) && !value.is_musttail() => {
                Some(value)
            }
            _ => None,
        }
    }

    /// The store of `(x = value)`, when the assignment's value is used again.
    pub fn assignment_of(&self, value: Value<'m>) -> Option<Value<'m>> {
        let stores_it = |user: &Value<'m>| matches!(user.operation(), Operation::Store { value: stored, address } if stored == value && !self.is_temporary(address));
        let users = || value.users().filter(|user| !user.is_instrumentation());
        users().nth(1).filter(|_| value.is_instruction() && !value.is_this())?;
        users().filter(stores_it).min_by_key(|store| self.flow.order(*store))
    }

    /// Runs one level of a recursive description, unless that would go too deep.
    pub(super) fn nested<T>(&self, describe: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        (depth < MAX_DEPTH).then(|| {
            self.depth.set(depth + 1);
            let description = describe();
            self.depth.set(depth);
            description
        })
    }
}
