//! A knowledge base for people to read: its clauses, and then as comments what follows from them.

use jazzyk_sdk::Result;

use crate::engine::Engine;
use crate::limits::Limits;
use crate::program::Method;
use crate::reasoner::Reasoner;
use crate::relation::{FACT, NEW, Row};
use crate::store::Store;
use crate::syntax::print_atom;

const MOST_DERIVED: usize = 100_000;

pub fn inspect(store: &Store, limits: Limits<'_>) -> Result<String> {
    let mut text = String::new();
    let constants = store.constants().definitions();
    let mut lines: Vec<_> =
        constants.map(|(definition, inputs)| definition.statement.printed(inputs)).collect();
    lines.sort_unstable();
    lines.iter().for_each(|line| text.extend([line, "\n"]));

    list_atoms(&store.engine, |row| row.is(FACT), "", &mut text);

    let mut rules: Vec<_> = store.rules().iter().collect();
    rules.sort_unstable_by_key(|(text, _)| *text);
    rules.iter().for_each(|(_, filled)| text.extend([&filled.rule.statement.printed(&filled.inputs), "\n"]));

    list_consequences(store, limits, &mut text).map(|()| text)
}

/// It works on a copy, so that the result depends neither on the setting `engine` nor on past queries.
fn list_consequences(store: &Store, limits: Limits<'_>, text: &mut String) -> Result<()> {
    let mut reasoner = Reasoner::new(Method::NoGrounding, false);
    reasoner.store = store.clauses_alone();
    let mut tight = limits;
    tight.size = limits.size.min(MOST_DERIVED);
    match reasoner.is_refuted_without_search(tight) {
        Err(_) => text.push_str("% too much follows to be listed\n"),
        Ok(true) => text.push_str("% there is no answer set\n"),
        Ok(false) => {
            list_atoms(&reasoner.store.engine, |row| row.is(NEW) && !row.is(FACT), "% ", text);
            if reasoner.program.searching().len() > 0 {
                text.push_str("% some rules need search: what follows from them, and whether there is an answer set, is not shown\n");
            }
        }
    }
    limits.go_on()
}

/// By predicate, and then in the order of terms.
fn list_atoms(engine: &Engine, is_listed: impl Fn(&Row) -> bool, prefix: &str, text: &mut String) {
    let mut relations: Vec<_> = engine.predicates().collect();
    relations.sort_unstable_by_key(|(predicate, _)| (&predicate.name, predicate.arity, predicate.negated));
    for (predicate, relation) in relations {
        let listed = relation.live().iter().filter(|&&row| is_listed(relation.row(row)));
        let mut rows: Vec<_> = listed.map(|&row| relation.cells(row)).collect();
        rows.sort_unstable();
        for cells in rows {
            text.push_str(prefix);
            print_atom(predicate, cells, text);
            text.push_str(".\n");
        }
    }
}
