//! The part of a program that needs search: whether it has an answer set, and which atoms are sure and
//! which possible. What has been found is kept until that part or its inputs change.

mod ground;
mod memory;

use jazzyk_sdk::Result;

use self::ground::Ground;
use self::memory::{Inquiry, Memory};
use crate::engine::{Engine, Installed};
use crate::limits::Limits;
use crate::program::Program;
use crate::relation::{FACT, NEW, RelationId};
use crate::solver::{Brake, Clause, Extension, Facts, Mode, Solved};
use crate::store::Store;
use crate::symbol::{Arguments, Map, Predicate, Set};
use crate::translate::ANSWERS;

/// A program that has an answer set, by who has grounded it.
enum Solution {
    Ours(Inquiry),
    Clingos(Solved),
}

#[derive(Default)]
enum State {
    #[default]
    Unsolved,
    NoAnswerSet,
    /// No rule needs search.
    Stratified,
    Solved(Box<Solution>),
}

#[derive(Default)]
pub struct Search {
    pub brake: Brake,
    state: State,
    memory: Memory,
    /// The atoms of each open predicate that has been asked for, and by mode a relation of those that hold.
    extensions: Map<RelationId, (Extension, [Option<RelationId>; 2])>,
}

impl Search {
    pub fn forget(&mut self, engine: &mut Engine) {
        self.state = State::Unsolved;
        for (_, (_, relations)) in self.extensions.drain(..) {
            relations.into_iter().flatten().for_each(|id| engine.release(id));
        }
    }

    /// Constraints that need no search are not its business.
    #[inline]
    pub fn is_consistent(&mut self, store: &Store, program: &Program, limits: Limits<'_>) -> Result<bool> {
        if matches!(self.state, State::Unsolved) {
            self.state = self.solve(store, program, limits)?;
        }
        Ok(!matches!(self.state, State::NoAnswerSet))
    }

    fn solve(&mut self, store: &Store, program: &Program, limits: Limits<'_>) -> Result<State> {
        let engine = &store.engine;
        let is_guessed = |id| program.grounding().is_some() && program.open().contains(&id);
        if engine.clashes().any(|(id, _)| !is_guessed(id) && !engine.complement(id).is_some_and(is_guessed)) {
            return Ok(State::NoAnswerSet);
        }
        let solution = match program.grounding() {
            _ if program.searching().len() == 0 => return Ok(State::Stratified),
            Some(rules) => self.ground(rules.iter(), engine, program, limits)?.map(Solution::Ours),
            None => self.have_grounded(None, store, program, limits)?.map(Solution::Clingos),
        };
        Ok(solution.map_or(State::NoAnswerSet, |solution| State::Solved(Box::new(solution))))
    }

    fn ground<'a>(
        &mut self,
        rules: impl Iterator<Item = &'a Installed>,
        engine: &'a Engine,
        program: &Program,
        limits: Limits<'_>,
    ) -> Result<Option<Inquiry>> {
        let mut inquiry = Inquiry::new(Ground::write(rules, engine, program.open(), limits)?);
        Ok(self.memory.is_consistent(&mut inquiry, &self.brake, limits)?.then_some(inquiry))
    }

    /// Gives clingo the text of the rules that need search, and of `query`, with the facts that they read.
    fn have_grounded(
        &self,
        query: Option<Clause<'_>>,
        store: &Store,
        program: &Program,
        limits: Limits<'_>,
    ) -> Result<Option<Solved>> {
        let engine = &store.engine;
        let asked = query.iter().flat_map(|query| query.rule.statement.outline().mentioned);
        let read: Set<RelationId> =
            program.read_by_search(engine).chain(asked.filter_map(|name| engine.find(&name))).collect();
        let facts = read.iter().filter_map(|&id| {
            let flag = if program.open().contains(&id) { FACT } else { NEW };
            Some(Facts { predicate: engine.predicate(id)?, relation: engine.relation(id), flag })
        });
        let rules = program.searching().map(|filled| Clause::new(&filled.rule, &filled.inputs)).chain(query);
        Solved::from_text(rules, facts, store.constants().values(), &self.brake, limits)
    }

    /// The place among `extensions` of an open predicate. There is an answer set.
    fn extension(&mut self, id: RelationId, engine: &Engine, limits: Limits<'_>) -> Result<usize> {
        if let Some(index) = self.extensions.get_index_of(&id) {
            return Ok(index);
        }
        let extension = match (&mut self.state, engine.predicate(id)) {
            (State::Solved(solution), Some(predicate)) => match &mut **solution {
                Solution::Ours(inquiry) => inquiry.ground.extension(id, engine),
                Solution::Clingos(solved) => solved.extension(predicate, limits)?,
            },
            _ => Extension::default(),
        };
        Ok(self.extensions.insert_full(id, (extension, [None; 2])).0)
    }

    /// Whether the atoms of an open predicate might differ between answer sets. It takes no search.
    pub fn may_vary(&mut self, id: RelationId, engine: &Engine, limits: Limits<'_>) -> Result<bool> {
        let index = self.extension(id, engine, limits)?;
        Ok(!self.extensions[index].0.open.is_empty())
    }

    /// A relation of the cautious or brave consequences of an open predicate.
    pub fn consequences(
        &mut self,
        id: RelationId,
        mode: Mode,
        engine: &mut Engine,
        limits: Limits<'_>,
    ) -> Result<RelationId> {
        let index = self.extension(id, engine, limits)?;
        let (extension, relations) = &mut self.extensions[index];
        let known = &mut relations[if extension.open.is_empty() { 0 } else { mode as usize }];
        if let Some(relation) = *known {
            return Ok(relation);
        }
        let holding = match &mut self.state {
            State::Solved(solution) => {
                solution.holding(extension, mode, &mut self.memory, &self.brake, limits)?
            }
            _ => Vec::new(),
        };
        Ok(*known
            .insert(engine.scratch(engine.relation(id).arity(), holding.into_iter().map(|cells| &cells[..]))))
    }

    /// The answers of a query that the engine has grounded along with the program.
    pub fn ask_grounded(
        &mut self,
        view: &Installed,
        mode: Mode,
        (engine, program): (&Engine, &Program),
        limits: Limits<'_>,
    ) -> Result<Vec<Arguments>> {
        let rules = program.grounding().into_iter().flatten().chain([view]);
        let Some(inquiry) = self.ground(rules, engine, program, limits)? else { return Ok(Vec::new()) };
        let extension = inquiry.ground.extension(view.ids[ANSWERS], engine);
        let holding =
            Solution::Ours(inquiry).holding(&extension, mode, &mut self.memory, &self.brake, limits)?;
        Ok(holding.into_iter().cloned().collect())
    }

    /// The answers of a query that clingo gets as one more rule, whose head is of `predicate`.
    pub fn ask_by_text(
        &mut self,
        (query, predicate): (Clause<'_>, &Predicate),
        mode: Mode,
        (store, program): (&Store, &Program),
        limits: Limits<'_>,
    ) -> Result<Vec<Arguments>> {
        let Some(mut solved) = self.have_grounded(Some(query), store, program, limits)? else {
            return Ok(Vec::new());
        };
        let extension = solved.extension(predicate, limits)?;
        let holding =
            Solution::Clingos(solved).holding(&extension, mode, &mut self.memory, &self.brake, limits)?;
        Ok(holding.into_iter().cloned().collect())
    }
}

impl Solution {
    fn holding<'a>(
        &mut self,
        extension: &'a Extension,
        mode: Mode,
        memory: &mut Memory,
        brake: &Brake,
        limits: Limits<'_>,
    ) -> Result<Vec<&'a Arguments>> {
        let literals: Vec<_> = extension.open.iter().map(|(_, literal)| *literal).collect();
        let holds = match self {
            _ if literals.is_empty() => Vec::new(),
            Solution::Ours(inquiry) => memory.consequences(inquiry, (mode, literals), brake, limits)?,
            Solution::Clingos(solved) => solved.consequences(&literals, mode, limits)?,
        };
        let open = extension.open.iter().zip(holds).filter(|(_, holds)| *holds).map(|((cells, _), _)| cells);
        Ok(extension.facts.iter().chain(open).collect())
    }
}
