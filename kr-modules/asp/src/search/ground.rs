//! Writes the ground program of the rules that need search. Its atoms are numbered as they come, so
//! programs that differ only in their terms are written the same.

use jazzyk_sdk::Result;

use crate::engine::{Engine, Installed};
use crate::limits::Limits;
use crate::relation::{FACT, RelationId, RowId};
use crate::solver::{Extension, GroundProgram, Literal};
use crate::symbol::{Map, Set, Symbol};
use crate::term::{Comparison, Sign};
use crate::translate::{Schema, Shape, Span};

#[derive(Default)]
pub struct Ground {
    pub program: GroundProgram,
    /// The atoms that are in it, but for facts.
    atoms: Map<(RelationId, RowId), Literal>,
}

struct Writer<'a> {
    engine: &'a Engine,
    ground: Ground,
    /// The atom that holds where a tuple counts towards the costs.
    costs: Map<&'a [Symbol], Literal>,
    body: Vec<Literal>,
}

/// What an atom is before any search.
enum Status {
    Fact,
    Impossible,
    Open(Literal),
}

impl Ground {
    pub fn write<'a>(
        rules: impl Iterator<Item = &'a Installed>,
        engine: &'a Engine,
        open: &Set<RelationId>,
        limits: Limits<'_>,
    ) -> Result<Ground> {
        let mut writer =
            Writer { engine, ground: Ground::default(), costs: Map::default(), body: Vec::new() };
        for rule in rules {
            for schema in &rule.translation.schemas {
                writer.schema(schema, &rule.ids, limits)?;
            }
        }
        for (id, row) in engine.clashes() {
            let cells = engine.relation(id).cells(row);
            writer.body.clear();
            for id in [id].into_iter().chain(engine.complement(id)).filter(|id| open.contains(id)) {
                writer.require(Sign::Plain, id, cells);
            }
            writer.ground.program.rule(&[], &writer.body);
        }
        Ok(writer.ground)
    }

    pub fn extension(&self, id: RelationId, engine: &Engine) -> Extension {
        let relation = engine.relation(id);
        let open = |&row: &RowId| Some((relation.cells(row).into(), *self.atoms.get(&(id, row))?));
        let mut open: Vec<_> = relation.live().iter().filter_map(open).collect();
        open.sort_unstable_by_key(|(_, literal)| *literal);
        Extension { facts: relation.with(FACT).map(|row| relation.cells(row).into()).collect(), open }
    }
}

impl<'a> Writer<'a> {
    fn status(&mut self, id: RelationId, cells: &[Symbol]) -> Status {
        let relation = self.engine.relation(id);
        match relation.find(&cells[..relation.arity()]) {
            None => Status::Impossible,
            Some(row) if relation.row(row).is(FACT) => Status::Fact,
            Some(row) => Status::Open(
                *self.ground.atoms.entry((id, row)).or_insert_with(|| self.ground.program.atom()),
            ),
        }
    }

    /// Adds a literal to the body, and tells whether that can still hold.
    fn require(&mut self, sign: Sign, id: RelationId, cells: &[Symbol]) -> bool {
        let literal = match (self.status(id, cells), sign) {
            (Status::Fact, _) => return sign != Sign::Not,
            (Status::Impossible, _) => return sign == Sign::Not,
            (Status::Open(atom), Sign::Plain) => atom,
            (Status::Open(atom), Sign::Not) => -atom,
            (Status::Open(atom), Sign::NotNot) => {
                let absent = self.ground.program.atom();
                self.ground.program.rule(&[absent], &[-atom]);
                -absent
            }
        };
        self.body.push(literal);
        true
    }

    fn schema(&mut self, schema: &Schema, ids: &[RelationId], limits: Limits<'_>) -> Result<()> {
        let instances = self.engine.relation(ids[schema.instances]);
        let mut choices: Map<RowId, Vec<(RelationId, &[Symbol])>> = Map::default();
        if let Shape::Choice(_, elements) = &schema.head {
            for &(source, target) in elements {
                let relation = self.engine.relation(ids[source]);
                for &row in relation.live() {
                    limits.go_on()?;
                    let (instance, arguments) = relation.cells(row).split_at(instances.arity());
                    let Some(instance) = instances.find(instance) else { continue };
                    choices.entry(instance).or_default().push((ids[target], arguments));
                }
            }
        }
        for &row in instances.live() {
            limits.go_on()?;
            let cells = instances.cells(row);
            self.body.clear();
            if !schema
                .body
                .iter()
                .all(|&(sign, (source, start))| self.require(sign, ids[source], &cells[start..]))
            {
                continue;
            }
            match &schema.head {
                Shape::Atoms(atoms) => self.disjunction(atoms, ids, cells),
                Shape::Choice(guards, _) => {
                    self.choice(guards, choices.get(&row).map_or(&[], Vec::as_slice), cells)
                }
                Shape::Cost(start) => self.cost(&cells[*start..]),
            }
        }
        Ok(())
    }

    fn disjunction(&mut self, atoms: &[Span], ids: &[RelationId], cells: &[Symbol]) {
        let mut head = Vec::with_capacity(atoms.len());
        for &(source, start) in atoms {
            let Status::Open(atom) = self.status(ids[source], &cells[start..]) else { return };
            head.push(atom);
        }
        self.ground.program.rule(&head, &self.body);
    }

    fn choice(
        &mut self,
        guards: &[(Comparison, usize)],
        atoms: &[(RelationId, &[Symbol])],
        cells: &[Symbol],
    ) {
        let (mut head, mut facts) = (Set::default(), Set::default());
        for &(id, arguments) in atoms {
            match self.status(id, arguments) {
                Status::Open(atom) => head.insert(atom),
                _ => facts.insert((id, arguments)),
            };
        }
        let (head, program) = (Vec::from_iter(head), &mut self.ground.program);
        if !head.is_empty() {
            program.choice(&head, &self.body);
        }
        let is_allowed = |chosen: usize| {
            let count = Symbol::Number((facts.len() + chosen) as i32);
            guards.iter().all(|&(comparison, column)| comparison.holds(&count, &cells[column]))
        };
        // Each run of numbers that the guards rule out becomes one constraint.
        for first in
            (0..=head.len()).filter(|&count| !is_allowed(count) && (count == 0 || is_allowed(count - 1)))
        {
            let mut body = self.body.clone();
            body.extend((first > 0).then(|| program.at_least(first, &head)));
            body.extend(
                (first..=head.len())
                    .find(|&count| is_allowed(count))
                    .map(|next| -program.at_least(next, &head)),
            );
            program.rule(&[], &body);
        }
    }

    fn cost(&mut self, tuple: &'a [Symbol]) {
        let (Some(weight), Some(priority)) = (tuple[0].number(), tuple[1].number()) else { return };
        let program = &mut self.ground.program;
        let atom = *self.costs.entry(tuple).or_insert_with(|| program.cost(priority, weight));
        program.rule(&[atom], &self.body);
    }
}
