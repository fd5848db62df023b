//! A hierarchy as nodes and edges, to be drawn.

use std::path::Path;
use std::sync::Arc;

use jazzyk_syntax::{File, Limits, Place};

use super::parser::parse_with_includes;
use super::resolve::resolve;
use super::tree::Condition;

/// The first node is the root. Edges of either kind may form loops.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
}

/// A behaviour, or a library's action that is named in the place of one.
#[derive(Clone, Debug)]
pub struct GraphNode {
    pub name: String,
    pub place: Place,
    pub action: Option<String>,
    pub starts_when: Option<String>,
    pub ends_when: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphEdge {
    pub from: usize,
    pub to: usize,
    /// Otherwise `to` follows `from`.
    pub is_child: bool,
    /// The condition under which a resolution takes it.
    pub cond: Option<String>,
}

/// It needs no library, and gives what it can of a file with errors. `include` is given a name and the path of
/// the file that includes it.
pub fn graph(file: &Arc<File>, mut include: impl FnMut(&str, &Path) -> Option<Arc<File>>) -> Graph {
    let (documents, _) =
        parse_with_includes(file, Limits::default().nesting, |name, from| include(&name.text, &from.path));
    let text = |condition: Option<&Condition>| condition.map(|it| it.text(str::to_owned));
    let mut graph = Graph::default();
    for (from, node) in resolve(&documents, None).0.nodes.iter().enumerate() {
        graph.nodes.push(GraphNode {
            name: node.name.text.clone(),
            place: node.name.place.clone(),
            action: node.action.map(|action| action.text.clone()),
            starts_when: text(node.starts_when),
            ends_when: text(node.ends_when),
        });
        let followers = node.following.edges.iter().map(|edge| (edge, false));
        for (edge, is_child) in node.inner().map(|edge| (edge, true)).chain(followers) {
            graph.edges.push(GraphEdge { from, to: edge.target, is_child, cond: text(edge.cond) });
        }
    }
    graph
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(text: &str, included: &str) -> Vec<String> {
        let file = |path: &str, text: &str| Arc::new(File { path: path.into(), text: text.to_owned() });
        let Graph { nodes, edges } = graph(&file("main.hlbl", text), |name, _| Some(file(name, included)));
        let node =
            |it: &GraphNode| format!("{} {:?} {:?} {:?}", it.name, it.starts_when, it.ends_when, it.action);
        let edge = |it: &GraphEdge| {
            let kind = if it.is_child { "holds" } else { "leads to" };
            format!("{} {kind} {} {:?}", nodes[it.from].name, nodes[it.to].name, it.cond)
        };
        nodes.iter().map(node).chain(edges.iter().map(edge)).collect()
    }

    #[test]
    fn it_has_included_behaviours_library_actions_and_both_kinds_of_edge() {
        let main = "include \"more.hlbl\"
                    behavior Top endswhen !(a||b)&&c children nap Work child_resolution pick end
                    resolution pick cond a choice Work cond true choice nap end";
        let more = "behavior Work startswhen b action dig following Work end behavior Unused action x end";
        let wanted = [
            r#"Top None Some("!(a || b) && c") None"#,
            r#"nap None None Some("nap")"#,
            r#"Work Some("b") None Some("dig")"#,
            r#"Top holds Work Some("a")"#,
            r#"Top holds nap Some("true")"#,
            "Work leads to Work None",
        ];
        assert_eq!(drawn(main, more), wanted);
    }

    #[test]
    fn a_file_with_errors_gives_what_it_has() {
        assert_eq!(drawn("behavior Top endswhen a ||\naction dig", ""), [r#"Top None None Some("dig")"#]);
        assert_eq!(drawn("resolution", ""), [""; 0]);
    }
}
