//! All that the module asks of clingo: to check rules, and what holds in the answer sets of a program.

mod clingo;
mod disarm;
mod ground_program;
mod listing;
mod raw_symbol;
#[cfg(test)]
mod tests;
mod turn;

use jazzyk_sdk::{Error, Result};

pub use self::clingo::{Brake, Literal};
use self::clingo::{Control, Failure};
pub use self::ground_program::GroundProgram;
use self::listing::Listing;
use self::raw_symbol::{RawSymbol, Reader};
use crate::limits::Limits;
use crate::relation::Relation;
use crate::store::Rule;
use crate::symbol::{Arguments, Map, Name, Predicate, Symbol};

/// In which optimal answer sets an atom must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// The rows of a relation that have a flag.
pub struct Facts<'a> {
    pub predicate: &'a Predicate,
    pub relation: &'a Relation,
    pub flag: u8,
}

/// The atoms of one predicate in a ground program, by their arguments.
#[derive(Default)]
pub struct Extension {
    pub facts: Vec<Arguments>,
    /// Those that only search can settle.
    pub open: Vec<(Arguments, Literal)>,
}

/// A ground program that has an answer set. It is of no more use after an error.
pub struct Solved {
    control: Disposable,
    brake: Brake,
    /// Those of an optimal answer set.
    costs: Vec<i64>,
    reader: Reader,
}

impl Solved {
    /// Has clingo ground the rules. `None`: no answer set.
    pub fn from_text<'a, 'b>(
        rules: impl Iterator<Item = Clause<'a>>,
        facts: impl Iterator<Item = Facts<'b>>,
        constants: &Map<Name, Symbol>,
        brake: &Brake,
        limits: Limits<'_>,
    ) -> Result<Option<Solved>> {
        let mut listing = Listing::new(constants, limits);
        rules.for_each(|clause| listing.rule(clause.head, clause.rule, clause.inputs));
        let facts: Vec<_> = facts.filter(|facts| !facts.relation.live().is_empty()).collect();
        for Facts { predicate, .. } in facts.iter().filter(|facts| facts.predicate.negated) {
            listing.forbid_complements(predicate);
        }
        let atoms = facts.iter().flat_map(|&Facts { predicate, relation, flag }| {
            relation.with(flag).map(|row| predicate.atom(relation.cells(row)))
        });

        let mut control = Disposable { control: Some(Control::new()?), size: 0 };
        let mut size = 0;
        let grounded = (|| {
            control.get().add_facts(atoms.map(|atom| limits.go_on().and_then(|()| RawSymbol::new(&atom))))?;
            control.get().parse(&listing.text)?;
            control.get().ground(&mut |name, arguments| listing.call(name, arguments), &mut || {
                size += 1;
                limits.count(size, "ground rules")
            })
        })();
        control.size = size + facts.iter().map(|facts| facts.relation.live().len()).sum::<usize>();
        grounded.map_err(|failure| explain(failure, &listing))?;
        Solved::new(control, brake, limits)
    }

    /// `None`: no answer set.
    pub fn from_ground(program: &GroundProgram, brake: &Brake, limits: Limits<'_>) -> Result<Option<Solved>> {
        let mut control = Disposable { control: Some(Control::new()?), size: program.size() / 4 };
        control.get().add_program(program, limits)?;
        Solved::new(control, brake, limits)
    }

    fn new(mut control: Disposable, brake: &Brake, limits: Limits<'_>) -> Result<Option<Solved>> {
        // clingo gives one model, or ever better ones up to an optimum.
        let mut costs = None;
        each_model(control.get(), brake, limits, |model| model.costs().map(|found| costs = Some(found)))?;
        Ok(costs.map(|costs| Solved { control, brake: brake.clone(), costs, reader: Reader::default() }))
    }

    /// For a program that clingo has grounded.
    pub fn extension(&mut self, predicate: &Predicate, limits: Limits<'_>) -> Result<Extension> {
        let mut extension = Extension::default();
        for (raw, literal) in self.control.get().atoms(predicate)? {
            limits.go_on()?;
            let arguments = self.reader.atom(raw, limits)?.arguments().into();
            match literal {
                Some(literal) => extension.open.push((arguments, literal)),
                None => extension.facts.push(arguments),
            }
        }
        Ok(extension)
    }

    /// Whether each of the atoms holds in all, or in some, optimal answer sets.
    pub fn consequences(&mut self, atoms: &[Literal], mode: Mode, limits: Limits<'_>) -> Result<Vec<bool>> {
        let control = self.control.get();
        control.project(atoms)?;
        control.configure(c"solve.models", "0")?;
        // A model with many atoms settles many possible ones at once, and one with few many unsure ones.
        control.configure(c"solver.sign_def", if mode == Mode::Sure { "asp" } else { "pos" })?;
        control.configure(c"solve.enum_mode", if mode == Mode::Sure { "cautious" } else { "brave" })?;
        control.configure(
            c"solve.opt_mode",
            &self.costs.iter().fold("enum".to_owned(), |text, cost| format!("{text},{cost}")),
        )?;
        // Each model is a closer estimate: sure atoms only ever drop out, and possible ones only come in.
        let at_first = mode == Mode::Sure;
        let mut holds = vec![at_first; atoms.len()];
        each_model(control, &self.brake, limits, |model| {
            for (holds, atom) in holds.iter_mut().zip(atoms).filter(|(holds, _)| **holds == at_first) {
                *holds = model.holds(*atom)?;
            }
            Ok(())
        })?;
        Ok(holds)
    }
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
