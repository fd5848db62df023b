//! The walk over msts and queries, which tracks what is bound where.

use foldhash::HashMap;
use jazzyk_sdk::Role;
use jazzyk_syntax::ast;

use super::Checker;
use super::calls::Use;
use super::scope::Loss;
use crate::program::{Arm, Form, Mst, Query, Side};

impl Checker<'_> {
    /// A broken part comes out as one that does nothing; the program will not be run.
    pub(super) fn mst(&mut self, mst: &ast::Mst) -> Mst {
        match mst {
            ast::Mst::Skip(span) => Mst::Skip(*span),
            ast::Mst::Exit { status, span } => Mst::Exit { status: *status, span: *span },
            ast::Mst::Update(call) => self
                .call(&Use::call(call, Role::Update))
                .map_or_else(Mst::nothing, |call| Mst::Update(Box::new(call))),
            ast::Mst::Sequence(parts) => Mst::Sequence(self.msts(parts)),
            ast::Mst::First(alternatives) => {
                let alternatives = self.msts(alternatives);
                Mst::First { index: self.index(alternatives.iter().map(Mst::guard)), alternatives }
            }
            ast::Mst::Choice(alternatives) => {
                let number = self.choices.len();
                self.choices.push(alternatives.len());
                let alternatives = self.msts(alternatives);
                Mst::Choice { number, index: self.index(alternatives.iter().map(Mst::guard)), alternatives }
            }
            ast::Mst::When { arms, otherwise } => {
                let arms: Box<[Arm]> = arms.iter().map(|arm| self.arm(arm)).collect();
                let otherwise = otherwise.as_ref().map(|mst| Box::new(self.mst(mst)));
                Mst::When { index: self.index(arms.iter().map(|arm| arm.query.guard())), arms, otherwise }
            }
        }
    }

    pub(super) fn aside(&mut self, aside: &ast::Aside) -> Mst {
        match aside {
            ast::Aside::Mst(mst) => self.mst(mst),
            ast::Aside::Query(query, span) => {
                let then = ast::Mst::Sequence(Vec::new());
                let arm = self.arm(&ast::Arm { each: false, query: query.clone(), then, span: *span });
                Mst::When { arms: Box::new([arm]), otherwise: None, index: None }
            }
        }
    }

    fn msts(&mut self, parts: &[ast::Mst]) -> Box<[Mst]> {
        parts.iter().map(|part| self.mst(part)).collect()
    }

    fn arm(&mut self, arm: &ast::Arm) -> Arm {
        let depth = self.scope.depth();
        let query = self.query(&arm.query);
        let then = self.mst(&arm.then);
        self.scope.unbind(depth, Loss::Then);
        Arm { each: arm.each, query, then, span: arm.span }
    }

    /// Leaves what the query binds in scope.
    fn query(&mut self, query: &ast::Query) -> Query {
        let depth = self.scope.depth();
        let form = match query {
            ast::Query::Constant(truth) => Form::Constant(*truth),
            ast::Query::Call(call) => self
                .call(&Use::call(call, Role::Query))
                .map_or(Form::Constant(false), |call| Form::Call(Box::new(call))),
            ast::Query::Not(inner) => {
                let inner = self.query(inner);
                self.scope.unbind(depth, Loss::Not);
                Form::Not(Box::new(inner))
            }
            ast::Query::And(parts) => Form::And(parts.iter().map(|part| self.query(part)).collect()),
            ast::Query::Or(sides) => self.or(sides),
        };
        Query { width: self.scope.depth() - depth, form }
    }

    fn or(&mut self, sides: &[ast::Query]) -> Form {
        let depth = self.scope.depth();
        let mut shared = None;
        let mut checked = Vec::new();
        for side in sides {
            let query = self.query(side);
            let bound = self.scope.unbind(depth, Loss::Or);
            let columns: HashMap<_, _> = bound.iter().map(|binding| binding.name.clone()).zip(0..).collect();
            shared.get_or_insert(bound).retain(|binding| columns.contains_key(&binding.name));
            checked.push((query, columns));
        }
        let shared = shared.unwrap_or_default();
        let sides = checked.into_iter().map(|(query, columns)| Side {
            query,
            shared: shared.iter().map(|binding| columns[&binding.name]).collect(),
        });
        let form = Form::Or(sides.collect());
        shared.into_iter().for_each(|binding| self.scope.bind(binding));
        form
    }
}
