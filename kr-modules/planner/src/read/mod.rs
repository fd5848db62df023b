//! Reads standard PDDL, and the older syntax with `:operator`, `:and` and `((TYPE ?x))`.

mod declarations;
mod domain;
mod formulas;
mod problem;
mod tree;

use std::collections::BTreeSet;

use jazzyk_sdk::{Error, Result};

use self::tree::Node;
use crate::model::{Formula, Model, Type};
use crate::{World, did_you_mean};

/// Takes domains, the lowest layer first, and then perhaps a problem. Errors point into the latest text.
pub struct Reader {
    model: Model,
    world: World,
    goal: Option<Formula>,
    /// The older syntax declares nothing: names come to be by their use.
    is_informal: bool,
    /// Some domain has an `:operator`, so `(TYPE object)` is how objects get their types.
    has_operators: bool,
    /// Whether `(TYPE ?x)` makes a type in this domain.
    makes_types: bool,
    /// The problem lists its objects, so no others come to be by use.
    lists_objects: bool,
    /// Whether `_` is another way to write `-`, as it is for a module.
    folds_dashes: bool,
    /// The abstract predicates that are declared but not yet defined.
    undefined: BTreeSet<u32>,
}

impl Default for Reader {
    fn default() -> Reader {
        let mut model = Model::default();
        model.types.add("object", Type::default());
        Reader {
            model,
            world: World::default(),
            goal: None,
            is_informal: false,
            has_operators: false,
            makes_types: false,
            lists_objects: false,
            folds_dashes: false,
            undefined: BTreeSet::new(),
        }
    }
}

impl Reader {
    /// Refuses names that differ only in `-` and `_`, which a program could not tell apart.
    pub fn for_a_module() -> Reader {
        Reader { folds_dashes: true, ..Reader::default() }
    }

    /// Each domain in the text becomes a layer above those before it. Returns how many there are now.
    pub fn domains(&mut self, text: &str) -> Result<usize> {
        for definition in self.definitions(text, "domain")? {
            self.domain(&definition)?;
        }
        self.model.constants = self.world.objects().count();
        Ok(self.model.layers.len())
    }

    pub fn problem(&mut self, text: &str) -> Result<()> {
        match &mut self.definitions(text, "problem")?[..] {
            [_, second, ..] => {
                Err(second.error("this is a second problem").with_fix("give each its own file"))
            }
            definitions => {
                problem::wrap_bare_sections(&mut definitions[0]);
                self.read_problem(&definitions[0])
            }
        }
    }

    /// The goal is `None` if no problem has one.
    pub fn finish(mut self) -> (Model, World, Option<Formula>) {
        self.world.enrol_all(&self.model);
        (self.model, self.world, self.goal)
    }

    /// The lists `(define (KIND NAME) …)`, of which there is at least one.
    fn definitions(&self, text: &str, kind: &str) -> Result<Vec<Node>> {
        let form = format!("`(define ({kind} NAME) …)`");
        let mut nodes = tree::parse(text)?;
        nodes.retain(|node| node.head() != "in-package");
        let mut kinds = Vec::new();
        for node in &nodes {
            let title = node.rest().first().filter(|_| node.head() == "define");
            let title = title.ok_or_else(|| node.items.first().unwrap_or(node).expected(&form))?;
            if !["domain", "problem"].contains(&title.head()) {
                return Err(title.items.first().unwrap_or(title).expected(&format!("`({kind} NAME)`")));
            }
            title.operands::<1>(&format!("({kind} NAME)"))?[0].name("a name")?;
            kinds.push(title.head());
        }
        match (kinds.contains(&kind), nodes.first()) {
            (true, _) => Ok(nodes.into_iter().filter(|node| node.items[1].head() == kind).collect()),
            (false, Some(other)) => Err(other.items[1]
                .error(format!("this is a {}, but a {kind} is needed here", kinds[0]))
                .with_fix("the domain comes first, and then the problem")),
            (false, None) => Err(Error::new(format!("expected {form}, but the file holds nothing")).at(0..0)),
        }
    }

    /// A new name must not be one that a program would spell like an old one.
    fn check_spelling(&self, node: &Node, is_taken: impl Fn(&str) -> bool) -> Result<()> {
        let others = [node.word.replace('-', "_"), node.word.replace('_', "-")];
        match others.iter().find(|other| self.folds_dashes && **other != node.word && is_taken(other)) {
            Some(other) => Err(node
                .error(format!("a program cannot tell `{}` from `{other}`", node.word))
                .with_fix("rename one: a program writes `_` for `-`")),
            None => Ok(()),
        }
    }
}

/// The sections of a definition, each of which must be one of `known`.
fn sections<'a>(definition: &'a Node, known: &[&str]) -> Result<&'a [Node]> {
    let sections = &definition.items[2..];
    for section in sections {
        let Some(head) = section.items.first().filter(|head| head.word.starts_with(':')) else {
            let error = section.items.first().unwrap_or(section).expected("a section");
            let fix = "a section starts with a keyword, as `(:action` does; check the parentheses before it";
            return Err(did_you_mean(error, section.head(), known.iter().copied(), fix));
        };
        if !known.contains(&head.word.as_str()) {
            return Err(unsupported(head, known));
        }
    }
    Ok(sections)
}

fn named<'a>(sections: &'a [Node], names: &'a [&str]) -> impl Iterator<Item = &'a Node> {
    sections.iter().filter(|section| names.contains(&section.head()))
}

/// Refuses a word by name.
fn unsupported(node: &Node, known: &[&str]) -> Error {
    const SUPPORTED: &str = "Jazzyk reads STRIPS, types, equality, negation, disjunction, quantifiers, \
                             conditional effects and action costs";
    let error = node.error(format!("`{}` is not supported", node.word));
    did_you_mean(error, &node.word, known.iter().copied(), SUPPORTED)
}
