"""Programs and cases as they are stored under a corpus root."""

from __future__ import annotations

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Any

Line = tuple[str, int]
"""A source line: the file's base name and a 1-based line number."""


GENERATED = "generated.jsonl"


class CorpusError(Exception):
    """A failure that is reported in one message, without a traceback."""


@dataclass(frozen=True)
class Program:
    folder: Path
    crate: str
    version: str
    root: str
    sources: list[str]
    cflags: list[str]
    libs: list[str]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def generator(self) -> Path:
        return self.folder / "inputs.py"


@dataclass(frozen=True)
class Edit:
    file: str
    line: int
    old: str
    new: str


@dataclass(frozen=True)
class Case:
    id: str
    program: Program
    origin: str
    fault: str
    edits: list[Edit]
    truth: frozenset[Line]
    fails_by: str
    sanitize: bool
    failing: Path | int
    """One failing input: a file, or an index into the program's suite."""

    @property
    def crashes(self) -> bool:
        return self.fails_by == "crash"

    @property
    def has_suite(self) -> bool:
        return self.program.generator.exists()


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text())
    except (OSError, ValueError) as error:
        raise CorpusError(f"cannot read {path}: {error}") from error


def source_line(file: str, number: int | str) -> Line:
    return PurePath(file).name, int(number)


def load_program(folder: Path) -> Program:
    data = read_json(folder / "program.json")
    return Program(
        folder=folder,
        crate=data["crate"],
        version=data["version"],
        root=data["root"],
        sources=data["sources"],
        cflags=data.get("cflags", []),
        libs=data.get("libs", []),
    )


def read_generated(root: Path) -> list[dict[str, Any]]:
    path = root / GENERATED
    try:
        return [json.loads(row) for row in path.read_text().splitlines()] if path.exists() else []
    except ValueError as error:
        raise CorpusError(f"cannot read {path}: {error}") from error


def parse_case(root: Path, data: dict[str, Any]) -> Case:
    try:
        return Case(
            id=data["id"],
            program=load_program(root / "programs" / data["program"]),
            origin=data["origin"],
            fault=data["fault"],
            edits=[Edit(**edit) for edit in data["edits"]],
            truth=frozenset(source_line(*entry.rsplit(":", 1)) for entry in data["truth"]),
            fails_by=data["fails_by"],
            sanitize=data["sanitize"],
            failing=data["failing"],
        )
    except (KeyError, TypeError, ValueError) as error:
        raise CorpusError(f"{data.get('id')}: malformed case or program: {error!r}") from error


def load_cases(root: Path, patterns: str = "*") -> list[Case]:
    """The cases that match any of the comma-separated globs."""
    written = [
        {"id": path.parent.name, "failing": path.with_name("failing"), **read_json(path)}
        for path in sorted(root.glob("cases/*/case.json"))
    ]
    generated = [{"origin": "generated", **data} for data in read_generated(root)]
    cases = [parse_case(root, data) for data in written + generated]
    cases = [c for c in cases if any(fnmatchcase(c.id, glob) for glob in patterns.split(","))]
    if not cases:
        raise CorpusError(f"no case matches {patterns!r} in {root}")
    return cases


def load_case(root: Path, case_id: str) -> Case:
    case, *others = load_cases(root, case_id)
    if others:
        raise CorpusError(f"more than one case matches {case_id!r}")
    return case
