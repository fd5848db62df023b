//! Turns a [`Module`] into the C table. Every function here trusts the host to keep the header's
//! rules, and lets no panic out.

mod commons;

use std::any::Any;
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub(crate) use self::commons::Held;
use crate::raw::{self, Object, Slice};
use crate::{
    Answers, Call, Candidates, Error, Formula, INTERFACE_VERSION, Interrupter, Module, Result, Role, Scope,
    SettingValue, Settings, Sieve, Value, Waiting,
};

/// A module's `jz_module`.
#[repr(transparent)]
pub struct Table(pub(crate) raw::Module);

/// Makes this library a Jazzyk module: `export_module!(MyModule);`
#[macro_export]
macro_rules! export_module {
    ($module:ty) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        pub extern "C" fn jazzyk_module() -> &'static $crate::Table {
            $crate::table::<$module>()
        }
    };
}

/// The table through which a host calls `M`, whether it is linked in or loaded.
pub const fn table<M: Module>() -> &'static Table {
    &const {
        Table(raw::Module {
            version: INTERFACE_VERSION,
            size: size_of::<raw::Module>() as u32,
            type_name: raw::Text::new(M::ABOUT.type_name),
            help: raw::Text::new(M::ABOUT.help),
            flags: if M::ABOUT.is_body { raw::BODY } else { 0 }
                | if M::ABOUT.is_self_contained { raw::SELF_CONTAINED } else { 0 }
                | if M::ABOUT.can_replay { raw::REPLAYS } else { 0 }
                | if M::ABOUT.needs_rounds { raw::ROUNDS } else { 0 },
            queries: Slice::of(M::ABOUT.queries),
            updates: Slice::of(M::ABOUT.updates),
            settings: Slice::of(M::ABOUT.settings),
            configure: Some(configure::<M>),
            free_configuration: Some(free::<M::Configuration>),
            survey: Some(survey::<M>),
            prepare: Some(prepare::<M>),
            free_handle: Some(free::<Prepared<M>>),
            initialize: Some(initialize::<M>),
            receive: Some(receive::<M>),
            cycle: Some(cycle::<M>),
            query: Some(query::<M>),
            update: Some(update::<M>),
            end_step: Some(end_step::<M>),
            waiting: Some(waiting::<M>),
            finalize: Some(finalize::<M>),
            destroy: Some(free::<Instance<M>>),
            interrupt: Some(interrupt::<M>),
            prepare_sieve: Some(prepare_sieve::<M>),
            sift: Some(sift::<M>),
            free_sieve: Some(free::<Sieve<M>>),
            snapshot: if M::ABOUT.has_snapshots { Some(snapshot::<M>) } else { None },
            restore: if M::ABOUT.has_snapshots { Some(restore::<M>) } else { None },
            rebase: if M::ABOUT.can_rebase { Some(rebase::<M>) } else { None },
            inspect: Some(inspect::<M>),
            open_commons: if M::ABOUT.has_commons { Some(commons::open::<M>) } else { None },
            end_round: Some(commons::end_round),
            dismiss: Some(commons::dismiss),
            snapshot_commons: Some(commons::snapshot),
            restore_commons: Some(commons::restore),
            close_commons: Some(commons::close),
            free_commons: Some(free::<Held>),
            draw: Some(draw::<M>),
        })
    }
}

struct Prepared<M: Module> {
    handle: M::Handle,
    inputs: usize,
    outputs: usize,
}

struct Instance<M> {
    /// A cell, because `interrupt` reads the other field while a call holds this one.
    module: UnsafeCell<M>,
    interrupter: Option<Interrupter>,
}

#[inline]
fn guarded(raw: *mut raw::Call, body: impl FnOnce(Call<'_>) -> Result<()>) -> bool {
    let error = match catch_unwind(AssertUnwindSafe(|| body(Call { raw, lent: PhantomData }))) {
        Ok(Ok(())) => return true,
        Ok(Err(error)) => error,
        Err(payload) => panic_error(&*payload),
    };
    Call { raw, lent: PhantomData }.error(error);
    false
}

#[cold]
fn panic_error(payload: &(dyn Any + Send)) -> Error {
    let message = payload.downcast_ref::<&str>().copied();
    let message = message.or(payload.downcast_ref::<String>().map(String::as_str));
    Error::new(format!("the module panicked: {}", message.unwrap_or("no message")))
        .with_fix("this is a fault in the module, not in the agent; tell its author")
}

fn boxed<T>(value: T) -> Object {
    Box::into_raw(Box::new(value)).cast()
}

unsafe extern "C" fn free<T>(object: Object) {
    // SAFETY: the host frees each object once, with the function that matches its type.
    let object = unsafe { Box::from_raw(object.cast::<T>()) };
    // There is no call to report to; the panic hook has printed the message.
    let _ = catch_unwind(AssertUnwindSafe(|| drop(object)));
}

/// # Safety
/// `instance` must come from `initialize::<M>`, with no other call to it under way.
#[inline]
unsafe fn module<'a, M>(instance: Object) -> &'a mut M {
    // SAFETY: the caller's promise.
    unsafe { &mut *(*instance.cast::<Instance<M>>()).module.get() }
}

/// # Safety
/// `formula` must be as the header describes.
unsafe fn read_formula<'a>(formula: *const raw::Formula) -> Formula<'a> {
    const ROLES: [Role; 5] = [Role::Query, Role::Update, Role::OnInitialize, Role::OnCycle, Role::OnFinalize];
    // SAFETY: the caller's promise; the host's texts are UTF-8.
    unsafe {
        let formula = &*formula;
        let role = ROLES[formula.role as usize];
        let listed = formula.listed.items().iter().map(|name| name.trusted());
        Formula {
            text: formula.text.trusted(),
            role,
            operator: formula.operator_name.trusted(),
            origin: formula.origin,
            listed: formula.has_list.then(|| listed.collect()),
        }
    }
}

/// # Safety
/// The arguments must be as the header describes those of `configure`.
pub(crate) unsafe fn configure_with<C>(
    call: *mut raw::Call,
    values: Slice<raw::SettingValue>,
    configuration: *mut Object,
    configure: impl FnOnce(&Settings<'_>, &mut Call<'_>) -> Result<C>,
) -> bool {
    // SAFETY: the caller's promise.
    guarded(call, |mut call| unsafe {
        let settings = values.items().iter().map(|given| {
            let directory = Path::new(given.directory.trusted());
            (
                given.name.trusted(),
                SettingValue { value: given.value.as_ref(), directory, origin: given.origin },
            )
        });
        *configuration = boxed(configure(&Settings(settings.collect()), &mut call)?);
        Ok(())
    })
}

unsafe extern "C" fn configure<M: Module>(
    call: *mut raw::Call,
    data: *const raw::SettingValue,
    len: usize,
    configuration: *mut Object,
) -> bool {
    // SAFETY: the host passes the values, and a place for the result.
    unsafe { configure_with(call, Slice { data, len }, configuration, M::configure) }
}

unsafe extern "C" fn survey<M: Module>(
    call: *mut raw::Call,
    configuration: Object,
    formula: *const raw::Formula,
) -> bool {
    // SAFETY: the configuration is ours, and gets one call at a time.
    guarded(call, |_| unsafe {
        M::survey(&mut *configuration.cast(), &read_formula(formula));
        Ok(())
    })
}

unsafe extern "C" fn prepare<M: Module>(
    call: *mut raw::Call,
    configuration: Object,
    formula: *const raw::Formula,
    prepared: *mut Object,
) -> bool {
    // SAFETY: the configuration is ours, and gets one call at a time.
    guarded(call, |call| unsafe {
        let mut scope = Scope { call, inputs: 0, outputs: 0 };
        let handle = M::prepare(&mut *configuration.cast(), &read_formula(formula), &mut scope)?;
        *prepared = boxed(Prepared::<M> { handle, inputs: scope.inputs, outputs: scope.outputs });
        Ok(())
    })
}

unsafe extern "C" fn prepare_sieve<M: Module>(
    call: *mut raw::Call,
    configuration: Object,
    data: *const Object,
    len: usize,
    sieve: *mut Object,
) -> bool {
    // SAFETY: the configuration is ours and gets one call at a time; the handles are its own.
    guarded(call, |_| unsafe {
        let guards = Slice { data, len }.items().iter().map(|guard| &(*guard.cast::<Prepared<M>>()).handle);
        if let Some(made) = M::sieve(&mut *configuration.cast(), &guards.collect::<Vec<_>>()) {
            *sieve = boxed(made);
        }
        Ok(())
    })
}

unsafe extern "C" fn sift<M: Module>(call: *mut raw::Call, instance: Object, sieve: *const c_void) -> bool {
    // SAFETY: instance and sieve are ours, and the instance gets one call at a time.
    guarded(call, |call| unsafe {
        (*sieve.cast::<Sieve<M>>())(module::<M>(instance), &mut Candidates { call })
    })
}

unsafe extern "C" fn initialize<M: Module>(
    call: *mut raw::Call,
    configuration: *const c_void,
    instance: *mut Object,
) -> bool {
    // SAFETY: the configuration is ours, and gets one call at a time.
    guarded(call, |mut call| unsafe {
        let module = M::initialize(&*configuration.cast(), &mut call)?;
        *instance = boxed(Instance { interrupter: module.interrupter(), module: UnsafeCell::new(module) });
        Ok(())
    })
}

unsafe extern "C" fn receive<M: Module>(call: *mut raw::Call, instance: Object) -> bool {
    // SAFETY: the instance is ours, and gets one call at a time.
    guarded(call, |mut call| unsafe { module::<M>(instance) }.receive(&mut call))
}

unsafe extern "C" fn cycle<M: Module>(
    call: *mut raw::Call,
    instance: Object,
    data: *const u8,
    len: usize,
) -> bool {
    // SAFETY: the instance is ours and gets one call at a time; the input is lent for the call.
    guarded(call, |mut call| unsafe { module::<M>(instance).cycle(Slice { data, len }.items(), &mut call) })
}

unsafe extern "C" fn query<M: Module>(
    call: *mut raw::Call,
    instance: Object,
    prepared: *const c_void,
    arguments: *const &Value,
) -> bool {
    // SAFETY: instance and handle are ours, and the host passes a value for each input.
    guarded(call, |call| unsafe {
        let prepared = &*prepared.cast::<Prepared<M>>();
        let arguments = Slice { data: arguments, len: prepared.inputs }.items();
        module::<M>(instance).query(
            &prepared.handle,
            arguments,
            &mut Answers { call, outputs: prepared.outputs },
        )
    })
}

unsafe extern "C" fn update<M: Module>(
    call: *mut raw::Call,
    instance: Object,
    prepared: *const c_void,
    arguments: *const &Value,
) -> bool {
    // SAFETY: instance and handle are ours, and the host passes a value for each input.
    guarded(call, |mut call| unsafe {
        let prepared = &*prepared.cast::<Prepared<M>>();
        let arguments = Slice { data: arguments, len: prepared.inputs }.items();
        module::<M>(instance).update(&prepared.handle, arguments, &mut call)
    })
}

unsafe extern "C" fn end_step<M: Module>(call: *mut raw::Call, instance: Object) -> bool {
    // SAFETY: the instance is ours, and gets one call at a time.
    guarded(call, |mut call| unsafe { module::<M>(instance) }.end_step(&mut call))
}

unsafe extern "C" fn waiting<M: Module>(
    call: *mut raw::Call,
    instance: Object,
    what: *mut u32,
    time: *mut f64,
) -> bool {
    // SAFETY: the instance is ours and gets one call at a time; the host passes places for the result.
    guarded(call, |mut call| unsafe {
        (*what, *time) = match module::<M>(instance).waiting(&mut call)? {
            Waiting::Nothing => (raw::WAIT_NOTHING, 0.0),
            Waiting::Input => (raw::WAIT_INPUT, 0.0),
            Waiting::Time(time) => (raw::WAIT_TIME, time),
            Waiting::Hold => (raw::WAIT_HOLD, 0.0),
        };
        Ok(())
    })
}

unsafe extern "C" fn finalize<M: Module>(call: *mut raw::Call, instance: Object) -> bool {
    // SAFETY: the instance is ours, and gets one call at a time.
    guarded(call, |mut call| unsafe { module::<M>(instance) }.finalize(&mut call))
}

pub(crate) unsafe extern "C" fn snapshot<M: Module>(call: *mut raw::Call, instance: Object) -> bool {
    guarded(call, |mut call| {
        // SAFETY: the instance is ours, and gets one call at a time.
        unsafe { module::<M>(instance) }.snapshot(&mut call).map(|bytes| call.deliver(&bytes))
    })
}

pub(crate) unsafe extern "C" fn restore<M: Module>(
    call: *mut raw::Call,
    instance: Object,
    data: *const u8,
    len: usize,
) -> bool {
    // SAFETY: the instance is ours and gets one call at a time; the bytes are lent for the call.
    guarded(call, |mut call| unsafe { module::<M>(instance).restore(Slice { data, len }.items(), &mut call) })
}

pub(crate) unsafe extern "C" fn rebase<M: Module>(
    call: *mut raw::Call,
    instance: Object,
    start: *const u8,
    start_len: usize,
    now: *const u8,
    now_len: usize,
) -> bool {
    let (start, now) = (Slice { data: start, len: start_len }, Slice { data: now, len: now_len });
    // SAFETY: the instance is ours and gets one call at a time; the bytes are lent for the call.
    guarded(call, |mut call| unsafe { module::<M>(instance).rebase(start.items(), now.items(), &mut call) })
}

unsafe extern "C" fn inspect<M: Module>(call: *mut raw::Call, instance: Object) -> bool {
    guarded(call, |mut call| {
        // SAFETY: the instance is ours, and gets one call at a time.
        unsafe { module::<M>(instance) }.inspect(&mut call).map(|text| call.deliver(text.as_bytes()))
    })
}

unsafe extern "C" fn draw<M: Module>(call: *mut raw::Call, instance: Object) -> bool {
    guarded(call, |mut call| {
        let mut drawing = crate::Drawing::default();
        // SAFETY: the instance is ours, and gets one call at a time.
        let drawn = unsafe { module::<M>(instance) }.draw(&mut drawing, &mut call);
        drawn.map(|()| call.deliver(drawing.as_bytes()))
    })
}

unsafe extern "C" fn interrupt<M: Module>(instance: Object) {
    // SAFETY: the instance is live, and nothing changes this field after `initialize`.
    if let Some(interrupter) = unsafe { &(*instance.cast::<Instance<M>>()).interrupter } {
        // There is no call to report to; the panic hook has printed the message.
        let _ = catch_unwind(AssertUnwindSafe(interrupter));
    }
}
