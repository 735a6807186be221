"""The project's own test programs as cases, so that the fit sees small programs too."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path

from .build import CLANG
from .evaluate import BUILT
from .model import Case, Program, Release, read_json
from .process import call
from .score import Rank, score_report, show

SUITE_SIZE = 600
MADE_UP_RUNS = 2000


def load(root: Path) -> list[Case]:
    """Those beside the corpus that have one fault."""

    def case(path: Path) -> Case | None:
        manifest = read_json(path)
        fault, *others = manifest["faults"]
        release = Release("", "test-programs", "", None, "")
        program = Program([path.parent], release, None, [manifest["source"]], manifest["flags"], [])
        truth = frozenset((manifest["source"], line) for line in fault["lines"])
        fails_by = "wrong-output" if "fix" in manifest else "crash"
        name = f"small-{program.name}"
        return (
            None
            if others
            else Case(name, program, "small", fault["note"], [], truth, fails_by, False, 0)
        )

    return [it for it in map(case, sorted(root.parent.glob("*/manifest.json"))) if it]


def prepare(case: Case, culprit: str, work: Path) -> None:
    """Leaves `prog`, a suite if the program has one and, for wrong output, `good`."""
    folder, (source,) = case.program.folders[0], case.program.sources
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(folder, work)
    call([culprit, "cc", *case.program.cflags, source, "-o", "prog"], work)
    if crash := next(work.glob("crash.*"), None):
        (work / "inputs").mkdir()
        shutil.copy(crash, work / "inputs")
    else:
        generator = folder.parent / "generate.py"
        call([sys.executable, generator, folder.name, ".", str(SUITE_SIZE), "1"], work)
    if not case.crashes:
        wrong, right = read_json(folder / "manifest.json")["fix"]
        (work / "good.c").write_text((work / source).read_text().replace(wrong, right, 1))
        call([CLANG, "good.c", "-o", "good"], work)


def evaluate_case(case: Case, culprit: str, keep: Path) -> list[Rank]:
    """Scores `confirm` on its suite, and `diagnose` on its first failing input."""
    work = keep / BUILT / case.id
    prepare(case, culprit, work)

    def command(mode: str, name: str, *arguments: str) -> str:
        store = keep / mode / case.id / "store"
        store.parent.mkdir(parents=True, exist_ok=True)
        if name in ("run", "diagnose"):
            shutil.rmtree(store, ignore_errors=True)
        return call([culprit, name, "--store", store, *arguments], work)

    as_json, has_files = ["--format", "json"], (work / "inputs").exists()
    given = ["--inputs", "inputs"] if has_files else ["--cases", "cases.jsonl"]
    judge = [] if case.crashes else ["--good", "./good"]
    target = [*judge, "--", "./prog", *(["@@"] if has_files else [])]
    command("suite", "run", *given, *target)
    reports = [command("suite", "confirm", *as_json)]
    if has_files:
        runs = json.loads(command("suite", "runs", *as_json))["runs"]
        failing = min(run["name"] for run in runs if run["failing"])
        options = ["--inputs", failing, "--runs", str(MADE_UP_RUNS), *as_json]
        reports.append(command("single" if case.crashes else "good", "diagnose", *options, *target))
    return [score_report(case, report) for report in reports]


def evaluate(root: Path, culprit: str, keep: Path) -> None:
    for case in load(root):
        ranks = evaluate_case(case, culprit, keep)
        print(f"{case.id:<28}", *(f"{show(rank):>5}" for rank in ranks), flush=True)
