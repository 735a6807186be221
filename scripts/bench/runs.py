#!/usr/bin/env python3
"""Measures how many runs a second `culprit run` makes of a small program, beside AFL++."""

import argparse
import os
import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from timing import CULPRIT, ROOT, Command, Measurement, heading, measure, row, time_ratio

PROGRAM = ROOT / "test-programs" / "demo" / "calc.c"
PEER = "`afl-showmap -i`, one core"


def write_inputs(folder: Path, count: int) -> None:
    folder.mkdir()
    numbers = random.Random(1)
    for index in range(count):
        a, b, c = (numbers.randrange(1, 1000) for _ in range(3))
        (folder / str(index)).write_text(f"print {a} + {b} * {c};\n")


def main(culprit: Path, count: int, rounds: int, folder: Path) -> None:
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
    results: dict[str, list[Measurement]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, command in contenders.items():
            results[name].append(measure(command, folder))
            shutil.rmtree(folder / "out")
    heading([f"{count:,} inputs", "Runs a second", "Ratio to the first"])
    for name, times in results.items():
        rate = count / statistics.median(each.seconds for each in times)
        row([name, f"{rate:,.0f}", f"{time_ratio(results[PEER], times):.2f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--culprit", type=Path, default=CULPRIT)
    parser.add_argument("--inputs", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    # In memory, so that AFL++ is not slowed by the file that it writes for each run.
    with tempfile.TemporaryDirectory(prefix="culprit-bench-", dir="/dev/shm") as scratch:
        main(options.culprit.resolve(), options.inputs, options.rounds, Path(scratch))
