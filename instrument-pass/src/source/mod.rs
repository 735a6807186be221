//! Turns IR back into the C or C++ that the user wrote, from debug information alone.
//!
//! The text has no side effects, so that it can serve as a debugger's condition: `*p++` reads `*p`
//! and `(n = f())` reads `n`. Casts are left out, since the IR does not tell which were written.

mod calls;
mod ctype;
mod cxx;
mod expression;
mod function;
mod names;
mod object;
mod text;

pub use ctype::{CType, Class, Records};
pub use expression::Expression;
pub use function::Source;
pub use names::function_name;
pub use object::Object;
pub use text::Text;
