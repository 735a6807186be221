"""The one-line mistakes that the generator makes, and the lines that count as finding each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from .model import Edit
from .slots import Slot

Change = tuple[int, int, str]
"""The start and end of some text in a file, and what replaces it."""

SIZE = r"(?i)size|len|count|avail|\bn\b|\bl\b"
SIZED_CALL = r"(?i)\w*(alloc|memcpy|memset|memmove|new|grow|resize|checkstack|prepbuff)\w*\s*\("
VARIABLE = r"(?<![\w.>])[a-zA-Z_]\w*\b(?!\s*\()"
FIELD = r"(?:(?<=->)|(?<=\.))[a-zA-Z_]\w*"
NEARBY = 400


@dataclass(frozen=True)
class Mutation:
    slot: Slot
    fault: str
    change: Change

    def mutated(self) -> str:
        """The whole slot's text, with the change."""
        (start, end, new), text = self.change, self.slot.source.text
        return text[self.slot.start : start] + new + text[end : self.slot.end]

    def edit(self) -> Edit:
        (start, end, new), source = self.change, self.slot.source
        text = source.text
        line_start = text.rfind("\n", 0, start) + 1
        first, last = max(self.slot.start, line_start), min(self.slot.end, text.find("\n", end))
        # An edit replaces the first occurrence on its line.
        if text.find(text[first:last], line_start) < first:
            first = line_start
        first = min(source.skip_space(first), start)
        new = text[first:start] + new + text[end:last]
        return Edit(source.name, source.line(start), text[first:last], new)

    def truth(self) -> list[str]:
        """Removed code cannot run, so the statement beside it counts too."""
        offsets = [self.change[0]]
        if self.fault == "dropped check":
            offsets += self.protected()
        elif self.fault == "dropped statement":
            offsets.append(self.neighbour())
        source = self.slot.source
        return list(dict.fromkeys(f"{source.name}:{source.line(offset)}" for offset in offsets))

    def protected(self) -> list[int]:
        """The body, if it now runs too often; otherwise what follows the `if`."""
        source, (start, end, new) = self.slot.source, self.change
        body = source.skip_space(self.slot.end + 1)
        if new == "1" or (not new and "&&" in source.code[start:end]):
            return [source.skip_space(body + (source.code[body] == "{"))]
        after = source.after_statement(body)
        while skipped := re.compile(r"else\b|[{}]").match(source.code, after):
            after = source.skip_space(skipped.end())
        return [after] if after in source.function(start) else []

    def neighbour(self) -> int:
        """The next statement in the block, else the code before."""
        source = self.slot.source
        before = source.code[: self.slot.start].rstrip()
        after = source.skip_space(self.slot.end)
        is_last = re.compile(r"}|case\b|default\b").match(source.code, after)
        if is_last or before.endswith((")", "else")):
            return len(before.rstrip("{} \t\n")) - 1
        return after


def matches(slot: Slot, pattern: str) -> Iterator[re.Match[str]]:
    return re.compile(pattern).finditer(slot.source.code, slot.start, slot.end)


def swapped(slot: Slot, swaps: dict[str, str]) -> Iterator[Change]:
    for found in matches(slot, r"->|<<=?|>>=?|[<>=!]=|&&|\|\||[<>]"):
        if found[0] in swaps:
            yield *found.span(), swaps[found[0]]


def wrong_relation(slot: Slot) -> Iterator[Change]:
    swaps = {"==": "!=", "!=": "==", "<": ">", ">": "<", "<=": "==", ">=": "=="}
    return swapped(slot, swaps | {"&&": "||", "||": "&&"})


def off_by_one(slot: Slot) -> Iterator[Change]:
    yield from swapped(slot, {"<": "<=", "<=": "<", ">": ">=", ">=": ">"})
    for found in matches(slot, r"(?<=[\w)\]]) *[-+] *1\b(?! *[.*])"):
        yield *found.span(), ""
    for found in matches(slot, r"(?<=\[)[a-z]\w*(?=\])"):
        yield from ((*found.span(), f"{found[0]} {sign} 1") for sign in "+-")


def wrong_constant(slot: Slot) -> Iterator[Change]:
    for found in matches(slot, r"(?<![\w.])(?:0x[\da-fA-F]+|[1-9]\d*|0)(?![\w.])"):
        value, spell = int(found[0], 0), hex if "x" in found[0] else str
        for other in sorted({value + 1, abs(value - 1), value * 2, value // 2} - {value}):
            yield *found.span(), spell(other)


def dropped_check(slot: Slot) -> Iterator[Change]:
    if slot.form != "if":
        return
    source = slot.source
    if not source.code.startswith("else", source.after_statement(slot.end + 1)):
        yield from ((slot.start, slot.end, constant) for constant in "01")
    operator = source.outermost(slot.start, "&|")
    if source.code[operator : operator + 2] in ("&&", "||"):
        yield slot.start, source.skip_space(operator + 2), ""
        yield len(source.code[:operator].rstrip()), slot.end, ""


def dropped_statement(slot: Slot) -> Iterator[Change]:
    if slot.form == "statement":
        yield slot.start, slot.end, ";"


def wrong_variable(slot: Slot) -> Iterator[Change]:
    """Another variable or field that the code nearby uses."""
    code = slot.source.code
    function = slot.source.function(slot.start)
    nearby = max(function.start, slot.start - NEARBY), min(function.stop, slot.end + NEARBY)
    assigned = set(re.findall(r"(\w+) *[-+]?= ", code[function.start : slot.start]))
    fields = set(re.compile(FIELD).findall(code, *nearby))
    variables = assigned.intersection(re.compile(VARIABLE).findall(code, *nearby))
    for pattern, names in (VARIABLE, variables), (FIELD, fields):
        for found in matches(slot, pattern):
            if found[0] in names:
                yield from ((*found.span(), name) for name in sorted(names - {found[0]}))


def wrong_size(slot: Slot) -> Iterator[Change]:
    source = slot.source
    for found in matches(slot, r" *\* *sizeof *\([^()]*\)"):
        yield *found.span(), ""
    sizes = []
    for found in matches(slot, SIZED_CALL):
        start = found.end()
        while source.code[start - 1] in "(,":
            end = source.outermost(start, ",")
            if re.search(SIZE, source.code[start:end]):
                sizes.append(end)
            start = end + 1
    target = re.compile(r"([\w>.-]+) *\+?= ").match(source.code, slot.start, slot.end)
    if slot.form == "statement" and target and re.search(SIZE, target[1]):
        sizes.append(slot.end - 1)
    for end in sizes:
        yield from ((end, end, error) for error in (" - 1", " + 1", " / 2", " * 2"))


FAULTS: dict[str, Callable[[Slot], Iterator[Change]]] = {
    "wrong relation": wrong_relation,
    "off-by-one": off_by_one,
    "wrong constant": wrong_constant,
    "dropped check": dropped_check,
    "dropped statement": dropped_statement,
    "wrong variable": wrong_variable,
    "wrong size": wrong_size,
}


def mutations(slot: Slot, random: Random) -> Iterator[Mutation]:
    """Up to two of each kind of fault."""
    for fault, changes in FAULTS.items():
        text = slot.source.text
        possible = [change for change in changes(slot) if "\n" not in text[change[0] : change[1]]]
        for change in random.sample(possible, min(2, len(possible))):
            yield Mutation(slot, fault, change)
