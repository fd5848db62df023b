//! The world as a team's commons.

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Call, Commons, Error, Host, Random, Result, Team};

use crate::desk::{Desk, Intent, Memory};
use crate::settings::Declaration;
use crate::shapes::Trails;
use crate::sheets::Sheet;
use crate::world::World;
use crate::{locked, picture, saved, shapes, sheets};

const VERSION: u64 = 1;

pub struct Shared {
    /// The first agent's, which gives the world and the outputs.
    declaration: Arc<Declaration>,
    world: RwLock<World>,
    keeper: Mutex<Keeper>,
}

/// What no step touches.
#[derive(Default)]
struct Keeper {
    /// By the agents' numbers.
    seats: Vec<Option<Seat>>,
    /// The numbers of those that have been initialized since the last round.
    newcomers: Vec<usize>,
    has_begun: bool,
    has_changed: bool,
    intents: Vec<Intent>,
    tracks: Option<Sheet>,
    trails: Trails,
}

struct Seat {
    declaration: Arc<Declaration>,
    desk: Arc<Mutex<Desk>>,
    host: Host,
}

impl Shared {
    pub fn open(declaration: &Arc<Declaration>, team: &Team<'_>, call: &mut Call<'_>) -> Result<Shared> {
        if let Some(absent) = team.members.iter().find(|member| !member.is_here) {
            return Err(Error::new(format!(
                "an arena is in one process, but {} runs in another",
                absent.name
            ))
            .with_fix("run the whole team here"));
        }
        // A run can be long, so it must not be the end that finds a folder missing.
        sheets::check_folders(&declaration.outputs)?;
        let names = team.members.iter().map(|member| member.name.clone());
        let world = World::new(&declaration.ground, names, &mut Random::new(call.chance()));
        let keeper = Keeper { seats: team.members.iter().map(|_| None).collect(), ..Keeper::default() };
        Ok(Shared { declaration: Arc::clone(declaration), world: world.into(), keeper: keeper.into() })
    }

    pub fn join(&self, declaration: &Arc<Declaration>, desk: &Arc<Mutex<Desk>>, host: &Host) -> Result<()> {
        let first = &self.declaration;
        if !Arc::ptr_eq(first, declaration)
            && (first.ground != declaration.ground || !first.outputs.cover(&declaration.outputs))
        {
            return Err(Error::new("a team has one arena, but this one has another map, tick or output")
                .with_fix("give those settings once, for the whole team"));
        }
        let mut keeper = locked(&self.keeper);
        let seat = Seat { declaration: Arc::clone(declaration), desk: Arc::clone(desk), host: host.clone() };
        // The host drops an instance's hold on the desk when it is finalized.
        if keeper.seats[host.number()].as_ref().is_some_and(|seat| Arc::strong_count(&seat.desk) > 1) {
            return Err(Error::new("an agent has one body in the arena, and this would be its second")
                .with_fix("declare the module once"));
        }
        keeper.seats[host.number()] = Some(seat);
        keeper.newcomers.push(host.number());
        Ok(())
    }

    pub fn world(&self) -> RwLockReadGuard<'_, World> {
        self.world.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn world_mut(&self) -> RwLockWriteGuard<'_, World> {
        self.world.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Keeper {
    /// In the order of their numbers, since threads have set the order of their coming.
    fn admit_newcomers(&mut self, world: &mut World, call: &mut Call<'_>) {
        self.newcomers.sort_unstable();
        for number in self.newcomers.drain(..) {
            if let Some(seat) = &self.seats[number] {
                world.admit(number, &seat.declaration.build, &mut Random::new(call.chance()));
                self.has_changed = true;
            }
        }
    }

    fn write_tracks(&mut self, world: &World, call: &Call<'_>) -> Result<()> {
        let Some(sheet) = &mut self.tracks else { return Ok(()) };
        for (number, ..) in world.agents().filter(|(_, object, _)| object.is_present) {
            let desk = self.seats[number].as_ref().map(|seat| locked(&seat.desk));
            sheet.track(world, number, desk.as_ref().and_then(|it| it.memory.state.as_ref()), call.host())?;
        }
        Ok(())
    }
}

impl Commons for Shared {
    fn end_round(&self, call: &mut Call<'_>) -> Result<()> {
        let (keeper, world) = (&mut *locked(&self.keeper), &mut *self.world_mut());
        let outputs = &self.declaration.outputs;
        let take = |seat: &Seat| std::mem::take(&mut locked(&seat.desk).intent);
        keeper.intents.clear();
        keeper.intents.extend(keeper.seats.iter().map(|seat| seat.as_ref().map(take).unwrap_or_default()));
        if std::mem::replace(&mut keeper.has_begun, true) {
            keeper.has_changed |= world.advance(&keeper.intents);
        } else if let Some(destination) = &outputs.tracks {
            keeper.tracks = Some(Sheet::for_tracks(destination, None, call.host())?);
        }
        keeper.admit_newcomers(world, call);

        if world.ticks.is_multiple_of(outputs.tracks_every) {
            keeper.write_tracks(world, call)?;
        }
        if outputs.picture.is_some() {
            keeper.trails.extend(world);
        }
        if std::mem::take(&mut keeper.has_changed) {
            let idle = keeper.seats.iter().zip(&keeper.intents).filter(|(_, intent)| !intent.has_acted);
            idle.filter_map(|(seat, _)| seat.as_ref()).for_each(|seat| seat.host.wake());
        }
        Ok(())
    }

    fn dismiss(&self, number: usize, _: &mut Call<'_>) -> Result<()> {
        let mut keeper = locked(&self.keeper);
        if keeper.seats[number].take().is_some() {
            self.world_mut().remove(number);
            keeper.has_changed = true;
        }
        Ok(())
    }

    fn close(&self, call: &mut Call<'_>) -> Result<()> {
        let (mut keeper, world, outputs) = (locked(&self.keeper), self.world(), &self.declaration.outputs);
        keeper.seats.fill_with(|| None);
        // A run that never began leaves the outputs of an earlier one alone.
        if !keeper.has_begun {
            return Ok(());
        }
        let results = [
            keeper.tracks.as_mut().map(|sheet| sheet.flush().map(drop)),
            outputs.summary.as_ref().map(|destination| sheets::summarize(&world, destination, call.host())),
            outputs.picture.as_ref().map(|(path, format)| {
                picture::save(&shapes::of(&world, &keeper.trails), world.space.size, path, *format)
            }),
        ];
        results.into_iter().flatten().collect()
    }

    fn snapshot(&self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        let (mut keeper, mut writer) = (locked(&self.keeper), Writer::default());
        saved::save(&self.world(), writer.unsigned(VERSION));
        writer.unsigned(keeper.tracks.as_mut().map(Sheet::flush).transpose()?.unwrap_or(0));
        keeper.trails.save(&mut writer);
        for seat in &keeper.seats {
            match seat {
                Some(seat) => locked(&seat.desk).memory.save(&mut writer),
                None => Memory::default().save(&mut writer),
            }
        }
        Ok(writer.finish())
    }

    fn restore(&self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        let (keeper, world) = (&mut *locked(&self.keeper), &mut *self.world_mut());
        keeper.admit_newcomers(world, call);
        let mut reader = Reader::new(snapshot);
        reader.version(VERSION)?;
        saved::load(world, &mut reader)?;
        let written = reader.unsigned()?;
        keeper.trails = Trails::load(&mut reader).filter(|it| it.fit(world)).ok_or_else(damaged)?;
        for seat in &keeper.seats {
            let memory = Memory::load(&mut reader, call.host().max_nesting())?;
            if let Some(seat) = seat {
                locked(&seat.desk).memory = memory;
            }
        }
        reader.finish()?;
        if let Some(destination) = &self.declaration.outputs.tracks {
            keeper.tracks = Some(Sheet::for_tracks(destination, Some(written), call.host())?);
        }
        (keeper.has_begun, keeper.has_changed) = (true, false);
        Ok(())
    }
}
