//! Hierarchies and state machines as graphs, for the page to lay out.

use std::path::Path;
use std::sync::Arc;

use jazzyk_notations::{biosim, hlbl};
use jazzyk_runtime::Loaded;
use jazzyk_syntax::{File, Place};
use serde_json::{Value, json};

use crate::folder::{Folder, has_extension};
use crate::rules::line_and_column;

/// More take the page seconds to lay out, and nobody could read them.
const MOST_NODES: usize = 300;

/// That of the program's first file in one of these notations.
pub fn chart(loaded: &Loaded, folder: &Folder) -> Option<Value> {
    let node = |name: &str, place: &Place, details: Vec<String>| {
        let mut node = json!({ "name": name, "details": details });
        if let Place::File(file, range) = place {
            node["file"] = folder.name_of(&file.path).into();
            node["line"] = line_and_column(&file.text, range.start).0.into();
        }
        node
    };
    let file = loaded
        .source
        .files()
        .find(|file| has_extension(&file.path, "hlbl") || has_extension(&file.path, "xml"))?;
    let (kind, nodes, edges): (_, Vec<_>, Vec<_>) = if has_extension(&file.path, "hlbl") {
        let shared = |file: &File| Arc::new(File { path: file.path.clone(), text: file.text.clone() });
        let include = |name: &str, from: &Path| {
            let (beside, files) = (from.with_file_name(name), || loaded.source.files());
            files()
                .find(|it| it.path == beside)
                .or_else(|| files().find(|it| it.path.ends_with(name)))
                .map(shared)
        };
        let graph = hlbl::graph(&shared(file), include);
        let nodes = graph.nodes.iter().map(|it| {
            node(
                &it.name,
                &it.place,
                it.action.iter().filter(|action| **action != it.name).cloned().collect(),
            )
        });
        let edge = |it: &hlbl::GraphEdge| json!({ "from": it.from, "to": it.to, "isChild": it.is_child, "label": it.cond });
        ("hierarchy", nodes.collect(), graph.edges.iter().map(edge).collect())
    } else {
        // The mark says that the text is UTF-8 by now, whatever its declaration says.
        let bytes = format!("\u{FEFF}{}", file.text);
        let biosim::Document::Controller(controller) = biosim::read(&file.path, bytes.as_bytes()).0? else {
            return None;
        };
        let terms = |state: &biosim::State| {
            state.terms.iter().map(|it| format!("{} × {}", it.weight, it.behavior.name)).collect()
        };
        let edges = controller.states.iter().enumerate().flat_map(|(from, state)| {
            state.transitions.iter().map(
                move |it| json!({ "from": from, "to": it.to, "isChild": false, "label": it.trigger.name }),
            )
        });
        (
            "machine",
            controller.states.iter().map(|it| node(&it.name, &it.place, terms(it))).collect(),
            edges.collect(),
        )
    };
    (nodes.len() <= MOST_NODES).then(|| json!({ "kind": kind, "nodes": nodes, "edges": edges }))
}
