//! Finds what each name means, and what is wrong with a hierarchy as a whole.

use std::collections::{HashMap, HashSet};

use jazzyk_syntax::{Diagnostic, Translator, closest, quoted};

use super::MOST_ERRORS;
use super::hierarchy::{Edge, Hierarchy, Method, Node, Transition};
use super::reader::keyword_meant;
use super::tree::{Behavior, Condition, Document, Name, Resolution, Successors};

const BUILT_IN: [(&str, Method); 2] = [("RANDOM", Method::Random), ("ALTERNATE", Method::Alternate)];

/// The first document is the user's own, and has a behaviour. Of the others, only what it uses counts.
///
/// With no `library`, every name is taken to be in it.
pub(super) fn resolve<'d>(
    documents: &'d [Document],
    library: Option<&Translator<'_, '_>>,
) -> (Hierarchy<'d>, Vec<Diagnostic>) {
    let mut resolver = Resolver { library, ..Resolver::default() };
    resolver.declare(documents);
    for (position, behavior) in documents[0].behaviors.iter().enumerate() {
        if position > 0 && !resolver.indices.contains_key(behavior.name.text.as_str()) {
            resolver.unreached(&behavior.name);
        }
        resolver.index_of(&behavior.name);
        while let Some(&name) = resolver.mentions.get(resolver.nodes.len()) {
            let node = resolver.node(name);
            resolver.nodes.push(node);
        }
    }
    for (position, document) in documents.iter().enumerate() {
        document.resolutions.iter().for_each(|resolution| resolver.check_cases(resolution, position == 0));
    }
    let Resolver { nodes, mut errors, mut warnings, .. } = resolver;
    // Most of them would follow from the errors.
    if errors.is_empty() {
        errors.append(&mut warnings);
    }
    (Hierarchy { nodes }, errors)
}

#[derive(Default)]
struct Resolver<'d, 'l, 'm, 'e> {
    library: Option<&'l Translator<'m, 'e>>,
    behaviors: HashMap<&'d str, &'d Behavior>,
    resolutions: HashMap<&'d str, &'d Resolution>,
    /// For a resolution and a choice, the numbers of the cases that make it.
    cases: HashMap<(&'d str, &'d str), Vec<usize>>,
    /// For each resolution in use, all that it is asked to choose among.
    offered: HashMap<&'d str, HashSet<&'d str>>,
    /// The first mention of each node, in the order of `nodes`, which lags behind.
    mentions: Vec<&'d Name>,
    indices: HashMap<&'d str, usize>,
    nodes: Vec<Node<'d>>,
    unknown: HashSet<&'d str>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

fn suggestion<'a>(name: &Name, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut candidates: Vec<_> = candidates.collect();
    candidates.sort_unstable();
    closest(&name.text, candidates).map(|meant| format!("did you mean `{meant}`?"))
}

fn error(name: &Name, message: &str) -> Diagnostic {
    Diagnostic::error(name.place.clone(), message.replace("{}", &quoted(&name.text)))
}

impl<'d> Resolver<'d, '_, '_, '_> {
    /// Suggestions are costly, so an error that would not be shown is not made.
    fn fail(&mut self, error: impl FnOnce(&Self) -> Diagnostic) {
        if self.errors.len() <= MOST_ERRORS {
            self.errors.push(error(self));
        }
    }

    fn warn(&mut self, name: &Name, message: &str, help: String) {
        let message = error(name, message).message;
        self.warnings.push(Diagnostic::warning(name.place.clone(), message).with_help(help));
    }

    fn declare(&mut self, documents: &'d [Document]) {
        let twice = |name, first: &Name| {
            error(name, "{} is defined twice").with_note(first.place.clone(), "also here")
        };
        for behavior in documents.iter().flat_map(|document| &document.behaviors) {
            if let Some(first) = self.behaviors.insert(&behavior.name.text, behavior) {
                self.fail(|_| twice(&behavior.name, &first.name));
            }
        }
        for resolution in documents.iter().flat_map(|document| &document.resolutions) {
            if let Some(first) = self.resolutions.insert(&resolution.name.text, resolution) {
                self.fail(|_| twice(&resolution.name, &first.name));
                for (_, choice) in &first.cases {
                    self.cases.remove(&(first.name.text.as_str(), choice.text.as_str()));
                }
            }
            for (number, (_, choice)) in resolution.cases.iter().enumerate() {
                self.cases.entry((&resolution.name.text, &choice.text)).or_default().push(number);
            }
        }
    }

    fn unreached(&mut self, name: &Name) {
        let help = format!(
            "name it among some behaviour's `children` or `following`; the root is the file's first behaviour, {}",
            quoted(&self.mentions[0].text)
        );
        self.warn(name, "nothing leads from the root to {}", help);
    }

    fn index_of(&mut self, name: &'d Name) -> usize {
        *self.indices.entry(&name.text).or_insert_with(|| {
            self.mentions.push(name);
            self.mentions.len() - 1
        })
    }

    fn edge(&mut self, cond: Option<&'d Condition>, mention: &'d Name) -> Edge<'d> {
        Edge { cond, target: self.index_of(mention), mention }
    }

    fn is_in_library(&self, name: &Name) -> bool {
        self.library.is_none_or(|library| library.has_macro(&name.text))
    }

    fn require(&mut self, name: &'d Name, sort: &str) {
        if let Some(library) = self.library.filter(|_| !self.is_in_library(name))
            && self.unknown.insert(&name.text)
        {
            let is_otherwise = sort == "condition"
                && ["else", "default", "otherwise"].iter().any(|word| name.text.eq_ignore_ascii_case(word));
            self.fail(|_| match library.unknown(&name.text, &name.place, sort) {
                error if is_otherwise => error.with_help("the condition that always holds is `true`"),
                error => error,
            });
        }
    }

    fn require_all(&mut self, condition: &'d Condition) {
        condition.names().into_iter().for_each(|name| self.require(name, "condition"));
    }

    fn no_such_behavior(&self, name: &Name, message: &str) -> Diagnostic {
        let macros = self.library.map(Translator::macro_names).unwrap_or_default();
        let help = suggestion(name, self.behaviors.keys().chain(self.indices.keys()).copied())
            .or_else(|| suggestion(name, macros.iter().map(|name| &**name)))
            .or_else(|| keyword_meant(&name.text))
            .unwrap_or_else(|| format!("define it: `behavior {} … end`", name.text));
        error(name, message).with_help(help)
    }

    fn node(&mut self, name: &'d Name) -> Node<'d> {
        let Some(&behavior) = self.behaviors.get(name.text.as_str()) else {
            if !self.is_in_library(name) {
                self.fail(|it| it.no_such_behavior(name, "there is no behaviour or library action {}"));
            }
            return Node { action: Some(name), ..Node::new(name) };
        };
        let mut node = Node {
            starts_when: behavior.starts_when.as_ref(),
            ends_when: behavior.ends_when.as_ref(),
            initialize: behavior.initialize.as_ref(),
            finalize: behavior.finalize.as_ref(),
            children: self.transition(&behavior.children, "children"),
            following: self.transition(&behavior.following, "following"),
            ..Node::new(&behavior.name)
        };
        match &behavior.action {
            Some(action) if self.is_delegate(action, behavior) => {
                let edge = self.edge(None, action);
                if behavior.children.names.is_empty() {
                    node.children.edges.push(edge)
                } else {
                    node.delegate = Some(edge)
                }
            }
            Some(action) => node.action = Some(action),
            None if behavior.children.names.is_empty() => self.fail(|_| {
                let help = "add `action NAME`; to do nothing, define NAME in the library as `skip`";
                error(&behavior.name, "{} has neither an action nor children").with_help(help)
            }),
            None => {}
        }
        node.starts_when.into_iter().chain(node.ends_when).for_each(|condition| self.require_all(condition));
        [node.initialize, node.action, node.finalize]
            .into_iter()
            .flatten()
            .for_each(|it| self.require(it, "action"));
        node
    }

    /// Whether an action is a behaviour, and not the library's.
    fn is_delegate(&mut self, action: &Name, owner: &Behavior) -> bool {
        let is_behavior = action.text != owner.name.text && self.behaviors.contains_key(action.text.as_str());
        if is_behavior && self.library.is_none() {
            let help = "if the library has an action of that name, pass it with --library FILE.jz";
            self.warn(action, "this action is taken to be the behaviour {}", help.to_owned());
            return true;
        }
        is_behavior && !self.is_in_library(action)
    }

    fn transition(&mut self, successors: &'d Successors, field: &str) -> Transition<'d> {
        let edges = successors.names.iter().map(|name| self.edge(None, name)).collect();
        let Some(wanted) = &successors.resolution else { return Transition { method: Method::First, edges } };
        if successors.names.is_empty() {
            self.fail(|_| {
                error(wanted, "{} has nothing to choose among").with_help(format!("add `{field} NAME…`"))
            });
        }
        if let Some(&resolution) = self.resolutions.get(wanted.text.as_str()) {
            return Transition { method: Method::First, edges: self.edges_of(resolution, &successors.names) };
        }
        let built_in = BUILT_IN.iter().find(|(name, _)| name.eq_ignore_ascii_case(&wanted.text));
        if built_in.is_none() {
            self.fail(|it| {
                let help =
                    suggestion(wanted, it.resolutions.keys().copied().chain(BUILT_IN.map(|(name, _)| name)));
                let general = || {
                    format!("use `RANDOM` or `ALTERNATE`, or define it: `resolution {} … end`", wanted.text)
                };
                error(wanted, "there is no resolution {}").with_help(help.unwrap_or_else(general))
            });
        }
        Transition { method: built_in.map_or(Method::First, |&(_, method)| method), edges }
    }

    /// The cases that choose one of `names`. Several behaviours may share a resolution, so it may have others.
    fn edges_of(&mut self, resolution: &'d Resolution, names: &'d [Name]) -> Vec<Edge<'d>> {
        let (own, mut numbers) = (resolution.name.text.as_str(), Vec::new());
        self.offered.entry(own).or_default().extend(names.iter().map(|name| name.text.as_str()));
        for name in names {
            match self.cases.get(&(own, name.text.as_str())) {
                Some(found) => numbers.extend(found),
                None => self.warn(
                    name,
                    "{} is never chosen here",
                    format!("give it a `choice` in {}", quoted(own)),
                ),
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        let cases = numbers.into_iter().map(|number: usize| &resolution.cases[number]);
        cases.map(|(cond, choice)| self.edge(Some(cond), choice)).collect()
    }

    fn check_cases(&mut self, resolution: &'d Resolution, is_own: bool) {
        let offered = self.offered.remove(resolution.name.text.as_str());
        if offered.is_none() {
            if !is_own {
                return;
            }
            let help = "name it in a `child_resolution` or `following_resolution`";
            self.warn(&resolution.name, "nothing uses the resolution {}", help.to_owned());
        }
        for (cond, choice) in &resolution.cases {
            self.require_all(cond);
            let name = choice.text.as_str();
            let is_action = self.library.is_some_and(|library| library.has_macro(name));
            if !self.behaviors.contains_key(name) && !self.indices.contains_key(name) && !is_action {
                self.fail(|it| it.no_such_behavior(choice, "there is no behaviour {}"));
            } else if is_own && offered.as_ref().is_some_and(|offered| !offered.contains(name)) {
                let help = "add it to the `children` or `following` of a behaviour that uses this resolution";
                self.warn(choice, "{} is never among the options of this resolution", help.to_owned());
            }
        }
    }
}
