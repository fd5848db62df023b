//! From a formula's text to a handle.

mod chains;
mod effects;
mod expressions;
mod functions;
mod mentions;
mod names;
mod statements;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError, RwLock};

use jazzyk_sdk::{Call, Formula, Origin, Result, Role, Scope, Settings};
use rhai::{AST, ASTFlags, Engine, Expr, ImmutableString, Module, OptimizationLevel, Position, Stmt};

pub use effects::{Effects, Slots};
pub use functions::is_closure;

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
    /// Its statements, cut before each one that holds a `one_of`.
    pub(crate) stages: Box<[Expr]>,
    pub(crate) inputs: Box<[Name]>,
    /// Each with the site of its first assignment.
    pub(crate) outputs: Box<[(Name, Position)]>,
    pub(crate) functions: Box<[Function]>,
    /// The functions that a query defines for itself.
    pub(crate) helpers: Option<Arc<Module>>,
    pub(crate) needs_seed: bool,
    reads: Slots,
    writes: Slots,
}

impl Handle {
    /// The top-level variables that it may use, also through functions and closures.
    pub fn reads(&self) -> &Slots {
        &self.reads
    }

    /// Those that it may change or declare. A query changes none.
    pub fn writes(&self) -> &Slots {
        &self.writes
    }
}

/// What all formulas of one module have in common.
pub struct Configuration {
    pub(crate) limits: Limits,
    pub(crate) sources: Arc<RwLock<Sources>>,
    /// It has no functions, so it costs next to nothing, and it has this module's limit on depth.
    parser: Engine,
    maker: FunctionMaker,
    declared: Declared,
    survey: RefCell<Survey>,
    /// Made from the survey, once that is over.
    graph: OnceCell<Graph>,
    file: Option<(String, Origin)>,
    file_handle: OnceCell<Result<Handle>>,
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
        let mut configuration = Configuration {
            limits,
            sources: Arc::default(),
            parser,
            maker: FunctionMaker::new(),
            declared: Declared::default(),
            survey: RefCell::default(),
            graph: OnceCell::new(),
            file: None,
            file_handle: OnceCell::new(),
        };
        let file = settings.get("file");
        if let Some(path) = file.string() {
            let (mut text, origin) = call.read_file(path, file.origin)?;
            if text.starts_with("#!") {
                text.replace_range(..2, "//");
            }
            let tree = configuration.parse(&text).map_err(|error| error.within(origin))?;
            configuration.note(&tree, false);
            configuration.file = Some((text, origin));
        }
        Ok(configuration)
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.declared.variables.len()
    }

    fn parse(&self, text: &str) -> Result<AST> {
        self.parser.compile(text).map_err(|error| {
            explain::syntax(error.err_type(), self.limits.depth)
                .at(Layout::new(text, 0).range(error.position()))
        })
    }

    pub(crate) fn survey(&mut self, formula: &Formula<'_>) {
        match self.parser.compile(formula.text) {
            Ok(tree) => self.note(&tree, formula.role == Role::Query),
            Err(_) => self.survey.get_mut().is_partial |= formula.role != Role::Query,
        }
    }

    fn note(&mut self, tree: &AST, is_query: bool) {
        self.survey.get_mut().add(tree);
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

    /// The script of the setting `file`. It may use what any formula declares, so it waits for the survey.
    pub(crate) fn file(&self) -> Result<Option<&Handle>> {
        let Some((text, origin)) = &self.file else { return Ok(None) };
        let compile = || self.compile(text, *origin, false, None).map_err(|error| error.within(*origin));
        self.file_handle.get_or_init(compile).as_ref().map(Some).map_err(Clone::clone)
    }

    pub(crate) fn prepare(&self, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        if self.file_handle.get().is_none()
            && let Err(error) = self.file()
        {
            scope.error(error);
        }
        self.compile(formula.text, formula.origin, formula.role == Role::Query, Some(scope))
    }

    fn compile(
        &self,
        text: &str,
        origin: Origin,
        is_query: bool,
        scope: Option<&mut Scope<'_>>,
    ) -> Result<Handle> {
        let tree = self.parse(text)?;
        let graph = self.graph.get_or_init(|| Graph::new(self.survey.take(), &self.declared));
        let start = self.sources.write().unwrap_or_else(PoisonError::into_inner).add(text, origin);
        let mentions = Mentions::of(tree.statements());
        let effects = graph.effects_of(&mentions);
        let mut compiler = Compiler {
            module: self,
            graph,
            scope,
            layout: Layout::new(text, start),
            is_query,
            chooses: mentions.calls.iter().any(|name| name == "one_of"),
            own_functions: functions::named(&tree).map(|definition| definition.name.clone()).collect(),
            closures: functions::closures(&tree),
            frames: vec![Frame::formula()],
            choices: 0,
            nodes: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            warned: HashSet::new(),
            functions: Vec::new(),
        };
        let stages = compiler.formula(&tree)?;
        let Compiler { scope, inputs, outputs, functions, .. } = compiler;
        if let Some(scope) = scope.filter(|_| is_query && effects.is_random) {
            scope.mark_volatile();
        }
        let writes = if is_query { Slots::default() } else { effects.writes };
        Ok(Handle {
            stages: stages.into(),
            inputs: inputs.into(),
            outputs: outputs.into(),
            helpers: functions::helpers(&functions),
            functions: functions.into(),
            needs_seed: graph.has_chance && !mentions.calls.is_empty(),
            reads: effects.touches.below(self.slot_count()),
            writes: writes.below(self.slot_count()),
        })
    }
}

/// Rewrites one formula's tree: resolves its names, puts in the hooks, and turns positions into sites.
struct Compiler<'a, 'call> {
    module: &'a Configuration,
    graph: &'a Graph,
    /// The file has none.
    scope: Option<&'a mut Scope<'call>>,
    layout: Layout<'a>,
    is_query: bool,
    /// Whether the formula calls `one_of`.
    chooses: bool,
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
