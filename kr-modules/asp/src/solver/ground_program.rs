//! A program of numbered atoms, which clingo takes through its backend with no symbols.

use super::Literal;

const RULE: i32 = 0;
const CHOICE: i32 = 1;
const AT_LEAST: i32 = 2;
const COST: i32 = 3;

pub enum GroundRule<'a> {
    Rule { is_choice: bool, head: &'a [Literal], body: &'a [Literal] },
    AtLeast { head: Literal, bound: i32, body: &'a [Literal] },
    Cost { atom: Literal, priority: i32, weight: i32 },
}

/// Each rule is its kind, the lengths of two lists, and the lists.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct GroundProgram {
    atoms: Literal,
    numbers: Vec<i32>,
}

impl GroundProgram {
    /// Atoms count from 1.
    pub fn atom(&mut self) -> Literal {
        self.atoms += 1;
        self.atoms
    }

    pub fn atoms(&self) -> Literal {
        self.atoms
    }

    pub fn size(&self) -> usize {
        self.numbers.len()
    }

    fn write(&mut self, kind: i32, first: &[i32], second: &[i32]) {
        self.numbers.extend([kind, first.len() as i32, second.len() as i32]);
        self.numbers.extend(first.iter().chain(second));
    }

    pub fn rule(&mut self, head: &[Literal], body: &[Literal]) {
        self.write(RULE, head, body);
    }

    pub fn choice(&mut self, head: &[Literal], body: &[Literal]) {
        self.write(CHOICE, head, body);
    }

    /// A new atom that holds where at least `bound` of the literals do.
    pub fn at_least(&mut self, bound: usize, literals: &[Literal]) -> Literal {
        let atom = self.atom();
        self.write(AT_LEAST, &[atom, bound as i32], literals);
        atom
    }

    /// A new atom that costs `weight` where it holds.
    pub fn cost(&mut self, priority: i32, weight: i32) -> Literal {
        let atom = self.atom();
        self.write(COST, &[atom, priority, weight], &[]);
        atom
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = GroundRule<'_>> {
        let mut rest = &self.numbers[..];
        std::iter::from_fn(move || {
            let (&[kind, first, second], lists) = rest.split_first_chunk()?;
            let (head, lists) = lists.split_at(first as usize);
            let body;
            (body, rest) = lists.split_at(second as usize);
            Some(match (kind, head) {
                (AT_LEAST, &[head, bound]) => GroundRule::AtLeast { head, bound, body },
                (COST, &[atom, priority, weight]) => GroundRule::Cost { atom, priority, weight },
                _ => GroundRule::Rule { is_choice: kind == CHOICE, head, body },
            })
        })
    }
}
