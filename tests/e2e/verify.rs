//! `jazzyk verify`.

mod claims;
mod counterexamples;
mod manual;
mod models;
mod refusals;

use jazzyk_tests::{Jazzyk, Outcome};

/// `jazzyk verify agent.jz`, with arguments that may hold spaces.
fn verify(program: &str, arguments: &[&str]) -> Jazzyk {
    arguments.iter().fold(Jazzyk::subcommand("verify", program), Jazzyk::arg)
}

/// `rules` over a Rhai module `m` with these variables.
fn on_rhai(variables: &str, rules: &str) -> String {
    format!("declare module m as rhai\nnotify m on initialize [{{ {variables} }}]\n{rules}\n")
}

/// `jazzyk replay`, of the counterexample that a run has left under its default name.
fn replay(refuted: &Outcome) -> Jazzyk {
    Jazzyk::default().arg("replay").arg(refuted.folder().join("agent.counterexample.jzr"))
}

#[track_caller]
fn shows(outcome: Outcome, parts: &[&str]) -> Outcome {
    for part in parts {
        assert!(outcome.stdout.contains(part), "the output lacks {part:?}:\n{}", outcome.stdout);
    }
    outcome
}
