"""Timing commands in rounds, so that each figure is a ratio to a peer measured beside it."""

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "scripts" / "corpus" / "corpus"
CULPRIT = ROOT / "target" / "release" / "culprit"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(command: Command, folder: Path | None = None) -> Measurement:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {shlex.join(map(str, command))}")
    seconds = time.perf_counter() - start
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def in_rounds(
    commands: Mapping[str, Command], rounds: int, folder: Path | None = None
) -> dict[str, list[Measurement]]:
    """Each round times every command once, so that a slow spell of the machine hits them all."""
    results: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            results[name].append(measure(command, folder))
    return results


def time_ratio(own: Sequence[Measurement], peer: Sequence[Measurement]) -> float:
    return statistics.median(a.seconds / b.seconds for a, b in zip(own, peer, strict=True))


def cpu_ratio(own: Sequence[Measurement], peer: Sequence[Measurement]) -> float:
    return statistics.median(a.cpu_seconds / b.cpu_seconds for a, b in zip(own, peer, strict=True))


def row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(cells: Sequence[str]) -> None:
    print()
    row(cells)
    row("---" for _ in cells)
