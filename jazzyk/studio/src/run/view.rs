//! The modules as they are at a run's position.

use jazzyk_runtime::{Loaded, Machine, Portrait};
use serde_json::{Value, json};

use super::Run;
use super::source::Source;

/// The page could show no more.
const LONGEST_STATE: usize = 200_000;

type Portraits = Vec<Option<Portrait>>;

fn cut(state: &str) -> String {
    let end = (0..=state.len().min(LONGEST_STATE)).rfind(|&at| state.is_char_boundary(at)).unwrap_or(0);
    format!("{}{}", &state[..end], if end < state.len() { "\n…" } else { "" })
}

fn is_shared(loaded: &Loaded, module: usize) -> bool {
    loaded.program.modules[module].configuration.module().has_commons()
}

impl Run {
    fn live_portraits(&mut self) -> Option<Portraits> {
        match &mut self.source {
            _ if self.position != self.last || self.ending.is_some() => None,
            Source::Alone(alone) => alone.machine.portraits().ok(),
            Source::Team(troupe) if troupe.began.is_none() && troupe.is_alive => {
                troupe.spectacle.portraits(troupe.number)
            }
            _ => None,
        }
    }

    /// Keeps a picture of the world as it is now.
    fn shoot(&mut self, portraits: &Portraits) {
        let drawing = |(module, portrait): (usize, &Option<Portrait>)| {
            portrait.as_ref().filter(|_| is_shared(&self.loaded, module)).map(|it| it.drawing.as_str().into())
        };
        let picture = portraits.iter().enumerate().map(drawing).collect();
        self.film.add(self.last, picture);
    }

    /// Each module's state and map. With `shows_changes`, also its state one step before.
    pub fn modules(&mut self, shows_changes: bool) -> Result<Vec<Value>, String> {
        let (position, live) = (self.position, self.live_portraits());
        live.iter().for_each(|portraits| self.shoot(portraits));
        if let Source::Team(troupe) = &self.source
            && !troupe.is_alive
            && troupe.began.is_none()
            && position == self.last
            && let Some((loaded, portraits)) = troupe.bystander()
        {
            let modules = loaded.program.modules.iter().zip(portraits).enumerate();
            let world = modules.filter(|(index, _)| is_shared(&loaded, *index)).map(|(_, (module, portrait))| {
                json!({ "name": module.name, "type": module.type_name, "drawing": portrait.map(|it| it.drawing) })
            });
            return Ok(world.collect());
        }
        let before = (shows_changes && position > self.first)
            .then(|| self.replay(position - 1, Machine::portraits).ok());
        let (before, is_live) = (before.flatten().unwrap_or_default(), live.is_some());
        let portraits = live.map_or_else(|| self.replay(position, Machine::portraits), Ok)?;
        let filmed = self.film.at(position).filter(|_| !is_live);
        let module =
            |(index, (declared, portrait)): (usize, (&jazzyk_engine::Declared, Option<Portrait>))| {
                let mut module = json!({
                    "name": declared.name,
                    "type": declared.type_name,
                    "state": portrait.as_ref().map(|it| cut(&it.state)),
                    "before": before.get(index).and_then(|it| Some(cut(&it.as_ref()?.state))),
                });
                module["drawing"] = portrait.map(|it| it.drawing).into();
                if let Some((step, Some(Some(drawing)))) =
                    filmed.map(|(step, picture)| (step, picture.get(index)))
                {
                    module["filmed"] = json!({ "step": step, "drawing": **drawing });
                }
                module
            };
        Ok(self.loaded.program.modules.iter().zip(portraits).enumerate().map(module).collect())
    }
}
