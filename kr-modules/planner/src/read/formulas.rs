//! Conditions and effects.

use jazzyk_sdk::{Error, Result};

use super::declarations::MOST_PARAMETERS;
use super::tree::{Node, counted};
use super::{Reader, unsupported};
use crate::did_you_mean;
use crate::model::{Action, Atom, Cost, Effect, Formula, OBJECT, Term, Variable};

/// Each one nests a formula a level deeper.
const MOST_IN_SCOPE: usize = 200;
/// What later versions of PDDL allow in place of an atom.
const FOREIGN: &[&str] = &[
    "<",
    ">",
    "<=",
    ">=",
    "+",
    "-",
    "*",
    "/",
    "assign",
    "decrease",
    "increase",
    "scale-up",
    "scale-down",
    "preference",
    "always",
    "sometime",
    "oneof",
    "probabilistic",
    "unknown",
];

/// The variables that may be used at a place.
#[derive(Default)]
pub struct Scope<'a> {
    visible: Vec<(&'a str, Variable)>,
    slots: usize,
}

impl Reader {
    pub(super) fn bind<'a>(&mut self, nodes: &'a [Node], scope: &mut Scope<'a>) -> Result<Vec<Variable>> {
        let outer = scope.visible.len();
        for (name, kind) in self.variables(nodes)? {
            if scope.visible[outer..].iter().any(|(other, _)| *other == name.word) {
                return Err(name.error(format!("`{}` is in this list twice", name.word)));
            } else if scope.visible.len() == MOST_IN_SCOPE {
                return Err(name.error(format!("more than {MOST_IN_SCOPE} variables are in scope here")));
            }
            scope.visible.push((&name.word, Variable { slot: scope.slots, kind }));
            scope.slots += 1;
        }
        Ok(scope.visible[outer..].iter().map(|(_, variable)| *variable).collect())
    }

    pub(super) fn condition<'a>(&mut self, node: &'a Node, scope: &mut Scope<'a>) -> Result<Formula> {
        if node.list("a condition in parentheses")?.is_empty() {
            return Ok(Formula::TRUE);
        }
        Ok(match connective(node) {
            word @ ("and" | "or") => {
                let parts =
                    node.rest().iter().map(|part| self.condition(part, scope)).collect::<Result<_>>()?;
                if word == "and" { Formula::All(parts) } else { Formula::Any(parts) }
            }
            "not" => self.condition(&node.operands::<1>("(not CONDITION)")?[0], scope)?.negated(),
            "imply" => {
                let [premise, conclusion] = node.operands("(imply CONDITION CONDITION)")?;
                Formula::Any(vec![
                    self.condition(premise, scope)?.negated(),
                    self.condition(conclusion, scope)?,
                ])
            }
            word @ ("forall" | "exists") => {
                let [variables, body] = node.operands(&format!("({word} (?x - TYPE) CONDITION)"))?;
                let variables = self.bind(variables.list("variables in parentheses")?, scope)?;
                let body = self.condition(body, scope)?;
                scope.visible.truncate(scope.visible.len() - variables.len());
                let quantifier = if word == "forall" { Formula::Forall } else { Formula::Exists };
                variables.into_iter().rfold(body, |body, variable| quantifier(variable, Box::new(body)))
            }
            _ if [":neq", ":eq", "="].contains(&node.head()) => self.equation(node, scope)?,
            "when" => {
                return Err(node.items[0].error("`when` is for effects").with_fix("a condition has `imply`"));
            }
            _ => Formula::Literal(true, self.atom(node, scope)?),
        })
    }

    fn equation(&mut self, node: &Node, scope: &Scope<'_>) -> Result<Formula> {
        let [a, b] = node.operands(&format!("({} ?x ?y)", node.head()))?;
        if a.is_list() || b.is_list() {
            return Err(numeric(&node.items[0]));
        }
        let [a, b] = [a, b].map(|side| self.term(side, OBJECT, scope));
        Ok(Formula::Equal(node.head() != ":neq", a?, b?))
    }

    /// Adds what `node` does to `action.effects[within]`, and further effects for its `when` and `forall`.
    pub(super) fn effect<'a>(
        &mut self,
        node: &'a Node,
        scope: &mut Scope<'a>,
        action: &mut Action,
        within: usize,
    ) -> Result<()> {
        if node.list("an effect in parentheses")?.is_empty() {
            return Ok(());
        }
        match connective(node) {
            "and" => node.rest().iter().try_for_each(|part| self.effect(part, scope, action, within)),
            word @ ("when" | "forall") => {
                let form =
                    if word == "when" { "(when CONDITION EFFECT)" } else { "(forall (?x - TYPE) EFFECT)" };
                let [first, body] = node.operands(form)?;
                let (outer, visible) = (&action.effects[within], scope.visible.len());
                let (mut variables, mut condition) = (outer.variables.clone(), outer.condition.clone());
                if word == "when" {
                    condition = Formula::All(vec![condition, self.condition(first, scope)?]);
                } else {
                    variables.extend(self.bind(first.list("variables in parentheses")?, scope)?);
                }
                action.effects.push(Effect { variables, condition, changes: Vec::new() });
                self.effect(body, scope, action, action.effects.len() - 1)?;
                scope.visible.truncate(visible);
                Ok(())
            }
            "increase" => self.cost(node, scope, within > 0).map(|cost| action.costs.push(cost)),
            "not" => {
                let atom = self.changed(&node.operands::<1>("(not ATOM)")?[0], scope)?;
                action.effects[within].changes.push((false, atom));
                Ok(())
            }
            _ => self.changed(node, scope).map(|atom| action.effects[within].changes.push((true, atom))),
        }
    }

    fn changed(&mut self, node: &Node, scope: &Scope<'_>) -> Result<Atom> {
        let atom = self.atom(node, scope)?;
        let (layer, predicate) = (self.model.layers.len() - 1, &self.model.predicates[atom.predicate]);
        if layer > 0 && predicate.layer == layer && predicate.definition.is_none() {
            return Err(unfounded(&node.items[0]));
        }
        self.model.layers[layer].changes.insert(atom.predicate);
        Ok(atom)
    }

    fn cost(&mut self, node: &Node, scope: &Scope<'_>, is_conditional: bool) -> Result<Cost> {
        let [total, amount] = node.operands("(increase (total-cost) AMOUNT)")?;
        if !is_total_cost(total) {
            return Err(numeric(&node.items[0]));
        } else if is_conditional {
            let error = node.items[0].error("`increase` within `when` or `forall` is not supported");
            return Err(error.with_fix("make an action for each cost"));
        } else if !amount.is_list() {
            return number(amount).map(Cost::Fixed);
        }
        self.function(amount, scope).map(|(function, terms)| Cost::Function(function, terms))
    }

    pub(super) fn function(&mut self, node: &Node, scope: &Scope<'_>) -> Result<(u32, Vec<Term>)> {
        let name = node.items.first().ok_or_else(|| node.expected("a function in parentheses"))?;
        let Some(function) = self.model.functions.find(&name.word) else {
            if FOREIGN.contains(&node.head()) {
                return Err(numeric(name));
            }
            let error = name.error(format!("there is no function `{}`", name.name("a function")?));
            let fix = "declare it in the domain's `:functions`";
            return Err(did_you_mean(error, &name.word, self.model.functions.names(), fix));
        };
        Ok((function, self.terms(node, &self.model.functions[function].clone(), scope)?))
    }

    pub(super) fn atom(&mut self, node: &Node, scope: &Scope<'_>) -> Result<Atom> {
        let name = node.items.first().ok_or_else(|| node.expected("an atom, such as `(at ?x)`"))?;
        let predicate = match self.model.predicates.find(&name.word) {
            Some(predicate) => predicate,
            None => self.undeclared_predicate(node, name)?,
        };
        if self.undefined.contains(&predicate) {
            let error = name.error(format!("`{}` is used before it is defined", name.word));
            return Err(error.with_fix("define an abstract predicate on those of the layers below"));
        }
        let parameters = self.model.predicates[predicate].parameters.clone();
        Ok(Atom { predicate, terms: self.terms(node, &parameters, scope)? })
    }

    fn undeclared_predicate(&mut self, node: &Node, name: &Node) -> Result<u32> {
        let keywords = ["and", "or", "not", "imply", "forall", "exists", "when"];
        if name.is_list() {
            return Err(name
                .expected("a predicate")
                .with_fix("join several with `and`, and check the parentheses"));
        } else if keywords.contains(&connective(node)) || node.head() == "=" {
            return Err(name.error(format!("`{}` cannot stand here, where an atom is needed", name.word)));
        } else if FOREIGN.contains(&node.head()) || name.word.starts_with(':') {
            return Err(unsupported(name, &[":and", ":or", ":not", ":neq", ":forall", ":exists", ":when"]));
        } else if self.is_informal && self.model.layers.len() == 1 && node.rest().len() <= MOST_PARAMETERS {
            name.name("a predicate")?;
            return self.new_predicate(name, vec![OBJECT; node.rest().len()]);
        }
        let error = match self.is_informal {
            true => unfounded(name),
            false => name
                .error(format!("there is no predicate `{}`", name.word))
                .with_fix("declare it in the domain's `:predicates`"),
        };
        let fix = error.fix().unwrap_or_default().to_owned();
        Err(did_you_mean(error, &name.word, self.model.predicates.names().chain(keywords), &fix))
    }

    fn terms(&mut self, node: &Node, parameters: &[u32], scope: &Scope<'_>) -> Result<Vec<Term>> {
        if let Some(list) = node.rest().iter().find(|item| item.is_list()) {
            return Err(list.expected("an object or a variable").with_fix("is a `)` missing before it?"));
        } else if node.rest().len() != parameters.len() {
            let (name, wanted) = (node.head(), counted(parameters.len(), "argument"));
            let kinds: String =
                parameters.iter().map(|&it| format!(" {}", self.model.types.name(it))).collect();
            let error = node.error(format!("`{name}` takes {wanted}, not {}", node.rest().len()));
            return Err(error.with_fix(format!("its form is ({name}{})", kinds.to_uppercase())));
        }
        node.rest().iter().zip(parameters).map(|(item, &kind)| self.term(item, kind, scope)).collect()
    }

    fn term(&mut self, node: &Node, wanted: u32, scope: &Scope<'_>) -> Result<Term> {
        let word = node.word.as_str();
        let (term, kind, fits) = if word.starts_with('?') {
            let Some(&(_, variable)) = scope.visible.iter().rev().find(|(name, _)| *name == word) else {
                let error = node.error(format!("there is no variable `{word}` here"));
                let names = scope.visible.iter().map(|(name, _)| *name);
                return Err(did_you_mean(error, word, names, "declare it in `:parameters` or a quantifier"));
            };
            (Term::Slot(variable.slot), variable.kind, self.overlap(variable.kind, wanted))
        } else {
            let object = self.object(node)?;
            let kinds = &self.world.objects()[object];
            let fits = self.world.is_a(object, wanted) || self.model.ancestors(kinds).contains(&wanted);
            (Term::Object(object), kinds[kinds.len() - 1], fits)
        };
        if !fits {
            let [kind, wanted] = [kind, wanted].map(|it| self.model.types.name(it));
            let error = node.error(format!("`{word}` has the type `{kind}`, but `{wanted}` is needed here"));
            return Err(error.with_fix("check the order of the arguments, and the types as declared"));
        }
        Ok(term)
    }

    pub(super) fn object(&mut self, node: &Node) -> Result<u32> {
        let name = node.name("an object or a variable")?;
        match self.world.objects().find(name) {
            Some(object) => Ok(object),
            None if self.is_informal && !self.lists_objects => self.new_object(node, &[OBJECT]),
            None => {
                let error = node.error(format!("there is no object `{name}`"));
                let fix = "declare it in the problem's `:objects`, or the domain's `:constants` if an action names it";
                Err(did_you_mean(error, name, self.world.objects().names(), fix))
            }
        }
    }

    /// Whether an object can have both types. Domains often give a variable a wider type than it needs.
    fn overlap(&self, a: u32, b: u32) -> bool {
        let is_both = |kind: u32| {
            let above = self.model.ancestors(&[kind]);
            above.contains(&a) && above.contains(&b)
        };
        a == b || [a, b].into_iter().chain(0..self.model.types.count() as u32).any(is_both)
    }
}

/// The head of a list, without the `:` of the older syntax.
pub fn connective(node: &Node) -> &str {
    node.head().strip_prefix(':').unwrap_or(node.head())
}

pub fn is_total_cost(node: &Node) -> bool {
    node.word == "total-cost" || (node.head() == "total-cost" && node.items.len() == 1)
}

pub fn number(node: &Node) -> Result<f64> {
    let number = node.word.parse().ok().filter(|number| (0.0..=1e15).contains(number));
    number.ok_or_else(|| node.expected("a cost, which is a number from 0 to 1e15"))
}

fn numeric(operator: &Node) -> Error {
    operator
        .error(format!("`{}` on numeric fluents is not supported", operator.word))
        .with_fix("numbers serve only as costs: (increase (total-cost) NUMBER-OR-FUNCTION)")
}

fn unfounded(name: &Node) -> Error {
    name.error(format!("`{}` means nothing to the layers below", name.word))
        .with_fix(format!("define it on their predicates: (:abstract ({} ?x …) CONDITION)", name.word))
}
