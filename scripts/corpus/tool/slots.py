"""Finding the conditions, values and statements in a C file that a mutation can replace.

This reads the text, not a syntax tree. The compiler later rejects what it gets wrong.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

IGNORED = re.compile(
    r"""/\*.*?\*/|//[^\n]*|^[ \t]*#(?:\\\n|/\*.*?\*/|[^\n])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
    re.DOTALL | re.MULTILINE,
)
HEADER = re.compile(r"\b(if|while|for|switch)\s*\(")
STATEMENT_START = re.compile(r"(?:[;{}):]|\belse\b|\bdo\b)\s*(?=[\w*(+-])")
KEYWORD = re.compile(r"(if|else|while|for|do|switch|case|default|goto|break|continue)\b")
INITIALISED = re.compile(r"return\b\s*|(?:\w+[ *]+)+\w+ *= *")
EXPRESSION = re.compile(r"[*(]*\w+\)?\s*(?:[-+*/|&^<>]*=|->|[.(\[]|\+\+|--)|\+\+|--")


@dataclass(frozen=True)
class Slot:
    source: Source
    start: int
    end: int
    form: Literal["if", "loop", "value", "statement"]


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.code = IGNORED.sub(blank, text)
        """The text with comments and directives as spaces, and literals as `@`."""

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def function(self, offset: int) -> range:
        """The text between two closing braces in the first column."""
        return range(self.code.rfind("\n}", 0, offset) + 1, self.code.find("\n}", offset))

    def outermost(self, start: int, stops: str) -> int:
        """The first of `stops` outside brackets, or else the bracket that closes around `start`."""
        depth = 0
        for offset in range(start, len(self.code)):
            character = self.code[offset]
            if depth == 0 and character in stops + ")]}":
                return offset
            depth += (character in "([{") - (character in ")]}")
        return len(self.code) - 1

    def skip_space(self, offset: int) -> int:
        while offset < len(self.code) - 1 and self.code[offset].isspace():
            offset += 1
        return offset

    def after_statement(self, start: int) -> int:
        """Where the code resumes after a block or a simple statement."""
        end = self.outermost(start, ";{")
        return self.skip_space(1 + (self.outermost(end + 1, "") if self.code[end] == "{" else end))

    def slots(self) -> list[Slot]:
        """In order, with none inside another."""
        headers = [(found, self.outermost(found.end(), "")) for found in HEADER.finditer(self.code)]
        in_header = {at for found, close in headers for at in range(found.end(), close)}
        conditions = [slot for found, close in headers for slot in self.condition(found, close)]
        starts = {found.end() for found in STATEMENT_START.finditer(self.code)} - in_header
        statements = [slot for start in starts for slot in self.statement(start)]
        slots: list[Slot] = []
        for slot in sorted(conditions + statements, key=lambda slot: slot.start):
            is_plain = not re.search("[#{]|//", self.text[slot.start : slot.end])
            if is_plain and slot.start < slot.end and (not slots or slots[-1].end <= slot.start):
                slots.append(slot)
        return slots

    def condition(self, header: re.Match[str], close: int) -> Iterator[Slot]:
        if header[1] == "for":
            start = self.skip_space(self.outermost(header.end(), ";") + 1)
            yield Slot(self, start, self.outermost(start, ";"), "loop")
        elif header[1] != "switch":
            yield Slot(self, header.end(), close, "if" if header[1] == "if" else "loop")

    def statement(self, start: int) -> Iterator[Slot]:
        end = self.outermost(start, ";{")
        if self.code[end] != ";" or self.code[start - 1] == "\n" or KEYWORD.match(self.code, start):
            return
        if value := INITIALISED.match(self.code, start, end):
            if self.outermost(value.end(), ",;") == end:
                yield Slot(self, value.end(), end, "value")
        elif EXPRESSION.match(self.code, start, end):
            yield Slot(self, start, end + 1, "statement")


def blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", "@" if found[0][0] in "\"'" else " ", found[0])
