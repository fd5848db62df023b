//! Text as words and lists. A wrong parenthesis is reported near the slip, not at the end of the file.

use std::ops::Range;

use jazzyk_sdk::{Error, Result};

const DEEPEST: usize = 1000;
pub const DOMAIN_SECTIONS: &[&str] = &[
    ":requirements",
    ":types",
    ":constants",
    ":predicates",
    ":functions",
    ":abstract",
    ":action",
    ":operator",
    ":stimulus",
];
pub const PROBLEM_SECTIONS: &[&str] =
    &[":domain", ":requirements", ":objects", ":init", ":inits", ":goal", ":metric", ":length"];
pub const FIELDS: &[&str] = &[":parameters", ":precondition", ":effect", ":response"];
/// The words that lists may follow.
const CONNECTIVES: &[&str] =
    &["define", "and", "or", "not", "imply", "forall", "exists", "when", "increase", "=", "goal", "instead"];

#[derive(Debug)]
pub struct Node {
    /// In lower case. Empty for a list.
    pub word: String,
    pub items: Vec<Node>,
    pub range: Range<usize>,
}

impl Node {
    pub fn is_list(&self) -> bool {
        self.word.is_empty()
    }

    /// The word that a list starts with, if any.
    pub fn head(&self) -> &str {
        self.items.first().map_or("", |first| &first.word)
    }

    pub fn rest(&self) -> &[Node] {
        self.items.get(1..).unwrap_or_default()
    }

    /// Of a long list, it points at the start alone.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        let is_long = self.is_list() && self.range.len() > 70;
        Error::new(cause).at(if is_long { self.opening() } else { self.range.clone() })
    }

    fn opening(&self) -> Range<usize> {
        let head = self.items.first().filter(|first| !first.is_list());
        self.range.start..head.map_or(self.range.start + 1, |head| head.range.end)
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = if self.is_list() { "a list".to_owned() } else { format!("`{}`", self.word) };
        self.error(format!("expected {what}, but found {found}"))
    }

    pub fn list(&self, what: &str) -> Result<&[Node]> {
        if self.is_list() { Ok(&self.items) } else { Err(self.expected(what)) }
    }

    pub fn name(&self, what: &str) -> Result<&str> {
        if self.is_list() || self.word.starts_with(['?', ':', '-']) {
            return Err(self.expected(what));
        }
        Ok(&self.word)
    }

    /// What follows the head, which must be `N` things, as in `form`.
    pub fn operands<const N: usize>(&self, form: &str) -> Result<&[Node; N]> {
        self.rest().try_into().map_err(|_| {
            let cause = format!("`{}` takes {}, not {}", self.head(), counted(N, "part"), self.rest().len());
            self.error(cause).with_fix(format!("write {form}, and check the parentheses"))
        })
    }

    /// The first list within that looks like an atom but holds another list.
    fn swollen_atom(&self) -> Option<&Node> {
        let is_atom = self.head().starts_with(char::is_alphabetic) && !CONNECTIVES.contains(&self.head());
        if is_atom && self.rest().iter().any(|item| item.is_list() && item.head() != "either") {
            return Some(self);
        }
        self.items.iter().find_map(Node::swollen_atom)
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn is_section(word: &str) -> bool {
    word.starts_with(':') && (DOMAIN_SECTIONS.contains(&word) || PROBLEM_SECTIONS.contains(&word))
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

pub fn parse(text: &str) -> Result<Vec<Node>> {
    let list = |at: usize| Node { word: String::new(), items: Vec::new(), range: at..at + 1 };
    // The lists that are not closed yet, within one that stands for the file.
    let mut open = vec![list(0)];
    let mut at = 0;
    while let Some(character) = text[at..].chars().next() {
        let (rest, mut length) = (&text[at..], character.len_utf8());
        match character {
            _ if is_blank(character) => {}
            ';' => length = rest.find('\n').unwrap_or(rest.len()),
            '(' if open.len() > DEEPEST => {
                return Err(list(at).error(format!("lists nest more than {DEEPEST} deep here")));
            }
            '(' => open.push(list(at)),
            ')' if open.len() == 1 => {
                return Err(list(at)
                    .error("this `)` closes nothing")
                    .with_fix("remove it, or an earlier one"));
            }
            ')' => close(&mut open, at + 1),
            _ => {
                let ends = |it: char| is_blank(it) || matches!(it, '(' | ')' | ';' | '?');
                length += rest[length..].find(ends).unwrap_or(rest.len() - length);
                let node =
                    Node { word: rest[..length].to_lowercase(), items: Vec::new(), range: at..at + length };
                check_word(&node)?;
                check_depth(&mut open, &node)?;
                open.last_mut().expect("the file stays open").items.push(node);
            }
        }
        at += length;
    }
    if open.len() > 1 {
        return Err(unclosed(&mut open, "the end of the file"));
    }
    Ok(open.swap_remove(0).items)
}

fn close(open: &mut Vec<Node>, end: usize) {
    let mut list = open.pop().expect("a list is open");
    list.range.end = end;
    list.items.shrink_to_fit();
    open.last_mut().expect("the file stays open").items.push(list);
}

fn check_word(node: &Node) -> Result<()> {
    let is_stray = |it: &char| it.is_control() || matches!(it, ',' | '[' | ']' | '{' | '}' | '\u{fffd}');
    // A word processor's dash would pass for a name, and so would the type after it.
    if let Some(dash) = node.word.chars().find(|it| matches!(it, '\u{2010}'..='\u{2015}' | '\u{2212}')) {
        return Err(node.error(format!("PDDL has no `{dash}`")).with_fix("write a plain `-`"));
    }
    match node.word.chars().find(is_stray) {
        Some('\u{fffd}') => Err(node.error("this is not valid UTF-8").with_fix("save the file as UTF-8")),
        Some(stray) => Err(node
            .error(format!("PDDL has no `{}`", stray.escape_debug()))
            .with_fix("write lists in round brackets, with spaces between their parts")),
        None => Ok(()),
    }
}

/// A section belongs right within `define`, and a field right within a section.
fn check_depth(open: &mut Vec<Node>, node: &Node) -> Result<()> {
    let starts_list = open.last().is_some_and(|list| list.items.is_empty());
    let proper = match node.word.as_str() {
        word if starts_list && is_section(word) => 3,
        word if !starts_list && FIELDS.contains(&word) => 3,
        "define" if starts_list && open.len() == 3 => 2,
        _ => return Ok(()),
    };
    if open.len() > proper {
        open.truncate(open.len() - usize::from(starts_list));
        return Err(unclosed(open, &format!("the next `{}`", node.word)));
    }
    let outer = open.len().checked_sub(1 + usize::from(starts_list));
    match outer.and_then(|outer| open[outer].items.last()) {
        Some(ended) if open.len() < proper && ended.is_list() => {
            let cause = format!("this `)` ends `({}`, though `{}` is still to come", ended.head(), node.word);
            let fix = "there is a `)` too many here or before, or a `(` is missing";
            Err(Error::new(cause).at(ended.range.end - 1..ended.range.end).with_fix(fix))
        }
        _ => Ok(()),
    }
}

/// A missing `)` lets an atom swallow what follows it. Failing such an atom, the innermost list is blamed.
fn unclosed(open: &mut Vec<Node>, before: &str) -> Error {
    let innermost = open.last().expect("a list is open").opening();
    while open.len() > 2 {
        close(open, 0);
    }
    let atom = open.last().and_then(|define| define.items.last()?.swollen_atom());
    match atom {
        Some(atom) => Error::new(format!("`({}` is not closed", atom.head()))
            .at(atom.opening())
            .with_fix("add a `)` after its arguments"),
        None => Error::new(format!("this `(` is not closed before {before}"))
            .at(innermost)
            .with_fix("add a `)` at its end, or at the end of a list within it"),
    }
}
