//! From a formula's text to a handle.

mod chains;
mod effects;
mod expressions;
mod functions;
mod mentions;
mod names;
mod statements;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jazzyk_sdk::{Call, Error, Formula, Origin, Result, Role, Scope, Settings};
use rhai::{AST, ASTFlags, Engine, Expr, ImmutableString, Module, OptimizationLevel, Position, Stmt};

pub use effects::Effects;
pub use functions::is_closure;

use crate::direct::{Condition, Program, Refusal};
use crate::explain;
use crate::limits::Limits;
use crate::sources::{Layout, Sources};
use effects::{Graph, Survey};
use functions::{Function, FunctionMaker};
use mentions::Mentions;
use names::Frame;

type Name = ImmutableString;

/// A prepared formula.
pub struct Handle {
    pub(crate) program: Option<Program>,
    pub(crate) conditions: Arc<[Condition]>,
    /// Its statements for the interpreter, cut before each one that holds a `one_of`. They take several
    /// times the memory of a program, so a formula that has one gets them only if it needs them.
    stages: OnceLock<Box<[Expr]>>,
    /// The site of its text.
    start: usize,
    pub(crate) inputs: Box<[Name]>,
    /// Each with the site of its first assignment.
    pub(crate) outputs: Box<[(Name, Position)]>,
    pub(crate) functions: Box<[Function]>,
    /// The functions that a query defines for itself.
    pub(crate) helpers: Option<Arc<Module>>,
    pub(crate) is_query: bool,
    pub(crate) needs_seed: bool,
}

impl Handle {
    pub(crate) fn stages(&self, module: &Shared) -> &[Expr] {
        self.stages.get_or_init(|| {
            module.with(|module| module.rewrite_again(self)).expect("it was rewritten before")
        })
    }
}

pub struct Configuration {
    pub(crate) shared: Shared,
    /// How many it has made.
    pub(crate) sieves: usize,
    file: Option<(String, Origin)>,
    file_handle: OnceCell<Result<Handle>>,
}

/// Instances need the workshop only to place an error, and for a formula's first `Handle::stages`.
#[derive(Clone)]
pub struct Shared(Arc<Mutex<Workshop>>);

impl Shared {
    pub fn with<T>(&self, action: impl FnOnce(&mut Workshop) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// What all formulas of one module have in common.
pub struct Workshop {
    pub limits: Limits,
    pub sources: Sources,
    /// The setting `engine` is `auto`.
    compiles: bool,
    /// It has no functions, so it costs next to nothing, and it has this module's limit on depth.
    parser: Engine,
    maker: OnceCell<FunctionMaker>,
    declared: Declared,
    survey: Survey,
    /// Made from the survey, once that is over.
    graph: OnceCell<Graph>,
}

/// The names that the file, notifications and updates declare at their top level.
#[derive(Default)]
struct Declared {
    variables: HashMap<Name, Slot>,
    functions: HashSet<Name>,
}

#[derive(Clone, Copy)]
struct Slot {
    number: u32,
    is_always_constant: bool,
}

impl Configuration {
    pub(crate) fn new(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        let limits = Limits::new(settings, call.host())?;
        let mut parser = Engine::new_raw();
        // The optimiser would fold away the nodes that `check` must see.
        parser
            .set_optimization_level(OptimizationLevel::None)
            .set_max_expr_depths(limits.depth, limits.depth);
        parser.set_max_strings_interned(256);
        let mut workshop = Workshop {
            limits,
            sources: Sources::default(),
            compiles: compiles(settings)?,
            parser,
            maker: OnceCell::new(),
            declared: Declared::default(),
            survey: Survey::default(),
            graph: OnceCell::new(),
        };
        let (setting, mut file) = (settings.get("file"), None);
        if let Some(path) = setting.string() {
            let (mut text, origin) = call.read_file(path, setting.origin)?;
            if text.starts_with("#!") {
                text.replace_range(..2, "//");
            }
            let tree = workshop.parse(&text).map_err(|error| error.within(origin))?;
            workshop.note(&tree, false);
            file = Some((text, origin));
        }
        let shared = Shared(Arc::new(Mutex::new(workshop)));
        Ok(Configuration { shared, sieves: 0, file, file_handle: OnceCell::new() })
    }

    pub(crate) fn survey(&mut self, formula: &Formula<'_>) {
        self.shared.with(|workshop| match workshop.parser.compile(formula.text) {
            Ok(tree) => workshop.note(&tree, formula.role == Role::Query),
            Err(_) => workshop.survey.is_partial |= formula.role != Role::Query,
        });
    }

    /// The script of the setting `file`. It may use what any formula declares, so it waits for the survey.
    pub(crate) fn file(&self) -> Result<Option<&Handle>> {
        let Some((text, origin)) = &self.file else { return Ok(None) };
        let compile = || {
            let handle = self.shared.with(|workshop| workshop.compile(text, *origin, false, None));
            handle.map_err(|error| error.within(*origin))
        };
        self.file_handle.get_or_init(compile).as_ref().map(Some).map_err(Clone::clone)
    }

    pub(crate) fn prepare(&self, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        if self.file_handle.get().is_none()
            && let Err(error) = self.file()
        {
            scope.error(error);
        }
        let is_query = formula.role == Role::Query;
        self.shared.with(|workshop| workshop.compile(formula.text, formula.origin, is_query, Some(scope)))
    }
}

fn compiles(settings: &Settings<'_>) -> Result<bool> {
    let engine = settings.get("engine");
    match engine.string().unwrap_or_default() {
        "auto" => Ok(true),
        "rhai" => Ok(false),
        other => Err(Error::new(format!("there is no engine {}", jazzyk_sdk::Value::from(other).brief()))
            .with_fix(r#"write "auto", or "rhai" to leave every formula to Rhai's interpreter"#)
            .within(engine.origin)),
    }
}

impl Workshop {
    pub fn slot_count(&self) -> usize {
        self.declared.variables.len()
    }

    pub fn is_constant(&self, variable: &str) -> bool {
        self.declared.variables.get(variable).is_some_and(|slot| slot.is_always_constant)
    }

    /// Whether any of the module's texts has a function of this name.
    pub fn defines(&self, function: &str) -> bool {
        self.graph().defines(function)
    }

    fn graph(&self) -> &Graph {
        self.graph.get().expect("`compile` has made it")
    }

    fn parse(&self, text: &str) -> Result<AST> {
        self.parser.compile(text).map_err(|error| {
            explain::syntax(error.err_type(), self.limits.depth)
                .at(Layout::new(text, 0).range(error.position()))
        })
    }

    fn note(&mut self, tree: &AST, is_query: bool) {
        self.survey.add(tree);
        if is_query {
            return;
        }
        let Declared { variables, functions } = &mut self.declared;
        functions.extend(functions::named(tree).map(|definition| definition.name.clone()));
        for statement in tree.statements() {
            if let Stmt::Var(declaration, flags, _) = statement {
                let new = Slot { number: variables.len() as u32, is_always_constant: true };
                let slot = variables.entry(declaration.0.name.clone()).or_insert(new);
                slot.is_always_constant &= flags.contains(ASTFlags::CONSTANT);
            }
        }
    }

    fn compile(
        &mut self,
        text: &str,
        origin: Origin,
        is_query: bool,
        scope: Option<&mut Scope<'_>>,
    ) -> Result<Handle> {
        let tree = self.parse(text)?;
        self.graph.get_or_init(|| Graph::new(std::mem::take(&mut self.survey), &self.declared));
        let start = self.sources.add(text, origin);
        let mentions = Mentions::of(tree.statements());
        let mut compiler = self.compiler(&tree, Layout::new(text, start), is_query, scope);
        compiler.chooses = mentions.calls.iter().any(|name| name == "one_of");
        let stages = compiler.formula(&tree)?;
        let Compiler { scope, inputs, outputs, functions, .. } = compiler;

        let program = match Program::new(self, &stages, &inputs, outputs.iter().map(|output| &output.0)) {
            _ if !self.compiles => Err(Error::new("left to Rhai's interpreter, by the setting `engine`")),
            Ok(_) if !functions.is_empty() => {
                Err(Error::new("left to Rhai's interpreter: it defines functions"))
            }
            Ok(program) => Ok(program),
            Err(Refusal { what, site }) => {
                let remark = Error::new(format!("left to Rhai's interpreter: {what} has no compiled form"));
                Err(self.sources.locate(remark, site))
            }
        };
        if let Some(scope) = scope {
            if is_query && self.graph().effects_of(&mentions).is_random {
                scope.mark_volatile();
            }
            if let (Err(remark), true) = (&program, scope.host().is_tracing()) {
                scope.trace(remark.clone());
            }
        }
        let is_guard = is_query && self.compiles;
        let conditions = if is_guard { Condition::leading(self, &stages, &inputs) } else { Vec::new() };
        Ok(Handle {
            stages: if program.is_ok() { OnceLock::new() } else { Box::<[_]>::from(stages).into() },
            program: program.ok(),
            conditions: if conditions.is_empty() { Arc::default() } else { conditions.into() },
            start,
            inputs: inputs.into(),
            outputs: outputs.into(),
            helpers: functions::helpers(&functions),
            functions: functions.into(),
            is_query,
            needs_seed: self.graph().has_chance && !mentions.calls.is_empty(),
        })
    }

    /// For a formula that has a program, and so no function and no `one_of`.
    fn rewrite_again(&self, handle: &Handle) -> Result<Box<[Expr]>> {
        let text = self.sources.text(handle.start);
        let tree = self.parse(text)?;
        let mut compiler = self.compiler(&tree, Layout::new(text, handle.start), handle.is_query, None);
        (compiler.inputs, compiler.outputs) = (handle.inputs.to_vec(), handle.outputs.to_vec());
        compiler.formula(&tree).map(Box::from)
    }

    fn compiler<'a, 'call>(
        &'a self,
        tree: &AST,
        layout: Layout<'a>,
        is_query: bool,
        scope: Option<&'a mut Scope<'call>>,
    ) -> Compiler<'a, 'call> {
        Compiler {
            module: self,
            graph: self.graph(),
            scope,
            layout,
            is_query,
            chooses: false,
            embeds: self.compiles,
            own_functions: functions::named(tree).map(|definition| definition.name.clone()).collect(),
            closures: functions::closures(tree),
            frames: vec![Frame::formula()],
            choices: 0,
            nodes: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            warned: HashSet::new(),
            functions: Vec::new(),
        }
    }
}

/// Rewrites one formula's tree: resolves its names, puts in the hooks, and turns positions into sites.
struct Compiler<'a, 'call> {
    module: &'a Workshop,
    graph: &'a Graph,
    /// The file has none, nor has a formula whose inputs and outputs are known already.
    scope: Option<&'a mut Scope<'call>>,
    layout: Layout<'a>,
    is_query: bool,
    /// Whether the formula calls `one_of`.
    chooses: bool,
    /// Whether expressions get a compiled form. Within one that has it, its parts do not.
    embeds: bool,
    own_functions: HashSet<Name>,
    /// By the names that Rhai gave them.
    closures: HashMap<Name, Arc<rhai::ScriptFuncDef>>,
    /// The formula, and the function and closures around the node at hand.
    frames: Vec<Frame>,
    /// How many calls of `one_of` it has met.
    choices: usize,
    /// How many nodes of the tree it has met.
    nodes: usize,
    inputs: Vec<Name>,
    outputs: Vec<(Name, Position)>,
    warned: HashSet<Name>,
    functions: Vec<Function>,
}
