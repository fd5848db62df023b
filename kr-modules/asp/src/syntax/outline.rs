//! The predicates of a statement of any form, from its tokens alone. It errs towards too many.

use super::{Kind, Statement};
use crate::symbol::{Predicate, Set};

#[derive(Default)]
pub struct Outline {
    /// Those whose atoms it may make true.
    pub defined: Set<Predicate>,
    pub mentioned: Set<Predicate>,
}

impl Statement {
    pub fn outline(&self) -> Outline {
        let mut outline = Outline::default();
        let mut in_head =
            !self.tokens[0].mark().starts_with("#m") || matches!(self.tokens[0].mark(), "#min" | "#max");
        in_head &= !matches!(self.tokens[0].mark(), ":~" | "#edge" | "#heuristic" | "#theory");
        // After a colon come conditions, but in `#count { X : p(X) : q(X) }` the first part is a head.
        let (mut depth, mut colons, mut colons_before_condition) = (0, 0, 1);
        for (index, token) in self.tokens.iter().enumerate() {
            match token.mark() {
                "(" => depth += 1,
                ")" => depth -= 1,
                _ if depth > 0 => {}
                ":-" => in_head = false,
                ":" => colons += 1,
                ";" | "|" | "}" => colons = 0,
                "#count" | "#sum" | "#sum+" | "#min" | "#max" => colons_before_condition = 2,
                _ if token.kind == Kind::Identifier => {
                    let negated = index > 0 && self.tokens[index - 1].mark() == "-";
                    for arity in self.arities(index + 1) {
                        let predicate = Predicate { name: self.text(token).into(), arity, negated };
                        if in_head && colons < colons_before_condition {
                            outline.defined.insert(predicate.clone());
                        }
                        outline.mentioned.insert(predicate);
                    }
                }
                _ => {}
            }
        }
        outline
    }

    /// The number of arguments in each part of the pool that may open at this token.
    fn arities(&self, start: usize) -> Vec<usize> {
        let mut arities = vec![0];
        if self.tokens.get(start).is_none_or(|token| token.mark() != "(") {
            return arities;
        }
        let mut parser = self.parser();
        parser.next = start + 1;
        // What is no term is a theory's, and no atom.
        loop {
            if !matches!(parser.mark(), ";" | ")") {
                if parser.term().is_none() {
                    return arities;
                }
                *arities.last_mut().expect("it starts with one") += 1;
            }
            if parser.eat(";") {
                arities.push(0);
            } else if !parser.eat(",") {
                return arities;
            }
        }
    }
}
