//! clingo's process dies of -2147483648 / -1, so rules are reworded where it might work that out.

use std::ops::RangeInclusive;

use crate::evaluate::Bindings;
use crate::store::Rule;
use crate::symbol::{Map, Symbol};
use crate::syntax::{Hazard, Kind, Statement};
use crate::term::Term;
use crate::translate::{Linear, pools};

const HUGE: u32 = 1 << 30;

/// The edits, by the place of the token.
pub fn disarm(rule: &Rule, bindings: &Bindings<'_>) -> Map<usize, Edit> {
    let value = |term: &Term| bindings.value(term).ok();
    let mut edits: Map<usize, Edit> = Map::default();
    let wrap = |edits: &mut Map<usize, Edit>, tokens: RangeInclusive<usize>, before, after| {
        edits.entry(*tokens.start()).or_default().before.push_str(before);
        edits.entry(*tokens.end()).or_default().after.insert_str(0, after);
    };
    let mut replaced = 0..0;
    for hazard in rule.hazards() {
        match hazard {
            Hazard::Bound { tokens, term } => {
                if has_large_numbers(&term, rule.is_plainly_safe, &value) {
                    wrap(&mut edits, tokens, "@same(", ")");
                }
            }
            Hazard::Division { operator, .. } if replaced.contains(&operator) => {}
            Hazard::Division { tokens, operator, divisor } => {
                if value(&divisor).is_none_or(|divisor| divisor == Symbol::Number(-1)) {
                    let is_quotient = rule.statement.tokens[operator].mark() == "/";
                    wrap(&mut edits, tokens, if is_quotient { "@divide(" } else { "@remainder(" }, ")");
                    edits.entry(operator).or_default().instead = Some(",".into());
                }
            }
            Hazard::Linear { tokens, term, literal_end } => {
                match (negation(&term, &value), literal_end) {
                    (None, _) => {}
                    // `5-X` becomes `V`, with `V = W+5, W = -X`: a lone minus is solved without a division.
                    (Some(Some((variable, offset))), Some(end)) if offset.unsigned_abs() < HUGE => {
                        let [sum, negated] =
                            ["Sum", "Negated"].map(|role| fresh_name(&rule.statement, role, *tokens.start()));
                        let variable = tokens
                            .clone()
                            .map(|place| &rule.statement.tokens[place])
                            .find(|token| token.kind == variable);
                        let variable = variable.map_or("_", |token| rule.statement.text(token));
                        replaced = *tokens.start()..tokens.end() + 1;
                        tokens
                            .for_each(|place| edits.entry(place).or_default().instead = Some(String::new()));
                        let equations = format!(", {sum} = {negated}+({offset}), {negated} = -{variable}");
                        edits.entry(end).or_default().after.push_str(&equations);
                        edits.entry(replaced.start).or_default().instead = Some(sum);
                    }
                    // With no place for equations, it becomes a term of the same value that is never solved.
                    _ => wrap(&mut edits, tokens, "((", ")?0)"),
                }
            }
        }
    }
    edits
}

/// Whether bounds that clingo works out from the term might overflow. A rule that is not plainly safe
/// may need them, so it keeps all that it can.
fn has_large_numbers(term: &Term, is_plainly_safe: bool, value: &impl Fn(&Term) -> Option<Symbol>) -> bool {
    let (most_offset, most_factor) = if is_plainly_safe { (1 << 20, 1 << 7) } else { (HUGE, 1 << 15) };
    let is_large = |part: &Term| {
        Linear::of(part, value).is_some_and(|linear| {
            linear.offset.unsigned_abs() >= most_offset || linear.factor.unsigned_abs() >= most_factor
        })
    };
    let is_sum = |form: &&Term| !matches!(form, Term::Function(_) | Term::Interval(_));
    pools::terms(term).is_some_and(|forms| forms.iter().filter(is_sum).any(|form| form.any(&is_large)))
}

/// `Some` where clingo would solve a form of the term by dividing by -1. With one form only, it gives
/// the kind of the variable's token and the offset.
fn negation(term: &Term, value: &impl Fn(&Term) -> Option<Symbol>) -> Option<Option<(Kind, i32)>> {
    let Some(forms) = pools::terms(term) else { return Some(None) };
    // Only a minus outside all other arithmetic, as in `-X` or `-(-(-X))`, is left as it is.
    let divides = |form: &&Term| form.any(&|part| matches!(part, Term::Binary(_)));
    let linear = forms
        .iter()
        .filter(divides)
        .filter_map(|form| Linear::of(form, value))
        .find(|linear| linear.factor == -1)?;
    let kind = match linear.variable? {
        Term::Variable(slot) => Kind::Variable(*slot as u32),
        Term::Input(index) => Kind::Input(*index as u32),
        Term::Anonymous => Kind::Anonymous,
        _ => return None,
    };
    Some((forms.len() == 1).then_some((kind, linear.offset)))
}

/// A variable that the statement does not have.
fn fresh_name(statement: &Statement, role: &str, place: usize) -> String {
    let mut name = format!("'_{role}{place}");
    while statement.tokens.iter().any(|token| statement.text(token) == name) {
        name.push('\'');
    }
    name
}

/// What becomes of one token.
#[derive(Default)]
pub struct Edit {
    pub before: String,
    pub instead: Option<String>,
    pub after: String,
}
