#!/usr/bin/env python3
"""Measures runs a second of a small program: `culprit run` beside AFL++, and each sandbox."""

import argparse
import os
import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from timing import CULPRIT, ROOT, Command, Measurement, cpu_ratio, heading, measure, row, time_ratio

PROGRAM = ROOT / "test-programs" / "interpreter" / "calc.c"
PEER = "`afl-showmap -i`, one core"
SANDBOXES = {
    "none": "--no-sandbox",
    "namespaces": "--sandbox=namespaces",
    "landlock": "--sandbox=landlock",
    "copies": "--sandbox=copies",
}
# Linked in, it makes every run leave a file for the sandbox to take away.
WRITER = """#include <stdio.h>
__attribute__((constructor)) static void write_log(void) {
    FILE *log = fopen("log", "w");
    fputs("started\\n", log);
    fclose(log);
}
"""


def write_inputs(folder: Path, count: int) -> None:
    folder.mkdir()
    numbers = random.Random(1)
    for index in range(count):
        a, b, c = (numbers.randrange(1, 1000) for _ in range(3))
        (folder / str(index)).write_text(f"print {a} + {b} * {c};\n")


def in_rounds(
    contenders: dict[str, Command], rounds: int, folder: Path
) -> dict[str, list[Measurement]]:
    results: dict[str, list[Measurement]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, command in contenders.items():
            results[name].append(measure(command, folder))
            shutil.rmtree(folder / "out")
    return results


def sandboxes(culprit: Path, count: int, rounds: int, folder: Path) -> None:
    """The seed makes every kind run the same inputs. Setting up is part of the time."""
    folder.mkdir()
    shutil.copy(PROGRAM.with_name("crash.calc"), folder)
    (folder / "writer.c").write_text(WRITER)
    heading(["Each run", "Sandbox", "Runs a second", "Ratio to none", "By CPU time"])
    for habit, sources in {"writes nothing": [], "writes a file": ["writer.c"]}.items():
        measure([culprit, "cc", "-O2", PROGRAM, *sources, "-o", "ours"], folder)
        explore: Command = [culprit, "explore", "--store=out", "--inputs=crash.calc", "-j1"]
        contenders: dict[str, Command] = {
            name: [*explore, f"--runs={count}", flag, "--", "./ours", "@@"]
            for name, flag in SANDBOXES.items()
        }
        results = in_rounds(contenders, rounds, folder)
        for name, times in results.items():
            # It begins "Tried N cases".
            rate = statistics.median(int(each.output.split()[1]) / each.seconds for each in times)
            ratios = (ratio(results["none"], times) for ratio in (time_ratio, cpu_ratio))
            row([habit, name, f"{rate:,.0f}", *(f"{ratio:.2f}" for ratio in ratios)])


def beside_afl(culprit: Path, count: int, rounds: int, folder: Path) -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        sys.exit("this benchmark needs two cores")
    write_inputs(folder / "inputs", count)
    measure([culprit, "cc", "-O2", PROGRAM, "-o", "ours"], folder)
    measure(["env", "AFL_QUIET=1", "afl-clang-fast", "-O2", PROGRAM, "-o", "theirs"], folder)
    one, two = (["taskset", "-c", ",".join(map(str, cores[:n]))] for n in (1, 2))
    run: Command = [culprit, "run", "--store", "out", "--inputs", "inputs", "--", "./ours", "@@"]
    contenders: dict[str, Command] = {
        PEER: [*one, "afl-showmap", "-q", "-i", "inputs", "-o", "out", "--", "./theirs", "@@"],
        "`run`, one core": [*one, *run],
        "`run`, two cores": [*two, *run],
    }
    results = in_rounds(contenders, rounds, folder)
    heading([f"{count:,} inputs", "Runs a second", "Ratio to the first"])
    for name, times in results.items():
        rate = count / statistics.median(each.seconds for each in times)
        row([name, f"{rate:,.0f}", f"{time_ratio(results[PEER], times):.2f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--culprit", type=Path, default=CULPRIT)
    parser.add_argument("--inputs", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["afl", "sandboxes"])
    options = parser.parse_args()
    # In memory, so that AFL++ is not slowed by the file that it writes for each run.
    with tempfile.TemporaryDirectory(prefix="culprit-bench-", dir="/dev/shm") as scratch:
        given = (options.culprit.resolve(), options.inputs, options.rounds)
        if options.only != "sandboxes":
            beside_afl(*given, Path(scratch))
        if options.only != "afl":
            sandboxes(*given, Path(scratch) / "sandboxes")
