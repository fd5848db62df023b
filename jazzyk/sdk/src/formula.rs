//! A formula as `prepare` sees it, and the variables at its place.

use std::ops::Range;

use crate::{Call, Origin, raw};

/// A notification is an update by the module's first update operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Query,
    Update,
    OnInitialize,
    OnCycle,
    OnFinalize,
}

#[derive(Clone, Debug)]
pub struct Formula<'a> {
    /// Untrimmed: ranges in errors count its bytes.
    pub text: &'a str,
    pub role: Role,
    /// As the module's `About` spells it.
    pub operator: &'a str,
    /// Lets a later call's error point into this formula.
    pub origin: Origin,
    /// The call's list of variables, if it has one. [`Scope::variable`] heeds it.
    pub listed: Option<Vec<&'a str>>,
}

/// What a name is at a formula's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// No Jazzyk variable: it does not start with a capital, or the call's list leaves it out.
    Private,
    Free,
    Bound,
}

/// A call to `prepare`, which learns the formula's inputs and outputs.
pub struct Scope<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
}

impl Scope<'_> {
    pub fn variable(&self, name: &str) -> Variable {
        // SAFETY: the call is live, and the name is lent for it.
        match unsafe { (self.call.services().variable)(self.call.raw, raw::Text::new(name)) } {
            1 => Variable::Free,
            2 => Variable::Bound,
            _ => Variable::Private,
        }
    }

    /// The formula needs the value of `name`. Returns its index in a call's arguments: inputs count
    /// from 0 in order of first mention. Where it is not bound, the host reports so and `check` fails.
    pub fn input(&mut self, name: &str, mention: Range<usize>) -> usize {
        self.input_with_fix(name, mention, "")
    }

    /// As [`Scope::input`], with advice for the case that `name` is not bound.
    pub fn input_with_fix(&mut self, name: &str, mention: Range<usize>, fix: &str) -> usize {
        let (name, fix) = (raw::Text::new(name), raw::Text::new(fix));
        // SAFETY: the call is live, and the texts are lent for it.
        let index = unsafe { (self.services().input)(self.call.raw, name, mention.start, mention.end, fix) };
        self.inputs = self.inputs.max(index + 1);
        index
    }

    /// Each answer binds the free variable `name`. Returns its index in an answer: outputs count from
    /// 0 in order of first mention.
    pub fn output(&mut self, name: &str, mention: Range<usize>) -> usize {
        let name = raw::Text::new(name);
        // SAFETY: the call is live, and the name is lent for it.
        let index = unsafe { (self.services().output)(self.call.raw, name, mention.start, mention.end) };
        self.outputs = self.outputs.max(index + 1);
        index
    }

    /// The query reads the time or chance. An agent with such a query never rests.
    pub fn mark_volatile(&mut self) {
        // SAFETY: the call is live.
        unsafe { (self.services().mark_volatile)(self.call.raw) }
    }
}
