"""Putting a fault into a library's source, and compiling it."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .cache import CACHE, cached
from .model import Case, CorpusError, Edit, Program, Undo
from .packages import source_folder
from .process import call

CLANG = "clang-19"
SOURCE_SUFFIXES = {".c", ".h", ".inc", ".def"}


@dataclass(frozen=True)
class Compiler:
    command: Sequence[str]
    version: str | None = None
    """Whatever else decides the objects that it makes. Without it they are not cached."""


@cache
def plain_clang() -> Compiler:
    return Compiler([CLANG, "-w"], call([CLANG, "--version"]))


def culprit_cc(culprit: str) -> Compiler:
    """Objects depend on the plugin alone, so they outlive changes to the analyzer."""
    flags = call([culprit, "flags"])
    plugins = [Path(path).read_bytes() for path in re.findall(r"-fpass-plugin=(\S+)", flags)]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("CULPRIT_"))
    digest = hashlib.sha256(b"".join(plugins)).hexdigest()
    return Compiler([culprit, "cc"], repr((re.sub(r"/\S+", "", flags), settings, digest)))


def copy_sources(program: Program, src: Path) -> None:
    """Copy the library's C files, then the program's own (driver, config headers) over them."""
    for origin in (source_folder(program.release), *program.folders):
        for path in origin.rglob("*"):
            if path.suffix in SOURCE_SUFFIXES and path.is_file():
                target = src / path.relative_to(origin)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
    if script := program.file("prepare.sh"):
        call(["sh", script, source_folder(program.release)], cwd=src)


def apply_edit(edit: Edit, src: Path) -> None:
    path = src / edit.file
    lines = path.read_bytes().split(b"\n")
    old, new = edit.old.encode(), edit.new.encode()
    if not 1 <= edit.line <= len(lines) or old not in lines[edit.line - 1]:
        raise CorpusError(f"{edit.file}:{edit.line} does not contain {edit.old!r}")
    if b"\n" in new:
        raise CorpusError(f"{edit.file}:{edit.line}: an edit must keep line numbers")
    lines[edit.line - 1] = lines[edit.line - 1].replace(old, new, 1)
    path.write_bytes(b"\n".join(lines))


def apply_undo(undo: Undo, program: Program, src: Path) -> None:
    if program.before is None:
        raise CorpusError(f"{program.name} names no earlier release to undo a fix from")
    lines = (src / undo.file).read_bytes().split(b"\n")
    earlier = (source_folder(program.before) / undo.file).read_bytes().split(b"\n")
    at, old = undo.at - 1, undo.old - 1
    if not (0 <= at <= len(lines) - undo.drop and old + undo.take <= len(earlier)):
        raise CorpusError(f"{undo} reaches outside the file")
    lines[at : at + undo.drop] = earlier[old : old + undo.take]
    (src / undo.file).write_bytes(b"\n".join(lines))


def put_fault(case: Case, src: Path) -> set[str]:
    """Returns the names of the files that it changed."""
    for edit in case.edits:
        apply_edit(edit, src)
    # From the bottom up, since each moves the lines below it.
    for undo in sorted(case.undo, key=lambda undo: -undo.at):
        apply_undo(undo, case.program, src)
    return {edit.file for edit in case.edits} | {undo.file for undo in case.undo}


def pristine(program: Program) -> Path:
    """The unedited sources, in a folder that stays."""
    files = [path for folder in program.folders for path in sorted(folder.iterdir())]
    files = [path for path in files if path.suffix in {*SOURCE_SUFFIXES, ".sh"}]
    key = (program.release, [(path.name, path.read_bytes()) for path in files])
    return cached("sources", key, lambda folder: copy_sources(program, folder))


def translation_units(program: Program) -> list[str]:
    return list(dict.fromkeys([*program.sources, "driver.c"]))


def base_flags(sanitize: bool) -> list[str]:
    return ["-g", "-O1", *(["-fsanitize=address"] if sanitize else [])]


def build(
    case: Case,
    compiler: Compiler,
    out: Path,
    fixed: bool = False,
    cflags: Sequence[str] = (),
    ldflags: Sequence[str | Path] = (),
    name: str = "prog",
) -> Path:
    """Compile each file and link them as OUT/NAME, as a makefile would, from OUT/src.

    With a compiler whose objects are cached, only the edited files are compiled there, and only
    if OUT does not hold them already.
    """
    program, src = case.program, out / "src"
    original, units = pristine(program), translation_units(program)
    shutil.copytree(original, src, dirs_exist_ok=True)
    edited = set() if fixed else put_fault(case, src)
    flags = [*base_flags(case.sanitize), *program.cflags, *cflags]
    stamp = out / "objects.stamp"
    recipe = repr((compiler.version, flags, original, src, fixed, case.edits, case.undo))
    is_current = compiler.version is not None and stamp.exists() and stamp.read_text() == recipe
    if not is_current:
        stamp.unlink(missing_ok=True)

    def compile_unit(unit: str) -> Path:
        def write(obj: Path, folder: Path = original) -> Path:
            call([*compiler.command, *flags, "-c", unit, "-o", obj], cwd=folder)
            return obj

        def write_lasting(obj: Path) -> None:
            """Culprit finds how an object was made by the name that it was compiled to."""
            obj.hardlink_to(write(CACHE / "objects" / f"{uuid.uuid4().hex}.o"))

        # An edited file that is no unit is included by some.
        if compiler.version is None or unit in edited or not edited.issubset(units):
            obj = out / (unit.replace("/", "_") + ".o")
            return obj if is_current and obj.exists() else write(obj, src)
        return cached("objects", (compiler.version, flags, original, unit), write_lasting, ".o")

    objects = [compile_unit(unit) for unit in units]
    stamp.write_text(recipe)
    link = [*compiler.command, *base_flags(case.sanitize), *ldflags]
    call([*link, *objects, "-o", out / name, *program.libs], cwd=src)
    return out / name
