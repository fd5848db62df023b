//! Runs a plan, one solution at a time. Between solutions, rows that do not hold yet may be inserted.

use jazzyk_sdk::Result;

use super::frame::{Frame, Surroundings};
use super::plan::{Action, Lookup, Pattern, Plan};
use crate::relation::{Candidates, Cells, NEW, NO_ROW, Relation, RelationId, RowId};
use crate::symbol::{Symbol, hash_all};
use crate::term::{Sign, Term};

/// Where a step of a plan finds its rows.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub relation: RelationId,
    pub index: Option<u32>,
}

impl Link {
    pub fn new(lookup: &Lookup, relation: RelationId, relations: &mut [Relation]) -> Link {
        let index = (!lookup.is_ground).then(|| relations[relation as usize].index(&lookup.key.paths));
        Link { relation, index: index.flatten() }
    }
}

/// In which states each goal must hold. It lets a change find each instance of a rule once.
#[derive(Clone, Copy)]
pub struct Sight {
    pub pivot: usize,
    /// The flags of the states for the goals written before the pivot, and for the others.
    pub before: u8,
    pub after: u8,
    /// A row that the goals before the pivot do not see.
    pub hidden: (RelationId, RowId),
}

impl Sight {
    pub const NOW: Sight = Sight::of(NEW);

    pub const fn of(state: u8) -> Sight {
        Sight { pivot: 0, before: state, after: state, hidden: (0, NO_ROW) }
    }
}

/// The choices that are left at one step.
#[derive(Clone, Copy)]
enum Cursor {
    Spent,
    Rows(Candidates),
    Numbers { next: i32, stride: i32, left: u64 },
}

#[derive(Default)]
pub struct Join {
    frame: Frame,
    /// The steps at which choices are left.
    forks: Vec<(usize, Cursor)>,
    /// By step, the row that it matched.
    matched: Vec<RowId>,
    is_fresh: bool,
    /// From this step on, any one solution is enough for a query.
    answered_from: usize,
    computed: Vec<Symbol>,
    work: u32,
}

impl Join {
    /// Whether the row matches the plan's seed.
    #[inline(always)]
    pub fn start(&mut self, plan: &Plan, seed: &[Symbol], around: &Surroundings<'_>) -> bool {
        if self.frame.variables.len() < plan.variables {
            self.frame.variables.resize(plan.variables, Symbol::Infimum);
        }
        if self.matched.len() < plan.steps.len() {
            self.matched.resize(plan.steps.len(), NO_ROW);
        }
        self.forks.clear();
        self.is_fresh = true;
        self.frame.all_match(&plan.seed, seed, around)
    }

    pub fn variable(&self, slot: usize) -> &Symbol {
        &self.frame.variables[slot]
    }

    /// The row that a positive lookup matched in this solution.
    pub fn row(&self, step: usize) -> RowId {
        self.matched[step]
    }

    /// The values of terms in this solution, if they are all defined.
    #[inline(always)]
    pub fn values<'a>(
        &'a mut self,
        terms: &'a [Term],
        around: &Surroundings<'_>,
    ) -> Option<impl Cells<'a> + use<'a>> {
        for (index, term) in terms.iter().enumerate() {
            if !matches!(term, Term::Variable(_) | Term::Value(_)) {
                self.compute(index, term, around)?;
            }
        }
        let (variables, computed) = (&self.frame.variables[..], &self.computed[..]);
        Some(terms.iter().enumerate().map(move |(index, term)| match term {
            Term::Variable(slot) => &variables[*slot],
            Term::Value(value) => value,
            _ => &computed[index],
        }))
    }

    #[inline(never)]
    fn compute(&mut self, index: usize, term: &Term, around: &Surroundings<'_>) -> Option<()> {
        if self.computed.len() <= index {
            self.computed.resize(index + 1, Symbol::Infimum);
        }
        self.computed[index] = self.frame.compute(term, around)?;
        Some(())
    }

    /// Whether the steps from `answered_from` on meet an overflow or a solution first depends on the order
    /// of rows, which a snapshot does not keep. So an overflow there counts only if they have no solution.
    pub fn start_query(&mut self, plan: &Plan, answered_from: usize, around: &Surroundings<'_>) {
        self.answered_from = answered_from;
        self.frame.overflow.take();
        self.start(plan, &[], around);
    }

    /// Skips the solutions of a query that agree with this one up to `answered_from`.
    pub fn cut(&mut self) {
        while self.forks.pop_if(|(step, _)| *step >= self.answered_from).is_some() {}
        self.frame.overflow.take();
    }

    /// For a query that has no more solutions.
    pub fn finish_query(&mut self) -> Result<()> {
        self.frame.overflow.take().map_or(Ok(()), Err)
    }

    /// Whether there is another solution. `links` has an entry for each step.
    #[inline(always)]
    pub fn next(
        &mut self,
        (plan, links): (&Plan, &[Link]),
        relations: &[Relation],
        sight: &Sight,
        around: &Surroundings<'_>,
    ) -> Result<bool> {
        let is_fresh = std::mem::take(&mut self.is_fresh);
        if is_fresh && plan.steps.is_empty() || !is_fresh && self.forks.is_empty() {
            return Ok(is_fresh);
        }
        self.search(is_fresh, (plan, links), relations, sight, around)
    }

    fn search(
        &mut self,
        mut advances: bool,
        (plan, links): (&Plan, &[Link]),
        relations: &[Relation],
        sight: &Sight,
        around: &Surroundings<'_>,
    ) -> Result<bool> {
        let mut place = 0;
        loop {
            self.work = self.work.wrapping_add(1);
            if self.work.is_multiple_of(64) {
                around.limits.go_on()?;
            }
            let mut cursor = Cursor::Spent;
            if !advances {
                let Some(fork) = self.forks.pop() else { return Ok(false) };
                (place, cursor) = fork;
            }
            let Some(step) = plan.steps.get(place) else { return Ok(true) };
            let row = match &step.action {
                Action::Lookup(lookup) => {
                    self.look_up(lookup, links[place], &mut cursor, relations, sight, around)
                }
                other => self.calculate(other, &mut cursor, around).map(|()| NO_ROW),
            };
            if around.query.is_some()
                && place < self.answered_from
                && let Some(overflow) = self.frame.overflow.take()
            {
                return Err(overflow);
            }
            advances = row.is_some();
            if let Some(row) = row {
                if !matches!(cursor, Cursor::Spent) && !step.binds.is_empty() {
                    self.forks.push((place, cursor));
                }
                self.matched[place] = row;
                place += 1;
            }
        }
    }

    /// The next row that makes the literal true; [`NO_ROW`] where that is the lack of one.
    #[inline]
    fn look_up(
        &mut self,
        lookup: &Lookup,
        link: Link,
        cursor: &mut Cursor,
        relations: &[Relation],
        sight: &Sight,
        around: &Surroundings<'_>,
    ) -> Option<RowId> {
        let relation = &relations[link.relation as usize];
        let (is_early, is_negative) = (lookup.goal < sight.pivot, lookup.sign == Sign::Not);
        let states = if is_early { sight.before } else { sight.after };
        let hidden = if is_early && sight.hidden.0 == link.relation { sight.hidden.1 } else { NO_ROW };
        let counts = |row: RowId| {
            let flags = relation.row(row).flags & states;
            if is_negative { flags != 0 } else { flags == states && row != hidden }
        };
        // As in clingo, undefined arithmetic fails a literal even under `not`.
        let found = if lookup.is_ground {
            relation.find(self.values(&lookup.key.terms, around)?).filter(|&row| counts(row))
        } else {
            let mut candidates = match *cursor {
                Cursor::Rows(candidates) => candidates,
                _ => relation.candidates(link.index, hash_all(self.values(&lookup.key.terms, around)?)),
            };
            let found = std::iter::from_fn(|| relation.next(&mut candidates)).find(|&row| {
                counts(row) && self.frame.all_match(&lookup.patterns, relation.cells(row), around)
            });
            *cursor = Cursor::Rows(candidates);
            found
        };
        if is_negative { found.is_none().then_some(NO_ROW) } else { found }
    }

    /// Finds the next way, if any, in which a comparison holds.
    #[inline(never)]
    fn calculate(&mut self, action: &Action, cursor: &mut Cursor, around: &Surroundings<'_>) -> Option<()> {
        let frame = &mut self.frame;
        let is_first = matches!(cursor, Cursor::Spent);
        let pattern = match action {
            Action::Lookup(_) => return None,
            Action::Compare(left, comparison, right) => {
                let (left, right) = (frame.value(left, around), frame.value(right, around));
                return comparison.holds(&left?, &right?).then_some(());
            }
            Action::Unify(pattern, Term::Interval(interval)) if is_first => {
                let [low, high] = interval.operands.each_ref().map(|end| frame.value(end, around)?.number());
                let (low, high) = (low?, high?);
                match pattern {
                    Pattern::Bind(_) => {}
                    Pattern::Any => return (low <= high).then_some(()),
                    Pattern::Equal(term) => {
                        return (low..=high).contains(&frame.value(term, around)?.number()?).then_some(());
                    }
                    Pattern::Function(_) => return None,
                }
                let left = u64::try_from(i64::from(high) - i64::from(low) + 1).ok()?;
                *cursor = Cursor::Numbers { next: low, stride: 1, left };
                pattern
            }
            Action::Unify(pattern, term) if is_first => {
                return frame.matches(pattern, &frame.value(term, around)?, around).then_some(());
            }
            Action::Divide(pattern, product, factor) if is_first => {
                *cursor = quotients(frame.value(product, around)?.number()?, *factor)?;
                pattern
            }
            Action::Unify(pattern, _) | Action::Divide(pattern, ..) => pattern,
        };
        let Cursor::Numbers { next, stride, left } = cursor else { return None };
        *left = left.checked_sub(1)?;
        let number = std::mem::replace(next, next.wrapping_add(*stride));
        frame.matches(pattern, &Symbol::Number(number), around).then_some(())
    }
}

/// The numbers whose product with `factor` wraps to `product`.
fn quotients(product: i32, factor: i32) -> Option<Cursor> {
    let zeros = factor.trailing_zeros();
    (product.trailing_zeros() >= zeros).then_some(())?;
    // Newton's method: each round doubles the bits that are right in the inverse of an odd number.
    let odd = factor >> zeros;
    let inverse = (0..4).fold(odd, |guess, _| guess.wrapping_mul(2i32.wrapping_sub(odd.wrapping_mul(guess))));
    let stride = (1u64 << (32 - zeros)) as i32;
    Some(Cursor::Numbers { next: (product >> zeros).wrapping_mul(inverse), stride, left: 1 << zeros })
}
