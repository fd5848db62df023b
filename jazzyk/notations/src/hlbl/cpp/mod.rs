//! Writes a hierarchy as C++11, in either control model.

mod names;

use std::fmt::Write;
use std::path::Path;

use jazzyk_syntax::Diagnostic;

use super::hierarchy::{Edge, Hierarchy, Method, Node, Transition};
use super::tree::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// `run()` keeps control until the root ends. Each behaviour is a function.
    Implicit,
    /// `operate()` runs one cycle.
    Explicit,
}

pub(super) fn text(
    hierarchy: &Hierarchy<'_>,
    control: Control,
    path: &Path,
    deepest: usize,
) -> Result<String, Vec<Diagnostic>> {
    let declarations = names::declarations(hierarchy)?;
    let mut writer = Writer { hierarchy, ids: names::identifiers(hierarchy), turns: 0, text: String::new() };
    let (model, entry, signature) = match control {
        Control::Implicit => ("implicit", "once", "void run()"),
        Control::Explicit => ("explicit", "once a cycle, until it returns false", "bool operate()"),
    };
    let source = path.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
    let ids: String = writer.ids.iter().map(|id| format!("    {id},\n")).collect();
    let names: String = hierarchy.nodes.iter().map(|node| format!("    \"{}\",\n", node.name.text)).collect();
    let transitions = hierarchy.nodes.iter().flat_map(|node| [&node.children, &node.following]);
    let turns = transitions.filter(|transition| transition.method == Method::Alternate).count().max(1);
    writer.text = format!(
        "// Exported by jazzyk from {source}, in the {model} control model (interface version 1).\n\
         // Define the library's functions, and call this {entry}:\n\
         //\n//     namespace hlbl {{ {signature}; }}\n\n\
         #include <exception>\n\n// The library.\n{declarations}\nnamespace hlbl {{\n\n\
         enum Behavior {{\n{ids}    none\n}};\n\n\
         extern const char* const names[] = {{\n{names}}};\n\n\
         const int deepest = {deepest};\n\n// Whose turn it is, for each ALTERNATE.\nint turns[{turns}];\n\n{}",
        include_str!("common.cpp")
    );
    writer.decisions();
    match control {
        Control::Implicit => writer.implicit(),
        Control::Explicit => writer.explicit(),
    }
    Ok(writer.text + "\n}  // namespace hlbl\n")
}

struct Writer<'a, 'd> {
    hierarchy: &'a Hierarchy<'d>,
    ids: Vec<String>,
    turns: usize,
    text: String,
}

fn asked(condition: &str) -> String {
    format!("::{condition}()")
}

fn call(action: &Name) -> String {
    format!("::{}();", action.text)
}

impl<'d> Writer<'_, 'd> {
    /// A function of a behaviour, with the lines that `case` gives for each. It has none for most.
    fn switch(
        &mut self,
        signature: &str,
        otherwise: &str,
        case: impl Fn(&mut Self, &Node<'d>, &str) -> Vec<String>,
    ) {
        let mut cases = String::new();
        for (index, node) in self.hierarchy.nodes.iter().enumerate() {
            let id = self.ids[index].clone();
            let _ = match case(self, node, &id).as_slice() {
                [] => Ok(()),
                [line] => writeln!(cases, "    case {id}: {line}"),
                lines => writeln!(cases, "    case {id}: {{\n        {}\n    }}", lines.join("\n        ")),
            };
        }
        let _ = writeln!(
            self.text,
            "\ninline {signature}(Behavior behavior) {{\n    switch (behavior) {{\n{cases}    default: {otherwise}\n    }}\n}}"
        );
    }

    /// `None` for an edge that is always open.
    fn guard(&self, edge: &Edge<'d>) -> Option<String> {
        let guards: Vec<_> = self.hierarchy.guards(edge).into_iter().map(|it| it.operand(asked)).collect();
        (!guards.is_empty()).then(|| guards.join(" && "))
    }

    /// The edge's target if it is open, and otherwise `none`.
    fn option(&self, edge: &Edge<'d>) -> String {
        let id = &self.ids[edge.target];
        self.guard(edge).map_or_else(|| id.clone(), |guard| format!("{guard} ? {id} : none"))
    }

    fn transition(&mut self, Transition { method, edges }: &Transition<'d>) -> Vec<String> {
        let (count, mut lines) = (edges.len(), Vec::new());
        match method {
            Method::First => {
                for (number, edge) in edges.iter().enumerate() {
                    let Some(guard) = self.guard(edge).filter(|_| number + 1 < count) else {
                        lines.push(format!("return {};", self.option(edge)));
                        break;
                    };
                    lines.push(format!("if ({guard}) return {};", self.ids[edge.target]));
                }
            }
            Method::Random => {
                lines.push("Behavior options[] = {".to_owned());
                lines.extend(edges.iter().map(|edge| format!("    {},", self.option(edge))));
                lines.extend(["};".to_owned(), format!("return at_random(options, {count});")]);
            }
            Method::Alternate => {
                lines.push(format!(
                    "return in_turn(turns[{}], {count}, [](int index) -> Behavior {{",
                    self.turns
                ));
                let option =
                    |(index, edge)| format!("    if (index == {index}) return {};", self.option(edge));
                lines.extend(edges.iter().enumerate().map(option));
                lines.extend(["    return none;".to_owned(), "});".to_owned()]);
                self.turns += 1;
            }
        }
        lines
    }

    fn decisions(&mut self) {
        const NONE: &str = "return none;";
        let _ = writeln!(
            self.text,
            "\ninline Behavior root() {{ return {}; }}",
            self.option(&self.hierarchy.root())
        );
        self.switch("bool ends", "return false;", |_, node, _| {
            node.ends_when.iter().map(|condition| format!("return {};", condition.text(asked))).collect()
        });
        self.switch("Behavior child_of", NONE, |it, node, _| it.transition(&node.children));
        self.switch("Behavior follower_of", NONE, |it, node, _| it.transition(&node.following));
        self.switch("Behavior delegate_of", NONE, |it, node, _| {
            node.delegate.iter().map(|edge| format!("return {};", it.option(edge))).collect()
        });
    }

    fn explicit(&mut self) {
        let case = |action: Option<&Name>, end| {
            action.iter().map(|action| format!("{} {end}", call(action))).collect()
        };
        self.switch("void initialize", "return;", |_, node, _| case(node.initialize, "return;"));
        self.switch("bool act", "return false;", |_, node, _| case(node.action, "return true;"));
        self.switch("void finalize", "return;", |_, node, _| case(node.finalize, "return;"));
        self.text += concat!("\n", include_str!("explicit.cpp"));
    }

    fn implicit(&mut self) {
        self.text += concat!("\n", include_str!("implicit.cpp"));
        for (node, id) in self.hierarchy.nodes.iter().zip(&self.ids) {
            let mut lines = vec![format!("push({id});")];
            lines.extend(node.initialize.map(call));
            lines.push("while (!is_ending()) {".to_owned());
            if let Some(action) = node.action {
                lines.extend([format!("    {}", call(action)), "    cycle_is_over = true;".to_owned()]);
                lines.extend(
                    (!node.children.edges.is_empty()).then(|| format!("    descend(child_of({id}));")),
                );
            } else {
                lines.extend(
                    node.delegate
                        .map(|_| format!("    if (descend(delegate_of({id})) && is_ending()) break;")),
                );
                lines.push(format!("    if (!descend(child_of({id}))) cycle_is_over = true;"));
            }
            lines.extend(["}".to_owned(), "pop();".to_owned()]);
            lines.extend(node.finalize.map(call));
            lines.push(format!("return is_ending() ? none : follower_of({id});"));
            let _ = writeln!(self.text, "\ninline Behavior run_{id}() {{\n    {}\n}}", lines.join("\n    "));
        }
        self.switch("Behavior call", "return none;", |_, _, id| vec![format!("return run_{id}();")]);
    }
}
