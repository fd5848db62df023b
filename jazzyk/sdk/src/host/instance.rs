//! A module's configuration, handles and instances, with the header's rules on threads and
//! lifetimes enforced.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::frame::{Names, Purpose, with_call};
use super::{Failed, ModuleType, Occasion, OpenCommons, Services, Sink};
use crate::raw::{self, Object, Slice};
use crate::{Formula, Host, Member, Role, SettingValue, Team, Value, Waiting};

/// A module's object, and the function that frees it.
pub(super) struct Owned {
    pub object: Object,
    free: Option<raw::Free>,
}

// SAFETY: the header lets a module's objects move between threads.
unsafe impl Send for Owned {}
// SAFETY: handles are read-only; the types below allow one call at a time on the other objects.
unsafe impl Sync for Owned {}

impl Owned {
    /// Runs a call that makes an object, and frees that object if the call fails for another reason.
    pub fn make(
        free: Option<raw::Free>,
        host: &Host,
        services: &mut dyn Services,
        purpose: Purpose<'_, '_>,
        body: impl FnOnce(*mut raw::Call, &mut Object) -> bool,
    ) -> Result<Owned, Failed> {
        let mut owned = Owned { object: null_mut(), free: None };
        with_call(host, services, purpose, |call| {
            let made = body(call, &mut owned.object);
            owned.free = free.filter(|_| made);
            made
        })?;
        Ok(owned)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(free) = self.free {
            // SAFETY: the module made this object, and nothing uses it any more.
            unsafe { free(self.object) }
        }
    }
}

/// One `declare module`.
pub struct Configuration {
    module: Arc<ModuleType>,
    owned: Mutex<Owned>,
}

/// A prepared formula.
pub struct Handle {
    // Declared first, so that it is freed before its configuration.
    owned: Owned,
    configuration: Arc<Configuration>,
    inputs: usize,
    outputs: usize,
}

/// Rules out many of a choice's guards in one call.
pub struct Sieve {
    // Declared first, so that it is freed before its configuration.
    owned: Owned,
    configuration: Arc<Configuration>,
    guards: usize,
}

impl Configuration {
    /// # Panics
    /// Unless there is a value for each of the module's settings.
    pub fn new(
        module: Arc<ModuleType>,
        settings: &[SettingValue<'_>],
        host: &Host,
        services: &mut dyn Services,
    ) -> Result<Arc<Configuration>, Failed> {
        assert_eq!(settings.len(), module.settings.len());
        let directories: Vec<_> =
            settings.iter().map(|setting| setting.directory.to_string_lossy()).collect();
        let values =
            module.settings.iter().zip(settings).zip(&directories).map(|((info, setting), directory)| {
                raw::SettingValue {
                    name: raw::Text::new(&info.name),
                    value: setting.value.map_or(std::ptr::null(), std::ptr::from_ref),
                    directory: raw::Text::new(directory),
                    origin: setting.origin,
                }
            });
        let values: Vec<_> = values.collect();
        let table = &module.table;
        let owned = Owned::make(table.free_configuration, host, services, Purpose::Other, |call, object| {
            match (&module.factory, table.configure) {
                (Some(factory), _) => factory(call, &values, object),
                // SAFETY: the values are lent for the call.
                (None, Some(configure)) => unsafe { configure(call, values.as_ptr(), values.len(), object) },
                (None, None) => true,
            }
        })?;
        Ok(Arc::new(Configuration { module, owned: Mutex::new(owned) }))
    }

    pub fn module(&self) -> &ModuleType {
        &self.module
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Owned> {
        self.owned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_formula<T>(&self, formula: &Formula<'_>, body: impl FnOnce(Object, &raw::Formula) -> T) -> T {
        let operators = if formula.role == Role::Query { &self.module.queries } else { &self.module.updates };
        let operator_index = operators.iter().position(|operator| operator.name == formula.operator);
        let listed: Vec<_> = formula.listed.iter().flatten().map(|name| raw::Text::new(name)).collect();
        let raw = raw::Formula {
            text: raw::Text::new(formula.text),
            role: formula.role as u32,
            origin: formula.origin,
            operator_index: operator_index.expect("the operator is one of the module's"),
            operator_name: raw::Text::new(formula.operator),
            has_list: formula.listed.is_some(),
            listed: Slice::of(&listed),
        };
        body(self.lock().object, &raw)
    }

    pub fn survey(
        &self,
        formula: &Formula<'_>,
        host: &Host,
        services: &mut dyn Services,
    ) -> Result<(), Failed> {
        let Some(survey) = self.module.table.survey else { return Ok(()) };
        self.with_formula(formula, |configuration, formula| {
            // SAFETY: the configuration is locked, and the formula is lent for the call.
            with_call(host, services, Purpose::Other, |call| unsafe { survey(call, configuration, formula) })
        })
    }

    pub fn prepare(
        self: &Arc<Self>,
        formula: &Formula<'_>,
        host: &Host,
        services: &mut dyn Services,
    ) -> Result<Handle, Failed> {
        let table = &self.module.table;
        let prepare = table.prepare.ok_or(Failed)?;
        let mut names = Names::default();
        let owned = self.with_formula(formula, |configuration, formula| {
            // SAFETY: the configuration is locked, and the formula is lent for the call.
            Owned::make(
                table.free_handle,
                host,
                services,
                Purpose::Prepare(&mut names),
                |call, handle| unsafe { prepare(call, configuration, formula, handle) },
            )
        })?;
        let (inputs, outputs) = (names.inputs.len(), names.outputs.len());
        Ok(Handle { owned, configuration: Arc::clone(self), inputs, outputs })
    }

    /// # Panics
    /// If a guard is another configuration's.
    pub fn prepare_sieve(
        self: &Arc<Self>,
        guards: &[&Handle],
        host: &Host,
        services: &mut dyn Services,
    ) -> Result<Option<Sieve>, Failed> {
        assert!(guards.iter().all(|guard| Arc::ptr_eq(&guard.configuration, self)));
        let Some(prepare) = self.module.table.prepare_sieve else { return Ok(None) };
        let handles: Vec<_> = guards.iter().map(|guard| guard.owned.object).collect();
        let configuration = self.lock();
        // SAFETY: the configuration is locked, and the handles are its own.
        let mut owned = Owned::make(
            self.module.table.free_sieve,
            host,
            services,
            Purpose::Other,
            |call, sieve| unsafe {
                prepare(call, configuration.object, handles.as_ptr(), handles.len(), sieve)
            },
        )?;
        if owned.object.is_null() {
            owned.free = None;
            return Ok(None);
        }
        Ok(Some(Sieve { owned, configuration: Arc::clone(self), guards: guards.len() }))
    }

    /// For an agent that runs alone. If the type has a commons, the instance gets one of its own.
    pub fn initialize(
        self: &Arc<Self>,
        host: &Host,
        services: &mut dyn Services,
    ) -> Result<Instance, Failed> {
        if !self.module.has_commons() || host.is_replaying() {
            return self.initialize_in_team(None, host, services);
        }
        let members = [Member { name: host.name(), is_here: true, takes_part: true }];
        let commons =
            Arc::new(self.open_commons(&Team::new(super::LONE_NAME, &members, true), host, services)?);
        let made = self.initialize_in_team(Some(&commons), host, services);
        let made = made.inspect_err(|_| _ = commons.tell(Occasion::Close, services))?;
        Ok(Instance { owns_commons: true, ..made })
    }

    /// # Panics
    /// If the commons is another type's.
    pub fn initialize_in_team(
        self: &Arc<Self>,
        commons: Option<&Arc<OpenCommons>>,
        host: &Host,
        services: &mut dyn Services,
    ) -> Result<Instance, Failed> {
        assert!(commons.is_none_or(|it| Arc::ptr_eq(&it.configuration.module, &self.module)));
        let table = self.module.table;
        let purpose = Purpose::Initialize(commons.map_or(null_mut(), |it| it.owned.object));
        let configuration = self.lock();
        let mut owned = Owned::make(table.destroy, host, services, purpose, |call, instance| {
            // SAFETY: the configuration is locked.
            table
                .initialize
                .is_none_or(|initialize| unsafe { initialize(call, configuration.object, instance) })
        })?;
        let (configuration, host) = (Arc::clone(self), host.clone());
        let living = Mutex::new(Some(Owned { object: owned.object, free: owned.free.take() }));
        Ok(Instance {
            living,
            borrowed: owned,
            commons: commons.cloned(),
            owns_commons: false,
            has_begun: AtomicBool::new(false),
            configuration,
            host,
            busy: AtomicBool::new(false),
        })
    }
}

/// The calls that take nothing but the instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Receive,
    EndStep,
    /// The bytes go to [`Services::deliver`]. A module without snapshots gives none.
    Snapshot,
    /// The text goes to [`Services::deliver`].
    Inspect,
    /// The lines of JSON go to [`Services::deliver`].
    Draw,
    Finalize,
}

/// A running module. Threads may share it, so that one can finalize it while another is stuck
/// elsewhere. A call that would overlap another fails.
pub struct Instance {
    // Declared first, so that it is destroyed before its configuration.
    living: Mutex<Option<Owned>>,
    /// The same object, not owned, for calls that hold `busy`.
    borrowed: Owned,
    commons: Option<Arc<OpenCommons>>,
    /// It is a team of one, so the calls on its commons are its own to make.
    owns_commons: bool,
    /// That commons has had its first `end_round`.
    has_begun: AtomicBool,
    configuration: Arc<Configuration>,
    host: Host,
    busy: AtomicBool,
}

impl Instance {
    #[inline]
    fn table(&self) -> &raw::Module {
        &self.configuration.module.table
    }

    #[inline]
    fn call(
        &self,
        services: &mut dyn Services,
        purpose: Purpose<'_, '_>,
        body: impl FnOnce(*mut raw::Call, Object) -> bool,
    ) -> Result<(), Failed> {
        if self.busy.swap(true, Ordering::Acquire) {
            return Err(Failed);
        }
        let outcome = with_call(&self.host, services, purpose, |call| body(call, self.borrowed.object));
        self.busy.store(false, Ordering::Release);
        outcome
    }

    #[inline]
    fn operate(
        &self,
        operation: Option<raw::Operation>,
        handle: &Handle,
        arguments: &[&Value],
        purpose: Purpose<'_, '_>,
        services: &mut dyn Services,
    ) -> Result<(), Failed> {
        assert!(Arc::ptr_eq(&handle.configuration, &self.configuration) && arguments.len() == handle.inputs);
        let operation = operation.ok_or(Failed)?;
        // SAFETY: the handle is this module's, and there is an argument for each input.
        self.call(services, purpose, |call, instance| unsafe {
            operation(call, instance, handle.owned.object, arguments.as_ptr())
        })
    }

    /// # Panics
    /// If the handle is another configuration's, or the arguments do not match its inputs.
    #[inline]
    pub fn query(
        &self,
        handle: &Handle,
        arguments: &[&Value],
        sink: &mut Sink<'_>,
        services: &mut dyn Services,
    ) -> Result<(), Failed> {
        self.operate(
            self.table().query,
            handle,
            arguments,
            Purpose::Query { sink, outputs: handle.outputs },
            services,
        )
    }

    /// # Panics
    /// As [`Instance::query`].
    #[inline]
    pub fn update(
        &self,
        handle: &Handle,
        arguments: &[&Value],
        services: &mut dyn Services,
    ) -> Result<(), Failed> {
        self.operate(self.table().update, handle, arguments, Purpose::Other, services)
    }

    /// Appends the indexes of the guards that may have an answer.
    ///
    /// # Panics
    /// If the sieve is another configuration's.
    #[inline]
    pub fn sift(
        &self,
        sieve: &Sieve,
        kept: &mut Vec<u32>,
        services: &mut dyn Services,
    ) -> Result<(), Failed> {
        assert!(Arc::ptr_eq(&sieve.configuration, &self.configuration));
        let sift = self.table().sift.ok_or(Failed)?;
        // SAFETY: the sieve is this module's, and `call` gives sole use of the instance.
        self.call(services, Purpose::Sift { kept, guards: sieve.guards }, |call, instance| unsafe {
            sift(call, instance, sieve.owned.object)
        })
    }

    #[inline]
    pub fn notify(&self, event: Event, services: &mut dyn Services) -> Result<(), Failed> {
        let function = match event {
            Event::Receive => self.table().receive,
            Event::EndStep => self.table().end_step,
            Event::Snapshot => self.table().snapshot,
            Event::Inspect => self.table().inspect,
            Event::Draw => self.table().draw,
            Event::Finalize => self.table().finalize,
        };
        let notify = |services: &mut dyn Services| {
            let Some(function) = function else { return Ok(()) };
            // SAFETY: `call` gives sole use of the instance.
            self.call(services, Purpose::Other, |call, instance| unsafe { function(call, instance) })
        };
        match (self.own_commons(), event) {
            (Some(commons), Event::Receive) => self.begin(commons, services).and_then(|()| notify(services)),
            (Some(commons), Event::EndStep) => {
                notify(services).and(commons.tell(Occasion::EndRound, services))
            }
            (Some(commons), Event::Finalize) => notify(services).and(commons.tell(Occasion::Close, services)),
            _ => notify(services),
        }
    }

    #[inline]
    fn own_commons(&self) -> Option<&OpenCommons> {
        self.commons.as_deref().filter(|_| self.owns_commons)
    }

    fn begin(&self, commons: &OpenCommons, services: &mut dyn Services) -> Result<(), Failed> {
        if self.has_begun.swap(true, Ordering::Relaxed) {
            Ok(())
        } else {
            commons.tell(Occasion::EndRound, services)
        }
    }

    pub fn owns_commons(&self) -> bool {
        self.owns_commons
    }

    /// Of a commons that it owns. The bytes go to [`Services::deliver`].
    pub fn snapshot_commons(&self, services: &mut dyn Services) -> Result<(), Failed> {
        let commons = self.own_commons().ok_or(Failed)?;
        self.begin(commons, services).and_then(|()| commons.tell(Occasion::Snapshot, services))
    }

    pub fn restore_commons(&self, snapshot: &[u8], services: &mut dyn Services) -> Result<(), Failed> {
        self.has_begun.store(true, Ordering::Relaxed);
        self.own_commons().ok_or(Failed)?.tell(Occasion::Restore(snapshot), services)
    }

    #[inline]
    pub fn cycle(&self, input: &[u8], services: &mut dyn Services) -> Result<(), Failed> {
        let Some(cycle) = self.table().cycle else { return Ok(()) };
        // SAFETY: `call` gives sole use of the instance, and the input is lent for it.
        self.call(services, Purpose::Other, |call, instance| unsafe {
            cycle(call, instance, input.as_ptr(), input.len())
        })
    }

    /// Fails for a module without snapshots.
    pub fn restore(&self, snapshot: &[u8], services: &mut dyn Services) -> Result<(), Failed> {
        let restore = self.table().restore.ok_or(Failed)?;
        // SAFETY: `call` gives sole use of the instance, and the bytes are lent for it.
        self.call(services, Purpose::Other, |call, instance| unsafe {
            restore(call, instance, snapshot.as_ptr(), snapshot.len())
        })
    }

    /// Fails for a module that cannot.
    pub fn rebase(&self, start: &[u8], now: &[u8], services: &mut dyn Services) -> Result<(), Failed> {
        let rebase = self.table().rebase.ok_or(Failed)?;
        // SAFETY: `call` gives sole use of the instance, and the bytes are lent for it.
        self.call(services, Purpose::Other, |call, instance| unsafe {
            rebase(call, instance, start.as_ptr(), start.len(), now.as_ptr(), now.len())
        })
    }

    pub fn waiting(&self, services: &mut dyn Services) -> Result<Waiting, Failed> {
        let Some(waiting) = self.table().waiting else { return Ok(Waiting::Nothing) };
        let (mut what, mut time) = (raw::WAIT_NOTHING, 0.0);
        // SAFETY: `call` gives sole use of the instance, and both places outlive it.
        self.call(services, Purpose::Other, |call, instance| unsafe {
            waiting(call, instance, &mut what, &mut time)
        })?;
        Ok(match what {
            raw::WAIT_INPUT => Waiting::Input,
            raw::WAIT_TIME => Waiting::Time(time),
            raw::WAIT_HOLD => Waiting::Hold,
            _ => Waiting::Nothing,
        })
    }

    /// Frees the module's instance now, whoever still holds this. Later calls fail.
    pub fn destroy(&self) {
        if !self.busy.swap(true, Ordering::Acquire) {
            let owned = self.living.lock().unwrap_or_else(PoisonError::into_inner).take();
            drop(owned);
        }
    }

    pub fn interrupt(&self) {
        let living = self.living.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some(interrupt), Some(owned)) = (self.table().interrupt, &*living) {
            // SAFETY: the lock keeps the instance alive, and this function may overlap any call.
            unsafe { interrupt(owned.object) }
        }
    }
}
