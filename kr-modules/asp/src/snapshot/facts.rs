//! The facts of a predicate in a snapshot. The heading is its name, its arity, and a byte that is 1 if
//! it is negated. An item is the arguments of one fact.

use std::ops::Range;

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use smallvec::SmallVec;

use super::{Change, SavedGroup};
use crate::engine::Engine;
use crate::limits::Limits;
use crate::relation::{FACT, Relation};
use crate::symbol::{Arguments, Predicate, Symbol};

// A symbol starts with a signed number: an even one is twice an integer, and an odd one is of these.
const INFIMUM: i64 = 1;
const SUPREMUM: i64 = 3;
/// Then its text.
const STRING: i64 = 5;
/// Then its name, a count and the arguments.
const FUNCTION: i64 = 7;
const NEGATED_FUNCTION: i64 = 9;

pub fn write_symbol(writer: &mut Writer, symbol: &Symbol) {
    match symbol {
        Symbol::Number(number) => _ = writer.signed(2 * i64::from(*number)),
        Symbol::Infimum => _ = writer.signed(INFIMUM),
        Symbol::Supremum => _ = writer.signed(SUPREMUM),
        Symbol::String(text) => _ = writer.signed(STRING).text(text),
        Symbol::Function(function) => {
            writer.signed(if function.negated { NEGATED_FUNCTION } else { FUNCTION });
            writer.text(&function.name).count(function.arguments.len());
            function.arguments.iter().for_each(|argument| write_symbol(writer, argument));
        }
    }
}

/// `depth` is how many parentheses lie around it. It shares what it can with `like`, which spares most
/// allocations where facts come in order.
pub fn read_symbol(
    reader: &mut Reader<'_>,
    like: Option<&Symbol>,
    depth: usize,
    limits: &Limits<'_>,
) -> Result<Symbol> {
    if depth > limits.nesting {
        return Err(limits.too_deep());
    }
    Ok(match reader.signed()? {
        twice if twice % 2 == 0 => Symbol::Number(i32::try_from(twice / 2).map_err(|_| damaged())?),
        INFIMUM => Symbol::Infimum,
        SUPREMUM => Symbol::Supremum,
        STRING => Symbol::String(reader.text()?.to_owned().into()),
        kind @ (FUNCTION | NEGATED_FUNCTION) => {
            let (name, mut arguments) = (reader.text()?, Arguments::new());
            let negated = kind == NEGATED_FUNCTION;
            let twin = like
                .and_then(Symbol::as_function)
                .filter(|twin| *twin.name == *name && twin.negated == negated);
            for index in 0..reader.count()? {
                let like = twin.and_then(|twin| twin.arguments.get(index));
                arguments.push(read_symbol(reader, like, depth + 1, limits)?);
            }
            match (twin, like) {
                (Some(twin), Some(like)) if twin.arguments == arguments => like.clone(),
                _ => Symbol::function(
                    twin.map_or_else(|| name.into(), |twin| twin.name.clone()),
                    negated,
                    arguments,
                ),
            }
        }
        _ => return Err(damaged()),
    })
}

pub fn group(predicate: &Predicate, relation: &Relation) -> SavedGroup {
    let mut writer = Writer::from(Vec::with_capacity(64));
    let mut items = SmallVec::<[Range<usize>; 16]>::new();
    for row in relation.with(FACT) {
        let start = writer.as_bytes().len();
        relation.cells(row).iter().for_each(|cell| write_symbol(&mut writer, cell));
        items.push(start..writer.as_bytes().len());
    }
    let size = predicate.name.len() + writer.as_bytes().len() + items.len() + 8;
    let mut heading = Writer::from(Vec::with_capacity(size));
    heading.text(&predicate.name).count(predicate.arity).byte(predicate.negated.into());
    SavedGroup::new(heading, items.into_iter().map(|item| &writer.as_bytes()[item]))
}

/// Facts that are to go or come.
#[derive(Default)]
pub struct Facts {
    predicates: SmallVec<[Predicate; 8]>,
    /// With the place of the predicate, and that of the first argument among the cells.
    changes: SmallVec<[(Change, usize, usize); 16]>,
    cells: SmallVec<[Symbol; 16]>,
}

impl Facts {
    /// Names the predicate of the next items.
    pub fn open(&mut self, heading: &[u8]) -> Result<()> {
        let mut reader = Reader::new(heading);
        let (name, arity, sign) = (reader.text()?, reader.unsigned()?, reader.byte()?);
        let arity = usize::try_from(arity).ok().filter(|_| !name.is_empty() && sign <= 1);
        self.predicates.push(Predicate {
            name: name.into(),
            arity: arity.ok_or_else(damaged)?,
            negated: sign == 1,
        });
        reader.finish()
    }

    pub fn note(&mut self, change: Change, item: &[u8], limits: Limits<'_>) -> Result<()> {
        limits.go_on_now_and_then(self.changes.len())?;
        let (mut reader, predicate) = (Reader::new(item), self.predicates.len() - 1);
        self.changes.push((change, predicate, self.cells.len()));
        let arity = self.predicates[predicate].arity;
        for _ in 0..arity {
            let above = self.cells.len().checked_sub(arity).map(|place| &self.cells[place]);
            self.cells.push(read_symbol(&mut reader, above, 0, &limits)?);
        }
        reader.finish()
    }

    /// Whether it changed anything.
    pub fn apply(&self, engine: &mut Engine) -> bool {
        let each = |wanted| {
            self.changes.iter().filter(move |change| change.0 == wanted).map(|&(_, predicate, first)| {
                let predicate = &self.predicates[predicate];
                (predicate, &self.cells[first..][..predicate.arity])
            })
        };
        let mut has_changed = false;
        each(Change::Remove)
            .for_each(|(predicate, cells)| has_changed |= engine.remove_atom(predicate, cells));
        each(Change::Add).for_each(|(predicate, cells)| has_changed |= engine.insert_fact(predicate, cells));
        has_changed
    }
}
