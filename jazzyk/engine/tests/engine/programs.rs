//! Random programs over the module `bits`, with all their variables bound where they are needed.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use jazzyk_sdk::Random;

#[derive(Clone, Copy)]
pub enum Operand {
    Number(i64),
    Variable(char),
}

pub enum Query {
    Constant(bool),
    Has(Operand),
    Not(Box<Query>),
    And(Vec<Query>),
    Or(Vec<Query>),
}

pub enum Mst {
    Skip,
    Exit,
    Flip(Operand),
    Say(Operand),
    Sequence(Vec<Mst>),
    Choice(Vec<Mst>),
    First(Vec<Mst>),
    When { each: bool, query: Query, then: Box<Mst>, otherwise: Box<Mst> },
}

impl Query {
    /// Those of `bound`, and those that it binds.
    pub fn variables(&self, bound: &BTreeSet<char>) -> BTreeSet<char> {
        match self {
            Query::Has(Operand::Variable(name)) => bound | &[*name].into(),
            Query::And(parts) => parts.iter().fold(bound.clone(), |bound, part| part.variables(&bound)),
            Query::Or(sides) => {
                sides.iter().map(|side| side.variables(bound)).reduce(|a, b| &a & &b).unwrap()
            }
            _ => bound.clone(),
        }
    }
}

pub struct Generator {
    pub random: Random,
    labels: i64,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        Generator { random: Random::new(seed), labels: 2 }
    }

    fn operand(&mut self, variables: &[char]) -> Operand {
        match variables.get(self.random.below(variables.len() as u64 + 1) as usize) {
            Some(&name) => Operand::Variable(name),
            None => Operand::Number(self.random.below(3) as i64),
        }
    }

    fn several<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..2 + self.random.below(2)).map(|_| make(self)).collect()
    }

    fn query(&mut self, depth: u32) -> Query {
        match self.random.below(if depth == 0 { 6 } else { 12 }) {
            0 => Query::Constant(self.random.below(2) == 0),
            1..=5 => Query::Has(self.operand(&['X', 'Y'])),
            6 | 7 => Query::Not(Box::new(self.query(depth - 1))),
            8 | 9 => Query::And(self.several(|it| it.query(depth - 1))),
            _ => Query::Or(self.several(|it| it.query(depth - 1))),
        }
    }

    /// A choice, a `first` or an `else when` chain with enough rules to be sifted.
    pub fn rule_set(&mut self) -> String {
        let rules = (0..4 + self.random.below(8)).map(|_| {
            let query = self.query(1);
            format!("when {query} then {{ {} }}", self.mst(2, &query.variables(&[].into())))
        });
        let rules: Vec<_> = rules.collect();
        match self.random.below(4) {
            0 => format!("first {{ {} }}", rules.join(" ; ")),
            1 => rules.join(" else "),
            _ => rules.join(" ; "),
        }
    }

    pub fn mst(&mut self, depth: u32, bound: &BTreeSet<char>) -> Mst {
        let variables = Vec::from_iter(bound.iter().copied());
        match self.random.below(if depth == 0 { 12 } else { 48 }) {
            0 => Mst::Exit,
            1 => Mst::Sequence(Vec::new()),
            2 | 3 => Mst::Skip,
            4..=7 => Mst::Flip(self.operand(&variables)),
            8 | 9 => Mst::Say(self.operand(&variables)),
            10 | 11 => {
                self.labels += 1;
                Mst::Say(Operand::Number(self.labels))
            }
            12..=19 => Mst::Sequence(self.several(|it| it.mst(depth - 1, bound))),
            20..=27 => Mst::Choice(self.several(|it| it.mst(depth - 1, bound))),
            28..=31 => Mst::First(self.several(|it| it.mst(depth - 1, bound))),
            _ => {
                let query = self.query(2);
                let then = Box::new(self.mst(depth - 1, &query.variables(bound)));
                let has_else = self.random.below(3) == 0;
                let otherwise =
                    Box::new(if has_else { self.mst(depth - 1, bound) } else { Mst::Sequence(Vec::new()) });
                Mst::When { each: self.random.below(4) == 0, query, then, otherwise }
            }
        }
    }
}

fn joined(parts: &[impl Display], separator: &str) -> String {
    parts.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Operand::Number(number) => write!(f, "m [{{ {number} }}]"),
            Operand::Variable(name) => write!(f, "m [{{ {name} }}]"),
        }
    }
}

impl Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Query::Constant(truth) => write!(f, "{truth}"),
            Query::Has(operand) => write!(f, "has {operand}"),
            Query::Not(inner) => write!(f, "not {inner}"),
            Query::And(parts) => write!(f, "({})", joined(parts, " and ")),
            Query::Or(sides) => write!(f, "({})", joined(sides, " or ")),
        }
    }
}

impl Display for Mst {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Mst::Skip => write!(f, "skip"),
            Mst::Exit => write!(f, "exit"),
            Mst::Flip(operand) => write!(f, "flip {operand}"),
            Mst::Say(operand) => write!(f, "say {operand}"),
            Mst::Sequence(parts) => write!(f, "{{ {} }}", joined(parts, ", ")),
            Mst::Choice(parts) => write!(f, "{{ {} }}", joined(parts, " ; ")),
            Mst::First(parts) => write!(f, "first {{ {} }}", joined(parts, " ; ")),
            Mst::When { each, query, then, otherwise } => {
                write!(
                    f,
                    "when {}{query} then {{ {then} }} else {otherwise}",
                    if *each { "each " } else { "" }
                )
            }
        }
    }
}
