//! The `arena` module: a 2D world that a team shares.
//!
//! During a round the [world](world) stands still. Each agent gets its [senses] of it as a block of bytes,
//! and leaves its intent on its [desk]. Between rounds the [commons] carries the intents out, in the order of
//! the agents' numbers.

mod arguments;
mod attention;
mod calls;
mod commons;
mod desk;
mod formulas;
mod index;
mod map;
mod motion;
mod picture;
mod saved;
mod schemas;
mod senses;
mod settings;
mod shapes;
mod sheets;
mod space;
mod table;
mod town;
mod world;

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::{
    About, Answers, Call, Commons, Drawing, Error, Formula, Module, Result, Scope, Settings, Team, Value,
};

use crate::commons::Shared;
use crate::desk::{Desk, Intent, Memory};
use crate::formulas::Operation;
use crate::senses::{Eye, Senses};
use crate::settings::Declaration;

const VERSION: u64 = 1;

pub struct Arena {
    declaration: Arc<Declaration>,
    /// `None` in a replay.
    shared: Option<Arc<Shared>>,
    desk: Arc<Mutex<Desk>>,
    senses: Senses,
}

pub struct Configuration(Arc<Declaration>);
pub struct Handle(Operation);

/// A panic becomes an error in one agent's run, and must not bring down the others.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Module for Arena {
    const ABOUT: About = About::new("arena", "a 2D world that a team shares")
        .queries(formulas::QUERIES)
        .updates(formulas::UPDATES)
        .settings(settings::SETTINGS)
        .body()
        .replays()
        .with_snapshots()
        .in_rounds();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        Ok(Configuration(Arc::new(Declaration::read(settings, call)?)))
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        let mut attention = configuration.0.attention.write().unwrap_or_else(PoisonError::into_inner);
        match town::calls::Operation::prepare(formula, scope, &configuration.0.ground.map, &mut attention)? {
            Some(operation) => Ok(Handle(Operation::Town(operation))),
            None => Operation::prepare(formula, scope, &mut attention).map(Handle),
        }
    }

    fn open_commons(
        configuration: &Configuration,
        team: &Team<'_>,
        call: &mut Call<'_>,
    ) -> Result<Arc<dyn Commons>> {
        Ok(Arc::new(Shared::open(&configuration.0, team, call)?))
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Arena> {
        let (declaration, shared, desk) =
            (Arc::clone(&configuration.0), call.commons::<Shared>(), Arc::default());
        if let Some(shared) = &shared {
            shared.join(&declaration, &desk, call.host())?;
        }
        Ok(Arena { declaration, shared, desk, senses: Senses::default() })
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        thread_local! {
            /// One for a thread stays in the cache, where one for each agent would not.
            static EYE: std::cell::RefCell<Eye> = Default::default();
        }
        let Some(shared) = &self.shared else { return Ok(()) };
        let attention = self.declaration.attention.read().unwrap_or_else(PoisonError::into_inner);
        let (world, number) = (shared.world(), call.host().number());
        EYE.with_borrow_mut(|eye| {
            let block = eye.look(&world, number, &attention, |watch| {
                if let Some((origin, range)) = &watch.mention
                    && !watch.is_reported.load(Relaxed)
                    && !watch.is_reported.swap(true, Relaxed)
                {
                    let kinds = world.groups.iter().map(|group| group.kind.as_str());
                    let warning = Error::new(format!("the arena has nothing of the kind `{}`", watch.kind));
                    call.warn(
                        warning.within(*origin).at(range.clone()).with_fix(table::advice(&watch.kind, kinds)),
                    );
                }
            });
            call.deliver(block);
        });
        Ok(())
    }

    fn cycle(&mut self, input: &[u8], _: &mut Call<'_>) -> Result<()> {
        self.senses.read(input)?;
        let mut desk = locked(&self.desk);
        desk.intent = Intent::default();
        desk.memory.born.get_or_insert(self.senses.ticks);
        Ok(())
    }

    fn query(&mut self, handle: &Handle, values: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        self.answer(&handle.0, values, answers)
    }

    fn update(&mut self, handle: &Handle, values: &[&Value], call: &mut Call<'_>) -> Result<()> {
        self.act(&handle.0, values, call)
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        locked(&self.desk).memory.save(writer.unsigned(VERSION).block(self.senses.block()));
        Ok(writer.finish())
    }

    fn restore(&mut self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        let (mut reader, mut senses) = (Reader::new(snapshot), Senses::default());
        reader.version(VERSION)?;
        senses.read(reader.block()?)?;
        let memory = Memory::load(&mut reader, call.host().max_nesting())?;
        reader.finish()?;
        self.senses = senses;
        *locked(&self.desk) = Desk { intent: Intent::default(), memory };
        Ok(())
    }

    fn draw(&mut self, drawing: &mut Drawing, call: &mut Call<'_>) -> Result<()> {
        let Declaration { ground, build, .. } = &*self.declaration;
        town::live::ground(&ground.map, drawing);
        match &self.shared {
            Some(shared) => town::live::contents(&shared.world(), call.host().number(), drawing),
            None => town::live::sensed(&self.senses, build.radius, &ground.map, drawing),
        }
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        let (senses, mut text) = (&self.senses, String::new());
        if let Some(state) = &locked(&self.desk).memory.state {
            writeln!(text, "in the state {state}")?;
        }
        if !senses.block().is_empty() {
            writeln!(text, "at {:.4}, heading {:.3}", senses.at, space::angle(senses.heading))?;
        }
        if let Some(kind) = senses.carrying() {
            writeln!(text, "carrying {kind}")?;
        }
        if senses.feelings.is_hurt {
            writeln!(text, "hurt")?;
        }
        for [words, speaker, _] in &senses.feelings.heard {
            writeln!(text, "hears {words} from {speaker}")?;
        }
        for (kind, seen) in senses.kinds().flat_map(|(kind, all)| all.iter().map(move |seen| (kind, seen))) {
            let name = senses.name(seen).map_or("?".to_owned(), |name| name.to_string());
            writeln!(text, "senses {name}, of the kind {kind}, {:.4} away", seen.distance)?;
        }
        Ok(text)
    }
}
