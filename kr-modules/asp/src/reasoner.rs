//! Brings all that follows from a store up to date when a query needs it.
//!
//! The `program` says which rules go where, the `engine` propagates changes through the stratified
//! part, and the `search` has clingo solve the rest. `answer` then reads the results.

use jazzyk_sdk::{Error, Result};

use crate::answer::{Replies, View};
use crate::limits::Limits;
use crate::program::{Method, Program};
use crate::search::Search;
use crate::store::Store;
use crate::symbol::Map;
use crate::translate::violation;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    /// Nothing has been derived yet.
    Fresh,
    Sound,
    /// A propagation was stopped half way.
    Broken,
}

pub struct Reasoner {
    pub store: Store,
    pub program: Program,
    pub search: Search,
    /// By the query's id. `None` where the engine cannot run it.
    pub views: Map<usize, Option<View>>,
    pub replies: Map<usize, Replies>,
    method: Method,
    condition: Condition,
    /// The store has changed since the last query.
    is_behind: bool,
    is_violated: bool,
}

impl Reasoner {
    pub fn new(method: Method, is_tracing: bool) -> Reasoner {
        Reasoner {
            store: Store::default(),
            program: Program::new(method, is_tracing),
            search: Search::default(),
            views: Map::default(),
            replies: Map::default(),
            method,
            condition: Condition::Fresh,
            is_behind: true,
            is_violated: false,
        }
    }

    pub fn note_change(&mut self) {
        self.is_behind = true;
    }

    /// What the trace has not been told yet.
    pub fn take_remarks(&mut self) -> Vec<Error> {
        self.program.remarks.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Whether there is an answer set.
    #[inline]
    pub fn is_consistent(&mut self, limits: Limits<'_>) -> Result<bool> {
        if self.is_behind {
            self.catch_up(limits)?;
        }
        Ok(!self.is_violated && self.search.is_consistent(&self.store, &self.program, limits)?)
    }

    /// Whether the stratified part alone shows that there is no answer set. The engine must ground nothing.
    pub fn is_refuted_without_search(&mut self, limits: Limits<'_>) -> Result<bool> {
        self.catch_up(limits)?;
        Ok(self.is_violated || self.store.engine.clashes().next().is_some())
    }

    fn catch_up(&mut self, limits: Limits<'_>) -> Result<()> {
        self.replies.clear();
        if self.condition == Condition::Broken || self.store.engine.is_worn_out() {
            self.start_afresh(self.method);
        }
        let was_fresh = self.condition == Condition::Fresh;
        if let Err(error) = self.follow_changes(limits) {
            limits.go_on()?;
            // Old rows beside new ones, or our own grounding, may pass a limit that the program is within.
            if was_fresh && self.program.grounding().is_none() {
                return Err(error);
            }
            self.start_afresh(if self.method == Method::Auto { Method::NoGrounding } else { self.method });
            self.follow_changes(limits)?;
            self.program.method = self.method;
        }
        let engine = &self.store.engine;
        self.is_violated = engine.find(&violation()).is_some_and(|id| !engine.relation(id).live().is_empty());
        self.is_behind = false;
        Ok(())
    }

    fn start_afresh(&mut self, method: Method) {
        self.search.forget(&mut self.store.engine);
        self.views.clear();
        self.store = self.store.clauses_alone();
        self.program = Program::new(method, self.program.remarks.is_some());
        self.condition = Condition::Fresh;
    }

    fn follow_changes(&mut self, limits: Limits<'_>) -> Result<()> {
        self.condition = Condition::Broken;
        if !(self.store.news.rules.is_empty() && self.store.news.constants.is_empty()) {
            let revision = self.program.revise(&mut self.store, limits)?;
            if revision.is_sweeping {
                self.search.forget(&mut self.store.engine);
                for view in std::mem::take(&mut self.views).into_values().flatten() {
                    self.store.engine.uninstall(view.installed, limits)?;
                }
            }
            self.program.complete(revision, &mut self.store, limits)?;
        }
        self.propagate(limits)
    }

    pub fn propagate(&mut self, limits: Limits<'_>) -> Result<()> {
        let was_behind = std::mem::replace(&mut self.is_behind, true);
        self.condition = Condition::Broken;
        self.store.engine.propagate(limits)?;
        if self.store.engine.take_staleness() {
            self.search.forget(&mut self.store.engine);
        }
        (self.condition, self.is_behind) = (Condition::Sound, was_behind);
        Ok(())
    }
}
