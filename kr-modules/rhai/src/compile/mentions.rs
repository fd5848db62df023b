//! The names in a piece of script. Scopes are ignored, so it may find too many, never too few.

use rhai::{ASTFlags, ASTNode, Expr, FnCallExpr, Position, Stmt};

use super::Name;
use super::functions::closure_in;
use crate::library;

#[derive(Default)]
pub struct Mentions {
    pub variables: Vec<Name>,
    pub captured: Vec<Name>,
    /// Functions, methods, and the closures that it makes.
    pub calls: Vec<Name>,
    pub methods: Vec<Name>,
    /// Functions and closures that it makes pointers to, which could be called from anywhere.
    pub pointers: Vec<Name>,
    /// Fields of maps that may be given a function pointer, which makes them methods.
    pub fields: Vec<Name>,
    /// It makes a pointer from a string that is not known before the run.
    pub points_anywhere: bool,
    pub calls_pointers: bool,
    pub uses_this: bool,
    /// Closures that go straight to a native function, and no further.
    callbacks: Vec<Position>,
}

impl Mentions {
    pub fn of(statements: &[Stmt]) -> Mentions {
        let mut mentions = Mentions::default();
        for statement in statements {
            if let Stmt::Var(declaration, ..) = statement {
                mentions.variables.push(declaration.0.name.clone());
            }
            statement.walk(&mut Vec::new(), &mut |path| mentions.visit(path));
        }
        mentions
    }

    fn visit(&mut self, path: &[ASTNode]) -> bool {
        match path.last() {
            Some(ASTNode::Stmt(statement)) => self.statement(statement),
            Some(ASTNode::Expr(expression)) => self.expression(expression),
            _ => {}
        }
        true
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FnCall(call, _) => self.function(call),
            Stmt::Share(names) => self.captured.extend(names.iter().map(|(name, _)| name.name.clone())),
            // Rhai's walk leaves this one out.
            Stmt::BreakLoop(Some(value), ..) => _ = value.walk(&mut Vec::new(), &mut |path| self.visit(path)),
            Stmt::Assignment(assignment) => match links(&assignment.1.lhs).last() {
                Some(Expr::Property(field, _)) => self.fields.push(field.2.clone()),
                Some(Expr::StringConstant(field, _)) => self.fields.push(field.clone()),
                _ => {}
            },
            _ => {}
        }
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Variable(variable, ..) => self.variables.push(variable.1.clone()),
            Expr::ThisPtr(_) => self.uses_this = true,
            Expr::FnCall(call, _) => self.function(call),
            Expr::MethodCall(call, _) => {
                self.methods.push(call.name.clone());
                self.call(call, &call.args);
            }
            Expr::Map(map, _) => {
                let unknown =
                    map.0.iter().filter(|(_, value)| !value.is_constant() || closure_in(value).is_some());
                self.fields.extend(unknown.map(|(field, _)| field.name.clone()));
            }
            Expr::DynamicConstant(..) => {
                let Some((name, position)) = closure_in(expression) else { return };
                match self.callbacks.iter().position(|&callback| callback == position) {
                    Some(index) => _ = self.callbacks.swap_remove(index),
                    None => self.pointers.push(name.clone()),
                }
                self.calls.push(name);
            }
            _ => {}
        }
    }

    fn function(&mut self, call: &FnCallExpr) {
        match (call.name.as_str(), &call.args[..]) {
            ("curry", [closure, ..]) if closure_in(closure).is_some() => {}
            _ if call.is_operator_call() => {}
            ("Fn", [Expr::StringConstant(name, _)]) => self.pointers.push(name.clone()),
            ("Fn", _) => self.points_anywhere = true,
            ("call", _) => self.call(call, &[]),
            (_, arguments) => self.call(call, arguments.get(1..).unwrap_or_default()),
        }
    }

    /// `arguments` leaves out the receiver.
    fn call(&mut self, call: &FnCallExpr, arguments: &[Expr]) {
        self.calls.push(call.name.clone());
        self.calls_pointers |= call.name == "call";
        if !library::calls_back(&call.name) {
            return;
        }
        match arguments.get(usize::from(call.name == "zip")) {
            Some(Expr::StringConstant(name, _)) if library::calls_by_name(&call.name) => {
                self.calls.push(name.clone())
            }
            Some(callback) => match closure_in(callback) {
                Some((_, position)) => self.callbacks.push(position),
                None => self.calls_pointers |= !callback.is_constant(),
            },
            None => {}
        }
    }
}

/// The fields, indexes and methods of a chain.
fn links(chain: &Expr) -> impl Iterator<Item = &Expr> {
    let mut rest = Some(chain);
    std::iter::from_fn(move || {
        let (Expr::Dot(pair, flags, _) | Expr::Index(pair, flags, _)) = rest.take()? else { return None };
        match &pair.rhs {
            Expr::Dot(next, ..) | Expr::Index(next, ..) if !flags.contains(ASTFlags::BREAK) => {
                rest = Some(&pair.rhs);
                Some(&next.lhs)
            }
            last => Some(last),
        }
    })
}
