"""Running `culprit` on cases and printing its positions beside the baselines'."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import baseline, suite
from .build import build, culprit_cc
from .model import Case, CorpusError
from .process import call
from .score import CUTOFFS, Rank, score_report, show, summary

COLUMNS = {"suite": ("rank", "confirmed"), "single": ("diagnose",), "why": ("why",)}
COMMAND_SECONDS = 900


@dataclass(frozen=True)
class Settings:
    mode: str
    culprit: str
    budget: str
    runs: int
    keep: Path | None
    confirm: bool
    cflags: Sequence[str]
    reuse: bool
    """Whether a program in `keep` is run as it is, whatever built it."""

    @property
    def columns(self) -> list[str]:
        return [each for each in COLUMNS[self.mode] if self.confirm or each != "confirmed"]


def applies(case: Case, mode: str) -> bool:
    return {"suite": case.has_suite, "single": case.crashes, "why": True}[mode]


def commands(case: Case, settings: Settings, prog: Path) -> Iterator[tuple[str, list[str | Path]]]:
    """The mode's commands, each with the column that its JSON report fills, if any."""
    target: list[str | Path] = ["--", prog, "@@"]
    if settings.mode == "single":
        search = ["--budget", settings.budget, "--seed", "1", "--format", "json"]
        yield "diagnose", ["diagnose", "--inputs", suite.failing_input(case), *search, *target]
        return
    expect: list[str | Path] = []
    if settings.mode == "why":
        failing = suite.failing_input(case)
        if not case.crashes:
            expect = ["--expect", suite.right_outputs(case, [failing], settings.cflags)]
        yield "why", ["why", "--format", "json", "--inputs", failing, *expect, *target]
        return
    paths = [suite.inputs_folder(case.program, settings.runs), *suite.added_inputs(case)]
    if not case.crashes:
        expect = ["--expect", suite.expected_folder(case, settings.runs, settings.cflags)]
    yield "", ["run", *(f"--inputs={path}" for path in paths), *expect, *target]
    yield "rank", ["rank", "--format", "json"]
    if settings.confirm:
        yield "confirmed", ["confirm", "--format", "json"]


def evaluate_case(case: Case, settings: Settings) -> tuple[dict[str, Rank], float, str]:
    """Positions by column, seconds in culprit after the build, and a failure's last line."""
    ranks: dict[str, Rank] = dict.fromkeys(settings.columns)
    started, problem = None, ""
    with tempfile.TemporaryDirectory() as scratch:
        work = settings.keep / settings.mode / case.id if settings.keep else Path(scratch)
        shutil.rmtree(work / "store", ignore_errors=True)
        try:
            prog = work / "prog"
            if not (settings.reuse and prog.exists()):
                build(case, culprit_cc(settings.culprit), work, cflags=settings.cflags)
            steps = list(commands(case, settings, prog))
            started = time.monotonic()
            for column, (name, *arguments) in steps:
                command = [settings.culprit, name, "--store", work / "store", *arguments]
                report = call(command, work, COMMAND_SECONDS)
                if column:
                    (work / f"{column}.json").write_text(report)
                    ranks[column] = score_report(case, report)
        except CorpusError as error:
            problem = str(error).splitlines()[-1]
        return ranks, 0.0 if started is None else time.monotonic() - started, problem


def print_row(cases: Sequence[Case], name: str, cells: Sequence[str], note: str = "") -> None:
    width = max(len(case.id) for case in cases)
    row = f"{name:<{width}}" + "".join(f"{cell:>11}" for cell in cells)
    print(f"{row}  {note}".rstrip(), flush=True)


def cells(row: dict[str, Rank], columns: Sequence[str]) -> list[str]:
    return [show(row[column]) if column in row else "-" for column in columns]


def print_summaries(
    cases: Sequence[Case], rows: Sequence[dict[str, Rank]], columns: Sequence[str]
) -> None:
    """One line for each group, for each program, and for all."""
    groups: dict[tuple[int, str], list[dict[str, Rank]]] = defaultdict(list)
    for case, row in zip(cases, rows, strict=True):
        for group in enumerate([case.group, case.program.name, "all"]):
            groups[group].append(row)
    print(f"\ntop-{'/'.join(map(str, CUTOFFS))}")
    width = max(len(name) for _, name in groups)
    for (_, name), members in sorted(groups.items()):
        parts = [summary(each, [row[each] for row in members if each in row]) for each in columns]
        print(f"{name:<{width}}  " + "  |  ".join(parts))


def evaluate(root: Path, cases: Sequence[Case], settings: Settings, jobs: int) -> None:
    cases = [case for case in cases if applies(case, settings.mode)]
    if not cases:
        raise CorpusError(f"none of these cases applies to {settings.mode} mode")
    baselines = baseline.load(root)
    # Ochiai needs a suite, which `why` does not get.
    columns = [*settings.columns, *(["stack"] if settings.mode == "why" else baseline.NAMES)]
    print_row(cases, "case", [*columns, "seconds"])
    rows = []
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda case: evaluate_case(case, settings), cases)
        for case, (ranks, seconds, problem) in zip(cases, results, strict=True):
            rows.append({**ranks, **baselines.get(case.id, {})})
            print_row(cases, case.id, [*cells(rows[-1], columns), f"{seconds:.1f}"], problem)
    print_summaries(cases, rows, columns)
