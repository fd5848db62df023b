//! BioSim's XML: a controller is one agent's program, and a configuration is a team in an arena.

mod configuration;
mod controller;
mod element;
mod excess;
mod forms;
mod mismatches;
mod translate;
mod write;
mod xml;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

pub use configuration::{Experiment, Species};
pub use controller::{Argument, Controller, Part, State, Term, Transition};
pub use forms::{BEHAVIORS, Form, PERCEPTS, Parameter, Sort, TRIGGERS};
use jazzyk_syntax::{Diagnostic, File, Notation, Translator};
pub use mismatches::mismatches;

use self::element::{Element, Report};

pub(crate) const NOTATION: Notation = Notation { decode: xml::decode, translate };

/// What a file holds, by its root element.
pub enum Document {
    Controller(Controller),
    Experiment(Experiment),
}

/// A document unless there is an error, and all that there is to say about the file.
pub fn read(path: &Path, bytes: &[u8]) -> (Option<Document>, Vec<Diagnostic>) {
    match xml::decode(path.to_owned(), bytes) {
        Ok(file) => interpret(&Arc::new(file), |root| {
            Some(match is_configuration(root) {
                true => Document::Experiment(configuration::read(root)),
                false => Document::Controller(controller::read(root)?),
            })
        }),
        Err(error) => (None, vec![error]),
    }
}

/// `None` for a controller, whose errors its translation reports.
pub(crate) fn read_team(path: &Path, bytes: &[u8]) -> Option<crate::team::Reading> {
    let file = Arc::new(xml::decode(path.to_owned(), bytes).ok()?);
    let mut is_team = false;
    let reading = interpret(&file, |root| {
        is_team = is_configuration(root);
        is_team.then(|| configuration::read(root).roster)
    });
    is_team.then_some(reading)
}

fn is_configuration(root: &Element<'_>) -> bool {
    root.is("config") || root.children().any(|child| child.is("agents"))
}

fn interpret<T>(
    file: &Arc<File>,
    read: impl FnOnce(&Element<'_>) -> Option<T>,
) -> (Option<T>, Vec<Diagnostic>) {
    let document = match xml::parse(file) {
        Ok(document) => document,
        Err(error) => return (None, vec![error]),
    };
    let report = Report::new(file);
    let root = Element::new(document.root_element(), &report);
    let found = root.is_of_our_version().then(|| read(&root)).flatten();
    let diagnostics = report.finish();
    (found.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)), diagnostics)
}

fn translate(file: &Arc<File>, out: &mut Translator<'_, '_>) {
    let (controller, diagnostics) = interpret(file, |root| {
        if is_configuration(root) {
            let error =
                Diagnostic::error(root.place(), "this is a team, where one agent's controller is wanted");
            root.report.add(
                error.with_help("a configuration can be run and checked; here, name one of its controllers"),
            );
            return None;
        }
        controller::read(root)
    });
    diagnostics.into_iter().for_each(|diagnostic| out.report(diagnostic));
    if let Some(controller) = controller {
        translate::controller(&controller, out);
    }
}

/// Has the last number that was put after each name.
#[derive(Default)]
struct UniqueNames(HashMap<String, usize>);

impl UniqueNames {
    /// The name, or where that has been given, the name with `_2`, `_3`, ….
    fn give(&mut self, name: &str) -> String {
        let mut unique = name.to_owned();
        while self.0.contains_key(&unique) {
            unique = format!(
                "{name}_{}",
                self.0.entry(name.to_owned()).and_modify(|last| *last += 1).or_default()
            );
        }
        self.0.insert(unique.clone(), 1);
        unique
    }
}
