//! Finds the instances of actions that could be taken if nothing were ever made false. Each new atom is joined
//! with those before it, so the work follows the instances that exist, not the product of the types.

use foldhash::HashMap;

use super::atoms::{Atoms, LOOK};
use super::focus::Focus;
use super::join::{Body, Indexes, Join, Need, Source, Stage, Test};
use crate::Excess;
use crate::evaluate::cost;
use crate::lists::{Lists, has, no_bits, set};
use crate::meter::Meter;
use crate::model::{Action, Cost, Term};
use crate::world::Odometer;

/// The objects that a parameter may be.
struct Domain {
    objects: Vec<u32>,
    bits: Vec<u32>,
}

/// What stays fixed during a join.
struct Rules<'a> {
    actions: &'a [Action],
    domains: Vec<Domain>,
    /// By action and parameter, an index into `domains`.
    domain_of: Lists,
    indexes: Indexes,
    meter: &'a Meter,
}

/// Each list is an action, followed by its arguments.
pub async fn reach(
    actions: &[Action],
    focus: &[Focus],
    atoms: &mut Atoms<'_>,
    meter: &Meter,
) -> Result<Lists, Excess> {
    let predicates = atoms.is_fluent.len();
    let indexes = Indexes { of: (0..predicates).map(|_| Vec::new()).collect() };
    let mut rules = Rules { actions, domains: Vec::new(), domain_of: Lists::default(), indexes, meter };
    rules.find_domains(focus, atoms).await?;

    let (mut at_start, mut triggered) = (Vec::new(), Vec::from_iter((0..predicates).map(|_| Vec::new())));
    for (number, action) in (0..).zip(actions).filter(|(number, _)| focus[*number as usize].is_some()) {
        let body = Body::of(action, atoms);
        let is_fluent = |at: &usize| atoms.is_fluent[body.needs[*at].0.predicate as usize];
        let triggers: Vec<_> = (0..body.needs.len()).filter(is_fluent).collect();
        if triggers.is_empty() {
            at_start.push(body.join(number, None, atoms, &mut rules.indexes));
        }
        for at in triggers {
            let join = body.join(number, Some(at), atoms, &mut rules.indexes);
            meter.reserve(100 * join.stages.len() + 16 * body.needs.len())?;
            meter.spend(50 * join.stages.len() + 4 * body.needs.len()).await;
            triggered[body.needs[at].0.predicate as usize].push(join);
        }
    }

    let (mut steps, mut newest) = (Lists::default(), 0);
    loop {
        if newest == atoms.statics {
            for join in &at_start {
                rules.run(join, newest, atoms, &mut steps).await?;
            }
        }
        if newest == atoms.count() {
            return Ok(steps);
        }
        let atom = &atoms.known.lists[newest];
        let predicate = atom[0] as usize;
        rules.indexes.of[predicate].iter_mut().for_each(|index| index.add(newest, &atom[1..]));
        meter.spend(1 + 2 * LOOK * rules.indexes.of[predicate].len()).await;
        for join in &triggered[predicate] {
            rules.run(join, newest, atoms, &mut steps).await?;
        }
        newest += 1;
    }
}

impl Rules<'_> {
    async fn find_domains(&mut self, focus: &[Focus], atoms: &Atoms<'_>) -> Result<(), Excess> {
        let (everything, mut known) = (atoms.request.world.objects().count(), HashMap::default());
        for (action, focus) in self.actions.iter().zip(focus) {
            let mut own = Vec::new();
            for (parameter, wanted) in action.parameters.iter().zip(focus.iter().flatten()) {
                let number = *known.entry((parameter.kind, wanted)).or_insert(self.domains.len() as u32);
                own.push(number);
                if number as usize == self.domains.len() {
                    let members = &atoms.members[parameter.kind as usize];
                    let is_wanted =
                        |object: &u32| wanted.as_ref().is_none_or(|wanted| wanted.contains(object));
                    let objects: Vec<_> = members.iter().copied().filter(is_wanted).collect();
                    let mut bits = no_bits(everything);
                    objects.iter().for_each(|&object| set(&mut bits, object, true));
                    self.meter.reserve(4 * (objects.len() + bits.len()))?;
                    self.domains.push(Domain { objects, bits });
                    self.meter.spend(members.len()).await;
                }
            }
            self.domain_of.push(own);
        }
        Ok(())
    }

    fn domain(&self, action: u32, parameter: usize) -> &Domain {
        &self.domains[self.domain_of[action][parameter] as usize]
    }

    fn candidates(&self, action: u32, stage: &Stage<'_>, bindings: &[u32]) -> &[u32] {
        match stage.source {
            Source::Start | Source::Trigger(_) => &[0],
            Source::Index(need, index) => {
                self.indexes.of[need.atom.predicate as usize][index].like(need.atom, bindings)
            }
            Source::Objects(parameter) => &self.domain(action, parameter).objects,
        }
    }

    async fn run(
        &self,
        join: &Join<'_>,
        newest: u32,
        atoms: &mut Atoms<'_>,
        steps: &mut Lists,
    ) -> Result<(), Excess> {
        let action = &self.actions[join.action as usize];
        let too_large =
            |excess| if excess == Excess::Memory { Excess::Grounding(join.action) } else { excess };
        let mut bindings = vec![0; action.parameters.len()];
        let trigger = [newest];
        let mut open = Vec::with_capacity(join.stages.len());
        open.push(trigger.iter());
        while let Some(candidates) = open.last_mut() {
            let Some(&candidate) = candidates.next() else {
                open.pop();
                continue;
            };
            self.meter.spend(LOOK / 2).await;
            let stage = &join.stages[open.len() - 1];
            if !self.take(join.action, stage, candidate, newest, atoms, &mut bindings)
                || !passes(&stage.tests, newest, atoms, &mut bindings)?
            {
                continue;
            }
            if open.len() == join.independent_from && !self.has_room(join, newest, atoms, &mut bindings) {
                return Err(Excess::Grounding(join.action));
            }
            match join.stages.get(open.len()) {
                Some(next) => open.push(self.candidates(join.action, next, &bindings).iter()),
                None if cost(&atoms.request.world, action, &bindings).is_none() => {}
                None => {
                    steps.push(
                        [join.action].into_iter().chain(bindings[..action.parameters.len()].iter().copied()),
                    );
                    self.meter.operators.add(1);
                    self.meter.reserve(bytes_of_instance(action)).map_err(too_large)?;
                    self.add_effects(action, atoms, &mut bindings).await.map_err(too_large)?;
                }
            }
        }
        Ok(())
    }

    /// Binds the stage's parameters, if the candidate fits.
    #[inline]
    fn take(
        &self,
        action: u32,
        stage: &Stage<'_>,
        candidate: u32,
        newest: u32,
        atoms: &Atoms<'_>,
        bindings: &mut [u32],
    ) -> bool {
        let need = match stage.source {
            Source::Start => return true,
            Source::Objects(parameter) => {
                bindings[parameter] = candidate;
                return true;
            }
            Source::Trigger(need) | Source::Index(need, _) => need,
        };
        let mut places = need.atom.terms.iter().zip(&atoms.known.lists[candidate][1..]).enumerate();
        is_in_time(need, candidate, newest)
            && places.all(|(at, (term, &object))| match *term {
                Term::Slot(parameter) if stage.binding >> at & 1 == 1 => {
                    bindings[parameter] = object;
                    has(&self.domain(action, parameter).bits, object)
                }
                _ => term.value(bindings) == object,
            })
    }

    /// The independent stages multiply, so instances that cannot fit are refused before any is made.
    fn has_room(&self, join: &Join<'_>, newest: u32, atoms: &Atoms<'_>, bindings: &mut [u32]) -> bool {
        let (action, stages) = (&self.actions[join.action as usize], &join.stages[join.independent_from..]);
        // A function that has no value rules instances out.
        if stages.len() < 2 || action.costs.iter().any(|cost| matches!(cost, Cost::Function(..))) {
            return true;
        }
        let mut bytes = bytes_of_instance(action) as u64;
        for stage in stages {
            let candidates = self.candidates(join.action, stage, bindings);
            self.meter.work.add(LOOK + candidates.len());
            let fitting =
                candidates.iter().filter(|&&it| self.take(join.action, stage, it, newest, atoms, bindings));
            // Where a stage binds one parameter, each `≠` rules out one candidate at most.
            let ruled_out = match stage.tests.len() {
                tests if tests == 0 || stage.binding.count_ones() <= 1 => tests,
                _ => usize::MAX,
            };
            bytes = bytes.saturating_mul(fitting.count().saturating_sub(ruled_out) as u64);
        }
        self.meter.has_room_for(bytes)
    }

    async fn add_effects(
        &self,
        action: &Action,
        atoms: &mut Atoms<'_>,
        bindings: &mut Vec<u32>,
    ) -> Result<(), Excess> {
        for effect in action.effects.iter().filter(|effect| effect.changes.iter().any(|(truth, _)| *truth)) {
            let mut odometer = Odometer::new(&effect.variables);
            while odometer.turn(&atoms.members, bindings) {
                atoms.start_looking();
                if atoms.may_hold(&effect.condition, bindings)? {
                    for (_, atom) in effect.changes.iter().filter(|(truth, _)| *truth) {
                        atoms.insert(atom.predicate, atom.terms.iter().map(|term| term.value(bindings)))?;
                    }
                }
                self.meter.spend(1).await;
            }
        }
        Ok(())
    }
}

/// The least that an instance takes, in the task, its pruned copy and the heuristic.
fn bytes_of_instance(action: &Action) -> usize {
    100 + 8 * action.parameters.len()
}

#[inline]
fn is_in_time(need: Need<'_>, atom: u32, newest: u32) -> bool {
    atom < newest || (atom == newest && !need.is_older)
}

#[inline]
fn passes(
    tests: &[Test<'_>],
    newest: u32,
    atoms: &mut Atoms<'_>,
    bindings: &mut Vec<u32>,
) -> Result<bool, Excess> {
    for test in tests {
        atoms.start_looking();
        let passes = match *test {
            Test::Reached(need) => {
                atoms.find(need.atom, bindings).is_some_and(|it| is_in_time(need, it, newest))
            }
            Test::MayHold(condition) => atoms.may_hold(condition, bindings)?,
        };
        if !passes {
            return Ok(false);
        }
    }
    Ok(true)
}
