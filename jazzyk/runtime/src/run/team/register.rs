//! How each member has fared, for checkpoints and for the team's last words.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jazzyk_sdk::Value;
use jazzyk_syntax::{Diagnostic, Place, Source};

use super::Stage;
use super::board::Status;
use super::desk::Desk;
use super::mind::Standing;
use super::pool::Departure;
use crate::control::lock;
use crate::run::Ending;

const MOST_NAMED: usize = 20;

pub(super) struct Register {
    /// By the member's number.
    pub standings: Vec<Standing>,
    /// Of a checkpoint's agents that the roster no longer has, in case they return.
    orphans: Vec<(Value, Standing)>,
    failed: BTreeSet<usize>,
    voice: Arc<Desk>,
}

fn listed<'a>(names: impl ExactSizeIterator<Item = &'a Value>) -> String {
    let left = names.len().saturating_sub(MOST_NAMED);
    let named: Vec<_> = names.take(MOST_NAMED).map(Value::to_string).collect();
    named.join(", ") + &if left > 0 { format!(" and {left} more") } else { String::new() }
}

impl Register {
    pub fn new(stage: &Stage) -> Register {
        let (standings, voice) =
            (vec![Standing::default(); stage.dealt.len()], Desk::new(&stage.outlet, None));
        Register { standings, orphans: Vec::new(), failed: BTreeSet::new(), voice }
    }

    pub fn remark(&self, text: &str) {
        self.voice.remark(text);
    }

    /// Takes over a checkpoint's members, by their names.
    pub fn resume(&mut self, stage: &Stage, members: Vec<(Value, Standing)>) {
        let numbers: HashMap<_, usize> =
            stage.cast.members.iter().map(|member| &member.name).zip(0..).collect();
        for (name, standing) in members {
            let Some(&number) = numbers.get(&name) else {
                self.orphans.push((name, standing));
                continue;
            };
            let mut state = stage.pool.lock();
            state.board.slots[number].restarts = standing.restarts;
            match (&standing.mind, standing.exit) {
                (_, Some(_)) => state.board.set(number, Status::Ended),
                (Some(mind), None) => {
                    _ = lock(&stage.resumed).insert(number, (mind.clone(), standing.is_due))
                }
                (None, None) => {}
            }
            self.standings[number] = standing;
        }
        if !self.orphans.is_empty() {
            let names = listed(self.orphans.iter().map(|(name, _)| name));
            let warning = Diagnostic::warning(
                Place::Nowhere,
                format!("the checkpoint has agents that the team lacks: {names}"),
            );
            let warning = warning.with_help("they are kept in later checkpoints, in case they return");
            stage.control.console.report(&Source::default(), &warning);
        }
    }

    pub fn note(&mut self, stage: &Stage, departure: Departure) {
        let Departure { number, ending, mind, has_failed, is_for_good } = departure;
        let (name, standing) = (&stage.cast.members[number].name, &mut self.standings[number]);
        self.failed.extend(has_failed.then_some(number));
        standing.is_due = true;
        match ending {
            Ending::Exit(status) => (standing.exit, standing.mind) = (Some(status), None),
            Ending::Ended { .. } => {
                (standing.exit, standing.mind) = (Some(0), None);
                if !stage.outlet.is_repeated(0, &ending.to_string()) {
                    self.remark(&format!("{name}: {ending}"));
                }
            }
            Ending::Failed if !is_for_good => {
                standing.mind = None;
                if !stage.outlet.is_repeated(0, "an agent starts again") {
                    self.remark(&format!("{name} starts again"));
                }
            }
            _ => standing.mind = mind.map(|mind| *mind).or(standing.mind.take()),
        }
    }

    pub fn members(&self, stage: &Stage) -> Vec<(Value, Standing)> {
        let names = stage.cast.members.iter().map(|member| member.name.clone());
        names.zip(self.standings.iter().cloned()).chain(self.orphans.iter().cloned()).collect()
    }

    /// How the team has ended, unless its members have nothing to say of that.
    pub fn verdict(&self, stage: &Stage) -> Option<Ending> {
        let name = |number: &usize| &stage.cast.members[*number].name;
        if !self.failed.is_empty() {
            let (failed, all) = (self.failed.len(), stage.dealt.iter().flatten().count());
            self.remark(&format!(
                "{failed} of {all} agents had an error: {}",
                listed(self.failed.iter().map(name))
            ));
            return Some(Ending::Failed);
        }
        let mut exits = self.standings.iter().enumerate().filter_map(|(number, it)| Some((number, it.exit?)));
        let (number, status) = exits.find(|(_, status)| *status != 0)?;
        self.remark(&format!("{} exited with status {status}", name(&number)));
        Some(Ending::Exit(status))
    }
}
