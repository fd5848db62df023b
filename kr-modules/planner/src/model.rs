//! Domains as they have been read. All layers share one vocabulary; things are referred to by number.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::Names;

/// The type that every object has.
pub const OBJECT: u32 = 0;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub types: Names<Type>,
    pub predicates: Names<Predicate>,
    /// The types of each one's parameters.
    pub functions: Names<Vec<u32>>,
    /// The lowest comes first.
    pub layers: Vec<Layer>,
    /// How many objects the domains declare. They have the first numbers.
    pub constants: usize,
}

/// `(either a b)` is a type too, and a parent of `a` and `b`.
#[derive(Clone, Debug, Default)]
pub struct Type {
    pub parents: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Predicate {
    pub parameters: Vec<u32>,
    /// The lowest layer that knows it.
    pub layer: usize,
    /// What an abstract predicate means in the layers below. Its parameters are the first slots.
    pub definition: Option<Formula>,
}

#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub name: String,
    pub actions: Names<Action>,
    pub reactions: Vec<Reaction>,
    /// The predicates in its actions' effects.
    pub changes: BTreeSet<u32>,
}

#[derive(Clone, Debug)]
pub struct Action {
    /// The bytes of its name in its file.
    pub place: Range<usize>,
    /// They fill the first slots.
    pub parameters: Vec<Variable>,
    pub precondition: Formula,
    pub effects: Vec<Effect>,
    pub costs: Vec<Cost>,
}

/// For all values of the variables that meet the condition, atoms become true or false. True wins.
#[derive(Clone, Debug)]
pub struct Effect {
    pub variables: Vec<Variable>,
    pub condition: Formula,
    pub changes: Vec<(bool, Atom)>,
}

#[derive(Clone, Debug)]
pub enum Cost {
    Fixed(f64),
    Function(u32, Vec<Term>),
}

/// A layer's rule for a stimulus.
#[derive(Clone, Debug)]
pub struct Reaction {
    pub stimulus: String,
    pub parameters: Vec<Variable>,
    pub precondition: Formula,
    pub response: Response,
}

#[derive(Clone, Debug)]
pub enum Response {
    Continue,
    Abort,
    /// Reach this, and then go on.
    Goal(Formula),
    /// Reach this in place of the agent's goal.
    Instead(Formula),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its index in the bindings. No two variables of one action share it.
    pub slot: usize,
    pub kind: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Slot(usize),
    Object(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Atom {
    pub predicate: u32,
    pub terms: Vec<Term>,
}

/// In negation normal form: a `bool` says whether the atom or the equation is to be true.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    Literal(bool, Atom),
    Equal(bool, Term, Term),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Forall(Variable, Box<Formula>),
    Exists(Variable, Box<Formula>),
}

impl Term {
    #[inline]
    pub fn value(self, bindings: &[u32]) -> u32 {
        match self {
            Term::Slot(slot) => bindings[slot],
            Term::Object(object) => object,
        }
    }
}

impl Variable {
    #[inline]
    pub(crate) fn bind(self, bindings: &mut Vec<u32>, object: u32) {
        if bindings.len() <= self.slot {
            bindings.resize(self.slot + 1, 0);
        }
        bindings[self.slot] = object;
    }
}

impl Formula {
    pub const TRUE: Formula = Formula::All(Vec::new());

    /// The parts that must all hold, with no conjunction among them.
    pub fn conjuncts(&self) -> Vec<&Formula> {
        match self {
            Formula::All(parts) => parts.iter().flat_map(Formula::conjuncts).collect(),
            other => vec![other],
        }
    }

    /// Whether one true part, or instance, makes it true.
    pub fn is_disjunctive(&self) -> bool {
        matches!(self, Formula::Any(_) | Formula::Exists(..))
    }

    pub fn negated(self) -> Formula {
        let all = |parts: Vec<Formula>| parts.into_iter().map(Formula::negated).collect();
        match self {
            Formula::Literal(truth, atom) => Formula::Literal(!truth, atom),
            Formula::Equal(truth, a, b) => Formula::Equal(!truth, a, b),
            Formula::All(parts) => Formula::Any(all(parts)),
            Formula::Any(parts) => Formula::All(all(parts)),
            Formula::Forall(variable, body) => Formula::Exists(variable, Box::new(body.negated())),
            Formula::Exists(variable, body) => Formula::Forall(variable, Box::new(body.negated())),
        }
    }

    /// Calls `visit` with itself and each formula within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Formula)) {
        visit(self);
        match self {
            Formula::Literal(..) | Formula::Equal(..) => {}
            Formula::All(parts) | Formula::Any(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Formula::Forall(_, body) | Formula::Exists(_, body) => body.walk(visit),
        }
    }

    pub fn predicates(&self) -> BTreeSet<u32> {
        let mut predicates = BTreeSet::new();
        self.walk(&mut |part| {
            if let Formula::Literal(_, atom) = part {
                predicates.insert(atom.predicate);
            }
        });
        predicates
    }
}

impl Model {
    /// The types themselves, and all above them.
    pub fn ancestors(&self, kinds: &[u32]) -> BTreeSet<u32> {
        let (mut found, mut open) = (BTreeSet::from([OBJECT]), kinds.to_vec());
        while let Some(kind) = open.pop() {
            if found.insert(kind) {
                open.extend(&self.types[kind].parents);
            }
        }
        found
    }

    /// Whether actions say what they cost. Otherwise each costs 1.
    pub fn has_costs(&self, layer: usize) -> bool {
        self.layers[layer].actions.iter().any(|(_, action)| !action.costs.is_empty())
    }

    /// The same condition, with `arguments` in its first slots, in the words of `layer`: the abstract
    /// predicates of higher layers give way to their definitions.
    pub fn lowered(&self, formula: &Formula, arguments: &[u32], layer: usize) -> Formula {
        let mut terms = arguments.iter().copied().map(Term::Object).collect();
        self.lower(formula, &mut terms, &mut 0, layer)
    }

    /// `terms` has what each slot stands for. Quantifiers take new slots, of which `used` are taken.
    fn lower(&self, formula: &Formula, terms: &mut Vec<Term>, used: &mut usize, layer: usize) -> Formula {
        let term = |term: &Term| if let Term::Slot(slot) = *term { terms[slot] } else { *term };
        match formula {
            Formula::Equal(truth, a, b) => Formula::Equal(*truth, term(a), term(b)),
            Formula::Literal(truth, atom) => {
                let mut terms = atom.terms.iter().map(term).collect();
                match &self.predicates[atom.predicate] {
                    Predicate { layer: home, definition: Some(meaning), .. } if *home > layer => {
                        let meaning = self.lower(meaning, &mut terms, used, layer);
                        if *truth { meaning } else { meaning.negated() }
                    }
                    _ => Formula::Literal(*truth, Atom { predicate: atom.predicate, terms }),
                }
            }
            Formula::All(parts) | Formula::Any(parts) => {
                let parts = parts.iter().map(|part| self.lower(part, terms, used, layer)).collect();
                if matches!(formula, Formula::All(_)) { Formula::All(parts) } else { Formula::Any(parts) }
            }
            Formula::Forall(old, body) | Formula::Exists(old, body) => {
                let new = Variable { slot: *used, kind: old.kind };
                *used += 1;
                terms.resize(terms.len().max(old.slot + 1), Term::Object(0));
                terms[old.slot] = Term::Slot(new.slot);
                let body = Box::new(self.lower(body, terms, used, layer));
                if matches!(formula, Formula::Forall(..)) {
                    Formula::Forall(new, body)
                } else {
                    Formula::Exists(new, body)
                }
            }
        }
    }

    /// These predicates, and all that their definitions rest on.
    pub fn foundations(&self, predicates: BTreeSet<u32>) -> BTreeSet<u32> {
        let (mut open, mut found) = (Vec::from_iter(predicates), BTreeSet::new());
        while let Some(predicate) = open.pop() {
            if found.insert(predicate) {
                open.extend(self.predicates[predicate].definition.iter().flat_map(Formula::predicates));
            }
        }
        found
    }
}

impl Action {
    /// The predicates that it reads or changes.
    pub(crate) fn predicates(&self) -> impl Iterator<Item = u32> {
        let of_effects = self.effects.iter().flat_map(|effect| {
            effect.changes.iter().map(|(_, atom)| atom.predicate).chain(effect.condition.predicates())
        });
        of_effects.chain(self.precondition.predicates())
    }
}
