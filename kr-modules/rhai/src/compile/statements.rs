//! Rewrites statements.

use jazzyk_sdk::{Error, Result};
use rhai::{AST, ASTFlags, Expr, FlowControl, Position, Stmt, StmtBlock};

use super::Compiler;
use crate::run::{Destination, Hook, Kind};

impl Compiler<'_, '_> {
    /// The formula's stages: see `run::search`.
    pub(super) fn formula(&mut self, tree: &AST) -> Result<Vec<Expr>> {
        let mut stages = vec![Vec::new()];
        let count = tree.statements().len();
        for (index, statement) in tree.statements().iter().enumerate() {
            let (mut statement, choices) = (statement.clone(), self.choices);
            if self.is_query && index + 1 == count {
                keep_value_of_catch(&mut statement);
            }
            self.top_level(&mut statement)?;
            if self.choices > choices {
                stages.push(Vec::new());
            }
            stages.last_mut().expect("there is a first stage").push(statement);
        }
        self.named_functions(tree)?;
        let stage = |mut statements: Vec<Stmt>| match statements.pop_if(|last| matches!(last, Stmt::Expr(_)))
        {
            // A block takes more memory than most formulas do.
            Some(Stmt::Expr(only)) if statements.is_empty() && !matches!(*only, Expr::Stmt(_)) => *only,
            last => Expr::Stmt(
                StmtBlock::new(statements.into_iter().chain(last), Position::NONE, Position::NONE).into(),
            ),
        };
        Ok(stages.into_iter().map(stage).collect())
    }

    fn top_level(&mut self, statement: &mut Stmt) -> Result<()> {
        let Stmt::Var(declaration, flags, position) = statement else { return self.statement(statement) };
        let slot = self.module.declared.variables.get(&declaration.0.name).filter(|_| !self.is_query);
        let Some(slot) = slot else { return self.statement(statement) };
        // Only a formula that came late can disagree.
        if slot.is_always_constant && kind(*flags) != Kind::Constant {
            return Err(Error::new(format!(
                "the formulas that are running take `{}` for a constant",
                slot.name
            ))
            .with_fix("declare it with `const`, or start afresh")
            .at(self.layout.range(declaration.0.pos)));
        }
        let slot = slot.number;
        self.warn_if_hiding(&declaration.0.name, declaration.0.pos);
        self.expression(&mut declaration.1)?;
        let hook = Hook::Declare { slot, kind: kind(*flags) };
        *statement = Stmt::Expr(hook.node([declaration.1.take()], self.layout.site(*position)).into());
        Ok(())
    }

    pub(super) fn block(&mut self, block: &mut StmtBlock) -> Result<()> {
        self.nodes += 1;
        self.scoped(|this| {
            block.statements_mut().iter_mut().try_for_each(|statement| this.statement(statement))
        })?;
        block.set_position(self.layout.site(block.position()), Position::NONE);
        Ok(())
    }

    fn scoped(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.frame().locals.len();
        action(self)?;
        self.frame().locals.truncate(outer);
        Ok(())
    }

    fn statement(&mut self, statement: &mut Stmt) -> Result<()> {
        self.nodes += 1;
        let site = self.layout.site(statement.position());
        match statement {
            Stmt::Expr(expression) => return self.expression(expression),
            Stmt::Block(block) => return self.block(block),
            Stmt::Assignment(assignment) => {
                let (operator, operands) = &mut **assignment;
                if let Some(hook) = self.assignment(operator, operands)? {
                    *statement = Stmt::Expr(hook.into());
                    return Ok(());
                }
            }
            Stmt::FnCall(..) => {
                let Stmt::FnCall(call, position) = statement.take() else { unreachable!() };
                let mut call = Expr::FnCall(call, position);
                self.expression(&mut call)?;
                *statement = Stmt::Expr(call.into());
                return Ok(());
            }
            Stmt::If(flow, _) | Stmt::While(flow, _) => {
                self.expression(&mut flow.expr)?;
                self.block(&mut flow.body)?;
                self.block(&mut flow.branch)?;
            }
            Stmt::Do(flow, ..) => {
                self.block(&mut flow.body)?;
                self.expression(&mut flow.expr)?;
            }
            Stmt::Switch(switch, _) => {
                let (subject, cases) = &mut **switch;
                self.expression(subject)?;
                *subject = Hook::TermAsText.node([subject.take()], site);
                for case in &mut cases.expressions {
                    self.expression(&mut case.lhs)?;
                    self.expression(&mut case.rhs)?;
                }
            }
            Stmt::For(header, _) => {
                let (item, counter, flow) = &mut **header;
                let takes_views = self.may_be_viewed(&flow.expr);
                self.expression_for(Destination::Items, &mut flow.expr)?;
                // Rhai places the error for a value without items at the start of the expression.
                if let Some(inner) = Hook::operand_if(&flow.expr, |hook| matches!(hook, Hook::Direct(_))) {
                    flow.expr.set_position(inner.start_position());
                }
                self.scoped(|this| {
                    counter.iter().for_each(|name| this.declare(&name.name, name.pos, false));
                    this.declare(&item.name, item.pos, takes_views);
                    this.block(&mut flow.body)
                })?;
            }
            Stmt::TryCatch(flow, _) => self.try_catch(flow)?,
            Stmt::Var(declaration, flags, _) => {
                let (name, value, reused) = &mut **declaration;
                // Rhai's own constants are not watertight, and backtracking restores only cells.
                let has_cell = kind(*flags) == Kind::Constant || self.chooses && self.frames.len() == 1;
                let takes_view = !has_cell && self.may_be_viewed(value);
                self.expression_for(if takes_view { Destination::Local } else { Destination::Other }, value)?;
                if has_cell {
                    *value = Hook::NewCell(kind(*flags)).node([value.take()], site);
                }
                (*flags, *reused) = (ASTFlags::empty(), None);
                self.declare(&name.name, name.pos, has_cell || takes_view);
            }
            Stmt::BreakLoop(Some(value), ..) | Stmt::Return(Some(value), ..) => self.expression(value)?,
            Stmt::Import(_, position) => return Err(self.no_modules(*position)),
            // Every top-level variable is in sight already.
            Stmt::Export(..) => *statement = Stmt::Noop(site),
            _ => {}
        }
        statement.set_position(site);
        Ok(())
    }

    fn try_catch(&mut self, flow: &mut FlowControl) -> Result<()> {
        self.block(&mut flow.body)?;
        let Expr::Variable(variable, _, position) = &flow.expr else { return self.block(&mut flow.branch) };
        self.scoped(|this| {
            this.declare(&variable.1, *position, false);
            this.block(&mut flow.branch)
        })?;
        let tidy = Hook::Caught(variable.1.clone()).node([], Position::NONE);
        flow.branch.statements_mut().insert(0, Stmt::Expr(tidy.into()));
        Ok(())
    }
}

fn kind(flags: ASTFlags) -> Kind {
    if flags.contains(ASTFlags::CONSTANT) { Kind::Constant } else { Kind::Variable }
}

/// Rhai drops the value of a `catch` block, but a query may end in one: `catch { X = 0 }`.
fn keep_value_of_catch(last: &mut Stmt) {
    if let Stmt::TryCatch(flow, _) = last {
        let value = Expr::Stmt(std::mem::take(&mut flow.branch).into());
        flow.branch = Stmt::Return(Some(value.into()), ASTFlags::empty(), Position::NONE).into();
    }
}
