//! Rules and constants in a snapshot. An item is a text in clingo's language, whose variables are `V0`,
//! `V1`, …; the count and the values of its inputs `I0`, `I1`, …; and the count and the names of those
//! identifiers in the values that were constants when it was added, which bears on what `del` takes it for.
//!
//! A bound value is written into the text wherever that means the same, so that it is one state
//! whether a rule was spelt out or filled in.

use std::fmt::Write;
use std::sync::Arc;

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Origin, Result};

use super::catalogue::{Catalogue, Written};
use super::facts::{read_symbol, write_symbol};
use super::{Change, SavedGroup};
use crate::arithmetic::Fault;
use crate::constants::Definition;
use crate::limits::Limits;
use crate::store::{FilledRule, Rule, RuleText, Store};
use crate::symbol::{Function, Map, Name, Set, Symbol};
use crate::syntax::{Kind, Source, Splitter, Statement, is_identifier, was_constant};
use crate::update;

/// A deeper value stays an input, since the text around it may be at the limit of nesting already.
const DEEPEST_IN_TEXT: usize = 8;
const MOST_REMEMBERED: usize = 4096;

#[derive(Clone)]
enum Decoded {
    Rule(RuleText, FilledRule),
    Constant(Arc<Definition>, Arc<[Symbol]>),
}

pub struct Statements {
    catalogue: Catalogue,
    /// Items that have been read and checked. A model checker restores the same few again and again.
    remembered: Map<Arc<[u8]>, Decoded>,
}

impl Statements {
    pub fn new(catalogue: Catalogue) -> Statements {
        Statements { catalogue, remembered: Map::default() }
    }

    pub fn group(&self, store: &Store) -> SavedGroup {
        let item = |statement, inputs, text| self.encode(statement, inputs, text, store.constants().values());
        let constants = store.constants().definitions();
        let constants: Vec<_> =
            constants.map(|(definition, inputs)| item(&definition.statement, inputs, "")).collect();
        let rules = store.rules().iter().map(|(text, filled)| {
            &**filled.saved.get_or_init(|| item(&filled.rule.statement, &filled.inputs, text).into())
        });
        SavedGroup::new(Writer::default(), constants.iter().map(Vec::as_slice).chain(rules))
    }

    /// `known_as` is the canonical text that a rule got when it was added.
    fn encode(
        &self,
        statement: &Statement,
        inputs: &[Symbol],
        known_as: &str,
        constants: &Map<Name, Symbol>,
    ) -> Vec<u8> {
        let may_be_constant = |name: &str| {
            constants.contains_key(name) || was_constant(known_as, name) || self.catalogue.defines(name)
        };
        let mut draft = Draft { text: String::new(), inputs: Vec::new(), may_be_constant: &may_be_constant };
        draft.statement(statement, inputs);

        let (mut names, mut parts) = (Set::default(), draft.inputs.clone());
        while let Some(part) = parts.pop() {
            let name = part.as_function().map(|function| &*function.name).filter(|_| part.depth() == 0);
            names.extend(name.filter(|name| is_identifier(name) && was_constant(known_as, name)));
            parts.extend(part.arguments());
        }
        let mut writer = Writer::default();
        writer.text(draft.text.trim_end().trim_end_matches(" [ default ]")).count(draft.inputs.len());
        draft.inputs.iter().for_each(|input| write_symbol(&mut writer, input));
        names.iter().fold(writer.count(names.len()), |writer, name| writer.text(name));
        writer.finish()
    }

    fn decode(&self, item: &Arc<[u8]>, store: &Store, limits: Limits<'_>) -> Result<Decoded> {
        let mut reader = Reader::new(item);
        let (text, count) = (reader.text()?, reader.count()?);
        let inputs =
            (0..count).map(|_| read_symbol(&mut reader, None, 0, &limits)).collect::<Result<Vec<_>>>()?;
        let names = (0..reader.count()?).map(|_| Ok((reader.text()?.into(), Symbol::Infimum)));
        let former_constants: Map<Name, Symbol> = names.collect::<Result<_>>()?;
        reader.finish()?;

        let statement = parse(text, count, limits)?;
        let known_as = RuleText::from(statement.canonical(&inputs, &former_constants));
        // The program's own statement has a place in the source, and its variables have their names.
        let constants = store.constants().values();
        let mut candidates = self.catalogue.candidates(&statement, &inputs).into_iter();
        let own = candidates
            .find(|(own, inputs)| self.encode(own.statement(), inputs, &known_as, constants) == **item);
        let (written, inputs) = own.unwrap_or_else(|| (Written::new(statement), inputs));
        Ok(match written {
            Written::Constant(definition) => Decoded::Constant(definition, inputs.into()),
            Written::Rule(rule) => Decoded::Rule(
                known_as,
                FilledRule { rule, inputs: inputs.into(), saved: item.clone().into() },
            ),
        })
    }

    /// Makes all of the changes or none. Whether there were any.
    pub fn change(
        &mut self,
        store: &mut Store,
        changes: &[(Change, &[u8])],
        limits: Limits<'_>,
    ) -> Result<bool> {
        let (mut decoded, mut novel) = (Vec::new(), Vec::new());
        for &(change, item) in changes {
            let known = self.remembered.get(item).cloned();
            let statement = known.map(Ok).unwrap_or_else(|| {
                let item = Arc::from(item);
                self.decode(&item, store, limits).inspect(|new| novel.push((item, new.clone())))
            })?;
            decoded.push((change, statement));
        }
        decoded.sort_by_key(|(change, _)| *change == Change::Add);

        let (mut gone, mut come, mut constants) = (Set::default(), Map::default(), None);
        for (change, statement) in decoded {
            let is_there = |text: &RuleText| store.rules().contains_key(text) && !gone.contains(text);
            match (statement, change) {
                (Decoded::Rule(text, _), Change::Remove) if is_there(&text) => _ = gone.insert(text),
                (Decoded::Rule(text, rule), Change::Add) if !is_there(&text) => _ = come.insert(text, rule),
                (Decoded::Rule(..), _) => {}
                (Decoded::Constant(definition, inputs), _) => {
                    let constants = constants.get_or_insert_with(|| store.constants().clone());
                    match change {
                        Change::Remove => _ = constants.remove(&definition, &inputs),
                        // Where the agent and the author have each given it a new value, the author's stands.
                        Change::Add => _ = constants.insert(&definition, &inputs),
                    }
                }
            }
        }
        constants
            .as_mut()
            .map_or(Ok(()), |constants| constants.resolve(limits))
            .map_err(Fault::into_error)?;
        if !novel.is_empty() {
            let mut changed = gone.iter().map(|text| &store.rules()[text]).chain(come.values());
            let bears_on_others = constants.is_some() || changed.any(update::uses_theory);
            let kept = store.rules().iter().filter(|(text, _)| bears_on_others && !gone.contains(*text));
            let values = constants.as_ref().unwrap_or(store.constants()).values();
            update::check(kept.map(|(_, rule)| rule).chain(come.values()), values, limits)?;
            if self.remembered.len() + novel.len() > MOST_REMEMBERED {
                self.remembered.clear();
            }
            self.remembered.extend(novel.into_iter().take(MOST_REMEMBERED));
        }

        let has_changed = constants.is_some() || !gone.is_empty() || !come.is_empty();
        constants.into_iter().for_each(|constants| store.set_constants(constants));
        gone.iter().for_each(|text| store.remove_rule(text));
        come.into_iter().for_each(|(text, rule)| store.insert_rule(text, rule));
        Ok(has_changed)
    }
}

fn parse(text: &str, inputs: usize, limits: Limits<'_>) -> Result<Statement> {
    let mut splitter = Splitter::new(Source { is_restored: true, ..Source::new(text, Origin::HERE) });
    // Each level of a value may bring a minus and a bracket.
    let mut roomy = limits;
    roomy.nesting = limits.nesting.saturating_add(2 * DEEPEST_IN_TEXT + 1);
    let mut next = || {
        splitter.next_statement(roomy).or_else(|error| {
            limits.go_on()?;
            Err(if error.cause() == roomy.too_deep().cause() { limits.too_deep() } else { damaged() })
        })
    };
    let (Some(tokens), None) = (next()?, next()?) else { return Err(damaged()) };
    // A store holds none of these, and clingo must not get them.
    if matches!(tokens[0].mark(), "#include" | "#program" | "#show" | "#project" | "#defined") {
        return Err(damaged());
    }
    let input = |name: &str, _| name.strip_prefix('I')?.parse().ok().filter(|&index| index < inputs);
    Ok(Statement::new(&splitter.source, tokens, false, input))
}

/// The text and the inputs of an item.
struct Draft<'a> {
    text: String,
    inputs: Vec<&'a Symbol>,
    may_be_constant: &'a dyn Fn(&str) -> bool,
}

impl<'a> Draft<'a> {
    fn statement(&mut self, statement: &Statement, inputs: &'a [Symbol]) {
        for (index, token) in statement.tokens.iter().enumerate() {
            match token.kind {
                Kind::Number(number) => _ = write!(self.text, "{number} "),
                Kind::Variable(slot) => _ = write!(self.text, "V{slot} "),
                Kind::Input(index) => self.value(&inputs[index as usize]),
                _ if statement.is_glued(index) => self.text.push_str(statement.spelling(token)),
                _ => self.text.extend([statement.spelling(token), " "]),
            }
        }
    }

    fn can_spell(&self, function: &Function) -> bool {
        let name = &*function.name;
        name.is_empty()
            || is_identifier(name) && !(function.arguments.is_empty() && (self.may_be_constant)(name))
    }

    fn value(&mut self, value: &'a Symbol) {
        match value {
            Symbol::Number(number @ -0x7fff_ffff..0) => _ = write!(self.text, "- {} ", -number),
            Symbol::Number(0..) | Symbol::Infimum | Symbol::Supremum => _ = write!(self.text, "{value} "),
            Symbol::String(text) if !text.contains(['\0', '\x01']) => _ = write!(self.text, "{value} "),
            Symbol::Function(function) if value.depth() <= DEEPEST_IN_TEXT && self.can_spell(function) => {
                let (name, arguments) = (&*function.name, &function.arguments);
                self.text.push_str(if function.negated { "- " } else { "" });
                self.text.extend([name, if name.is_empty() { "" } else { " " }]);
                if name.is_empty() || !arguments.is_empty() {
                    self.text.push_str("( ");
                    for (index, argument) in arguments.iter().enumerate() {
                        self.text.push_str(if index > 0 { ", " } else { "" });
                        self.value(argument);
                    }
                    self.text.push_str(if name.is_empty() && arguments.len() == 1 { ", ) " } else { ") " });
                }
            }
            _ => {
                _ = write!(self.text, "I{} ", self.inputs.len());
                self.inputs.push(value);
            }
        }
    }
}

impl Written {
    fn new(statement: Statement) -> Written {
        match statement.parser().constant() {
            Some((name, term, overrides)) => {
                Written::Constant(Arc::new(Definition { name, term, overrides, statement }))
            }
            None => Written::Rule(Arc::new(Rule::new(statement))),
        }
    }
}
