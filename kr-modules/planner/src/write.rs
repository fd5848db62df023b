//! A request as standard PDDL for another planner, and that planner's answer.
//!
//! A name is written as a letter, its number and what PDDL can spell of it, so any object's name is safe. Types
//! become predicates, since few planners take `either` or a type with two parents.

use std::collections::BTreeSet;

use jazzyk_sdk::{Error, Result};

use crate::model::{Action, Atom, Cost, Effect, Formula, OBJECT, Term, Variable};
use crate::{Names, Request, Step, View};

pub struct Files {
    pub domain: String,
    pub problem: String,
}

fn name<T>(letter: char, names: &Names<T>, number: u32) -> String {
    let is_plain = |it: &char| it.is_ascii_lowercase() || it.is_ascii_digit() || matches!(it, '-' | '_');
    format!("{letter}{number}-{}", names.name(number).chars().filter(is_plain).take(40).collect::<String>())
}

fn list(head: &str, parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().fold(format!("({head}"), |text, part| text + " " + &part) + ")"
}

fn signed(truth: bool, atom: String) -> String {
    if truth { atom } else { list("not", [atom]) }
}

fn slots(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|slot| format!("?v{slot}"))
}

fn declared(variables: &[Variable]) -> String {
    format!("({})", Vec::from_iter(variables.iter().map(|it| format!("?v{}", it.slot))).join(" "))
}

struct Writer<'a>(&'a Request);

impl Files {
    pub fn of(request: &Request) -> Result<Files> {
        let (writer, actions) = (Writer(request), request.actions());
        let Request { model, world, goals, layer, .. } = request;
        let of_goals = goals.iter().flat_map(Formula::predicates);
        let predicates: BTreeSet<_> = actions.iter().flat_map(Action::predicates).chain(of_goals).collect();
        let (mut signatures, mut facts) = (Vec::new(), Vec::new());
        for (kind, _) in model.types.iter() {
            signatures.push(list(&name('t', &model.types, kind), slots(1)));
            facts.extend(world.members(kind).map(|object| writer.typing(kind, Term::Object(object))));
        }
        for predicate in predicates {
            let (head, arity) =
                (name('p', &model.predicates, predicate), model.predicates[predicate].parameters.len());
            signatures.push(list(&head, slots(arity)));
            let instances = View::new(model, world).instances(predicate, &vec![None; arity])?;
            facts.extend(instances.iter().map(|fact| list(&head, writer.objects(fact))));
        }

        let has_costs = model.has_costs(*layer);
        let mut domain = vec![
            "(domain jazzyk)".to_owned(),
            format!("(:requirements :strips :adl{})", if has_costs { " :action-costs" } else { "" }),
            list(":constants", writer.objects(&Vec::from_iter(world.members(OBJECT)))),
            list(":predicates", signatures),
        ];
        if has_costs {
            let functions = model
                .functions
                .iter()
                .map(|(it, kinds)| list(&name('f', &model.functions, it), slots(kinds.len())));
            domain.push(list(":functions (total-cost)", functions));
            facts.push("(= (total-cost) 0)".to_owned());
            facts.extend(world.values(&[]).map(|(key, value)| {
                list(
                    "=",
                    [
                        list(&name('f', &model.functions, key[0]), writer.objects(&key[1..])),
                        value.to_string(),
                    ],
                )
            }));
        }
        domain.extend((0..).zip(&actions).map(|(number, action)| writer.action(number, action)));
        let goal = list("and", goals.iter().flat_map(Formula::conjuncts).map(|goal| writer.condition(goal)));
        let metric = if has_costs { "\n(:metric minimize (total-cost))" } else { "" };
        Ok(Files {
            domain: format!("(define {})\n", domain.join("\n")),
            problem: format!(
                "(define (problem request) (:domain jazzyk) (:objects)\n(:init\n{})\n(:goal {goal}){metric})\n",
                facts.join("\n")
            ),
        })
    }
}

impl Writer<'_> {
    fn term(&self, term: Term) -> String {
        match term {
            Term::Slot(slot) => format!("?v{slot}"),
            Term::Object(object) => name('o', self.0.world.objects(), object),
        }
    }

    fn objects(&self, objects: &[u32]) -> Vec<String> {
        objects.iter().map(|&object| self.term(Term::Object(object))).collect()
    }

    fn typing(&self, kind: u32, term: Term) -> String {
        list(&name('t', &self.0.model.types, kind), [self.term(term)])
    }

    /// That the variables have their types, and that the condition holds.
    fn guard(&self, variables: &[Variable], condition: &Formula) -> String {
        let types = variables.iter().map(|it| self.typing(it.kind, Term::Slot(it.slot)));
        list("and", types.chain(condition.conjuncts().into_iter().map(|part| self.condition(part))))
    }

    fn literal(&self, truth: bool, atom: &Atom) -> String {
        let head = name('p', &self.0.model.predicates, atom.predicate);
        signed(truth, list(&head, atom.terms.iter().map(|&term| self.term(term))))
    }

    fn condition(&self, condition: &Formula) -> String {
        match condition {
            Formula::Literal(truth, atom) => self.literal(*truth, atom),
            Formula::Equal(truth, a, b) => signed(*truth, list("=", [self.term(*a), self.term(*b)])),
            Formula::All(parts) => list("and", parts.iter().map(|part| self.condition(part))),
            Formula::Any(parts) => list("or", parts.iter().map(|part| self.condition(part))),
            Formula::Exists(variable, body) => {
                list("exists", [declared(&[*variable]), self.guard(&[*variable], body)])
            }
            Formula::Forall(variable, body) => {
                let body = list(
                    "imply",
                    [self.typing(variable.kind, Term::Slot(variable.slot)), self.condition(body)],
                );
                list("forall", [declared(&[*variable]), body])
            }
        }
    }

    fn effect(&self, effect: &Effect) -> Vec<String> {
        let changes = effect.changes.iter().map(|(truth, atom)| self.literal(*truth, atom));
        if effect.variables.is_empty() && effect.condition == Formula::TRUE {
            return changes.collect();
        }
        let when = list("when", [self.guard(&effect.variables, &effect.condition), list("and", changes)]);
        vec![if effect.variables.is_empty() {
            when
        } else {
            list("forall", [declared(&effect.variables), when])
        }]
    }

    fn action(&self, number: u32, action: &Action) -> String {
        let model = &self.0.model;
        let costs = action.costs.iter().map(|cost| match cost {
            Cost::Fixed(amount) => amount.to_string(),
            Cost::Function(it, terms) => {
                list(&name('f', &model.functions, *it), terms.iter().map(|&it| self.term(it)))
            }
        });
        let costs = costs.map(|amount| list("increase (total-cost)", [amount]));
        format!(
            "(:action {}\n  :parameters {}\n  :precondition {}\n  :effect {})",
            name('a', &model.layers[self.0.layer].actions, number),
            declared(&action.parameters),
            self.guard(&action.parameters, &action.precondition),
            list("and", action.effects.iter().flat_map(|effect| self.effect(effect)).chain(costs)),
        )
    }
}

/// Reads a plan for the request's [`Files`], in the competition's format, and checks it. Lines that start
/// with no list, or `NUMBER:` and a list, are remarks.
pub fn read_plan(text: &str, request: &Request) -> Result<Vec<Step>> {
    let Request { model, world, layer, goals, .. } = request;
    let number = |word: &str, letter: char, count: usize| {
        word.strip_prefix(letter)?.split('-').next()?.parse::<u32>().ok().filter(|&it| (it as usize) < count)
    };
    let mut steps = Vec::new();
    for line in text.lines() {
        let line = line
            .trim_start_matches(|it: char| it.is_whitespace() || it.is_ascii_digit() || ".:".contains(it));
        let Some((inside, _)) = line.strip_prefix('(').and_then(|rest| rest.split_once(')')) else {
            continue;
        };
        let inside = inside.to_lowercase();
        let mut words = inside.split_whitespace();
        let action = words.next().and_then(|word| number(word, 'a', model.layers[*layer].actions.count()));
        let arguments = words.map(|word| number(word, 'o', world.objects().count())).collect();
        let step = action.zip(arguments).map(|(action, arguments)| Step { action, arguments });
        steps.push(step.ok_or_else(|| Error::new(format!("`({inside})` is no action of the domain")))?);
    }
    match View::new(model, world).leads_to(*layer, &steps, &Formula::All(goals.clone()))? {
        true => Ok(steps),
        false => Err(Error::new("its steps do not lead to the goal")),
    }
}
