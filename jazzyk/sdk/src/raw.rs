//! `jazzyk.h` in Rust, name for name. The header documents each field.

use std::ffi::c_void;

use crate::{Member, Operator, Origin, Setting, Value};

pub const ERROR: u32 = 0;
pub const WARNING: u32 = 1;
pub const TRACE: u32 = 2;
pub const WHOLE: usize = usize::MAX;
pub const BODY: u32 = 1;
pub const SELF_CONTAINED: u32 = 2;
pub const REPLAYS: u32 = 4;
pub const ROUNDS: u32 = 8;
pub const WAIT_NOTHING: u32 = 0;
pub const WAIT_INPUT: u32 = 1;
pub const WAIT_TIME: u32 = 2;
pub const WAIT_HOLD: u32 = 3;

/// A C pointer and count.
#[repr(C)]
pub struct Slice<T> {
    pub data: *const T,
    pub len: usize,
}

pub type Text = Slice<u8>;

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<T> {}

impl<T> Slice<T> {
    pub const fn of(items: &[T]) -> Self {
        Slice { data: items.as_ptr(), len: items.len() }
    }

    /// # Safety
    /// `data` must be null, or point to `len` items that stay unchanged for `'a`.
    #[inline]
    pub unsafe fn items<'a>(self) -> &'a [T] {
        // SAFETY: the caller's promise.
        if self.data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.len) } }
    }
}

impl Text {
    pub const fn new(text: &str) -> Text {
        Slice::of(text.as_bytes())
    }

    /// # Safety
    /// As for `items`, and the bytes must be UTF-8, as the host's always are.
    pub unsafe fn trusted<'a>(self) -> &'a str {
        // SAFETY: the caller's promise.
        unsafe { std::str::from_utf8_unchecked(self.items()) }
    }

    /// # Safety
    /// As for `items`.
    pub unsafe fn lossy<'a>(self) -> std::borrow::Cow<'a, str> {
        // SAFETY: the caller's promise.
        String::from_utf8_lossy(unsafe { self.items() })
    }
}

#[repr(C)]
pub struct Host {
    pub size: usize,
    pub max_nesting: usize,
    pub tracing: bool,
    pub replaying: bool,
    pub retain: unsafe extern "C" fn(*const Host),
    pub release: unsafe extern "C" fn(*const Host),
    pub print: unsafe extern "C" fn(*const Host, u32, Text),
    pub wake: unsafe extern "C" fn(*const Host),
    pub now: unsafe extern "C" fn(*const Host) -> f64,
    pub interrupted: unsafe extern "C" fn(*const Host) -> bool,
    pub name: *const Value,
    pub number: usize,
}

#[repr(C)]
pub struct Team<'a> {
    pub size: usize,
    pub name: Text,
    pub members: Slice<Member<'a>>,
    pub in_rounds: bool,
}

#[repr(C)]
pub struct Message {
    pub level: u32,
    pub origin: Origin,
    pub start: usize,
    pub end: usize,
    pub cause: Text,
    pub fix: Text,
}

#[repr(C)]
pub struct Services {
    pub size: usize,
    pub report: unsafe extern "C" fn(*mut Call, *const Message),
    pub read_file: unsafe extern "C" fn(*mut Call, Text, Origin, *mut Text, *mut Origin) -> bool,
    pub variable: unsafe extern "C" fn(*mut Call, Text) -> u32,
    pub input: unsafe extern "C" fn(*mut Call, Text, usize, usize, Text) -> usize,
    pub output: unsafe extern "C" fn(*mut Call, Text, usize, usize) -> usize,
    pub mark_volatile: unsafe extern "C" fn(*mut Call),
    pub answer: unsafe extern "C" fn(*mut Call, *const Value) -> bool,
    pub chance: unsafe extern "C" fn(*mut Call) -> u64,
    pub deliver: unsafe extern "C" fn(*mut Call, *const u8, usize),
    pub end_run: unsafe extern "C" fn(*mut Call, Text),
    pub keep: unsafe extern "C" fn(*mut Call, *const u32, usize),
    pub commons: unsafe extern "C" fn(*mut Call) -> Object,
}

#[repr(C)]
pub struct Call {
    pub services: &'static Services,
    pub host: *const Host,
}

#[repr(C)]
pub struct SettingValue {
    pub name: Text,
    pub value: *const Value,
    pub directory: Text,
    pub origin: Origin,
}

#[repr(C)]
pub struct Formula {
    pub text: Text,
    pub role: u32,
    pub origin: Origin,
    pub operator_index: usize,
    pub operator_name: Text,
    pub has_list: bool,
    pub listed: Slice<Text>,
}

pub type Object = *mut c_void;
pub type Free = unsafe extern "C" fn(Object);
pub type Event = unsafe extern "C" fn(*mut Call, Object) -> bool;
pub type Feed = unsafe extern "C" fn(*mut Call, Object, *const u8, usize) -> bool;
pub type Operation = unsafe extern "C" fn(*mut Call, Object, *const c_void, *const &Value) -> bool;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Module {
    pub version: u32,
    pub size: u32,
    pub type_name: Text,
    pub help: Text,
    pub flags: u32,
    pub queries: Slice<Operator>,
    pub updates: Slice<Operator>,
    pub settings: Slice<Setting>,
    pub configure: Option<unsafe extern "C" fn(*mut Call, *const SettingValue, usize, *mut Object) -> bool>,
    pub free_configuration: Option<Free>,
    pub survey: Option<unsafe extern "C" fn(*mut Call, Object, *const Formula) -> bool>,
    pub prepare: Option<unsafe extern "C" fn(*mut Call, Object, *const Formula, *mut Object) -> bool>,
    pub free_handle: Option<Free>,
    pub initialize: Option<unsafe extern "C" fn(*mut Call, *const c_void, *mut Object) -> bool>,
    pub receive: Option<Event>,
    pub cycle: Option<Feed>,
    pub query: Option<Operation>,
    pub update: Option<Operation>,
    pub end_step: Option<Event>,
    pub waiting: Option<unsafe extern "C" fn(*mut Call, Object, *mut u32, *mut f64) -> bool>,
    pub finalize: Option<Event>,
    pub destroy: Option<Free>,
    pub interrupt: Option<Free>,
    pub prepare_sieve:
        Option<unsafe extern "C" fn(*mut Call, Object, *const Object, usize, *mut Object) -> bool>,
    pub sift: Option<unsafe extern "C" fn(*mut Call, Object, *const c_void) -> bool>,
    pub free_sieve: Option<Free>,
    pub snapshot: Option<Event>,
    pub restore: Option<Feed>,
    pub rebase: Option<unsafe extern "C" fn(*mut Call, Object, *const u8, usize, *const u8, usize) -> bool>,
    pub inspect: Option<Event>,
    pub open_commons:
        Option<unsafe extern "C" fn(*mut Call, *const c_void, *const Team<'_>, *mut Object) -> bool>,
    pub end_round: Option<Event>,
    pub dismiss: Option<unsafe extern "C" fn(*mut Call, Object, usize) -> bool>,
    pub snapshot_commons: Option<Event>,
    pub restore_commons: Option<Feed>,
    pub close_commons: Option<Event>,
    pub free_commons: Option<Free>,
    pub draw: Option<Event>,
}

// SAFETY: a table points only to data that never changes.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}
