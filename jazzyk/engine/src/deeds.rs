//! A program as tools see it: what it can do, and under which conditions.

use jazzyk_syntax::Span;

use crate::program::{Arm, Mst};
use crate::{Call, Program};

/// An update, an `exit` or a written `skip`, in its place.
pub struct Deed<'p, 'w> {
    pub span: Span,
    /// If it is an update.
    pub call: Option<&'p Call>,
    /// From the root to the deed itself, each node with the part of it that leads on.
    pub(crate) path: &'w [(&'p Mst, usize)],
}

/// A rule above a deed.
#[derive(Clone, Copy)]
pub struct Condition<'p> {
    arm: &'p Arm,
    /// Whether its query must have an answer. If not, the deed is in its `else`.
    pub holds: bool,
}

impl<'p> Condition<'p> {
    /// From `when` to the end of the query.
    pub fn span(&self) -> Span {
        self.arm.span
    }

    pub fn calls(&self) -> Vec<&'p Call> {
        let mut calls = Vec::new();
        self.arm.query.each_call(&mut |call| calls.push(call));
        calls
    }

    /// What it binds for the deed.
    pub fn variables(&self) -> Vec<&'p str> {
        if self.holds { self.arm.query.variables() } else { Vec::new() }
    }
}

impl<'p> Deed<'p, '_> {
    /// The outermost first.
    pub fn conditions(&self) -> impl Iterator<Item = Condition<'p>> {
        self.path.iter().flat_map(|&(node, part)| {
            let arms: &'p [Arm] = if let Mst::When { arms, .. } = node { arms } else { &[] };
            arms.iter()
                .take(part + 1)
                .enumerate()
                .map(move |(index, arm)| Condition { arm, holds: index == part })
        })
    }

    /// The choices above it, the outermost first: each by its number, with the alternative that holds it.
    pub fn alternatives(&self) -> impl Iterator<Item = (u32, u32)> {
        self.path.iter().filter_map(|&(node, part)| match node {
            Mst::Choice { number, .. } => Some((*number as u32, part as u32)),
            _ => None,
        })
    }
}

impl Mst {
    /// The `then` parts of a chain come before its `else`.
    pub(crate) fn part(&self, index: usize) -> Option<&Mst> {
        match self {
            Mst::Skip(_) | Mst::Exit { .. } | Mst::Update(_) => None,
            Mst::Sequence(parts)
            | Mst::Choice { alternatives: parts, .. }
            | Mst::First { alternatives: parts, .. } => parts.get(index),
            Mst::When { arms, otherwise, .. } if index == arms.len() => otherwise.as_deref(),
            Mst::When { arms, .. } => arms.get(index).map(|arm| &arm.then),
        }
    }

    fn each_deed<'p>(&'p self, path: &mut Vec<(&'p Mst, usize)>, visit: &mut dyn FnMut(&Deed<'p, '_>)) {
        path.push((self, 0));
        match self {
            Mst::Skip(span) | Mst::Exit { span, .. } => visit(&Deed { span: *span, call: None, path }),
            Mst::Update(call) => visit(&Deed { span: call.span, call: Some(call), path }),
            _ => {
                let depth = path.len() - 1;
                while let Some(part) = self.part(path[depth].1) {
                    part.each_deed(path, visit);
                    path[depth].1 += 1;
                }
            }
        }
        path.pop();
    }

    fn each_query<'p>(&'p self, visit: &mut dyn FnMut(&'p Call)) {
        if let Mst::When { arms, .. } = self {
            arms.iter().for_each(|arm| arm.query.each_call(visit));
        }
        (0..).map_while(|index| self.part(index)).for_each(|part| part.each_query(visit));
    }

    fn each_call<'p>(&'p self, visit: &mut dyn FnMut(&'p Call)) {
        match self {
            Mst::Update(call) => visit(call),
            Mst::When { arms, .. } => arms.iter().for_each(|arm| arm.query.each_call(visit)),
            _ => {}
        }
        (0..).map_while(|index| self.part(index)).for_each(|part| part.each_call(visit));
    }
}

impl Program {
    /// In the order of the text.
    pub fn each_deed<'p>(&'p self, mut visit: impl FnMut(&Deed<'p, '_>)) {
        self.mst.each_deed(&mut Vec::new(), &mut visit);
    }

    /// Every notification, query and update, those of asides too, by their numbers.
    pub fn calls(&self) -> Vec<&Call> {
        let mut calls = Vec::with_capacity(self.calls);
        for module in &self.modules {
            calls.extend(module.on_initialize.iter().chain(&module.on_cycle).chain(&module.on_finalize));
        }
        std::iter::once(&self.mst)
            .chain(&self.asides)
            .for_each(|mst| mst.each_call(&mut |call| calls.push(call)));
        calls.sort_by_key(|call| call.number);
        calls
    }

    /// Those of the mst, then those of the asides.
    pub fn each_query<'p>(&'p self, mut visit: impl FnMut(&'p Call)) {
        for mst in std::iter::once(&self.mst).chain(&self.asides) {
            mst.each_query(&mut visit);
        }
    }

    /// The queries and updates of one aside.
    pub fn calls_of(&self, aside: usize) -> Vec<&Call> {
        let mut calls = Vec::new();
        self.asides[aside].each_call(&mut |call| calls.push(call));
        calls
    }
}
