//! The `jazzyk` command.

mod arguments;
mod commands;
mod listing;
mod terminal;

fn main() {
    // `exit` skips freeing a program that may be large, and does not wait for an abandoned module.
    std::process::exit(commands::execute(arguments::parse()));
}
