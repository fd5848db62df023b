//! clingo's language. Every statement has tokens, variables and a canonical text; facts, constants
//! and normal rules also have a tree. clingo judges the grammar of the rest.

mod canonical;
mod lexer;
mod parser;
mod split;
mod statement;

pub use lexer::{Kind, Token, is_identifier, unquote};
pub use parser::{Division, Parser};
pub use split::Splitter;
pub use statement::{Mention, Source, Statement};
