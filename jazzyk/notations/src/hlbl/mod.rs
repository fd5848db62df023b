//! HLBL, hierarchies of behaviours: translated to Jazzyk, or exported as C++. `doc/hlbl.md` is the manual.
//!
//! [`graph`] gives what it takes to draw one. In a run, the variable `active` of the module `hlbl` holds the
//! names of the active behaviours, outermost first.

mod cpp;
mod graph;
mod hierarchy;
mod jazzyk;
mod lexer;
mod parser;
mod reader;
mod resolve;
mod tree;

use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, File, Notation, Place, Translator, quoted};

pub use self::cpp::Control;
pub use self::graph::{Graph, GraphEdge, GraphNode, graph};
use self::hierarchy::Hierarchy;
use self::tree::Document;

/// No more are shown, so no more are looked for.
const MOST_ERRORS: usize = 50;

pub(crate) const NOTATION: Notation = Notation { decode: File::decode, translate };

/// A front end that writes C++ in the place of Jazzyk.
pub fn cpp_export(control: Control) -> Notation {
    let translate: fn(&Arc<File>, &mut Translator<'_, '_>) = match control {
        Control::Implicit => |file, out| export(file, out, Control::Implicit),
        Control::Explicit => |file, out| export(file, out, Control::Explicit),
    };
    Notation { translate, ..NOTATION }
}

fn translate(file: &Arc<File>, out: &mut Translator<'_, '_>) {
    let Some(documents) = documents(file, out) else { return };
    let has_library = out.load_library() || !out.macro_names().is_empty();
    let Some(hierarchy) = hierarchy(&documents, out, has_library) else { return };
    // One error says it all.
    match hierarchy.actions().chain(hierarchy.conditions()).next().filter(|_| !has_library) {
        Some(name) => {
            let message = format!("there is no library to say what {} means", quoted(&name.text));
            let help = "give the file that defines the conditions and actions with --library FILE.jz, \
                        or in a team as the agent's `library`";
            out.report(Diagnostic::error(name.place.clone(), message).with_help(help));
        }
        None => jazzyk::write(&hierarchy, out),
    }
}

fn export(file: &Arc<File>, out: &mut Translator<'_, '_>, control: Control) {
    let Some(documents) = documents(file, out) else { return };
    let has_library = out.load_library();
    let Some(hierarchy) = hierarchy(&documents, out, has_library) else { return };
    out.clear();
    match cpp::text(&hierarchy, control, &file.path, out.limits().nesting) {
        Ok(text) => _ = out.write(&text),
        Err(errors) => errors.into_iter().for_each(|error| out.report(error)),
    }
}

/// The file's own, then that of each file that it includes. `None` after an error.
fn documents(file: &Arc<File>, out: &mut Translator<'_, '_>) -> Option<Vec<Document>> {
    let (documents, errors) = parser::parse_with_includes(file, out.limits().nesting, |name, _| {
        out.read(&name.text, &name.place, File::decode)
    });
    errors.into_iter().for_each(|error| out.report(error));
    if !out.has_failed() && documents[0].behaviors.is_empty() {
        let error = Diagnostic::error(Place::File(Arc::clone(file), 0..0), "this file has no behaviour");
        out.report(error.with_help("the first is the root: `behavior NAME … end`"));
    }
    (!out.has_failed()).then_some(documents)
}

/// `None` after an error.
fn hierarchy<'d>(
    documents: &'d [Document],
    out: &mut Translator<'_, '_>,
    has_library: bool,
) -> Option<Hierarchy<'d>> {
    if out.has_failed() {
        return None;
    }
    let (hierarchy, mut diagnostics) = resolve::resolve(documents, has_library.then_some(out));
    diagnostics.sort_by_cached_key(|diagnostic| match &diagnostic.place {
        Place::File(file, range) => Some((file.path.clone(), range.start)),
        _ => None,
    });
    diagnostics.into_iter().for_each(|diagnostic| out.report(diagnostic));
    (!out.has_failed()).then_some(hierarchy)
}
