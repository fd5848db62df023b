//! Whose a name is: a local's, the state's or Jazzyk's.

use jazzyk_sdk::{Error, Result, Variable as Shared};
use rhai::{Expr, FnPtr, Position};

use super::{Compiler, Name};
use crate::explain::{self, suggest};
use crate::run::{Hook, Root, Variable};

/// The formula itself, a function or a closure.
pub struct Frame {
    is_function: bool,
    /// In order of declaration, each with whether it may be a cell or a view.
    pub locals: Vec<(Name, bool)>,
    /// As the frame around it reaches them.
    pub captures: Vec<Variable>,
}

impl Frame {
    pub fn formula() -> Frame {
        Frame { is_function: false, locals: Vec::new(), captures: Vec::new() }
    }

    pub fn closure() -> Frame {
        Frame::formula()
    }

    pub fn function() -> Frame {
        Frame { is_function: true, ..Frame::formula() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Read,
    /// Assignment to a part of it, or with an operator.
    Change,
    Replace,
}

pub struct Resolved {
    pub variable: Variable,
    /// It is a value in Rhai's scope, not a cell or a view, so Rhai can reach it without a hook.
    pub is_plain: bool,
    pub is_output: bool,
}

impl Compiler<'_, '_> {
    pub(super) fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the formula's frame stays")
    }

    pub(super) fn declare(&mut self, name: &Name, position: Position, is_indirect: bool) {
        self.warn_if_hiding(name, position);
        let is_indirect = is_indirect || !self.closures.is_empty() && self.graph.may_be_captured(name);
        self.frame().locals.push((name.clone(), is_indirect));
    }

    pub(super) fn warn_if_hiding(&mut self, name: &Name, position: Position) {
        if let Some(scope) = &mut self.scope
            && name.starts_with(char::is_uppercase)
            && scope.variable(name) == Shared::Bound
            && self.warned.insert(name.clone())
        {
            let cause =
                format!("the script declares `{name}`, which hides the variable `{name}` that is bound here");
            scope.warn(Error::new(cause).with_fix("rename one of them").at(self.layout.range(position)));
        }
    }

    pub(super) fn is_function(&self, name: &Name) -> bool {
        self.own_functions.contains(name) || self.module.declared.functions.contains(name)
    }

    /// The innermost frame in sight that declares `name`, and whether it may be a cell or a view.
    fn local(&self, name: &Name) -> Option<(usize, bool)> {
        for (index, frame) in self.frames.iter().enumerate().rev() {
            if let Some((_, is_indirect)) = frame.locals.iter().rfind(|local| local.0 == *name) {
                return Some((index, *is_indirect));
            }
            if frame.is_function {
                break;
            }
        }
        None
    }

    /// Whether a bare `name` is a pointer to a function, and no variable.
    pub(super) fn is_pointer(&self, name: &Name) -> bool {
        self.is_function(name) && !self.is_variable(name)
    }

    /// Whether the script has a variable of this name in sight.
    pub(super) fn is_variable(&self, name: &Name) -> bool {
        self.local(name).is_some() || self.module.declared.variables.contains_key(name)
    }

    /// Whether `expression`, as Rhai parsed it, may name a part of the state or of a view.
    pub(super) fn may_be_viewed(&self, expression: &Expr) -> bool {
        let start = match expression {
            Expr::Dot(chain, ..) | Expr::Index(chain, ..) => &chain.lhs,
            other => other,
        };
        let Expr::Variable(variable, ..) = start else { return false };
        let in_state = || self.state_slot(&variable.1).is_some();
        self.embeds && self.local(&variable.1).map_or_else(in_state, |(_, is_indirect)| is_indirect)
    }

    pub(super) fn state_slot(&self, name: &Name) -> Option<u32> {
        self.module
            .declared
            .variables
            .get(name)
            .filter(|_| self.local(name).is_none() && !self.was_shared(name))
            .map(|slot| slot.number)
    }

    /// The value of a variable, as an expression.
    pub(super) fn read(&mut self, expression: &Expr) -> Result<Expr> {
        let site = self.layout.site(expression.position());
        if let Expr::Variable(variable, ..) = expression
            && self.is_pointer(&variable.1)
            && let Ok(pointer) = FnPtr::new(variable.1.clone())
        {
            self.warn_if_hiding(&variable.1, expression.position());
            return Ok(Expr::DynamicConstant(Box::new(pointer.into()), site));
        }
        let resolved = self.resolve(expression, Usage::Read)?;
        Ok(resolved.into_expression())
    }

    /// `expression` is a variable or `this`.
    pub(super) fn resolve(&mut self, expression: &Expr, usage: Usage) -> Result<Resolved> {
        let position = expression.position();
        let site = self.layout.site(position);
        let Expr::Variable(parts, ..) = expression else {
            let variable = Variable { root: Root::This, name: "this".into(), id: None, site };
            return Ok(Resolved { variable, is_plain: false, is_output: false });
        };
        let (_, name, namespace, _) = &**parts;
        let is_global = !namespace.is_empty();
        if is_global && namespace.to_string() != "global" {
            return Err(self.no_modules(namespace.position()));
        }
        let mut variable = Variable { root: Root::Local, name: name.clone(), id: self.graph.id(name), site };
        let function = self.frames.iter().position(|frame| frame.is_function);
        let (mut is_plain, mut is_output, mut owner) = (false, false, function.unwrap_or(0));
        if let Some((frame, is_indirect)) = self.local(name).filter(|_| !is_global) {
            (owner, is_plain) = (frame, !is_indirect && frame + 1 == self.frames.len());
        } else if let Some(slot) = self.module.declared.variables.get(name).filter(|_| !self.was_shared(name))
        {
            self.warn_if_hiding(name, position);
            if usage != Usage::Read && (slot.is_always_constant || self.is_query) {
                let error =
                    if slot.is_always_constant { explain::constant(name) } else { explain::impure(name) };
                return Err(error.at(self.layout.range(position)));
            }
            variable.root = Root::Slot(slot.number);
            if is_global {
                owner = self.frames.len();
            }
        } else {
            let shared = self.shared(name, position, usage, function.is_some());
            is_output = shared.map_err(|error| error.at(self.layout.range(position)))?;
        }
        for closure in self.frames.iter_mut().skip(owner + 1) {
            if !closure.captures.iter().any(|captured| captured.name == *name) {
                closure.captures.push(variable.clone());
            }
            variable.root = Root::Local;
        }
        Ok(Resolved { variable, is_plain, is_output })
    }

    /// Whether `name` was a Jazzyk variable when the formula was prepared, whatever was declared since.
    fn was_shared(&self, name: &Name) -> bool {
        self.scope.is_none()
            && (self.inputs.contains(name) || self.outputs.iter().any(|output| output.0 == *name))
    }

    /// Tells the host of a Jazzyk variable, and returns whether it is an output.
    fn shared(&mut self, name: &Name, position: Position, usage: Usage, in_function: bool) -> Result<bool> {
        let range = self.layout.range(position);
        let status = self.scope.as_ref().map_or(Shared::Private, |scope| scope.variable(name));
        let is_output = self.outputs.iter().any(|output| output.0 == *name);
        if self.was_shared(name) {
            return Ok(is_output);
        }
        if status == Shared::Private || status == Shared::Free && in_function && !is_output {
            return self.undeclared(name, usage).map(|()| false);
        }
        if in_function {
            return Err(Error::new(format!("a function cannot see the Jazzyk variable `{name}`"))
                .with_fix("pass it as an argument"));
        }
        let similar = if status == Shared::Free && !is_output && usage != Usage::Replace {
            self.similar(name)
        } else {
            None
        };
        let scope = self.scope.as_mut().expect("a shared variable has a scope");
        match (status, usage) {
            _ if is_output => {}
            (Shared::Bound, Usage::Change | Usage::Replace) => return Err(explain::bound(name)),
            (Shared::Free, Usage::Replace) if self.is_query => {
                scope.output(name, range);
                self.outputs.push((name.clone(), self.layout.site(position)));
            }
            (Shared::Free, Usage::Replace) => {
                let fix =
                    format!("bind it in a query, or declare a variable of the script with `let {name} = …`");
                let error = Error::new(format!("an update cannot bind the variable `{name}`"));
                return if self.graph.is_partial { Ok(false) } else { Err(error.with_fix(fix)) };
            }
            (Shared::Free, _) if self.graph.is_partial => return Ok(false),
            _ => {
                if scope.input_with_fix(name, range, &similar.unwrap_or_default()) == self.inputs.len() {
                    self.inputs.push(name.clone());
                }
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn undeclared(&self, name: &Name, usage: Usage) -> Result<()> {
        // The formula that did not parse may have declared it, and its error stops the run.
        if self.graph.is_partial {
            return Ok(());
        }
        let advice = || match usage {
            _ if name.starts_with(char::is_uppercase) && self.frames.len() == 1 && self.scope.is_some() => {
                "add it to the call's list of variables, or declare it with `let`".to_owned()
            }
            Usage::Replace if self.is_query => {
                format!("write `let {name} = …`; to bind a Jazzyk variable, start its name with a capital")
            }
            _ => format!("declare it, for instance in `initialize`: `let {name} = …;`"),
        };
        Err(Error::new(format!("the variable `{name}` is declared nowhere"))
            .with_fix(self.similar(name).unwrap_or_else(advice)))
    }

    fn similar(&self, name: &str) -> Option<String> {
        let locals = self.frames.iter().flat_map(|frame| &frame.locals).map(|local| &local.0);
        let shared = self.inputs.iter().chain(self.outputs.iter().map(|output| &output.0));
        suggest(name, locals.chain(shared).chain(self.module.declared.variables.keys()).map(Name::as_str))
    }

    pub(super) fn no_modules(&self, position: Position) -> Error {
        Error::new("Rhai's modules and `import` are not available")
            .with_fix("load a script with the setting `file`, or `include` a file of notifications")
            .at(self.layout.range(position))
    }
}

impl Resolved {
    pub fn into_expression(self) -> Expr {
        let site = self.variable.site;
        if self.is_plain {
            // Without the parser's index, which counts variables that are now slots.
            Expr::Variable((None, self.variable.name, Default::default(), 0).into(), None, site)
        } else {
            Hook::Read(self.variable).node([], site)
        }
    }
}
