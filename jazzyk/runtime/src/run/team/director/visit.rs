//! What a tool that watches the team may do between two rounds.

use super::chores::with_life;
use super::{Director, Spell};
use crate::control::lock;
use crate::load::load_again;
use crate::run::team::life::Life;
use crate::run::team::pool::Caller;
use crate::{LoadOptions, Registry};

pub(in crate::run::team) struct Visit<'a> {
    pub(super) director: &'a mut Director,
    pub(super) spell: Spell<'a>,
}

impl Visit<'_> {
    /// `None` for a member that is not alive.
    pub fn life<T>(&self, number: usize, work: impl FnOnce(&mut Life) -> T) -> Option<T> {
        with_life(self.spell, number, work)
    }

    /// Loads a program again with the drafts in `options`. Returns whether it took over.
    pub fn edit(&mut self, program: usize, options: &LoadOptions, registry: &Registry) -> bool {
        let stage = self.spell.stage;
        self.spell.call_for(Caller::Nobody);
        let old = lock(&stage.programs)[program].clone();
        let options = LoadOptions { drafts: options.drafts.clone(), ..old.options.clone() };
        let (input, console) = (&stage.cast.programs[program].0, &stage.control.console);
        let next = load_again(input, &options, registry, console, Some(&old)).0;
        self.director.hand_out(self.spell, program, next.map(Into::into))
    }
}
