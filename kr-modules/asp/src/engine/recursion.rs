//! Settles a recursive stratum, one row at a time.
//!
//! A count cannot tell a real derivation from a circular one, so rows have ranks: each that holds, and is
//! not in doubt, has a derivation from rows of lower rank. A row that loses a derivation is in doubt. It
//! stays, at no cost to what follows from it, if a search backwards finds it another. Otherwise it goes,
//! and comes back with a new rank if any derivation is left once all doubts are settled.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use jazzyk_sdk::Result;
use smallvec::SmallVec;

use super::Engine;
use super::propagate::Firing;
use super::rule::Entry;
use super::watchers::Watcher;
use crate::join::{Sight, Surroundings};
use crate::limits::Limits;
use crate::relation::{DOUBTED, FACT, NEW, RelationId, Row, RowId};
use crate::symbol::Set;

type Place = (RelationId, RowId);
/// The rows of its own stratum that one derivation rests on.
type Premises = SmallVec<[Place; 2]>;

/// Room between ranks, for the rows that a search moves down.
const RANK_STEP: u64 = 1 << 20;
/// So many new rows come in before doubts are settled, since they may be the way round what was lost.
const HEAD_START: usize = 256;

struct Stratum<'a> {
    component: RelationId,
    around: Surroundings<'a>,
    doubted: BinaryHeap<Reverse<(u64, Place)>>,
    /// Rows that do not hold, and may have a derivation.
    coming: VecDeque<Place>,
    /// Rows that a search has given up on. No later one tries them again.
    hopeless: Set<Place>,
    watchers: Vec<Watcher>,
}

/// A row on the path of a search, and the derivations that are left to try, the most promising last.
struct Attempt {
    place: Place,
    derivations: Vec<Premises>,
}

impl Engine {
    /// Whether ranks are about to run out, so that all must be derived anew.
    pub fn is_worn_out(&self) -> bool {
        self.last_rank > u64::MAX / 2
    }

    fn state(&mut self, (id, row): Place) -> &mut Row {
        self.tables.relations[id as usize].row_mut(row)
    }

    /// For a relation that has just become part of a cycle, whose ranks mean nothing yet.
    pub(super) fn doubt_all(&mut self, id: RelationId) {
        for row in self.relation(id).with(NEW).collect::<Vec<_>>() {
            self.rank_last((id, row));
            self.state((id, row)).set(DOUBTED, true);
            self.tables.touch(id, row);
        }
    }

    fn rank_last(&mut self, place: Place) {
        self.last_rank += RANK_STEP;
        self.state(place).rank = self.last_rank;
    }

    /// The changes of lower strata have been counted in the touched rows of `members`.
    pub(super) fn settle_recursion(&mut self, members: &[RelationId], limits: Limits<'_>) -> Result<()> {
        let mut stratum = Stratum {
            component: self.graph.vertex(members[0]).component,
            around: Surroundings { limits, query: None },
            doubted: BinaryHeap::new(),
            coming: VecDeque::new(),
            hopeless: Set::default(),
            watchers: Vec::new(),
        };
        for &id in members {
            for &row in &self.tables.tables[id as usize].touched {
                let state = self.tables.relations[id as usize].row(row);
                if !state.is(NEW) {
                    stratum.coming.push_back((id, row));
                } else if state.is(DOUBTED) {
                    stratum.doubted.push(Reverse((state.rank, (id, row))));
                }
            }
        }
        self.bring_in(HEAD_START, &mut stratum)?;
        while let Some(Reverse((_, place))) = stratum.doubted.pop() {
            limits.go_on()?;
            let state = *self.state(place);
            if state.is(DOUBTED)
                && state.is(NEW)
                && (state.derivations == 0 || !self.rescue(place, &mut stratum)?)
            {
                self.spread(place, false, &mut stratum)?;
                self.state(place).set(NEW, false);
                stratum.coming.push_back(place);
            }
        }
        self.bring_in(usize::MAX, &mut stratum)
    }

    fn bring_in(&mut self, most: usize, stratum: &mut Stratum<'_>) -> Result<()> {
        for _ in 0..most {
            let Some(place) = stratum.coming.pop_front() else { break };
            stratum.around.limits.go_on()?;
            let state = self.state(place);
            if !state.is(NEW) && state.derivations > 0 {
                state.set(NEW, true);
                state.set(DOUBTED, false);
                self.rank_last(place);
                self.spread(place, true, stratum)?;
            }
        }
        Ok(())
    }

    /// Counts the instances within the stratum that use this row, which holds meanwhile.
    fn spread(&mut self, (id, row): Place, is_gained: bool, stratum: &mut Stratum<'_>) -> Result<()> {
        let Stratum { component, around, doubted, coming, watchers, .. } = stratum;
        let rank = self.state((id, row)).rank;
        self.tables.tables[id as usize].readers.all(self.relation(id).cells(row), watchers);
        for &(rule, goal) in &*watchers {
            let (rule, goal) = (&mut self.rules[rule], goal as usize);
            let head = rule.head;
            if self.graph.vertex(head).component != *component {
                continue;
            }
            let (planned, horn) = rule.planned(Entry::Goal(goal), &mut self.tables.relations);
            if !self.join.start(&planned.plan, self.tables.relations[id as usize].cells(row), around) {
                continue;
            }
            let sight = Sight { pivot: goal, hidden: (id, row), ..Sight::NOW };
            let firing = Firing { planned, head: (head, &horn.head), sight, is_gained };
            firing.run(&mut self.join, &mut self.tables, around, |row, state| {
                if is_gained && state.derivations == 1 && !state.is(NEW) {
                    coming.push_back((head, row));
                } else if !is_gained && state.rank > rank && state.is(NEW) && !state.is(DOUBTED) {
                    state.set(DOUBTED, true);
                    doubted.push(Reverse((state.rank, (head, row))));
                }
            })?;
        }
        Ok(())
    }

    /// Looks for a derivation that does not rest on the row itself: near it first, then ever further off.
    fn rescue(&mut self, place: Place, stratum: &mut Stratum<'_>) -> Result<bool> {
        let mut depth = 4;
        loop {
            let known = stratum.hopeless.len();
            match self.prove(place, depth, stratum)? {
                Some(is_proved) => return Ok(is_proved),
                None => stratum.hopeless.truncate(known),
            }
            depth *= 8;
        }
    }

    /// Proves the row from rows of lower rank, and moves those on the way below it. `None`: a deeper
    /// search might.
    fn prove(&mut self, root: Place, depth: usize, stratum: &mut Stratum<'_>) -> Result<Option<bool>> {
        let bound = self.state(root).rank;
        let mut path = vec![self.attempt(root, bound, stratum)?];
        let mut is_complete = true;
        while let Some(attempt) = path.last_mut() {
            let Some(premises) = attempt.derivations.last() else {
                path.pop();
                continue;
            };
            let rank = |&(id, row): &Place| self.relation(id).row(row).rank;
            if let Some(&unproved) = premises.iter().find(|premise| rank(premise) >= bound) {
                if stratum.hopeless.contains(&unproved) {
                    attempt.derivations.pop();
                } else if path.len() < depth {
                    path.push(self.attempt(unproved, bound, stratum)?);
                } else {
                    is_complete = false;
                    path[depth - 1].derivations.pop();
                }
                continue;
            }
            let (place, floor) = (attempt.place, premises.iter().map(rank).max().unwrap_or(0));
            // The rows on the path share the room that is left evenly. The root keeps its rank.
            let room = (bound - floor) / path.len() as u64;
            if room > 0 {
                let state = self.state(place);
                state.rank = floor + room;
                state.set(DOUBTED, false);
            }
            path.pop();
            if path.is_empty() {
                return Ok(Some(true));
            }
        }
        Ok(is_complete.then_some(false))
    }

    /// Lists the derivations of a row, or just one if that has only premises below `bound`.
    fn attempt(&mut self, place: Place, bound: u64, stratum: &mut Stratum<'_>) -> Result<Attempt> {
        let Stratum { component, around, hopeless, watchers, .. } = stratum;
        let (id, row) = place;
        // Once it is proved its rank is below the bound, and this no longer counts against it.
        hopeless.insert(place);
        if self.state(place).is(FACT) {
            return Ok(Attempt { place, derivations: vec![Premises::new()] });
        }
        let mut found = Vec::new();
        self.tables.tables[id as usize].definers.all(self.relation(id).cells(row), watchers);
        for &(rule, _) in &*watchers {
            let (planned, _) = self.rules[rule].planned(Entry::Head, &mut self.tables.relations);
            let relations = &self.tables.relations;
            if !self.join.start(&planned.plan, relations[id as usize].cells(row), around) {
                continue;
            }
            while self.join.next((&planned.plan, &planned.links), relations, &Sight::NOW, around)? {
                let steps = planned.plan.steps.iter().zip(&planned.links).enumerate();
                let premises: Premises = steps
                    .filter(|(_, (step, _))| step.lookup().is_some())
                    .filter(|(_, (_, link))| self.graph.vertex(link.relation).component == *component)
                    .map(|(index, (_, link))| (link.relation, self.join.row(index)))
                    .collect();
                let rank = premises.iter().map(|&(id, row)| relations[id as usize].row(row).rank).max();
                if rank < Some(bound) {
                    return Ok(Attempt { place, derivations: vec![premises] });
                }
                found.push((Reverse(rank), premises));
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        Ok(Attempt { place, derivations: found.into_iter().map(|(_, premises)| premises).collect() })
    }
}
