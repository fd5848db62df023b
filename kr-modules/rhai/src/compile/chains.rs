//! Turns assignments and chains such as `a.b[c].d(e)` into accesses.

use jazzyk_sdk::{Error, Result};
use rhai::{ASTFlags, BinaryExpr, Expr, FnCallExpr, OpAssignment, Position};

use super::names::Usage;
use super::{Compiler, Name};
use crate::direct::Function;
use crate::library;
use crate::run::{Access, Action, Assignment, Hook, Method, Root, Step, Variable};

/// A field, an index or a method.
struct Link {
    expression: Expr,
    is_index: bool,
    is_optional: bool,
}

/// An access that still lacks its action.
struct Route {
    variable: Variable,
    path: Vec<Step>,
    operands: Vec<Expr>,
}

impl Route {
    fn new(variable: Variable) -> Route {
        Route { variable, path: Vec::new(), operands: Vec::new() }
    }

    fn temporary(value: Expr) -> Route {
        let variable =
            Variable { root: Root::Temporary, name: "the value".into(), id: None, site: value.position() };
        Route { operands: vec![value], ..Route::new(variable) }
    }

    fn finish(mut self, action: Action) -> Expr {
        if self.variable.root == Root::Temporary && self.path.is_empty() && matches!(action, Action::Read) {
            return self.operands.remove(0);
        }
        let site = self.variable.site;
        Hook::Access(Access { variable: self.variable, path: self.path.into(), action }.into())
            .node(self.operands, site)
    }
}

/// Rhai nests a chain to the right, and marks with `BREAK` an index that is itself a chain.
fn unchain(expression: Expr) -> (Expr, Vec<Link>) {
    let mut parts = Vec::new();
    let (mut rest, mut is_index, mut is_optional, mut is_last) = (expression, false, false, false);
    loop {
        let opens_index = matches!(rest, Expr::Index(..));
        match rest {
            Expr::Dot(pair, flags, _) | Expr::Index(pair, flags, _) if !is_last => {
                parts.push(Link { expression: pair.lhs, is_index, is_optional });
                (rest, is_index) = (pair.rhs, opens_index);
                (is_optional, is_last) = (flags.contains(ASTFlags::NEGATED), flags.contains(ASTFlags::BREAK));
            }
            expression => {
                parts.push(Link { expression, is_index, is_optional });
                return (parts.remove(0).expression, parts);
            }
        }
    }
}

impl Compiler<'_, '_> {
    pub(super) fn chain(&mut self, chain: Expr) -> Result<Expr> {
        Ok(self.route(chain)?.finish(Action::Read))
    }

    fn is_place(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Variable(variable, ..) => !self.is_pointer(&variable.1),
            other => matches!(other, Expr::ThisPtr(_)),
        }
    }

    fn route(&mut self, chain: Expr) -> Result<Route> {
        let (mut start, links) = unchain(chain);
        let route = if self.is_place(&start) {
            Route::new(self.resolve(&start, Usage::Read)?.variable)
        } else {
            self.expression(&mut start)?;
            Route::temporary(start)
        };
        self.extend(route, links)
    }

    /// A method ends an access, and its result starts the next.
    fn extend(&mut self, mut route: Route, links: Vec<Link>) -> Result<Route> {
        self.nodes += links.len();
        let mut was_optional = false;
        for Link { mut expression, is_index, is_optional } in links {
            was_optional |= is_optional;
            // `?.` skips all the rest of its chain, so the later accesses must pass `()` on.
            let is_optional = is_optional || was_optional && route.path.is_empty();
            let position = expression.start_position();
            let site = self.layout.site(position);
            match expression {
                Expr::Property(property, _) if !is_index => {
                    route.path.push(Step { field: Some(property.2), is_optional, site });
                }
                Expr::MethodCall(mut call, _) if !is_index => {
                    self.check_callable(&call, true)
                        .map_err(|error| error.at(self.layout.range(position)))?;
                    self.all(&mut call.args)?;
                    route.operands.extend(call.args);
                    let method = Method { is_optional, ..method(call.name, true, site) };
                    route = Route::temporary(route.finish(Action::Call(method)));
                }
                _ => {
                    self.expression(&mut expression)?;
                    route.operands.push(expression);
                    route.path.push(Step { field: None, is_optional, site });
                }
            }
        }
        Ok(route)
    }

    /// A native function can change a variable that is its first argument, as in `push(list, 1)`, and
    /// one that only reads needs no copy, as in `key in world.map`. `None` for any other call.
    pub(super) fn call_on_variable(
        &mut self,
        call: &mut FnCallExpr,
        position: Position,
    ) -> Result<Option<Expr>> {
        let index = usize::from(call.name == "call");
        let Some(receiver) = call.args.get(index) else { return Ok(None) };
        let is_chain = matches!(receiver, Expr::Dot(..) | Expr::Index(..));
        let borrows = self.is_place(receiver)
            || is_chain && library::only_reads(&call.name)
            || matches!(call.name.as_str(), "map" | "zip");
        if !borrows || matches!(call.name.as_str(), "Fn" | "is_def_var") {
            return Ok(None);
        }
        let mut route = self.route(call.args.remove(index))?;
        if route.path.iter().any(|step| step.is_optional) {
            route = Route::temporary(route.finish(Action::Read));
        }
        self.all(&mut call.args)?;
        route.operands.extend(call.args.drain(..));
        Ok(Some(route.finish(Action::Call(method(call.name.clone(), false, self.layout.site(position))))))
    }

    /// `None` if Rhai can make the assignment by itself.
    pub(super) fn assignment(
        &mut self,
        operator: &OpAssignment,
        operands: &mut BinaryExpr,
    ) -> Result<Option<Expr>> {
        self.expression(&mut operands.rhs)?;
        let (start, links) = unchain(operands.lhs.take());
        if let Some(link) = links.iter().find(|link| matches!(link.expression, Expr::MethodCall(..))) {
            let error = Error::new("the result of a method cannot be assigned to");
            return Err(error.at(self.layout.range(link.expression.position())));
        }
        let symbol = operator.get_op_assignment_info().map(|info| info.3);
        let usage = if links.is_empty() && symbol.is_none() { Usage::Replace } else { Usage::Change };
        let resolved = self.resolve(&start, usage)?;
        // Only `+=` makes a value grow.
        if resolved.is_plain && links.is_empty() && symbol != Some("+=") {
            operands.lhs = resolved.into_expression();
            return Ok(None);
        }
        let site = self.layout.site(operator.position());
        let assignment = Assignment { operator: symbol, binds: resolved.is_output, site };
        let route = Route { operands: vec![operands.rhs.take()], ..Route::new(resolved.variable) };
        Ok(Some(self.extend(route, links)?.finish(Action::Assign(assignment))))
    }
}

fn method(name: Name, is_dotted: bool, site: Position) -> Method {
    let (is_native, only_reads) =
        (library::is_native(&name), library::only_reads(&name) || Function::exists(&name));
    Method { name, is_dotted, is_optional: false, is_native, only_reads, site }
}
