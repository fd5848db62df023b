"""Makes a function of a formula. Its parameters are the bound variables, so closures keep them and the state
does not. The names that start with a dot are ours: no script can spell them."""

from __future__ import annotations

import ast
from types import CodeType

from jazzyk_names import COMPREHENSIONS, FUNCTIONS, Names
from jazzyk_texts import Mistake, Text

# What a query's function takes before its inputs.
SERVICES = [".answer", ".choices", ".Dead", ".unset"]


def template(source: str, where: ast.AST) -> list[ast.stmt]:
    """Parses `source`, in which a name that starts with `_` gets a dot in its place."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        ast.copy_location(node, where)
        if isinstance(node, ast.Name) and node.id.startswith("_"):
            node.id = "." + node.id[1:]
    return tree.body


def names_as(names: list[str], context: ast.expr_context) -> ast.Tuple:
    return ast.Tuple([ast.Name(name, context) for name in names], context)


def function(text: Text, parameters: list[str], body: list[ast.stmt]) -> CodeType:
    module = ast.parse("def formula(): pass")
    definition = module.body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.args.args = [ast.arg(name) for name in parameters]
    definition.body += body
    return next(code for code in text.code(module).co_consts if isinstance(code, CodeType))


def update_function(text: Text, tree: ast.Module, inputs: list[str]) -> CodeType:
    kept = sorted(Names(tree.body).written() - set(inputs))
    for statement in top_level(tree):
        # Python refuses to annotate a global, unless it stands in parentheses.
        if isinstance(statement, ast.AnnAssign):
            statement.simple = 0
    return function(text, inputs, [ast.Global(kept), *tree.body] if kept else tree.body)


def top_level(node: ast.AST) -> list[ast.AST]:
    """The nodes below `node` that are in its scope."""
    found = list(ast.iter_child_nodes(node))
    for child in found:
        if not isinstance(child, (*FUNCTIONS, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)):
            found += ast.iter_child_nodes(child)
    return found


def query_function(
    text: Text, tree: ast.Module, inputs: list[str], outputs: list[str], chooses: bool
) -> CodeType:
    """Calls `.answer(value, outputs)` at each end that it reaches. `chooses`: `one_of` is ours."""
    if not tree.body:
        return function(text, SERVICES + inputs, [])
    first, last = tree.body[0], tree.body[-1]
    names = Names(tree.body)
    # A choice saves and restores these, so each must have a value.
    variables = sorted(names.written() - names.declared_global - {"*"}) if chooses else outputs
    unset = [ast.Assign([ast.Name(name, ast.Store())], ast.Name(".unset", ast.Load())) for name in variables]
    body: list[ast.stmt] = [*unset, *template("_value = None", first)]
    keep_value(tree.body, outputs)
    innermost = body
    for number, statement in enumerate(tree.body):
        if not chooses or not defer_choices(text, statement, number):
            innermost.append(statement)
            continue
        # The statement and all that follows run once for each way through its choices.
        save, loop = template(
            f"_saved{number} = 0\n"
            f"for _one_of{number} in _choices():\n"
            f"    (x,) = _saved{number}\n"
            "    try: pass\n"
            "    except _Dead: continue",
            statement,
        )
        assert isinstance(save, ast.Assign) and isinstance(loop, ast.For)
        restore, attempt = loop.body
        assert isinstance(restore, ast.Assign) and isinstance(attempt, ast.Try)
        save.value = names_as([*variables, ".value"], ast.Load())
        restore.targets = [names_as([*variables, ".value"], ast.Store())]
        attempt.body = [statement]
        innermost += [save, loop]
        innermost = loop.body
    (answer,) = template("if _answer(_value, ()): return", last)
    assert isinstance(answer, ast.If) and isinstance(answer.test, ast.Call)
    answer.test.args[1] = names_as(outputs, ast.Load())
    innermost.append(answer)
    return function(text, SERVICES + inputs, body)


def binds(node: ast.AST, outputs: list[str]) -> bool:
    if isinstance(node, (ast.AnnAssign, ast.AugAssign, ast.NamedExpr)):
        return not Names([node.target]).written().isdisjoint(outputs)
    return isinstance(node, ast.Assign) and not Names(node.targets).written().isdisjoint(outputs)


def keep_value(block: list[ast.stmt], outputs: list[str]) -> None:
    """Makes each statement that `block` can end in leave the query's value in `.value`."""
    if not block:
        return
    last = block[-1]
    (keep,) = template("_value = True", last)
    assert isinstance(keep, ast.Assign)
    if binds(last.value if isinstance(last, ast.Expr) else last, outputs):
        block.append(keep)
    elif isinstance(last, ast.Expr):
        keep.value = last.value
        block[-1] = keep
    elif isinstance(last, ast.Try):
        for branch in [last.orelse or last.body, *[handler.body for handler in last.handlers]]:
            keep_value(branch, outputs)
    elif isinstance(last, (ast.If, ast.With)):
        keep_value(last.body, outputs)
        keep_value(getattr(last, "orelse", []), outputs)
    else:
        for case in getattr(last, "cases", []):
            keep_value(case.body, outputs)


def defer_choices(text: Text, statement: ast.stmt, number: int) -> bool:
    """Turns each `one_of(items)` into `.one_ofN(lambda: items)`, so that a rerun does not make them anew."""

    def choices(nodes: list[ast.AST]) -> list[ast.Call]:
        calls = (node for node in nodes if isinstance(node, ast.Call))
        return [call for call in calls if isinstance(call.func, ast.Name) and call.func.id == "one_of"]

    allowed = choices(top_level(ast.Module([statement], [])))
    for call in choices(list(ast.walk(statement))):
        if call not in allowed:
            cause = "`one_of` cannot stand in a function or a comprehension"
            raise Mistake(cause, "call it in the query itself", text.node_place(call))
        if len(call.args) != 1 or call.keywords or isinstance(call.args[0], ast.Starred):
            raise Mistake("`one_of` takes one argument", "write `one_of([a, b])`", text.node_place(call))
    for call in reversed(allowed):
        (items,) = call.args
        call.func = ast.copy_location(ast.Name(f".one_of{number}", ast.Load()), call.func)
        # What assigns or chooses must run each time.
        if any(isinstance(node, ast.NamedExpr) or node in allowed for node in ast.walk(items)):
            call.keywords = [ast.keyword("is_deferred", ast.Constant(False))]
        else:
            call.args = [
                ast.copy_location(ast.Lambda(ast.arguments([], [], None, [], [], None, []), items), items)
            ]
    return bool(allowed)
