"""The seeded search for mutations that fail on some of a suite's inputs, and not on all.

Mutants are screened in one sanitized build, on a few inputs that reach them. A promising one is
then built alone, exactly as its case will be, and tried on more.
"""

from __future__ import annotations

import json
import math
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from random import Random
from typing import Any

from . import schema, suite
from .build import build, plain_clang, pristine
from .model import GENERATED, Case, CorpusError, Program, read_generated
from .mutations import Mutation, mutations
from .schema import Ending, Server
from .slots import Slot, Source

MOST_MUTANTS = 2000
SCREENED_INPUTS = 40
TRIED_INPUTS = (150, 600)
"""A mutant built alone is tried on at least the first number, and at most the second."""
CHARACTERS_PER_FAULT = 2500
"""A function holds one fault, and one more for each such stretch of its text."""
LEAST_FAILING = math.ceil(suite.FAILING_SHARE[0] * suite.SUITE_SIZE)
MOST_FAILING = suite.FAILING_SHARE[1] * suite.SUITE_SIZE


@dataclass
class Trial:
    """What a mutant did on the first few of the inputs that reach it."""

    reaching: int
    tried: int = 0
    endings: Counter[Ending] = field(default_factory=Counter)
    failed: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The inputs that failed, by how."""

    def estimate(self, fails_by: str, deviations: float = 0) -> float:
        """How many of the suite's inputs fail, plus so many standard deviations."""
        count = len(self.failed[fails_by])
        share = (count + 1) / (self.tried + 2)
        variance = share * (1 - share) / self.tried * (1 - self.tried / self.reaching)
        return (count / self.tried + deviations * math.sqrt(variance)) * self.reaching

    @property
    def fails_by(self) -> str:
        return "crash" if self.failed["crash"] else "wrong-output"

    @property
    def is_hopeless(self) -> bool:
        return self.endings[Ending.HANG] > 0 or self.estimate(self.fails_by, -2) > MOST_FAILING


class Search:
    def __init__(self, program: Program, seed: int, work: Path) -> None:
        self.program, self.work, self.random = program, work, Random(f"{program.name}/{seed}")
        self.inputs = suite.inputs(program)
        self.expected: dict[int, bytes] = {}
        self.reaching: dict[Slot, list[int]] = defaultdict(list)

    def candidates(self) -> list[Mutation]:
        """Mutants that compile and are reached, with the kinds of fault taking turns."""
        mutants = []
        for name in self.program.sources:
            source = Source(name, (pristine(self.program) / name).read_bytes().decode("latin-1"))
            made = [each for slot in source.slots() for each in mutations(slot, self.random)]
            mutants += schema.well_typed(self.program, made, self.work / "syntax")
        self.measure_reach(list(dict.fromkeys(mutant.slot for mutant in mutants)))
        self.random.shuffle(mutants)
        by_fault = defaultdict(list)
        for mutant in mutants:
            if len(self.reaching[mutant.slot]) >= LEAST_FAILING:
                by_fault[mutant.fault].append(mutant)
        return [each for turn in zip_longest(*by_fault.values()) for each in turn if each]

    def measure_reach(self, slots: list[Slot]) -> None:
        prog = schema.build_schema(self.program, schema.marked(slots), [], self.work / "reach")
        with schema.serve(prog, len(slots)) as server:
            for index in self.random.sample(range(len(self.inputs)), len(self.inputs)):
                result = server.run(self.inputs[index])
                if result.ending is not Ending.EXIT:
                    raise CorpusError(f"input {index} fails with no mutation")
                self.expected[index] = result.output_hash
                for slot, is_reached in zip(slots, result.reached, strict=True):
                    if is_reached:
                        self.reaching[slot].append(index)

    def attempts(self, server: Server, mutant: Mutation, number: int = -1) -> Iterator[Trial]:
        """The same trial, after each further input."""
        trial = Trial(len(self.reaching[mutant.slot]))
        for index in self.reaching[mutant.slot]:
            result = server.run(self.inputs[index], number)
            trial.tried += 1
            trial.endings[result.ending] += 1
            if result.ending is not Ending.EXIT:
                trial.failed["crash"].append(index)
            elif result.output_hash != self.expected[index]:
                trial.failed["wrong-output"].append(index)
            yield trial

    def screen(self, server: Server, mutant: Mutation, number: int) -> Case | None:
        for trial in self.attempts(server, mutant, number):
            if trial.is_hopeless:
                return None
            if trial.tried == SCREENED_INPUTS:
                break
        if not LEAST_FAILING <= trial.estimate(trial.fails_by) <= MOST_FAILING:
            return None
        return Case(
            id="",
            program=self.program,
            origin="generated",
            fault=mutant.fault,
            edits=[mutant.edit()],
            truth=frozenset(),
            fails_by=trial.fails_by,
            sanitize=trial.endings[Ending.REPORT] > 0,
            failing=0,
        )

    def verify(self, case: Case, mutant: Mutation) -> Case | None:
        """The case with its smallest failing input, if it fails as it should when built alone."""
        flags = schema.server_flags()
        prog = build(case, plain_clang(), self.work / "alone", cflags=["-g0"], ldflags=flags)
        with schema.serve(prog) as server:
            for trial in self.attempts(server, mutant):
                failed = trial.failed[case.fails_by]
                is_sound = (
                    trial.fails_by == case.fails_by
                    and len(failed) >= LEAST_FAILING
                    and trial.estimate(case.fails_by, 3) <= MOST_FAILING
                )
                if trial.is_hopeless:
                    return None
                if trial.tried >= TRIED_INPUTS[0 if is_sound else 1]:
                    break
        if not is_sound:
            return None
        return replace(case, failing=min(failed, key=lambda i: self.inputs[i].stat().st_size))

    def faults(self, wanted: dict[str, int]) -> Iterator[tuple[Case, Mutation]]:
        mutants = self.candidates()[:MOST_MUTANTS]
        flags = ["-O1", "-fsanitize=address"]
        prog = schema.build_schema(self.program, schema.switched(mutants), flags, self.work / "all")
        left = Counter(wanted)
        taken: dict[tuple[Source, range], set[int]] = defaultdict(set)
        with schema.serve(prog) as server:
            for number, mutant in enumerate(mutants):
                source, start = mutant.slot.source, mutant.slot.start
                function = source.function(start)
                lines = taken[source, function]
                if (
                    len(lines) > len(function) // CHARACTERS_PER_FAULT
                    or source.line(start) in lines
                ):
                    continue
                case = self.screen(server, mutant, number)
                if case and left[case.fails_by] and (case := self.verify(case, mutant)):
                    left[case.fails_by] -= 1
                    lines.add(source.line(start))
                    print(f"mutant {number} of {len(mutants)}: {case.edits[0]}", file=sys.stderr)
                    yield case, mutant
                if not left.total():
                    return


def record(case: Case, mutant: Mutation, number: int) -> dict[str, Any]:
    return {
        "id": f"gen-{case.program.name}-{number:02}",
        "program": case.program.name,
        "fault": case.fault,
        "edits": [asdict(edit) for edit in case.edits],
        "truth": mutant.truth(),
        "fails_by": case.fails_by,
        "sanitize": case.sanitize,
        "failing": case.failing,
    }


def generate(root: Path, program: Program, wanted: dict[str, int], seed: int) -> None:
    """Replace the program's generated cases, saving each as it is found."""
    rows = [row for row in read_generated(root) if row["program"] != program.name]
    with tempfile.TemporaryDirectory() as work:
        for number, found in enumerate(Search(program, seed, Path(work)).faults(wanted), 1):
            rows = sorted([*rows, record(*found, number)], key=lambda row: str(row["id"]))
            (root / GENERATED).write_text("".join(json.dumps(row) + "\n" for row in rows))
