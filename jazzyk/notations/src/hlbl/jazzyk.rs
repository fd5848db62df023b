//! Writes a hierarchy as Jazzyk. `cpp/explicit.cpp` is the same machine in C++.
//!
//! An mst has no loop, so a step runs its moves with `when each` over their numbers. It takes those in batches
//! of growing size, so that the usual step, which has one move, does not pay for the longest.

use jazzyk_syntax::Translator;

use super::hierarchy::{Edge, Hierarchy, Method, Node, Transition};
use super::tree::{Condition, Name};
use crate::rhai_string;

/// A hierarchy that may be deeper is treated as one with a loop.
const SHALLOW: usize = 32;

pub(super) fn write(hierarchy: &Hierarchy<'_>, out: &mut Translator<'_, '_>) {
    let limit = out.limits().nesting;
    let height = hierarchy.height(SHALLOW.min(limit));
    let mut writer = Writer { hierarchy, out, indent: 0, may_be_too_deep: height.is_none() };
    writer.state(limit);
    writer.step(height.unwrap_or(limit));
}

struct Writer<'a, 'd, 'm, 'e> {
    hierarchy: &'a Hierarchy<'d>,
    out: &'a mut Translator<'m, 'e>,
    indent: usize,
    may_be_too_deep: bool,
}

/// How an edge is taken.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// Rhai that runs first.
    before: &'a str,
    /// `start`, or `descend`, after which the step goes on.
    function: &'a str,
    is_deeper: bool,
}

const FOLLOW: Entry<'_> = Entry { before: "", function: "start", is_deeper: false };
const DESCEND: Entry<'_> = Entry { before: "", function: "descend", is_deeper: true };

fn literal(name: &Name) -> String {
    rhai_string(&name.text)
}

fn turn_key(node: &Node<'_>, is_deeper: bool) -> String {
    rhai_string(&format!("{} {}", if is_deeper { "in" } else { "after" }, node.name.text))
}

impl<'d> Writer<'_, 'd, '_, '_> {
    fn at(&mut self, name: &Name) -> &mut Self {
        self.out.at(&name.place);
        self
    }

    fn at_root(&mut self) -> &mut Self {
        self.at(self.hierarchy.nodes[0].name)
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.out.write(text);
        self
    }

    fn line(&mut self, text: &str) -> &mut Self {
        self.text(&format!("\n{}{text}", "    ".repeat(self.indent)))
    }

    fn block(&mut self, content: impl FnOnce(&mut Self)) -> &mut Self {
        self.text("{").indent += 1;
        content(self);
        self.indent -= 1;
        self.line("}")
    }

    fn action(&mut self, name: &Name) -> &mut Self {
        self.at(name).out.action(&name.text, &[]);
        self
    }

    /// Starts the arm of a chain.
    fn when(&mut self, is_first: bool) -> &mut Self {
        self.line(if is_first { "when " } else { "else when " })
    }

    fn query(&mut self, formula: &str) -> &mut Self {
        self.text(&format!("query hlbl [{{ {formula} }}]"))
    }

    fn update(&mut self, formula: &str) -> &mut Self {
        self.text(&format!("update hlbl [{{ {formula} }}]"))
    }

    fn state(&mut self, limit: usize) {
        self.at_root().line("declare module hlbl as rhai").line("notify hlbl on initialize [{\n");
        let transitions =
            self.hierarchy.nodes.iter().flat_map(|it| [(it, &it.children, true), (it, &it.following, false)]);
        let turns: Vec<_> = (transitions.filter(|(_, transition, _)| transition.method == Method::Alternate))
            .map(|(node, _, is_deeper)| format!("{}: 0", turn_key(node, is_deeper)))
            .collect();
        if !turns.is_empty() {
            self.text(&format!("    let turns = #{{ {} }};\n", turns.join(", ")));
        }
        if self.may_be_too_deep {
            self.text(&format!(
                "    const DEEPEST = {limit};\n    const TOO_DEEP = \"behaviours are nested more than {limit} deep: \
                 look for a loop of `children` that never ends, or raise the limit with --max-nesting N\";\n"
            ));
        }
        self.text(include_str!("state.rhai")).text("}]\n");
    }

    fn step(&mut self, height: usize) {
        // Each level may end and start once, and a few moves do neither.
        let most_moves = 2 * height + 4;
        let batches = std::iter::successors(Some(0), |from| Some(12 * from + 1));
        let batches: Vec<_> = batches.take_while(|&from| from < most_moves).collect();
        self.line("// A step makes moves until one of them acts, or can do nothing more.");
        self.line("when each ").query(&format!("HlblFrom = one_of({batches:?})")).text(" then");
        self.line("when each ").query("HlblMove = one_of(batch(HlblFrom))").text(" then");
        self.line("when ").query("HlblMove == moves").text(" then ").block(|it| {
            it.endings();
            it.line("// Those that end are finalized, innermost first.");
            it.at_root().when(true).query("ending != \"\"").text(" then ").block(Self::finalizations);
            it.followers();
            it.behaviors();
        });
        self.at_root().text(",").line("when ").query("moves > 0 || has_started").text(" then ");
        self.update("moves = 0; has_started = false").text("\n");
    }

    fn endings(&mut self) {
        let nodes = self.hierarchy.nodes.iter();
        let endings: Vec<_> = nodes.filter_map(|node| Some((node.name, node.ends_when?))).collect();
        if endings.is_empty() {
            return;
        }
        self.line("// The outermost behaviour whose `endswhen` holds ends, with all inside it.");
        self.line("when each ").query("HlblName = one_of(active)").text(" then ").block(|it| {
            for (number, &(name, condition)) in endings.iter().enumerate() {
                it.at(name)
                    .when(number == 0)
                    .query(&format!("HlblName == {} && ending == \"\"", literal(name)));
                it.text(" and ").condition(condition);
                it.at(name).line("    then ").update(&format!("ending = {}", literal(name)));
            }
        });
        self.text(",\n");
    }

    fn finalizations(&mut self) {
        let leaving = "let count = leaving(); let inner = one_of(0..count); \
                       HlblName = active[-1 - inner]; HlblLeft = count - 1 - inner";
        self.line("when each ").query(leaving).text(" then ").block(|it| {
            it.line("").update("leave(HlblLeft == 0)");
            let nodes = it.hierarchy.nodes.iter();
            for (number, (name, action)) in
                nodes.filter_map(|node| Some((node.name, node.finalize?))).enumerate()
            {
                it.text(if number == 0 { "," } else { "" }).at(action).when(number == 0);
                it.query(&format!("HlblName == {}", literal(name))).text(" then ").action(action);
            }
        });
    }

    fn followers(&mut self) {
        self.text("\n").line("// After a behaviour comes one that follows it, or else its parent.");
        for node in self.hierarchy.nodes.iter().filter(|node| !node.following.edges.is_empty()) {
            self.at(node.name).when(false).query(&format!("ended == {}", literal(node.name))).text(" then ");
            self.block(|it| {
                it.line("").update("go_on()").text(",").transition(node, &node.following, FOLLOW)
            });
        }
        self.at_root().when(false).query("ended != \"\"").text(" then ").update("go_on()");
    }

    fn behaviors(&mut self) {
        self.text("\n").line("// Otherwise the innermost behaviour acts, and starts a child.");
        for node in &self.hierarchy.nodes {
            self.at(node.name)
                .when(false)
                .query(&format!("current == {}", literal(node.name)))
                .text(" then ");
            self.block(|it| it.behavior(node));
        }
        let root = self.hierarchy.root();
        self.at_root().text("\n").line("// The run starts and ends with the root.");
        self.when(false).query("current == \"\"").text(" then ").block(|it| {
            it.when(true).edge(Some("!has_begun"), &root, Entry { is_deeper: false, ..DESCEND });
            it.at_root().line("else exit");
        });
        self.line("// An edit in mid-run has removed the innermost behaviour.");
        self.line("else ").update("drop_current(); has_begun = current != \"\"");
    }

    fn behavior(&mut self, node: &Node<'d>) {
        if let Some(delegate) = &node.delegate {
            let entry = Entry { before: "calling.push(active.len()); ", ..DESCEND };
            self.when(true).edge(Some("active.len() !in calling"), delegate, entry);
            self.line("else ").block(|it| {
                it.when(true)
                    .query("active.len() in calling")
                    .text(" then ")
                    .update("calling.pop()")
                    .text(",");
                it.transition(node, &node.children, DESCEND);
            });
        } else if let Some(action) = node.action {
            self.line("").action(action).text(if node.children.edges.is_empty() { "" } else { "," });
            self.transition(node, &node.children, Entry { function: "start", ..DESCEND });
        } else {
            self.transition(node, &node.children, DESCEND);
        }
    }

    fn transition(&mut self, node: &Node<'d>, transition: &Transition<'d>, entry: Entry<'_>) {
        let edges = transition.edges.iter().enumerate();
        match transition.method {
            Method::First => edges.for_each(|(number, edge)| self.when(number == 0).edge(None, edge, entry)),
            Method::Random => {
                self.line("").block(|it| {
                    edges.for_each(|(number, edge)| {
                        it.text(if number == 0 { "" } else { " ;" }).when(true).edge(None, edge, entry)
                    });
                });
            }
            Method::Alternate => {
                let (turn, count) =
                    (format!("turns[{}]", turn_key(node, entry.is_deeper)), transition.edges.len());
                // From the one whose turn it is to the last, and then from the first.
                for comparison in ["<=", ">"] {
                    for (number, edge) in edges.clone() {
                        let before = &format!("{turn} = {}; ", (number + 1) % count);
                        self.when(number == 0 && comparison == "<=");
                        self.edge(
                            Some(&format!("{turn} {comparison} {number}")),
                            edge,
                            Entry { before, ..entry },
                        );
                    }
                }
            }
        }
    }

    /// All of an arm but its `when`.
    fn edge(&mut self, own_guard: Option<&str>, edge: &Edge<'d>, entry: Entry<'_>) {
        let (guards, target) = (self.hierarchy.guards(edge), &self.hierarchy.nodes[edge.target]);
        self.at(edge.mention);
        match own_guard {
            Some(formula) => self.query(formula),
            None => self.text(if guards.is_empty() { "true" } else { "" }),
        };
        for (number, guard) in guards.iter().enumerate() {
            self.text(if number > 0 || own_guard.is_some() { " and " } else { "" }).condition(guard);
        }
        let check = match entry.is_deeper && self.may_be_too_deep {
            true => "if active.len() >= DEEPEST { throw TOO_DEEP } ",
            false => "",
        };
        let formula = format!("{check}{}{}({})", entry.before, entry.function, literal(target.name));
        self.at(edge.mention).text(" then ");
        match target.initialize {
            Some(action) => self.text("{ ").update(&formula).text(", ").action(action).text(" }"),
            None => self.update(&formula),
        };
    }

    fn condition(&mut self, condition: &Condition) {
        match condition {
            Condition::Constant(truth) => _ = self.text(&truth.to_string()),
            Condition::Name(name) => _ = self.at(name).out.truth(&name.text, &[]),
            Condition::Not(inner) => match &**inner {
                Condition::Name(name) => _ = self.at(name).text("not ").out.condition(&name.text, &[]),
                inner => self.text("not ").condition(inner),
            },
            Condition::All(parts) => self.joined(parts, " and "),
            Condition::Any(parts) => self.joined(parts, " or "),
        }
    }

    fn joined(&mut self, parts: &[Condition], separator: &str) {
        for (number, part) in parts.iter().enumerate() {
            self.text(if number == 0 { "(" } else { separator }).condition(part);
        }
        self.text(")");
    }
}
