//! Every call into a module during a run: under watch, with its errors located.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::{Call, Event, Modules, Program, Sifter};
use jazzyk_sdk::host::{Failed, Instance, Level, Services, Sink};
use jazzyk_sdk::{Error, Random, Value};
use jazzyk_syntax::{Diagnostic, Severity, Span};

use super::Shared;
use crate::watchdog::{Interruption, Worker, time_limit_error};

/// A call failed. Its error, if it had one, has been reported.
pub(super) struct Fault;

pub(super) struct Calls<'a> {
    pub shared: &'a Shared,
    pub program: &'a Program,
    pub kept: &'a mut Kept,
    worker: Worker,
}

/// What lasts from call to call.
pub(super) struct Kept {
    pub instances: Vec<Arc<Instance>>,
    pub is_self_contained: Vec<bool>,
    /// Whether any module needs a call around each step.
    pub has_cycle: bool,
    pub mailbox: Mailbox,
}

/// What modules hand to the host, or draw from it.
pub(super) struct Mailbox {
    /// Apart from the generator behind the picks, so that a module's draws do not change those.
    chance: Random,
    pub input: Vec<u8>,
    /// Which module ended the run, and why.
    pub end: Option<(usize, String)>,
    errors: Vec<Error>,
}

/// What a call is for.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Module(usize),
    Sift(&'a Sifter),
    Update(&'a Call),
    Query(&'a Call, &'a [Value]),
}

struct Servant<'a> {
    shared: &'a Shared,
    mailbox: &'a mut Mailbox,
    subject: Subject<'a>,
}

impl Subject<'_> {
    #[inline]
    fn place(&self, program: &Program) -> (usize, Span, Option<Span>) {
        match *self {
            Subject::Module(module) => (module, program.modules[module].span, None),
            Subject::Sift(sifter) => (sifter.module, sifter.span, None),
            Subject::Update(call) | Subject::Query(call, _) => (call.module, call.span, Some(call.formula)),
        }
    }

    fn locate(&self, program: &Program, severity: Severity, error: &Error) -> Diagnostic {
        let (_, span, formula) = self.place(program);
        program.origins.locate(severity, error, span, formula)
    }
}

impl Kept {
    pub fn new(shared: &Shared) -> Kept {
        let mut chance = Random::new(shared.options.seed);
        chance.absorb(0);
        let mailbox = Mailbox { chance, input: Vec::new(), end: None, errors: Vec::new() };
        let program = &shared.loaded.program;
        let is_self_contained =
            program.modules.iter().map(|it| it.configuration.module().is_self_contained).collect();
        let has_cycle = program
            .modules
            .iter()
            .any(|it| !it.configuration.module().is_self_contained || !it.on_cycle.is_empty());
        Kept { instances: Vec::new(), is_self_contained, has_cycle, mailbox }
    }
}

impl<'a> Calls<'a> {
    pub fn new(shared: &'a Shared, kept: &'a mut Kept, worker: Worker) -> Calls<'a> {
        Calls { shared, program: &shared.loaded.program, kept, worker }
    }

    /// `call` gets the instances so far.
    #[inline(always)]
    pub fn make<T>(
        &mut self,
        subject: Subject<'_>,
        call: impl FnOnce(&[Arc<Instance>], &mut dyn Services) -> Result<T, Failed>,
    ) -> Result<T, Fault> {
        let watch = &self.shared.control.watch;
        if watch.is_halted() {
            return Err(Fault);
        }
        let (module, span, _) = subject.place(self.program);
        watch.enter(module, span);
        let outcome = call(
            &self.kept.instances,
            &mut Servant { shared: self.shared, mailbox: &mut self.kept.mailbox, subject },
        );
        let interruption = watch.leave(self.worker);
        outcome.map_err(|Failed| self.explain(subject, interruption))
    }

    #[cold]
    fn explain(&mut self, subject: Subject<'_>, interruption: Option<Interruption>) -> Fault {
        let mut errors = std::mem::take(&mut self.kept.mailbox.errors);
        match interruption {
            Some(Interruption::Stop) => errors.clear(),
            Some(Interruption::TimeLimit) => errors = vec![time_limit_error(&self.shared.loaded.limits)],
            None if errors.is_empty() => errors.push(Error::new("the module failed without saying why")),
            None => {}
        }
        for error in errors {
            self.shared.fail(subject.locate(self.program, Severity::Error, &error));
        }
        Fault
    }

    /// Runs notifications on an instance that may not be among `instances`.
    pub fn notify(&mut self, instance: &Instance, notifications: &[Call]) -> Result<(), Fault> {
        notifications.iter().try_for_each(|call| {
            self.observe(Event::Updating { call, bindings: &[] });
            self.make(Subject::Update(call), |_, services| instance.update(&call.handle, &[], services))
        })
    }
}

impl Modules for Calls<'_> {
    type Error = Fault;

    #[inline]
    fn query(&mut self, call: &Call, bindings: &[Value], sink: &mut Sink<'_>) -> Result<(), Fault> {
        let outcome = self.make(Subject::Query(call, bindings), |instances, services| {
            instances[call.module].query(&call.handle, &call.arguments(bindings), sink, services)
        });
        outcome.inspect_err(|_| self.shared.trace_failed_query(call, bindings))
    }

    #[inline]
    fn update(&mut self, call: &Call, bindings: &[Value]) -> Result<(), Fault> {
        self.make(Subject::Update(call), |instances, services| {
            instances[call.module].update(&call.handle, &call.arguments(bindings), services)
        })
    }

    #[inline]
    fn sift(&mut self, sifter: &Sifter, kept: &mut Vec<u32>) -> Result<(), Fault> {
        self.make(Subject::Sift(sifter), |instances, services| {
            instances[sifter.module].sift(&sifter.sieve, kept, services)
        })?;
        if self.shared.options.trace {
            self.shared.trace_sifting(sifter, kept.len());
        }
        Ok(())
    }

    #[inline(always)]
    fn observe(&mut self, event: Event<'_>) {
        if self.shared.options.trace {
            self.shared.trace_event(&event);
        }
    }
}

impl Services for Servant<'_> {
    fn report(&mut self, level: Level, error: Error) {
        let located = || self.subject.locate(&self.shared.loaded.program, Severity::Warning, &error);
        match level {
            Level::Error => self.mailbox.errors.push(error),
            Level::Warning => self.shared.report(&located()),
            Level::Trace if self.shared.options.trace => self.shared.trace_remark(&located()),
            Level::Trace => {}
        }
    }

    fn chance(&mut self) -> u64 {
        let Subject::Query(call, bindings) = self.subject else { return self.mailbox.chance.bits() };
        let mut random = Random::new(self.shared.options.seed);
        random.absorb(self.shared.step.load(Relaxed));
        random.absorb(call.number.into());
        bindings.iter().for_each(|value| random.absorb_value(value));
        random.bits()
    }

    fn deliver(&mut self, input: &[u8]) {
        self.mailbox.input.extend_from_slice(input);
    }

    fn end_run(&mut self, why: &str) {
        let (module, ..) = self.subject.place(&self.shared.loaded.program);
        self.mailbox.end.get_or_insert_with(|| (module, why.to_owned()));
    }
}
