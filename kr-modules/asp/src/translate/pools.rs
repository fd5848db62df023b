//! Writes out pools: a rule with one stands for several rules, and an element for several elements.

use crate::term::{Aggregate, Body, Compound, Guard, Head, Literal, Term, Tree};

/// A pool that would give more forms than this is left to clingo.
const MOST_FORMS: usize = 1024;

type Element = (Compound, Vec<Literal>);

pub fn unpool(tree: Tree) -> Option<Vec<Tree>> {
    let heads = match &tree.head {
        Head::Atoms(atoms) if atoms.len() > 1 && atoms.iter().any(|atom| atom.any(&Term::is_plural)) => {
            return None;
        }
        Head::Atoms(atoms) => product(atoms, compounds)?.into_iter().map(Head::Atoms).collect(),
        Head::Cost(tuple) => compounds(tuple)?.into_iter().map(Head::Cost).collect(),
        Head::Answer(_) => vec![tree.head],
        Head::Choice(bounds, atoms) => {
            let atoms = elements(atoms)?;
            product(bounds, guards)?.into_iter().map(|bounds| Head::Choice(bounds, atoms.clone())).collect()
        }
    };
    let aggregates = product(&tree.body.aggregates, |aggregate| {
        let (function, elements) = (aggregate.function, elements(&aggregate.elements)?);
        let forms = product(&aggregate.guards, guards)?.into_iter();
        Some(forms.map(|guards| Aggregate { function, guards, elements: elements.clone() }).collect())
    })?;
    let bodies = pairs(product(&tree.body.literals, literals)?, aggregates)?;
    let tree = |(head, (literals, aggregates))| Tree { head, body: Body { literals, aggregates } };
    Some(pairs(heads, bodies)?.into_iter().map(tree).collect())
}

fn elements(written: &[Element]) -> Option<Vec<Element>> {
    let mut all = Vec::new();
    for (tuple, condition) in written {
        all.append(&mut pairs(compounds(tuple)?, product(condition, literals)?)?);
    }
    Some(all)
}

fn guards((comparison, term): &Guard) -> Option<Vec<Guard>> {
    Some(terms(term)?.into_iter().map(|term| (*comparison, term)).collect())
}

fn literals(literal: &Literal) -> Option<Vec<Literal>> {
    let (sign, atoms) = match literal {
        Literal::Atom(sign, atom) => (*sign, std::slice::from_ref(atom)),
        Literal::Pool(sign, atoms) => (*sign, &atoms[..]),
        Literal::Comparison(left, comparison, right) => {
            let sides = pairs(terms(left)?, terms(right)?)?.into_iter();
            return Some(sides.map(|(left, right)| Literal::Comparison(left, *comparison, right)).collect());
        }
    };
    Some(union(atoms, compounds)?.into_iter().map(|atom| Literal::Atom(sign, atom)).collect())
}

fn compounds(compound: &Compound) -> Option<Vec<Compound>> {
    let form = |arguments: Vec<Term>| Compound {
        predicate: compound.predicate.clone(),
        arguments: arguments.into(),
    };
    Some(product(&compound.arguments, terms)?.into_iter().map(form).collect())
}

pub fn terms(term: &Term) -> Option<Vec<Term>> {
    if let Term::Pool(alternatives) = term {
        return union(alternatives, terms);
    }
    if !term.any(&|part| matches!(part, Term::Pool(_))) {
        return Some(vec![term.clone()]);
    }
    let form = |mut parts: Vec<Term>| {
        let mut form = term.clone();
        form.parts_mut().swap_with_slice(&mut parts);
        form
    };
    Some(product(term.parts(), terms)?.into_iter().map(form).collect())
}

fn union<T>(items: &[T], forms: impl Fn(&T) -> Option<Vec<T>>) -> Option<Vec<T>> {
    let mut all = Vec::new();
    for item in items {
        all.append(&mut forms(item)?);
        (all.len() <= MOST_FORMS).then_some(())?;
    }
    Some(all)
}

/// Each way to take one form of every item.
fn product<T: Clone>(items: &[T], forms: impl Fn(&T) -> Option<Vec<T>>) -> Option<Vec<Vec<T>>> {
    let mut rows = vec![Vec::with_capacity(items.len())];
    for item in items {
        let longer = |(mut row, form): (Vec<T>, T)| {
            row.push(form);
            row
        };
        rows = pairs(rows, forms(item)?)?.into_iter().map(longer).collect();
    }
    Some(rows)
}

fn pairs<A: Clone, B: Clone>(left: Vec<A>, right: Vec<B>) -> Option<Vec<(A, B)>> {
    (left.len() * right.len() <= MOST_FORMS).then_some(())?;
    let (width, rights) = (right.len(), std::iter::repeat_n(right, left.len()).flatten());
    Some(left.into_iter().flat_map(|item| std::iter::repeat_n(item, width)).zip(rights).collect())
}
