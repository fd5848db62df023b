//! All that an agent is between two steps, apart from its program.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::{Declared, Picking};
use jazzyk_sdk::Random;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::host::{Event, Instance};
use jazzyk_syntax::{Diagnostic, Place};

use super::calls::{Fault, Phase, Subject};
use super::{Core, unplaced};

#[derive(Clone)]
pub struct Mind {
    pub seed: u64,
    pub picking: Picking,
    /// The steps taken.
    pub step: u64,
    pub(super) time: f64,
    chance: u64,
    has_failed: bool,
    may_rest: bool,
    /// The fingerprint of the program that it ran.
    program: u64,
    stepper: Vec<u8>,
    states: Vec<State>,
}

/// One module's.
#[derive(Clone)]
pub(super) struct State {
    name: String,
    type_name: String,
    /// As it was after `initialize`, if that is known.
    start: Option<Arc<[u8]>>,
    now: Vec<u8>,
}

/// What a body senses is the world's to say, unless the world is a recording.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bodies {
    LeftOut,
    Included,
}

/// Ends the type's name in the state of a commons that an agent has to itself.
const OF_COMMONS: &str = " commons";

impl State {
    fn is_commons_of(&self, module: &Declared) -> bool {
        self.name == module.name && self.type_name.strip_suffix(OF_COMMONS) == Some(&module.type_name)
    }

    fn is_of(&self, module: &Declared) -> bool {
        self.name == module.name && self.type_name == module.type_name
    }
}

impl Mind {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer
            .unsigned(self.seed)
            .byte((self.picking == Picking::Literal).into())
            .unsigned(self.step)
            .float(self.time);
        writer.unsigned(self.chance).byte(self.has_failed.into()).byte(self.may_rest.into());
        writer.unsigned(self.program).block(&self.stepper).count(self.states.len());
        for State { name, type_name, start, now } in &self.states {
            writer.text(name).text(type_name).block(now).byte(start.is_some().into());
            start.iter().for_each(|start| _ = writer.block(start));
        }
        writer.finish()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> jazzyk_sdk::Result<Mind> {
        let mut reader = Reader::new(bytes);
        let mut mind = Mind {
            seed: reader.unsigned()?,
            picking: if reader.byte()? == 0 { Picking::Enabled } else { Picking::Literal },
            step: reader.unsigned()?,
            time: Some(reader.float()?).filter(|time| time.is_finite()).ok_or_else(damaged)?,
            chance: reader.unsigned()?,
            has_failed: reader.byte()? != 0,
            may_rest: reader.byte()? != 0,
            program: reader.unsigned()?,
            stepper: reader.block()?.to_vec(),
            states: Vec::new(),
        };
        for _ in 0..reader.count()? {
            let (name, type_name, now) =
                (reader.text()?.into(), reader.text()?.into(), reader.block()?.into());
            let start = if reader.byte()? == 0 { None } else { Some(reader.block()?.into()) };
            mind.states.push(State { name, type_name, start, now });
        }
        reader.finish().map(|()| mind)
    }

    /// Roughly, in bytes.
    pub fn size(&self) -> usize {
        self.stepper.len()
            + self.states.iter().map(|state| state.now.len() + size_of::<State>()).sum::<usize>()
    }

    pub(super) fn knows(&self, module: &Declared) -> bool {
        self.states.iter().any(|state| state.is_of(module))
    }
}

impl Core {
    pub(super) fn is_saved(&self, index: usize, bodies: Bodies) -> bool {
        let module = self.loaded.program.modules[index].configuration.module();
        module.has_snapshots
            && self.kept.instances[index].is_some()
            && (bodies == Bodies::Included || !module.is_body)
    }

    fn owns_commons(&self, index: usize) -> bool {
        self.kept.instances[index].as_ref().is_some_and(|instance| instance.owns_commons())
    }

    pub(super) fn warn_of_forgetful_modules(&self) {
        for module in &self.loaded.program.modules {
            let about = module.configuration.module();
            if !about.has_snapshots && !about.is_body {
                let message =
                    format!("`{}` cannot save its state, so in a resumed run it starts afresh", module.name);
                let help = format!(
                    "the type `{}` has no snapshots; keep what must last in a module that has",
                    module.type_name
                );
                self.shared.report(&Diagnostic::warning(module.span, message).with_help(help));
            }
        }
    }

    /// Leaves what the module delivers in the mailbox.
    #[inline]
    pub(super) fn fetch(&mut self, index: usize, event: Event) -> Result<&[u8], Fault> {
        self.kept.mailbox.input.clear();
        self.calls().make_untapped(Subject::Module(index, Phase::Aside), |instance, services| {
            instance.notify(event, services)
        })?;
        Ok(&self.kept.mailbox.input)
    }

    pub(super) fn snapshot(&mut self, index: usize) -> Result<Vec<u8>, Fault> {
        self.fetch(index, Event::Snapshot).map(<[u8]>::to_vec)
    }

    #[inline]
    pub(super) fn restore(&mut self, index: usize, snapshot: &[u8]) -> Result<(), Fault> {
        self.stepper.forget(index);
        self.calls().make_untapped(Subject::Module(index, Phase::Aside), |instance, services| {
            instance.restore(snapshot, services)
        })
    }

    pub(super) fn mind(&mut self, bodies: Bodies) -> Result<Mind, Fault> {
        let loaded = Arc::clone(&self.loaded);
        let mut states = self.kept.orphans.clone();
        for (index, module) in loaded.program.modules.iter().enumerate() {
            if self.is_saved(index, bodies) {
                let (start, now) = (self.kept.starts[index].clone(), self.snapshot(index)?);
                states.push(State {
                    name: module.name.clone(),
                    type_name: module.type_name.clone(),
                    start,
                    now,
                });
            }
            if self.owns_commons(index) {
                self.kept.mailbox.input.clear();
                self.calls()
                    .make_untapped(Subject::Module(index, Phase::Aside), Instance::snapshot_commons)?;
                let (type_name, now) =
                    (module.type_name.clone() + OF_COMMONS, self.kept.mailbox.input.clone());
                states.push(State { name: module.name.clone(), type_name, start: None, now });
            }
        }
        let (shared, mut stepper) = (&self.shared, Writer::default());
        self.stepper.save(&loaded.program, &mut stepper);
        Ok(Mind {
            seed: shared.options.seed,
            picking: shared.options.picking,
            step: shared.step.load(Relaxed),
            time: shared.control.clock(),
            chance: self.kept.mailbox.chance.state(),
            has_failed: shared.options.keep_going && shared.has_failed.load(Relaxed),
            may_rest: self.may_rest,
            program: loaded.fingerprint(),
            stepper: stepper.finish(),
            states,
        })
    }

    /// Goes on from a checkpoint.
    pub(super) fn resume(&mut self, mind: &Mind) -> Result<(), Fault> {
        self.take_mind(mind, |core, index| core.is_saved(index, Bodies::LeftOut))?;
        for (index, module) in Arc::clone(&self.loaded).program.modules.iter().enumerate() {
            let saved = mind.states.iter().find(|state| state.is_commons_of(module));
            if let Some(state) = saved.filter(|_| self.owns_commons(index)) {
                self.calls().make_untapped(Subject::Module(index, Phase::Aside), |instance, services| {
                    instance.restore_commons(&state.now, services)
                })?;
            }
        }
        if mind.has_failed {
            self.shared.has_failed.store(true, Relaxed);
            let message = "this run kept going after an error before its checkpoint, so its status will be 1";
            self.shared.report(&Diagnostic::warning(Place::Nowhere, message));
        }
        // Whatever the agent was waiting for, it has not yet seen the world of this run.
        let program = &self.loaded.program;
        let mut is_closed = (0..program.modules.len()).all(|index| self.is_saved(index, Bodies::LeftOut));
        program.each_query(|query| is_closed &= self.kept.is_self_contained[query.module]);
        self.may_rest &= is_closed;
        for State { name, type_name, .. } in &self.kept.orphans {
            let message = format!(
                "the checkpoint has a state for `{name}` as {type_name}, but the program has no such module"
            );
            let warning = Diagnostic::warning(Place::Nowhere, message);
            self.shared
                .report(&warning.with_help("it is kept in later checkpoints, in case the module returns"));
        }
        Ok(())
    }

    /// Hands each `wanted` module its state, and takes over the rest of the mind.
    pub(super) fn take_mind(
        &mut self,
        mind: &Mind,
        wanted: impl Fn(&Core, usize) -> bool,
    ) -> Result<(), Fault> {
        let loaded = Arc::clone(&self.loaded);
        let (modules, is_edited) = (&loaded.program.modules, mind.program != loaded.fingerprint());
        for (index, module) in modules.iter().enumerate() {
            let Some(state) =
                mind.states.iter().find(|state| state.is_of(module)).filter(|_| wanted(self, index))
            else {
                continue;
            };
            if is_edited && let Some(start) = state.start.as_deref() {
                self.carry_over(index, start, &state.now)?;
            } else {
                self.restore(index, &state.now)?;
            }
        }
        self.kept.orphans = mind
            .states
            .iter()
            .filter(|state| !modules.iter().any(|it| state.is_of(it) || state.is_commons_of(it)))
            .cloned()
            .collect();
        let restored = self.stepper.restore(&loaded.program, &mut Reader::new(&mind.stepper));
        restored.map_err(|error| self.shared.fail(unplaced(&error)))?;
        self.kept.mailbox.chance = Random::new(mind.chance);
        self.kept.mailbox.end = None;
        self.shared.step.store(mind.step, Relaxed);
        self.may_rest = mind.may_rest && !is_edited;
        Ok(())
    }

    /// The module has just been initialized by an edited program.
    fn carry_over(&mut self, index: usize, start: &[u8], now: &[u8]) -> Result<(), Fault> {
        let loaded = Arc::clone(&self.loaded);
        let module = &loaded.program.modules[index];
        if !module.configuration.module().can_rebase {
            if self.fetch(index, Event::Snapshot)? != start {
                let message =
                    format!("`{}` keeps its state, so the edit of how it starts has no effect", module.name);
                self.shared.report(&Diagnostic::warning(module.span, message));
            }
            return self.restore(index, now);
        }
        self.stepper.forget(index);
        self.calls().make_untapped(Subject::Module(index, Phase::Aside), |instance, services| {
            instance.rebase(start, now, services)
        })
    }
}
