//! The `io` module: prints to standard output and error, and reads standard input by the line.

mod lines;
mod splitter;
mod stdin;
mod stored;
mod template;

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};

use jazzyk_sdk::pattern::{Form, Matcher, Pattern, Purpose};
use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Host, Module, Operator, Result, Role, Scope, Setting, SettingKind,
    Settings, Stream, Value, Waiting,
};

use crate::lines::{Line, unread};
use crate::stored::Stored;
use crate::template::Template;

pub struct Io {
    configuration: Configuration,
    host: Arc<Host>,
    /// Whether `line` has found none in this step.
    starved: bool,
    warned_of_encoding: bool,
    /// Whether standard output is a terminal. Queries see `on_terminal`, which a step's input sets.
    found_terminal: bool,
    on_terminal: bool,
    text: String,
}

#[derive(Clone, Copy)]
pub struct Configuration {
    max_line: usize,
    /// Other programs leave standard input to whoever comes after them.
    reads_input: bool,
}

pub struct Handle(Operation);

enum Operation {
    Write(Stream, Template),
    Line(Pattern),
    Next(Pattern),
    Terminal,
}

/// Two agents of a team would race for each line.
fn claim_input(host: &Host) -> Result<()> {
    static READER: OnceLock<(usize, Value)> = OnceLock::new();
    match READER.get_or_init(|| (host.number(), host.name().clone())) {
        (number, name) if *number != host.number() => {
            Err(Error::new(format!("only one agent of a team can read standard input, and {name} does"))
                .with_fix("let that one send the lines on by `mail`"))
        }
        _ => Ok(()),
    }
}

impl Module for Io {
    const ABOUT: About = About::new("io", "standard input and output")
        .queries(&[
            Operator::new("line", "[{ Line }]: the oldest unread line of standard input"),
            Operator::new("terminal", "[{ }]: whether standard output is a terminal"),
        ])
        .updates(&[
            Operator::new(
                "print",
                "[{ Hello, $Name }]: writes a line to standard output, with the value of Name",
            ),
            Operator::new("log", "[{ took $Seconds s }]: writes a line to standard error"),
            Operator::new("next", "[{ }]: drops the oldest unread line"),
        ])
        .settings(&[Setting::new("max_line", SettingKind::Int, "the most bytes in a line of input")
            .with_default("16777216")])
        .replays()
        .with_snapshots();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        let setting = settings.get("max_line");
        match setting.int().and_then(|bytes| usize::try_from(bytes).ok()) {
            Some(max_line @ 1..) => Ok(Configuration { max_line, reads_input: false }),
            _ => Err(Error::new("`max_line` must be at least 1").within(setting.origin)),
        }
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        configuration.reads_input |= matches!(formula.operator, "line" | "next");
        Ok(Handle(match formula.operator {
            "line" => Operation::Line(line_pattern(formula, scope)?),
            "next" => Operation::Next(line_pattern(formula, scope)?),
            "terminal" if formula.text.trim().is_empty() => Operation::Terminal,
            "terminal" => return Err(Error::new("`terminal` takes no formula").with_fix("write `[{ }]`")),
            "log" => Operation::Write(Stream::Error, Template::parse(formula.text, scope)),
            _ => Operation::Write(Stream::Output, Template::parse(formula.text, scope)),
        }))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Io> {
        let is_replaying = call.host().is_replaying();
        if is_replaying && configuration.reads_input {
            // An earlier replay in this process may have left some.
            unread(true).replace(&[]);
        } else if configuration.reads_input {
            claim_input(call.host())?;
        }
        Ok(Io {
            configuration: *configuration,
            host: Arc::new(call.host().clone()),
            starved: false,
            warned_of_encoding: false,
            found_terminal: !is_replaying && std::io::stdout().is_terminal(),
            on_terminal: false,
            text: String::new(),
        })
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        let mut lines = Vec::new();
        if self.configuration.reads_input {
            let wanted = unread(self.host.is_replaying()).room();
            lines = stdin::read_lines(wanted, self.configuration.max_line).map_err(unreadable)?;
        }
        if !lines.is_empty() || self.on_terminal != self.found_terminal {
            call.deliver(&Stored { on_terminal: self.found_terminal, lines: &lines }.write());
        }
        Ok(())
    }

    fn cycle(&mut self, input: &[u8], _: &mut Call<'_>) -> Result<()> {
        let mut lines: &[u8] = &[];
        if !input.is_empty() {
            Stored { on_terminal: self.on_terminal, lines } = Stored::read(input)?;
        }
        if self.configuration.reads_input {
            self.starved = false;
            unread(self.host.is_replaying()).begin_step(lines);
        }
        Ok(())
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Operation::Line(pattern) = &handle.0 else {
            if self.on_terminal {
                answers.give(&[]);
            }
            return Ok(());
        };
        let mut lines = unread(self.host.is_replaying());
        match lines.oldest() {
            None => self.starved = true,
            Some(Line::TooLong) => {
                lines.give_up_on_oldest();
                let most = self.configuration.max_line;
                return Err(Error::new(format!("a line of standard input is longer than {most} bytes"))
                    .with_fix("raise the setting `max_line`"));
            }
            Some(Line::Text { value, is_mended }) => {
                if *is_mended && !std::mem::replace(&mut self.warned_of_encoding, true) {
                    answers.warn(Error::new(
                        "standard input is not UTF-8; U+FFFD stands for what cannot be read",
                    ));
                }
                let mut matcher = Matcher::new(arguments);
                if matcher.matches(pattern, value) {
                    matcher.give(answers);
                }
            }
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        match &handle.0 {
            Operation::Write(stream, template) => {
                call.host().print(*stream, template.fill(arguments, &mut self.text))
            }
            Operation::Next(pattern) => {
                let mut lines = unread(self.host.is_replaying());
                let matches = match lines.oldest() {
                    Some(Line::Text { value, .. }) => Matcher::new(arguments).matches(pattern, value),
                    _ => pattern.form == Form::Any,
                };
                if matches {
                    lines.drop_oldest();
                }
            }
            Operation::Line(_) | Operation::Terminal => unreachable!("these are queries"),
        }
        Ok(())
    }

    fn waiting(&mut self, _: &mut Call<'_>) -> Result<Waiting> {
        let awaits = self.starved && stdin::wake_on_input(&self.host).map_err(unreadable)?;
        Ok(if awaits { Waiting::Input } else { Waiting::Nothing })
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(self.with_unread(|lines| Stored { on_terminal: self.on_terminal, lines }.write()))
    }

    fn restore(&mut self, snapshot: &[u8], _: &mut Call<'_>) -> Result<()> {
        let stored = Stored::read(snapshot)?;
        self.on_terminal = stored.on_terminal;
        if self.configuration.reads_input {
            unread(self.host.is_replaying()).replace(stored.lines);
        }
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        let describe = |line: &[u8]| match Line::new(&line[..line.len() - 1]) {
            Line::Text { value, .. } => format!("unread {value}\n"),
            Line::TooLong => "unread, and too long\n".into(),
        };
        Ok(self.with_unread(|lines| lines.split_inclusive(|&byte| byte == b'\n').map(describe).collect()))
    }
}

impl Io {
    /// The lines are no part of an instance that only prints.
    fn with_unread<T>(&self, look: impl FnOnce(&[u8]) -> T) -> T {
        if self.configuration.reads_input {
            look(unread(self.host.is_replaying()).remaining())
        } else {
            look(&[])
        }
    }
}

fn unreadable(error: std::io::Error) -> Error {
    Error::new(format!("cannot read standard input: {error}"))
}

fn line_pattern(formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Pattern> {
    if formula.text.trim().is_empty() {
        return Ok(Pattern { form: Form::Any, range: 0..0 });
    }
    let purpose = if formula.role == Role::Query { Purpose::Query } else { Purpose::Select };
    let pattern = Pattern::parse(formula.text, purpose, scope)?;
    match pattern.form {
        Form::Any | Form::Input(_) | Form::Output(_) | Form::Local(_) | Form::Constant(Value::String(_)) => {
            Ok(pattern)
        }
        _ => Err(Error::new("a line is a string, so this can never match")
            .at(pattern.range)
            .with_fix("write a variable, or text in double quotes")),
    }
}
