//! Turns a statement into rules of the plain form that the engine runs.
//!
//! A rule that needs search becomes rules that find the atoms that it might make true and its ground
//! instances, and a [`Schema`] by which those are handed to clingo.

mod aggregates;
mod heads;
pub mod pools;
mod terms;

use std::sync::Arc;

pub use self::terms::Linear;
use crate::arithmetic::Binary;
use crate::join::{Atom, Goal, Known, MOST_GOALS, Solving};
use crate::symbol::{Map, Name, Predicate, Set, Symbol};
use crate::term::{Comparison, Function, Literal, Sign, Term, Tree};

#[derive(Debug)]
pub enum Source {
    Named(Predicate),
    /// A relation of this arity that only the translation has.
    Private(usize),
}

/// A safe rule with one head. Its atoms hold no arithmetic, and no `not not`.
#[derive(Debug)]
pub struct Horn {
    pub head: Atom,
    pub body: Box<[Goal]>,
    pub variables: usize,
}

/// An atom in an instance: its source, and the column where its arguments start.
pub type Span = (usize, usize);

/// What the head of each instance is.
#[derive(Debug)]
pub enum Shape {
    /// One of the atoms holds. A constraint has none.
    Atoms(Vec<Span>),
    /// The guards with their columns; and for each element, the source whose rows are an instance and then
    /// an atom's arguments, and the source of that atom.
    Choice(Vec<(Comparison, usize)>, Vec<(usize, usize)>),
    /// The column from which on it holds weight, priority and terms.
    Cost(usize),
}

/// How to read a ground rule from each row of `instances`.
#[derive(Debug)]
pub struct Schema {
    pub instances: usize,
    pub head: Shape,
    pub body: Vec<(Sign, Span)>,
}

impl Schema {
    /// The sources that its ground rules are read from.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        let elements = if let Shape::Choice(_, elements) = &self.head { &elements[..] } else { &[] };
        let in_body = self.body.iter().map(|(_, (source, _))| *source);
        elements.iter().map(|(source, _)| *source).chain(in_body).chain([self.instances])
    }
}

/// The relation that has a row while a constraint is violated. No atom has an empty name.
pub fn violation() -> Predicate {
    Predicate { name: Name::default(), arity: 0, negated: false }
}

#[derive(Debug, Default)]
pub struct Translation {
    /// For a query, the first two are its inputs and its answers.
    pub sources: Vec<Source>,
    pub horns: Vec<Arc<Horn>>,
    /// Each aggregate's function, and the sources of its elements and its values.
    pub folds: Vec<(Function, usize, usize)>,
    pub schemas: Vec<Schema>,
    /// The sources in its heads.
    pub defines: Vec<usize>,
    /// The sources in its bodies, and whether a cycle through one needs search.
    pub reads: Vec<(usize, bool)>,
    /// What in it needs search, whatever the other rules are.
    pub guess: Option<&'static str>,
    /// In a cycle, it might give ever new terms where clingo would find an end.
    pub may_diverge: bool,
}

pub const INPUTS: usize = 0;
pub const ANSWERS: usize = 1;

#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    Values(&'a [Symbol]),
    /// So many are read from the source [`INPUTS`]. The number of outputs comes second.
    OfQuery(usize, usize),
    /// So many stand for any values, to judge safety.
    Unknown(usize),
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub constants: &'a Map<Name, Symbol>,
    pub inputs: Inputs<'a>,
    /// With `Never`, only rules that clingo is sure to accept get a translation.
    pub solving: Solving,
    /// For a rule that needs search: the predicates that do.
    pub is_open: Option<&'a dyn Fn(&Predicate) -> bool>,
}

/// A conjunction on its way into rules.
#[derive(Clone, Default)]
struct Conjunction {
    /// What the engine can tell. For an open atom that is whether it is possible.
    goals: Vec<Goal>,
    /// The literals that are left to the search.
    open: Vec<(Sign, Atom)>,
}

struct Translator<'a> {
    context: Context<'a>,
    result: Translation,
    named: Map<Predicate, usize>,
    inputs: Vec<Term>,
    variables: usize,
}

/// `None` where the engine cannot run it.
pub fn translate(trees: Vec<Tree>, variables: usize, context: Context<'_>) -> Option<Translation> {
    let mut translator = Translator {
        context,
        result: Translation::default(),
        named: Map::default(),
        inputs: Vec::new(),
        variables,
    };
    let mut start = Conjunction::default();
    if let Inputs::Values(values) = context.inputs {
        translator.inputs.extend(values.iter().cloned().map(Term::Value));
    } else if let Inputs::OfQuery(count, _) | Inputs::Unknown(count) = context.inputs {
        translator.inputs = (0..count).map(|_| translator.fresh_variable()).collect();
        let inputs = translator.private(translator.inputs.clone());
        start.goals.push(Goal::Atom(Sign::Plain, inputs));
    }
    if let Inputs::OfQuery(_, outputs) = context.inputs {
        translator.result.sources.push(Source::Private(outputs));
    }
    let written = translator.variables;
    for tree in trees {
        for tree in pools::unpool(tree)? {
            translator.variables = written;
            translator.rule(tree, start.clone())?;
        }
    }
    let mut result = translator.result;
    result.sources.shrink_to_fit();
    result.horns.shrink_to_fit();
    Some(result)
}

fn variables_in<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Set<usize> {
    let mut slots = Set::default();
    terms.into_iter().for_each(|term| term.each_variable(&mut |slot| _ = slots.insert(slot)));
    slots
}

fn as_terms(slots: impl IntoIterator<Item = usize>) -> Vec<Term> {
    slots.into_iter().map(Term::Variable).collect()
}

impl Translator<'_> {
    fn source(&mut self, predicate: &Predicate) -> usize {
        *self.named.entry(predicate.clone()).or_insert_with(|| {
            self.result.sources.push(Source::Named(predicate.clone()));
            self.result.sources.len() - 1
        })
    }

    /// An atom of a new private relation.
    fn private(&mut self, arguments: Vec<Term>) -> Atom {
        self.result.sources.push(Source::Private(arguments.len()));
        Atom { source: self.result.sources.len() - 1, arguments: arguments.into() }
    }

    fn literals(&mut self, literals: &[Literal], is_strict: bool, into: &mut Conjunction) -> Option<()> {
        (literals.len() <= MOST_GOALS).then_some(())?;
        for literal in literals {
            let (sign, written) = match literal {
                Literal::Atom(sign, atom) => (*sign, atom),
                Literal::Pool(..) => return None,
                Literal::Comparison(left, comparison, right) => {
                    self.comparison([left.clone(), right.clone()], *comparison, &mut into.goals)?;
                    continue;
                }
            };
            let hides = |term: &Term| matches!(term, Term::Function(function) if function.hides_anonymous());
            (sign == Sign::Plain || !(written.hides_anonymous() || written.any(&hides))).then_some(())?;
            let arguments = self.patterns(&written.arguments, sign != Sign::Plain, &mut into.goals);
            let mut atom = Atom { source: self.source(&written.predicate), arguments };
            self.result.reads.push((atom.source, is_strict || sign != Sign::Plain));
            let is_open = self.context.is_open.is_some_and(|is_open| is_open(&written.predicate));
            if atom.arguments.iter().any(|argument| argument.any(&Term::is_anonymous)) {
                atom = self.project(atom, is_open)?;
            }
            if is_open {
                into.open.push((sign, atom.clone()));
            }
            if !is_open || sign == Sign::Plain {
                into.goals.push(Goal::Atom(sign, atom));
            }
        }
        Some(())
    }

    fn comparison(
        &mut self,
        mut sides: [Term; 2],
        comparison: Comparison,
        goals: &mut Vec<Goal>,
    ) -> Option<()> {
        let hides = |term: &Term| matches!(term, Term::Function(function) if function.hides_anonymous());
        (!sides.iter().any(|side| side.any(&hides))).then_some(())?;
        let is_range =
            matches!((&sides, comparison), ([Term::Variable(_), Term::Interval(_)], Comparison::Equal));
        let parts = if is_range { sides[1].parts_mut() } else { &mut sides[..] };
        parts.iter_mut().for_each(|part| self.simplify(part, false, goals));
        let [left, right] = sides;
        goals.push(Goal::Comparison(left, comparison, right));
        Some(())
    }

    /// An atom without `_` that holds where some value for each `_` makes this one hold.
    fn project(&mut self, atom: Atom, is_open: bool) -> Option<Atom> {
        let projection = self.private(as_terms(variables_in(&atom.arguments)));
        let atom = Atom { arguments: self.patterns(&atom.arguments, false, &mut Vec::new()), ..atom };
        let open = if is_open { vec![(Sign::Plain, atom.clone())] } else { Vec::new() };
        let body = Conjunction { goals: vec![Goal::Atom(Sign::Plain, atom)], open };
        self.derive(vec![projection.clone()], body, is_open)?;
        Some(projection)
    }

    /// Which variables the goals bind, and which goals can be reached. Where a variable gets its value
    /// only from a product, this adds the equation by which clingo finds it.
    fn close(&self, goals: &mut Vec<Goal>) -> (Known, Vec<bool>) {
        let mut known = Known::new(self.context.solving);
        loop {
            let reached = known.close(goals);
            let stuck = goals.iter().zip(&reached).filter(|(_, reached)| !**reached);
            let quotient = stuck.filter(|_| self.context.solving != Solving::Never).find_map(|(goal, _)| {
                let Goal::Comparison(left, Comparison::Equal, right) = goal else { return None };
                let (term, value) = if known.has_value(left) { (right, left) } else { (left, right) };
                let Linear { variable, factor, offset } = Linear::of(term, &|term| term.as_value().cloned())?;
                let variable =
                    variable.filter(|variable| !known.has_value(variable) && known.has_value(value))?;
                let product = Term::binary(value.clone(), Binary::Subtract, Term::number(offset));
                let quotient = Term::binary(product, Binary::Divide, Term::number(factor));
                Some(Goal::Comparison(variable.clone(), Comparison::Equal, quotient))
            });
            let Some(quotient) = quotient else { return (known, reached) };
            goals.push(quotient);
        }
    }

    /// Adds a rule, unless it is unsafe.
    fn emit(&mut self, head: Atom, mut goals: Vec<Goal>) -> Option<()> {
        (goals.len() <= MOST_GOALS).then_some(())?;
        let (known, reached) = self.close(&mut goals);
        (!reached.contains(&false) && head.arguments.iter().all(|term| known.has_value(term)))
            .then_some(())?;
        for goal in &mut goals {
            if let Goal::Atom(sign @ Sign::NotNot, _) = goal {
                *sign = Sign::Plain;
            }
        }
        if goals.len() > 1 {
            self.drop_lone_variables(&head, &mut goals);
        }
        self.result.horns.push(Arc::new(Horn { head, body: goals.into(), variables: self.variables }));
        Some(())
    }

    /// A variable that only one atom has would multiply the rule's instances, so it is projected away.
    fn drop_lone_variables(&mut self, head: &Atom, goals: &mut [Goal]) {
        let mut mentions = vec![0; self.variables];
        let terms = goals.iter().flat_map(Goal::terms).chain(&head.arguments);
        terms.for_each(|term| term.each_variable(&mut |slot| mentions[slot] += 1));
        if !mentions.contains(&1) || goals.iter().filter_map(Goal::atom).count() == 1 {
            return;
        }
        for goal in goals {
            let Goal::Atom(Sign::Plain, atom) = goal else { continue };
            let slots = variables_in(&atom.arguments);
            if slots.iter().any(|&slot| mentions[slot] == 1) {
                let head = self.private(as_terms(slots.into_iter().filter(|&slot| mentions[slot] > 1)));
                let body = [std::mem::replace(goal, Goal::Atom(Sign::Plain, head.clone()))].into();
                self.result.horns.push(Arc::new(Horn { head, body, variables: self.variables }));
            }
        }
    }
}
