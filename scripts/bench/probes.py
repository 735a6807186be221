#!/usr/bin/env python3
"""Measures what the probes cost, beside clang's own instrumentation: CPU time and compile time."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import CORPUS, CULPRIT, ROOT, Command, cpu_ratio, heading, in_rounds, measure, row

WORKLOADS = Path(__file__).resolve().parent / "workloads"
PROGRAMS = {"lua": "lua", "zlib": "zlib", "sqlite": "sqlite-3.30.1", "expat": "expat"}
PLAIN, LIGHT, SAMPLED = "plain", "`light`", "`light`, `CULPRIT_SAMPLE=0.01`"


def compilers(culprit: Path) -> dict[str, Command]:
    clang = measure([culprit, "cc", "-print-prog-name=clang"]).output.strip()
    return {
        PLAIN: [clang],
        LIGHT: ["env", "CULPRIT_PROFILE=light", culprit, "cc"],
        "`--coverage`": [clang, "--coverage"],
        "`-fprofile-instr-generate`": [clang, "-fprofile-instr-generate"],
        "`inline-bool-flag`": [clang, "-fsanitize-coverage=edge,inline-bool-flag"],
        "`full`": [culprit, "cc"],
        "ASan": [clang, "-fsanitize=address"],
    }


def build(workload: str, compiler: Command, folder: Path) -> float:
    """Builds FOLDER/program at -O2, and returns the CPU seconds that took."""
    name = PROGRAMS[workload]
    program = json.loads(
        (ROOT / "test-programs/corpus/programs" / name / "program.json").read_text()
    )
    sources = Path(measure([CORPUS, "sources", name]).output.strip())
    files = [*(sources / file for file in program["sources"]), WORKLOADS / f"{workload}.c"]
    flags = ["-O2", "-w", f"-I{sources}", *program["cflags"]]
    folder.mkdir(parents=True)
    return measure(
        [*compiler, *flags, *files, "-o", "program", *program["libs"]], folder
    ).cpu_seconds


def slowdowns(commands: Mapping[str, Command], rounds: int, folder: Path) -> dict[str, float]:
    results = in_rounds(commands, rounds, folder)
    if len({each.output for times in results.values() for each in times}) != 1:
        sys.exit("the builds print different results")
    return {name: cpu_ratio(times, results[PLAIN]) for name, times in results.items()}


def table(title: str, columns: dict[str, dict[str, float]]) -> None:
    heading([title, *columns, "Geometric mean"])
    for name in list(next(iter(columns.values())))[1:]:
        ratios = [column[name] for column in columns.values()]
        row([name, *(f"{ratio:.2f}" for ratio in [*ratios, statistics.geometric_mean(ratios)])])


def main(culprit: Path, workloads: list[str], rounds: int, folder: Path) -> None:
    builds = compilers(culprit)
    places = {(w, name): folder / w / str(n) for w in workloads for n, name in enumerate(builds)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        times = pool.map(lambda key: build(key[0], builds[key[1]], places[key]), places)
        seconds = dict(zip(places, times, strict=True))

    def programs(workload: str) -> dict[str, Command]:
        return {name: ["env", places[workload, name] / "program"] for name in builds}

    running = {}
    for workload in workloads:
        sampled: Command = ["env", "CULPRIT_SAMPLE=0.01", places[workload, LIGHT] / "program"]
        running[workload] = slowdowns({**programs(workload), SAMPLED: sampled}, rounds, folder)
    table("CPU time, to a plain build's", running)
    compiling = {
        w: {name: seconds[w, name] / seconds[w, PLAIN] for name in builds} for w in workloads
    }
    table("Compile time, to a plain build's", compiling)

    if "lua" in workloads:
        threaded = {name: [*command, "2"] for name, command in programs("lua").items()}
        heading(["Lua in two threads", "CPU time, to a plain build's", "To that in one thread"])
        for name, ratio in list(slowdowns(threaded, rounds, folder).items())[1:]:
            row([name, f"{ratio:.2f}", f"{ratio / running['lua'][name]:.2f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--culprit", type=Path, default=CULPRIT)
    parser.add_argument("--only", nargs="+", choices=list(PROGRAMS), default=list(PROGRAMS))
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="culprit-bench-") as scratch:
        main(options.culprit.resolve(), options.only, options.rounds, Path(scratch))
