"""What a user can do today: read the crash stack, or rank lines by Ochiai."""

from __future__ import annotations

import fcntl
import json
import math
import re
import shutil
import struct
import tempfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import suite
from .build import CLANG, build, plain_clang
from .cache import CACHE
from .model import Case, CorpusError, Line, read_json, source_line
from .process import call
from .score import Rank, position

Baselines = dict[str, Rank]
"""Rank by baseline name; a baseline that does not apply to the case is absent."""

NAMES = ("stack", "ochiai")
SYMBOLIZER = "llvm-symbolizer-19"
NEARBY = 10
COVERAGE_FLAGS = ["-O0", "-fsanitize-coverage=bb,no-prune,trace-pc-guard,pc-table"]
REPORT_OPTIONS = (
    "detect_leaks=0:abort_on_error=1:handle_abort=1:handle_sigill=1:handle_sigtrap=1"
    ":fast_unwind_on_malloc=0:stack_trace_format='#%n %s:%l'"
)
BACKTRACE = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off"]
BACKTRACE += ["-ex", "run", "-ex", "echo \\n", "-ex", "frame apply 256 -q print/x $pc"]


@dataclass(frozen=True)
class Instrumented:
    """An unoptimised coverage build, and which source lines its blocks and functions hold."""

    prog: Path
    block_count: int
    blocks_of: dict[Line, set[int]]
    function_of: dict[Line, set[Line]]


def instrument(case: Case, out: Path) -> Instrumented:
    runtime = out / "coverage.o"
    call([CLANG, "-O2", "-c", Path(__file__).with_name("coverage.c"), "-o", runtime])
    prog = build(case, plain_clang(), out, cflags=COVERAGE_FLAGS, ldflags=["-no-pie", runtime])
    suite.run(prog, out, {"CORPUS_BLOCKS": str(out / "blocks")})
    table = list(struct.iter_unpack("QQ", (out / "blocks").read_bytes()))
    starts = sorted((address, block) for block, (address, _) in enumerate(table))
    entries = sorted(address for address, is_entry in table if is_entry)

    blocks_of: dict[Line, set[int]] = defaultdict(set)
    functions: dict[int, set[Line]] = defaultdict(set)
    function_of: dict[Line, set[Line]] = {}
    for address, line in line_table(prog):
        index = bisect_right(starts, (address, len(table))) - 1
        if index >= 0:
            blocks_of[line].add(starts[index][1])
            function_of[line] = functions[bisect_right(entries, address)]
            function_of[line].add(line)
    return Instrumented(prog, len(table), blocks_of, function_of)


def line_table(prog: Path) -> list[tuple[int, Line]]:
    """The address at which each row of the DWARF line table starts, with its source line."""
    pattern = re.compile(
        r'file_names\[ *(\d+)\]:\s+name: "(.*)"|^0x(\w{16}) +(\d+) +\d+ +(\d+)(.*)', re.MULTILINE
    )
    files: dict[str, str] = {}
    rows = []
    dump = call(["llvm-dwarfdump-19", "--debug-line", prog])
    for index, name, address, number, file, flags in pattern.findall(dump):
        if name:
            files[index] = name
        elif number != "0" and "end_sequence" not in flags:
            rows.append((int(address, 16), source_line(files[file], number)))
    return rows


def crash_frames(case: Case, out: Path) -> list[Line]:
    """The source lines of the sanitizer report's stacks, or of gdb's backtrace, in order."""
    prog = build(case, plain_clang(), out, ldflags=["-no-pie"])
    options = f"{REPORT_OPTIONS}:external_symbolizer_path={shutil.which(SYMBOLIZER)}"
    outcome = suite.run(prog, suite.failing_input(case), {"ASAN_OPTIONS": options})
    if not outcome.crashed:
        raise CorpusError(f"{case.id}: its failing input does not crash")
    report = outcome.stderr.decode(errors="replace") if case.sanitize else backtrace(prog, case)
    return [
        source_line(*frame)
        for frame in re.findall(r"^(?:#\d+ )?(\S+):(\d+)$", report, re.MULTILINE)
    ]


def backtrace(prog: Path, case: Case) -> str:
    """gdb only unwinds: it cuts the line numbers of inlined calls to 16 bits."""
    printed = call([*BACKTRACE, "--args", prog, suite.failing_input(case)], cwd=prog.parent)
    found = re.findall(r"^\$\d+ = 0x(\w+)$", printed, re.MULTILINE)
    if not found:
        raise CorpusError(f"{case.id}: gdb gave no backtrace")
    top, *returns = dict.fromkeys(int(address, 16) for address in found)
    addresses = [hex(top), *(hex(address - 1) for address in returns)]
    lines = call([SYMBOLIZER, "--functions=none", "--output-style=GNU", "-e", prog, *addresses])
    return re.sub(r" \(discriminator \d+\)", "", lines)


def stack_order(frames: list[Line], function_of: dict[Line, set[Line]]) -> list[Line]:
    """Each frame's line and its nearest neighbours, top frame first; then the functions' rest."""
    walks = [
        sorted(function_of[frame], key=lambda line: (abs(line[1] - frame[1]), line[1]))
        for frame in frames
        if frame in function_of
    ]
    return [line for walk in walks for line in walk[: 1 + NEARBY]] + [
        line for walk in walks for line in walk
    ]


def ochiai_scores(case: Case, built: Instrumented) -> dict[Line, float]:
    paths = suite.case_inputs(case)
    right = [] if case.crashes else suite.expected_folder(case).iterdir()
    expected = {output.name: output.read_bytes() for output in right}
    marks_file = built.prog.with_name("marks")
    env = {**suite.QUIET, "CORPUS_MARKS": str(marks_file)}
    marks, failed = bytearray(), bytearray()
    with marks_file.open("w+b", buffering=0) as shared:
        for path in paths:
            shared.seek(0)
            shared.write(bytes(built.block_count))
            outcome = suite.run(built.prog, path, env)
            failed.append(suite.fails(case, outcome, expected.get(path.name)))
            shared.seek(0)
            marks += shared.read(built.block_count)

    # A set of runs is an integer with one byte for each run.
    failing = int.from_bytes(failed)
    runs_of = [int.from_bytes(marks[b :: built.block_count]) for b in range(built.block_count)]
    scores = {}
    for line, blocks in built.blocks_of.items():
        runs = 0
        for block in blocks:
            runs |= runs_of[block]
        if hits := (runs & failing).bit_count():
            scores[line] = math.sqrt(hits * hits / (failing.bit_count() * runs.bit_count()))
    return scores


def average_rank(scores: dict[Line, float], truth: frozenset[Line]) -> Rank:
    """The rank of the best truth line, tied lines sharing their average rank."""
    best = max((scores[line] for line in truth if line in scores), default=None)
    if best is None:
        return None
    above = sum(score > best for score in scores.values())
    tied = sum(score == best for score in scores.values())
    return above + (tied + 1) / 2


def measure(case: Case, names: Sequence[str]) -> Baselines:
    """Those of the named baselines that apply to the case."""
    ranks: Baselines = {}
    stack, ochiai = "stack" in names and case.crashes, "ochiai" in names and case.has_suite
    if not (stack or ochiai):
        return ranks
    with tempfile.TemporaryDirectory() as work:
        built = instrument(case, Path(work))
        if stack:
            frames = crash_frames(case, Path(work, "plain"))
            ranks["stack"] = position(stack_order(frames, built.function_of), case.truth)
        if ochiai:
            ranks["ochiai"] = average_rank(ochiai_scores(case, built), case.truth)
    return ranks


def load(root: Path) -> dict[str, Baselines]:
    path = root / "baseline.json"
    return dict(read_json(path)) if path.exists() else {}


def store(root: Path, case: Case, ranks: Baselines) -> None:
    with (CACHE / "baseline.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        known = load(root)
        stored = sorted({**known, case.id: known.get(case.id, {}) | ranks}.items())
        rows = [f"  {json.dumps(case_id)}: {json.dumps(row)}" for case_id, row in stored]
        (root / "baseline.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
