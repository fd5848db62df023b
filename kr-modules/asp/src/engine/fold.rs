//! Keeps the value of an aggregate for each group, as elements come and go.

use std::collections::BTreeMap;

use jazzyk_sdk::Result;

use super::tables::Tables;
use crate::limits::Limits;
use crate::relation::{NEW, RelationId, RowId};
use crate::symbol::{Arguments, Map, Set, Symbol};
use crate::term::Function;

#[derive(Default)]
struct Group {
    members: usize,
    sum: i64,
    /// For `#min` and `#max`: how many members have each weight.
    weights: BTreeMap<Symbol, usize>,
    /// The row that tells its value.
    row: Option<RowId>,
}

/// An element's row holds its group's key and then its tuple. A group with members has a row of its key
/// and two values. They differ for a sum past 32 bits, which clingo wraps to assign and clamps to compare.
pub struct Fold {
    function: Function,
    elements: RelationId,
    groups: Map<Arguments, Group>,
}

impl Fold {
    pub fn new(function: Function, elements: RelationId) -> Fold {
        Fold { function, elements, groups: Map::default() }
    }

    pub fn update(&mut self, values: RelationId, tables: &mut Tables, limits: &Limits<'_>) -> Result<()> {
        let width = tables.relations[values as usize].arity() - 2;
        let elements = &tables.relations[self.elements as usize];
        let mut changed = Set::default();
        for &row in &tables.tables[self.elements as usize].touched {
            limits.go_on()?;
            if elements.row(row).has_changed() {
                let (key, tuple) = elements.cells(row).split_at(width);
                let entry = self.groups.entry(key.into());
                changed.insert(entry.index());
                entry.or_default().take(self.function, &tuple[0], elements.row(row).is(NEW));
            }
        }
        let mut emptied = Vec::new();
        for index in changed {
            let Some((key, group)) = self.groups.get_index_mut(index) else { continue };
            if let Some(row) = group.row.take() {
                tables.count(values, row, false);
            }
            if group.members == 0 {
                emptied.push(key.clone());
                continue;
            }
            let cells: Vec<_> = key.iter().cloned().chain(group.values(self.function)).collect();
            let row = tables.derive(values, &cells, limits)?;
            tables.count(values, row, true);
            group.row = Some(row);
        }
        emptied.iter().for_each(|key| _ = self.groups.swap_remove(key));
        Ok(())
    }
}

impl Group {
    fn take(&mut self, function: Function, weight: &Symbol, is_gained: bool) {
        let step = if is_gained { 1 } else { -1 };
        self.members = self.members.wrapping_add_signed(step);
        let amount = match function {
            Function::Count => 1,
            Function::Sum => weight.number().unwrap_or(0),
            Function::SumPlus => weight.number().unwrap_or(0).max(0),
            Function::Min | Function::Max => {
                let count = self.weights.entry(weight.clone()).or_default();
                *count = count.wrapping_add_signed(step);
                if *count == 0 {
                    self.weights.remove(weight);
                }
                0
            }
        };
        self.sum += i64::from(amount) * step as i64;
    }

    fn values(&self, function: Function) -> [Symbol; 2] {
        let extreme = if function == Function::Min {
            self.weights.first_key_value()
        } else {
            self.weights.last_key_value()
        };
        match extreme {
            Some((weight, _)) => [weight.clone(), weight.clone()],
            None => [self.sum, self.sum.clamp(i32::MIN.into(), i32::MAX.into())]
                .map(|sum| Symbol::Number(sum as i32)),
        }
    }
}
