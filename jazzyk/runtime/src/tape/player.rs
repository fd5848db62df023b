//! Reads a recording's scenes back.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use jazzyk_engine::Declared;
use jazzyk_sdk::bytes::Reader;
use jazzyk_sdk::{Error, Result};

use super::Class;
use super::blocks::{Blocks, Bookmark, RECORDING};
use super::header::Recording;
use super::scene::{Outcome, Part, Scene};
use crate::Ending;
use crate::load::cause;

pub(crate) struct Player {
    path: PathBuf,
    blocks: Blocks,
    nesting: usize,
    classes: Vec<(String, Class)>,
    scene: Scene,
    /// Scenes of `initialize` or `finalize` that are yet to be played. An edited program may have its modules in
    /// another order.
    pending: Vec<Scene>,
    /// The replay has left the recording, and whatever was wrong has been said.
    pub is_stopped: bool,
}

pub(crate) enum Next {
    Step,
    End(Ending),
    Cut,
}

impl Player {
    pub fn new(recording: &Recording) -> Result<Player> {
        let mut player =
            Player { blocks: Blocks::new(Arc::clone(&recording.file)), ..Player::fed(recording, &[]) };
        player.go_to(recording.first_scene)?;
        Ok(player)
    }

    /// It has no scenes but these, and those that it is fed later.
    pub fn fed(recording: &Recording, scenes: &[u8]) -> Player {
        let empty = Player::empty_for(recording.load_options.limits.syntax.nesting);
        let mut player = Player { path: recording.path.clone(), classes: recording.classes.clone(), ..empty };
        player.feed(scenes);
        player
    }

    /// It knows no module, so it expects no scene of their `initialize`.
    pub fn empty_for(nesting: usize) -> Player {
        Player {
            path: "the run so far".into(),
            blocks: Blocks::fed(),
            nesting,
            classes: Vec::new(),
            scene: Scene::default(),
            pending: Vec::new(),
            is_stopped: false,
        }
    }

    pub fn feed(&mut self, scenes: &[u8]) {
        self.blocks.feed(scenes);
    }

    /// As it was recorded. A module that is new to the recording takes part as well as it can.
    pub fn class_of(&self, module: &Declared) -> Class {
        let recorded = self.classes.iter().find(|(name, _)| *name == module.name);
        recorded.map_or(Class::of(module.configuration.module()), |(_, class)| *class)
    }

    pub fn knows(&self, module: &str) -> bool {
        self.classes.iter().any(|(name, _)| name == module)
    }

    fn unreadable(&self, why: &str) -> Error {
        RECORDING.unreadable(&self.path, why)
    }

    /// The next scene, if there is one and it is `wanted`.
    fn take_if(&mut self, wanted: impl Fn(&Part) -> bool) -> Result<Option<Scene>> {
        let next =
            self.blocks.next_piece().map_err(|error| RECORDING.unreadable(&self.path, &cause(&error)))?;
        let Some((bytes, size)) = next else { return Ok(None) };
        let mut scene = Scene::read(&mut Reader::new(bytes), self.nesting)
            .map_err(|_| self.unreadable("it is damaged"))?;
        if !wanted(&scene.part) {
            return Ok(None);
        }
        self.blocks.skip(size);
        // A query may have been asked twice, for one answer and for all.
        scene.outcomes.sort_by_key(|(key, outcome)| {
            (*key, !outcome.has_failed, outcome.is_cut, Reverse(outcome.answers))
        });
        Ok(Some(scene))
    }

    /// Moves to the scene of one module's `initialize` or `finalize`. Returns whether there is one.
    pub fn begin(&mut self, part: &Part) -> Result<bool> {
        let is_alike = |other: &Part| std::mem::discriminant(other) == std::mem::discriminant(part);
        while let Some(scene) = self.take_if(is_alike)? {
            self.pending.push(scene);
        }
        let found = self.pending.iter().position(|scene| scene.part == *part);
        self.scene = found.map(|index| self.pending.swap_remove(index)).unwrap_or_default();
        Ok(found.is_some())
    }

    pub fn next(&mut self) -> Result<Next> {
        if let Part::End(ending) = &self.scene.part {
            return Ok(Next::End(ending.clone()));
        }
        let scene = self.take_if(|part| matches!(part, Part::Step | Part::End(_)))?;
        let next = match scene.as_ref().map(|scene| &scene.part) {
            Some(Part::End(ending)) => Next::End(ending.clone()),
            Some(_) => Next::Step,
            None => Next::Cut,
        };
        self.scene = scene.unwrap_or_default();
        Ok(next)
    }

    pub fn time(&self) -> Option<f64> {
        self.scene.time
    }

    pub fn picks(&self) -> Option<&[u32]> {
        self.scene.picks.as_deref()
    }

    pub fn digest(&self) -> u32 {
        self.scene.digest
    }

    pub fn has_outcomes(&self) -> bool {
        !self.scene.outcomes.is_empty()
    }

    pub fn outcome(&self, key: u64) -> Option<&Outcome> {
        let outcomes = &self.scene.outcomes;
        let (found, outcome) = outcomes.get(outcomes.partition_point(|(other, _)| *other < key))?;
        (*found == key).then_some(outcome)
    }

    pub fn bookmark(&self) -> Bookmark {
        self.blocks.bookmark()
    }

    pub fn go_to(&mut self, bookmark: Bookmark) -> Result<()> {
        self.scene = Scene::default();
        self.blocks.go_to(bookmark).map_err(|error| self.unreadable(&cause(&error)))
    }
}
