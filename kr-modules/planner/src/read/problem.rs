//! A problem: objects, facts and a goal.

use jazzyk_sdk::Result;

use super::declarations::requirements;
use super::formulas::{Scope, connective, is_total_cost, number};
use super::tree::{Node, PROBLEM_SECTIONS};
use super::{Reader, named, sections};
use crate::did_you_mean;
use crate::names::closest;

impl Reader {
    pub(super) fn read_problem(&mut self, definition: &Node) -> Result<()> {
        let sections = sections(definition, PROBLEM_SECTIONS)?;
        named(sections, &[":domain"]).try_for_each(|section| self.check_domain(section))?;
        named(sections, &[":requirements"]).try_for_each(requirements)?;
        named(sections, &[":metric"]).try_for_each(metric)?;
        named(sections, &[":objects"]).try_for_each(|section| self.objects(section))?;
        // Only a problem that lists no objects makes them by use.
        self.is_informal &= named(sections, &[":objects"]).next().is_none();
        let facts: Vec<_> =
            named(sections, &[":init", ":inits"]).flat_map(Node::rest).flat_map(facts).collect();
        let mut others = Vec::new();
        for fact in facts {
            if !self.typing(fact)? {
                others.push(fact);
            }
        }
        others.into_iter().try_for_each(|fact| self.fact(fact))?;

        self.is_informal = false;
        for section in named(sections, &[":goal"]) {
            let goal =
                self.condition(&section.operands::<1>("(:goal (and …))")?[0], &mut Scope::default())?;
            if self.goal.replace(goal).is_some() {
                return Err(section.error("this is a second `:goal`").with_fix("join the two with `and`"));
            }
        }
        if self.goal.is_none() && !self.folds_dashes {
            return Err(definition.items[1]
                .error("this problem has no `:goal`")
                .with_fix("add (:goal CONDITION)"));
        }
        Ok(())
    }

    fn check_domain(&self, section: &Node) -> Result<()> {
        let [node] = section.operands("(:domain NAME)")?;
        let (name, domains) =
            (node.name("a domain's name")?, self.model.layers.iter().map(|it| it.name.as_str()));
        if domains.clone().any(|domain| domain == name) {
            return Ok(());
        }
        let given = Vec::from_iter(domains.clone()).join("`, `");
        let error = node.error(format!("this problem is for the domain `{name}`, not `{given}`"));
        Err(did_you_mean(error, name, domains, "give that domain, or change this name"))
    }

    /// In the older syntax `(TYPE object)` gives a type. Returns whether that is all that the fact does.
    fn typing(&mut self, fact: &Node) -> Result<bool> {
        let is_predicate = self.model.predicates.find(fact.head()).is_some();
        let (Some(kind), [object]) = (self.model.types.find(fact.head()), fact.rest()) else {
            return Ok(false);
        };
        if self.is_informal || !is_predicate {
            object.name("an object")?;
            self.new_object(object, &[kind])?;
        }
        Ok(!is_predicate)
    }

    fn fact(&mut self, node: &Node) -> Result<()> {
        let scope = Scope::default();
        match (connective(node), node.rest()) {
            ("=", [function, value]) if is_total_cost(function) => _ = number(value)?,
            ("=", [function, value]) => {
                let (function, terms) = self.function(function, &scope)?;
                let key =
                    Vec::from_iter([function].into_iter().chain(terms.iter().map(|term| term.value(&[]))));
                let amount = number(value)?;
                if self.world.value(&key).is_some_and(|earlier| earlier != amount) {
                    return Err(node.error("this function has another value already"));
                }
                self.world.set_value(&key, Some(amount));
            }
            // What is not listed is false anyway.
            ("not", [atom]) => _ = self.atom(atom, &scope)?,
            ("at", [time, atom]) if atom.is_list() && time.word.parse::<f64>().is_ok() => {
                return Err(node.error("timed initial literals are not supported"));
            }
            (name, _) => {
                // Where nothing is declared, a fact that no action reads is harmless, but a slip is not.
                let was_informal = self.is_informal;
                self.is_informal &= closest(name, self.model.predicates.names()).is_none_or(|it| it == name);
                let atom = self.atom(node, &scope)?;
                self.is_informal = was_informal;
                if self.model.predicates[atom.predicate].definition.is_some() {
                    let error = node.error(format!("`{name}` is abstract, so it follows from other facts"));
                    return Err(error.with_fix("give those in its place"));
                }
                let arguments: Vec<_> = atom.terms.iter().map(|term| term.value(&[])).collect();
                self.world.set(atom.predicate, &arguments, true);
            }
        }
        Ok(())
    }
}

/// Facts may be wrapped in an `and` or a bare list.
fn facts(node: &Node) -> &[Node] {
    match node.items.first() {
        Some(first) if first.is_list() => &node.items,
        _ if connective(node) == "and" => node.rest(),
        _ => std::slice::from_ref(node),
    }
}

fn metric(section: &Node) -> Result<()> {
    let [direction, measure] = section.operands("(:metric minimize (total-cost))")?;
    // With no durative actions, the time of a plan is its length.
    let is_known = is_total_cost(measure) || measure.head() == "total-time" || measure.word == "total-time";
    let Some(wrong) = (direction.word != "minimize").then_some(direction).or((!is_known).then_some(measure))
    else {
        return Ok(());
    };
    let name = if wrong.is_list() { wrong.head() } else { &wrong.word };
    Err(wrong
        .error(format!("`{name}` is not supported in a `:metric`"))
        .with_fix("the only one is (:metric minimize (total-cost))"))
}
