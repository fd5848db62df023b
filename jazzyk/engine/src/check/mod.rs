//! From the syntax tree to a [`Program`], with every error and warning on the way.

mod calls;
mod declarations;
mod scope;
mod services;
mod settings;
mod sieves;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use jazzyk_sdk::host::ModuleType;
use jazzyk_sdk::{Error, Host, Origin, Random};
use jazzyk_syntax::{Diagnostic, Place, Source, Span, ast, closest};

use crate::program::Mst;
use crate::{Declared, Origins, Program};
use scope::Scope;
pub use settings::{kind_name, setting_value};

/// What checking needs from outside.
pub trait Surroundings {
    /// The module types on offer, by their names in lower case.
    fn types(&self) -> &[(String, Arc<ModuleType>)];
    fn host(&self) -> &Host;
    /// `Err` is the cause, ready to show.
    fn read(&mut self, path: &Path) -> Result<Vec<u8>, String>;
    /// The same for every path to one file.
    fn identify(&mut self, path: &Path) -> PathBuf;
    /// A call into a module begins, for the text at `span`.
    fn enter(&mut self, span: Span);
    /// It has returned. Says why it was interrupted, if it was.
    fn leave(&mut self) -> Option<Error>;
}

/// `--set MODULE.KEY=VALUE`, or the same in a team's file.
#[derive(Clone, Debug)]
pub struct Override {
    pub module: String,
    pub key: String,
    pub value: String,
    /// Nowhere for a flag.
    pub place: Place,
    /// What a path in the value is relative to.
    pub directory: PathBuf,
    /// It is a whole team's: for each module of that name or type, though there be none.
    pub is_general: bool,
}

pub struct Checked {
    /// `None` if there is an error.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
    /// What modules said for the trace.
    pub remarks: Vec<Diagnostic>,
}

struct Checker<'a> {
    source: &'a Source,
    surroundings: &'a mut dyn Surroundings,
    /// Modules of an earlier version of the program, whose configurations are to live on.
    living: Vec<&'a Declared>,
    modules: Vec<Declared>,
    /// Of the module that is being declared.
    fingerprint: Random,
    /// `None` for a module whose declaration failed, so that its calls cause no further errors.
    by_name: HashMap<String, Option<usize>>,
    origins: Origins,
    /// By the start of the formula.
    formula_origins: HashMap<u32, Origin>,
    file_origins: HashMap<PathBuf, Origin>,
    scope: Scope,
    choices: Vec<usize>,
    calls: u32,
    never_rests: bool,
    /// A call ran out of time, and the next might as well.
    gave_up: bool,
    diagnostics: Vec<Diagnostic>,
    remarks: Vec<Diagnostic>,
}

pub fn check(
    source: &Source,
    tree: &ast::Program,
    overrides: &[Override],
    surroundings: &mut dyn Surroundings,
) -> Checked {
    check_again(source, tree, overrides, surroundings, None)
}

/// As [`check`], for a program that is to take over from `running`, between two of its steps. A module that
/// [lives on](Declared::lives_on) keeps its configuration, if the new program has its name and type.
pub fn check_again(
    source: &Source,
    tree: &ast::Program,
    overrides: &[Override],
    surroundings: &mut dyn Surroundings,
    running: Option<&Program>,
) -> Checked {
    let mut checker = Checker {
        source,
        surroundings,
        living: running.iter().flat_map(|it| &it.modules).filter(|module| module.lives_on()).collect(),
        modules: Vec::new(),
        fingerprint: Random::new(0),
        by_name: HashMap::default(),
        origins: running.map_or_else(Origins::default, |program| program.origins.inherited()),
        formula_origins: HashMap::default(),
        file_origins: HashMap::default(),
        scope: Scope::default(),
        choices: Vec::new(),
        calls: 0,
        never_rests: false,
        gave_up: false,
        diagnostics: Vec::new(),
        remarks: Vec::new(),
    };
    let uses = calls::all_uses(tree);
    checker.declare_all(tree, &uses, overrides);
    uses.iter().for_each(|used| checker.survey(used));
    checker.notifications(tree);
    let mst = tree.mst.as_ref().map_or_else(Mst::nothing, |mst| checker.mst(mst));

    let (never_rests, own_choices) = (checker.never_rests, checker.choices.len());
    let asides = tree.asides.iter().map(|aside| checker.aside(aside)).collect();

    let Checker { modules, origins, choices, calls, diagnostics, remarks, .. } = checker;
    let calls = calls as usize;
    let sound = !diagnostics.iter().any(Diagnostic::is_error);
    let program =
        sound.then_some(Program { modules, origins, never_rests, mst, asides, choices, own_choices, calls });
    Checked { program, diagnostics, remarks }
}

/// "did you mean" where a name is close, and otherwise the names on offer.
fn suggestion<'a>(word: &str, kind: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    const MOST: usize = 12;
    if let Some(close) = closest(word, names.clone()) {
        return format!("did you mean `{close}`?");
    }
    let mut listed: Vec<_> = names.take(MOST + 1).map(|name| format!("`{name}`")).collect();
    if let Some(extra) = listed.get_mut(MOST) {
        *extra = "…".to_owned();
    }
    if listed.is_empty() {
        format!("there are no {kind}")
    } else {
        format!("the {kind} are {}", listed.join(", "))
    }
}
