"""How many sampled runs of a `light` build find what its whole runs do."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import suite
from .build import Compiler, build
from .evaluate import print_row
from .model import Case
from .process import call
from .score import Rank, score_report, show


def positions(case: Case, culprit: str, rate: str, passes: Sequence[int]) -> list[Rank]:
    """After the suite has been run whole, and after each number of sampled passes over it."""
    with tempfile.TemporaryDirectory() as scratch:
        light = Compiler(["env", "CULPRIT_PROFILE=light", culprit, "cc"])
        prog, inputs = build(case, light, Path(scratch)), suite.inputs_folder(case.program)

        def run_and_rank(rate: str, times: int) -> Rank:
            store = ["--store", f"{scratch}/store-{rate}"]
            run = ["env", f"CULPRIT_SAMPLE={rate}", culprit, "run", *store]
            for _ in range(times):
                call([*run, "--inputs", inputs, "--", prog, "@@"])
            return score_report(case, call([culprit, "rank", *store, "--format", "json"]))

        more = [after - before for before, after in zip([0, *passes], passes, strict=False)]
        return [run_and_rank("1", 1), *(run_and_rank(rate, times) for times in more)]


def report(cases: Sequence[Case], culprit: str, rate: str, passes: Sequence[int]) -> None:
    # Software in the field has no sanitizer and no expected output.
    cases = [case for case in cases if case.has_suite and case.crashes and not case.sanitize]
    # Sampling needs many failing runs, and a real bug may have one.
    cases = [case for case in cases if not case.undo]
    print_row(cases, "case", ["whole", *(f"{each * suite.SUITE_SIZE:,}" for each in passes)])
    for case in cases:
        print_row(cases, case.id, [show(rank) for rank in positions(case, culprit, rate, passes)])
