//! Rewrites expressions and calls.

use jazzyk_sdk::{Error, Result};
use rhai::{Expr, FnCallExpr, Position};

use super::Compiler;
use crate::direct::{Lowering, looks_direct};
use crate::explain::suggest;
use crate::library;
use crate::run::{Destination, Direct, Hook};

impl Compiler<'_, '_> {
    pub(super) fn expression(&mut self, expression: &mut Expr) -> Result<()> {
        self.expression_for(Destination::Other, expression)
    }

    /// Gives the expression a compiled form too, if it has one and that is quicker.
    pub(super) fn expression_for(&mut self, destination: Destination, expression: &mut Expr) -> Result<()> {
        let destination = if self.may_be_viewed(expression) { destination } else { Destination::Other };
        let is_trivial =
            matches!(expression, Expr::Variable(..) | Expr::ThisPtr(_)) || expression.is_constant();
        if !self.embeds || is_trivial && destination == Destination::Other || !looks_direct(expression) {
            return self.interpreted(expression);
        }
        self.embeds = false;
        self.interpreted(expression)?;
        self.embeds = true;
        if let Ok(node) = Lowering::new(self.module).node(expression) {
            self.nodes += 1;
            let site = expression.position();
            *expression = Hook::Direct(Direct { node, destination }).node([expression.take()], site);
        }
        Ok(())
    }

    fn interpreted(&mut self, expression: &mut Expr) -> Result<()> {
        let is_built = is_literal(expression);
        self.part(expression)?;
        if is_built {
            let site = expression.position();
            *expression = Hook::Measure(site).node([expression.take()], site);
        }
        Ok(())
    }

    /// Leaves a literal unmeasured, for the literal around it.
    fn item(&mut self, expression: &mut Expr) -> Result<()> {
        if is_literal(expression) { self.part(expression) } else { self.expression(expression) }
    }

    fn part(&mut self, expression: &mut Expr) -> Result<()> {
        self.nodes += 1;
        if let Some(closure) = self.closure(expression)? {
            *expression = closure;
            return Ok(());
        }
        let site = self.layout.site(expression.position());
        match expression {
            Expr::Variable(..) => *expression = self.read(expression)?,
            Expr::Dot(..) | Expr::Index(..) => *expression = self.chain(expression.take())?,
            Expr::FnCall(..) => {
                let Expr::FnCall(call, position) = expression.take() else { unreachable!() };
                *expression = self.call(call, position)?;
            }
            Expr::Stmt(block) => self.block(block)?,
            Expr::Array(parts, _) | Expr::InterpolatedString(parts, _) => {
                parts.iter_mut().try_for_each(|part| self.item(part))?;
            }
            Expr::Map(map, _) => map.0.iter_mut().try_for_each(|(_, part)| self.item(part))?,
            Expr::And(operands, _) | Expr::Or(operands, _) | Expr::Coalesce(operands, _) => {
                self.all(operands)?
            }
            _ => {}
        }
        expression.set_position(site);
        Ok(())
    }

    pub(super) fn all(&mut self, expressions: &mut [Expr]) -> Result<()> {
        expressions.iter_mut().try_for_each(|expression| self.expression(expression))
    }

    fn call(&mut self, mut call: Box<FnCallExpr>, position: Position) -> Result<Expr> {
        let site = self.layout.site(position);
        let measured = |call| Hook::Measure(site).node([Expr::FnCall(call, site)], site);
        if call.is_operator_call() && call.name != rhai::OP_CONTAINS {
            self.all(&mut call.args)?;
            let joins = call.name == "+" && !call.args.iter().any(is_number);
            return Ok(if joins { measured(call) } else { Expr::FnCall(call, site) });
        }
        if call.is_qualified() {
            return Err(self.no_modules(call.namespace.position()));
        }
        self.check_callable(&call, false).map_err(|error| error.at(self.layout.range(position)))?;
        let is_own = self.is_function(&call.name);
        match (call.name.as_str(), &call.args[..]) {
            ("one_of", _) if !is_own => return self.one_of(*call, position),
            ("term", _) if !is_own => {
                self.all(&mut call.args)?;
                return Ok(Hook::Term(site).node(call.args, site));
            }
            ("is_def_var", [Expr::StringConstant(name, _)]) => {
                if let Some(slot) = self.state_slot(name) {
                    return Ok(Hook::IsDefined(slot).node([], site));
                }
            }
            _ => {}
        }
        if !library::is_native(&call.name) {
            let destination = Destination::Argument(call.hashes.script());
            call.args.iter_mut().try_for_each(|argument| self.expression_for(destination, argument))?;
            return Ok(Expr::FnCall(call, site));
        }
        if let Some(access) = self.call_on_variable(&mut call, position)? {
            return Ok(access);
        }
        self.all(&mut call.args)?;
        Ok(measured(call))
    }

    pub(super) fn check_callable(&self, call: &FnCallExpr, is_dotted: bool) -> Result<()> {
        let name = &call.name;
        if call.capture_parent_scope {
            return Err(Error::new(format!("a call in the caller's scope, `{name}!(…)`, is not available"))
                .with_fix("leave out the `!`: a function sees the top-level variables anyway"));
        }
        // A method may be a field of a map.
        if is_dotted && name != "one_of" || self.is_function(name) || self.graph.is_partial {
            return Ok(());
        }
        if is_dotted {
            return Err(Error::new("`one_of` is not a method").with_fix("write `X = one_of(list)`"));
        }
        if let Some(advice) = library::refusal(name) {
            return Err(Error::new(format!("`{name}` is not available")).with_fix(advice));
        }
        if library::is_native(name) {
            return Ok(());
        }
        let own = self.own_functions.iter().chain(&self.module.declared.functions).map(|name| name.as_str());
        let fix = if self.is_variable(name) {
            format!("to call the function that a variable holds, write `{name}.call(…)`")
        } else {
            let advice = || format!("define it with `fn`; for a term, write `term(\"{name}\", …)`");
            suggest(name, own.chain(library::natives())).unwrap_or_else(advice)
        };
        Err(Error::new(format!("the function `{name}` is defined nowhere")).with_fix(fix))
    }

    fn one_of(&mut self, mut call: FnCallExpr, position: Position) -> Result<Expr> {
        let wrong = |cause, fix| Err(Error::new(cause).with_fix(fix).at(self.layout.range(position)));
        if self.frames.len() > 1 {
            return wrong(
                "`one_of` cannot be used in a function or a closure",
                "return the array, and write `X = one_of(f())` in the query",
            );
        } else if !self.is_query {
            return wrong(
                "`one_of` gives a query's answers, and this is an update",
                "for a random item, use `sample`",
            );
        } else if call.args.len() != 1 {
            return wrong("`one_of` takes one array or range", "write `one_of([a, b])`");
        }
        self.expression_for(Destination::Items, &mut call.args[0])?;
        self.choices += 1;
        let site = self.layout.site(position);
        Ok(Hook::OneOf(site).node(call.args, site))
    }
}

fn is_literal(expression: &Expr) -> bool {
    matches!(expression, Expr::Array(..) | Expr::Map(..) | Expr::InterpolatedString(..))
}

fn is_number(expression: &Expr) -> bool {
    matches!(expression, Expr::IntegerConstant(..) | Expr::FloatConstant(..))
}
