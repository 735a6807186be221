"""Getting a library's source through cargo, editing it and compiling it."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .model import Case, CorpusError, Edit, Program

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "culprit-corpus"
CLANG = "clang-19"
SOURCE_SUFFIXES = {".c", ".h", ".inc", ".def"}
MANIFEST = """\
[package]
name = "corpus-source"
version = "0.0.0"
edition = "2021"

[lib]
path = "lib.rs"

[dependencies]
{crate} = {{ version = "={version}", default-features = false }}

[workspace]
"""


def call(command: Sequence[str | Path], cwd: Path | None = None, timeout: float = 3600) -> str:
    """Run a command and return its stdout. On failure the error ends with its stderr."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            timeout=timeout,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise CorpusError(f"{name} ran for more than {timeout:g} s") from error
    except OSError as error:
        raise CorpusError(f"cannot run {name}: {error.strerror}") from error
    if done.returncode != 0:
        stderr = done.stderr.decode(errors="replace")
        raise CorpusError(f"{name} exited with status {done.returncode}\n{stderr}".strip())
    return done.stdout.decode(errors="replace")


def cached(kind: str, key: object, make: Callable[[Path], object], suffix: str = "") -> Path:
    """A file or folder that `make` writes once, however many processes want it."""
    path = CACHE / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:20]
    path = path.with_suffix(suffix)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                    make(Path(scratch, "partial"))
                    Path(scratch, "partial").rename(path)
            path.with_suffix(".lock").unlink(missing_ok=True)
    return path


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


def crate_folder(program: Program) -> Path:
    """Where cargo unpacked the program's crate. Nothing in the crate is run."""
    version = program.version.partition("+")[0]
    scratch = CACHE / "crates" / f"{program.crate}-{version}"
    known = scratch / "location"
    if known.exists() and Path(known.read_text(), "Cargo.toml").is_file():
        return Path(known.read_text())
    scratch.mkdir(parents=True, exist_ok=True)
    (scratch / "lib.rs").touch()
    (scratch / "Cargo.toml").write_text(MANIFEST.format(crate=program.crate, version=version))
    metadata = json.loads(call(["cargo", "metadata", "--format-version", "1"], cwd=scratch))
    for package in metadata["packages"]:
        if (package["name"], package["version"].partition("+")[0]) == (program.crate, version):
            folder = Path(package["manifest_path"]).parent
            known.write_text(str(folder))
            return folder
    raise CorpusError(f"cargo did not provide {program.crate} {version}")


def copy_sources(program: Program, src: Path) -> None:
    """Copy the library's C files, then the program's own (driver, config headers) over them."""
    for origin in (crate_folder(program) / program.root, program.folder):
        if not origin.is_dir():
            raise CorpusError(f"no source folder {origin}")
        for path in origin.rglob("*"):
            if path.suffix in SOURCE_SUFFIXES and path.is_file():
                target = src / path.relative_to(origin)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)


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


def pristine(program: Program) -> Path:
    """The unedited sources, in a folder that stays."""
    own = [(path.name, path.read_bytes()) for path in sorted(program.folder.glob("*.[ch]"))]
    key = (program.crate, program.version, program.root, own)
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
) -> Path:
    """Compile each file and link them as OUT/prog, as a makefile would, from OUT/src.

    With a compiler whose objects are cached, only the edited files are compiled there.
    """
    program, src = case.program, out / "src"
    original, units = pristine(program), translation_units(program)
    edits = [] if fixed else case.edits
    shutil.copytree(original, src, dirs_exist_ok=True)
    for edit in edits:
        apply_edit(edit, src)
    edited = {edit.file for edit in edits}
    flags = [*base_flags(case.sanitize), *program.cflags, *cflags]

    def compile_unit(unit: str) -> Path:
        def write(obj: Path, folder: Path = original) -> Path:
            call([*compiler.command, *flags, "-c", unit, "-o", obj], cwd=folder)
            return obj

        # An edited file that is no unit is included by some.
        if compiler.version is None or unit in edited or not edited.issubset(units):
            return write(out / (unit.replace("/", "_") + ".o"), src)
        return cached("objects", (compiler.version, flags, original, unit), write, ".o")

    objects = [compile_unit(unit) for unit in units]
    link = [*compiler.command, *base_flags(case.sanitize), *ldflags]
    call([*link, *objects, "-o", out / "prog", *program.libs], cwd=src)
    return out / "prog"
