//! One change to a statement, as C that is switched on while the program runs.

use std::ops::Range;

use culprit_store::EditKind;

pub struct Edit {
    pub kind: EditKind,
    pub form: Form,
    /// The statement with the change, as a programmer would write it.
    pub shown: String,
}

/// An edit applies when its `test` holds. A test also asserts types, as `switch.h` explains.
pub enum Form {
    Before {
        test: String,
        statement: String,
    },
    Instead {
        test: String,
        statement: String,
    },
    After {
        test: String,
        statement: String,
    },
    /// In place of the statement, which the test carries out.
    Tested {
        test: String,
        exit: String,
    },
    /// In place of the statement's condition or initial value.
    Value {
        test: String,
        value: String,
    },
    /// The whole of a declaration's value, at the later bytes that read its narrow variable.
    Widened {
        readings: Vec<Range<usize>>,
    },
}

/// Edits with one test. If the first never applies, none does; if it is flawless, it will do.
pub type Family = Vec<Edit>;

/// Where a statement lies in its file, in bytes, and what may be put around it.
pub struct Slot {
    pub bytes: Range<usize>,
    pub value: Option<Value>,
    pub frame: Frame,
    /// It looks like the use of a macro, so braces round it may hide a declaration.
    pub is_macro: bool,
    pub shown: String,
}

/// A statement's condition or initial value.
pub struct Value {
    pub bytes: Range<usize>,
    /// Its text, unless only its truth matters.
    pub typed_as: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    Braces,
    /// It may declare a name, which braces would hide.
    Open,
    /// It starts an `if`, a loop or a `switch`, whose end is not known.
    Head,
}
