//! Every public Rust item of release 0.1.0, used as a program written against it may use it.
//!
//! Nothing here runs: a change that would break such a program stops this from compiling. Mend the
//! change, never these files. A struct that is built by literal or an enum that is matched in full
//! cannot grow, so give it a successor.

// The old items stay usable when a successor deprecates them, and the types are as they were.
#![allow(deprecated, clippy::type_complexity)]

fn any<T>() -> T {
    unreachable!("these checks are compiled and never called")
}

/// A function takes these arguments and gives this result, or an iterator of these items.
macro_rules! function {
    ($name:path: fn($($argument:ty),*)) => {
        function!($name: fn($($argument),*) -> ());
    };
    ($name:path: fn($($argument:ty),*) -> $result:ty) => {
        const _: fn() = || {
            let _: $result = $name($(super::any::<$argument>()),*);
        };
    };
    ($name:path: fn($($argument:ty),*) yields $item:ty) => {
        const _: fn() = || {
            let _: Option<$item> = $name($(super::any::<$argument>()),*).next();
        };
    };
}

/// A struct has these public fields, and perhaps others.
macro_rules! fields {
    ($name:path { $($field:tt: $type:ty),* $(,)? }) => {
        $(const _: fn(&$name) = |it| {
            let _: *const $type = &raw const it.$field;
        };)*
    };
}

/// A struct has these fields and no others.
macro_rules! literal {
    ($name:path { $($field:tt: $type:ty),* $(,)? }) => {
        const _: fn() = || {
            use $name as Struct;
            let _ = Struct { $($field: super::any::<$type>()),* };
        };
    };
}

/// An enum has these variants and no others.
macro_rules! variants {
    ($name:path {
        $($variant:ident $(($($part:ty),*))? $({ $($field:ident: $type:ty),* })?),* $(,)?
    }) => {
        const _: fn($name) = |it| {
            use $name as Enum;
            let _ = match it {
                $(Enum::$variant { .. } => Enum::$variant
                    $(($(super::any::<$part>()),*))?
                    $({ $($field: super::any::<$type>()),* })?,)*
            };
        };
    };
}

macro_rules! traits {
    ($name:ty: $($bound:path),*) => {
        const _: fn() = || {
            fn implements<T: $($bound +)*>() {}
            implements::<$name>();
        };
    };
}

macro_rules! same_type {
    ($name:ty, $other:ty) => {
        const _: fn($name) -> $other = |it| it;
    };
}

mod analyzer;
mod compiler;
mod format;
mod report;
mod runner;
mod store;
