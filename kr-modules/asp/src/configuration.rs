//! What the formulas and instances of one declaration have in common.

use std::cell::Cell;
use std::sync::Arc;

use jazzyk_sdk::{Call, Error, Formula, Origin, Result, Settings};

use crate::arithmetic::Fault;
use crate::clauses::{Clauses, Purpose, Reader};
use crate::constants::Constants;
use crate::limits::Limits;
use crate::program::Method;
use crate::snapshot::Catalogue;
use crate::symbol::{Map, Name, Symbol};
use crate::syntax::{Kind, Source, Splitter};
use crate::vocabulary::Vocabulary;

#[derive(Default)]
pub struct Configuration {
    pub max_size: usize,
    pub method: Method,
    /// The clauses of the setting `file`, which is the origin.
    pub file: Option<Clauses>,
    /// The definitions in `file` and the notifications on initialize, which apply to all of those.
    pub initial_constants: Constants,
    pub catalogue: Catalogue,
    pub vocabulary: Vocabulary,
    /// An instance has been made, so any more formulas come from a debugger or an edit.
    pub has_started: Cell<bool>,
    /// A stand-in for each constant that any formula defines.
    constants_to_check_with: Map<Name, Symbol>,
    queries: usize,
}

impl Configuration {
    pub fn new(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        let max_size = settings.get("max_size");
        let Some(size) = max_size.int().and_then(|size| usize::try_from(size).ok()).filter(|&size| size > 0)
        else {
            return Err(Error::new("`max_size` must be at least 1").within(max_size.origin));
        };
        let engine = settings.get("engine");
        let method = match engine.string() {
            Some("auto") => Method::Auto,
            Some("clingo") => Method::Clingo,
            _ => return Err(Error::new("`engine` must be \"auto\" or \"clingo\"").within(engine.origin)),
        };
        let mut configuration = Configuration { max_size: size, method, ..Configuration::default() };
        let file = settings.get("file");
        if let Some(path) = file.string() {
            let (text, origin) = call.read_file(path, file.origin)?;
            let reader = Reader::File(call);
            let mut clauses =
                Clauses::read(Source::new(text, origin), Purpose::Initialize, reader, &mut configuration)?;
            clauses.origin = file.origin;
            configuration.file = Some(clauses);
        }
        Ok(configuration)
    }

    /// Notes the names of a formula's predicates and constants. What is wrong with it is left for `prepare` to find.
    pub fn survey(&mut self, formula: &Formula<'_>) {
        self.vocabulary.survey(formula);
        if !formula.text.contains("#const") {
            return;
        }
        let mut splitter = Splitter::new(Source::new(formula.text, Origin::HERE));
        while let Ok(Some(tokens)) = splitter.next_statement(Limits::fixed(usize::MAX, usize::MAX)) {
            if tokens[0].mark() == "#const" && tokens[1].kind == Kind::Identifier {
                self.note_constant(formula.text[tokens[1].range.clone()].into());
            }
        }
    }

    /// Notes the definitions of `clauses`, and refuses those that must fail when they are added.
    pub fn define(&mut self, clauses: &Clauses, purpose: Purpose, limits: Limits<'_>) -> Result<()> {
        clauses.constants.iter().for_each(|definition| self.note_constant(definition.name.clone()));
        if purpose != Purpose::Delete {
            self.catalogue.note(clauses);
        }
        if clauses.constants.is_empty() || !clauses.inputs.is_empty() || purpose == Purpose::Delete {
            return Ok(());
        }
        let mut constants = if purpose == Purpose::Initialize {
            self.initial_constants.clone()
        } else {
            Constants::default()
        };
        if self.has_started.get() {
            clauses.constants.iter().for_each(|definition| constants.make_way_for(definition));
        }
        for definition in &clauses.constants {
            constants.insert(definition, &Arc::default())?;
        }
        // Another formula may define what is undefined so far.
        Fault::excuse(constants.resolve(limits))?;
        if purpose == Purpose::Initialize {
            self.initial_constants = constants;
        }
        Ok(())
    }

    fn note_constant(&mut self, name: Name) {
        self.catalogue.note_constant(name.clone());
        let value = stand_in(2 * self.constants_to_check_with.len() + 1);
        self.constants_to_check_with.entry(name).or_insert(value);
    }

    pub fn constants_to_check_with(&self) -> &Map<Name, Symbol> {
        &self.constants_to_check_with
    }

    /// Values for inputs, to check a formula with.
    pub fn stand_ins(count: usize) -> Vec<Symbol> {
        (0..count).map(|index| stand_in(2 * index)).collect()
    }

    pub fn next_query_id(&mut self) -> usize {
        self.queries += 1;
        self.queries
    }
}

/// A rule that is safe for any values is safe for numbers that do not cancel out. The real values
/// are checked when it is added.
fn stand_in(index: usize) -> Symbol {
    Symbol::Number(1009 + 37 * (index % 1000) as i32)
}
