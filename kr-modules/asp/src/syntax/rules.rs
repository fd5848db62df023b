//! Reads rules and queries into trees. `None` means only that a statement is of another form.

use super::{Kind, Parser, Token};
use crate::arithmetic::Unary;
use crate::symbol::Set;
use crate::term::{Aggregate, Body, Comparison, Compound, Function, Guard, Head, Literal, Sign, Term, Tree};

impl Parser<'_> {
    /// The rules that the statement stands for.
    pub fn rules(mut self) -> Option<Vec<Tree>> {
        match self.mark() {
            "#minimize" | "#maximize" => return self.optimisation(),
            ":~" => {
                self.next += 1;
                let body = self.body()?;
                self.expect(".").and_then(|()| self.expect("["))?;
                let head = Head::Cost(self.cost()?);
                return (self.eat("]") && self.peek().is_none()).then(|| vec![Tree { head, body }]);
            }
            _ => {}
        }
        let heads = self.heads()?;
        if matches!(&heads[..], [Head::Choice(guards, _)] if guards.is_empty()) && self.repeats_local_name() {
            // clingo moves such a choice's condition into the body, and at times mixes the two up.
            return None;
        }
        let body = if self.eat(":-") { self.body()? } else { Body::default() };
        let bodies = std::iter::repeat_n(body, heads.len());
        self.end(heads.into_iter().zip(bodies).map(|(head, body)| Tree { head, body }).collect())
    }

    /// Whether what has been read and what is left each have a local variable of the same name.
    fn repeats_local_name(&self) -> bool {
        let local = |token: &Token| match token.kind {
            Kind::Variable(slot) => {
                Some(&self.statement.variables[slot as usize]).filter(|variable| variable.is_local)
            }
            _ => None,
        };
        let (read, left) = self.statement.tokens.split_at(self.next);
        let names: Set<_> = read.iter().filter_map(local).map(|variable| &variable.mention.name).collect();
        left.iter().filter_map(local).any(|variable| names.contains(&variable.mention.name))
    }

    pub fn query(mut self) -> Option<Body> {
        let body = self.body()?;
        self.end(body)
    }

    fn optimisation(mut self) -> Option<Vec<Tree>> {
        let maximises = self.mark() == "#maximize";
        self.next += 1;
        let trees = self.braces(|parser, trees| {
            let mut cost = parser.cost()?;
            if maximises {
                cost.arguments[0] = Term::unary(Unary::Minus, cost.arguments[0].clone());
            }
            let body = Body { literals: parser.condition()?, aggregates: Vec::new() };
            trees.push(Tree { head: Head::Cost(cost), body });
            Some(())
        })?;
        self.end(trees)
    }

    fn cost(&mut self) -> Option<Compound> {
        let mut terms = vec![self.term()?, if self.eat("@") { self.term()? } else { Term::number(0) }];
        while self.eat(",") {
            terms.push(self.term()?);
        }
        Some(Compound::tuple(terms))
    }

    /// Several where the head is one atom with a pool.
    fn heads(&mut self) -> Option<Vec<Head>> {
        if self.mark() == ":-" {
            return Some(vec![Head::Atoms(Vec::new())]);
        }
        let start = self.next;
        if let Some(mut atoms) = self.atoms() {
            if matches!(self.mark(), ":-" | ".") {
                return Some(atoms.into_iter().map(|atom| Head::Atoms(vec![atom])).collect());
            }
            if atoms.len() == 1 && matches!(self.mark(), ";" | "|") {
                while self.eat(";") || self.eat("|") {
                    atoms.push(self.atom()?);
                }
                return Some(vec![Head::Atoms(atoms)]);
            }
        }
        self.next = start;
        let mut guards = self.left_guard()?;
        let elements = self.braces(|parser, elements| {
            let (atoms, condition) = (parser.atoms()?, parser.condition()?);
            elements.extend(atoms.into_iter().map(|atom| (atom, condition.clone())));
            Some(())
        })?;
        self.right_guard(&mut guards)?;
        Some(vec![Head::Choice(guards, elements)])
    }

    fn body(&mut self) -> Option<Body> {
        let mut body = Body::default();
        loop {
            let sign = self.sign();
            let start = self.next;
            if let Some(guards) = self.left_guard() {
                body.aggregates.push(self.aggregate(sign, guards)?);
            } else {
                self.next = start;
                self.literal(sign, &mut body.literals)?;
            }
            if !(self.eat(",") || self.eat(";")) {
                return Some(body);
            }
        }
    }

    /// Reads up to an aggregate's function or brace. `None` where there is no aggregate.
    fn left_guard(&mut self) -> Option<Vec<Guard>> {
        let opens = |parser: &Self| parser.mark() == "{" || parser.function().is_some();
        if opens(self) {
            return Some(Vec::new());
        }
        self.statement
            .tokens
            .get(self.next..)?
            .iter()
            .take(Self::LONGEST_GUARD)
            .find(|token| token.mark() == "{")?;
        let (term, comparison) = (self.term()?, self.comparison().unwrap_or(Comparison::AtMost));
        opens(self).then(|| vec![(comparison.mirrored(), term)])
    }

    /// In tokens. It spares most literals from being read twice.
    const LONGEST_GUARD: usize = 64;

    fn right_guard(&mut self, guards: &mut Vec<Guard>) -> Option<()> {
        if !matches!(self.mark(), "," | ";" | "." | ":-") {
            guards.push((self.comparison().unwrap_or(Comparison::AtMost), self.term()?));
        }
        Some(())
    }

    fn function(&self) -> Option<Function> {
        Some(match self.mark() {
            "#count" => Function::Count,
            "#sum" => Function::Sum,
            "#sum+" => Function::SumPlus,
            "#min" => Function::Min,
            "#max" => Function::Max,
            _ => return None,
        })
    }

    fn aggregate(&mut self, sign: Sign, mut guards: Vec<Guard>) -> Option<Aggregate> {
        let function = self.function().inspect(|_| self.next += 1);
        let elements = self.braces(|parser, elements| {
            elements.push(if function.is_some() { parser.element()? } else { parser.counted_atom()? });
            Some(())
        })?;
        self.right_guard(&mut guards)?;
        match (sign, &mut guards[..]) {
            (Sign::Plain, _) => {}
            (Sign::Not, [(comparison, _)]) if *comparison != Comparison::Unequal => {
                *comparison = comparison.opposite();
            }
            _ => return None,
        }
        Some(Aggregate { function: function.unwrap_or(Function::Count), guards, elements })
    }

    fn element(&mut self) -> Option<(Compound, Vec<Literal>)> {
        let mut terms = Vec::new();
        while (terms.is_empty() && self.mark() != ":") || self.eat(",") {
            terms.push(self.term()?);
        }
        Some((Compound::tuple(terms), self.condition()?))
    }

    /// An element of `{ … }` in a body, which counts the atoms that hold.
    fn counted_atom(&mut self) -> Option<(Compound, Vec<Literal>)> {
        let atom = self.atom().filter(|atom| !atom.any(&|term| term.is_plural() || term.is_anonymous()))?;
        let mut condition = self.condition()?;
        condition.push(Literal::Atom(Sign::Plain, atom.clone()));
        Some((Compound::tuple(vec![Term::Function(atom.into())]), condition))
    }

    fn braces<T>(&mut self, mut read: impl FnMut(&mut Self, &mut Vec<T>) -> Option<()>) -> Option<Vec<T>> {
        self.expect("{")?;
        let mut elements = Vec::new();
        while (elements.is_empty() && self.mark() != "}") || (!elements.is_empty() && self.eat(";")) {
            read(self, &mut elements)?;
        }
        self.eat("}").then_some(elements)
    }

    fn condition(&mut self) -> Option<Vec<Literal>> {
        let mut literals = Vec::new();
        while self.eat(if literals.is_empty() { ":" } else { "," }) {
            let sign = self.sign();
            self.literal(sign, &mut literals)?;
        }
        Some(literals)
    }

    fn sign(&mut self) -> Sign {
        match self.eat("not") {
            true if self.eat("not") => Sign::NotNot,
            true => Sign::Not,
            false => Sign::Plain,
        }
    }

    fn literal(&mut self, sign: Sign, literals: &mut Vec<Literal>) -> Option<()> {
        let start = self.next;
        if let Some(mut atoms) = self.atoms().filter(|_| matches!(self.mark(), "," | ";" | "." | "}")) {
            literals.push(if atoms.len() == 1 {
                Literal::Atom(sign, atoms.pop()?)
            } else {
                Literal::Pool(sign, atoms)
            });
            return Some(());
        }
        self.next = start;
        let (mut left, mut comparison) = (self.term()?, self.comparison()?);
        loop {
            let right = self.term()?;
            let next = self.comparison();
            if sign != Sign::Plain {
                comparison = if sign == Sign::Not { comparison.opposite() } else { comparison };
                // A negated chain is a disjunction, and whether a negated equation binds is clingo's to say.
                (next.is_none() && comparison != Comparison::Equal).then_some(())?;
            }
            if next.is_some() && right.any(&|term| term.is_plural() || term.is_anonymous()) {
                return None;
            }
            literals.push(Literal::Comparison(left, comparison, right.clone()));
            let Some(next) = next else { return Some(()) };
            (left, comparison) = (right, next);
        }
    }

    pub(super) fn comparison(&mut self) -> Option<Comparison> {
        let comparison = match self.mark() {
            "=" => Comparison::Equal,
            "!=" => Comparison::Unequal,
            "<" => Comparison::Less,
            "<=" => Comparison::AtMost,
            ">" => Comparison::Greater,
            ">=" => Comparison::AtLeast,
            _ => return None,
        };
        self.next += 1;
        Some(comparison)
    }
}
