//! From a formula that `compile` has rewritten, to its program and to the conditions that it starts with.

use rhai::{ASTFlags, Expr, ImmutableString, Position, Stmt};

use super::Lowering;
use super::lower::{Lowered, refuse};
use super::tree::{Comparison, Condition, Node, Operator, Program, Statement};
use crate::compile::Workshop;
use crate::run::{Action, Hook, Root};

/// A sieve looks no further into a guard.
const MOST_CONDITIONS: usize = 16;

type Name = ImmutableString;

impl Program {
    pub fn new<'n>(
        module: &Workshop,
        stages: &[Expr],
        inputs: &[Name],
        outputs: impl ExactSizeIterator<Item = &'n Name>,
    ) -> Lowered<Program> {
        let (mut lowering, output_count) = (Lowering::numbered(module), outputs.len());
        inputs.iter().cloned().chain(outputs.cloned()).for_each(|name| _ = lowering.declare(name));
        let mut statements = Vec::new();
        for stage in stages {
            lowering.expression_statement(stage, &mut statements)?;
        }
        Ok(Program {
            statements: statements.into(),
            locals: lowering.local_count as usize,
            outputs: output_count,
        })
    }
}

impl<'a> Lowering<'a> {
    fn numbered(module: &'a Workshop) -> Lowering<'a> {
        let mut lowering = Lowering::new(module);
        lowering.locals = Some(Vec::new());
        lowering
    }

    fn declare(&mut self, name: Name) -> u32 {
        self.locals.get_or_insert_default().push((name, self.local_count));
        self.local_count += 1;
        self.local_count - 1
    }

    /// It adds at least one statement, whose value is the block's.
    fn block(&mut self, block: &[Stmt], site: Position, into: &mut Vec<Statement>) -> Lowered<()> {
        let outer = self.locals.as_ref().map_or(0, Vec::len);
        if block.is_empty() {
            into.push(Statement::Value(Node::constant(())));
        }
        self.nested(site, |this| block.iter().try_for_each(|statement| this.statement(statement, into)))?;
        self.locals.get_or_insert_default().truncate(outer);
        Ok(())
    }

    fn statement(&mut self, statement: &Stmt, into: &mut Vec<Statement>) -> Lowered<()> {
        let site = statement.position();
        let lowered = match statement {
            Stmt::Expr(expression) => return self.expression_statement(expression, into),
            Stmt::Block(block) => return self.block(block.statements(), site, into),
            Stmt::Noop(_) => Statement::Value(Node::constant(())),
            Stmt::If(flow, _) => {
                let (condition, mut branches) = (self.node(&flow.expr)?, [Vec::new(), Vec::new()]);
                self.block(flow.body.statements(), site, &mut branches[0])?;
                self.block(flow.branch.statements(), site, &mut branches[1])?;
                Statement::If(condition, branches.map(Box::from).into())
            }
            Stmt::Var(declaration, ..) => {
                let value = self.node(without_cell(&declaration.1))?;
                Statement::Set {
                    local: self.declare(declaration.0.name.clone()),
                    operator: None,
                    binds: false,
                    value,
                }
            }
            Stmt::Assignment(assignment) => {
                let (operator, operands) = &**assignment;
                let operator = operator_of(operator.get_op_assignment_info().map(|info| info.3), site)?;
                let Node::Local(local) = self.node(&operands.lhs)? else {
                    return refuse("this assignment", site);
                };
                Statement::Set { local, operator, binds: false, value: self.node(&operands.rhs)? }
            }
            Stmt::Return(_, flags, _) if flags.contains(ASTFlags::BREAK) => return refuse("`throw`", site),
            Stmt::Return(Some(value), ..) => Statement::Return(self.node(value)?),
            Stmt::Return(None, ..) => Statement::Return(Node::constant(())),
            Stmt::While(..) | Stmt::Do(..) | Stmt::For(..) => return refuse("a loop", site),
            Stmt::Switch(..) => return refuse("`switch`", site),
            Stmt::TryCatch(..) => return refuse("`try`", site),
            _ => return refuse("this statement", site),
        };
        into.push(lowered);
        Ok(())
    }

    fn expression_statement(&mut self, expression: &Expr, into: &mut Vec<Statement>) -> Lowered<()> {
        let lowered = match expression {
            Expr::Stmt(block) => return self.block(block.statements(), block.position(), into),
            Expr::Custom(custom, _) => self.change(&Hook::of(custom), &custom.inputs)?,
            _ => None,
        };
        into.push(lowered.map_or_else(|| self.node(expression).map(Statement::Value), Ok)?);
        Ok(())
    }

    /// `None` if the hook changes no variable.
    fn change(&mut self, hook: &Hook, operands: &[Expr]) -> Lowered<Option<Statement>> {
        let access = match hook {
            &Hook::Declare { slot, kind } => {
                return Ok(Some(Statement::Declare { slot, kind, value: self.node(&operands[0])? }));
            }
            Hook::Access(access) => access,
            _ => return Ok(None),
        };
        let Action::Assign(assignment) = &access.action else { return Ok(None) };
        let (value, operator) =
            (self.node(&operands[0])?, operator_of(assignment.operator, assignment.site)?);
        let (variable, path) = (&access.variable, self.path(access, &mut &operands[1..])?);
        if let Root::Slot(slot) = variable.root {
            return Ok(Some(Statement::Assign { slot, operator, path, value }));
        }
        match self.local(&variable.name, variable.site)? {
            Node::Local(local) if path.is_empty() => {
                Ok(Some(Statement::Set { local, operator, binds: assignment.binds, value }))
            }
            _ => refuse("an assignment to a part of a local variable", assignment.site),
        }
    }
}

fn operator_of(symbol: Option<&str>, site: Position) -> Lowered<Option<Operator>> {
    let Some(symbol) = symbol else { return Ok(None) };
    match Operator::named(symbol.trim_end_matches('=')) {
        None => refuse(format!("`{symbol}`"), site),
        operator => Ok(operator),
    }
}

/// Rhai's parser refuses an assignment to a local constant, so a compiled one needs no guard.
fn without_cell(value: &Expr) -> &Expr {
    Hook::operand_if(value, |hook| matches!(hook, Hook::NewCell(_))).unwrap_or(value)
}

fn without_direct(value: &Expr) -> &Expr {
    Hook::operand_if(value, |hook| matches!(hook, Hook::Direct(_))).unwrap_or(value)
}

impl Condition {
    /// As many as are known of a query, whether or not the rest of it has a compiled form.
    pub fn leading(module: &Workshop, stages: &[Expr], inputs: &[Name]) -> Vec<Condition> {
        let mut finder = Finder { lowering: Lowering::numbered(module), inputs, found: Vec::new() };
        let mut stages = stages.iter().peekable();
        while let Some(stage) = stages.next()
            && finder.stage(stage, stages.peek().is_none()).is_some()
        {}
        while finder.found.pop_if(|last| matches!(last, Condition::Evaluates(_))).is_some() {}
        finder.found
    }
}

/// Its methods give `None` at the first thing that they cannot see through. Its lowering has no
/// locals, so it refuses whatever reads one.
struct Finder<'a> {
    lowering: Lowering<'a>,
    inputs: &'a [Name],
    found: Vec<Condition>,
}

impl Finder<'_> {
    fn add(&mut self, condition: Condition) -> Option<()> {
        self.found.push(condition);
        (self.found.len() < MOST_CONDITIONS).then_some(())
    }

    fn stage(&mut self, stage: &Expr, is_last: bool) -> Option<()> {
        let Expr::Stmt(block) = stage else { return self.expression(stage, is_last) };
        for (index, statement) in block.statements().iter().enumerate() {
            match statement {
                Stmt::Expr(expression) => self.expression(expression, is_last && index + 1 == block.len())?,
                Stmt::Var(declaration, ..) if !self.inputs.contains(&declaration.0.name) => {
                    self.evaluates(without_cell(&declaration.1))?;
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn expression(&mut self, expression: &Expr, is_last: bool) -> Option<()> {
        let binds = |hook: &Hook| {
            let Hook::Access(access) = hook else { return false };
            let Action::Assign(assignment) = &access.action else { return false };
            assignment.binds && assignment.operator.is_none() && access.path.is_empty()
        };
        match Hook::operand_if(expression, binds) {
            Some(value) => self.evaluates(value),
            None if is_last => self.conjunct(expression),
            None => self.evaluates(expression),
        }
    }

    fn evaluates(&mut self, expression: &Expr) -> Option<()> {
        if self.is_input(expression) {
            return Some(());
        }
        match self.lowering.node(expression).ok()? {
            Node::Int(_) | Node::Constant(_) => Some(()),
            node => self.add(Condition::Evaluates(node)),
        }
    }

    fn is_input(&self, expression: &Expr) -> bool {
        let Expr::Custom(custom, _) = without_direct(expression) else { return false };
        let Hook::Read(variable) = &*Hook::of(custom) else { return false };
        variable.root == Root::Local && self.inputs.contains(&variable.name)
    }

    fn conjunct(&mut self, expression: &Expr) -> Option<()> {
        let expression = without_direct(expression);
        if let Expr::And(operands, _) = expression {
            return operands.iter().try_for_each(|operand| self.conjunct(operand));
        }
        if let Expr::FnCall(call, _) = expression
            && let (Some(comparison), [a, b]) = (Comparison::named(&call.name), &call.args[..])
        {
            return self.comparison(comparison, a, b);
        }
        let mut node = self.lowering.node(expression).ok()?;
        let mut wanted = true;
        while let Node::Not(operand) = node {
            (node, wanted) = (*operand, !wanted);
        }
        self.add(Condition::Is(node, wanted))
    }

    fn comparison(&mut self, comparison: Comparison, a: &Expr, b: &Expr) -> Option<()> {
        // Any Jazzyk value can be tested for equality, and ordered against a number.
        for (input, other) in [(a, b), (b, a)] {
            if self.is_input(input) {
                let is_number = matches!(other, Expr::IntegerConstant(..) | Expr::FloatConstant(..));
                return if is_number || !comparison.is_order() { self.evaluates(other) } else { None };
            }
        }
        let mut side = |expression| {
            self.lowering.varies = false;
            self.lowering.node(expression).ok().map(|node| (node, self.lowering.varies))
        };
        let condition = match (side(a)?, side(b)?) {
            ((a, true), (b, false)) => Condition::Compare(comparison, [a, b].into()),
            ((a, false), (b, true)) => Condition::Compare(comparison.mirrored(), [b, a].into()),
            ((a, _), (b, _)) => Condition::Is(Node::Compare(comparison, [a, b].into()), true),
        };
        self.add(condition)
    }
}
