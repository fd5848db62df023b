//! Starts the open file's run, whatever kind of file it is.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use jazzyk_notations::team::{self, Roster};
use jazzyk_runtime::{Cast, Input, Recording, RunOptions, TeamRecording, load};
use jazzyk_syntax::Source;

use super::Project;
use crate::folder::has_extension;
use crate::rules::Rules;
use crate::run::Run;
use crate::workshop::Setting;
use crate::{Outcome, lock};

/// In steps a second: slow enough to follow by eye.
const USUAL_SPEED: f64 = 10.0;
/// As in a run, so that a team does not flood a world outside.
const SPEED_WITH_A_WORLD: f64 = 50.0;

impl Project {
    pub(super) fn start(&mut self, setting: &Setting) {
        let was_paused = self.is_paused_by_user();
        self.run = None;
        self.journal.clear();
        self.edited.clear();
        // Short enough to type again.
        self.seed = setting.options.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        let run = if self.is_recording {
            self.replay(setting).map_err(|cause| self.journal.complain(&cause)).ok().flatten()
        } else {
            self.launch(setting)
        };
        *lock(&setting.bell) = run.as_ref().and_then(Run::stopper);
        self.transport.is_running = false;
        if let Some(run) = run {
            if !self.has_run {
                self.transport.speed = self.usual_speed(&run);
            }
            if !self.is_recording && !was_paused {
                self.transport.play(false);
            }
            let rules = Rules::new(Arc::clone(&run.loaded), &self.folder);
            (self.run, self.has_run) = (Some((run, rules)), true);
        }
        let has_found_drafts = self.open_documents();
        self.refit();
        if has_found_drafts {
            self.run = None;
            self.start(setting);
        }
    }

    fn is_paused_by_user(&self) -> bool {
        !self.transport.is_running && self.run.as_ref().is_some_and(|(run, _)| run.ending.is_none())
    }

    fn usual_speed(&self, run: &Run) -> Option<f64> {
        let mut modules = run.loaded.program.modules.iter().map(|module| module.configuration.module());
        let faces_world =
            !self.is_recording && modules.any(|module| module.is_body && !module.needs_rounds());
        match &self.roster {
            None if faces_world => None,
            Some(_) if faces_world => Some(SPEED_WITH_A_WORLD),
            Some(Roster { tick: Some(tick), .. }) => Some(tick.recip().round().clamp(USUAL_SPEED, 100.0)),
            _ => Some(USUAL_SPEED),
        }
    }

    /// Opens each file of the folder that the run reads, so that its changes are noticed. Returns whether that
    /// brought drafts to light.
    pub(super) fn open_documents(&mut self) -> bool {
        let dirty = |project: &Project| project.documents.iter().filter(|(_, it)| it.is_dirty()).count();
        let before = dirty(self);
        let programs = self.run.iter().flat_map(|(run, _)| run.programs());
        let mut names: Vec<_> = programs
            .flat_map(|it| it.paths().filter_map(|path| self.folder.name_in(path)).collect::<Vec<_>>())
            .collect();
        let cast = self.roster.iter().flat_map(|roster| &roster.roles).flat_map(|role| &role.programs);
        names.extend(cast.filter_map(|program| self.folder.name_in(&program.path)));
        names.extend(
            self.journal.problems().iter().filter_map(|problem| problem["file"].as_str().map(Into::into)),
        );
        for name in names.iter().filter(|_| !self.is_recording) {
            // The page is told why, if it asks for one that does not open.
            let _ = self.documents.get(&self.folder, name);
        }
        dirty(self) > before
    }

    /// Returns whether the file is a team's. The roster is `None` if it has errors.
    pub(super) fn read_roster(&mut self, setting: &Setting) -> bool {
        let path = self.folder.join(&self.entry);
        let _ = self.documents.get(&self.folder, &self.entry).map_err(|cause| self.journal.complain(&cause));
        let options = self.options(setting);
        let bytes =
            team::may_be_in(&path).then(|| options.drafts.read(&path, &options.limits).ok()).flatten();
        let reading = bytes
            .and_then(|bytes| team::read(&path, &bytes, &|path| options.drafts.read(path, &options.limits)));
        let is_team = reading.is_some();
        let (roster, diagnostics) = reading.unwrap_or_default();
        diagnostics
            .iter()
            .for_each(|diagnostic| self.journal.console().report(&Source::default(), diagnostic));
        self.roster = roster;
        is_team
    }

    fn launch(&mut self, setting: &Setting) -> Option<Run> {
        let (registry, console) = (&setting.options.registry, self.journal.console());
        let run_options = RunOptions { seed: self.seed, ..RunOptions::default() };
        if !self.read_roster(setting) {
            let loaded = load(
                &Input::File(self.folder.join(&self.entry)),
                &self.options(setting),
                registry,
                &console,
            )?;
            return Run::alone(loaded, run_options, &self.journal, registry);
        }
        self.open_documents();
        let mut roster = self.roster.clone()?;
        // The world should not end while its agents are being built.
        roster.steps.take_if(|_| has_extension(&self.entry, "scenario"));
        let cast = Cast::load(roster, &self.options(setting), &[], registry, &console)?;
        let mut run = Run::team(cast, run_options, &self.journal, registry)?;
        let mut names = std::collections::HashMap::new();
        let named = |(agent, path): (String, std::path::PathBuf)| {
            (agent, names.entry(path).or_insert_with_key(|path| self.folder.name_of(path)).clone())
        };
        self.members = run.members().into_iter().map(named).collect();
        // Another seed may deal the programs otherwise.
        let has_role =
            |(_, program): &(String, String)| self.role.as_ref().is_none_or(|role| role == program);
        let same =
            self.members.iter().position(|member| Some(&member.0) == self.agent.as_ref() && has_role(member));
        let number = same.or_else(|| self.members.iter().position(has_role)).unwrap_or(0);
        (self.agent, self.role) =
            (Some(self.members[number].0.clone()), Some(self.members[number].1.clone()));
        run.follow(number);
        Some(run)
    }

    /// `Ok(None)` once errors have gone to the journal.
    fn replay(&mut self, setting: &Setting) -> Outcome<Option<Run>> {
        let (path, cause) =
            (self.folder.find(&self.entry)?, |error: jazzyk_sdk::Error| error.cause().to_owned());
        let recording = if TeamRecording::is_at(&path) {
            let team = TeamRecording::open(&path).map_err(cause)?;
            self.members = team.names().into_iter().map(|name| (name, String::new())).collect();
            let (first, _) = self.members.first().ok_or("the recording has no agents")?;
            let number =
                team.find(self.agent.get_or_insert_with(|| first.clone())).map_err(|error| error.message)?;
            let file =
                tempfile::tempfile().map_err(|error| format!("cannot make a temporary file: {error}"))?;
            team.excerpt(number, 0, file).map_err(cause)?.0
        } else {
            Recording::open(&path).map_err(cause)?
        };
        self.seed = recording.run_options.seed;
        let registry = (setting.options.registries)(&recording.wrapping.libraries)
            .ok_or("a module's library that the recording needs is missing; the terminal says which")?;
        let loaded = load(&recording.input, &recording.load_options, &registry, &self.journal.console());
        Ok(loaded.and_then(|loaded| Run::recording(recording, loaded, &self.journal, &registry)))
    }

    pub(super) fn follow(&mut self, setting: &Setting, agent: &str) -> Outcome {
        let number = self.members.iter().position(|(name, _)| name == agent);
        let number = number.ok_or_else(|| format!("the team has no agent `{agent}`"))?;
        if !self.finish_round() {
            return Err("the team is waiting for its world in the middle of a round".to_owned());
        }
        (self.agent, self.role) = (Some(agent.to_owned()), Some(self.members[number].1.clone()));
        self.selection = None;
        match &mut self.run {
            Some((run, _)) if !self.is_recording && run.ending.is_none() => run.follow(number),
            _ => self.start(setting),
        }
        self.refit();
        Ok(())
    }
}
