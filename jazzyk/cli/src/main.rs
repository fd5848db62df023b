//! The `jazzyk` command.

mod arguments;
mod commands;
mod conformance;
mod debugging;
mod evolving;
mod exporting;
mod gym;
mod listing;
mod manual;
mod new;
mod planning;
mod registry;
mod running;
mod secrets;
mod signals;
mod snippet;
mod studio;
mod teams;
mod terminal;
mod testing;
mod verifying;

fn main() {
    let status = commands::execute(arguments::parse());
    if jazzyk_runtime::has_abandoned_a_call() {
        signal_hook::low_level::exit(status);
    }
    std::process::exit(status);
}
