//! From a formula's text to a handle.

mod chains;
mod declared;
mod effects;
mod expressions;
mod functions;
mod identity;
mod mentions;
mod names;
mod statements;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jazzyk_sdk::{Call, Error, Formula, Origin, Result, Role, Scope, Settings};
use rhai::{AST, Engine, Expr, ImmutableString, Module, OptimizationLevel, Position};

pub use declared::Declaration;
pub use effects::Effects;
pub use functions::{Function, is_closure};
pub use identity::{Catalogue, Key, Known};

use crate::direct::{Condition, Program, Refusal};
use crate::explain;
use crate::limits::Limits;
use crate::sources::{Layout, Sources};
use declared::Declared;
use effects::{Graph, Survey};
use functions::FunctionMaker;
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
    pub(crate) functions: Arc<[Function]>,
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
pub struct Shared(Arc<(AtomicU32, Mutex<Workshop>)>);

impl Shared {
    pub fn with<T>(&self, action: impl FnOnce(&mut Workshop) -> T) -> T {
        action(&mut self.0.1.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// How many formulas were surveyed late: after the first was prepared.
    #[inline(always)]
    pub fn edition(&self) -> u32 {
        self.0.0.load(Ordering::Acquire)
    }

    /// It may have come to do more, through a function that a late formula defines anew.
    pub fn effects_of(&self, function: &Function) -> Arc<Effects> {
        if self.edition() == 0 {
            return function.effects.clone();
        }
        self.with(|workshop| workshop.graph().of_function(&function.surveyed_as))
    }
}

/// What all formulas of one module have in common.
pub struct Workshop {
    pub limits: Limits,
    pub sources: Sources,
    pub catalogue: Catalogue,
    /// The setting `engine` is `auto`.
    compiles: bool,
    /// It has no functions, so it costs next to nothing, and it has this module's limit on depth.
    parser: Engine,
    maker: OnceCell<FunctionMaker>,
    declared: Declared,
    survey: Survey,
    /// Made from the survey, when it is needed.
    graph: OnceCell<Graph>,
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
            catalogue: Catalogue::default(),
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
        let shared = Shared(Arc::new((AtomicU32::new(0), Mutex::new(workshop))));
        Ok(Configuration { shared, sieves: 0, file, file_handle: OnceCell::new() })
    }

    pub(crate) fn survey(&mut self, formula: &Formula<'_>) {
        self.shared.with(|workshop| {
            let is_late = workshop.declared.is_in_use;
            match workshop.parser.compile(formula.text) {
                Ok(tree) => workshop.note(&tree, formula.role == Role::Query),
                // A run goes on after an error in a late formula, so the checks must too.
                Err(_) => workshop.survey.is_partial |= formula.role != Role::Query && !is_late,
            }
            self.shared.0.0.fetch_add(u32::from(is_late), Ordering::Release);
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
    /// The top-level variables, in the order of their names.
    pub fn declarations(&mut self) -> Arc<[Declaration]> {
        self.declared.is_in_use = true;
        self.declared.in_order()
    }

    pub fn is_constant(&self, variable: &str) -> bool {
        self.declared.variables.get(variable).is_some_and(|slot| slot.is_always_constant)
    }

    /// Whether any of the module's texts has a function of this name.
    pub fn defines(&self, function: &str) -> bool {
        self.graph().defines(function)
    }

    fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| Graph::new(&self.survey, &self.declared))
    }

    fn parse(&self, text: &str) -> Result<AST> {
        self.parser.compile(text).map_err(|error| {
            explain::syntax(error.err_type(), self.limits.depth)
                .at(Layout::new(text, 0).range(error.position()))
        })
    }

    fn note(&mut self, tree: &AST, is_query: bool) {
        if !is_query {
            self.declared.add(tree);
        }
        if self.declared.is_in_use {
            return self.note_late(tree, is_query);
        }
        self.survey.add(tree);
    }

    /// Formulas that are running have compiled in the native functions, and what draws no random number.
    fn note_late(&mut self, tree: &AST, is_query: bool) {
        let names = functions::named(tree).filter(|_| !is_query).map(|definition| &definition.name);
        let is_steady =
            |graph: &Graph, name: &Name| graph.defines(name) && !graph.of_function(name).is_random;
        let steady: Vec<_> = names.filter(|name| is_steady(self.graph(), name)).cloned().collect();
        if let Some(graph) = self.graph.take() {
            self.survey.ids = graph.ids;
        }
        self.survey.add(tree);
        for name in steady {
            if !is_steady(self.graph(), &name) {
                self.declared.too_late.insert(name);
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
        self.declared.is_in_use = true;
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
        let functions: Arc<[_]> = if functions.is_empty() { Arc::default() } else { functions.into() };
        if !is_query {
            self.catalogue.add(&functions);
        }
        Ok(Handle {
            stages: if program.is_ok() { OnceLock::new() } else { Box::<[_]>::from(stages).into() },
            program: program.ok(),
            conditions: if conditions.is_empty() { Arc::default() } else { conditions.into() },
            start,
            inputs: inputs.into(),
            outputs: outputs.into(),
            helpers: functions::helpers(&functions),
            functions,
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
            digest: None,
            copies: HashMap::new(),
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
    /// Of the text, once a function needs it.
    digest: Option<u64>,
    /// How many of `functions` have each `Key::code`.
    copies: HashMap<u64, u64>,
}
