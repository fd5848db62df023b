//! Translates a rule, by the kind of its head.

use super::{ANSWERS, Conjunction, Schema, Shape, Span, Translator, as_terms, variables_in, violation};
use crate::join::{Atom, Goal};
use crate::term::{Comparison, Compound, Guard, Head, Literal, Sign, Term, Tree};

/// The columns of a rule's instances.
#[derive(Default)]
struct Columns(Vec<Term>);

impl Columns {
    fn take(&mut self, terms: &[Term]) -> usize {
        self.0.extend_from_slice(terms);
        self.0.len() - terms.len()
    }

    fn span(&mut self, atom: &Atom) -> Span {
        (atom.source, self.take(&atom.arguments))
    }

    fn body(&mut self, body: &Conjunction) -> Vec<(Sign, Span)> {
        body.open.iter().map(|(sign, atom)| (*sign, self.span(atom))).collect()
    }
}

impl Translator<'_> {
    pub(super) fn rule(&mut self, tree: Tree, mut body: Conjunction) -> Option<()> {
        let reads = self.result.reads.len();
        self.literals(&tree.body.literals, false, &mut body)?;
        self.result.may_diverge |= body.goals.iter().any(makes_terms) || !tree.body.aggregates.is_empty();
        self.aggregates(&tree, reads, &mut body)?;
        let needs_search = self.context.is_open.is_some();
        match &tree.head {
            Head::Answer(tuple) => self.derive(
                vec![Atom { source: ANSWERS, arguments: tuple.arguments.clone() }],
                body,
                needs_search,
            ),
            Head::Atoms(atoms) if atoms.is_empty() && !needs_search => {
                let head = Atom { source: self.source(&violation()), arguments: Box::default() };
                self.emit(head, body.goals)
            }
            Head::Atoms(atoms) => {
                let goals = body.goals.len();
                let heads = atoms.iter().map(|atom| self.head(atom, &mut body.goals)).collect();
                if atoms.len() > 1 {
                    self.result.guess = Some("it is a disjunction");
                    // What becomes of it where one atom is undefined is clingo's to say.
                    (body.goals.len() == goals).then_some(())?;
                }
                self.derive(heads, body, needs_search || atoms.len() > 1)
            }
            Head::Choice(guards, elements) => self.choice(guards, elements, body),
            Head::Cost(tuple) => {
                self.result.guess = Some("it optimises");
                let tuple = self.patterns(&tuple.arguments, false, &mut body.goals);
                let mut columns = Columns::default();
                let (open, head) = (columns.body(&body), Shape::Cost(columns.take(&tuple)));
                let instances = self.private(columns.0);
                self.result.schemas.push(Schema { instances: instances.source, head, body: open });
                self.emit(instances, body.goals)
            }
        }
    }

    fn head(&mut self, atom: &Compound, goals: &mut Vec<Goal>) -> Atom {
        let (source, known) = (self.source(&atom.predicate), goals.len());
        let arguments = self.patterns(&atom.arguments, false, goals);
        self.result.defines.push(source);
        self.result.may_diverge |= goals[known..].iter().any(makes_terms)
            || arguments.iter().any(|term| matches!(term, Term::Function(_)));
        Atom { source, arguments }
    }

    /// The body makes one of the heads true. Without search there is just one.
    pub(super) fn derive(
        &mut self,
        mut heads: Vec<Atom>,
        body: Conjunction,
        needs_search: bool,
    ) -> Option<()> {
        if !needs_search {
            return self.emit(heads.pop()?, body.goals);
        }
        let mut columns = Columns::default();
        let (open, head) =
            (columns.body(&body), Shape::Atoms(heads.iter().map(|head| columns.span(head)).collect()));
        let instances = self.private(columns.0);
        self.result.schemas.push(Schema { instances: instances.source, head, body: open });
        for head in heads {
            self.emit(head, vec![Goal::Atom(Sign::Plain, instances.clone())])?;
        }
        self.emit(instances, body.goals)
    }

    fn choice(
        &mut self,
        guards: &[Guard],
        elements: &[(Compound, Vec<Literal>)],
        mut body: Conjunction,
    ) -> Option<()> {
        self.result.guess = Some("it is a choice");
        let mut columns = Columns::default();
        let open = columns.body(&body);
        let mut bounds = Vec::new();
        for (comparison, term) in guards {
            bounds.push((
                *comparison,
                columns.take(&self.patterns(std::slice::from_ref(term), false, &mut body.goals)),
            ));
        }
        let mut parts = Vec::new();
        for (atom, literals) in elements {
            let mut condition = Conjunction::default();
            self.literals(literals, false, &mut condition)?;
            condition.open.is_empty().then_some(())?;
            self.result.may_diverge |= condition.goals.iter().any(makes_terms);
            parts.push((self.head(atom, &mut condition.goals), condition.goals));
        }
        let global = variables_in(body.goals.iter().flat_map(Goal::terms).chain(&columns.0));
        let terms =
            parts.iter().flat_map(|(atom, goals)| goals.iter().flat_map(Goal::terms).chain(&atom.arguments));
        columns.take(&as_terms(variables_in(terms).intersection(&global).copied()));

        let instances = self.private(columns.0);
        let mut sources = Vec::new();
        for (atom, mut goals) in parts {
            let element = self.private([&instances.arguments[..], &atom.arguments].concat());
            sources.push((element.source, atom.source));
            goals.push(Goal::Atom(Sign::Plain, instances.clone()));
            self.emit(atom, vec![Goal::Atom(Sign::Plain, element.clone())])?;
            self.emit(element, goals)?;
        }
        self.result.schemas.push(Schema {
            instances: instances.source,
            head: Shape::Choice(bounds, sources),
            body: open,
        });
        self.emit(instances, body.goals)
    }
}

/// Whether it may give a variable a value that is in no atom, from the values of others.
fn makes_terms(goal: &Goal) -> bool {
    let is_computed =
        |term: &Term| !term.parts().is_empty() && term.any(&|part| matches!(part, Term::Variable(_)));
    matches!(goal, Goal::Comparison(left, Comparison::Equal, right) if is_computed(left) || is_computed(right))
}
