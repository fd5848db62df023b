//! A domain: its sections, actions, abstract predicates and rules for stimuli.

use jazzyk_sdk::Result;

use super::declarations::requirements;
use super::formulas::{Scope, connective};
use super::tree::{DOMAIN_SECTIONS, Node};
use super::{Reader, named, sections, unsupported};
use crate::model::{Action, Effect, Formula, Layer, Reaction, Response, Variable};

impl Reader {
    /// Sections may come in any order.
    pub(super) fn domain(&mut self, definition: &Node) -> Result<()> {
        let sections = sections(definition, DOMAIN_SECTIONS)?;
        let name = definition.items[1].items[1].word.clone();
        self.model.layers.push(Layer { name, ..Layer::default() });
        self.is_informal = named(sections, &[":predicates", ":action"]).next().is_none();
        let has = |name: &str| sections.iter().any(|section| section.head() == name);
        self.has_operators |= has(":operator");
        self.makes_types = self.is_informal || (has(":operator") && !has(":types"));
        named(sections, &[":requirements"]).try_for_each(requirements)?;
        named(sections, &[":types"]).try_for_each(|section| self.types(section))?;
        named(sections, &[":constants"]).try_for_each(|section| self.objects(section))?;
        for predicate in named(sections, &[":predicates"]).flat_map(Node::rest) {
            self.predicate(predicate)?;
        }
        named(sections, &[":functions"]).try_for_each(|section| self.functions(section))?;
        self.abstractions(sections)?;
        named(sections, &[":action", ":operator"]).try_for_each(|section| self.action(section))?;
        named(sections, &[":stimulus"]).try_for_each(|section| self.reaction(section))
    }

    /// A definition may use those before it, so none is circular.
    fn abstractions(&mut self, sections: &[Node]) -> Result<()> {
        let layer = self.model.layers.len() - 1;
        let mut definitions = Vec::new();
        for section in named(sections, &[":abstract"]) {
            let [signature, meaning] = section.operands("(:abstract (NAME ?x …) CONDITION)")?;
            if layer == 0 {
                let error = section.items[0].error("`:abstract` needs a layer below, and this is the lowest");
                return Err(error.with_fix("name the domains from the lowest layer up"));
            }
            let predicate = self.predicate(signature)?;
            if self.model.predicates[predicate].layer < layer || !self.undefined.insert(predicate) {
                return Err(signature.items[0].error(format!("`{}` has a meaning already", signature.head())));
            }
            definitions.push((predicate, signature, meaning));
        }
        for (predicate, signature, meaning) in definitions {
            let mut scope = Scope::default();
            self.bind(signature.rest(), &mut scope)?;
            self.model.predicates[predicate].definition = Some(self.condition(meaning, &mut scope)?);
            self.undefined.remove(&predicate);
        }
        Ok(())
    }

    /// Reads `(KEYWORD NAME :parameters … :precondition … LAST …)`, and leaves the last to the caller.
    fn rule<'a>(&mut self, section: &'a Node, last: &str, scope: &mut Scope<'a>) -> Result<Rule<'a>> {
        let Some((name, rest)) = section.rest().split_first() else {
            return Err(section.error("a name must follow"));
        };
        name.name("a name")?;
        let (keys, mut values) = ([":parameters", ":precondition", last], [None; 3]);
        for pair in rest.chunks(2) {
            let key = &pair[0];
            let Some(index) = keys.iter().position(|it| *it == key.word) else {
                return Err(match key.word.starts_with(':') {
                    true => unsupported(key, &keys),
                    false => key
                        .expected(&format!("`:parameters`, `:precondition` or `{last}`"))
                        .with_fix("join several conditions or effects with `and`, and check the parentheses"),
                });
            };
            let value = pair.get(1).ok_or_else(|| key.error(format!("nothing follows `{}`", key.word)))?;
            if values[index].replace(value).is_some() {
                return Err(key.error(format!("`{}` has a second `{}`", name.word, key.word)));
            }
        }
        let parameters = values[0].map_or(Ok(&[][..]), |list| list.list("variables in parentheses"))?;
        let parameters = self.bind(parameters, scope)?;
        let precondition = values[1].map_or(Ok(Formula::TRUE), |node| self.condition(node, scope))?;
        Ok(Rule { name, parameters, precondition, last: values[2] })
    }

    fn action(&mut self, section: &Node) -> Result<()> {
        let mut scope = Scope::default();
        let Rule { name, parameters, precondition, last } = self.rule(section, ":effect", &mut scope)?;
        let effects = vec![Effect { variables: Vec::new(), condition: Formula::TRUE, changes: Vec::new() }];
        let mut action =
            Action { place: name.range.clone(), parameters, precondition, effects, costs: Vec::new() };
        last.map_or(Ok(()), |effect| self.effect(effect, &mut scope, &mut action, 0))?;
        action.effects.retain(|effect| !effect.changes.is_empty());

        let layer = self.model.layers.len() - 1;
        let is_taken = |name: &str| self.model.layers[layer].actions.find(name).is_some();
        if is_taken(&name.word) {
            return Err(name
                .error(format!("there is an action `{}` already", name.word))
                .with_fix("rename one"));
        }
        self.check_spelling(name, is_taken)?;
        self.model.layers[layer].actions.add(&name.word, action);
        Ok(())
    }

    fn reaction(&mut self, section: &Node) -> Result<()> {
        const RESPONSES: &str = "`continue`, `abort`, `(goal CONDITION)` or `(instead CONDITION)`";
        let mut scope = Scope::default();
        let Rule { name, parameters, precondition, last } = self.rule(section, ":response", &mut scope)?;
        let response = last.ok_or_else(|| name.error("this rule has no `:response`").with_fix(RESPONSES))?;
        let response = match (response.word.as_str(), connective(response), response.rest()) {
            ("continue", ..) => Response::Continue,
            ("abort", ..) => Response::Abort,
            (_, "goal", [goal]) => Response::Goal(self.condition(goal, &mut scope)?),
            (_, "instead", [goal]) => Response::Instead(self.condition(goal, &mut scope)?),
            _ => return Err(response.expected(RESPONSES)),
        };
        let reaction = Reaction { stimulus: name.word.clone(), parameters, precondition, response };
        self.model.layers.last_mut().expect("a domain is being read").reactions.push(reaction);
        Ok(())
    }
}

/// What an action and a reaction have in common.
struct Rule<'a> {
    name: &'a Node,
    parameters: Vec<Variable>,
    precondition: Formula,
    last: Option<&'a Node>,
}
