//! The trait that a module implements.

use std::sync::Arc;

use crate::{
    Answers, Call, Candidates, Commons, Drawing, Error, Formula, Result, Scope, Setting, Settings, Team,
    Value, raw,
};

#[repr(C)]
pub struct Operator {
    pub(crate) name: raw::Text,
    pub(crate) help: raw::Text,
}

// SAFETY: it points only to static strings.
unsafe impl Sync for Operator {}

impl Operator {
    pub const fn new(name: &'static str, help: &'static str) -> Operator {
        Operator { name: raw::Text::new(name), help: raw::Text::new(help) }
    }
}

/// What `jazzyk modules` shows. Start from [`About::new`], so that later fields get their defaults.
#[non_exhaustive]
pub struct About {
    pub type_name: &'static str,
    pub help: &'static str,
    pub queries: &'static [Operator],
    pub updates: &'static [Operator],
    pub settings: &'static [Setting],
    pub is_body: bool,
    pub is_self_contained: bool,
    pub can_replay: bool,
    pub has_snapshots: bool,
    pub can_rebase: bool,
    pub has_commons: bool,
    pub needs_rounds: bool,
}

impl About {
    pub const fn new(type_name: &'static str, help: &'static str) -> About {
        About {
            type_name,
            help,
            queries: &[],
            updates: &[],
            settings: &[],
            is_body: false,
            is_self_contained: false,
            can_replay: false,
            has_snapshots: false,
            can_rebase: false,
            has_commons: false,
            needs_rounds: false,
        }
    }

    /// The first is the default, `|=`.
    pub const fn queries(self, queries: &'static [Operator]) -> About {
        About { queries, ..self }
    }

    /// The first also runs notifications.
    pub const fn updates(self, updates: &'static [Operator]) -> About {
        About { updates, ..self }
    }

    pub const fn settings(self, settings: &'static [Setting]) -> About {
        About { settings, ..self }
    }

    /// A body keeps its agent alive at rest, and limits its pace.
    pub const fn body(self) -> About {
        About { is_body: true, ..self }
    }

    /// Volatile queries aside, an instance's answers change only by its own updates. The host may then
    /// remember them, and does not call `receive`, `cycle`, `end_step` or `waiting`.
    pub const fn self_contained(self) -> About {
        About { is_self_contained: true, ..self }
    }

    /// All that an instance learns from outside comes through `receive`, `now` and `chance`, and where
    /// [`Host::is_replaying`](crate::Host::is_replaying) it opens, reads and sends nothing. A replay then
    /// calls neither `receive` nor `waiting`, and hands `cycle` the recorded input. A module that is neither
    /// this nor self-contained is left out of a replay: its recorded answers stand in for it.
    pub const fn replays(self) -> About {
        About { can_replay: true, ..self }
    }

    /// It implements [`Module::snapshot`] and [`Module::restore`].
    pub const fn with_snapshots(self) -> About {
        About { has_snapshots: true, ..self }
    }

    /// It implements [`Module::rebase`], as well as those two.
    pub const fn with_rebase(self) -> About {
        About { has_snapshots: true, can_rebase: true, ..self }
    }

    /// It implements [`Module::open_commons`].
    pub const fn with_commons(self) -> About {
        About { has_commons: true, ..self }
    }

    /// It has a commons that needs rounds, so a team that has it runs in lockstep.
    pub const fn in_rounds(self) -> About {
        About { has_commons: true, needs_rounds: true, ..self }
    }
}

/// What, other than an update, can change a module's answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waiting {
    Nothing,
    /// It will call [`Host::wake`](crate::Host::wake).
    Input,
    /// Its answers change at this time, by [`Host::now`](crate::Host::now). A time that has passed
    /// asks for a step at once.
    Time(f64),
    /// For bodies: no step may start until it wakes the agent and stops saying this.
    Hold,
}

/// Nudges a blocked call, from another thread, to look at
/// [`Host::interrupted`](crate::Host::interrupted). The call may already have returned.
pub type Interrupter = Box<dyn Fn() + Send + Sync>;

/// Keeps every guard that could have an answer, or fail, in the module's present state with any
/// arguments. Keeping too many only costs time. Like a query, it changes no state.
pub type Sieve<M> = Box<dyn Fn(&mut M, &mut Candidates<'_>) -> Result<()> + Send + Sync>;

/// One instance of a knowledge module. A panic in any method becomes an error in the agent's run.
pub trait Module: Sized + Send + 'static {
    const ABOUT: About;

    /// What a declaration's settings and formulas have in common, shared by its instances.
    type Configuration: Send + 'static;
    /// A prepared formula, shared by the instances.
    type Handle: Send + Sync + 'static;

    /// Must not connect to or start anything: `jazzyk check` calls it.
    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Self::Configuration>;

    /// Sees every formula before any is prepared, for modules whose formulas declare names.
    fn survey(_configuration: &mut Self::Configuration, _formula: &Formula<'_>) {}

    /// Checks a formula and names its inputs and outputs. Notifications on initialize come first.
    /// A formula may be prepared more than once, and a handle may never be used. A debugger or an edit
    /// may bring more formulas between steps, for an instance that lives already.
    fn prepare(
        configuration: &mut Self::Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Self::Handle>;

    /// Spares the host from asking many guards one by one. `guards` are the queries that the rules of one
    /// choice start with. Give `None` where a sieve would rule out few of them.
    fn sieve(_configuration: &mut Self::Configuration, _guards: &[&Self::Handle]) -> Option<Sieve<Self>> {
        None
    }

    /// Makes the one object that all instances of this type in a team share. It comes before any of them,
    /// with the configuration of the first, and each finds it with [`Call::commons`]. The call's host is the
    /// team's, and [`Call::end_run`] there ends the whole team.
    fn open_commons(
        _configuration: &Self::Configuration,
        _team: &Team<'_>,
        _call: &mut Call<'_>,
    ) -> Result<Arc<dyn Commons>> {
        Err(Error::new("the module says that it has a commons, but does not implement `open_commons`"))
    }

    /// Comes before the notifications on initialize, which arrive through `update`.
    fn initialize(configuration: &Self::Configuration, call: &mut Call<'_>) -> Result<Self>;

    /// Hands all input from outside for this step to [`Call::deliver`], without waiting. It must
    /// change nothing that a query can see: the host may give `cycle` other bytes in their place.
    fn receive(&mut self, _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// Starts a step, with what `receive` delivered.
    fn cycle(&mut self, _input: &[u8], _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// Gives its answers in a fixed order, changes no state (caches aside) and prints nothing.
    fn query(&mut self, handle: &Self::Handle, arguments: &[&Value], answers: &mut Answers<'_>)
    -> Result<()>;

    fn update(&mut self, handle: &Self::Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()>;

    /// Ends a step, an idle one too.
    fn end_step(&mut self, _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// Asked between steps.
    fn waiting(&mut self, _call: &mut Call<'_>) -> Result<Waiting> {
        Ok(Waiting::Nothing)
    }

    /// Comes after the notifications on finalize, however the run ends.
    fn finalize(&mut self, _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// Between steps: the whole state. Equal states give equal bytes. Users keep them in checkpoints, so
    /// start them with a version. A body's state is what it senses; it is restored in a replay alone.
    fn snapshot(&mut self, _call: &mut Call<'_>) -> Result<Vec<u8>> {
        Err(Error::new("the module says that it has snapshots, but does not implement `snapshot`"))
    }

    /// Between steps: replaces the state with a snapshot, which may be damaged. Where it fails, the state
    /// stays as it was.
    fn restore(&mut self, _snapshot: &[u8], _call: &mut Call<'_>) -> Result<()> {
        Err(Error::new("the module says that it has snapshots, but does not implement `restore`"))
    }

    /// Carries a state over an edit of the program. This instance has just been initialized by the new
    /// program. `start` is the snapshot of the old program's instance at that same point, and `now` its
    /// latest. Makes here the changes that led from the one to the other.
    fn rebase(&mut self, _start: &[u8], _now: &[u8], _call: &mut Call<'_>) -> Result<()> {
        Err(Error::new("the module says that it can rebase, but does not implement `rebase`"))
    }

    /// Between steps: the state for people to read, a line for each fact or variable, in a steady order.
    fn inspect(&mut self, _call: &mut Call<'_>) -> Result<String> {
        Ok(String::new())
    }

    /// Between steps: the module's map, if it has one, for the studio to show. Changes no state.
    fn draw(&mut self, _drawing: &mut Drawing, _call: &mut Call<'_>) -> Result<()> {
        Ok(())
    }

    /// Asked once, after `initialize`, of a module whose calls cannot poll `Host::interrupted`.
    fn interrupter(&self) -> Option<Interrupter> {
        None
    }
}
