"""Answers the host's calls, and runs formulas."""

from __future__ import annotations

import itertools
import json
import os
import random
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, ModuleType, TracebackType

from jazzyk_check import Checker, compiled
from jazzyk_show import lines
from jazzyk_texts import Message, Mistake, Text
from jazzyk_values import Stuck, Term, arrive, leave, term

# Importing `typing` would add a tenth to the time that it takes to start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    Call = dict[str, Any]


class Unset:
    def __repr__(self) -> str:
        return "a variable that has no value yet"


UNSET = Unset()


class Dead(BaseException):
    """A choice among no items."""


def choices() -> Iterator[Callable[..., object]]:
    """Gives a `one_of` for each way through a statement. It repeats the choices of the way before, but for
    the last that has another item."""
    made: list[tuple[Iterator[object], object]] = []
    position = 0

    def one_of(items: Any, is_deferred: bool = True) -> object:
        nonlocal position
        if position == len(made):
            rest = iter(items() if is_deferred else items)
            item = next(rest, UNSET)
            if item is UNSET:
                raise Dead
            made.append((rest, item))
        position += 1
        return made[position - 1][1]

    while True:
        yield one_of
        position = 0
        while made:
            rest, _ = made.pop()
            item = next(rest, UNSET)
            if item is not UNSET:
                made.append((rest, item))
                break
        else:
            return


def misplaced_one_of(*_: object) -> None:
    raise Mistake(
        "`one_of` works only in a query itself", "return the items, and write `X = one_of(…)` there"
    )


def is_true(value: object) -> bool:
    if type(value).__module__ == "numpy":
        value = leave(value)
    return not (value is None or isinstance(value, (int, float)) and value == 0)


class Formula:
    def __init__(self, handle: list[Any], is_query: bool, state: dict[str, object]) -> None:
        source, origin, self.inputs, self.outputs, chooses, self.is_volatile = handle
        self.text = Text(source, origin)
        names = [output["name"] for output in self.outputs]
        code = compiled(self.text, self.text.parse(), is_query, self.inputs, names, chooses)
        self.run: Callable[..., object] = (
            FunctionType(code, state) if is_query or self.inputs else lambda: exec(code, state)
        )

    def answer(self, values: tuple[object, ...]) -> list[object]:
        answer = []
        for output, value in zip(self.outputs, values):
            if value is UNSET:
                name = output["name"]
                fix = f"assign `{name}` on every path, or let the other paths end in `False`"
                raise Mistake(f"the query is true, but it skipped its assignment to `{name}`", fix, output)
            try:
                answer.append(leave(value))
            except Stuck as stuck:
                cause = f"`{output['name']}` cannot leave the script, because it holds {stuck.what}"
                raise Mistake(cause, stuck.fix, output) from None
        return answer


class Script:
    """Each method that takes a call is named after it."""

    def __init__(self) -> None:
        self.checker = Checker()
        self.module = ModuleType("agent")
        self.file: Text | None = None
        self.texts: dict[str, Text] = {}
        self.formulas: dict[int, Formula] = {}
        self.folders: list[str] = []
        self.most_answers = 0

    def configure(self, call: Call) -> Message:
        # Reading a value takes two frames for each level.
        sys.setrecursionlimit(1000 + 3 * min(call["max_nesting"], 3000))
        # More could not fit into a reply.
        self.most_answers = call["settings"]["max_line"] // 4
        self.folders = [call["directory"]]
        file = call["files"].get("file")
        if file:
            self.file = self.texts[file["path"]] = Text(file["text"], file["origin"], file["path"])
            self.file.code(self.file.parse())
            self.checker.survey(self.file, "initialize", None)
            self.folders.insert(0, os.path.dirname(file["path"]))
        return {}

    def survey(self, call: Call) -> Message:
        for formula in call["formulas"]:
            text = Text(formula["formula"], None)
            self.checker.survey(text, formula["role"], formula["listed"], formula["late"])
        return {}

    def prepare(self, call: Call) -> Message:
        text = Text(call["formula"], call["origin"])
        return self.checker.prepare(text, call["role"], call["variables"], call["listed"] is not None)

    def initialize(self, call: Call) -> Message:
        sys.path[:0] = self.folders
        sys.modules["agent"] = self.module
        vars(self.module).update(term=term, one_of=misplaced_one_of, Term=Term, __builtins__=__builtins__)
        random.seed(call["chance"])
        if self.file:
            self.module.__file__ = self.file.name
            exec(self.file.code(self.file.parse()), vars(self.module))
        return {}

    def formula(self, call: Call) -> tuple[Formula, list[object]]:
        formula = self.formulas.get(call["id"])
        if formula is None:
            formula = Formula(call["handle"], call["call"] == "query", vars(self.module))
            self.formulas[call["id"]], self.texts[formula.text.name] = formula, formula.text
        return formula, [arrive(value) for value in call["inputs"].values()]

    def update(self, call: Call) -> Message:
        formula, inputs = self.formula(call)
        formula.run(*inputs)
        return {}

    def query(self, call: Call) -> Message:
        formula, inputs = self.formula(call)
        answers: list[object] = []

        def answer(value: object, outputs: tuple[object, ...]) -> bool:
            if value is not True and not is_true(value):
                return False
            answers.append(formula.answer(outputs))
            if len(answers) > self.most_answers:
                cause = f"this query has more than the {self.most_answers} answers that fit into a reply"
                raise Mistake(cause, "narrow it, or raise the setting `max_line`", {"origin": None})
            return not outputs

        if not formula.is_volatile:
            formula.run(answer, choices, Dead, UNSET, *inputs)
            return {"answers": answers}
        # Chance in a query is fixed for the step, and leaves that of the updates alone.
        before = random.getstate()
        random.seed(call["chance"])
        try:
            formula.run(answer, choices, Dead, UNSET, *inputs)
        finally:
            random.setstate(before)
        return {"answers": answers}

    def inspect(self, _: Call) -> Message:
        state = {name: value for name, value in vars(self.module).items() if value is not misplaced_one_of}
        return {"lines": lines(state, self.most_answers)}

    def explain(self, error: BaseException) -> Message:
        """Places the error at the innermost frame that is the agent's."""
        place: Message = {}
        elsewhere = ""
        frame = error.__traceback__
        while frame:
            file = frame.tb_frame.f_code.co_filename
            if file in self.texts:
                place, elsewhere = place_of(frame, self.texts[file]), ""
            elif not file.startswith("<") and file.startswith(tuple(self.folders)):
                elsewhere = f" (in {os.path.basename(file)}, line {frame.tb_lineno})"
            frame = frame.tb_next
        if isinstance(error, Mistake):
            return error.message if "origin" in error.message else {**error.message, **place}
        if isinstance(error, SystemExit):
            return {"cause": "the script tried to exit", "fix": "end the run with Jazzyk's `exit`", **place}
        try:
            cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        except Exception:
            cause = type(error).__name__
        return {"cause": (cause + elsewhere).encode(errors="replace").decode(), **place}


def place_of(frame: TracebackType, text: Text) -> Message:
    # Before 3.11 Python knows only the line.
    positions: Iterable[Any] = getattr(frame.tb_frame.f_code, "co_positions", list)()
    position = next(itertools.islice(positions, frame.tb_lasti // 2, None), None)
    if position is None or None in position:
        return text.line_place(frame.tb_lineno or 1)
    line, end_line, column, end_column = position
    return text.place(line, column, end_line, end_column)


def serve(calls: BinaryIO) -> None:
    script, descriptor, is_running = Script(), calls.fileno(), False
    process = os.getpid()
    decode, encode = (
        json.JSONDecoder().raw_decode,
        json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode,
    )

    def interrupt(*_: object) -> None:
        nonlocal is_running
        if is_running:
            is_running = False
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    for line in calls:
        try:
            is_running = True
            call = decode(line.decode())[0]
            handler = getattr(script, call["call"], None)
            reply = handler(call) if handler else None
            text = encode(reply) if reply else "{}"
            is_running = False
        except BaseException as error:
            is_running = False
            text = encode({"error": script.explain(error)})
        # A child that the script forked must not reply too.
        if os.getpid() != process:
            os._exit(0)
        unsent = (text + "\n").encode()
        while unsent:
            unsent = unsent[os.write(descriptor, unsent) :]
