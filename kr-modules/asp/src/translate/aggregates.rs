//! Translates an aggregate into a relation of its elements, a fold, and rules that apply its guards.

use super::{Conjunction, Translator, as_terms, variables_in};
use crate::join::{Atom, Goal, Known};
use crate::symbol::{Set, Symbol};
use crate::term::{Comparison, Function, Head, Sign, Term, Tree};

/// An aggregate whose terms are simple.
struct Simple {
    function: Function,
    guards: Vec<(Comparison, Term)>,
    elements: Vec<(Box<[Term]>, Vec<Goal>)>,
    /// The rule's variables that its elements have. They tell its groups apart.
    key: Vec<usize>,
}

impl Translator<'_> {
    /// Adds to the body an atom for each aggregate. `reads` is where the rule's own reads start.
    pub(super) fn aggregates(&mut self, tree: &Tree, reads: usize, body: &mut Conjunction) -> Option<()> {
        if tree.body.aggregates.is_empty() {
            return Some(());
        }
        let mut waiting = Vec::new();
        for aggregate in &tree.body.aggregates {
            let (function, mut guards, mut elements) =
                (aggregate.function, aggregate.guards.clone(), Vec::new());
            guards.iter_mut().for_each(|(_, term)| self.simplify(term, false, &mut body.goals));
            for (tuple, literals) in &aggregate.elements {
                let mut condition = Conjunction::default();
                self.literals(literals, true, &mut condition)?;
                // An aggregate over open atoms is left to clingo's grounder.
                (condition.open.is_empty() && (function == Function::Count || tuple.predicate.arity > 0))
                    .then_some(())?;
                elements
                    .push((self.patterns(&tuple.arguments, false, &mut condition.goals), condition.goals));
            }
            waiting.push(Simple { function, guards, elements, key: Vec::new() });
        }
        let global = globals(tree, body, &waiting);
        for aggregate in &mut waiting {
            let terms = aggregate
                .elements
                .iter()
                .flat_map(|(tuple, goals)| goals.iter().flat_map(Goal::terms).chain(tuple));
            aggregate.key = variables_in(terms).intersection(&global).copied().collect();
        }
        while !waiting.is_empty() {
            let (known, reached) = self.close(&mut body.goals);
            let context =
                body.goals.iter().zip(reached).filter(|(_, reached)| *reached).map(|(goal, _)| goal.clone());
            let next = waiting.iter().position(|aggregate| is_ready(aggregate, &known))?;
            let atom = self.aggregate(waiting.remove(next), context.collect(), &known, reads)?;
            body.goals.push(Goal::Atom(Sign::Plain, atom));
        }
        Some(())
    }

    /// An atom that holds where the aggregate does, among the solutions of `context`.
    fn aggregate(
        &mut self,
        aggregate: Simple,
        context: Vec<Goal>,
        known: &Known,
        reads: usize,
    ) -> Option<Atom> {
        let Simple { function, guards, elements, key } = aggregate;
        let in_guards = variables_in(guards.iter().map(|(_, term)| term));
        let all: Set<usize> = key.iter().chain(&in_guards).copied().collect();
        let given = as_terms(all.iter().copied().filter(|&slot| known.has(slot)));
        let mut groups = Vec::new();
        if !given.is_empty() {
            let atom = self.private(given);
            groups.push(Goal::Atom(Sign::Plain, atom.clone()));
            self.emit(atom, context)?;
        }

        // Tuples of all lengths share a relation: they are padded, and their length comes last.
        let width = elements.iter().map(|(tuple, _)| tuple.len()).max().unwrap_or(0);
        let members = self.private(vec![Term::Anonymous; key.len() + width + 1]).source;
        for (tuple, mut goals) in elements {
            let padding = std::iter::repeat_n(Term::number(0), width - tuple.len())
                .chain([Term::number(tuple.len() as i32)]);
            let arguments = as_terms(key.iter().copied()).into_iter().chain(tuple).chain(padding).collect();
            if !key.is_empty() && !self.stands_alone(&goals, &key) {
                goals.extend(groups.iter().cloned());
                self.result.reads[reads..].iter_mut().for_each(|(_, is_strict)| *is_strict = true);
            }
            self.emit(Atom { source: members, arguments }, goals)?;
        }

        let value = [self.fresh_variable(), self.fresh_variable()];
        let values = self.private([&as_terms(key.iter().copied())[..], &value].concat());
        self.result.folds.push((function, members, values.source));
        let occupied = self.private(as_terms(key));
        self.emit(occupied.clone(), vec![Goal::Atom(Sign::Plain, values.clone())])?;

        let neutral = Term::Value(match function {
            Function::Min => Symbol::Supremum,
            Function::Max => Symbol::Infimum,
            _ => Symbol::Number(0),
        });
        let result = self.private(as_terms(all));
        let cases = [
            (Goal::Atom(Sign::Plain, values), value),
            (Goal::Atom(Sign::Not, occupied), [neutral.clone(), neutral]),
        ];
        for (case, [assigned, compared]) in cases {
            let tests = guards.iter().map(|(comparison, term)| {
                let value = if is_assignment(*comparison, term) { &assigned } else { &compared };
                Goal::Comparison(value.clone(), *comparison, term.clone())
            });
            self.emit(result.clone(), groups.iter().cloned().chain([case]).chain(tests).collect())?;
        }
        Some(result)
    }

    /// Whether an element binds its group's key by itself, and has no more instances than one atom has.
    /// Then all groups are kept up to date, and none is counted afresh when the rest of the body changes.
    fn stands_alone(&self, goals: &[Goal], key: &[usize]) -> bool {
        let mut known = Known::new(self.context.solving);
        let is_safe = !known.close(goals).contains(&false) && key.iter().all(|&slot| known.has(slot));
        let all = variables_in(goals.iter().flat_map(Goal::terms));
        let decides = |goal: &Goal| {
            let mut known = Known::new(self.context.solving);
            let others =
                goals.iter().filter(|other| other.atom().is_none() && !other.terms().any(Term::is_plural));
            known.close(&others.chain([goal]).cloned().collect::<Vec<_>>());
            all.iter().all(|&slot| known.has(slot))
        };
        is_safe && goals.iter().filter(|goal| goal.atom().is_some()).any(decides)
    }
}

/// The variables that occur outside all elements.
fn globals(tree: &Tree, body: &Conjunction, aggregates: &[Simple]) -> Set<usize> {
    let in_head: Vec<&Term> = match &tree.head {
        Head::Atoms(atoms) => atoms.iter().flat_map(|atom| &atom.arguments).collect(),
        Head::Choice(guards, _) => guards.iter().map(|(_, term)| term).collect(),
        Head::Cost(tuple) | Head::Answer(tuple) => tuple.arguments.iter().collect(),
    };
    let in_guards = aggregates.iter().flat_map(|aggregate| &aggregate.guards).map(|(_, term)| term);
    let in_open = body.open.iter().flat_map(|(_, atom)| &atom.arguments);
    variables_in(body.goals.iter().flat_map(Goal::terms).chain(in_guards).chain(in_open).chain(in_head))
}

fn is_ready(aggregate: &Simple, known: &Known) -> bool {
    let test = |(comparison, term): &(Comparison, Term)| {
        Goal::Comparison(Term::number(0), *comparison, term.clone())
    };
    aggregate.key.iter().all(|&slot| known.has(slot))
        && aggregate.guards.iter().all(|guard| known.binds(&test(guard)).is_some())
}

/// Whether clingo takes the guard for an assignment.
fn is_assignment(comparison: Comparison, term: &Term) -> bool {
    let linear = super::Linear::of(term, &|term| term.as_value().cloned());
    comparison == Comparison::Equal && linear.is_some_and(|linear| linear.variable.is_some())
}
