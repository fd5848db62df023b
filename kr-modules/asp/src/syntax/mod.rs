//! clingo's language. Every statement has tokens, variables, a canonical text and an outline; facts,
//! constants and most rules also have a tree. clingo judges the grammar of the rest.

mod canonical;
mod hazards;
mod lexer;
mod outline;
mod parser;
mod print;
mod rules;
mod split;
mod statement;

pub use canonical::was_constant;
pub use hazards::Hazard;
pub use lexer::{Kind, Token, is_identifier, unquote};
pub use parser::Parser;
pub use print::print_atom;
pub use split::Splitter;
pub use statement::{Mention, Source, Statement};
