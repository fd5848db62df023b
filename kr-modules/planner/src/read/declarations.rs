//! Requirements, types, objects, predicates and functions.

use jazzyk_sdk::Result;

use super::tree::Node;
use super::{Reader, unsupported};
use crate::did_you_mean;
use crate::model::{OBJECT, Predicate, Type};

/// A set of positions fits in a word.
pub const MOST_PARAMETERS: usize = 64;

/// Those about numbers are often declared for action costs alone, so they are refused only where used.
const REQUIREMENTS: &[&str] = &[
    ":strips",
    ":typing",
    ":equality",
    ":negative-preconditions",
    ":disjunctive-preconditions",
    ":existential-preconditions",
    ":universal-preconditions",
    ":quantified-preconditions",
    ":conditional-effects",
    ":adl",
    ":action-costs",
    ":fluents",
    ":numeric-fluents",
];

/// Each name with its type, if it has one.
type Typed<'a> = Vec<(&'a Node, Option<TypeName<'a>>)>;

#[derive(Clone, Copy)]
pub struct TypeName<'a> {
    node: &'a Node,
    /// Without a `-` that sticks to it.
    word: &'a str,
    is_informal: bool,
}

pub fn requirements(section: &Node) -> Result<()> {
    match section.rest().iter().find(|it| !REQUIREMENTS.contains(&it.word.as_str())) {
        Some(list) if list.is_list() => Err(list.expected("a requirement")),
        Some(other) => Err(unsupported(other, REQUIREMENTS)),
        None => Ok(()),
    }
}

/// Reads `a b - t c`.
fn typed(nodes: &[Node]) -> Result<Typed<'_>> {
    let (mut names, mut untyped_from): (Typed<'_>, _) = (Vec::new(), 0);
    let mut nodes = nodes.iter();
    while let Some(node) = nodes.next() {
        let (node, word) = match node.word.strip_prefix('-') {
            None => {
                names.push((node, None));
                continue;
            }
            Some("") => {
                let next = nodes.next().ok_or_else(|| node.error("a type must follow this `-`"))?;
                (next, next.word.as_str())
            }
            Some(word) => (node, word),
        };
        let kind = Some(TypeName { node, word, is_informal: false });
        names[untyped_from..].iter_mut().for_each(|name| name.1 = kind);
        untyped_from = names.len();
    }
    Ok(names)
}

impl Reader {
    pub(super) fn types(&mut self, section: &Node) -> Result<()> {
        for (name, parent) in typed(section.rest())? {
            let kind = self.new_type(name, name.name("the name of a type")?)?;
            let parents = parent.map(|it| self.alternatives(TypeName { is_informal: true, ..it }));
            for parent in parents.transpose()?.into_iter().flatten() {
                if parent != kind && kind != OBJECT && self.model.ancestors(&[parent]).contains(&kind) {
                    return Err(
                        name.error(format!("the type `{}` lies both above and below another", name.word))
                    );
                }
                self.model.types[kind].parents.push(parent);
            }
        }
        Ok(())
    }

    fn new_type(&mut self, node: &Node, name: &str) -> Result<u32> {
        self.check_spelling(node, |other| self.model.types.find(other).is_some())?;
        Ok(self.model.types.find(name).unwrap_or_else(|| self.model.types.add(name, Type::default())))
    }

    /// The one type, or those in an `either`.
    fn alternatives(&mut self, name: TypeName<'_>) -> Result<Vec<u32>> {
        let TypeName { node, word, is_informal } = name;
        if node.head() == "either" && !node.rest().is_empty() {
            let parts =
                node.rest().iter().map(|node| self.alternatives(TypeName { node, word: &node.word, ..name }));
            return Ok(parts.collect::<Result<Vec<_>>>()?.concat());
        } else if node.is_list() || word.starts_with(['?', ':', '-']) {
            return Err(node.expected("a type"));
        }
        match self.model.types.find(word) {
            Some(kind) => Ok(vec![kind]),
            None if is_informal => Ok(vec![self.new_type(node, word)?]),
            None => {
                let error = node.error(format!("there is no type `{word}`"));
                Err(did_you_mean(
                    error,
                    word,
                    self.model.types.names(),
                    "declare it in the domain's `:types`",
                ))
            }
        }
    }

    fn kind(&mut self, name: Option<TypeName<'_>>) -> Result<u32> {
        let Some(name) = name else { return Ok(OBJECT) };
        let kinds = self.alternatives(name)?;
        if let [kind] = kinds[..] {
            return Ok(kind);
        } else if kinds.contains(&OBJECT) {
            return Ok(OBJECT);
        }
        let names: Vec<_> = kinds.iter().map(|&kind| self.model.types.name(kind)).collect();
        let union = format!("(either {})", names.join(" "));
        Ok(self.model.types.find(&union).unwrap_or_else(|| {
            let union = self.model.types.add(&union, Type::default());
            kinds.iter().for_each(|&kind| self.model.types[kind].parents.push(union));
            union
        }))
    }

    pub(super) fn objects(&mut self, section: &Node) -> Result<()> {
        let is_older = self.is_informal || self.has_operators;
        let entries = match section.rest() {
            [all] if is_older && all.items.first().is_some_and(Node::is_list) => &all.items[..],
            entries => entries,
        };
        for (name, kind) in typed(entries)? {
            // The older syntax writes `(TYPE object …)`, as it does for variables.
            let (names, kind) = match &name.items[..] {
                [node, names @ ..] if is_older && !names.is_empty() => {
                    (names, Some(TypeName { node, word: &node.word, is_informal: true }))
                }
                _ => (std::slice::from_ref(name), kind),
            };
            let kinds = kind.map_or(Ok(vec![OBJECT]), |kind| self.alternatives(kind))?;
            for name in names {
                name.name("the name of an object")?;
                self.new_object(name, &kinds)?;
            }
        }
        Ok(())
    }

    pub(super) fn new_object(&mut self, name: &Node, kinds: &[u32]) -> Result<u32> {
        self.check_spelling(name, |other| self.world.objects().find(other).is_some())?;
        Ok(self.world.declare(&self.model, &name.word, kinds))
    }

    /// Reads `?a ?b - t`, `(t ?a) (t ?b)` or `t ?a`.
    pub(super) fn variables<'a>(&mut self, nodes: &'a [Node]) -> Result<Vec<(&'a Node, u32)>> {
        let is_informal = self.makes_types;
        let informal = |nodes: &'a [Node]| match nodes {
            [node, names @ ..] if node.name("").is_ok() && names.first()?.word.starts_with('?') => {
                let kind = Some(TypeName { node, word: &node.word, is_informal });
                Some(Vec::from_iter(names.iter().map(|name| (name, kind))))
            }
            _ => None,
        };
        let mut variables = Vec::new();
        for (node, kind) in informal(nodes).filter(|_| is_informal).map_or_else(|| typed(nodes), Ok)? {
            for (name, kind) in informal(&node.items).unwrap_or_else(|| vec![(node, kind)]) {
                if name.word.len() < 2 || !name.word.starts_with('?') {
                    let fix = "a variable starts with `?`, and a type follows ` - `";
                    return Err(name.expected("a variable").with_fix(fix));
                } else if variables.len() == MOST_PARAMETERS {
                    return Err(name.error(format!("this list has more than {MOST_PARAMETERS} variables")));
                }
                variables.push((name, self.kind(kind)?));
            }
        }
        Ok(variables)
    }

    /// The name and the types in `(NAME ?x - t)`.
    fn signature<'a>(&mut self, node: &'a Node) -> Result<(&'a Node, Vec<u32>)> {
        let name = node.items.first().ok_or_else(|| node.expected("`(NAME ?x …)`"))?;
        name.name("a name")?;
        Ok((name, self.variables(node.rest())?.into_iter().map(|(_, kind)| kind).collect()))
    }

    /// A predicate that a lower layer has is the same predicate here.
    pub(super) fn predicate(&mut self, node: &Node) -> Result<u32> {
        let (name, parameters) = self.signature(node)?;
        match self.model.predicates.find(&name.word) {
            None => self.new_predicate(name, parameters),
            Some(known) if self.model.predicates[known].parameters.len() == parameters.len() => Ok(known),
            Some(_) => Err(node
                .error(format!("`{}` is declared already, with another number of parameters", name.word))
                .with_fix("give one of the two another name")),
        }
    }

    pub(super) fn new_predicate(&mut self, name: &Node, parameters: Vec<u32>) -> Result<u32> {
        self.check_spelling(name, |other| self.model.predicates.find(other).is_some())?;
        let layer = self.model.layers.len() - 1;
        Ok(self.model.predicates.add(&name.word, Predicate { parameters, layer, definition: None }))
    }

    pub(super) fn functions(&mut self, section: &Node) -> Result<()> {
        for (node, kind) in typed(section.rest())? {
            if let Some(kind) = kind.filter(|kind| kind.word != "number") {
                let fix = "a function's value is a `number`; use a predicate for others";
                return Err(kind.node.error("object fluents are not supported").with_fix(fix));
            }
            let (name, parameters) = self.signature(node)?;
            if name.word != "total-cost" && self.model.functions.find(&name.word).is_none() {
                self.model.functions.add(&name.word, parameters);
            }
        }
        Ok(())
    }
}
