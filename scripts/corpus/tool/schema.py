"""One build that holds many mutants, of which each run switches one on."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .build import CLANG, pristine, translation_units
from .cache import cached
from .model import CorpusError, Program
from .mutations import Mutation
from .process import call
from .slots import Slot, Source

SANITIZER_STATUS = 99
ASAN_OPTIONS = "detect_leaks=0:symbolize=0:handle_segv=0:handle_sigfpe=0:handle_sigbus=0"
DECLARATIONS = "extern int corpus_mutant; extern char *corpus_reached;\n"
TYPE_ERRORS = [
    "-Werror=incompatible-pointer-types",
    "-Wno-error=incompatible-pointer-types-discards-qualifiers",
    "-Werror=compare-distinct-pointer-types",
    "-Werror=pointer-integer-compare",
    "-Werror=pointer-type-mismatch",
    "-Werror=conditional-type-mismatch",
]


class Ending(Enum):
    EXIT = "exit"
    SIGNAL = "signal"
    REPORT = "sanitizer report"
    HANG = "hang"


@dataclass(frozen=True)
class Result:
    ending: Ending
    output_hash: bytes
    reached: bytes


class Server:
    """A program that is linked with forks.c."""

    def __init__(self, process: subprocess.Popen[bytes], slots: int) -> None:
        assert process.stdin and process.stdout
        self.requests, self.replies, self.slots = process.stdin, process.stdout, slots

    def run(self, path: Path, mutant: int = -1) -> Result:
        self.requests.write(b"%d %b\n" % (mutant, bytes(path)))
        self.requests.flush()
        status, _, output_hash = self.replies.readline().partition(b" ")
        if not status:
            raise CorpusError("the fork server died")
        return Result(ending(int(status)), output_hash, self.replies.read(self.slots))


def ending(status: int) -> Ending:
    if not os.WIFSIGNALED(status):
        return Ending.REPORT if os.WEXITSTATUS(status) == SANITIZER_STATUS else Ending.EXIT
    over_limit = os.WTERMSIG(status) in (signal.SIGPROF, signal.SIGXFSZ, signal.SIGKILL)
    return Ending.HANG if over_limit else Ending.SIGNAL


@contextmanager
def serve(prog: Path, slots: int = 0) -> Iterator[Server]:
    pipe, env = subprocess.PIPE, {"ASAN_OPTIONS": ASAN_OPTIONS}
    with subprocess.Popen([prog, str(slots)], stdin=pipe, stdout=pipe, env=env) as process:
        yield Server(process, slots)


def server_flags() -> list[str | Path]:
    """What to add when linking."""
    source = Path(__file__).with_name("forks.c")
    compile_to = [CLANG, "-O2", "-c", str(source), "-o"]
    obj = cached("objects", source.read_bytes(), lambda out: call([*compile_to, out]), ".o")
    return ["-Wl,--wrap=main", obj]


def label(slot: Slot) -> str:
    """Makes the compiler blame the slot for errors in the text that follows."""
    return f'\n#line 1 "slot-{slot.start}"\n'


def choice(slot: Slot, alternatives: Mapping[str, tuple[str, str]]) -> str:
    """C that takes the first alternative whose test holds, and otherwise the slot's own text.

    Each is given as a test and a text, under a name that the compiler's errors will bear.
    """
    original = f"{label(slot)}{slot.source.text[slot.start : slot.end]}\n"
    form = "if ({}) {{ {} }} else" if slot.form == "statement" else "({}) ? ({}) :"
    if slot.form in ("if", "loop"):
        form = "({}) ? !!({}) :"
    others = "".join(
        f'\n#line 1 "{name}"\n{form.format(*each)}' for name, each in alternatives.items()
    )
    return f"{others} {{{original}}}" if slot.form == "statement" else f"({others} ({original}))"


def rewrite(texts: Mapping[Slot, str], src: Path) -> None:
    by_source: dict[Source, list[Slot]] = defaultdict(list)
    for slot in texts:
        by_source[slot.source].append(slot)
    for source, slots in by_source.items():
        pieces, position = [DECLARATIONS], 0
        for slot in sorted(slots, key=lambda slot: slot.start):
            # A value of the wrong type is reported at the declaration before it.
            line_start = max(position, source.text.rfind("\n", 0, slot.start))
            before = source.text[line_start : slot.start]
            cut = line_start if source.code[line_start : slot.start] == before else slot.start
            pieces += [source.text[position:cut], label(slot), source.text[cut : slot.start]]
            pieces.append(texts[slot])
            position = slot.end
        (src / source.name).write_bytes(
            "".join([*pieces, source.text[position:]]).encode("latin-1")
        )


def switched(mutants: Sequence[Mutation]) -> dict[Slot, str]:
    """Slots that obey the mutant whose index the run names."""
    alternatives: dict[Slot, dict[str, tuple[str, str]]] = defaultdict(dict)
    for index, mutant in enumerate(mutants):
        alternatives[mutant.slot][f"mutant-{index}"] = f"corpus_mutant == {index}", mutant.mutated()
    return {slot: choice(slot, each) for slot, each in alternatives.items()}


def marked(slots: Sequence[Slot]) -> dict[Slot, str]:
    """Slots that note when they are reached."""
    return {
        slot: choice(slot, {"mark": (f"corpus_reached[{index}] = 1, 0", "0" + ";" * is_statement)})
        for index, slot in enumerate(slots)
        for is_statement in [slot.form == "statement"]
    }


def well_typed(program: Program, mutants: list[Mutation], src: Path) -> list[Mutation]:
    """Those of one file's mutants that the compiler accepts."""
    shutil.copytree(pristine(program), src, dirs_exist_ok=True)
    while mutants:
        rewrite(switched(mutants), src)
        command = [CLANG, "-fsyntax-only", "-ferror-limit=0", *TYPE_ERRORS, *program.cflags]
        name = mutants[0].slot.source.name
        done = subprocess.run(
            [*command, name], cwd=src, capture_output=True, check=False, errors="replace"
        )
        if done.returncode == 0:
            break
        blamed = set(re.findall(r"^([\w-]+):\d+:\d+: error", done.stderr, re.MULTILINE))
        names = [{f"mutant-{index}", f"slot-{m.slot.start}"} for index, m in enumerate(mutants)]
        if all(blamed.isdisjoint(each) for each in names):
            errors = "".join(re.findall(r".*error: .*\n", done.stderr))
            raise CorpusError(f"cannot mutate {name}:\n{errors}")
        mutants = [m for m, each in zip(mutants, names, strict=True) if blamed.isdisjoint(each)]
    return mutants


def build_schema(program: Program, texts: Mapping[Slot, str], flags: list[str], src: Path) -> Path:
    shutil.copytree(pristine(program), src, dirs_exist_ok=True)
    rewrite(texts, src)
    inputs = [*translation_units(program), *server_flags(), *program.libs]
    call([CLANG, "-w", *flags, *program.cflags, *inputs, "-o", "prog"], cwd=src)
    return src / "prog"
