//! From an expression that `compile` has rewritten, to a node.

use rhai::{ASTNode, Dynamic, Expr, FnCallExpr, ImmutableString, Position, Stmt};

use super::Function;
use super::tree::{Comparison, Node, Operator, Shape, Step};
use crate::compile::Workshop;
use crate::run::{Access, Action, Hook, Root, Variable};

/// Bounds the stack that a node takes, and how often `compile` looks at one expression.
pub const MOST_DEPTH: usize = 48;

/// What keeps code from being compiled.
pub struct Refusal {
    pub what: String,
    pub site: Position,
}

pub(super) type Lowered<T> = Result<T, Refusal>;

pub(super) fn refuse<T>(what: impl Into<String>, site: Position) -> Lowered<T> {
    Err(Refusal { what: what.into(), site })
}

pub struct Lowering<'a> {
    pub(super) module: &'a Workshop,
    /// The locals in sight, with their numbers. `None` where they are in Rhai's scope.
    pub(super) locals: Option<Vec<(ImmutableString, u32)>>,
    pub(super) local_count: u32,
    /// Whether it has met a variable of the state that is no constant.
    pub(super) varies: bool,
    depth: usize,
}

/// Whether an expression, as Rhai parsed it, is likely to have a compiled form.
pub fn looks_direct(expression: &Expr) -> bool {
    fn call<'a>(node: &ASTNode<'a>) -> Option<(&'a FnCallExpr, usize)> {
        match *node {
            ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _)) => Some((call, 0)),
            ASTNode::Expr(Expr::MethodCall(call, _)) => Some((call, 1)),
            _ => None,
        }
    }
    expression.walk(&mut Vec::new(), &mut |path| {
        let Some((node, above)) = path.split_last().filter(|_| path.len() <= MOST_DEPTH / 2) else {
            return false;
        };
        let Some((FnCallExpr { name, args, .. }, receivers)) = call(node) else {
            return match node {
                ASTNode::Stmt(statement) => matches!(statement, Stmt::If(..) | Stmt::Expr(_)),
                other => !matches!(other, ASTNode::Expr(Expr::DynamicConstant(..))),
            };
        };
        match name.as_str() {
            ".." | "..=" => above.last().and_then(call).is_some_and(|(outer, _)| outer.name == "contains"),
            "!" | "term" => true,
            _ if Comparison::named(name).is_some() || Operator::named(name).is_some() => true,
            _ => Function::named(name, args.len() + receivers).is_some(),
        }
    })
}

impl<'a> Lowering<'a> {
    /// For an expression within interpreted code.
    pub fn new(module: &'a Workshop) -> Lowering<'a> {
        Lowering { module, locals: None, local_count: 0, varies: false, depth: 0 }
    }

    pub(super) fn nested<T>(
        &mut self,
        site: Position,
        inner: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        if self.depth == MOST_DEPTH {
            return refuse("such deep nesting", site);
        }
        self.depth += 1;
        let lowered = inner(self);
        self.depth -= 1;
        lowered
    }

    pub fn node(&mut self, expression: &Expr) -> Lowered<Node> {
        let site = expression.position();
        self.nested(site, |this| {
            Ok(match expression {
                Expr::IntegerConstant(number, _) => Node::Int(*number),
                Expr::BoolConstant(truth, _) => Node::constant(*truth),
                Expr::FloatConstant(number, _) => Node::constant(**number),
                Expr::CharConstant(character, _) => Node::constant(*character),
                Expr::StringConstant(text, _) => Node::constant(text.clone()),
                Expr::Unit(_) => Node::constant(()),
                Expr::Variable(variable, ..) => this.local(&variable.1, site)?,
                Expr::ThisPtr(_) => this.this(site)?,
                Expr::And(operands, _) => Node::All(this.nodes(operands)?),
                Expr::Or(operands, _) => Node::Any(this.nodes(operands)?),
                Expr::Coalesce(operands, _) => Node::Coalesce(this.nodes(operands)?),
                Expr::Array(items, _) => this.array(items)?,
                Expr::Map(map, _) => {
                    let mut parts = Vec::new();
                    for (key, value) in &map.0 {
                        parts.extend([Node::constant(key.name.clone()), this.node(value)?]);
                    }
                    Node::Build(Shape::Map, parts.into())
                }
                Expr::InterpolatedString(parts, _) if !this.module.defines("to_string") => {
                    Node::Build(Shape::Text, this.nodes(parts)?)
                }
                Expr::FnCall(call, _) => this.call(call, site)?,
                Expr::Stmt(block) => this.block_value(block.statements(), site)?,
                Expr::Custom(custom, _) => this.hook(&Hook::of(custom), &custom.inputs, site)?,
                Expr::DynamicConstant(..) => return refuse("a function pointer", site),
                _ => return refuse("this expression", site),
            })
        })
    }

    fn nodes(&mut self, expressions: &[Expr]) -> Lowered<Box<[Node]>> {
        let mut nodes = Vec::with_capacity(expressions.len());
        for expression in expressions {
            nodes.push(self.node(expression)?);
        }
        Ok(nodes.into())
    }

    fn array(&mut self, items: &[Expr]) -> Lowered<Node> {
        let items = self.nodes(items)?;
        let literal = |item: &Node| match item {
            Node::Int(number) => Some(Dynamic::from_int(*number)),
            Node::Constant(literal) => Some(literal.0.clone()),
            _ => None,
        };
        let whole = items.iter().map(literal).collect::<Option<_>>().map(Dynamic::from_array);
        let whole = whole.filter(|whole| self.module.limits.measure(whole).is_ok());
        Ok(whole.map_or(Node::Build(Shape::Array, items), Node::constant))
    }

    fn block_value(&mut self, statements: &[Stmt], site: Position) -> Lowered<Node> {
        self.nested(site, |this| match statements {
            [] => Ok(Node::constant(())),
            [Stmt::Expr(expression)] => this.node(expression),
            [Stmt::If(flow, _)] => Ok(Node::If(Box::new([
                this.node(&flow.expr)?,
                this.block_value(flow.body.statements(), site)?,
                this.block_value(flow.branch.statements(), site)?,
            ]))),
            _ => refuse("a statement within an expression", statements[0].position()),
        })
    }

    fn hook(&mut self, hook: &Hook, operands: &[Expr], site: Position) -> Lowered<Node> {
        match hook {
            Hook::Read(variable) => self.variable(variable),
            Hook::Access(access) => self.access(access, operands),
            // What makes a value measures it.
            Hook::Measure(_) | Hook::Direct(_) => {
                self.depth -= 1;
                let inner = self.node(&operands[0]);
                self.depth += 1;
                inner
            }
            Hook::Term(_) => Ok(Node::Build(Shape::Term, self.nodes(operands)?)),
            Hook::OneOf(_) => refuse("`one_of`", site),
            Hook::Closure(_) => refuse("a closure", site),
            _ => refuse("this expression", site),
        }
    }

    fn variable(&mut self, variable: &Variable) -> Lowered<Node> {
        match variable.root {
            Root::Slot(slot) => {
                self.varies |= !self.module.is_constant(&variable.name);
                Ok(Node::Slot(slot))
            }
            Root::Local => self.local(&variable.name, variable.site),
            Root::This | Root::Temporary => self.this(variable.site),
        }
    }

    fn this(&self, site: Position) -> Lowered<Node> {
        if self.locals.is_none() { Ok(Node::This) } else { refuse("`this`", site) }
    }

    pub(super) fn local(&self, name: &ImmutableString, site: Position) -> Lowered<Node> {
        let Some(locals) = &self.locals else { return Ok(Node::Named(name.clone())) };
        match locals.iter().rfind(|local| local.0 == *name) {
            Some((_, number)) => Ok(Node::Local(*number)),
            None => refuse(format!("`{name}`"), site),
        }
    }

    /// Takes the indexes off the front of `operands`.
    pub(super) fn path(&mut self, access: &Access, operands: &mut &[Expr]) -> Lowered<Box<[Step]>> {
        if access.path.len() > MOST_DEPTH.min(self.module.limits.nesting) {
            return refuse("such a long chain", access.variable.site);
        }
        let mut path = Vec::with_capacity(access.path.len());
        for step in &access.path {
            path.push(match &step.field {
                _ if step.is_optional => return refuse("`?.` or `?[`", step.site),
                Some(name) => Step::Field(name.clone()),
                None => Step::Index(self.node(operands.split_off_first().expect("an index is an operand"))?),
            });
        }
        Ok(path.into())
    }

    fn access(&mut self, access: &Access, mut operands: &[Expr]) -> Lowered<Node> {
        let function = match &access.action {
            Action::Read => None,
            Action::Assign(assignment) => {
                return refuse("an assignment within an expression", assignment.site);
            }
            Action::Call(method) if method.is_optional => return refuse("`?.`", method.site),
            Action::Call(method) => Some(method),
        };
        let mut place = match access.variable.root {
            Root::Temporary => self.node(operands.split_off_first().expect("a temporary is an operand"))?,
            _ => self.variable(&access.variable)?,
        };
        let path = self.path(access, &mut operands)?;
        if !path.is_empty() {
            place = Node::Part(Box::new((place, path)));
        }
        let Some(method) = function else { return Ok(place) };
        let function = self.function(&method.name, operands.len() + 1, method.site)?;
        let arguments = std::iter::once(place).chain(self.nodes(operands)?);
        Ok(Node::Call(function, method.is_dotted, arguments.collect()))
    }

    fn function(&self, name: &str, arguments: usize, site: Position) -> Lowered<Function> {
        let function = Function::named(name, arguments).filter(|_| !self.module.defines(name));
        function.map_or_else(|| refuse(format!("`{name}`"), site), Ok)
    }

    fn call(&mut self, call: &FnCallExpr, site: Position) -> Lowered<Node> {
        match (call.name.as_str(), &call.args[..]) {
            ("!", [operand]) => return Ok(Node::Not(self.node(operand)?.into())),
            ("contains", [Expr::FnCall(range, _), item]) if range.name.starts_with("..") => {
                self.function("contains", 2, site)?;
                let parts = [self.node(item)?, self.node(&range.args[0])?, self.node(&range.args[1])?];
                return Ok(Node::Within(parts.into(), range.name == "..="));
            }
            (symbol, [a, b]) => {
                if let Some(comparison) = Comparison::named(symbol) {
                    return Ok(Node::Compare(comparison, [self.node(a)?, self.node(b)?].into()));
                } else if let Some(operator) = Operator::named(symbol) {
                    return Ok(Node::Arithmetic(operator, [self.node(a)?, self.node(b)?].into()));
                }
            }
            _ => {}
        }
        Ok(Node::Call(self.function(&call.name, call.args.len(), site)?, false, self.nodes(&call.args)?))
    }
}
