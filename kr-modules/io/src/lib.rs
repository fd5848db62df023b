//! The `io` module: prints to standard output and error, and reads standard input by the line.

mod lines;
mod splitter;
mod stdin;
mod template;

use std::io::IsTerminal;
use std::sync::Arc;

use jazzyk_sdk::pattern::{Form, Matcher, Pattern, Purpose};
use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Host, Module, Operator, Result, Role, Scope, Setting, SettingKind,
    Settings, Stream, Value, Waiting,
};

use crate::lines::{Line, unread};
use crate::template::Template;

pub struct Io {
    configuration: Configuration,
    host: Arc<Host>,
    /// Whether `line` has found none in this step.
    starved: bool,
    warned_of_encoding: bool,
    /// Whether standard output is a terminal. It comes as the first byte of the first step's input.
    on_terminal: Option<bool>,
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

impl Module for Io {
    const ABOUT: About = About::new("io", "standard input and output")
        .queries(&[
            Operator::new("line", "the oldest unread line of standard input"),
            Operator::new("terminal", "whether standard output is a terminal"),
        ])
        .updates(&[
            Operator::new("print", "writes a line to standard output; $X is the value of X"),
            Operator::new("log", "writes a line to standard error"),
            Operator::new("next", "drops the oldest unread line"),
        ])
        .settings(&[Setting::new("max_line", SettingKind::Int, "the most bytes in a line of input")
            .with_default("16777216")]);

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
        Ok(Io {
            configuration: *configuration,
            host: Arc::new(call.host().clone()),
            starved: false,
            warned_of_encoding: false,
            on_terminal: None,
            text: String::new(),
        })
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        if self.on_terminal.is_none() {
            call.deliver(&[std::io::stdout().is_terminal().into()]);
        }
        if !self.configuration.reads_input {
            return Ok(());
        }
        let wanted = unread().room();
        let lines = stdin::read_lines(wanted, self.configuration.max_line).map_err(unreadable)?;
        call.deliver(&lines);
        Ok(())
    }

    fn cycle(&mut self, mut input: &[u8], _: &mut Call<'_>) -> Result<()> {
        self.on_terminal.get_or_insert_with(|| input.split_off_first() == Some(&1));
        if self.configuration.reads_input {
            self.starved = false;
            unread().begin_step(input);
        }
        Ok(())
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let Operation::Line(pattern) = &handle.0 else {
            if self.on_terminal == Some(true) {
                answers.give(&[]);
            }
            return Ok(());
        };
        let mut lines = unread();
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
                    answers.give(&matcher.answer());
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
                let mut lines = unread();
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
