"""The part of URBI 1.x that the world speaks. A command is parsed into a function that runs it."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Protocol

from .values import UrbiError, Value, number, show, unquote


class Context(Protocol):
    """What a command can reach."""

    def now(self) -> float: ...
    def read(self, name: str) -> Value: ...
    def write(self, name: str, value: Value) -> None: ...
    def reply(self, tag: str, value: Value) -> None: ...
    def say(self, tag: str, line: str) -> None: ...
    def start(self, job: "Job") -> None: ...


# A command under way. It yields each time, in milliseconds, that it must wait for.
Job = Iterator[float]
Command = Callable[[Context], Job]
Expression = Callable[[Context], Value]

STRING = r'"(?:\\.|[^"\\])*"'
COMMENT = r"(?:#|//)[^\n]*\n|/\*.*?\*/"
NAME = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII)
NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(ms|s|m|)", re.ASCII)
TOKEN = re.compile(rf"{COMMENT}|({STRING}|[\w.]+|[=!<>+-]=|&&|\|\||\S)", re.ASCII | re.DOTALL)
# A lone opening means that the rest of a string or comment is still to come.
STRUCTURE = re.compile(rf'{STRING}|{COMMENT}|(["#]|/[/*])|([][(){{}};,])', re.DOTALL)

UNITS = {"": 1, "ms": 1, "s": 1000, "m": 60_000}
CONSTANTS = {"true": 1.0, "false": 0.0, "pi": math.pi, "inf": math.inf}
UNSPOKEN = {"at", "whenever", "every", "while", "for", "foreach", "loop", "loopn", "function", "def", "class"}
UNSPOKEN |= {"emit", "stop", "timeout", "waituntil", "var"}
MATHS: dict[str, Callable[[float], float]] = {"abs": abs, "sqrt": math.sqrt, "sin": math.sin, "cos": math.cos}
ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
}
# From the loosest to the tightest.
LEVELS = [["||"], ["&&"], ["==", "!=", "<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]]
PRECEDENCE = {sign: level for level, signs in enumerate(LEVELS) for sign in signs}


def split(text: str) -> tuple[list[str], str]:
    """The whole commands, each with its `;` or `,`, and the rest."""
    commands, start, depth = [], 0, 0
    for found in STRUCTURE.finditer(text):
        unfinished, sign = found.groups()
        if unfinished:
            break
        if sign in ("(", "[", "{"):
            depth += 1
        elif sign in (")", "]", "}"):
            depth = max(0, depth - 1)
        elif sign and depth == 0:
            commands.append(text[start : found.end()])
            start = found.end()
    return commands, text[start:]


@lru_cache(maxsize=256)
def parse(text: str) -> Command:
    try:
        return Parser(text).sequence("notag", end="")
    except RecursionError:
        raise UrbiError("syntax error, the command nests too deep") from None


class Parser:
    def __init__(self, text: str) -> None:
        # The next token is the last.
        self.tokens = ["", "", *filter(None, reversed(TOKEN.findall(text)))]

    def accept(self, token: str) -> bool:
        if self.tokens[-1] != token:
            return False
        self.tokens.pop()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected()

    def unexpected(self) -> UrbiError:
        return UrbiError(f"syntax error, unexpected {show(self.tokens[-1][:40] or 'end')}")

    def sequence(self, tag: str, end: str) -> Command:
        parts: list[tuple[Command, bool]] = []
        while not self.accept(end):
            if not self.accept(";"):
                command = self.command(tag)
                parts.append((command, is_background := self.accept(",")))
                if not (
                    is_background or self.accept("|") or self.accept("&") or self.tokens[-1] in (";", end)
                ):
                    raise self.unexpected()

        def run(context: Context) -> Job:
            for command, is_background in parts:
                if is_background:
                    context.start(command(context))
                else:
                    yield from command(context)

        return run

    def command(self, tag: str) -> Command:
        if self.tokens[-2] == ":" and NAME.fullmatch(self.tokens[-1]):
            tag = self.tokens.pop()
            self.expect(":")
        if self.accept("{"):
            return self.sequence(tag, end="}")
        command = self.plain_command(tag)

        def run(context: Context) -> Job:
            try:
                yield from command(context)
            except (UrbiError, ArithmeticError, ValueError, RecursionError) as error:
                context.say(tag, f"!!! {error}")

        return run

    def plain_command(self, tag: str) -> Command:
        if self.accept("wait"):
            delay = self.expression()
            return lambda context: iter([context.now() + number(delay(context))])
        if self.accept("if"):
            self.expect("(")
            test = self.expression()
            self.expect(")")
            then = self.command(tag)
            otherwise = self.command(tag) if self.accept("else") else _at_once(lambda _: None)
            return lambda context: (then if number(test(context)) else otherwise)(context)
        if self.accept("echo"):
            text = self.expression()
            return _at_once(lambda context: context.say(tag, f"*** {_plain(text(context))}"))
        if self.tokens[-2] in ("=", "+=", "-=") and NAME.fullmatch(self.tokens[-1]):
            name, sign = self.tokens.pop(), self.tokens.pop()
            right = self.expression()
            new = right if sign == "=" else _combine(sign[0], lambda context: context.read(name), right)
            return _at_once(lambda context: context.write(name, new(context)))
        value = self.expression()
        return _at_once(lambda context: context.reply(tag, value(context)))

    def expression(self, loosest: int = 0) -> Expression:
        left = self.operand()
        while (level := PRECEDENCE.get(self.tokens[-1], -1)) >= loosest:
            left = _combine(self.tokens.pop(), left, self.expression(level + 1))
        return left

    def operand(self) -> Expression:
        if self.accept("-"):
            negated = self.operand()
            return lambda context: -number(negated(context))
        if self.accept("!"):
            denied = self.expression(PRECEDENCE["=="])
            return lambda context: float(not number(denied(context)))
        operand = self.atom()
        while self.accept("["):
            operand = _item(operand, self.expression())
            self.expect("]")
        return operand

    def atom(self) -> Expression:
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("["):
            items = self.expressions("]")
            return lambda context: [item(context) for item in items]
        token = self.tokens[-1]
        constant: Value | None = CONSTANTS.get(token)
        if found := NUMBER.fullmatch(token):
            constant = float(found[1]) * UNITS[found[2]]
        elif len(token) > 1 and token[0] == '"':
            constant = unquote(token)
        elif token in UNSPOKEN:
            raise UrbiError(f"this server does not speak URBI's {token}")
        elif not NAME.fullmatch(token):
            raise self.unexpected()
        self.tokens.pop()
        if constant is not None:
            return lambda _: constant
        if self.accept("("):
            arguments = self.expressions(")")
            return lambda context: _call(token, [argument(context) for argument in arguments], context)
        return lambda context: context.read(token)

    def expressions(self, end: str) -> list[Expression]:
        items: list[Expression] = []
        while not self.accept(end):
            if items:
                self.expect(",")
            items.append(self.expression())
        return items


def _at_once(action: Callable[[Context], None]) -> Command:
    def run(context: Context) -> Job:
        action(context)
        return iter(())

    return run


def _plain(value: Value) -> str:
    return (value if isinstance(value, str) else show(value)).replace("\n", " ")


def _combine(sign: str, left: Expression, right: Expression) -> Expression:
    def evaluate(context: Context) -> Value:
        a = left(context)
        if sign in ("&&", "||"):
            is_settled = bool(number(a)) == (sign == "||")
            return float(bool(a if is_settled else number(right(context))))
        b = right(context)
        if sign in ("==", "!="):
            return float((a == b) == (sign == "=="))
        if sign == "+" and isinstance(a, str) and isinstance(b, str):
            return a + b
        return float(ARITHMETIC[sign](number(a), number(b)))

    return evaluate


def _item(whole: Expression, place: Expression) -> Expression:
    def evaluate(context: Context) -> Value:
        items, index = whole(context), number(place(context))
        if not (isinstance(items, list) and index.is_integer() and 0 <= index < len(items)):
            raise UrbiError(f"there is no item {index:g}")
        return items[int(index)]

    return evaluate


def _call(name: str, arguments: list[Value], context: Context) -> Value:
    match name, arguments:
        case "time", []:
            return float(context.now())
        case "size", [list(items)]:
            return float(len(items))
        case _, [argument] if name in MATHS:
            return MATHS[name](number(argument))
    raise UrbiError(f"Invalid function call: {name}; there are time(), size(list), {'(x), '.join(MATHS)}(x)")
