//! Builds a `jz_host` from a Rust object.

use std::sync::Arc;

use crate::{Host, Stream, Value, raw};

/// Of an agent that is in no team.
pub const LONE_NAME: &str = "agent";

/// What [`Host`] offers, from the host's side.
pub trait Agent: Send + Sync + 'static {
    fn print(&self, stream: Stream, line: &str);
    fn wake(&self);
    fn now(&self) -> f64;
    fn interrupted(&self) -> bool;

    fn is_replaying(&self) -> bool {
        false
    }

    /// Its name and number.
    fn identity(&self) -> (Value, usize) {
        (Value::symbol(LONE_NAME), 0)
    }
}

#[repr(C)]
struct Link<A> {
    table: raw::Host,
    agent: Arc<A>,
    /// The table points to it.
    _name: Arc<Value>,
}

pub fn link<A: Agent>(agent: Arc<A>, max_nesting: usize, tracing: bool) -> Host {
    let (name, number) = agent.identity();
    let name = Arc::new(name);
    let table = raw::Host {
        size: size_of::<raw::Host>(),
        max_nesting,
        tracing,
        replaying: agent.is_replaying(),
        retain: retain::<A>,
        release: release::<A>,
        print: print::<A>,
        wake: wake::<A>,
        now: now::<A>,
        interrupted: interrupted::<A>,
        name: Arc::as_ptr(&name),
        number,
    };
    Host(Arc::into_raw(Arc::new(Link { table, agent, _name: name })).cast())
}

/// # Safety
/// `host` must come from `link::<A>` and still be retained.
unsafe fn agent<'a, A>(host: *const raw::Host) -> &'a A {
    // SAFETY: the table is the first field of its Link.
    unsafe { &(*host.cast::<Link<A>>()).agent }
}

unsafe extern "C" fn retain<A>(host: *const raw::Host) {
    // SAFETY: the pointer came from `Arc::into_raw`, and the caller holds a reference.
    unsafe { Arc::increment_strong_count(host.cast::<Link<A>>()) }
}

unsafe extern "C" fn release<A>(host: *const raw::Host) {
    // SAFETY: the pointer came from `Arc::into_raw`, and the caller gives up its reference.
    unsafe { Arc::decrement_strong_count(host.cast::<Link<A>>()) }
}

unsafe extern "C" fn print<A: Agent>(host: *const raw::Host, stream: u32, line: raw::Text) {
    let stream = if stream == Stream::Output as u32 { Stream::Output } else { Stream::Error };
    // SAFETY: the module passes back our own host, and lends the text.
    unsafe { agent::<A>(host).print(stream, &line.lossy()) }
}

unsafe extern "C" fn wake<A: Agent>(host: *const raw::Host) {
    // SAFETY: the module passes back our own host.
    unsafe { agent::<A>(host) }.wake();
}

unsafe extern "C" fn now<A: Agent>(host: *const raw::Host) -> f64 {
    // SAFETY: the module passes back our own host.
    unsafe { agent::<A>(host) }.now()
}

unsafe extern "C" fn interrupted<A: Agent>(host: *const raw::Host) -> bool {
    // SAFETY: the module passes back our own host.
    unsafe { agent::<A>(host) }.interrupted()
}
