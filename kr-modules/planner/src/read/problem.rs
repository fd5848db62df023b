//! A problem: objects, facts and a goal.

use jazzyk_sdk::Result;

use super::declarations::requirements;
use super::formulas::{Scope, connective, is_total_cost, number};
use super::tree::{Node, PROBLEM_SECTIONS};
use super::{Reader, named, sections};
use crate::did_you_mean;
use crate::model::OBJECT;
use crate::names::closest;

impl Reader {
    pub(super) fn read_problem(&mut self, definition: &Node) -> Result<()> {
        let sections = sections(definition, PROBLEM_SECTIONS)?;
        named(sections, &[":domain"]).try_for_each(|section| self.check_domain(section))?;
        named(sections, &[":requirements"]).try_for_each(requirements)?;
        named(sections, &[":metric"]).try_for_each(metric)?;
        named(sections, &[":objects"]).try_for_each(|section| self.objects(section))?;
        self.lists_objects = named(sections, &[":objects"]).next().is_some();
        let facts: Vec<_> =
            named(sections, &[":init", ":inits"]).flat_map(Node::rest).flat_map(facts).collect();
        let mut others = Vec::new();
        for fact in facts {
            if !self.typing(fact)? {
                others.push(fact);
            }
        }
        self.state_types();
        // What is denied is held against all that is stated.
        others.sort_by_key(|fact| connective(fact) == "not");
        others.into_iter().try_for_each(|fact| self.fact(fact))?;
        self.check_some_object_is_typed(&definition.items[1])?;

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
        if self.is_informal || self.has_operators {
            object.name("an object")?;
            self.new_object(object, &[kind])?;
        } else if !is_predicate {
            self.narrow(object, kind)?;
        }
        Ok(!is_predicate)
    }

    /// In standard PDDL such a fact may say more of a declared object's type, but nothing against it.
    fn narrow(&mut self, node: &Node, kind: u32) -> Result<()> {
        let object = self.object(node)?;
        let (kinds, above) = (&self.world.objects()[object], self.model.ancestors(&[kind]));
        let other = kinds.iter().find(|it| !above.contains(it));
        if let Some(&other) = other.filter(|_| !self.model.ancestors(kinds).contains(&kind)) {
            let [other, kind] = [other, kind].map(|it| self.model.types.name(it));
            return Err(node.error(format!("`{}` has the type `{other}`, not `{kind}`", node.word)));
        }
        self.new_object(node, &[kind]).map(|_| ())
    }

    /// In the older syntax a condition may test a type as it would a predicate.
    fn state_types(&mut self) {
        for (kind, _) in self.model.types.iter().filter(|_| self.has_operators) {
            let namesake = self.model.predicates.find(self.model.types.name(kind));
            let Some(number) = namesake else { continue };
            let predicate = &self.model.predicates[number];
            if predicate.parameters.len() == 1 && predicate.definition.is_none() {
                for object in Vec::from_iter(self.world.members(kind)) {
                    self.world.set(number, &[object], true);
                }
            }
        }
    }

    /// The older syntax's predicates have no types, so nothing else shows that all types were left out. A
    /// program may still give them.
    fn check_some_object_is_typed(&self, title: &Node) -> Result<()> {
        let objects = self.world.objects();
        let is_untyped = objects.iter().all(|(_, kinds)| kinds.iter().all(|&kind| kind == OBJECT));
        let needs = self.model.layers[0].actions.iter().map(|(_, action)| {
            action.parameters.iter().map(|parameter| parameter.kind).find(|&kind| kind != OBJECT)
        });
        let needed = needs.collect::<Option<Vec<_>>>().and_then(|kinds| kinds.first().copied());
        match needed.filter(|_| is_untyped && self.has_operators && !self.folds_dashes) {
            Some(kind) if objects.count() > 0 => {
                Err(title.error("no object has a type, so no operator can be used").with_fix(format!(
                    "give each its type in `:init`: ({} OBJECT)",
                    self.model.types.name(kind)
                )))
            }
            _ => Ok(()),
        }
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
            ("not", [atom]) => {
                let atom = self.atom(atom, &scope)?;
                let arguments: Vec<_> = atom.terms.iter().map(|term| term.value(&[])).collect();
                if self.world.holds(atom.predicate, &arguments) {
                    return Err(node
                        .error("this fact is given as true too")
                        .with_fix("remove one of the two"));
                }
            }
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

/// UCPOP writes `:domain 'NAME :inits (…) :goal (…)`, with no parentheses around each.
pub fn wrap_bare_sections(definition: &mut Node) {
    let mut rest = definition.items.split_off(2).into_iter();
    while let Some(node) = rest.next() {
        let value = PROBLEM_SECTIONS.contains(&node.word.as_str()).then(|| rest.next()).flatten();
        definition.items.push(match value {
            Some(mut value) => {
                value.word =
                    value.word.strip_prefix('\'').filter(|it| !it.is_empty()).unwrap_or(&value.word).into();
                let range = node.range.start..value.range.end;
                Node { word: String::new(), items: vec![node, value], range }
            }
            None => node,
        });
    }
}

/// Facts may be wrapped in an `and` or a bare list.
fn facts(node: &Node) -> &[Node] {
    match node.items.first() {
        Some(first) if first.is_list() => &node.items,
        None if node.is_list() => &[],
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
