//! Makes the calls on one module type's commons, under watch and with its errors located.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_sdk::host::{Occasion, OpenCommons};
use jazzyk_sdk::{Member, Random, Team, Value};

use super::Stage;
use super::desk::Desk;
use super::pool::Pool;
use crate::control::Control;
use crate::run::calls::{Fault, Phase, Subject};
use crate::run::{Core, Ending, RunOptions, Seat, Shared};

pub(super) struct Steward {
    /// Of the first program that has the type. None of its modules is initialized.
    core: Core,
    module: usize,
    pub commons: Option<Arc<OpenCommons>>,
}

impl Steward {
    /// One for each type that has a commons, in the order of the roster.
    pub fn all(stage: &Arc<Stage>) -> Vec<Steward> {
        let mut stewards: Vec<Steward> = Vec::new();
        for (_, loaded) in &stage.cast.programs {
            for (module, declared) in loaded.program.modules.iter().enumerate() {
                let is_known = stewards.iter().any(|steward| steward.type_name() == declared.type_name);
                if is_known || !declared.configuration.module().has_commons() {
                    continue;
                }
                let name = Value::symbol(stage.cast.roster.name.as_str());
                let options = RunOptions {
                    seat: Some(Seat { name, number: None, restarts: 0 }),
                    ..stage.options.run.clone()
                };
                let control = Control::in_team(Desk::new(&stage.outlet, None), Pool::summoner(&stage.pool));
                let shared = Shared::with(Arc::clone(loaded), options, control, None);
                let mut core = Core::new(&shared, shared.control.watch.worker());
                core.kept.mailbox.chance.absorb_value(&declared.type_name.as_str().into());
                stewards.push(Steward { core, module, commons: None });
            }
        }
        stewards
    }

    pub fn type_name(&self) -> &str {
        &self.core.loaded.program.modules[self.module].type_name
    }

    pub fn shared(&self) -> &Arc<Shared> {
        &self.core.shared
    }

    pub fn is_woken(&self) -> bool {
        self.core.shared.control.is_woken()
    }

    pub fn take_wake(&self) -> bool {
        self.core.shared.control.take_wake()
    }

    /// For the calls that follow.
    pub fn set_moment(&self, round: u64, time: f64) {
        self.core.shared.step.store(round, Relaxed);
        self.core.shared.control.set_now(time);
    }

    pub fn open(&mut self, stage: &Stage) -> Result<(), Fault> {
        let has_type = |(_, loaded): &(_, Arc<crate::Loaded>)| {
            loaded.program.modules.iter().any(|module| module.type_name == self.type_name())
        };
        let have_type: Vec<_> = stage.cast.programs.iter().map(has_type).collect();
        let members = stage.cast.members.iter().zip(&stage.dealt).map(|(member, program)| Member {
            name: &member.name,
            is_here: member.is_here,
            takes_part: program.is_some_and(|program| have_type[program]),
        });
        let members: Vec<_> = members.collect();
        let team = Team::new(&stage.cast.roster.name, &members, stage.is_lockstep);
        let (subject, mut calls) = (Subject::Module(self.module, Phase::Initialize), self.core.calls());
        let (host, configuration) =
            (calls.host_of(self.module), &calls.program.modules[self.module].configuration);
        let opened = calls.attempt(subject, |_, services| configuration.open_commons(&team, &host, services));
        self.commons = Some(Arc::new(opened.map_err(|why| calls.explain(subject, why))?));
        Ok(())
    }

    pub fn tell(&mut self, occasion: Occasion<'_>) -> Result<(), Fault> {
        let Some(commons) = &self.commons else { return Ok(()) };
        let (subject, mut calls) = (Subject::Module(self.module, Phase::Aside), self.core.calls());
        calls.kept.mailbox.input.clear();
        calls
            .attempt(subject, |_, services| commons.tell(occasion, services))
            .map_err(|why| calls.explain(subject, why))
    }

    /// If the commons has ended the run.
    pub fn take_ending(&mut self) -> Option<Ending> {
        let (module, why) = self.core.kept.mailbox.end.take()?;
        Some(Ending::Ended { module: self.core.loaded.program.modules[module].name.clone(), why })
    }

    /// The state of its generator, and its snapshot.
    pub fn save(&mut self) -> Result<(u64, Vec<u8>), Fault> {
        self.tell(Occasion::Snapshot)?;
        let mailbox = &mut self.core.kept.mailbox;
        Ok((mailbox.chance.state(), std::mem::take(&mut mailbox.input)))
    }

    pub fn restore(&mut self, (chance, snapshot): &(u64, Vec<u8>)) -> Result<(), Fault> {
        self.tell(Occasion::Restore(snapshot))?;
        self.core.kept.mailbox.chance = Random::new(*chance);
        Ok(())
    }
}
