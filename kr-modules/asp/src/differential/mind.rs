//! A configuration and its one instance, with no host.

use jazzyk_sdk::Result;

use crate::clauses::{Clauses, Purpose};
use crate::configuration::Configuration;
use crate::limits::Limits;
use crate::program::Method;
use crate::reasoner::Reasoner;
use crate::snapshot::Archivist;
use crate::solver::Mode;
use crate::symbol::Symbol;
use crate::update;

pub const LIMITS: Limits<'static> = Limits::fixed(100, 1_000_000);

pub struct Mind {
    pub reasoner: Reasoner,
    configuration: Configuration,
    archivist: Archivist,
    queries: usize,
}

impl Mind {
    pub fn new(method: Method) -> Mind {
        let configuration = Configuration::default();
        let archivist = Archivist::new(configuration.catalogue.clone());
        Mind { reasoner: Reasoner::new(method, false), configuration, archivist, queries: 0 }
    }

    pub fn prepare(&mut self, text: &str, purpose: Purpose) -> Result<Clauses> {
        Clauses::from_text(text, purpose, &mut self.configuration, LIMITS)
    }

    pub fn update(&mut self, text: &str, purpose: Purpose) -> Result<()> {
        self.update_with(text, &[], purpose)
    }

    /// `inputs` holds the value of `I`.
    pub fn update_with(&mut self, text: &str, inputs: &[Symbol], purpose: Purpose) -> Result<()> {
        let clauses = self.prepare(text, purpose)?;
        let update = if purpose == Purpose::Delete { update::delete } else { update::add };
        update(&mut self.reasoner.store, &clauses, inputs, LIMITS).map(|has_changed| self.note(has_changed))
    }

    pub fn snapshot(&mut self) -> Vec<u8> {
        self.archivist.snapshot(&mut self.reasoner.store)
    }

    pub fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        self.archivist
            .restore(&mut self.reasoner.store, snapshot, LIMITS)
            .map(|has_changed| self.note(has_changed))
    }

    pub fn rebase(&mut self, start: &[u8], now: &[u8]) -> Result<()> {
        self.archivist
            .rebase(&mut self.reasoner.store, start, now, LIMITS)
            .map(|has_changed| self.note(has_changed))
    }

    pub fn inspect(&self) -> String {
        crate::inspect::inspect(&self.reasoner.store, LIMITS).unwrap()
    }

    /// The sure ones, each as its values with commas between.
    pub fn answers(&mut self, text: &str) -> Vec<String> {
        self.ask(text).unwrap()
    }

    pub fn ask(&mut self, text: &str) -> Result<Vec<String>> {
        self.queries += 1;
        let query = super::query(self.queries, text, Mode::Sure);
        let rows = super::ask(&mut self.reasoner, &query, 0, LIMITS)?.unwrap();
        Ok(rows.iter().map(super::shown_row).collect())
    }

    fn note(&mut self, has_changed: bool) {
        if has_changed {
            self.reasoner.note_change();
        }
    }
}
