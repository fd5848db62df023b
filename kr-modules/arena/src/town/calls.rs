//! The operators for walkers.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_sdk::pattern::{Form, Matcher, Pattern, Purpose};
use jazzyk_sdk::{Answers, Call, Error, Formula, Result, Scope, Value};

use super::actions::{Action, Aim, Turn};
use super::places::Where;
use super::speech::mentions;
use crate::arguments::{Context, Number, value_of, word_of};
use crate::attention::Attention;
use crate::desk::Desk;
use crate::map::Map;
use crate::space::NOT_NEGATIVE;
use crate::{Arena, locked};

pub enum Operation {
    Do(Errand),
    Done(Pattern),
    Inside(Where),
    /// `inside`, with a margin round the place.
    Near(Where, Number),
    /// `inside`, with a variable to bind.
    Whereabouts(Pattern),
    Hear(Vec<Pattern>),
    Blocked,
    Hurt,
}

pub struct Errand {
    action: Action,
    pace: f64,
    name: Pattern,
    range: Range<usize>,
    has_warned: AtomicBool,
    has_checked_stock: AtomicBool,
}

impl Errand {
    /// A thing has no stock unless its map says so, and an agent would go to it in vain.
    fn check_stock(&self, map: &Map, values: &[&Value], call: &mut Call<'_>) -> Result<()> {
        let Action::Toward(Aim::PickUp | Aim::Eat, kind) = &self.action else { return Ok(()) };
        if self.has_checked_stock.load(Relaxed) || self.has_checked_stock.swap(true, Relaxed) {
            return Ok(());
        }
        let kind = kind.get(values)?;
        if map.things.iter().filter(|things| things.kind == kind).map(|things| things.stock).max() == Some(0)
        {
            let warning = Error::new(format!("no `{kind}` has anything to take"));
            call.warn(warning.at(self.range.clone()).with_fix("give its [[thing]] a line such as stock = 1"));
        }
        Ok(())
    }
}

fn is_open(pattern: &Pattern) -> bool {
    match &pattern.form {
        Form::Any | Form::Output(_) | Form::Local(_) => true,
        Form::Constant(_) | Form::Input(_) => false,
        Form::Term(_, parts) | Form::List(parts) => parts.iter().any(is_open),
        Form::Map(parts) => parts.iter().any(|(_, part)| is_open(part)),
    }
}

impl Operation {
    /// `None` for an operator that is not one of these.
    pub fn prepare(
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
        map: &Map,
        attention: &mut Attention,
    ) -> Result<Option<Operation>> {
        let (purpose, counts, signature) = match formula.operator {
            "perform" => (Purpose::Build, 1..=2, "Action, Name"),
            "done" => (Purpose::Build, 1..=1, "Name"),
            "inside" => (Purpose::Query, 1..=2, "Place, Distance"),
            "hear" => (Purpose::Query, 1..=3, "Text, Speaker, Distance"),
            "blocked" | "hurt" => (Purpose::Query, 0..=0, ""),
            _ => return Ok(None),
        };
        let mut patterns = Pattern::parse_list(formula.text, purpose, scope)?;
        if !counts.contains(&patterns.len()) {
            return Err(Error::new(format!("`{}` takes other arguments", formula.operator))
                .with_fix(format!("write [{{ {signature} }}]")));
        }
        Ok(Some(match formula.operator {
            "perform" => {
                let (pattern, pace) = match &patterns[0].form {
                    Form::Term(name, parts) if (name.as_str(), parts.len()) == ("hurry", 1) => {
                        (&parts[0], 2.0)
                    }
                    _ => (&patterns[0], 1.0),
                };
                let action = Action::new(pattern, map, &mut Context { attention, origin: formula.origin })?;
                let (name, range) = (patterns.get(1).unwrap_or(pattern).clone(), pattern.range.clone());
                let (has_warned, has_checked_stock) = Default::default();
                Operation::Do(Errand { action, pace, name, range, has_warned, has_checked_stock })
            }
            "done" => Operation::Done(patterns.remove(0)),
            "inside" if patterns.len() == 2 => {
                if is_open(&patterns[0]) {
                    return Err(
                        Error::new("with a distance, the place must be given").at(patterns[0].range.clone())
                    );
                }
                Operation::Near(
                    Where::new(&patterns[0], false, map)?,
                    Number::new(&patterns[1], &NOT_NEGATIVE)?,
                )
            }
            "inside" if is_open(&patterns[0]) => Operation::Whereabouts(patterns.remove(0)),
            "inside" => Operation::Inside(Where::new(&patterns[0], false, map)?),
            "hear" => {
                attention.listens = true;
                Operation::Hear(patterns)
            }
            "blocked" => Operation::Blocked,
            _ => Operation::Hurt,
        }))
    }

    pub fn answer(&self, arena: &Arena, values: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let (senses, map, radius) =
            (&arena.senses, &arena.declaration.ground.map, arena.declaration.build.radius);
        let is_true = match self {
            Operation::Done(name) => locked(&arena.desk).memory.tasks.is_done(&name.build(values)),
            Operation::Inside(place) => {
                place.with(false, map, values, |it| it[0].holds(senses.at, radius, &map.space))?
            }
            Operation::Near(place, distance) => {
                let gap = place.with(false, map, values, |it| {
                    map.space.offset(senses.at, it[0].centre).length() - it[0].radius
                })?;
                gap <= distance.get(values)?
            }
            Operation::Whereabouts(pattern) => {
                let around = map.places.all().filter(|(_, area)| area.holds(senses.at, radius, &map.space));
                let rows: Vec<_> = around.map(|(name, _)| [value_of(name)]).collect();
                offer_each(std::slice::from_ref(pattern), rows.iter().map(|row| &row[..]), values, answers);
                false
            }
            Operation::Hear(patterns) => {
                let part = (!is_open(&patterns[0])).then(|| patterns[0].build(values).plain().to_string());
                let fits = |row: &&[Value; 3]| {
                    part.as_ref().is_none_or(|part| word_of(&row[0]).is_some_and(|text| mentions(text, part)))
                };
                let skipped = usize::from(part.is_some());
                offer_each(
                    &patterns[skipped..],
                    senses.feelings.heard.iter().filter(fits).map(|row| &row[skipped..]),
                    values,
                    answers,
                );
                false
            }
            Operation::Blocked => senses.feelings.is_blocked,
            Operation::Hurt => senses.feelings.is_hurt,
            Operation::Do(_) => unreachable!("this is an update"),
        };
        if is_true {
            answers.give(&[]);
        }
        Ok(())
    }

    pub fn act(&self, arena: &Arena, desk: &mut Desk, values: &[&Value], call: &mut Call<'_>) -> Result<()> {
        let Operation::Do(errand) = self else { unreachable!("this is a query") };
        if arena.senses.block().is_empty() {
            return Err(Error::new("the agent has no body before its first step")
                .with_fix("do this in the program's mst"));
        }
        errand.check_stock(&arena.declaration.ground.map, values, call)?;
        let (task, intent) = (desk.memory.tasks.take_up(&errand.name.build(values)), &mut desk.intent);
        let (senses, declaration, pace) = (&arena.senses, &*arena.declaration, errand.pace);
        let mut turn = Turn { task, intent, senses, declaration, values, pace, call, is_cut_off: false };
        turn.take(&errand.action)?;
        if turn.is_cut_off && !errand.has_warned.swap(true, Relaxed) {
            let warning =
                Error::new(format!("a walker can get no nearer to this place than {:.2}", senses.at));
            call.warn(
                warning
                    .at(errand.range.clone())
                    .with_fix("move the place, or leave a gap in the walls that is wider than the body"),
            );
        }
        Ok(())
    }
}

fn offer_each<'a>(
    patterns: &[Pattern],
    rows: impl Iterator<Item = &'a [Value]>,
    values: &'a [&'a Value],
    answers: &mut Answers<'_>,
) {
    let mut given = Vec::new();
    for row in rows {
        let mut matcher = Matcher::new(values);
        if patterns.iter().zip(row).all(|(pattern, value)| matcher.also_matches(pattern, value)) {
            let answer = matcher.answer();
            if !given.contains(&answer) && !answers.give(&answer) {
                break;
            }
            given.push(answer);
        }
    }
}
