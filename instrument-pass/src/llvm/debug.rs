//! Debug information: files, locations, and the nodes that describe types and variables.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};

use llvm_sys::prelude::LLVMMetadataRef;

use super::shim::{self, FileFacts, NodeFacts, Text};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugFile<'m>(LLVMMetadataRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location<'m> {
    pub file: DebugFile<'m>,
    pub line: u32,
    pub column: u32,
}

/// A type, member, enumerator, subrange, variable or function. What it lacks is zero or empty.
#[derive(Clone, Copy)]
pub struct DebugNode<'m> {
    raw: LLVMMetadataRef,
    facts: NodeFacts,
    module: PhantomData<&'m ()>,
}

fn metadata_string<'m>(text: Text) -> Cow<'m, str> {
    // SAFETY: metadata strings live as long as the context.
    String::from_utf8_lossy(unsafe { text.bytes() })
}

impl<'m> DebugFile<'m> {
    pub(super) fn present(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    fn facts(self) -> FileFacts {
        let mut facts = MaybeUninit::uninit();
        // SAFETY: the handle is a file, and the shim fills in every field.
        unsafe {
            shim::culprit_describe_file(self.0, facts.as_mut_ptr());
            facts.assume_init()
        }
    }

    pub fn name(self) -> Cow<'m, str> {
        metadata_string(self.facts().name)
    }

    pub fn directory(self) -> Cow<'m, str> {
        metadata_string(self.facts().directory)
    }

    pub fn path(self) -> PathBuf {
        Path::new(&*self.directory()).join(&*self.name())
    }

    pub fn md5(self) -> Option<[u8; 16]> {
        u128::from_str_radix(&metadata_string(self.facts().md5), 16).ok().map(u128::to_be_bytes)
    }
}

impl<'m> DebugNode<'m> {
    pub(super) fn present(raw: LLVMMetadataRef) -> Option<Self> {
        let mut facts = MaybeUninit::uninit();
        // SAFETY: the shim gave this node, and fills in every field.
        (!raw.is_null()).then(|| unsafe {
            shim::culprit_describe_node(raw, facts.as_mut_ptr());
            Self { raw, facts: facts.assume_init(), module: PhantomData }
        })
    }

    /// Its `DW_TAG`.
    pub fn tag(&self) -> u32 {
        self.facts.tag
    }

    /// A basic type's `DW_ATE`.
    pub fn encoding(&self) -> u32 {
        self.facts.encoding
    }

    pub fn name(&self) -> Cow<'m, str> {
        metadata_string(self.facts.name)
    }

    /// The type of a variable, member or function, or the type that another is made from.
    pub fn inner(&self) -> Option<Self> {
        Self::present(self.facts.type_node)
    }

    pub fn bits(&self) -> u64 {
        self.facts.bits
    }

    /// A member's offset in bits.
    pub fn offset(&self) -> u64 {
        self.facts.offset
    }

    /// An enumerator's value or a subrange's length.
    pub fn number(&self) -> i64 {
        self.facts.number
    }

    pub fn is_artificial(&self) -> bool {
        self.facts.artificial
    }

    pub fn is_static_member(&self) -> bool {
        self.facts.is_static
    }

    /// Whether it is an `enum class`.
    pub fn is_scoped(&self) -> bool {
        self.facts.is_scoped
    }

    /// Where a variable or function is declared.
    pub fn location(&self) -> Option<Location<'m>> {
        let file = DebugFile::present(self.facts.file).filter(|_| self.facts.line != 0)?;
        Some(Location { file, line: self.facts.line, column: 0 })
    }

    pub fn element_count(&self) -> u32 {
        self.facts.elements
    }

    /// A member, enumerator or subrange; of a signature, the result and then each parameter.
    pub fn element(&self, index: u32) -> Option<Self> {
        // SAFETY: the shim counted that many elements.
        Self::present(
            (index < self.facts.elements)
                .then(|| unsafe { shim::culprit_node_element(self.raw, index) })?,
        )
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        (0..self.facts.elements).filter_map(move |index| self.element(index))
    }
}
