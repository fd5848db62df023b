//! The host as a module sees it.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::export::Held;
use crate::{Commons, Error, Origin, Result, Scope, Value, raw};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// The agent's host. A clone may be kept, and used from any thread.
#[repr(transparent)]
pub struct Host(pub(crate) *const raw::Host);

// SAFETY: the header lets any thread call the host's functions.
unsafe impl Send for Host {}
// SAFETY: as above.
unsafe impl Sync for Host {}

impl Host {
    #[inline]
    fn table(&self) -> &raw::Host {
        // SAFETY: a Host is either retained, or borrowed from a call under way.
        unsafe { &*self.0 }
    }

    /// Writes `line` and a line end.
    pub fn print(&self, stream: Stream, line: &str) {
        // SAFETY: the host is live, and the text is lent for the call.
        unsafe { (self.table().print)(self.0, stream as u32, raw::Text::new(line)) }
    }

    /// Asks for a step, because input has arrived.
    pub fn wake(&self) {
        // SAFETY: the host is live.
        unsafe { (self.table().wake)(self.0) }
    }

    /// Seconds that the run has lasted, fixed for the length of a step. A resumed run counts on.
    pub fn now(&self) -> f64 {
        // SAFETY: the host is live.
        unsafe { (self.table().now)(self.0) }
    }

    /// Whether the call under way should give up with [`Error::interrupted`]. It costs a few nanoseconds.
    #[inline]
    pub fn interrupted(&self) -> bool {
        // SAFETY: the host is live.
        unsafe { (self.table().interrupted)(self.0) }
    }

    /// How deep a value may nest (`--max-nesting`). Calls have 16 KiB of stack for each level.
    pub fn max_nesting(&self) -> usize {
        self.table().max_nesting
    }

    /// Whether anyone reads [`Call::trace`].
    pub fn is_tracing(&self) -> bool {
        self.table().tracing
    }

    /// Whether the run is a replay: see [`About::replays`](crate::About::replays).
    pub fn is_replaying(&self) -> bool {
        self.table().replaying
    }

    /// The agent's name, a term such as `node(3)`. An agent that runs alone is `agent`.
    pub fn name(&self) -> &Value {
        // SAFETY: the name lasts as long as the host.
        unsafe { &*self.table().name }
    }

    /// The agent's index in [`Team::members`](crate::Team::members).
    pub fn number(&self) -> usize {
        self.table().number
    }
}

impl Clone for Host {
    fn clone(&self) -> Host {
        // SAFETY: the host is live, and `drop` releases what this retains.
        unsafe { (self.table().retain)(self.0) };
        Host(self.0)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: every owned Host holds one reference.
        unsafe { (self.table().release)(self.0) }
    }
}

/// The call under way.
pub struct Call<'a> {
    pub(crate) raw: *mut raw::Call,
    pub(crate) lent: PhantomData<&'a mut raw::Call>,
}

impl Call<'_> {
    #[inline]
    pub(crate) fn services(&self) -> &'static raw::Services {
        // SAFETY: the host keeps the call alive until the module returns.
        unsafe { (*self.raw).services }
    }

    #[inline]
    pub fn host(&self) -> &Host {
        // SAFETY: the call is live, and Host is a transparent wrapper of this field.
        unsafe { &*(&raw const (*self.raw).host).cast::<Host>() }
    }

    /// Reports one of several errors. The call fails even if it returns `Ok`.
    pub fn error(&mut self, error: Error) {
        self.report(raw::ERROR, &error);
    }

    pub fn warn(&mut self, warning: Error) {
        self.report(raw::WARNING, &warning);
    }

    /// Adds a line to `--trace`.
    pub fn trace(&mut self, remark: Error) {
        self.report(raw::TRACE, &remark);
    }

    fn report(&mut self, level: u32, error: &Error) {
        let range = error.range().unwrap_or(0..raw::WHOLE);
        let message = raw::Message {
            level,
            origin: error.origin(),
            start: range.start,
            end: range.end,
            cause: raw::Text::new(error.cause()),
            fix: raw::Text::new(error.fix().unwrap_or_default()),
        };
        // SAFETY: the call is live, and the message is lent for it.
        unsafe { (self.services().report)(self.raw, &message) }
    }

    /// Reads a text file, in any encoding and with any line ends that a program may have. `path` is
    /// relative to the file that holds `beside`. Only in `configure` and `prepare`.
    pub fn read_file(&mut self, path: &str, beside: Origin) -> Result<(String, Origin)> {
        let (mut text, mut origin) = (raw::Text::new(""), Origin::HERE);
        // SAFETY: the call is live; the host's text is UTF-8 and is copied before the call ends.
        unsafe {
            if (self.services().read_file)(self.raw, raw::Text::new(path), beside, &mut text, &mut origin) {
                Ok((text.trusted().to_owned(), origin))
            } else {
                Err(Error::reported())
            }
        }
    }

    /// A seed for [`Random`](crate::Random). In a query it is the same for the same step, place and
    /// bindings; elsewhere it is new each time.
    pub fn chance(&mut self) -> u64 {
        // SAFETY: the call is live.
        unsafe { (self.services().chance)(self.raw) }
    }

    /// In `receive`: appends to this step's input.
    pub fn deliver(&mut self, input: &[u8]) {
        // SAFETY: the call is live, and the bytes are lent for it.
        unsafe { (self.services().deliver)(self.raw, input.as_ptr(), input.len()) }
    }

    /// In `initialize`: what [`Module::open_commons`](crate::Module::open_commons) made for this agent's
    /// team. `None` in a replay, where each agent has only its recorded input.
    pub fn commons<T: Commons>(&self) -> Option<Arc<T>> {
        // SAFETY: the call is live, and the host hands a module only what its own table has made.
        let held = unsafe { (self.services().commons)(self.raw).cast::<Held>().as_ref() }?;
        (Arc::clone(held) as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// Ends the run, with status 0, when this step has ended.
    pub fn end_run(&mut self, why: &str) {
        // SAFETY: the call is live, and the text is lent for it.
        unsafe { (self.services().end_run)(self.raw, raw::Text::new(why)) }
    }
}

/// A call to `query`, which takes the answers.
pub struct Answers<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) outputs: usize,
}

impl Answers<'_> {
    /// Gives one answer, and returns whether the host wants more. A true query that binds nothing
    /// gives `&[]`.
    ///
    /// # Panics
    /// Unless there is one value for each output of the formula.
    #[inline]
    pub fn give(&mut self, values: &[Value]) -> bool {
        assert_eq!(values.len(), self.outputs, "an answer needs one value for each output");
        // SAFETY: the call is live, and the host reads as many values as there are outputs.
        unsafe { (self.call.services().answer)(self.call.raw, values.as_ptr()) }
    }
}

/// A call to a [`Sieve`](crate::Sieve), which takes the guards that are worth asking.
pub struct Candidates<'a> {
    pub(crate) call: Call<'a>,
}

impl Candidates<'_> {
    /// These guards, by their index in the sieve, may have an answer. Keep each once, in any order.
    #[inline]
    pub fn keep(&mut self, guards: &[u32]) {
        // SAFETY: the call is live, and the indexes are lent for it.
        unsafe { (self.call.services().keep)(self.call.raw, guards.as_ptr(), guards.len()) }
    }
}

macro_rules! kinds_of_call {
    ($($kind:ident),*) => {$(
        impl<'a> Deref for $kind<'a> {
            type Target = Call<'a>;

            #[inline]
            fn deref(&self) -> &Call<'a> {
                &self.call
            }
        }

        impl DerefMut for $kind<'_> {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.call
            }
        }
    )*};
}

kinds_of_call!(Answers, Candidates, Scope);
