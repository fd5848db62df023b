//! The stand-in for any body: it senses what the test assumes, and notes its actions in the journal.

use std::ops::Range;
use std::sync::Arc;

use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Module, Result, Role, Scope, Settings, Value, Variable, Waiting,
};

use super::Prefix;
use super::dialect::Dialect;
use super::phrase::{Phrase, Word};
use super::real::{ANYTHING, Real, UNKNOWN, Variables};
use super::search::{Order, give, search};
use super::words::{Parsed, parse};
use crate::journal::{Deed, SharedJournal};
use crate::lock;

pub struct Body {
    identity: Identity,
    dialect: Dialect,
    journal: SharedJournal,
    percepts: Vec<Percept>,
}

/// Tells the bodies of a program apart, by its address.
type Identity = Arc<()>;

pub struct Configuration {
    real: Real,
    dialect: Dialect,
    identity: Identity,
    journal: SharedJournal,
    /// What the program can do, by operator, with `_` for its variables.
    actions: Vec<(String, Phrase)>,
    /// What it can ask, in the same way.
    questions: Vec<(String, Phrase)>,
}

struct Percept {
    operator: String,
    phrase: Phrase,
    life: Life,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Lasting,
    NextStep,
    ThisStep,
}

/// One of the program's updates of a body.
pub struct Action {
    body: Identity,
    operator: String,
    text: String,
    /// Each mention of a variable in the text, with its index among the arguments.
    mentions: Vec<(Range<usize>, usize)>,
}

pub struct Handle {
    operation: Operation,
    /// The body's own.
    operator: String,
    phrases: Vec<Phrase>,
    outputs: Vec<String>,
    slots: usize,
}

enum Operation {
    Sense,
    Act(Arc<Action>),
    Test(Prefix),
}

impl Action {
    /// As written, with the values of its variables.
    pub fn describe(&self, arguments: &[Value]) -> String {
        let mut text = self.text.clone();
        for (range, index) in self.mentions.iter().rev() {
            text.replace_range(range.clone(), &arguments[*index].brief());
        }
        format!("{} [{{ {} }}]", self.operator, text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Configuration {
    pub fn new(real: Real, dialect: Dialect, journal: &SharedJournal) -> Configuration {
        Configuration {
            real,
            dialect,
            identity: Identity::default(),
            journal: Arc::clone(journal),
            actions: Vec::new(),
            questions: Vec::new(),
        }
    }

    /// The real module says which names are variables.
    fn prepare_for_agent(&mut self, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        let (_, Variables { inputs, outputs }) = self.real.prepare(formula, scope)?;
        let (mut slots, mut mentions) = (outputs.clone(), Vec::new());
        let is_query = formula.role == Role::Query;
        let Parsed { parts, .. } =
            parse(formula.text, scope.host().max_nesting(), &mut |name, range, is_first| {
                if let Some(index) = inputs.iter().position(|input| input == name) {
                    mentions.push((range, index));
                    return Ok(Some(Word::Input(index)));
                }
                let is_unshared =
                    is_query && !is_first && name.trim_start_matches('_').starts_with(char::is_uppercase);
                Ok((is_unshared || outputs.iter().any(|it| it == name))
                    .then(|| Word::Free(slot(&mut slots, name))))
            })?;
        let phrases: Vec<_> = parts.into_iter().map(|part| part.phrase).collect();
        let operator = formula.operator.to_owned();
        let outlines: Vec<_> =
            phrases.iter().map(|phrase| (operator.clone(), self.outline(phrase))).collect();
        let operation = if is_query {
            self.questions.extend(outlines);
            Operation::Sense
        } else {
            self.actions.extend(outlines);
            let (body, text) = (Arc::clone(&self.identity), formula.text.to_owned());
            Operation::Act(Arc::new(Action { body, operator: operator.clone(), text, mentions }))
        };
        Ok(Handle { operation, operator, phrases, outputs, slots: slots.len() })
    }

    fn prepare_for_test(
        &self,
        prefix: Prefix,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        let mut outputs = Vec::new();
        let parsed = parse(formula.text, scope.host().max_nesting(), &mut |name, range, _| {
            Ok(match (scope.variable(name), prefix) {
                (Variable::Private, _) => None,
                (Variable::Free, Prefix::Did) => {
                    scope.output(name, range);
                    Some(Word::Free(slot(&mut outputs, name)))
                }
                _ => Some(Word::Input(scope.input_with_fix(name, range, "write a value, or `_` for any"))),
            })
        })?;
        self.check(prefix, formula, &parsed)?;
        for part in parsed.parts.iter().filter(|part| !self.is_heeded(prefix, formula.operator, &part.phrase))
        {
            let cause = format!("no `{}` of the program can match this", formula.operator);
            let fix = match prefix {
                Prefix::Did => "write all of the action's words, with `_` for any that do not matter",
                _ => "write it in the words of the program's query: a stand-in computes nothing",
            };
            scope.warn(Error::new(cause).at(part.range.clone()).with_fix(fix));
        }
        let phrases = parsed.parts.into_iter().map(|part| part.phrase).collect();
        let operator = formula.operator.to_owned();
        Ok(Handle { operation: Operation::Test(prefix), operator, phrases, slots: outputs.len(), outputs })
    }

    /// With `_` for each variable.
    fn outline(&self, phrase: &Phrase) -> Phrase {
        self.dialect.read(phrase, &[]).map(Word::blanked)
    }

    /// Whether anything in the program could match a part of a test's formula.
    fn is_heeded(&self, prefix: Prefix, operator: &str, part: &Phrase) -> bool {
        let (part, none) = (self.outline(part), &mut Vec::new());
        let known = if prefix == Prefix::Did { &self.actions } else { &self.questions };
        known.iter().filter(|(its, _)| its == operator).any(|(_, known)| match prefix {
            _ if part.is_anything() || known.is_anything() => true,
            Prefix::Did => part.matches(known, none),
            Prefix::Assume | Prefix::AssumeOnce => known.selects(&part, none),
            Prefix::AssumeNot => known.selects(&part, none) || part.selects(known, none),
        })
    }

    /// Shows the real module each part, with a variable for each `_`. `thing = value` is no query,
    /// but will do where `X = thing` is one.
    fn check(&self, prefix: Prefix, formula: &Formula<'_>, parsed: &Parsed) -> Result<()> {
        let mut text = formula.text.to_owned();
        parsed.blanks.iter().for_each(|&at| text.replace_range(at..=at, ANYTHING));
        let role = if prefix == Prefix::Did { Role::Update } else { Role::Query };
        let check = |range: Range<usize>| {
            let part = Formula { text: &text[range.clone()], role, ..formula.clone() };
            self.real.check(&part).map_err(|error| {
                let within = error.range().unwrap_or(0..range.len());
                error.at(range.start.saturating_add(within.start)..range.start.saturating_add(within.end))
            })
        };
        let is_reading = |thing: &str| {
            let text = &format!("{UNKNOWN} = {thing}");
            role == Role::Query && self.real.check(&Formula { text, role, ..formula.clone() }).is_ok()
        };
        parsed.parts.iter().try_for_each(|part| match part.equals {
            Some(equals) if is_reading(&text[part.range.start..equals]) => Ok(()),
            _ => check(part.range.clone()),
        })
    }
}

fn slot(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

impl Module for Body {
    const ABOUT: About = About::new("body", "stands in for a body").body();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(_: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        unreachable!("its host configures it")
    }

    fn survey(configuration: &mut Configuration, formula: &Formula<'_>) {
        if Prefix::of(formula.operator).0.is_none() {
            configuration.real.survey(formula);
        }
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        match Prefix::of(formula.operator) {
            (None, _) => configuration.prepare_for_agent(formula, scope),
            (Some(prefix), operator) => {
                configuration.prepare_for_test(prefix, &Formula { operator, ..formula.clone() }, scope)
            }
        }
    }

    fn initialize(configuration: &Configuration, _: &mut Call<'_>) -> Result<Body> {
        let Configuration { identity, dialect, journal, .. } = configuration;
        Ok(Body {
            identity: Arc::clone(identity),
            dialect: *dialect,
            journal: Arc::clone(journal),
            percepts: Vec::new(),
        })
    }

    fn cycle(&mut self, _: &[u8], _: &mut Call<'_>) -> Result<()> {
        self.percepts.retain(|percept| percept.life != Life::ThisStep);
        for percept in self.percepts.iter_mut().filter(|percept| percept.life == Life::NextStep) {
            percept.life = Life::ThisStep;
        }
        Ok(())
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let phrases: Vec<_> =
            handle.phrases.iter().map(|phrase| self.dialect.read(phrase, arguments)).collect();
        if let Operation::Sense = handle.operation {
            let ways =
                search(&phrases, self.percepts.len(), handle.slots, Order::Any, |wanted, index, way| {
                    let Percept { operator, phrase, life } = &self.percepts[index];
                    way.events.extend((*life == Life::ThisStep).then_some(index));
                    *life != Life::NextStep
                        && *operator == handle.operator
                        && wanted.is_answered_by(phrase, &mut way.bindings)
                });
            give(ways, &handle.outputs, answers)
        } else {
            let journal = lock(&self.journal);
            let entries = journal.shown();
            let ways =
                search(&phrases, entries.len(), handle.slots, Order::AsWritten, |wanted, index, way| {
                    let Deed::Action { action, phrase, .. } = &entries[index].deed else { return false };
                    Arc::ptr_eq(&action.body, &self.identity)
                        && action.operator == handle.operator
                        && wanted.matches(phrase, &mut way.bindings)
                });
            give(ways, &handle.outputs, answers)
        }
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], _: &mut Call<'_>) -> Result<()> {
        let dialect = self.dialect;
        dialect.check(&handle.phrases, arguments)?;
        for (index, phrase) in handle.phrases.iter().map(|phrase| dialect.read(phrase, arguments)).enumerate()
        {
            let operator = &handle.operator;
            match &handle.operation {
                Operation::Act(action) => {
                    let arguments = arguments.iter().copied().cloned().collect();
                    let action = Arc::clone(action);
                    lock(&self.journal).add(Deed::Action { action, arguments, phrase, is_first: index == 0 });
                }
                Operation::Test(Prefix::AssumeOnce) => {
                    self.percepts.push(Percept { operator: operator.clone(), phrase, life: Life::NextStep });
                }
                Operation::Test(Prefix::Assume) => {
                    self.percepts.retain(|old| {
                        old.life != Life::Lasting
                            || old.operator != *operator
                            || !phrase.replaces(&old.phrase)
                    });
                    self.percepts.push(Percept { operator: operator.clone(), phrase, life: Life::Lasting });
                }
                Operation::Test(Prefix::AssumeNot) => self
                    .percepts
                    .retain(|old| old.operator != *operator || !phrase.selects(&old.phrase, &mut Vec::new())),
                Operation::Sense | Operation::Test(Prefix::Did) => unreachable!("these are queries"),
            }
        }
        Ok(())
    }

    /// The agent must see that an event is over.
    fn waiting(&mut self, _: &mut Call<'_>) -> Result<Waiting> {
        let has_events = self.percepts.iter().any(|percept| percept.life != Life::Lasting);
        Ok(if has_events { Waiting::Time(0.0) } else { Waiting::Nothing })
    }
}
