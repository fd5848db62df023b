"""Checks formulas and finds their variables. It runs none of the user's code."""

from __future__ import annotations

import ast
import builtins
from types import CodeType

from jazzyk_names import ASSIGN, READ, Mention, Names, Volatility
from jazzyk_rewrite import query_function, update_function
from jazzyk_texts import Message, Mistake, Text


def compiled(
    text: Text, tree: ast.Module, is_query: bool, inputs: list[str], outputs: list[str], chooses: bool
) -> CodeType:
    """The code of a function, or of a module for an update that has no inputs."""
    if is_query:
        return query_function(text, tree, inputs, outputs, chooses)
    return update_function(text, tree, inputs) if inputs else text.code(tree)


class Checker:
    def __init__(self) -> None:
        # The script's own wherever they stand.
        self.declared: set[str] = set()
        # The script's own, unless a query binds them: Python cannot tell these from a slip.
        self.assigned = {*dir(builtins), "Term"}
        self.volatility = Volatility()
        # Some names cannot be known, so none is reported as unbound.
        self.is_partial = False

    def survey(self, text: Text, role: str, listed: list[str] | None, is_late: bool = False) -> None:
        try:
            tree = text.parse()
            names = Names(tree.body)
            self.volatility.learn(tree)
        except (Mistake, RecursionError):
            # A run goes on after an error in a late formula, so the checks must too.
            self.is_partial |= role != "query" and not is_late
            return
        self.is_partial |= "*" in names.written()
        self.declared.update(mention.name for mention in names.globals if mention.use != READ)
        for mention in names.mentions:
            if mention.use != READ and role != "query" and mention.name not in (listed or ()):
                is_plain = mention.use == ASSIGN and role == "update"
                (self.assigned if is_plain else self.declared).add(mention.name)

    def prepare(self, text: Text, role: str, variables: dict[str, str], has_list: bool) -> Message:
        tree = text.parse()
        # As a module first, which refuses `return` and `yield`.
        text.code(tree)
        names, is_query = Names(tree.body), role == "query"
        defined = {mention.name for mention in names.mentions if mention.use not in (READ, ASSIGN)}
        assigned = names.written() - names.declared_global
        inputs: dict[str, Message] = {}
        outputs: dict[str, Message] = {}
        warnings: dict[str, Message] = {}
        written: set[str] = set()
        for mention in names.mentions:
            name, status = mention.name, variables.get(mention.name)
            if not has_list and (name in self.declared or name in defined or name in names.declared_global):
                if status == "bound":
                    cause = (
                        f"the script declares `{name}`, which hides the variable `{name}` that is bound here"
                    )
                    warnings.setdefault(
                        name, Mistake(cause, "rename one of them", text.node_place(mention.node)).message
                    )
                if status and is_query and mention.use == ASSIGN and name in assigned and name not in defined:
                    cause = f"a query cannot bind `{name}`, which the script declares"
                    raise Mistake(cause, "give the variable another name", text.node_place(mention.node))
                status = None
            if status is None:
                if is_query and name in assigned and name not in written:
                    self.refuse_change(text, mention)
            elif mention.use != READ:
                if status == "bound":
                    cause = f"`{name}` is already bound, and cannot be assigned to"
                    fix = f"compare with `{name} == …`, or assign to another name"
                    raise Mistake(cause, fix, text.node_place(mention.node))
                if is_query:
                    outputs.setdefault(name, {"name": name, **text.node_place(mention.node)})
            elif status == "bound" or self.is_unbound(mention, name in assigned, written, is_query, has_list):
                inputs.setdefault(name, {"name": name, **text.node_place(mention.node)})
            if mention.use != READ:
                written.add(name)

        is_volatile = is_query and self.volatility.is_volatile(tree)
        is_ours = not any("one_of" in own for own in (self.declared, self.assigned, assigned))
        chooses = is_query and is_ours and any(mention.name == "one_of" for mention in names.mentions)
        if inputs.keys().isdisjoint(outputs):
            compiled(text, tree, is_query, list(inputs), list(outputs), chooses)
        return {
            "inputs": list(inputs.values()),
            "outputs": list(outputs.values()),
            "warning": list(warnings.values()),
            "volatile": is_volatile,
            "handle": [text.text, text.origin, list(inputs), list(outputs.values()), chooses, is_volatile],
        }

    def is_unbound(
        self, read: Mention, is_assigned: bool, written: set[str], is_query: bool, has_list: bool
    ) -> bool:
        if is_query and is_assigned:
            return read.name not in written and not read.is_inner
        return has_list or not (read.name in self.assigned or self.is_partial)

    def refuse_change(self, text: Text, mention: Mention) -> None:
        """What a query assigns is its own, so reading it first means to change the state."""
        name = mention.name
        if mention.use == READ and not mention.is_inner and (name in self.declared or name in self.assigned):
            cause = f"a query may not change the state, but this one would change `{name}`"
            raise Mistake(
                cause, "change it in an update, or assign to another name", text.node_place(mention.node)
            )
