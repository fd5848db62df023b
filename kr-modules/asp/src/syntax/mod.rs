//! clingo's language. Every statement has tokens, variables, a canonical text and an outline; facts,
//! constants and most rules also have a tree. clingo judges the grammar of the rest.

mod canonical;
mod hazards;
mod lexer;
mod outline;
mod parser;
mod rules;
mod split;
mod statement;

pub use hazards::Hazard;
pub use lexer::{Kind, Token, is_identifier, unquote};
pub use parser::Parser;
pub use split::Splitter;
pub use statement::{Mention, Source, Statement};
