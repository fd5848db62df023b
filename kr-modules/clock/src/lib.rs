//! The `clock` module: timers, the time and chance.

mod timers;

use jazzyk_sdk::bytes::damaged;
use jazzyk_sdk::pattern::{Form, Matcher, Pattern, Purpose};
use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Module, Operator, Random, Result, Scope, Settings, Value, Waiting,
};

use crate::timers::Timers;

pub struct Clock {
    timers: Timers,
}

pub struct Handle(Operation);

enum Operation {
    Due(Pattern),
    Now(Pattern),
    Chance(Number),
    Start(Pattern, Number),
    Cancel(Pattern),
}

impl Module for Clock {
    const ABOUT: About = About::new("clock", "timers, the time and chance")
        .queries(&[
            Operator::new("due", "[{ Name }]: the timers that have run out"),
            Operator::new("now", "[{ Seconds }]: the time since the run began"),
            Operator::new("chance", "[{ 0.3 }]: true with that probability"),
        ])
        .updates(&[
            Operator::new("start", "[{ tea, 180 }]: starts a timer of that many seconds, or starts it again"),
            Operator::new("cancel", "[{ retry(_) }]: removes the timers that match"),
        ])
        .replays()
        .with_rebase();

    type Configuration = ();
    type Handle = Handle;

    fn configure(_: &Settings<'_>, _: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    fn prepare(_: &mut (), formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        let text = formula.text;
        if matches!(formula.operator, "now" | "chance") {
            scope.mark_volatile();
        }
        Ok(Handle(match formula.operator {
            "due" => Operation::Due(Pattern::parse(text, Purpose::Query, scope)?),
            "now" => Operation::Now(time_pattern(text, scope)?),
            "chance" => Operation::Chance(Number::new(
                Pattern::parse(text, Purpose::Build, scope)?,
                &PROBABILITY,
                text,
            )?),
            "cancel" => Operation::Cancel(Pattern::parse(text, Purpose::Select, scope)?),
            _ => {
                let Ok([name, seconds]) =
                    <[_; 2]>::try_from(Pattern::parse_list(text, Purpose::Build, scope)?)
                else {
                    return Err(Error::new("`start` takes a timer's name and a number of seconds")
                        .with_fix("write them with a comma between: [{ tea, 180 }]"));
                };
                Operation::Start(name, Number::new(seconds, &SECONDS, text)?)
            }
        }))
    }

    fn initialize(_: &(), _: &mut Call<'_>) -> Result<Clock> {
        Ok(Clock { timers: Timers::default() })
    }

    fn cycle(&mut self, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        if !input.is_empty() {
            return Err(damaged());
        }
        if self.timers.next_deadline().is_some() {
            self.timers.advance(call.host().now());
        }
        Ok(())
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        match &handle.0 {
            Operation::Due(pattern) => {
                let mut matcher = Matcher::new(arguments);
                for name in self.timers.due_like(pattern, arguments) {
                    if matcher.matches(pattern, name)
                        && let Some(answer) = matcher.new_answer()
                        && (!answers.give(&answer) || answer.is_empty())
                    {
                        break;
                    }
                }
            }
            Operation::Now(pattern) => {
                let now = Value::Float(answers.host().now());
                let mut matcher = Matcher::new(arguments);
                if matcher.matches(pattern, &now) {
                    matcher.give(answers);
                }
            }
            Operation::Chance(probability) => {
                if Random::new(answers.chance()).fraction() < probability.get(arguments)? {
                    answers.give(&[]);
                }
            }
            Operation::Start(..) | Operation::Cancel(_) => unreachable!("these are updates"),
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        match &handle.0 {
            Operation::Start(name, seconds) => {
                let (seconds, now) = (seconds.get(arguments)?, call.host().now());
                self.timers.start(name.build(arguments).into_owned(), now + seconds);
                self.timers.advance(now);
            }
            Operation::Cancel(pattern) => self.timers.cancel(pattern, arguments),
            Operation::Due(_) | Operation::Now(_) | Operation::Chance(_) => unreachable!("these are queries"),
        }
        Ok(())
    }

    fn waiting(&mut self, _: &mut Call<'_>) -> Result<Waiting> {
        Ok(self.timers.next_deadline().map_or(Waiting::Nothing, Waiting::Time))
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(self.timers.save())
    }

    fn restore(&mut self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.timers = Timers::load(snapshot, call.host().max_nesting())?;
        Ok(())
    }

    fn rebase(&mut self, start: &[u8], now: &[u8], call: &mut Call<'_>) -> Result<()> {
        let load = |snapshot| Timers::load(snapshot, call.host().max_nesting());
        self.timers = self.timers.rebased(&load(start)?, load(now)?);
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        Ok(self.timers.describe())
    }
}

fn time_pattern(text: &str, scope: &mut Scope<'_>) -> Result<Pattern> {
    let pattern = Pattern::parse(text, Purpose::Query, scope)?;
    match pattern.form {
        Form::Any | Form::Input(_) | Form::Output(_) | Form::Local(_) => Ok(pattern),
        _ => Err(Error::new("`now` takes a variable, for the seconds since the run began")
            .at(pattern.range)
            .with_fix("to wait for a time, `start` a timer and ask whether it is `due`")),
    }
}

/// The numbers that make sense in one place: those from 0 to `most`.
struct Quantity {
    most: f64,
    rule: &'static str,
}

const SECONDS: Quantity = Quantity { most: f64::MAX, rule: "the seconds must be a finite number, 0 or more" };
const PROBABILITY: Quantity = Quantity { most: 1.0, rule: "a probability must be a number from 0 to 1" };

/// A literal, which `check` judges, or a variable.
struct Number {
    pattern: Pattern,
    written: String,
    quantity: &'static Quantity,
}

impl Number {
    fn new(pattern: Pattern, quantity: &'static Quantity, formula: &str) -> Result<Number> {
        let number = Number { written: formula[pattern.range.clone()].into(), pattern, quantity };
        match number.pattern.form {
            Form::Input(_) => Ok(number),
            Form::Constant(_) if number.get(&[]).is_ok() => Ok(number),
            _ => Err(Error::new(quantity.rule).at(number.pattern.range)),
        }
    }

    fn get(&self, arguments: &[&Value]) -> Result<f64> {
        let value = self.pattern.build(arguments);
        value.as_number().filter(|number| (0.0..=self.quantity.most).contains(number)).ok_or_else(|| {
            Error::new(format!("{}, but `{}` is {}", self.quantity.rule, self.written, value.brief()))
                .at(self.pattern.range.clone())
        })
    }
}
