//! Every call into a module during a run: under watch, with its errors located.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::{Call, Event, Modules, Program, Sifter};
use jazzyk_sdk::host::{Failed, Instance, Level, Services, Sink};
use jazzyk_sdk::{Error, Random, Value};
use jazzyk_syntax::{Diagnostic, Severity, Span};

use super::Shared;
use super::mind::State;
use super::taps::Taps;
use super::trace::Line;
use crate::Loaded;
use crate::control::lock;
use crate::watchdog::{Interruption, Worker, time_limit_error};

/// Something failed. Its error, if it had one, has gone to the console.
#[derive(Debug)]
pub struct Fault;

pub(super) type Listener<'a> = &'a mut dyn FnMut(&Event<'_>);

pub(super) struct Calls<'a> {
    pub shared: &'a Shared,
    pub program: &'a Program,
    pub kept: &'a mut Kept,
    listener: Option<Listener<'a>>,
    /// By a listener or the trace.
    is_observed: bool,
    worker: Worker,
}

/// What lasts from call to call.
pub(super) struct Kept {
    /// By index, as in [`Shared::running`].
    pub instances: Vec<Option<Arc<Instance>>>,
    pub is_self_contained: Vec<bool>,
    /// Whether any module needs a call around each step.
    pub has_cycle: bool,
    pub mailbox: Mailbox,
    /// A tape or a profile.
    pub taps: Option<Box<Taps>>,
    /// Each module's snapshot after `initialize`, where it may be needed.
    pub starts: Vec<Option<Arc<[u8]>>>,
    /// States of modules that the program no longer has, in case they return.
    pub orphans: Vec<State>,
    /// A step has made some of its updates, but not all.
    pub is_torn: bool,
}

/// What modules hand to the host, or draw from it.
pub(super) struct Mailbox {
    /// Apart from the generator behind the picks, so that a module's draws do not change those.
    pub chance: Random,
    pub draws: u64,
    /// The last call that took a random number.
    pub gambler: Option<Span>,
    pub input: Vec<u8>,
    /// Which module ended the run, and why.
    pub end: Option<(usize, String)>,
    /// While it is there, it gets a copy of each warning.
    pub warnings: Option<Vec<Error>>,
    errors: Vec<Error>,
}

/// Why a call failed. It is yet to be reported.
pub(super) struct Failure {
    pub errors: Vec<Error>,
    pub was_interrupted: bool,
}

/// Recordings hold these numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Initialize = 3,
    Receive = 4,
    Cycle = 5,
    EndStep = 6,
    Waiting = 7,
    Finalize = 8,
    /// Snapshots and the like, which are no part of the run.
    Aside = 9,
}

/// What a call is for.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Module(usize, Phase),
    Sift(&'a Sifter),
    Update(&'a Call, &'a [Value]),
    Query(&'a Call, &'a [Value]),
}

pub(super) struct Servant<'a> {
    pub shared: &'a Shared,
    pub mailbox: &'a mut Mailbox,
    pub subject: Subject<'a>,
}

impl Subject<'_> {
    #[inline]
    pub fn place(&self, program: &Program) -> (usize, Span, Option<Span>) {
        match *self {
            Subject::Module(module, _) => (module, program.modules[module].span, None),
            Subject::Sift(sifter) => (sifter.module, sifter.span, None),
            Subject::Update(call, _) | Subject::Query(call, _) => {
                (call.module, call.span, Some(call.formula))
            }
        }
    }

    fn locate(&self, program: &Program, severity: Severity, error: &Error) -> Diagnostic {
        let (_, span, formula) = self.place(program);
        program.origins.locate(severity, error, span, formula)
    }
}

impl Kept {
    pub fn new(shared: &Shared, loaded: &Loaded) -> Kept {
        let mut chance = Random::new(shared.seed);
        chance.absorb(0);
        let modules = &loaded.program.modules;
        let is_self_contained: Vec<_> =
            modules.iter().map(|it| it.configuration.module().is_self_contained).collect();
        Kept {
            instances: lock(&shared.running).iter().map(|it| it.as_ref()?.instance.clone()).collect(),
            has_cycle: is_self_contained.contains(&false) || modules.iter().any(|it| !it.on_cycle.is_empty()),
            is_self_contained,
            mailbox: Mailbox {
                chance,
                draws: 0,
                gambler: None,
                input: Vec::new(),
                end: None,
                warnings: None,
                errors: Vec::new(),
            },
            taps: None,
            starts: vec![None; modules.len()],
            orphans: Vec::new(),
            is_torn: false,
        }
    }
}

impl<'a> Calls<'a> {
    pub fn new(shared: &'a Shared, loaded: &'a Loaded, kept: &'a mut Kept, worker: Worker) -> Calls<'a> {
        let is_observed = shared.options.trace.is_some();
        Calls { shared, program: &loaded.program, kept, listener: None, is_observed, worker }
    }

    pub fn listen(&mut self, listener: Listener<'a>) {
        (self.listener, self.is_observed) = (Some(listener), true);
    }

    /// Makes a call that no tap sees. It gets the subject's instance, if there is one.
    #[inline(always)]
    pub fn attempt<T>(
        &mut self,
        subject: Subject<'_>,
        call: impl FnOnce(Option<&Instance>, &mut dyn Services) -> Result<T, Failed>,
    ) -> Result<T, Option<Interruption>> {
        let watch = &self.shared.control.watch;
        if watch.is_halted() {
            return Err(Some(Interruption::Stop));
        }
        let (module, span, _) = subject.place(self.program);
        watch.enter(module, span);
        let outcome = call(
            self.kept.instances[module].as_deref(),
            &mut Servant { shared: self.shared, mailbox: &mut self.kept.mailbox, subject },
        );
        let interruption = watch.leave(self.worker);
        outcome.map_err(|Failed| interruption)
    }

    /// As [`Calls::attempt`] on an instance, with any error reported.
    #[inline(always)]
    pub fn make_untapped<T>(
        &mut self,
        subject: Subject<'_>,
        call: impl FnOnce(&Instance, &mut dyn Services) -> Result<T, Failed>,
    ) -> Result<T, Fault> {
        self.attempt(subject, |instance, services| call(instance.ok_or(Failed)?, services))
            .map_err(|interruption| self.explain(subject, interruption))
    }

    /// Makes a call that is part of the run.
    #[inline(always)]
    pub fn make(
        &mut self,
        subject: Subject<'_>,
        mut call: impl FnMut(&Instance, &mut dyn Services) -> Result<(), Failed>,
    ) -> Result<(), Fault> {
        if self.kept.taps.is_none() {
            return self.make_untapped(subject, call);
        }
        self.make_tapped(subject, None, &mut |instance, services, _| call(instance.ok_or(Failed)?, services))
    }

    #[cold]
    pub fn failure(&mut self, interruption: Option<Interruption>) -> Failure {
        let mut errors = std::mem::take(&mut self.kept.mailbox.errors);
        match interruption {
            Some(Interruption::Stop) => errors.clear(),
            Some(Interruption::TimeLimit) => errors = vec![time_limit_error(&self.shared.limits)],
            None if errors.is_empty() => errors.push(Error::new("the module failed without saying why")),
            None => {}
        }
        Failure { errors, was_interrupted: interruption.is_some() }
    }

    #[cold]
    pub fn report(&self, subject: Subject<'_>, errors: &[Error]) -> Fault {
        for error in errors {
            self.shared.fail(subject.locate(self.program, Severity::Error, error));
        }
        Fault
    }

    #[cold]
    pub fn explain(&mut self, subject: Subject<'_>, interruption: Option<Interruption>) -> Fault {
        let failure = self.failure(interruption);
        self.report(subject, &failure.errors)
    }

    pub fn notify(&mut self, notifications: &[Call]) -> Result<(), Fault> {
        notifications.iter().try_for_each(|call| {
            self.observe(Event::Updating { call, bindings: &[] });
            self.update(call, &[])
        })
    }

    #[inline(never)]
    fn tell(&mut self, event: &Event<'_>) {
        if let Some(listener) = &mut self.listener {
            listener(event);
        }
        self.shared.trace(&Line::Event(event));
    }
}

impl Modules for Calls<'_> {
    type Error = Fault;

    #[inline]
    fn query(&mut self, call: &Call, bindings: &[Value], sink: &mut Sink<'_>) -> Result<(), Fault> {
        let subject = Subject::Query(call, bindings);
        let ask = |instance: &Instance, services: &mut dyn Services, sink: &mut Sink<'_>| {
            instance.query(&call.handle, &call.arguments(bindings), sink, services)
        };
        let outcome = if self.kept.taps.is_none() {
            self.make_untapped(subject, |instance, services| ask(instance, services, sink))
        } else {
            self.make_tapped(subject, Some(sink), &mut |instance, services, sink| {
                ask(instance.ok_or(Failed)?, services, sink.ok_or(Failed)?)
            })
        };
        outcome.inspect_err(|_| self.shared.trace(&Line::FailedQuery(call, bindings)))
    }

    #[inline]
    fn update(&mut self, call: &Call, bindings: &[Value]) -> Result<(), Fault> {
        self.make(Subject::Update(call, bindings), |instance, services| {
            instance.update(&call.handle, &call.arguments(bindings), services)
        })
    }

    #[inline]
    fn sift(&mut self, sifter: &Sifter, kept: &mut Vec<u32>) -> Result<(), Fault> {
        let start = kept.len();
        if self.kept.taps.as_ref().is_some_and(|taps| taps.leaves_out(sifter.module)) {
            // A replay has only the answers to go by.
            kept.extend(0..sifter.guards() as u32);
            return Ok(());
        }
        self.make(Subject::Sift(sifter), |instance, services| instance.sift(&sifter.sieve, kept, services))?;
        if self.is_observed {
            self.shared.trace(&Line::Sifted(sifter, kept.len() - start));
        }
        Ok(())
    }

    #[inline(always)]
    fn observe(&mut self, event: Event<'_>) {
        if self.is_observed {
            self.tell(&event);
        }
    }
}

impl Services for Servant<'_> {
    fn report(&mut self, level: Level, error: Error) {
        let located = || self.subject.locate(&self.shared.loaded().program, Severity::Warning, &error);
        match level {
            Level::Error => self.mailbox.errors.push(error),
            Level::Warning => {
                self.shared.report(&located());
                self.mailbox.warnings.iter_mut().for_each(|copies| copies.push(error.clone()));
            }
            Level::Trace if self.shared.options.trace.is_some() => {
                self.shared.trace(&Line::Remark(&located()))
            }
            Level::Trace => {}
        }
    }

    fn chance(&mut self) -> u64 {
        self.mailbox.gambler = Some(self.shared.control.watch.span());
        let Subject::Query(call, bindings) = self.subject else {
            self.mailbox.draws += 1;
            return self.mailbox.chance.bits();
        };
        let mut random = Random::new(self.shared.seed);
        random.absorb(self.shared.step.load(Relaxed));
        random.absorb(call.number.into());
        bindings.iter().for_each(|value| random.absorb_value(value));
        random.bits()
    }

    fn deliver(&mut self, input: &[u8]) {
        self.mailbox.input.extend_from_slice(input);
    }

    fn end_run(&mut self, why: &str) {
        let (module, ..) = self.subject.place(&self.shared.loaded().program);
        self.mailbox.end.get_or_insert_with(|| (module, why.to_owned()));
    }
}
