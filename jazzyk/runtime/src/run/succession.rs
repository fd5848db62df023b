//! One program takes over from another between two steps, with the same agent's mind and connections.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jazzyk_engine::Declared;
use jazzyk_sdk::Stream;
use jazzyk_syntax::Diagnostic;

use super::calls::Fault;
use super::mind::Bodies;
use super::{Core, Running, Shared};
use crate::control::lock;
use crate::{Edits, Loaded};

/// The index in `modules` of the one that shares this one's instance.
fn twin(module: &Declared, modules: &[Declared]) -> Option<usize> {
    modules.iter().position(|other| Arc::ptr_eq(&other.configuration, &module.configuration))
}

impl Shared {
    /// Gives the program and modules that were there.
    fn exchange(
        &self,
        (loaded, running): (Arc<Loaded>, Vec<Option<Running>>),
    ) -> (Arc<Loaded>, Vec<Option<Running>>) {
        (
            std::mem::replace(&mut lock(&self.loaded), loaded),
            std::mem::replace(&mut lock(&self.running), running),
        )
    }
}

impl Core {
    /// Whatever is wrong with the edit, the run goes on.
    pub(super) fn take_edit(&mut self, edits: &Edits) {
        let (shared, old) = (Arc::clone(&self.shared), Arc::clone(&self.loaded));
        let next = edits.load(&old, &shared.control.console);
        let outcome = next.ok_or(Fault).and_then(|next| self.hand_over(next));
        let step = shared.step.load(Relaxed);
        let news = match outcome {
            Ok(()) => {
                self.warn_of_idle_edits(&old);
                self.may_rest = false;
                format!("jazzyk: the edited program takes over after step {step}")
            }
            Err(Fault) => "jazzyk: the old program runs on".to_owned(),
        };
        shared.control.relay(Stream::Error, &news);
    }

    pub(super) fn warn_of_idle_edits(&self, old: &Loaded) {
        let opening = |module: &Declared, loaded: &Loaded| -> Vec<_> {
            module.on_initialize.iter().map(|call| loaded.source.excerpt(call.formula, usize::MAX)).collect()
        };
        for module in &self.loaded.program.modules {
            let Some(before) = twin(module, &old.program.modules).map(|index| &old.program.modules[index])
            else {
                continue;
            };
            if before.fingerprint != module.fingerprint
                || opening(before, old) != opening(module, &self.loaded)
            {
                let message = format!(
                    "`{}` lives on as it is, so the edit of its settings or of how it starts has no effect",
                    module.name
                );
                let help = "to have it start anew, give it another name";
                self.shared.report(&Diagnostic::warning(module.span, message).with_help(help));
            }
        }
    }

    /// `next` was checked as the successor of this core's program. Where it fails, nothing has changed.
    pub(super) fn hand_over(&mut self, next: Arc<Loaded>) -> Result<(), Fault> {
        let (shared, old) = (Arc::clone(&self.shared), Arc::clone(&self.loaded));
        let (old_modules, new_modules) = (&old.program.modules, &next.program.modules);
        // None of this is the agent's doing, so no tape hears of it, and it is no failure of the run.
        let (mut taps, had_failed) = (self.kept.taps.take(), shared.has_failed.load(Relaxed));
        let outcome = self.mind(Bodies::LeftOut).and_then(|mind| {
            let heirs: Vec<_> = new_modules.iter().map(|module| twin(module, old_modules)).collect();
            let inherited = heirs.iter().map(|heir| lock(&shared.running)[(*heir)?].clone()).collect();
            let before = shared.exchange((Arc::clone(&next), inherited));
            let mut successor = Core::new(&shared, self.worker);
            let mut fresh = (0..heirs.len()).filter(|&index| heirs[index].is_none());
            let started = fresh
                .try_for_each(|index| {
                    successor.initialize(index, mind.knows(&new_modules[index]).then_some(&mind), true)
                })
                .and_then(|()| {
                    successor.take_mind(&mind, |core, index| {
                        heirs[index].is_none() && core.is_saved(index, Bodies::LeftOut)
                    })
                });
            if started.is_err() {
                successor.retire(|index| heirs[index].is_none(), |_| false);
                shared.exchange(before);
                return Err(Fault);
            }
            let after = shared.exchange(before);
            let is_gone = |index: usize| !new_modules.iter().any(|it| it.name == old_modules[index].name);
            self.retire(|index| !heirs.contains(&Some(index)), is_gone);
            shared.exchange(after);
            *self = successor;
            Ok(())
        });
        taps.iter_mut().filter_map(|taps| taps.deck.as_mut()).for_each(|deck| deck.fit(&self.loaded));
        self.kept.taps = taps;
        shared.has_failed.store(had_failed, Relaxed);
        outcome
    }

    /// Finalizes some modules. Only one that `has_last_words` runs its notifications.
    fn retire(&mut self, is_retired: impl Fn(usize) -> bool, has_last_words: impl Fn(usize) -> bool) {
        for index in (0..self.kept.instances.len()).rev().filter(|&index| is_retired(index)) {
            if let Some(running) = &mut lock(&self.shared.running)[index] {
                running.is_ready &= has_last_words(index);
            }
            self.finalize_one(index);
        }
    }
}
