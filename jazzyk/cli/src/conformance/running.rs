//! The samples once prepared, and instances that step through them as in a run.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jazzyk_sdk::host::{Configuration, Event, Failed, Handle, Instance, SettingInfo, Sink};
use jazzyk_sdk::{Random, Role, SettingKind, Value, Waiting};

use super::rig::{Bound, Reply, Rig, Witness, World};
use super::samples::Sample;
use super::{Stop, fault, skip};

/// Stands in for each variable that a sample needs a value for.
const ARGUMENT: Value = Value::Int(1);
const MOST_ANSWERS: usize = 100_000;
pub const GIVE_SAMPLES: &str = "start the operators' help with examples `[{ … }]`, or give --sample";

/// What `receive` delivered, step by step.
pub type Inputs = VecDeque<Vec<u8>>;

pub struct Prepared<'a> {
    pub sample: &'a Sample,
    handle: Handle,
    inputs: usize,
}

/// One declaration of the module, with its samples.
pub struct Script<'a> {
    rig: &'a Rig<'a>,
    pub queries: Vec<Prepared<'a>>,
    pub updates: Vec<Prepared<'a>>,
    /// The samples that it refused, with the causes.
    pub refused: Vec<(&'a Sample, String)>,
    configuration: Arc<Configuration>,
}

impl<'a> Script<'a> {
    pub fn new(rig: &'a Rig<'a>) -> Result<Script<'a>, Stop> {
        Script::bare(rig)?.with_samples()
    }

    /// With no formula yet.
    pub fn bare(rig: &'a Rig<'a>) -> Result<Script<'a>, Stop> {
        Ok(Script { rig, queries: vec![], updates: vec![], refused: vec![], configuration: rig.configure()? })
    }

    /// Prepares them for the same declaration.
    pub fn with_samples(&self) -> Result<Script<'a>, Stop> {
        let (rig, configuration) = (self.rig, Arc::clone(&self.configuration));
        let mut script = Script { rig, queries: vec![], updates: vec![], refused: vec![], configuration };
        let mut surveyed = Vec::new();
        for sample in &rig.samples {
            let formula = rig.formula(sample);
            match rig.survey(&script.configuration, &formula, &sample.to_string())? {
                Ok(()) => surveyed.push((sample, formula)),
                Err(cause) => script.refused.push((sample, cause)),
            }
        }
        for (sample, formula) in surveyed {
            let prepare = |bound| {
                let mut witness = Witness { bound, may_read: true, ..Witness::default() };
                let reply =
                    rig.prepare(&script.configuration, &formula, &sample.to_string(), &mut witness)?;
                Ok((reply, witness.inputs))
            };
            // The first try shows which variables have to be bound.
            let (mut reply, mut inputs) = prepare(Bound::None)?;
            if !inputs.is_empty() {
                (reply, inputs) = prepare(Bound::These(inputs))?;
            }
            let list = if sample.role == Role::Query { &mut script.queries } else { &mut script.updates };
            match reply {
                Ok(handle) => list.push(Prepared { sample, handle, inputs: inputs.len() }),
                Err(cause) => script.refused.push((sample, cause)),
            }
        }
        Ok(script)
    }

    fn initialize(&self, name: &str, recorded: Option<Inputs>) -> Result<Reply<Running<'_>>, Stop> {
        let (world, host) = World::new(recorded.is_some());
        let initialize = |witness: &mut Witness| self.configuration.initialize(&host, witness);
        let reply = self.rig.call(name, &mut Witness::default(), initialize)?;
        Ok(reply.map(|instance| Running {
            script: self,
            instance,
            world,
            inputs: recorded.unwrap_or_default().into(),
        }))
    }

    pub fn start_replay(&self, recorded: Inputs) -> Result<Running<'_>, Stop> {
        self.initialize("`initialize` in a replay", Some(recorded))?.or_else(|cause| {
            fault(
                format!("`initialize` failed in a replay: {cause}"),
                "where the host is `replaying`, open nothing",
            )
        })
    }

    /// A body is restored in a replay alone.
    pub fn start_to_restore(&self) -> Result<Running<'_>, Stop> {
        if self.rig.module.is_body && self.rig.module.can_replay {
            self.start_replay(Inputs::new())
        } else {
            self.start()
        }
    }

    pub fn start(&self) -> Result<Running<'_>, Stop> {
        let has_default_text = |it: &SettingInfo| it.kind == SettingKind::String && it.default.is_some();
        // It may be an address, and whatever is there was not meant to be tested on.
        if self.rig.module.is_body
            && !self.rig.has_given_settings
            && self.rig.module.settings.iter().any(has_default_text)
        {
            return skip(
                "a body is not let loose on its default world; give its settings with --set KEY=VALUE",
            );
        }
        match self.initialize("`initialize`", None)? {
            Ok(running) => Ok(running),
            Err(cause) if self.rig.module.is_body && !self.rig.has_given_settings => {
                skip(format!("the body has no world ({cause}); give its settings with --set KEY=VALUE"))
            }
            Err(cause) => {
                fault(format!("`initialize` failed: {cause}"), "mend that, or give settings with --set")
            }
        }
    }

    /// What a new instance shows at first, and after each update.
    pub fn history(&self) -> Result<Vec<View>, Stop> {
        let running = self.start()?;
        let views = self.walk(&running, || Ok(()))?;
        running.finish().map(|()| views)
    }

    /// What an instance shows now, and after each update. `pause` comes before each view, between steps.
    pub fn walk(
        &self,
        running: &Running,
        mut pause: impl FnMut() -> Result<(), Stop>,
    ) -> Result<Vec<View>, Stop> {
        let mut view = || pause().and_then(|()| running.view());
        let mut views = vec![view()?];
        for update in &self.updates {
            let _ = running.apply(update)?;
            views.push(view()?);
        }
        Ok(views)
    }
}

impl Drop for Script<'_> {
    fn drop(&mut self) {
        self.rig.channel.announce("`free_handle` or `free_configuration`");
    }
}

/// A query's answers: how many, and their values.
pub type Answers = Reply<(usize, Vec<Value>)>;

/// All that can be seen of an instance's state.
#[derive(PartialEq)]
pub struct View {
    pub snapshot: Option<Vec<u8>>,
    /// The snapshot of its commons, which it has to itself here. A replay has none.
    pub commons: Option<Vec<u8>>,
    pub answers: Vec<Answers>,
}

pub struct Running<'a> {
    pub script: &'a Script<'a>,
    instance: Instance,
    pub world: Arc<World>,
    /// Those so far, or in a replay those to come.
    inputs: Mutex<Inputs>,
}

impl Running<'_> {
    fn try_call(
        &self,
        name: &str,
        call: impl FnOnce(&Instance, &mut Witness) -> Result<(), Failed>,
    ) -> Result<Reply<Vec<u8>>, Stop> {
        let chance = Random::new(self.world.steps.load(Relaxed).into()).bits();
        let mut witness = Witness { chance, ..Witness::default() };
        let reply = self.script.rig.call(name, &mut witness, |witness| call(&self.instance, witness))?;
        Ok(reply.map(|()| witness.delivered))
    }

    /// A call that has no reason to fail. Gives what it delivered.
    fn call(
        &self,
        name: &str,
        call: impl FnOnce(&Instance, &mut Witness) -> Result<(), Failed>,
    ) -> Result<Vec<u8>, Stop> {
        let fix = "a new instance must get through its steps, with or without updates";
        self.try_call(name, call)?.or_else(|cause| fault(format!("{name} failed: {cause}"), fix))
    }

    pub fn step<T>(&self, work: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
        self.world.steps.fetch_add(1, Relaxed);
        if self.script.rig.module.is_self_contained {
            return work();
        }
        if !self.world.is_replay {
            self.wait_while_held()?;
            let input = self.call("`receive`", |it, witness| it.notify(Event::Receive, witness))?;
            self.call("`cycle`", |it, witness| it.cycle(&input, witness))?;
            self.inputs().push_back(input);
        } else if let Some(input) = self.inputs().pop_front() {
            self.call("`cycle` in a replay", |it, witness| it.cycle(&input, witness))?;
        } else {
            // Past the end of a recording it only looks at the state, as a debugger does.
            return work();
        }
        let result = work()?;
        self.call("`end_step`", |it, witness| it.notify(Event::EndStep, witness)).map(|_| result)
    }

    fn inputs(&self) -> MutexGuard<'_, Inputs> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_inputs(&self) -> Inputs {
        std::mem::take(&mut self.inputs())
    }

    fn wait_while_held(&self) -> Result<(), Stop> {
        let (start, mut waiting) = (Instant::now(), Waiting::Nothing);
        loop {
            self.call("`waiting`", |it, witness| it.waiting(witness).map(|what| waiting = what))?;
            if waiting != Waiting::Hold {
                return Ok(());
            } else if !self.script.rig.module.is_body {
                return fault("`waiting` holds the agent, but the module is no body", "only a body may hold");
            } else if start.elapsed() > Duration::from_secs(3) {
                return skip("the body waits for a world that says nothing");
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// In a step of its own.
    pub fn apply(&self, update: &Prepared) -> Result<Reply<()>, Stop> {
        let arguments = vec![&ARGUMENT; update.inputs];
        let call = |it: &Instance, witness: &mut Witness| it.update(&update.handle, &arguments, witness);
        self.step(|| Ok(self.try_call(&format!("the update {}", update.sample), call)?.map(drop)))
    }

    pub fn ask(&self, query: &Prepared, wanted: usize) -> Result<Answers, Stop> {
        let (arguments, mut values) = (vec![&ARGUMENT; query.inputs], Vec::new());
        let mut sink = Sink { values: &mut values, count: 0, wanted };
        let name = format!("the query {}", query.sample);
        let reply =
            self.try_call(&name, |it, witness| it.query(&query.handle, &arguments, &mut sink, witness))?;
        let count = sink.count;
        Ok(reply.map(|_| (count, values)))
    }

    pub fn ask_all(&self) -> Result<Vec<Answers>, Stop> {
        self.script.queries.iter().map(|query| self.ask(query, MOST_ANSWERS)).collect()
    }

    pub fn snapshot(&self) -> Result<Option<Vec<u8>>, Stop> {
        let take = || self.call("`snapshot`", |it, witness| it.notify(Event::Snapshot, witness));
        self.script.rig.module.has_snapshots.then(take).transpose()
    }

    pub fn restore(&self, snapshot: &[u8], name: &str) -> Result<Reply<()>, Stop> {
        Ok(self
            .try_call(&format!("`restore` of {name}"), |it, witness| it.restore(snapshot, witness))?
            .map(drop))
    }

    pub fn has_commons(&self) -> bool {
        self.instance.owns_commons()
    }

    pub fn snapshot_commons(&self) -> Result<Option<Vec<u8>>, Stop> {
        let take = || self.call("`snapshot_commons`", |it, witness| it.snapshot_commons(witness));
        self.has_commons().then(take).transpose()
    }

    pub fn restore_commons(&self, snapshot: &[u8], name: &str) -> Result<Reply<()>, Stop> {
        let name = format!("`restore_commons` of {name}");
        Ok(self.try_call(&name, |it, witness| it.restore_commons(snapshot, witness))?.map(drop))
    }

    pub fn rebase(&self, start: &[u8], now: &[u8], name: &str) -> Result<Reply<()>, Stop> {
        Ok(self
            .try_call(&format!("`rebase` {name}"), |it, witness| it.rebase(start, now, witness))?
            .map(drop))
    }

    pub fn inspect(&self) -> Result<Vec<u8>, Stop> {
        self.call("`inspect`", |it, witness| it.notify(Event::Inspect, witness))
    }

    /// It takes a step.
    pub fn view(&self) -> Result<View, Stop> {
        // First, since a commons that has not had its first `end_round` gets it now.
        let commons = self.snapshot_commons()?;
        Ok(View { commons, snapshot: self.snapshot()?, answers: self.step(|| self.ask_all())? })
    }

    /// With no call under way, which the host may do.
    pub fn interrupt(&self) {
        self.script.rig.channel.announce("`interrupt`");
        self.instance.interrupt();
    }

    pub fn finish(self) -> Result<(), Stop> {
        self.call("`finalize`", |it, witness| it.notify(Event::Finalize, witness)).map(drop)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.script.rig.channel.announce("`destroy`");
    }
}
