#!/usr/bin/env python3
"""Measures a traced run beside MSan with origin tracking, and what an answer takes."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from timing import CORPUS, CULPRIT, ROOT, Command, heading, measure, row

PROGRAM = ROOT / "test-programs/corpus/programs/lua"
# The driver stops a script after 200,000 instructions, so the work is in library calls.
SCRIPT = """local items = {}
for i = 1, 2000 do items[i] = (i * 7919) % 2003 end
local text = table.concat(items, " ")
for round = 1, ROUNDS do
  table.sort(table.move(items, 1, #items, 1, {}))
  text:gsub("(%d+) (%d+)", "%2 %1")
end
"""
ROUNDS = 12


def build(compiler: Command, program: Path) -> float:
    """Returns the CPU seconds that it took."""
    listing = json.loads((PROGRAM / "program.json").read_text())
    sources = Path(measure([CORPUS, "sources", "lua"]).output.strip())
    files = [*listing["sources"], "driver.c"]
    flags = ["-O2", "-w", *listing["cflags"]]
    return measure([*compiler, *flags, *files, "-o", program, "-lm"], sources).cpu_seconds


def main(culprit: Path, rounds: int, folder: Path) -> None:
    clang = measure([culprit, "cc", "-print-prog-name=clang"]).output.strip()
    compilers: dict[str, Command] = {
        "plain": [clang],
        "msan": [clang, "-fsanitize=memory", "-fsanitize-memory-track-origins=2"],
        "full": [culprit, "cc"],
    }
    compiling = {name: build(compiler, folder / name) for name, compiler in compilers.items()}
    script = folder / "work.lua"
    script.write_text(SCRIPT.replace("ROUNDS", str(ROUNDS)))
    lines = (PROGRAM / "driver.c").read_text().splitlines()
    last_call = next(number for number, line in enumerate(lines, 1) if "lua_close" in line)
    question = ["--at", f"driver.c:{last_call}", "--format", "json", "--inputs", script.name]

    slowdowns: dict[str, list[float]] = {"msan": [], "full": []}
    answers = []
    for _ in range(rounds):
        plain, msan = (measure([folder / name, script]).seconds for name in ("plain", "msan"))
        answers.append(measure([culprit, "why", *question, "--", "./full", "@@"], folder))
        run = json.loads(answers[-1].output)["run"]
        slowdowns["msan"].append(msan / plain)
        slowdowns["full"].append(run["seconds"] / plain)

    heading(["Lua at -O2, to a plain build", "Run time", "Compile time", "File size"])
    for name, label in [("full", "traced"), ("msan", "MSan with origins")]:
        size = (folder / name).stat().st_size / (folder / "plain").stat().st_size
        ratios = [statistics.median(slowdowns[name]), compiling[name] / compiling["plain"], size]
        row([label, *(f"{ratio:.1f}" for ratio in ratios)])
    heading(["Events", "Seconds to the answer", "Peak MB"])
    seconds = statistics.median(answer.seconds for answer in answers)
    row([f"{run['events']:,}", f"{seconds:.1f}", f"{max(a.megabytes for a in answers):.0f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--culprit", type=Path, default=CULPRIT)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="culprit-bench-") as scratch:
        main(options.culprit.resolve(), options.rounds, Path(scratch))
