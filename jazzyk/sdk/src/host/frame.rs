//! Builds a `jz_call` from a Rust object.

use std::ops::Range;

use super::import::{Foreign, import};
use crate::raw::{self, Slice};
use crate::{Error, Host, Origin, Value, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Trace,
}

/// The call failed. What the module said of it, if anything, went to [`Services::report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;

/// The host's side of `jz_services`. A service that is out of place in a call keeps its default.
pub trait Services {
    fn report(&mut self, level: Level, error: Error);

    fn chance(&mut self) -> u64 {
        0
    }

    /// `None` after reporting why.
    fn read_file(&mut self, _path: &str, _beside: Origin) -> Option<(&str, Origin)> {
        self.report(Level::Error, Error::new("a module may read files only in `configure` and `prepare`"));
        None
    }

    fn variable(&mut self, _name: &str) -> Variable {
        Variable::Private
    }

    /// Told of each input once, in the order of their indexes.
    fn input(&mut self, _name: &str, _mention: Range<usize>, _fix: &str) {}

    /// Told of each output once, in the order of their indexes.
    fn output(&mut self, _name: &str, _mention: Range<usize>) {}

    fn mark_volatile(&mut self) {}

    fn deliver(&mut self, _input: &[u8]) {}

    fn end_run(&mut self, _why: &str) {}
}

/// Where a query's answers go.
pub struct Sink<'a> {
    /// Gains each answer's values, one answer after another.
    pub values: &'a mut Vec<Value>,
    pub count: usize,
    /// Answers past this count are dropped.
    pub wanted: usize,
}

/// The variables that a formula has named, numbered here so that a handle's counts can be trusted.
#[derive(Default)]
pub(super) struct Names {
    pub inputs: std::collections::BTreeMap<String, usize>,
    pub outputs: std::collections::BTreeMap<String, usize>,
}

pub(super) enum Purpose<'a, 'b> {
    Other,
    Prepare(&'a mut Names),
    /// With the commons, or null.
    Initialize(raw::Object),
    Query {
        sink: &'a mut Sink<'b>,
        outputs: usize,
    },
    Sift {
        kept: &'a mut Vec<u32>,
        guards: usize,
    },
}

#[repr(C)]
struct Frame<'a, 'b> {
    call: raw::Call,
    services: &'a mut dyn Services,
    purpose: Purpose<'a, 'b>,
    failed: bool,
}

/// Runs one call. It fails if it says so, or if it reported an error.
#[inline]
pub(super) fn with_call(
    host: &Host,
    services: &mut dyn Services,
    purpose: Purpose<'_, '_>,
    body: impl FnOnce(*mut raw::Call) -> bool,
) -> Result<(), Failed> {
    let mut frame =
        Frame { call: raw::Call { services: &SERVICES, host: host.0 }, services, purpose, failed: false };
    if body((&raw mut frame).cast()) && !frame.failed { Ok(()) } else { Err(Failed) }
}

static SERVICES: raw::Services = raw::Services {
    size: size_of::<raw::Services>(),
    report,
    read_file,
    variable,
    input,
    output,
    mark_volatile,
    answer,
    chance,
    deliver,
    end_run,
    keep,
    commons,
};

/// # Safety
/// `call` must come from a `with_call` that is under way on this thread.
#[inline]
unsafe fn frame<'a>(call: *mut raw::Call) -> &'a mut Frame<'a, 'a> {
    // SAFETY: the call is the first field of its Frame.
    unsafe { &mut *call.cast() }
}

unsafe extern "C" fn report(call: *mut raw::Call, message: *const raw::Message) {
    // SAFETY: the module passes back our own call, and lends the message.
    let (frame, message, cause, fix) =
        unsafe { (frame(call), &*message, (*message).cause.lossy(), (*message).fix.lossy()) };
    let level = match message.level {
        raw::WARNING => Level::Warning,
        raw::TRACE => Level::Trace,
        _ => Level::Error,
    };
    frame.failed |= level == Level::Error;
    if cause.is_empty() {
        return;
    }
    let mut error = Error::new(cause).within(message.origin);
    if message.end != raw::WHOLE {
        error = error.at(message.start..message.end);
    }
    if !fix.is_empty() {
        error = error.with_fix(fix);
    }
    frame.services.report(level, error);
}

unsafe extern "C" fn read_file(
    call: *mut raw::Call,
    path: raw::Text,
    beside: Origin,
    text: *mut raw::Text,
    origin: *mut Origin,
) -> bool {
    // SAFETY: the module passes back our own call, lends the path, and gives places for the result.
    unsafe {
        let frame = frame(call);
        let Some(file) = frame.services.read_file(&path.lossy(), beside) else {
            frame.failed = true;
            return false;
        };
        (*text, *origin) = (raw::Text::new(file.0), file.1);
    }
    true
}

unsafe extern "C" fn variable(call: *mut raw::Call, name: raw::Text) -> u32 {
    // SAFETY: the module passes back our own call, and lends the name.
    unsafe { frame(call).services.variable(&name.lossy()) as u32 }
}

unsafe extern "C" fn input(
    call: *mut raw::Call,
    name: raw::Text,
    start: usize,
    end: usize,
    fix: raw::Text,
) -> usize {
    // SAFETY: the module passes back our own call, and lends the texts.
    let (frame, name, fix) = unsafe { (frame(call), name.lossy(), fix.lossy()) };
    let Purpose::Prepare(Names { inputs, .. }) = &mut frame.purpose else { return 0 };
    let next = inputs.len();
    *inputs.entry(name.to_string()).or_insert_with(|| {
        frame.services.input(&name, start..end, &fix);
        next
    })
}

unsafe extern "C" fn output(call: *mut raw::Call, name: raw::Text, start: usize, end: usize) -> usize {
    // SAFETY: the module passes back our own call, and lends the name.
    let (frame, name) = unsafe { (frame(call), name.lossy()) };
    let Purpose::Prepare(Names { outputs, .. }) = &mut frame.purpose else { return 0 };
    let next = outputs.len();
    *outputs.entry(name.to_string()).or_insert_with(|| {
        frame.services.output(&name, start..end);
        next
    })
}

unsafe extern "C" fn mark_volatile(call: *mut raw::Call) {
    // SAFETY: the module passes back our own call.
    unsafe { frame(call) }.services.mark_volatile();
}

unsafe extern "C" fn answer(call: *mut raw::Call, values: *const Value) -> bool {
    // SAFETY: the module passes back our own call.
    let frame = unsafe { frame(call) };
    let Purpose::Query { sink, outputs } = &mut frame.purpose else { return false };
    if frame.failed || sink.count >= sink.wanted {
        return false;
    }
    // SAFETY: the module lends a value for each output, or passes null.
    let values = unsafe { Slice { data: values.cast::<Foreign>(), len: *outputs }.items() };
    let outcome = if values.len() == *outputs {
        values.iter().try_for_each(|value| {
            match value.as_integer() {
                Some(number) => sink.values.push(Value::Int(number)),
                // SAFETY: the call's host is live, and the value's pointers are the module's promise.
                None => sink.values.push(unsafe { import(value, 0, (*frame.call.host).max_nesting) }?),
            }
            Ok(())
        })
    } else {
        Err(Error::new("the module gave an answer without its values"))
    };
    if let Err(error) = outcome {
        frame.failed = true;
        frame.services.report(Level::Error, error);
        return false;
    }
    sink.count += 1;
    sink.count < sink.wanted
}

unsafe extern "C" fn keep(call: *mut raw::Call, data: *const u32, len: usize) {
    // SAFETY: the module passes back our own call, and lends the indexes.
    let (frame, indexes) = unsafe { (frame(call), Slice { data, len }.items()) };
    let Purpose::Sift { kept, guards } = &mut frame.purpose else { return };
    for &index in indexes {
        if index as usize >= *guards {
            frame.failed = true;
            return frame
                .services
                .report(Level::Error, Error::new("the module kept a guard that its sieve lacks"));
        }
        kept.push(index);
    }
}

unsafe extern "C" fn commons(call: *mut raw::Call) -> raw::Object {
    // SAFETY: the module passes back our own call.
    match unsafe { frame(call) }.purpose {
        Purpose::Initialize(commons) => commons,
        _ => std::ptr::null_mut(),
    }
}

unsafe extern "C" fn chance(call: *mut raw::Call) -> u64 {
    // SAFETY: the module passes back our own call.
    unsafe { frame(call) }.services.chance()
}

unsafe extern "C" fn deliver(call: *mut raw::Call, data: *const u8, len: usize) {
    // SAFETY: the module passes back our own call, and lends the bytes.
    unsafe { frame(call).services.deliver(Slice { data, len }.items()) }
}

unsafe extern "C" fn end_run(call: *mut raw::Call, why: raw::Text) {
    // SAFETY: the module passes back our own call, and lends the text.
    unsafe { frame(call).services.end_run(&why.lossy()) }
}
