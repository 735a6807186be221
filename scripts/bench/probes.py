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
TIGHT_LOOPS = ["hash", "matches"]
PLAIN, LIGHT, FULL = "plain", "`light`", "`full`"
# The other ways to run a build.
VARIANTS = {LIGHT: "CULPRIT_SAMPLE=0.01", FULL: "CULPRIT_TIMED=conditions"}
# These take minutes to compile, and no target is set against them.
OPTIONAL_PEERS = {
    "`-fprofile-instr-generate`": "-fprofile-instr-generate",
    "`inline-bool-flag`": "-fsanitize-coverage=edge,inline-bool-flag",
}


def compilers(culprit: Path, all_peers: bool) -> dict[str, Command]:
    clang = measure([culprit, "cc", "-print-prog-name=clang"]).output.strip()
    return {
        PLAIN: [clang],
        LIGHT: ["env", "CULPRIT_PROFILE=light", culprit, "cc"],
        "`--coverage`": [clang, "--coverage"],
        **{name: [clang, flag] for name, flag in OPTIONAL_PEERS.items() if all_peers},
        FULL: [culprit, "cc"],
        "ASan": [clang, "-fsanitize=address"],
    }


def library(workload: str) -> Command:
    """The compiler's arguments for the library that a workload drives, if there is one."""
    if workload not in PROGRAMS:
        return []
    name = PROGRAMS[workload]
    program = json.loads(
        (ROOT / "test-programs/corpus/programs" / name / "program.json").read_text()
    )
    sources = Path(measure([CORPUS, "sources", name]).output.strip())
    files = [sources / file for file in program["sources"]]
    return [f"-I{sources}", *program["cflags"], *files, *program["libs"]]


def build(workload: str, compiler: Command, folder: Path) -> float:
    """Builds FOLDER/program at -O2, and returns the CPU seconds that took."""
    arguments = ["-O2", "-w", WORKLOADS / f"{workload}.c", *library(workload), "-o", "program"]
    folder.mkdir(parents=True)
    return measure([*compiler, *arguments], folder).cpu_seconds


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


def main(culprit: Path, workloads: list[str], rounds: int, all_peers: bool, folder: Path) -> None:
    builds = compilers(culprit, all_peers)
    places = {(w, name): folder / w / str(n) for w in workloads for n, name in enumerate(builds)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        times = pool.map(lambda key: build(key[0], builds[key[1]], places[key]), places)
        seconds = dict(zip(places, times, strict=True))

    def programs(workload: str) -> dict[str, Command]:
        return {name: ["env", places[workload, name] / "program"] for name in builds}

    def variants(workload: str) -> dict[str, Command]:
        return {
            f"{name}, `{setting}`": ["env", setting, places[workload, name] / "program"]
            for name, setting in VARIANTS.items()
        }

    running = {w: slowdowns(programs(w) | variants(w), rounds, folder) for w in workloads}
    table("CPU time, to a plain build's", running)
    # A file of fifty lines measures only the start of clang.
    compiling = {
        w: {name: seconds[w, name] / seconds[w, PLAIN] for name in builds}
        for w in workloads
        if w in PROGRAMS
    }
    if compiling:
        table("Compile time, to a plain build's", compiling)

    if "lua" in workloads:
        threaded = {name: [*command, "2"] for name, command in programs("lua").items()}
        heading(["Lua in two threads", "CPU time, to a plain build's", "To that in one thread"])
        for name, ratio in list(slowdowns(threaded, rounds, folder).items())[1:]:
            row([name, f"{ratio:.2f}", f"{ratio / running['lua'][name]:.2f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--culprit", type=Path, default=CULPRIT)
    every = [*PROGRAMS, *TIGHT_LOOPS]
    parser.add_argument("--only", nargs="+", choices=every, default=every)
    parser.add_argument("--all-peers", action="store_true", help="add two of clang's other modes")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="culprit-bench-") as scratch:
        main(
            options.culprit.resolve(),
            options.only,
            options.rounds,
            options.all_peers,
            Path(scratch),
        )
