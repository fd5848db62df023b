//! What can be typed at the prompt.

use jazzyk_sdk::{Error, Result};
use jazzyk_syntax::closest;

use crate::lines::Line;

pub const HELP: &str = "\
step [N]       s   take N steps, or one
back [N]       b   go back N steps, or one
goto N         g   go to the state after step N; 0 is the start
continue       c   run to a breakpoint or the end; Ctrl-C pauses
reverse        r   go back to the last step that hit a breakpoint
break LINE         stop after a step that runs an update of [FILE:]LINE
break QUERY        stop after a step that makes QUERY true
break              list the breakpoints
delete [N]         remove breakpoint N, or all
ask QUERY      a   the answers to any query, in this state
show [MODULE]      the state of a module, or of all
why [LINE]     w   the guards and bindings behind this step's updates, or behind the line's latest
why not LINE       what kept the line from running in this step
trace          t   every query and update of this step
list [LINE]    l   the source around a line, or around this step's first update
quit           q   finalize the modules and leave
At a terminal, an empty line repeats a move.";

const WORDS: [&str; 14] = [
    "step", "back", "goto", "continue", "reverse", "break", "delete", "ask", "show", "why", "trace", "list",
    "help", "quit",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Step(u64),
    Back(u64),
    Goto(u64),
    Continue,
    Reverse,
    BreakAt(Line),
    BreakOn(String),
    Breakpoints,
    Delete(Option<u64>),
    Ask(String),
    Show(Option<String>),
    Why(Option<Line>),
    WhyNot(Line),
    Trace,
    List(Option<Line>),
    Help,
    Quit,
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

impl Command {
    pub fn parse(text: &str) -> Result<Command> {
        let (word, rest) = first_word(text);
        let wrong = |wanted: &str| match rest {
            "" => Error::new(format!("`{word}` needs {wanted}")),
            _ => Error::new(format!("`{word}` takes {wanted}, not `{rest}`")),
        };
        let number = || rest.parse::<u64>().map_err(|_| wrong("a whole number"));
        let line = |text| Line::parse(text).ok_or_else(|| wrong("a line, as 12 or agent.jz:12"));
        let alone = |command| if rest.is_empty() { Ok(command) } else { Err(wrong("nothing more")) };
        let is_given = !rest.is_empty();
        match word {
            "step" | "s" | "next" | "n" => Ok(Command::Step(if is_given { number()? } else { 1 })),
            "back" | "b" => Ok(Command::Back(if is_given { number()? } else { 1 })),
            "goto" | "g" => number().map(Command::Goto),
            "continue" | "c" | "run" => alone(Command::Continue),
            "reverse" | "r" => alone(Command::Reverse),
            "break" if !is_given => Ok(Command::Breakpoints),
            "break" => {
                Ok(Line::parse(rest).map_or_else(|| Command::BreakOn(without_when(rest)), Command::BreakAt))
            }
            "delete" => is_given.then(number).transpose().map(Command::Delete),
            "ask" | "a" if is_given => Ok(Command::Ask(rest.to_owned())),
            "ask" | "a" => Err(wrong("a query, such as |=beliefs [{ at(X) }]")),
            "show" => Ok(Command::Show(is_given.then(|| rest.to_owned()))),
            "why" | "w" => match first_word(rest) {
                ("not", "") => Err(Error::new("`why not` needs a line, as 12 or agent.jz:12")),
                ("not", rest) => line(rest).map(Command::WhyNot),
                _ => is_given.then(|| line(rest)).transpose().map(Command::Why),
            },
            "trace" | "t" => alone(Command::Trace),
            "list" | "l" => is_given.then(|| line(rest)).transpose().map(Command::List),
            "help" | "h" | "?" => Ok(Command::Help),
            "quit" | "q" | "exit" => alone(Command::Quit),
            _ => {
                let fix = closest(word, WORDS)
                    .map_or("`help` lists them".to_owned(), |meant| format!("did you mean `{meant}`?"));
                Err(Error::new(format!("there is no command `{word}`")).with_fix(fix))
            }
        }
    }

    pub fn is_move(&self) -> bool {
        matches!(self, Command::Step(_) | Command::Back(_) | Command::Continue | Command::Reverse)
    }
}

/// `break when QUERY` is how many would say it.
fn without_when(text: &str) -> String {
    match first_word(text) {
        ("when", query) => query.to_owned(),
        _ => text.to_owned(),
    }
}
