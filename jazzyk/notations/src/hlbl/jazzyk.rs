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
const SHORT_CHAIN: usize = 6;
const NAMES_A_LINE: usize = 6;

pub(super) fn write(hierarchy: &Hierarchy<'_>, out: &mut Translator<'_, '_>) {
    let limit = out.limits().nesting;
    let height = hierarchy.height(SHALLOW.min(limit));
    let mut writer = Writer { hierarchy, out, indent: 0, may_be_too_deep: height.is_none() };
    writer.state(limit);
    writer.fitting();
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

/// FNV-1a. Checkpoints hold it, so it is the same in every build.
fn digest(text: &str) -> u32 {
    text.bytes().fold(0x811C_9DC5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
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

    /// The state outlives edits of the hierarchy, and steps that an error has cut short.
    fn fitting(&mut self) {
        let names: Vec<_> = self.hierarchy.nodes.iter().map(|node| literal(node.name)).collect();
        let names =
            names.chunks(NAMES_A_LINE).map(|line| line.join(", ")).collect::<Vec<_>>().join(",\n        ");
        let edition = digest(&names);
        self.line("// At the start, and after an edit or an error, the state is fitted to these behaviours.");
        self.line("when ").query(&format!("edition != {edition} || moves > 0 || has_started"));
        self.line("    then ").update(&format!("fit({edition}, [{names}])")).text(",\n");
    }

    fn step(&mut self, height: usize) {
        // Each level may end, start and end again, and a few moves do neither.
        let most_moves = 3 * height + 4;
        let batches = std::iter::successors(Some(0), |from| Some(12 * from + 1));
        let batches: Vec<_> = batches.take_while(|&from| from < most_moves).collect();
        self.line("// A step makes moves until one of them acts, or can do nothing more. These three lines count them.");
        self.line("when each ").query(&format!("HlblFrom = one_of({batches:?})")).text(" then");
        self.line("when each ").query("HlblFrom == moves").text(" and ");
        self.query("HlblMove = one_of(HlblFrom..=12 * HlblFrom)").text(" then");
        self.line("when ").query("HlblMove == moves").text(" then ").block(|it| {
            it.endings();
            it.line("// Those that end are finalized, innermost first.");
            it.at_root().when(true).query("ending != \"\"").text(" then ").block(Self::finalization);
            it.followers();
            it.behaviors();
        });
        self.at_root().text(",").line("when ").query("moves > 0 || has_started").text(" then ");
        self.update("moves = 0; has_started = false").text("\n");
    }

    fn endings(&mut self) {
        let nodes = self.hierarchy.nodes.iter();
        let mut endings: Vec<_> = nodes.filter_map(|node| Some((node.name, node.ends_when?))).collect();
        if endings.is_empty() {
            return;
        }
        if endings.len() > SHORT_CHAIN {
            endings.sort_by_key(|(name, _)| &name.text);
        }
        self.line("// The outermost behaviour whose `endswhen` holds ends, with all inside it.");
        self.line("when each ").query("ending == \"\"").text(" and ").query("HlblName = one_of(active)");
        self.text(" then ").block(|it| it.search(&endings)).text(",\n");
    }

    /// No sieve can index guards on a Jazzyk variable, so a long list is halved by name.
    fn search(&mut self, endings: &[(&Name, &Condition)]) {
        if endings.len() > SHORT_CHAIN {
            let (before, after) = endings.split_at(endings.len() / 2);
            self.at_root().when(true).query(&format!("HlblName < {}", literal(after[0].0))).text(" then ");
            self.block(|it| it.search(before)).text(" else ").block(|it| it.search(after));
            return;
        }
        for (number, &(name, condition)) in endings.iter().enumerate() {
            self.at(name)
                .when(number == 0)
                .query(&format!("HlblName == {} && ending == \"\"", literal(name)));
            self.text(" and ").condition(condition);
            self.at(name).line("    then ").update(&format!("ending = {}", literal(name)));
        }
    }

    fn finalization(&mut self) {
        let mut is_first = true;
        for node in &self.hierarchy.nodes {
            let Some(action) = node.finalize else { continue };
            self.at(node.name).when(is_first).query(&format!("current == {}", literal(node.name)));
            self.text(" then { ").update("leave()").text(", ").action(action).text(" }");
            is_first = false;
        }
        self.at_root().line(if is_first { "" } else { "else " }).update("leave()");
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
            it.edge(true, Some("!has_begun"), &root, Entry { is_deeper: false, ..DESCEND });
            it.at_root().line("else exit");
        });
    }

    fn behavior(&mut self, node: &Node<'d>) {
        if let Some(delegate) = &node.delegate {
            let entry = Entry { before: "calling.push(active.len()); ", ..DESCEND };
            self.edge(true, Some("active.len() !in calling"), delegate, entry);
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
            Method::First => edges.for_each(|(number, edge)| self.edge(number == 0, None, edge, entry)),
            Method::Random => {
                self.line("").block(|it| {
                    edges.for_each(|(number, edge)| {
                        it.text(if number == 0 { "" } else { " ;" }).edge(true, None, edge, entry)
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
                        self.edge(
                            number == 0 && comparison == "<=",
                            Some(&format!("{turn} {comparison} {number}")),
                            edge,
                            Entry { before, ..entry },
                        );
                    }
                }
            }
        }
    }

    /// An arm of a chain.
    fn edge(&mut self, is_first: bool, own_guard: Option<&str>, edge: &Edge<'d>, entry: Entry<'_>) {
        let (guards, target) = (self.hierarchy.guards(edge), &self.hierarchy.nodes[edge.target]);
        self.at(edge.mention).when(is_first);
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
