//! A rule at work, with a plan for each way in which it is entered.

use std::sync::Arc;

use crate::join::{Link, Lookup, Plan, Solving};
use crate::relation::{Relation, RelationId};
use crate::translate::Horn;

/// What a join over a rule's body starts from.
#[derive(Clone, Copy)]
pub enum Entry {
    Nothing,
    Head,
    Goal(usize),
}

pub struct Planned {
    pub plan: Plan,
    pub links: Box<[Link]>,
    /// It is planned again when one of these relations has more rows.
    good_until: Box<[(RelationId, usize)]>,
}

pub struct Rule {
    pub horn: Arc<Horn>,
    /// The relation of each source.
    pub ids: Arc<[RelationId]>,
    pub head: RelationId,
    /// By entry, once needed.
    plans: Vec<Option<Box<Planned>>>,
}

impl Rule {
    pub fn new(horn: Arc<Horn>, ids: Arc<[RelationId]>) -> Rule {
        Rule { head: ids[horn.head.source], horn, ids, plans: Vec::new() }
    }

    /// Its plan for one use only.
    pub fn plan(&self, entry: Entry, relations: &mut [Relation]) -> Planned {
        let horn = &self.horn;
        let seed = match entry {
            Entry::Nothing => (&[][..], None),
            Entry::Head => (&horn.head.arguments[..], None),
            Entry::Goal(goal) => {
                (horn.body[goal].atom().map_or(&[][..], |(_, atom)| &atom.arguments), Some(goal))
            }
        };
        let size = |source: usize| relations[self.ids[source] as usize].live().len();
        let plan = Plan::new(&horn.body, horn.variables, seed, Solving::Products, size)
            .expect("translation gives only safe rules");
        let open = plan.lookups().filter(|lookup| !lookup.is_ground).map(|lookup| lookup.source);
        let limit = |size: usize| if size <= Relation::FEW { Relation::FEW } else { 4 * size };
        let good_until = open.map(|source| (self.ids[source], limit(size(source)))).collect();
        let mut link = |lookup: &Lookup| Link::new(lookup, self.ids[lookup.source], relations);
        let links = plan.steps.iter().map(|step| step.lookup().map(&mut link).unwrap_or_default()).collect();
        Planned { plan, links, good_until }
    }

    /// Its plan, kept for the next use, and what it derives.
    #[inline]
    pub fn planned(&mut self, entry: Entry, relations: &mut [Relation]) -> (&Planned, &Horn) {
        let place = if let Entry::Goal(goal) = entry { goal + 1 } else { 0 };
        if self.plans.is_empty() {
            self.plans = (0..=self.horn.body.len()).map(|_| None).collect();
        }
        let is_good = |planned: &Planned| {
            planned.good_until.iter().all(|&(id, most)| relations[id as usize].live().len() <= most)
        };
        if !self.plans[place].as_deref().is_some_and(is_good) {
            self.plans[place] = Some(Box::new(self.plan(entry, relations)));
        }
        (self.plans[place].as_deref().expect("it has just been planned"), &self.horn)
    }
}
