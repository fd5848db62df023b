//! All that the module asks of clingo: to check rules, and what holds in the answer sets of a program.

mod clingo;
mod listing;
mod raw_symbol;
#[cfg(test)]
mod tests;

use jazzyk_sdk::{Error, Result};

pub use self::clingo::Brake;
use self::clingo::{Control, Failure, Literal};
use self::listing::Listing;
use self::raw_symbol::{RawSymbol, Reader};
use crate::limits::Limits;
use crate::relation::Relation;
use crate::store::{Rule, Store};
use crate::symbol::{Map, Name, Predicate, Set, Symbol};

/// In which optimal answer sets an atom must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// In all.
    Sure,
    /// In one.
    Possible,
}

impl Mode {
    pub fn other(self) -> Mode {
        if self == Mode::Sure { Mode::Possible } else { Mode::Sure }
    }
}

/// A rule as clingo gets it.
#[derive(Clone, Copy)]
pub struct Clause<'a> {
    /// What goes before a query to make it a rule. Otherwise empty.
    pub head: &'a str,
    pub rule: &'a Rule,
    /// `None` leaves them variables.
    pub inputs: Option<&'a [Symbol]>,
}

impl<'a> Clause<'a> {
    pub fn new(rule: &'a Rule, inputs: &'a [Symbol]) -> Clause<'a> {
        Clause { head: "", rule, inputs: Some(inputs) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Syntax,
    Safety,
}

pub fn check<'a>(
    clauses: impl IntoIterator<Item = Clause<'a>>,
    constants: &Map<Name, Symbol>,
    check: Check,
    limits: Limits<'_>,
) -> Result<()> {
    let mut clauses = clauses.into_iter().peekable();
    if clauses.peek().is_none() {
        return Ok(());
    }
    let mut listing = Listing::new(constants, limits);
    clauses.for_each(|clause| listing.rule(clause.head, clause.rule, clause.inputs));
    let mut control = Control::new()?;
    let parsed = control.parse(&listing.text);
    let checked = parsed.and_then(|()| if check == Check::Safety { control.check() } else { Ok(()) });
    checked.map_err(|failure| explain(failure, &listing))
}

fn explain(failure: Failure, listing: &Listing<'_>) -> Error {
    match failure {
        Failure::Rejected(messages) => listing.explain(&messages[0]),
        Failure::Other(error) => error,
    }
}

/// What the answer sets say of one predicate.
struct Extension {
    facts: Relation,
    /// The atoms that only search can settle.
    open: Vec<(Symbol, Literal)>,
    /// By mode, once asked for, where there are open atoms.
    consequences: [Option<Relation>; 2],
}

/// A ground program that has an answer set. It is of no more use after an error.
pub struct Solved {
    control: Disposable,
    brake: Brake,
    /// Those of an optimal answer set.
    costs: Vec<i64>,
    extensions: Map<Predicate, Extension>,
    reader: Reader,
}

impl Solved {
    /// Grounds the store's rules, `query` and the facts that they mention. `None`: no answer set.
    pub fn new(
        store: &Store,
        query: Option<Clause<'_>>,
        brake: &Brake,
        limits: Limits<'_>,
    ) -> Result<Option<Solved>> {
        let mut listing = Listing::new(store.constants.values(), limits);
        let rules = store.rules().values().map(|filled| Clause::new(&filled.rule, &filled.inputs));
        rules.chain(query).for_each(|clause| listing.rule(clause.head, clause.rule, clause.inputs));

        let asked: Set<&str> = query.iter().flat_map(|query| query.rule.statement.identifiers()).collect();
        let matters = |name: &str| store.rules_mention(name) || asked.contains(name);
        let relations = || store.facts().iter().filter(|(predicate, _)| matters(&predicate.name));
        for (predicate, _) in relations().filter(|(predicate, _)| predicate.negated) {
            listing.forbid_complements(predicate);
        }

        let mut control = Disposable { control: Some(Control::new()?), size: 0 };
        let mut size = 0;
        let facts = relations().flat_map(|(_, relation)| relation.atoms());
        let grounded = (|| {
            control.get().add_facts(facts.map(|fact| limits.go_on().and_then(|()| RawSymbol::new(fact))))?;
            control.get().parse(&listing.text)?;
            control.get().ground(&mut |name, arguments| listing.call(name, arguments), &mut || {
                size += 1;
                limits.count(size, "ground rules")
            })
        })();
        control.size = size + relations().map(|(_, relation)| relation.atoms().len()).sum::<usize>();
        grounded.map_err(|failure| explain(failure, &listing))?;

        // clingo gives one model, or ever better ones up to an optimum.
        let mut costs = None;
        each_model(control.get(), brake, limits, |model| model.costs().map(|found| costs = Some(found)))?;
        let (brake, extensions, reader) = (brake.clone(), Map::default(), Reader::default());
        Ok(costs.map(|costs| Solved { control, brake, costs, extensions, reader }))
    }

    fn extension(&mut self, predicate: &Predicate, limits: Limits<'_>) -> Result<usize> {
        if let Some(index) = self.extensions.get_index_of(predicate) {
            return Ok(index);
        }
        let (mut facts, mut open) = (Relation::default(), Vec::new());
        for (raw, literal) in self.control.get().atoms(predicate)? {
            limits.go_on()?;
            let atom = self.reader.atom(raw, limits)?;
            match literal {
                Some(literal) => open.push((atom, literal)),
                None => _ = facts.insert(&atom),
            }
        }
        let extension = Extension { facts, open, consequences: [None, None] };
        Ok(self.extensions.insert_full(predicate.clone(), extension).0)
    }

    /// Whether the predicate's atoms might differ between answer sets. It takes no search.
    pub fn may_vary(&mut self, predicate: &Predicate, limits: Limits<'_>) -> Result<bool> {
        let index = self.extension(predicate, limits)?;
        Ok(!self.extensions[index].open.is_empty())
    }

    /// The predicate's cautious or brave consequences.
    pub fn compute(
        &mut self,
        predicate: &Predicate,
        mode: Mode,
        limits: Limits<'_>,
    ) -> Result<&mut Relation> {
        let index = self.extension(predicate, limits)?;
        let Extension { facts, open, consequences } = &mut self.extensions[index];
        if open.is_empty() {
            return Ok(facts);
        }
        match &mut consequences[mode as usize] {
            Some(relation) => Ok(relation),
            unknown => {
                let holding = search(self.control.get(), open, mode, &self.costs, &self.brake, limits)?;
                Ok(unknown.insert(facts.atoms().iter().cloned().chain(holding).collect()))
            }
        }
    }

    /// What [`Solved::compute`] gave.
    pub fn computed(&self, predicate: &Predicate, mode: Mode) -> Option<&Relation> {
        let extension = self.extensions.get(predicate)?;
        if extension.open.is_empty() {
            Some(&extension.facts)
        } else {
            extension.consequences[mode as usize].as_ref()
        }
    }
}

/// Those of the `open` atoms that hold in all, or in some, answer sets with these costs.
fn search(
    control: &mut Control,
    open: &[(Symbol, Literal)],
    mode: Mode,
    costs: &[i64],
    brake: &Brake,
    limits: Limits<'_>,
) -> Result<Vec<Symbol>> {
    control.project(&open.iter().map(|(_, literal)| *literal).collect::<Vec<_>>())?;
    control.configure(c"solve.models", "0")?;
    // A model with many atoms settles many possible ones at once, and one with few many unsure ones.
    control.configure(c"solver.sign_def", if mode == Mode::Sure { "asp" } else { "pos" })?;
    control.configure(c"solve.enum_mode", if mode == Mode::Sure { "cautious" } else { "brave" })?;
    control.configure(
        c"solve.opt_mode",
        &costs.iter().fold("enum".to_owned(), |text, cost| format!("{text},{cost}")),
    )?;
    // Each model is a closer estimate: sure atoms only ever drop out, and possible ones only come in.
    let at_first = mode == Mode::Sure;
    let mut holds = vec![at_first; open.len()];
    each_model(control, brake, limits, |model| {
        for (holds, (_, literal)) in holds.iter_mut().zip(open).filter(|(holds, _)| **holds == at_first) {
            *holds = model.holds(*literal)?;
        }
        Ok(())
    })?;
    Ok(open.iter().zip(holds).filter(|(_, holds)| *holds).map(|((atom, _), _)| atom.clone()).collect())
}

fn each_model(
    control: &mut Control,
    brake: &Brake,
    limits: Limits<'_>,
    mut visit: impl FnMut(&clingo::Model<'_>) -> Result<()>,
) -> Result<()> {
    let mut search = control.search(brake)?;
    // From here on the brake works. It may have been pulled before.
    limits.go_on()?;
    while let Some(model) = search.next_model()? {
        visit(&model)?;
        limits.go_on()?;
    }
    drop(search);
    limits.go_on()
}

/// Freeing a very large program takes seconds, which an interrupted call does not have.
struct Disposable {
    control: Option<Control>,
    size: usize,
}

impl Disposable {
    const LARGE: usize = 200_000;

    fn get(&mut self) -> &mut Control {
        self.control.as_mut().expect("it is taken only by drop")
    }
}

impl Drop for Disposable {
    fn drop(&mut self) {
        if let Some(control) = self.control.take().filter(|_| self.size > Disposable::LARGE) {
            // Where no thread can be had, the control is freed here.
            _ = std::thread::Builder::new().stack_size(64 << 20).spawn(move || drop(control));
        }
    }
}
