//! Reads elements and attributes, and says what is wrong with them.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, File, Place, closest};
use roxmltree::Node;

const VERSION: &str = "1";

pub struct Report<'a> {
    file: &'a Arc<File>,
    diagnostics: RefCell<Vec<Diagnostic>>,
    errors: Cell<usize>,
}

impl<'a> Report<'a> {
    const MOST: usize = 50;

    pub fn new(file: &'a Arc<File>) -> Report<'a> {
        Report { file, diagnostics: RefCell::default(), errors: Cell::new(0) }
    }

    pub fn add(&self, diagnostic: Diagnostic) {
        if !self.is_full() {
            self.errors.set(self.errors.get() + usize::from(diagnostic.is_error()));
            self.diagnostics.borrow_mut().push(diagnostic);
        }
    }

    /// No more would be shown, so there is no use in looking for a suggestion.
    pub fn is_full(&self) -> bool {
        self.errors.get() > Report::MOST
    }

    pub fn has_errors(&self) -> bool {
        self.errors.get() > 0
    }

    /// In the order of the file.
    pub fn finish(self) -> Vec<Diagnostic> {
        let mut diagnostics = self.diagnostics.into_inner();
        diagnostics.sort_by_key(|it| if let Place::File(_, range) = &it.place { range.start } else { 0 });
        diagnostics
    }

    fn place(&self, range: Range<usize>) -> Place {
        Place::File(Arc::clone(self.file), range)
    }
}

/// Keywords are alike whatever their letter case, `_`, `-` and spaces, and with the British `behaviour`.
pub fn is_keyword(word: &str, keyword: &str) -> bool {
    let letters =
        |word: &str| word.replace(['_', '-', ' '], "").to_lowercase().replace("behaviour", "behavior");
    word == keyword || (word.len() < 2 * keyword.len() + 2 && letters(word) == letters(keyword))
}

pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let kept: String = text.chars().take(LONGEST).map(|it| if it.is_control() { ' ' } else { it }).collect();
    format!("`{kept}{}`", if text.chars().nth(LONGEST).is_some() { "..." } else { "" })
}

/// "Did you mean", or else what there is to choose from.
pub fn advice<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    const MOST: usize = 12;
    let shown: Vec<_> = known.clone().take(MOST).map(quoted).collect();
    match (closest(word, known.clone()), &shown[..]) {
        (Some(meant), _) => format!("did you mean {}?", quoted(meant)),
        (_, []) => "there is none to choose from".to_owned(),
        (_, [only]) => format!("there is only {only}"),
        _ => format!("choose from {}{}", shown.join(", "), if known.count() > MOST { ", …" } else { "" }),
    }
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    pub report: &'a Report<'a>,
}

/// An attribute's value or an element's text, trimmed.
#[derive(Clone)]
pub struct Field<'a> {
    pub name: &'a str,
    pub text: String,
    pub place: Place,
    pub report: &'a Report<'a>,
}

impl<'a> Element<'a> {
    pub fn new(node: Node<'a, 'a>, report: &'a Report<'a>) -> Element<'a> {
        Element { node, report }
    }

    pub fn name(&self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn is(&self, keyword: &str) -> bool {
        is_keyword(self.name(), keyword)
    }

    /// Its `<name`.
    pub fn place(&self) -> Place {
        let start = self.node.range().start;
        self.report.place(start..start + 1 + self.name().len())
    }

    pub fn error(&self, message: String, help: impl Into<String>) {
        self.report.add(Diagnostic::error(self.place(), message).with_help(help));
    }

    pub fn children(&self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let report = self.report;
        self.node.children().filter(Node::is_element).map(move |node| Element { node, report })
    }

    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.children().filter(move |child| child.is(keyword))
    }

    pub fn child(&self, keyword: &'static str) -> Option<Element<'a>> {
        let mut all = self.all(keyword);
        let first = all.next()?;
        if let Some(second) = all.next() {
            let message = format!("`<{}>` has a second `<{keyword}>`", self.name());
            let error =
                Diagnostic::error(second.place(), message).with_note(first.place(), "the first is here");
            self.report.add(error.with_help("join the two, or remove one"));
        }
        Some(first)
    }

    /// Reports any attribute, element or text that it should not have. Nothing is passed over in silence.
    pub fn allow(&self, attributes: &[&str], children: &[&str]) -> &Element<'a> {
        self.allow_attributes(attributes, children);
        self.allow_children(attributes, children);
        let mut texts = self.node.children().filter(Node::is_text);
        if let Some(text) = texts.find(|node| node.text().is_some_and(|text| !text.trim().is_empty())) {
            let error =
                Diagnostic::error(self.trimmed(text.range()), format!("`<{}>` takes no text", self.name()));
            self.report.add(error.with_help("a comment is written <!-- like this -->"));
        }
        self
    }

    fn allow_attributes(&self, attributes: &[&str], children: &[&str]) {
        let mut seen = Vec::new();
        for attribute in self.node.attributes().filter(|it| it.namespace().is_none()) {
            let (name, place) = (attribute.name(), self.report.place(attribute.range_qname()));
            let help = match attributes.iter().find(|known| is_keyword(name, known)) {
                Some(known) if seen.contains(known) => {
                    self.report.add(Diagnostic::error(place, format!("`{known}` is given twice")));
                    continue;
                }
                Some(known) => {
                    seen.push(known);
                    continue;
                }
                None => match children.iter().find(|known| is_keyword(name, known)) {
                    Some(child) => format!("it is an element: put <{child}>…</{child}> inside this one"),
                    None if attributes.is_empty() => "remove it".to_owned(),
                    None => advice(name, attributes.iter().copied()),
                },
            };
            let message = format!("this `<{}>` has no attribute {}", self.name(), quoted(name));
            self.report.add(Diagnostic::error(place, message).with_help(help));
        }
    }

    fn allow_children(&self, attributes: &[&str], children: &[&str]) {
        for child in self.children().filter(|child| !children.iter().any(|known| child.is(known))) {
            let help = match attributes.iter().find(|known| child.is(known)) {
                Some(name) => format!(r#"it is an attribute: write <{} {name}="…">"#, self.name()),
                None if children.is_empty() => {
                    format!("end `<{}` with `/>`, and move this out of it", self.name())
                }
                None => advice(child.name(), children.iter().copied()),
            };
            child.error(format!("{} does not belong in `<{}>`", quoted(child.name()), self.name()), help);
        }
    }

    pub fn attribute(&self, keyword: &str) -> Option<Field<'a>> {
        let found =
            self.node.attributes().find(|it| it.namespace().is_none() && is_keyword(it.name(), keyword))?;
        let place =
            self.report.place(if found.value().is_empty() { found.range() } else { found.range_value() });
        Some(Field { name: found.name(), text: found.value().trim().to_owned(), place, report: self.report })
    }

    pub fn required(&self, keyword: &str, example: &str) -> Option<Field<'a>> {
        let found = self.attribute(keyword);
        if found.is_none() {
            self.error(
                format!("this `<{}>` needs `{keyword}`", self.name()),
                format!(r#"add {keyword}="{example}""#),
            );
        }
        found
    }

    /// The text of a child that has nothing else.
    pub fn text_of(&self, keyword: &'static str) -> Option<Field<'a>> {
        let child = self.child(keyword)?;
        child.allow_attributes(&[], &[]);
        child.allow_children(&[], &[]);
        let texts = || child.node.children().filter(Node::is_text);
        let text: String = texts().filter_map(|node| node.text()).collect();
        let written = texts().find(|node| node.text().is_some_and(|text| !text.trim().is_empty()));
        let place = written.map_or_else(|| child.place(), |node| self.trimmed(node.range()));
        Some(Field { name: child.name(), text: text.trim().to_owned(), place, report: self.report })
    }

    pub fn required_text_of(&self, keyword: &'static str, example: &str) -> Option<Field<'a>> {
        let found = self.text_of(keyword);
        if found.is_none() {
            let help = format!("add <{keyword}>{example}</{keyword}> inside it");
            self.error(format!("this `<{}>` needs a `<{keyword}>`", self.name()), help);
        }
        found
    }

    fn trimmed(&self, range: Range<usize>) -> Place {
        let text = self.report.file.text.get(range.clone()).unwrap_or_default();
        let start = range.end - text.trim_start().len();
        self.report.place(start..start + text.trim().len())
    }

    pub fn is_of_our_version(&self) -> bool {
        let other =
            self.attribute("version").filter(|version| version.text.trim_end_matches(".0") != VERSION);
        other
            .map(|it| it.refuse::<()>(&format!("{VERSION}, the only format that this jazzyk reads")))
            .is_none()
    }
}

/// The numbers that make sense in one place. They are those of the `arena` module.
pub struct Quantity {
    pub least: f64,
    pub most: f64,
    pub rule: &'static str,
}

pub const ANY: Quantity = Quantity { least: -1e9, most: 1e9, rule: "a number from -1e9 to 1e9" };
pub const NOT_NEGATIVE: Quantity = Quantity { least: 0.0, most: 1e9, rule: "a number from 0 to 1e9" };
pub const POSITIVE: Quantity = Quantity { least: 1e-9, most: 1e9, rule: "a number from 1e-9 to 1e9" };
pub const PROBABILITY: Quantity = Quantity { least: 0.0, most: 1.0, rule: "a probability, from 0 to 1" };

impl Field<'_> {
    fn refusal(&self, rule: &str) -> Diagnostic {
        let found = if self.text.is_empty() { "empty".to_owned() } else { quoted(&self.text) };
        Diagnostic::error(self.place.clone(), format!("`{}` must be {rule}, but it is {found}", self.name))
    }

    pub fn refuse<T>(&self, rule: &str) -> Option<T> {
        self.report.add(self.refusal(rule));
        None
    }

    pub fn number(&self, quantity: &Quantity) -> Option<f64> {
        let read = |text: &str| text.parse().ok().filter(|it| (quantity.least..=quantity.most).contains(it));
        let number = read(&self.text);
        if number.is_none() {
            let help = match self.text.parse::<f64>() {
                Err(_) if self.text.contains(',') => Some("a number has a decimal point, and no comma"),
                Err(_) => Some("write only the number, such as 0.5, with no unit"),
                Ok(_) => None,
            };
            self.report.add(Diagnostic { help: help.map(str::to_owned), ..self.refusal(quantity.rule) });
        }
        // Adding 0 turns -0 into 0.
        number.map(|number: f64| number + 0.0)
    }

    pub fn whole(&self, least: u64, most: u64) -> Option<u64> {
        let fits = |number: &f64| number.fract() == 0.0 && (least as f64..=most as f64).contains(number);
        let number = self.text.parse().ok().filter(fits).map(|number| number as u64);
        number.or_else(|| self.refuse(&format!("a whole number from {least} to {most}")))
    }

    pub fn word(&self) -> Option<&str> {
        if self.text.is_empty() { self.refuse("a name") } else { Some(&self.text) }
    }

    /// The index of the keyword that it spells.
    pub fn choice<'k>(&self, what: &str, keywords: impl Iterator<Item = &'k str> + Clone) -> Option<usize> {
        let found = keywords.clone().position(|keyword| is_keyword(&self.text, keyword));
        if found.is_none() {
            let error = Diagnostic::error(self.place.clone(), format!("{} is no {what}", quoted(&self.text)));
            self.report.add(error.with_help(advice(&self.text, keywords)));
        }
        found
    }
}
