//! The places in a statement of any form where clingo may divide -2147483648 by -1, which kills it.

use std::ops::{Range, RangeInclusive};

use super::Statement;
use crate::arithmetic::Binary;
use crate::term::Term;

/// Places are those of tokens.
#[derive(Debug)]
pub enum Hazard {
    /// A `/` or `\` and its operands.
    Division { tokens: RangeInclusive<usize>, operator: usize, divisor: Term },
    /// A side of a comparison or an end of an interval, from which clingo works out bounds by dividing.
    Bound { tokens: RangeInclusive<usize>, term: Term },
    /// A term such as `5-X`, which clingo solves for `X` by dividing.
    Linear {
        tokens: RangeInclusive<usize>,
        term: Term,
        /// The last token of its literal, if more literals may be put after that.
        literal_end: Option<usize>,
    },
}

impl Statement {
    /// Outer ones come first. `is_body` says that it is a query.
    pub fn hazards(&self, is_body: bool) -> Vec<Hazard> {
        let mut hazards = Vec::new();
        if self.uses_theory {
            return hazards;
        }
        let mut parser = self.parser();
        let (mut in_body, mut in_condition, mut braces, mut has_ended) = (is_body, false, 0, false);
        while parser.next < self.tokens.len() {
            let start = parser.next;
            // A bar after a whole term parts a disjunction.
            let parts = parser.mark() == "|" && self.tokens[start].after_operand;
            let mut terms = Vec::from_iter(if parts { None } else { parser.term() });
            if terms.is_empty() {
                match self.tokens[start].mark() {
                    ":-" | ":~" => (in_body, in_condition) = (true, false),
                    ":" => in_condition = true,
                    "{" => (braces, in_condition) = (braces + 1, false),
                    "}" => (braces, in_condition) = (braces - 1, false),
                    ";" | "|" => in_condition = false,
                    "." => has_ended = true,
                    _ => {}
                }
                parser.next = parser.next.max(start + 1);
                continue;
            }
            let mut sides = vec![start..=parser.next - 1];
            while parser.comparison().is_some() {
                let next = parser.next;
                let Some(term) = parser.term() else {
                    parser.next = next;
                    break;
                };
                terms.push(term);
                sides.push(next..=parser.next - 1);
            }
            let compared = sides.into_iter().zip(&terms).filter(|_| terms.len() > 1);
            hazards.extend(compared.map(|(tokens, term)| Hazard::Bound { tokens, term: term.clone() }));
            let is_whole = matches!(parser.mark(), "," | ";" | "." | "}" | ":-")
                && (start == 0
                    || matches!(self.tokens[start - 1].mark(), "," | ";" | ":" | ":-" | ":~" | "not"));
            let is_conjunct = is_whole && !has_ended && (in_condition || (in_body && braces == 0));
            let has_pool = terms.iter().any(|term| term.any(&|part| matches!(part, Term::Pool(_))));
            let literal_end = (is_conjunct && !has_pool).then_some(parser.next - 1);
            terms.iter().for_each(|term| self.find_hazards(term, true, literal_end, &mut hazards));
        }
        hazards
    }

    fn find_hazards(
        &self,
        term: &Term,
        is_matched: bool,
        literal_end: Option<usize>,
        found: &mut Vec<Hazard>,
    ) {
        let range = match term {
            Term::Unary(operation) => Some(&operation.range),
            Term::Binary(operation) => Some(&operation.range),
            _ => None,
        };
        let is_sum = range.is_some() && !term.any(&|part| matches!(part, Term::Function(_)));
        if let Some(range) = range.filter(|_| is_matched && is_sum) {
            found.push(Hazard::Linear { tokens: self.tokens_in(range), term: term.clone(), literal_end });
        }
        if let Term::Binary(binary) = term
            && matches!(binary.operator, Binary::Divide | Binary::Remainder)
        {
            let tokens = self.tokens_in(&binary.range);
            found.push(Hazard::Division {
                operator: self.last_operator_in(tokens.clone(), &["/", "\\"]),
                tokens,
                divisor: binary.operands[1].clone(),
            });
        }
        if let Term::Interval(interval) = term {
            let tokens = self.tokens_in(&interval.range);
            let (first, last, dots) =
                (*tokens.start(), *tokens.end(), self.last_operator_in(tokens, &[".."]));
            let ends = [first..=dots - 1, dots + 1..=last].into_iter().zip(interval.operands.clone());
            found.extend(ends.map(|(tokens, term)| Hazard::Bound { tokens, term }));
        }
        let is_matched = is_matched && !is_sum && !matches!(term, Term::Interval(_) | Term::Binary(_));
        term.parts().iter().for_each(|part| self.find_hazards(part, is_matched, literal_end, found));
    }

    fn tokens_in(&self, bytes: &Range<usize>) -> RangeInclusive<usize> {
        let before = |byte| self.tokens.partition_point(|token| token.range.start < byte);
        before(bytes.start)..=before(bytes.end) - 1
    }

    /// These operators group to the left, so that of a whole term is the last one outside all brackets.
    fn last_operator_in(&self, tokens: RangeInclusive<usize>, marks: &[&str]) -> usize {
        let mut parser = self.parser();
        let mut operator = *tokens.start();
        parser.next = operator;
        while parser.operand().is_some() && parser.next < *tokens.end() {
            operator = if marks.contains(&parser.mark()) { parser.next } else { operator };
            parser.next += 1;
        }
        operator
    }
}
