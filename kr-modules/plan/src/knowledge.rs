//! The objects and facts that the layers plan on, to and from a program's values.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use jazzyk_planner::model::{Atom, Formula, Model, OBJECT, Term};
use jazzyk_planner::{Change, Step, View, World};
use jazzyk_sdk::pattern::{Key, Matcher, Pattern};
use jazzyk_sdk::{Error, Result, Value};

use crate::formulas::outline;
use crate::vocabulary::{self, Subject, parts, spelt};

/// A search keeps the world that it began with, so a change copies the world while one is under way.
#[derive(Clone)]
pub struct Knowledge {
    pub model: Arc<Model>,
    pub world: Arc<World>,
    objects: Arc<Objects>,
    /// Counts the changes.
    pub revision: u64,
}

#[derive(Clone, Default)]
struct Objects {
    values: Vec<Value>,
    numbers: HashMap<Key, u32>,
}

impl Knowledge {
    pub fn new(model: Model, world: World) -> Knowledge {
        let values = world.objects().names().map(vocabulary::object).collect();
        Knowledge::with_objects(Arc::new(model), world, values)
    }

    /// `values` has one for each of the world's objects.
    pub fn with_objects(model: Arc<Model>, world: World, values: Vec<Value>) -> Knowledge {
        let numbers = values.iter().map(|value| Key::of([value])).zip(0..).collect();
        Knowledge {
            model,
            world: Arc::new(world),
            objects: Arc::new(Objects { values, numbers }),
            revision: 0,
        }
    }

    pub fn view(&self) -> View<'_> {
        View::new(&self.model, &self.world)
    }

    /// By number, the forgotten ones too.
    pub fn objects(&self) -> &[Value] {
        &self.objects.values
    }

    pub fn number(&self, object: &Value) -> Option<u32> {
        self.objects.numbers.get(&Key::of([object])).copied()
    }

    fn change(&mut self) -> (&Model, &mut World) {
        self.revision += 1;
        (&self.model, Arc::make_mut(&mut self.world))
    }

    /// Gives an object one more type. It may be new.
    fn declare(&mut self, object: &Value, kind: u32) -> u32 {
        let name = match self.number(object) {
            Some(number) if self.world.is_a(number, kind) => return number,
            Some(number) => self.world.objects().name(number).to_owned(),
            None => {
                let objects = Arc::make_mut(&mut self.objects);
                objects.numbers.insert(Key::of([object]), objects.values.len() as u32);
                objects.values.push(object.clone());
                label(object, objects.values.len() - 1)
            }
        };
        let (model, world) = self.change();
        world.declare(model, &name, &[kind])
    }

    /// An object takes the type of the place where it is first named, or later a narrower one.
    pub fn objects_of(&mut self, values: &[Value], kinds: &[u32]) -> Result<Vec<u32>> {
        values.iter().zip(kinds).try_for_each(|(value, &kind)| self.check_type(value, kind))?;
        Ok(values.iter().zip(kinds).map(|(value, &kind)| self.declare(value, kind)).collect())
    }

    pub fn check_type(&self, object: &Value, wanted: u32) -> Result<()> {
        let Some(number) = self.number(object).filter(|&it| !self.world.is_a(it, wanted)) else {
            return Ok(());
        };
        let above = self.model.ancestors(&[wanted]);
        let Some(&kind) = self.world.objects()[number].iter().find(|kind| !above.contains(kind)) else {
            return Ok(());
        };
        let [kind, wanted] = [kind, wanted].map(|it| spelt(self.model.types.name(it)));
        let cause = format!("{} has the type `{kind}`, but `{wanted}` is needed here", object.brief());
        Err(Error::new(cause).with_fix("check the order of the arguments"))
    }

    /// A likely reason why the layer has no plan: an object that no action takes, and a type with no object.
    pub fn untyped_object(&self, layer: usize) -> Option<Error> {
        let parameters = self.model.layers[layer].actions.iter().flat_map(|(_, action)| &action.parameters);
        let kinds: Vec<_> = parameters.map(|parameter| parameter.kind).collect();
        let empty = kinds.iter().find(|&&kind| self.world.members(kind).next().is_none());
        let kind = spelt(self.model.types.name(*empty.filter(|_| !kinds.contains(&OBJECT))?));
        let mut objects = self.world.objects().iter().skip(self.model.constants);
        let (object, _) = objects.find(|(_, kinds)| kinds[..] == [OBJECT])?;
        let object = self.objects()[object as usize].brief();
        let cause =
            format!("there is no plan, perhaps because {object} has no type and nothing is a `{kind}`");
        Some(Error::new(cause).with_fix(format!("give each object its type, as a fact: {kind}(OBJECT)")))
    }

    pub fn add(&mut self, fact: &Value) -> Result<()> {
        let (model, (name, values)) = (Arc::clone(&self.model), parts(fact, "a fact")?);
        let subject = Subject::named(&model, name, values.len())?;
        check_is_plain(&model, subject)?;
        // In the older syntax one name may be both a type and a predicate.
        if let (Some(kind), [object]) = (Subject::kind(&model, name), values) {
            self.declare(object, kind);
        }
        match subject {
            Subject::Type(_) => {}
            Subject::Predicate(predicate) => {
                let arguments = self.objects_of(values, &model.predicates[predicate].parameters)?;
                self.apply(&Change { truth: true, predicate, arguments });
            }
            Subject::Function(function) => {
                let last = &values[values.len() - 1];
                let amount =
                    last.as_number().filter(|amount| (0.0..=1e15).contains(amount)).ok_or_else(|| {
                        Error::new(format!("a cost is a number from 0 to 1e15, but this is {}", last.brief()))
                    })?;
                let key = [vec![function], self.objects_of(values, &model.functions[function])?].concat();
                if self.world.value(&key) != Some(amount) {
                    self.change().1.set_value(&key, Some(amount));
                }
            }
        }
        Ok(())
    }

    pub fn apply(&mut self, change: &Change) {
        if self.world.holds(change.predicate, &change.arguments) != change.truth {
            self.change().1.set(change.predicate, &change.arguments, change.truth);
        }
    }

    pub fn remove(&mut self, pattern: &Pattern, arguments: &[&Value]) -> Result<()> {
        for (subject, objects) in self.like(pattern, arguments)? {
            check_is_plain(&self.model, subject)?;
            if Matcher::new(arguments).matches(pattern, &self.fact(subject, &objects)) {
                match subject {
                    Subject::Predicate(predicate) => self.change().1.set(predicate, &objects, false),
                    Subject::Type(_) => self.change().1.forget(objects[0]),
                    Subject::Function(it) => self.change().1.set_value(&[vec![it], objects].concat(), None),
                }
            }
        }
        Ok(())
    }

    /// All that is so and may match the pattern. One with no name stands for the plain facts.
    pub fn like(&self, pattern: &Pattern, arguments: &[&Value]) -> Result<Vec<(Subject, Vec<u32>)>> {
        let Some((name, given)) = outline(pattern, arguments, "a fact")? else {
            return Ok(self.plain_facts());
        };
        let subject = Subject::named(&self.model, name, given.len())?;
        let objects = &given[..given.len() - usize::from(matches!(subject, Subject::Function(_)))];
        let number = |value: &Option<Cow<'_, Value>>| {
            value.as_ref().map_or(Some(None), |it| self.number(it).map(Some))
        };
        let Some(given) = objects.iter().map(number).collect::<Option<Vec<_>>>() else {
            return Ok(Vec::new());
        };
        let found = match (subject, &given[..]) {
            (Subject::Predicate(predicate), _) => self.view().instances(predicate, &given)?,
            (Subject::Type(kind), &[Some(it)]) => Vec::from_iter(self.world.is_a(it, kind).then(|| vec![it])),
            (Subject::Type(kind), _) => self.world.members(kind).map(|object| vec![object]).collect(),
            (Subject::Function(function), _) => {
                let prefix: Vec<_> = [function].into_iter().chain(given.iter().map_while(|it| *it)).collect();
                self.world.values(&prefix).map(|(key, _)| key[1..].to_vec()).collect()
            }
        };
        Ok(found.into_iter().map(|objects| (subject, objects)).collect())
    }

    pub fn plain_facts(&self) -> Vec<(Subject, Vec<u32>)> {
        let facts =
            |(it, _)| self.world.facts(it, &[]).map(move |fact| (Subject::Predicate(it), fact.to_vec()));
        self.model.predicates.iter().flat_map(facts).collect()
    }

    pub fn fact(&self, subject: Subject, objects: &[u32]) -> Value {
        let (name, amount) = match subject {
            Subject::Predicate(predicate) => (self.model.predicates.name(predicate), None),
            Subject::Type(kind) => (self.model.types.name(kind), None),
            Subject::Function(it) => {
                (self.model.functions.name(it), self.world.value(&[&[it], objects].concat()))
            }
        };
        // ASP holds whole numbers alone.
        let amount =
            amount.map(|it| if it.fract() == 0.0 { Value::Int(it as i64) } else { Value::Float(it) });
        Value::term(spelt(name), self.values(objects).chain(amount))
    }

    fn values(&self, objects: &[u32]) -> impl Iterator<Item = Value> {
        objects.iter().map(|&object| self.objects()[object as usize].clone())
    }

    pub fn condition(&mut self, value: &Value) -> Result<Formula> {
        let (name, values) = parts(value, "a goal")?;
        let mut inner = || values.iter().map(|part| self.condition(part)).collect::<Result<Vec<_>>>();
        match (name, values) {
            ("and", _) => inner().map(Formula::All),
            ("or", _) => inner().map(Formula::Any),
            ("not", [part]) => self.condition(part).map(Formula::negated),
            ("not", _) => Err(vocabulary::wrong_arity(name, 1, values.len())),
            _ => {
                let predicate = vocabulary::predicate(&self.model, name, values.len())?;
                let objects =
                    self.objects_of(values, &self.model.predicates[predicate].parameters.clone())?;
                Ok(literal(&Change { truth: true, predicate, arguments: objects }))
            }
        }
    }

    pub fn condition_value(&self, condition: &Formula) -> Value {
        let term = |term: &Term| match *term {
            Term::Object(object) => self.objects()[object as usize].clone(),
            Term::Slot(slot) => Value::term("var", [Value::Int(slot as i64 + 1)]),
        };
        let signed = |truth: bool, value| if truth { value } else { Value::term("not", [value]) };
        let quantified = |name: &str, slot, kind, body| {
            let kind = Value::symbol(spelt(self.model.types.name(kind)));
            Value::term(name, [term(&Term::Slot(slot)), kind, self.condition_value(body)])
        };
        match condition {
            Formula::Literal(truth, Atom { predicate, terms }) => signed(
                *truth,
                Value::term(spelt(self.model.predicates.name(*predicate)), terms.iter().map(term)),
            ),
            Formula::Equal(truth, a, b) => signed(*truth, Value::term("equal", [term(a), term(b)])),
            Formula::All(parts) => Value::term("and", parts.iter().map(|part| self.condition_value(part))),
            Formula::Any(parts) => Value::term("or", parts.iter().map(|part| self.condition_value(part))),
            Formula::Forall(variable, body) => quantified("forall", variable.slot, variable.kind, body),
            Formula::Exists(variable, body) => quantified("exists", variable.slot, variable.kind, body),
        }
    }

    /// An action of the lowest layer.
    pub fn step(&self, value: &Value) -> Result<Step> {
        let (name, values) = parts(value, "an action")?;
        let action = vocabulary::action(&self.model, name, values.len())?;
        let arguments =
            values.iter().zip(&self.model.layers[0].actions[action].parameters).map(|(value, it)| {
                self.check_type(value, it.kind)?;
                let unknown = || Error::new(format!("there is no object {}", value.brief()));
                self.number(value).ok_or_else(|| unknown().with_fix("report an action as `next` gave it"))
            });
        Ok(Step { action, arguments: arguments.collect::<Result<_>>()? })
    }

    pub fn step_value(&self, layer: usize, step: &Step) -> Value {
        Value::term(spelt(self.model.layers[layer].actions.name(step.action)), self.values(&step.arguments))
    }
}

/// The world's name for an object. No other has it, since a name in PDDL has no space.
pub fn label(object: &Value, number: usize) -> String {
    format!("{} #{number}", object.brief())
}

pub fn literal(change: &Change) -> Formula {
    let terms = change.arguments.iter().copied().map(Term::Object).collect();
    Formula::Literal(change.truth, Atom { predicate: change.predicate, terms })
}

pub fn check_is_plain(model: &Model, subject: Subject) -> Result<()> {
    match subject {
        Subject::Predicate(predicate) if model.predicates[predicate].definition.is_some() => {
            let name = spelt(model.predicates.name(predicate));
            Err(Error::new(format!("`{name}` is abstract, so it follows from other facts"))
                .with_fix("change those"))
        }
        _ => Ok(()),
    }
}
