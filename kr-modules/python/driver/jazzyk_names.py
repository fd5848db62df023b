"""What a tree does with the names of its top level."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
CHANCE_AND_TIME = {"random", "secrets", "time", "uuid"}
# What reads chance or time when it is taken from anything imported.
UNSTEADY_MEMBERS = {"now", "today", "utcnow", "random", "urandom"}

READ, ASSIGN, DEFINE = "read", "assign", "define"


class Mention:
    def __init__(self, name: str, use: str, node: ast.AST, is_inner: bool = False) -> None:
        self.name, self.use, self.node = name, use, node
        # In a function, which may run at any later time.
        self.is_inner = is_inner


class Names:
    """The mentions of one scope's names, in the order in which they run."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.mentions: list[Mention] = []
        # Those under a `global` statement, here or further in.
        self.globals: list[Mention] = []
        self.declared_global: set[str] = set()
        self.declared_nonlocal: set[str] = set()
        self.visit_all(nodes)

    def written(self) -> set[str]:
        return {mention.name for mention in self.mentions if mention.use != READ}

    def visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in nodes:
            if node is not None:
                self.visit(node)

    def add(self, name: str, use: str, node: ast.AST) -> None:
        self.mentions.append(Mention(name, use, node))

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            self.add(node.id, READ if isinstance(node.ctx, ast.Load) else ASSIGN, node)
        elif isinstance(node, ast.Assign):
            self.visit_all([node.value, *node.targets])
        elif isinstance(node, ast.AnnAssign):
            self.visit_all([node.annotation, node.value, node.target])
        elif isinstance(node, (ast.AugAssign, ast.NamedExpr)):
            if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
                self.add(node.target.id, READ, node.target)
            self.visit_all([node.value, node.target])
        elif isinstance(node, ast.For):
            self.visit_all([node.iter, node.target, *node.body, *node.orelse])
        elif isinstance(node, ast.IfExp):
            self.visit_all([node.test, node.body, node.orelse])
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                self.add(imported_name(alias), DEFINE, node)
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            (self.declared_global if isinstance(node, ast.Global) else self.declared_nonlocal).update(
                node.names
            )
        elif isinstance(node, (*FUNCTIONS, ast.Lambda, ast.ClassDef)):
            self.visit_definition(node)
        elif isinstance(node, COMPREHENSIONS):
            self.visit_comprehension(node)
        else:
            # `except … as`, the captures of `match` and type parameters have a plain string for a name.
            for name in (getattr(node, "name", None), getattr(node, "rest", None)):
                if isinstance(name, str):
                    self.add(name, ASSIGN, node)
            self.visit_all(ast.iter_child_nodes(node))

    def visit_definition(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef
    ) -> None:
        own = {parameter.name for parameter in getattr(node, "type_params", [])}
        head: list[ast.AST] = [*getattr(node, "decorator_list", [])]
        head += [*node.bases, *node.keywords] if isinstance(node, ast.ClassDef) else [node.args]
        if isinstance(node, FUNCTIONS) and node.returns:
            head.append(node.returns)
        self.mentions += [mention for mention in Names(head).mentions if mention.name not in own]
        if not isinstance(node, ast.Lambda):
            self.add(node.name, DEFINE, node)
        inner = Names([node.body] if isinstance(node, ast.Lambda) else node.body)
        is_class = isinstance(node, ast.ClassDef)
        if not isinstance(node, ast.ClassDef):
            own |= {it.arg for it in ast.iter_child_nodes(node.args) if isinstance(it, ast.arg)}
        written = inner.written() - inner.declared_nonlocal
        self.globals += inner.globals
        for mention in inner.mentions:
            if mention.name in inner.declared_global:
                self.globals.append(mention)
            # A method does not see the names of its class.
            elif mention.name not in own and (mention.name not in written or is_class and mention.is_inner):
                mention.is_inner |= not is_class
                self.mentions.append(mention)

    def visit_comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        self.visit(node.generators[0].iter)
        targets: list[ast.AST] = [generator.target for generator in node.generators]
        rest: list[ast.AST] = [generator.iter for generator in node.generators[1:]]
        rest += [test for generator in node.generators for test in generator.ifs]
        rest += [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        own = Names(targets).written()
        self.mentions += [mention for mention in Names(targets + rest).mentions if mention.name not in own]


def imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.split(".")[0]


def words(tree: ast.AST) -> Iterator[str]:
    """Each name, each `.attribute`, and each `name.attribute` with the name that its chain starts from."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.Attribute):
            yield f".{node.attr}"
            root = node.value
            while node.attr in UNSTEADY_MEMBERS and isinstance(root, ast.Attribute):
                root = root.value
            if isinstance(root, ast.Name):
                yield f"{root.id}.{node.attr}"


class Volatility:
    """Which names lead to chance or time, through the functions that the script defines."""

    def __init__(self) -> None:
        self.unsteady: set[str] = set()
        self.unspread: list[str] = []
        self.users: dict[str, set[str]] = {}

    def learn(self, tree: ast.AST) -> None:
        for node in ast.walk(tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                for alias in node.names:
                    self.learn_import(getattr(node, "module", None), alias)
            elif isinstance(node, ast.ClassDef):
                for method in node.body:
                    if isinstance(method, FUNCTIONS):
                        self.link(node.name if method.name.startswith("__") else f".{method.name}", method)
            elif isinstance(node, FUNCTIONS):
                self.link(node.name, node)
            elif isinstance(node, ast.Assign) and isinstance(
                node.value, (ast.Lambda, ast.Attribute, ast.Name)
            ):
                for name in Names(node.targets).written():
                    self.link(name, node.value)

    def learn_import(self, module: str | None, alias: ast.alias) -> None:
        name, path = imported_name(alias), f"{module or ''}.{alias.name}".strip(".").split(".")
        if name == "*":
            if path[0] in CHANCE_AND_TIME:
                self.unspread += [member for member in dir(__import__(path[0])) if member[0] != "_"]
        elif path[0] in CHANCE_AND_TIME or (module or alias.asname) and UNSTEADY_MEMBERS & set(path):
            self.unspread.append(name)
        else:
            self.unspread += [f"{name}.{member}" for member in UNSTEADY_MEMBERS]

    def link(self, name: str, definition: ast.AST) -> None:
        for word in words(definition):
            self.users.setdefault(word, set()).add(name)
            if word in self.unsteady:
                self.unspread.append(name)

    def is_volatile(self, tree: ast.AST) -> bool:
        while self.unspread:
            word = self.unspread.pop()
            if word not in self.unsteady:
                self.unsteady.add(word)
                self.unspread += self.users.get(word, ())
        return not self.unsteady.isdisjoint(words(tree))
