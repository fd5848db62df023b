//! Common formulas and expressions, run without Rhai's evaluator.
//!
//! Nothing here reports an error. Whatever is unusual (an overflow, a missing field, a type that has no
//! case here) gives `None` with nothing changed, and the interpreter then runs the same code from its
//! start. So this must agree with the interpreter only where it gives a result.

mod execute;
mod functions;
mod lower;
mod program;
mod read;
mod tree;
mod value;

pub use execute::Undo;
pub use functions::Function;
pub use lower::{Lowering, MOST_DEPTH, Refusal, looks_direct};
pub use read::{Arena, Reader};
pub use tree::{Comparison, Condition, Node, Program};
pub use value::Val;
