//! Snapshots. They name types, predicates and actions, so that they outlast most edits of a domain. A search
//! under way is saved as what it started from and the work that it was granted.

use std::sync::Arc;

use jazzyk_planner::model::{Atom, Formula, Model, Term, Variable};
use jazzyk_planner::{Ban, Change, Names, Step, World};
use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Error, Result, Value};

use crate::agenda::Agenda;
use crate::configuration::Configuration;
use crate::frame::{Ending, Frame, Purpose};
use crate::knowledge::{Knowledge, label, literal};
use crate::searching::Search;

const VERSION: u64 = 1;
const PURPOSES: [Purpose; 3] = [Purpose::Goal, Purpose::Detour, Purpose::Refinement];
/// No text that is read has more variables in one goal.
const MOST_SLOTS: u64 = 1 << 24;
/// Lists in PDDL nest up to 1,000 deep, and each of 200 variables adds a level.
const DEEPEST_PDDL: usize = 1200;

pub fn snapshot(agenda: &Agenda) -> Vec<u8> {
    let Agenda { knowledge, .. } = agenda;
    let mut out = Saver { to: Writer::default(), model: &knowledge.model };
    out.to.unsigned(VERSION).values(knowledge.objects());
    out.world(&knowledge.world);
    out.list(&agenda.goal, Saver::condition);
    out.list(agenda.ending, Saver::ending);
    out.list(&agenda.frames, Saver::frame);
    out.list(&agenda.search, |out, search| {
        out.to.float(search.started).unsigned(search.granted);
        let world = &search.request.world;
        out.list((!Arc::ptr_eq(world, &knowledge.world)).then_some(&**world), Saver::world);
    });
    out.to.values(&agenda.events).values(&agenda.coming);
    out.list(&agenda.efforts, |out, totals| totals.iter().for_each(|&total| _ = out.to.unsigned(total)));
    out.to.finish()
}

struct Saver<'a> {
    to: Writer,
    model: &'a Model,
}

impl Saver<'_> {
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut save: impl FnMut(&mut Self, T)) {
        let items = Vec::from_iter(items);
        self.to.count(items.len());
        items.into_iter().for_each(|item| save(self, item));
    }

    fn objects(&mut self, objects: &[u32]) {
        self.list(objects, |out, &object| _ = out.to.unsigned(object.into()));
    }

    fn world(&mut self, world: &World) {
        let model = self.model;
        self.list(world.objects().iter(), |out, (_, kinds)| {
            out.list(kinds, |out, &kind| _ = out.to.text(model.types.name(kind)));
        });
        let predicates = model.predicates.iter().filter(|&(it, _)| world.facts(it, &[]).next().is_some());
        self.list(predicates, |out, (predicate, _)| {
            out.to.text(model.predicates.name(predicate));
            out.list(world.facts(predicate, &[]), Saver::objects);
        });
        self.list(world.values(&[]), |out, (key, value)| {
            out.to.text(model.functions.name(key[0])).float(value);
            out.objects(&key[1..]);
        });
    }

    fn terms(&mut self, terms: &[Term]) {
        self.list(terms, |out, term| match *term {
            Term::Object(object) => _ = out.to.byte(0).unsigned(object.into()),
            Term::Slot(slot) => _ = out.to.byte(1).unsigned(slot as u64),
        });
    }

    fn condition(&mut self, condition: &Formula) {
        match condition {
            Formula::Literal(truth, atom) => {
                self.to.byte(u8::from(*truth)).text(self.model.predicates.name(atom.predicate));
                self.terms(&atom.terms);
            }
            Formula::Equal(truth, a, b) => {
                self.to.byte(2 + u8::from(*truth));
                self.terms(&[*a, *b]);
            }
            Formula::All(parts) | Formula::Any(parts) => {
                self.to.byte(4 + u8::from(condition.is_disjunctive()));
                self.list(parts, Saver::condition);
            }
            Formula::Forall(variable, body) | Formula::Exists(variable, body) => {
                self.to.byte(6 + u8::from(condition.is_disjunctive()));
                self.to.unsigned(variable.slot as u64).text(self.model.types.name(variable.kind));
                self.condition(body);
            }
        }
    }

    fn ending(&mut self, ending: Ending) {
        self.to.byte(ending as u8);
    }

    fn step(&mut self, layer: usize, step: &Step) {
        self.to.text(self.model.layers[layer].actions.name(step.action));
        self.objects(&step.arguments);
    }

    fn frame(&mut self, frame: &Frame) {
        let step = |out: &mut Self, step: &Step| out.step(frame.layer, step);
        self.to.byte(frame.purpose as u8).unsigned(frame.layer as u64);
        self.list(&frame.goals, Saver::condition);
        self.list(&frame.plan, |out, plan| out.list(plan, step));
        self.to.unsigned(frame.taken as u64);
        self.list(frame.shortest, |out, shortest| _ = out.to.unsigned(shortest as u64));
        self.to.unsigned(frame.searches);
        self.list(&frame.failures, step);
        self.list(&frame.bans, |out, ban| {
            out.to.byte(u8::from(matches!(ban, Ban::Change(_))));
            match ban {
                Ban::Step(banned) => step(out, banned),
                Ban::Change(change) => out.condition(&literal(change)),
            }
        });
        self.to.byte(frame.has_news.into());
        self.list(frame.doubt, Saver::ending);
    }
}

pub fn restore(snapshot: &[u8], configuration: &Arc<Configuration>, nesting: usize) -> Result<Agenda> {
    let (mut from, model) = (Reader::new(snapshot), &configuration.start.model);
    from.version(VERSION)?;
    let objects = from.values(nesting)?;
    // Actions refer to the constants by number.
    if !objects.starts_with(&configuration.start.objects()[..model.constants]) {
        return Err(unfit("other constants"));
    }
    let mut loader = Loader { from, configuration, model, objects: &objects, slots: Vec::new(), nesting };
    let knowledge = Knowledge::with_objects(Arc::clone(model), loader.world()?, objects.clone());
    let is_distinct = (0..).zip(&objects).all(|(number, object)| knowledge.number(object) == Some(number));
    ensure(is_distinct && knowledge.world.objects().count() == objects.len())?;

    let mut agenda = Agenda::new(Arc::clone(configuration), knowledge);
    agenda.goal = loader.list(Loader::goal)?;
    agenda.ending = loader.option(Loader::ending)?;
    agenda.frames = loader.list(Loader::frame)?;
    ensure(is_a_tree(&agenda.frames))?;
    agenda.search = loader.option(|loader| {
        let (started, granted) = (loader.from.float()?, loader.from.unsigned()?);
        let frame = agenda.frames.last().filter(|frame| frame.plan.is_none()).ok_or_else(damaged)?;
        let mut request = Agenda::request_for(frame, &agenda.knowledge);
        request.world = loader.option(Loader::world)?.map_or(request.world, Arc::new);
        Ok(Search::new(request, started, granted))
    })?;
    // An event wraps a stimulus in one more term.
    (agenda.events, agenda.coming) = (loader.from.values(nesting + 1)?, loader.from.values(nesting + 1)?);
    agenda.efforts = loader.list(|it| Ok([it.from.unsigned()?, it.from.unsigned()?, it.from.unsigned()?]))?;
    agenda.efforts.resize(model.layers.len(), [0; 3]);
    loader.from.finish().map(|()| agenda)
}

fn ensure(is_sound: bool) -> Result<()> {
    if is_sound { Ok(()) } else { Err(damaged()) }
}

fn unfit(what: &str) -> Error {
    Error::new(format!("the saved state does not fit these domains: it has {what}"))
        .with_fix("resume with the domains that it was saved with, or start afresh")
}

fn is_a_tree(frames: &[Frame]) -> bool {
    frames.first().is_none_or(|first| first.purpose != Purpose::Refinement)
        && frames.iter().zip(frames.iter().skip(1)).all(|(above, frame)| match frame.purpose {
            Purpose::Goal => false,
            Purpose::Detour => true,
            Purpose::Refinement => above.layer == frame.layer + 1 && !above.remaining().is_empty(),
        })
}

struct Loader<'a> {
    from: Reader<'a>,
    configuration: &'a Configuration,
    model: &'a Model,
    objects: &'a [Value],
    /// Those that quantifiers bind at this place.
    slots: Vec<usize>,
    nesting: usize,
}

impl Loader<'_> {
    fn list<T>(&mut self, mut load: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.from.count()?).map(|_| load(self)).collect()
    }

    fn option<T>(&mut self, load: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        (self.below(2)? == 1).then(|| load(self)).transpose()
    }

    fn below(&mut self, end: u64) -> Result<usize> {
        Some(self.from.unsigned()?).filter(|&number| number < end).map(|it| it as usize).ok_or_else(damaged)
    }

    fn named<T>(&mut self, names: &Names<T>) -> Result<u32> {
        let name = self.from.text()?;
        names.find(name).ok_or_else(|| unfit(&format!("`{}`", name.escape_debug())))
    }

    fn object(&mut self) -> Result<u32> {
        self.below(self.objects.len() as u64).map(|object| object as u32)
    }

    fn arguments<T>(&mut self, arity: usize, load: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        Some(self.list(load)?)
            .filter(|it| it.len() == arity)
            .ok_or_else(|| unfit("other numbers of arguments"))
    }

    fn world(&mut self) -> Result<World> {
        let (model, start, mut world) = (self.model, &self.configuration.start, World::default());
        let kinds = self.list(|it| it.list(|it| it.named(&model.types)))?;
        ensure((model.constants..=self.objects.len()).contains(&kinds.len()))?;
        for (number, (kinds, object)) in kinds.iter().zip(self.objects).enumerate() {
            let own = (start.objects().get(number) == Some(object))
                .then(|| start.world.objects().name(number as u32));
            world.declare(model, &own.map_or_else(|| label(object, number), str::to_owned), kinds);
        }
        let object = |it: &mut Self| it.below(kinds.len() as u64).map(|object| object as u32);
        self.list(|loader| {
            let predicate = loader.named(&model.predicates)?;
            let arity = model.predicates[predicate].parameters.len();
            loader.list(|it| it.arguments(arity, object).map(|fact| world.set(predicate, &fact, true)))
        })?;
        self.list(|loader| {
            let (function, value) = (loader.named(&model.functions)?, loader.from.float()?);
            let key = [vec![function], loader.arguments(model.functions[function].len(), object)?].concat();
            world.set_value(&key, Some(value));
            ensure((0.0..=1e15).contains(&value))
        })?;
        Ok(world)
    }

    fn term(&mut self) -> Result<Term> {
        if self.below(2)? == 0 {
            return self.object().map(Term::Object);
        }
        Some(self.below(MOST_SLOTS)?)
            .filter(|slot| self.slots.contains(slot))
            .map(Term::Slot)
            .ok_or_else(damaged)
    }

    fn goal(&mut self) -> Result<Formula> {
        self.condition(self.nesting.max(DEEPEST_PDDL))
    }

    fn condition(&mut self, depth: usize) -> Result<Formula> {
        let (model, tag, deeper) = (self.model, self.below(8)?, depth.checked_sub(1).ok_or_else(damaged)?);
        Ok(match tag {
            0 | 1 => {
                let predicate = self.named(&model.predicates)?;
                let terms = self.arguments(model.predicates[predicate].parameters.len(), Loader::term)?;
                Formula::Literal(tag == 1, Atom { predicate, terms })
            }
            2 | 3 => {
                self.arguments(2, Loader::term).map(|terms| Formula::Equal(tag == 3, terms[0], terms[1]))?
            }
            4 => Formula::All(self.list(|it| it.condition(deeper))?),
            5 => Formula::Any(self.list(|it| it.condition(deeper))?),
            _ => {
                let variable = Variable { slot: self.below(MOST_SLOTS)?, kind: self.named(&model.types)? };
                self.slots.push(variable.slot);
                let body = Box::new(self.condition(deeper)?);
                self.slots.pop();
                if tag == 6 { Formula::Forall(variable, body) } else { Formula::Exists(variable, body) }
            }
        })
    }

    fn ending(&mut self) -> Result<Ending> {
        Ok(Ending::ALL[self.below(Ending::ALL.len() as u64)?])
    }

    fn step(&mut self, layer: usize) -> Result<Step> {
        let actions = &self.model.layers[layer].actions;
        let action = self.named(actions)?;
        Ok(Step { action, arguments: self.arguments(actions[action].parameters.len(), Loader::object)? })
    }

    fn ban(&mut self, layer: usize) -> Result<Ban> {
        if self.below(2)? == 0 {
            return self.step(layer).map(Ban::Step);
        }
        let Formula::Literal(truth, Atom { predicate, terms }) = self.condition(1)? else {
            return Err(damaged());
        };
        Ok(Ban::Change(Change {
            truth,
            predicate,
            arguments: terms.iter().map(|it| it.value(&[])).collect(),
        }))
    }

    fn frame(&mut self) -> Result<Frame> {
        let purpose = PURPOSES[self.below(PURPOSES.len() as u64)?];
        let layer = self.below(self.model.layers.len() as u64).map_err(|_| unfit("more layers"))?;
        Ok(Frame {
            purpose,
            layer,
            goals: self.list(Loader::goal)?,
            plan: self.option(|it| it.list(|it| it.step(layer)))?,
            taken: self.below(u32::MAX.into())?,
            shortest: self.option(|it| it.below(u32::MAX.into()))?,
            searches: self.below(u32::MAX.into())? as u64,
            failures: self.list(|it| it.step(layer))?,
            bans: self.list(|it| it.ban(layer))?,
            has_news: self.below(2)? == 1,
            doubt: self.option(Loader::ending)?,
        })
    }
}
