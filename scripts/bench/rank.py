#!/usr/bin/env python3
"""Measures `culprit rank`: beside NumPy, at ten times the runs, and on real runs of Lua.

Each round times every contender once, and a ratio is the median of the rounds' ratios. Run it with
a Python that has NumPy, after `cargo build --release --package culprit-store --example flag_runs`.
"""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from os import wait4
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORPUS = HERE.parent / "corpus" / "corpus"
LUA_CASE = "lua-1"

Command = list[str | Path]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    output: str


def measure(command: Command) -> Measurement:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {shlex.join(map(str, command))}")
    return Measurement(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def in_rounds(commands: list[Command], rounds: int) -> list[tuple[Measurement, ...]]:
    """Each command's measurements."""
    return list(zip(*([measure(command) for command in commands] for _ in range(rounds))))


def row(name: str, times: tuple[Measurement, ...], peer: tuple[Measurement, ...]) -> None:
    seconds = statistics.median(each.seconds for each in times)
    ratio = statistics.median(a.seconds / b.seconds for a, b in zip(times, peer))
    memory = max(each.megabytes for each in times)
    print(f"| {name} | {seconds:.2f} s | {ratio:.2f} | {memory:.0f} MB |", flush=True)


def heading(title: str) -> None:
    print(f"\n| {title} | Time | Ratio to the first | Peak memory |\n| --- | --- | --- | --- |")


def flags(culprit: Path, folder: Path, runs: int, rounds: int) -> None:
    generator = culprit.parent / "examples" / "flag_runs"
    small, large = folder / "small", folder / "large"
    measure([generator, small, str(runs), "--bits"])
    measure([generator, large, str(10 * runs)])
    rank: Command = [culprit, "rank", "--format=json", "--store"]
    peer: Command = [sys.executable, HERE / "numpy_rank.py", small / "bits"]
    contenders: dict[str, Command] = {
        "`rank --metric ochiai`": [*rank, small / "store", "--metric=ochiai"],
        "NumPy, a byte for each flag": [*peer, "bytes"],
        "NumPy, packed bits and popcount": [*peer, "popcount"],
        "`rank`, default metric": [*rank, small / "store"],
        "`rank --metric ochiai`, ten times the runs": [*rank, large / "store", "--metric=ochiai"],
    }
    results = in_rounds(list(contenders.values()), rounds)
    best = json.loads(results[0][0].output)["predicates"][0]["score"]
    if not all(math.isclose(best, float(each[0].output.split()[0])) for each in results[1:3]):
        sys.exit("culprit and NumPy disagree on the best score")
    heading(f"{runs:,} runs of 20,000 flags")
    for name, times in zip(contenders, results):
        row(name, times, results[0])


def lua(culprit: Path, folder: Path, runs: int, rounds: int) -> None:
    store = folder / "lua-store"
    measure([CORPUS, "build", LUA_CASE, "--cc", shlex.join([str(culprit), "cc"]), "--out", folder])
    measure([CORPUS, "inputs", LUA_CASE, "--out", folder, "-n", str(runs)])
    inputs, program = folder / "inputs", folder / "prog"
    ran = measure([culprit, "run", "--store", store, "--inputs", inputs, "--", program, "@@"])
    (ranked,) = in_rounds([[culprit, "rank", "--format=json", "--store", store]], rounds)
    heading(f"{runs:,} `full` runs of Lua")
    row("`run`", (ran,), (ran,))
    row("`rank`", ranked, (ran,) * rounds)
    size = sum(file.stat().st_size for file in store.rglob("*") if file.is_file())
    print(f"\nThe store takes {size / runs:,.0f} bytes a run, inputs and site tables included.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--culprit", type=Path, default=HERE.parents[1] / "target/release/culprit")
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["flags", "lua"])
    options = parser.parse_args()
    for benchmark in (flags, lua):
        if options.only in (None, benchmark.__name__):
            with tempfile.TemporaryDirectory(prefix="culprit-bench-") as folder:
                benchmark(options.culprit.resolve(), Path(folder), options.runs, options.rounds)


if __name__ == "__main__":
    main()
