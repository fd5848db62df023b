"""A formula or a file as Python code, and the way back from a place in that code to its bytes."""

from __future__ import annotations

import ast
import itertools
import re
import warnings
from types import CodeType

Message = dict[str, object]


class Mistake(Exception):
    """An error that has its cause and fix worded for the user."""

    def __init__(self, cause: str, fix: str | None = None, place: Message | None = None) -> None:
        super().__init__(cause)
        self.message = {"cause": cause, "fix": fix, **(place or {})}


class Text:
    def __init__(self, text: str, origin: int | None, path: str | None = None) -> None:
        self.origin = origin
        self.name = path or f"<formula {origin}>"
        self.is_file = path is not None
        self.text = text
        self.lines = [line.encode() for line in re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)]
        self.starts = [0, *itertools.accumulate(map(len, self.lines))]
        self.last = max(len(text.rstrip().encode()) - 1, 0)
        # What has been put before the text: whole lines, and bytes on its first line.
        self.added_lines = self.added_bytes = 0

    def parse(self) -> ast.Module:
        """The lines keep their indentation, which stripping would take from long strings too."""
        if self.is_file:
            return self.parse_as("", "")
        code = [line for line in self.text.split("\n") if line.strip() and line.lstrip()[0] != "#"]
        if not code:
            return ast.Module([], [])
        if not self.text.startswith(code[0]):
            return self.parse_as("if 1:\n" if code[0][0] in " \t" else "", "")
        # The first line is beside the bracket, so it has the indentation that suits the others: that of
        # one of them, or less than all where they are its block.
        indents = sorted({line[: len(line) - len(line.lstrip())] for line in code[1:]}, key=len)
        mistakes = []
        for indent in dict.fromkeys([*indents[:1], "", *indents[1:4]]):
            try:
                return self.parse_as("if 1:\n" if indent else "", indent, strips=True)
            except Mistake as mistake:
                mistakes.append(mistake)
        raise max(mistakes, key=lambda mistake: int(str(mistake.message.get("start", 0))))

    def parse_as(self, head: str, indent: str, strips: bool = False) -> ast.Module:
        text = self.text.lstrip(" \t") if strips else self.text
        self.added_lines = head.count("\n")
        self.added_bytes = len(indent) + len(text) - len(self.text)
        tree = self.compile(head + indent + text.rstrip(" \t") + "\n", ast.PyCF_ONLY_AST)
        assert isinstance(tree, ast.Module)
        if head:
            block = tree.body[0]
            assert isinstance(block, ast.If)
            if tree.body[1:] or block.orelse:
                place = self.node_place((block.orelse + tree.body[1:])[0])
                raise Mistake("IndentationError: this is indented less than the first line", None, place)
            tree.body = block.body
        return tree

    def code(self, tree: ast.Module) -> CodeType:
        code = self.compile(ast.fix_missing_locations(tree), 0)
        assert isinstance(code, CodeType)
        return code

    def compile(self, source: str | ast.Module, flags: int) -> object:
        try:
            # Python's warnings would name no place that the user knows.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return compile(source, self.name, "exec", flags, dont_inherit=True)
        except SyntaxError as error:
            line, column = error.lineno or 1, max((error.offset or 1) - 1, 0)
            if isinstance(source, str):
                # The parser counts characters, and the compiler bytes.
                column = len("".join(source.split("\n")[line - 1 : line])[:column].encode())
            cause = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
            place = self.place(line, column, line, column + 1)
            raise Mistake(f"{type(error).__name__}: {cause}", None, place) from None
        except (ValueError, MemoryError, RecursionError) as error:
            raise Mistake(f"Python cannot compile this: {error or 'it nests too deep'}") from None

    def offset(self, line: int, column: int) -> int:
        index = max(line - 1 - self.added_lines, 0)
        if index >= len(self.lines):
            return self.starts[-1]
        column -= self.added_bytes if index == 0 else 0
        return self.starts[index] + min(max(column, 0), len(self.lines[index]))

    def place(self, line: int, column: int, end_line: int, end_column: int) -> Message:
        start = min(self.offset(line, column), self.last)
        end = min(max(self.offset(end_line, end_column), start + 1), self.last + 1)
        return {"origin": self.origin, "start": start, "end": end}

    def node_place(self, node: ast.AST) -> Message:
        line, column = getattr(node, "lineno", 1), getattr(node, "col_offset", 0)
        return self.place(line, column, getattr(node, "end_lineno", 1), getattr(node, "end_col_offset", 0))

    def line_place(self, line: int) -> Message:
        index = min(max(line - 1 - self.added_lines, 0), len(self.lines) - 1)
        text, start = self.lines[index].rstrip(), self.starts[index]
        return {
            "origin": self.origin,
            "start": start + len(text) - len(text.lstrip()),
            "end": start + len(text),
        }
