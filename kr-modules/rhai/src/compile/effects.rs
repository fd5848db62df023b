//! What a function or formula can do through all that it calls. Functions of one name count as one,
//! and a call through a pointer may reach any function that the module makes a pointer to.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rhai::AST;

use super::mentions::Mentions;
use super::{Declared, Name, functions};
use crate::library;

/// A set of slot numbers. Past a few dozen it is all of them, which keeps the analysis linear.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Slots {
    /// In rising order.
    These(Vec<u32>),
    All,
}

impl Default for Slots {
    fn default() -> Slots {
        Slots::These(Vec::new())
    }
}

impl Slots {
    const MOST: usize = 64;

    fn contains(&self, slot: u32) -> bool {
        match self {
            Slots::These(slots) => slots.binary_search(&slot).is_ok(),
            Slots::All => true,
        }
    }

    /// Returns whether it grew.
    fn insert(&mut self, slot: u32) -> bool {
        let Slots::These(slots) = self else { return false };
        let Err(index) = slots.binary_search(&slot) else { return false };
        slots.insert(index, slot);
        if slots.len() > Slots::MOST {
            *self = Slots::All;
        }
        true
    }

    fn absorb(&mut self, other: &Slots) -> bool {
        match other {
            Slots::These(slots) => slots.iter().fold(false, |grew, &slot| self.insert(slot) | grew),
            Slots::All => std::mem::replace(self, Slots::All) != Slots::All,
        }
    }
}

/// Variables are numbered by name: first the slots, then the other names that closures capture.
#[derive(Clone, Default)]
pub struct Effects {
    touches: Slots,
    pub(super) is_random: bool,
    /// Its own body does; a function that it calls has another `this`.
    pub uses_this: bool,
}

impl Effects {
    pub fn reaches(&self, variable: Option<u32>) -> bool {
        variable.is_some_and(|id| self.touches.contains(id))
    }

    fn absorb(&mut self, callee: &Effects) -> bool {
        let grew = callee.is_random && !std::mem::replace(&mut self.is_random, true);
        self.touches.absorb(&callee.touches) | grew
    }
}

/// What all of a module's texts say, gathered before any is compiled.
#[derive(Default)]
pub struct Survey {
    /// The numbers that an earlier graph gave, which prepared formulas hold.
    pub ids: HashMap<Name, u32>,
    bodies: Vec<(Name, Mentions)>,
    variables: HashSet<Name>,
    captured: HashSet<Name>,
    pointers: HashSet<Name>,
    fields: HashSet<Name>,
    points_anywhere: bool,
    has_chance: bool,
    /// A text that could have declared names did not parse.
    pub is_partial: bool,
}

impl Survey {
    pub fn add(&mut self, tree: &AST) {
        self.gather(&Mentions::of(tree.statements()));
        for definition in tree.iter_fn_def() {
            let mut mentions = Mentions::of(&functions::body(definition));
            // A closure's parameters include what it captures.
            if !functions::is_anonymous(&definition.name) {
                mentions.variables.retain(|name| !definition.params.contains(name));
            }
            self.gather(&mentions);
            self.bodies.push((definition.name.clone(), mentions));
        }
    }

    fn gather(&mut self, mentions: &Mentions) {
        self.variables.extend(mentions.variables.iter().cloned());
        self.captured.extend(mentions.captured.iter().cloned());
        self.pointers.extend(mentions.pointers.iter().cloned());
        self.fields.extend(mentions.fields.iter().cloned());
        self.points_anywhere |= mentions.points_anywhere;
        self.has_chance |= mentions.points_anywhere
            || mentions.calls.iter().chain(&mentions.pointers).any(|name| library::is_random(name));
    }
}

pub struct Graph {
    pub ids: HashMap<Name, u32>,
    captured: HashSet<Name>,
    fields: HashSet<Name>,
    /// Each function's index in `effects`.
    functions: HashMap<Name, usize>,
    effects: Vec<Arc<Effects>>,
    /// Whether any text can draw a random number.
    pub has_chance: bool,
    pub is_partial: bool,
}

/// The index of a call through a pointer.
const ANY_POINTER: usize = 0;

impl Graph {
    pub fn new(survey: &Survey, declared: &Declared) -> Graph {
        let Survey { bodies, variables, pointers, .. } = survey;
        let Survey { points_anywhere, has_chance, is_partial, .. } = *survey;
        let (mut ids, captured, fields) =
            (survey.ids.clone(), survey.captured.clone(), survey.fields.clone());
        if ids.is_empty() {
            ids.extend(declared.variables.iter().map(|(name, slot)| (name.clone(), slot.number)));
        }
        for name in declared.variables.keys().chain(&captured) {
            let next = ids.len() as u32;
            ids.entry(name.clone()).or_insert(next);
        }
        let mut functions = HashMap::new();
        for (name, _) in bodies {
            let next = functions.len() + 1;
            functions.entry(name.clone()).or_insert(next);
        }
        let count = functions.len() + 1;
        let mut graph =
            Graph { ids, captured, fields, functions, effects: Vec::new(), has_chance, is_partial };

        let (mut effects, mut callers) = (vec![Effects::default(); count], vec![Vec::new(); count]);
        effects[ANY_POINTER].is_random = points_anywhere || pointers.iter().any(|name| graph.is_random(name));
        for (name, &index) in &graph.functions {
            // A function's bare name is a pointer to it.
            if points_anywhere || pointers.contains(name) || variables.contains(name) {
                callers[index].push(ANY_POINTER);
            }
        }
        for (name, mentions) in bodies {
            let index = graph.functions[name];
            effects[index].absorb(&graph.own_effects(mentions));
            effects[index].uses_this |= mentions.uses_this;
            graph.callees(mentions).for_each(|callee| callers[callee].push(index));
        }
        spread(&mut effects, &callers);
        graph.effects = effects.into_iter().map(Arc::new).collect();
        graph
    }

    pub fn id(&self, variable: &Name) -> Option<u32> {
        self.ids.get(variable).copied()
    }

    /// Whether some closure may capture a local of this name. Rhai's parser does not report a capture
    /// where a function has the same name.
    pub fn may_be_captured(&self, variable: &Name) -> bool {
        self.captured.contains(variable) || self.functions.contains_key(variable)
    }

    pub fn defines(&self, function: &str) -> bool {
        self.functions.contains_key(function)
    }

    pub fn of_function(&self, name: &Name) -> Arc<Effects> {
        self.effects[self.functions.get(name).copied().unwrap_or(ANY_POINTER)].clone()
    }

    pub fn effects_of(&self, mentions: &Mentions) -> Effects {
        let mut effects = self.own_effects(mentions);
        self.callees(mentions).for_each(|callee| _ = effects.absorb(&self.effects[callee]));
        effects
    }

    fn is_random(&self, function: &Name) -> bool {
        library::is_random(function) && !self.functions.contains_key(function)
    }

    fn own_effects(&self, mentions: &Mentions) -> Effects {
        let mut touches = Slots::default();
        mentions.variables.iter().filter_map(|name| self.id(name)).for_each(|id| _ = touches.insert(id));
        let is_random = mentions.calls.iter().any(|name| self.is_random(name));
        Effects { touches, is_random, uses_this: mentions.uses_this }
    }

    fn callees<'a>(&'a self, mentions: &'a Mentions) -> impl Iterator<Item = usize> + 'a {
        let is_field = |name: &Name| {
            self.fields.contains(name) || !(self.functions.contains_key(name) || library::is_native(name))
        };
        let is_indirect = mentions.calls_pointers || mentions.methods.iter().any(is_field);
        let direct = mentions.calls.iter().filter_map(|name| self.functions.get(name).copied());
        direct.chain(is_indirect.then_some(ANY_POINTER))
    }
}

/// Hands each function's effects on to its callers, until nothing grows.
fn spread(effects: &mut [Effects], callers: &[Vec<usize>]) {
    let mut pending: std::collections::VecDeque<usize> = (0..effects.len()).collect();
    let mut is_pending = vec![true; effects.len()];
    while let Some(callee) = pending.pop_front() {
        is_pending[callee] = false;
        let handed = effects[callee].clone();
        for &caller in &callers[callee] {
            if effects[caller].absorb(&handed) && !std::mem::replace(&mut is_pending[caller], true) {
                pending.push_back(caller);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Declaration;
    use super::*;

    /// The effects of `formula` beside `script`, where the slots are `a`, `b` and `c`.
    fn effects(script: &str, formula: &str) -> (Slots, bool) {
        let mut parser = rhai::Engine::new_raw();
        parser.set_optimization_level(rhai::OptimizationLevel::None);
        let (mut survey, mut declared) = (Survey::default(), Declared::default());
        for (name, number) in ["a", "b", "c"].into_iter().zip(0..) {
            let variable =
                Declaration { name: name.into(), number, is_always_constant: false, is_ever_constant: false };
            declared.variables.insert(name.into(), variable);
        }
        let formula = parser.compile(formula).unwrap();
        survey.add(&parser.compile(script).unwrap());
        survey.add(&formula);
        let effects = Graph::new(&survey, &declared).effects_of(&Mentions::of(formula.statements()));
        (effects.touches, effects.is_random)
    }

    #[test]
    fn variables_are_found_through_functions() {
        let script = "fn f(a) { g() + a } fn g() { c.push(1); if b.len() > 0 { f(1) } }";
        for (formula, touches) in [
            ("a == 1", vec![0]),
            ("a.x[b] += 1", vec![0, 1]),
            ("let b = loop { break c }", vec![1, 2]),
            ("f(2)", vec![1, 2]),
        ] {
            assert_eq!(effects(script, formula).0, Slots::These(touches), "{formula}");
        }
    }

    #[test]
    fn chance_is_found_where_it_can_be_reached_and_only_there() {
        let roll = "fn roll() { rand(1..7) } fn twice() { roll() + roll() }";
        for (script, formula, expected) in [
            (roll, "twice() > 3", true),
            (roll, "a.len() > 3 && a.call()", false),
            (roll, "let f = roll; f.call()", true),
            ("let a = #{ get: || rand() };", "a.get()", true),
            ("let a = #{ get: || rand() };", "b.len()", false),
            ("let a = [1].map(|x| rand() + b);", "c.call()", false),
            ("let a = Fn(\"rand\");", "b.map(a)", true),
        ] {
            assert_eq!(effects(script, formula).1, expected, "{script} {formula}");
        }
    }
}
