"""Checks the last writers that `culprit why` names against gdb's hardware watchpoints."""

from __future__ import annotations

import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import suite
from .build import build, culprit_cc
from .evaluate import BUILT
from .model import Case, CorpusError
from .process import call

FIELD = re.compile(r"\w+(->\w+|\.\w+)*->\w+")
SECONDS = 60
AGREES = "the last write that changed it"
REWRITE = "a later write of the same value"
MOVED = "the write before realloc moved it"
DIFFERS = "ANOTHER LINE"
UNWATCHED = "not checked: gdb could not evaluate or watch it in time"


@dataclass(frozen=True)
class Read:
    """A field that a line reads at its first visit."""

    place: str
    expression: str
    writer: str


def place_of(entry: dict[str, Any]) -> str:
    return f"{Path(entry['file']).name}:{entry['line']}"


def sample(culprit: str, work: Path, case: Case, count: int) -> Iterator[Read]:
    """Fields that random lines of the run's reading list read, with the writers that `why` names."""
    target: list[str | Path] = ["--store", work / "store", "--inputs", suite.failing_input(case)]
    command: list[str | Path] = ["--format", "json", *target, "--", work / "prog", "@@"]

    def ask(*question: str) -> Any:
        return json.loads(call([culprit, *question, *command], work))

    chance = random.Random(case.id)
    pending = [place_of(line) for line in ask("why")["lines"]]
    seen = set(pending)
    while pending and count > 0:
        place = pending.pop(chance.randrange(len(pending)))
        try:
            visit = ask("values", f"{place}#1")["visits"][0]
        except CorpusError:
            continue
        # gdb stops before the line, so it sees neither a field nor a pointer that the line sets.
        written = {each["text"] for each in visit["written"]}
        fields = [each["text"] for each in visit["read"] if FIELD.fullmatch(each["text"])]
        fields = [field for field in fields if not {field, field.split("->")[0]} & written]
        if not fields:
            continue
        field = chance.choice(fields)
        answer = ask("why", "--at", f"{place}#1", "--value", field)
        further = {place_of(line) for line in answer["lines"]} - seen
        pending += sorted(further)
        seen |= further
        writers = [
            step
            for step in answer["steps"]
            if step["feeds"] == [0] and step["via"] == "value" and step["folded"] == 0
        ]
        if writers and " is " in answer["summary"]:
            count -= 1
            yield Read(place, field, place_of(writers[0]))


def judge(read: Read, work: Path, case: Case) -> str:
    script = Path(__file__).with_name("watch_in_gdb.py")
    commands = [f"source {script}", f"python report({read.place!r}, {read.expression!r})"]
    gdb = ["gdb", "-batch", "-nx", *(part for each in commands for part in ("-ex", each))]
    program: list[str | Path] = ["--args", work / "prog", suite.failing_input(case)]
    try:
        output = call(["env", "CULPRIT_STORE=off", *gdb, *program], work, SECONDS)
    except CorpusError:
        return UNWATCHED
    accesses = re.findall(r"access (\w+) (\S+) (\S*)$", output, re.MULTILINE)
    changes = [index for index, (kind, _, _) in enumerate(accesses) if kind == "changed"]
    if not accesses:
        return UNWATCHED
    _, last, inside = accesses[changes[-1]] if changes else ("", "", "")
    if read.writer == last:
        return AGREES
    if any(place == read.writer for _, place, _ in accesses[changes[-1] if changes else 0 :]):
        return REWRITE
    return MOVED if "realloc" in inside else f"{DIFFERS}, gdb says {last}"


def report(cases: Sequence[Case], culprit: str, count: int, kept: Path | None) -> None:
    outcomes = Counter[str]()
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            work = kept / BUILT / case.id if kept else Path(scratch)
            if not kept:
                build(case, culprit_cc(culprit), work, cflags=["-O0"])
            for read in sample(culprit, work, case, count):
                outcome = judge(read, work, case)
                outcomes[outcome.split(",")[0]] += 1
                print(
                    f"{case.id} {read.place} {read.expression}: {read.writer} is {outcome}",
                    flush=True,
                )
    for outcome, times in outcomes.most_common():
        print(f"{times:>4}  {outcome}")
    if outcomes[DIFFERS] or not outcomes[AGREES]:
        raise CorpusError("the trace and gdb do not agree")
