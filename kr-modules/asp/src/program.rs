//! Decides which rules the engine keeps up to date and which go to clingo, and follows changes to them.

use std::collections::BTreeSet;
use std::sync::Arc;

use jazzyk_sdk::{Error, Result};

use crate::engine::{Engine, Installed};
use crate::graph::Graph;
use crate::join::Solving;
use crate::limits::Limits;
use crate::relation::RelationId;
use crate::slab::Slab;
use crate::store::{FilledRule, RuleText, Store};
use crate::symbol::{Map, Name, Predicate, Set, Symbol};
use crate::translate::{Context, Inputs, Source, Translation, translate};

/// A rule that joins more pairs of predicates than this is left to clingo.
const MOST_EDGES: usize = 10_000;

struct Placed {
    filled: FilledRule,
    translation: Option<Arc<Translation>>,
    /// Why it goes to clingo whatever the other rules are.
    guess: Option<&'static str>,
    defines: Box<[RelationId]>,
    /// With whether a cycle through it needs search.
    reads: Box<[(RelationId, bool)]>,
    /// Where the engine keeps it up to date.
    installed: Option<Installed>,
    /// What the trace has said of it.
    remark: Option<Box<str>>,
}

impl Placed {
    fn mentioned(&self) -> impl Iterator<Item = RelationId> {
        self.defines.iter().copied().chain(self.reads.iter().map(|(id, _)| *id))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Auto,
    /// The rules that need search go to clingo as they are written.
    NoGrounding,
    Clingo,
}

#[derive(Default)]
pub struct Program {
    pub method: Method,
    rules: Slab<Placed>,
    by_text: Map<RuleText, u32>,
    graph: Graph,
    /// Each predicate with each rule that mentions it.
    mentions: BTreeSet<(RelationId, u32)>,
    /// The predicates that only search can settle.
    open: Set<RelationId>,
    /// The rules that go to clingo.
    searching: Set<u32>,
    /// Those rules at work in the engine, which grounds them; `None` where clingo must.
    grounding: Option<Vec<Installed>>,
    /// The relations whose changes call for a new search.
    watched: Set<RelationId>,
    /// For the trace, if there is one.
    pub remarks: Option<Vec<Error>>,
}

/// The rules that a change has reached.
#[derive(Default)]
pub struct Revision {
    unplaced: Set<u32>,
    /// The rules that go to clingo, or the constants, are no longer the same.
    pub is_sweeping: bool,
}

impl Program {
    pub fn new(method: Method, is_tracing: bool) -> Program {
        Program { method, remarks: is_tracing.then(Vec::new), ..Program::default() }
    }

    pub fn open(&self) -> &Set<RelationId> {
        &self.open
    }

    pub fn searching(&self) -> impl ExactSizeIterator<Item = &FilledRule> {
        self.searching.iter().map(|&rule| &self.rules[rule].filled)
    }

    pub fn grounding(&self) -> Option<&[Installed]> {
        self.grounding.as_deref()
    }

    /// The predicates whose atoms clingo needs in order to ground the rules that go to it.
    pub fn read_by_search(&self, engine: &Engine) -> impl Iterator<Item = RelationId> {
        let mentioned = self.searching.iter().flat_map(|&id| self.rules[id].mentioned());
        mentioned.chain(self.open.iter().filter_map(|&id| engine.complement(id)))
    }

    /// Takes in the store's news, and takes out of the engine what no longer belongs there.
    pub fn revise(&mut self, store: &mut Store, limits: Limits<'_>) -> Result<Revision> {
        let mut news = std::mem::take(&mut store.news);
        let mut revision = Revision { is_sweeping: !news.constants.is_empty(), ..Revision::default() };
        let is_affected = |filled: &FilledRule| {
            !news.constants.is_empty()
                && filled.rule.statement.identifiers().any(|name| news.constants.contains(name))
        };
        if !news.constants.is_empty() {
            let affected = store.rules().iter().filter(|(_, filled)| is_affected(filled));
            news.rules.extend(affected.map(|(text, _)| (text.clone(), true)));
        }
        let mut added = Vec::new();
        for (text, _) in news.rules {
            limits.go_on()?;
            let new = store.rules().get(&text).cloned();
            if let Some(&id) = self.by_text.get(&text) {
                let old = &self.rules[id].filled;
                if new.as_ref().is_some_and(|new| means_the_same(old, new) && !is_affected(new)) {
                    continue;
                }
                self.by_text.swap_remove(&text);
                revision.is_sweeping |= self.searching.swap_remove(&id);
                self.remove(id, &mut store.engine, limits)?;
            }
            added.extend(new.map(|filled| (text, filled)));
        }
        for (text, filled) in added {
            limits.go_on()?;
            let id = self.insert(filled, store);
            self.by_text.insert(text, id);
            revision.unplaced.insert(id);
        }
        for id in self.graph.analyse().opened_or_closed {
            _ = self.open.insert(id) || self.open.swap_remove(&id);
            revision.unplaced.extend(self.mentions.range((id, 0)..(id + 1, 0)).map(|(_, rule)| rule));
            revision.is_sweeping = true;
        }
        for &id in &revision.unplaced {
            let rule = &mut self.rules[id];
            if rule.guess.is_none() && !rule.mentioned().any(|id| self.open.contains(&id)) {
                revision.is_sweeping |= self.searching.swap_remove(&id);
                continue;
            }
            revision.is_sweeping |= self.searching.insert(id);
            rule.installed.take().map_or(Ok(()), |installed| store.engine.uninstall(installed, limits))?;
        }
        if revision.is_sweeping {
            for id in self.watched.drain(..) {
                store.engine.watch(id, false);
            }
            for installed in self.grounding.take().into_iter().flatten() {
                store.engine.uninstall(installed, limits)?;
            }
        }
        Ok(revision)
    }

    /// Puts into the engine what now belongs there.
    pub fn complete(&mut self, revision: Revision, store: &mut Store, limits: Limits<'_>) -> Result<()> {
        for id in revision.unplaced {
            limits.go_on()?;
            let rule = &mut self.rules[id];
            if rule.installed.is_none() && !self.searching.contains(&id) {
                rule.installed =
                    rule.translation.clone().map(|translation| store.engine.install(translation));
                self.remark(id, |_| "this rule is kept up to date without clingo: it is stratified".into());
            }
        }
        if revision.is_sweeping && !self.searching.is_empty() {
            self.arrange_search(store, limits)?;
        }
        Ok(())
    }

    fn insert(&mut self, filled: FilledRule, store: &mut Store) -> u32 {
        let (statement, constants) = (&filled.rule.statement, store.constants().values());
        let is_as_written =
            constants.is_empty() || !statement.identifiers().any(|name| constants.contains_key(name));
        let translation = match &filled.rule.translation {
            _ if self.method == Method::Clingo => None,
            Some(shared) if is_as_written => Some(shared.clone()),
            _ => translate_rule(&filled, constants, None).map(Arc::new),
        };
        let translation = translation.filter(|rule| rule.defines.len() * rule.reads.len() <= MOST_EDGES);
        let engine = &mut store.engine;
        let (guess, defines, reads) = if let Some(translation) = &translation {
            let mut retain = |source: usize| match &translation.sources[source] {
                Source::Named(predicate) => engine.retain(predicate),
                Source::Private(_) => unreachable!("only predicates are read and defined"),
            };
            let defines = translation.defines.iter().map(|&source| retain(source)).collect();
            let reads = translation.reads.iter().map(|&(source, is_strict)| (retain(source), is_strict));
            (translation.guess, defines, reads.collect())
        } else {
            let why = if self.method == Method::Clingo {
                "the setting `engine` says so"
            } else {
                "only clingo knows its form"
            };
            let outline = statement.outline();
            let defines = outline.defined.iter().map(|predicate| engine.retain(predicate)).collect();
            (
                Some(why),
                defines,
                outline.mentioned.iter().map(|predicate| (engine.retain(predicate), false)).collect(),
            )
        };
        let id = self.rules.insert(Placed {
            filled,
            translation,
            guess,
            defines,
            reads,
            installed: None,
            remark: None,
        });
        self.mentions.extend(self.rules[id].mentioned().map(|predicate| (predicate, id)));
        link(&mut self.graph, &self.rules[id], true);
        id
    }

    fn remove(&mut self, id: u32, engine: &mut Engine, limits: Limits<'_>) -> Result<()> {
        let rule = self.rules.remove(id);
        link(&mut self.graph, &rule, false);
        for predicate in rule.mentioned() {
            self.mentions.remove(&(predicate, id));
            engine.let_go(predicate);
        }
        rule.installed.map_or(Ok(()), |installed| engine.uninstall(installed, limits))
    }

    /// Has the engine ground the rules that need search if it can ground them all.
    fn arrange_search(&mut self, store: &mut Store, limits: Limits<'_>) -> Result<()> {
        let mut translations = Vec::new();
        for &id in self.searching.iter().take_while(|_| self.method == Method::Auto) {
            limits.go_on()?;
            let Some(translation) = self.translate_for_search(&self.rules[id], store) else { break };
            translations.push(Arc::new(translation));
        }
        let engine = &mut store.engine;
        self.watched.extend(&self.open);
        if translations.len() == self.searching.len() {
            let grounding =
                self.grounding.insert(translations.into_iter().map(|rule| engine.install(rule)).collect());
            for Installed { translation, ids, .. } in grounding {
                self.watched.extend(
                    translation.schemas.iter().flat_map(|schema| schema.sources()).map(|source| ids[source]),
                );
            }
        } else {
            for &id in &self.open {
                // A predicate that is not there yet cannot be watched.
                engine.predicate(id).map(Predicate::complement).inspect(|other| _ = engine.name(other));
            }
            let read: Vec<_> = self.read_by_search(engine).collect();
            self.watched.extend(read);
        }
        self.watched.iter().for_each(|&id| engine.watch(id, true));
        for index in 0..self.searching.len() {
            let id = self.searching[index];
            self.remark(id, |program| program.why_searched(&program.rules[id], engine));
        }
        Ok(())
    }

    fn translate_for_search(&self, rule: &Placed, store: &Store) -> Option<Translation> {
        let component = |id| self.graph.vertex(id).component;
        let is_in_cycle = rule
            .reads
            .iter()
            .any(|&(read, _)| rule.defines.iter().any(|&id| component(id) == component(read)));
        rule.translation.as_ref().filter(|translation| !(translation.may_diverge && is_in_cycle))?;
        let is_open = |predicate: &Predicate| self.is_open(predicate, &store.engine);
        translate_rule(&rule.filled, store.constants().values(), Some(&is_open))
    }

    pub fn is_open(&self, predicate: &Predicate, engine: &Engine) -> bool {
        !self.open.is_empty() && engine.find(predicate).is_some_and(|id| self.open.contains(&id))
    }

    fn why_searched(&self, rule: &Placed, engine: &Engine) -> String {
        let name = |id| engine.predicate(id).map(Predicate::to_string).unwrap_or_default();
        let in_cycle = rule.defines.iter().find(|&&id| self.graph.vertex(id).is_unstratified);
        let why = match (rule.guess, in_cycle, rule.reads.iter().find(|(id, _)| self.open.contains(id))) {
            (Some(why), ..) => why.to_owned(),
            (_, Some(&id), _) => format!("{} lies on a cycle through `not` or an aggregate", name(id)),
            (_, _, Some(&(id, _))) => format!("it reads {}, which needs search", name(id)),
            _ => format!(
                "another rule for {} needs search",
                rule.mentioned().next().map(name).unwrap_or_default()
            ),
        };
        let what =
            if self.grounding.is_some() { "is ground here and solved by clingo" } else { "goes to clingo" };
        format!("this rule {what}: {why}")
    }

    fn remark(&mut self, id: u32, text: impl FnOnce(&Program) -> String) {
        let Some(text) = self.remarks.is_some().then(|| text(self)) else { return };
        let rule = &mut self.rules[id];
        if rule.remark.as_deref() != Some(&text) {
            rule.remark = Some(text.as_str().into());
            self.remarks.get_or_insert_default().push(rule.filled.rule.statement.error(text));
        }
    }
}

/// They have the same canonical text, in which a value may look like an identifier.
fn means_the_same(old: &FilledRule, new: &FilledRule) -> bool {
    let kinds =
        |filled: &FilledRule| filled.rule.statement.tokens.iter().map(|token| token.kind).collect::<Vec<_>>();
    Arc::ptr_eq(&old.rule, &new.rule) || kinds(old) == kinds(new)
}

fn translate_rule(
    filled: &FilledRule,
    constants: &Map<Name, Symbol>,
    is_open: Option<&dyn Fn(&Predicate) -> bool>,
) -> Option<Translation> {
    let statement = &filled.rule.statement;
    let context =
        Context { constants, inputs: Inputs::Values(&filled.inputs), solving: Solving::Sums, is_open };
    translate(statement.parser().rules()?, statement.variables.len(), context)
}

/// Adds or removes the rule's part of the graph.
fn link(graph: &mut Graph, rule: &Placed, is_added: bool) {
    let change = if is_added { Graph::connect } else { Graph::disconnect };
    for &head in &rule.defines {
        if rule.guess.is_some() {
            graph.guess(head, is_added);
        }
        let reads = rule.reads.iter().filter(|_| rule.translation.is_some());
        reads.for_each(|&(source, is_strict)| change(graph, source, head, is_strict));
    }
}
