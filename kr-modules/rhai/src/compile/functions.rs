//! Functions and closures.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jazzyk_sdk::{Error, Result};
use rhai::{AST, ASTNode, Dynamic, Engine, Expr, FnPtr, Module, Position, ScriptFuncDef, Stmt, StmtBlock};

use super::identity::{Key, digest, excerpt};
use super::names::Frame;
use super::{Compiler, Effects, Name};
use crate::run::{Hook, Variable};

#[derive(Clone)]
pub struct Function {
    pub definition: Arc<ScriptFuncDef>,
    /// A later function with the same signature replaces this one. Snapshots keep those of named functions;
    /// a closure's is its name.
    pub signature: Name,
    pub key: Key,
    /// Of a whole closure, or of a function's body.
    pub text: Name,
    /// How many of its parameters are captured variables.
    pub captures: usize,
    pub(super) surveyed_as: Name,
    pub(super) effects: Arc<Effects>,
    /// Whether it stays in the instance. A query's named functions do not.
    pub is_kept: bool,
}

/// Rhai names a closure by a hash that differs from run to run, so each gets a number instead.
const CLOSURE: &str = "__closure_";

pub fn is_closure(name: &str) -> bool {
    name.starts_with(CLOSURE)
}

/// Whether Rhai's parser made up this name for a closure.
pub fn is_anonymous(name: &str) -> bool {
    name.contains('$')
}

pub fn named(tree: &AST) -> impl Iterator<Item = &Arc<ScriptFuncDef>> {
    tree.iter_fn_def().filter(|definition| !is_anonymous(&definition.name))
}

pub fn closures(tree: &AST) -> HashMap<Name, Arc<ScriptFuncDef>> {
    let anonymous = tree.iter_fn_def().filter(|definition| is_anonymous(&definition.name));
    anonymous.map(|definition| (definition.name.clone(), definition.clone())).collect()
}

pub fn helpers(functions: &[Function]) -> Option<Arc<Module>> {
    let mut module = None;
    for function in functions.iter().filter(|function| !function.is_kept) {
        module.get_or_insert_with(Module::new).set_script_fn(function.definition.clone());
    }
    module.map(Arc::new)
}

/// The name and position of the closure that an expression makes. Rhai parses one that captures as
/// `{ share names; curry(pointer, names) }`.
pub fn closure_in(expression: &Expr) -> Option<(Name, Position)> {
    match expression {
        Expr::DynamicConstant(value, position) => {
            Some((value.read_lock::<FnPtr>()?.fn_name().into(), *position))
        }
        Expr::Stmt(block) => {
            let [Stmt::Share(_), Stmt::Expr(curry)] = block.statements() else { return None };
            if let Expr::FnCall(call, _) = &**curry { closure_in(call.args.first()?) } else { None }
        }
        _ => None,
    }
}

/// Rhai does not export the type of a function's body, but it lets a tree be walked.
pub fn body(definition: &Arc<ScriptFuncDef>) -> Vec<Stmt> {
    let mut module = Module::new();
    module.set_script_fn(definition.clone());
    let mut statements = Vec::new();
    AST::new_from_module(module).walk(&mut |path| {
        if let [ASTNode::Stmt(statement)] = path {
            statements.push((*statement).clone());
        }
        true
    });
    statements
}

/// For the same reason, a body can only come from the parser. This one parses a function that is a
/// single hook, and hands that hook the rewritten statements.
pub struct FunctionMaker {
    parser: Engine,
    next_body: Arc<Mutex<Dynamic>>,
    closures: Cell<usize>,
}

impl FunctionMaker {
    pub fn new() -> FunctionMaker {
        let (mut parser, next_body) = (Engine::new_raw(), Arc::new(Mutex::new(Dynamic::UNIT)));
        let staged = next_body.clone();
        let parse = move |_: &[Name], _: &str, state: &mut Dynamic| {
            *state = staged.lock().unwrap_or_else(PoisonError::into_inner).take();
            Ok(None)
        };
        parser.register_custom_syntax_with_state_raw(Hook::key(), parse, false, |_, _, _| Ok(Dynamic::UNIT));
        parser.set_optimization_level(rhai::OptimizationLevel::None);
        FunctionMaker { parser, next_body, closures: Cell::new(0) }
    }

    fn with_body(&self, original: &ScriptFuncDef, body: Hook) -> ScriptFuncDef {
        *self.next_body.lock().unwrap_or_else(PoisonError::into_inner) = Dynamic::from(body);
        let tree =
            self.parser.compile(format!("fn f() {{ {} }}", Hook::key())).expect("the template is valid");
        let made = tree.iter_fn_def().next().expect("the template is a function");
        let (name, params, this_type) =
            (original.name.clone(), original.params.clone(), original.this_type.clone());
        ScriptFuncDef { name, params, this_type, ..ScriptFuncDef::clone(made) }
    }
}

impl<'a> Compiler<'a, '_> {
    fn maker(&self) -> &'a FunctionMaker {
        self.module.maker.get_or_init(FunctionMaker::new)
    }

    pub(super) fn named_functions(&mut self, tree: &AST) -> Result<()> {
        // Rhai keeps them in the order of their hashes.
        let mut definitions: Vec<_> = named(tree).collect();
        definitions.sort_by_key(|definition| definition.body.start_position());
        for original in definitions {
            let position = original.body.start_position();
            if !self.is_query && self.module.declared.too_late.contains(&original.name) {
                let name = &original.name;
                return Err(Error::new(format!(
                    "the formulas that are running rely on another kind of `{name}`"
                ))
                .with_fix("give the function a new name, or start afresh")
                .at(self.layout.range(position)));
            }
            let (definition, _) = self.function(original, Frame::function(), &original.params, position)?;
            self.keep(definition, &original.name, position, 0);
        }
        Ok(())
    }

    /// `None` if the expression makes no closure.
    pub(super) fn closure(&mut self, expression: &Expr) -> Result<Option<Expr>> {
        let Some((name, position)) = closure_in(expression) else { return Ok(None) };
        let original = self.closures[&name].clone();
        // Rhai's parser takes every unknown name for a capture; `resolve` finds the real ones.
        let first = if let Expr::Stmt(block) = expression { block.statements().first() } else { None };
        let guessed = if let Some(Stmt::Share(names)) = first { names.len() } else { 0 };
        let parameters = &original.params[guessed..];
        let (mut definition, captures) = self.function(&original, Frame::closure(), parameters, position)?;
        let count = &self.maker().closures;
        definition.name = format!("{CLOSURE}{}", count.replace(count.get() + 1)).into();
        definition.params =
            captures.iter().map(|variable| &variable.name).chain(parameters).cloned().collect();
        let pointer = FnPtr::new(definition.name.clone()).expect("the name is an identifier");
        self.keep(definition, &name, position, captures.len());
        let site = self.layout.site(position);
        Ok(Some(if captures.is_empty() {
            Expr::DynamicConstant(Box::new(pointer.into()), site)
        } else {
            Hook::Closure(Box::new((pointer, captures.into()))).node([], site)
        }))
    }

    fn function(
        &mut self,
        original: &Arc<ScriptFuncDef>,
        frame: Frame,
        parameters: &[Name],
        position: Position,
    ) -> Result<(ScriptFuncDef, Vec<Variable>)> {
        let nodes_before = self.nodes;
        let takes_views = self.embeds && !is_anonymous(&original.name);
        self.frames.push(frame);
        for name in parameters {
            self.declare(name, position, takes_views);
        }
        let mut block = StmtBlock::new(body(original), position, Position::NONE);
        self.block(&mut block)?;
        let captures = self.frames.pop().expect("it was just pushed").captures;
        let stack = self.module.limits.stack_for(self.nodes - nodes_before);
        let body =
            Hook::Body { body: Arc::new(Expr::Stmt(block.into())), stack, site: self.layout.site(position) };
        Ok((self.maker().with_body(original, body), captures))
    }

    fn keep(&mut self, definition: ScriptFuncDef, surveyed_as: &Name, position: Position, captures: usize) {
        let ScriptFuncDef { name, params, this_type, .. } = &definition;
        let is_closure = is_anonymous(surveyed_as);
        let signature: Name = match this_type {
            _ if is_closure => name.clone(),
            Some(owner) => format!("{owner}.{name}/{}", params.len()).into(),
            None => format!("{name}/{}", params.len()).into(),
        };
        let text = excerpt(&self.layout.text[self.layout.offset(position)..]);
        let title = if is_closure { "" } else { signature.as_str() };
        let code = digest([title, &text].into_iter().chain(params.iter().map(Name::as_str)));
        let formula = *self.digest.get_or_insert_with(|| digest([self.layout.text]));
        let copies = self.copies.entry(code).or_default();
        let place = formula.wrapping_add(std::mem::replace(copies, *copies + 1));
        self.functions.push(Function {
            definition: definition.into(),
            signature,
            key: Key { code, place },
            text: text.into(),
            captures,
            surveyed_as: surveyed_as.clone(),
            effects: self.graph.of_function(surveyed_as),
            is_kept: is_closure || !self.is_query,
        });
    }
}
