"""inputs.py OUT_DIR COUNT SEED: an input for each one-line case of Oniguruma's UTF-8 tests."""

from __future__ import annotations

import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FILES = ("utf8", "syntax", "options")
WORDS = set(re.findall(r'\{"(\w+)", \.', Path(__file__).with_name("driver.c").read_text()))
STRING = r'"((?:\\.|[^"\\])*)"'
CASE = re.compile(rf"\s*(?:x2|x3|n|e)\((?:([A-Z_| ]+),)?\s*{STRING},\s*{STRING}\s*[,)]")
ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]+)|([0-7]{1,3})|(.))")
CONTROLS = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
ALIASES = {"OIA": "IGNORECASE|IGNORECASE_IS_ASCII"}


def unescape(escape: re.Match[str]) -> str:
    digits, octal, other = escape.groups()
    if other:
        return CONTROLS.get(other, other)
    return chr((int(digits, 16) if digits else int(octal, 8)) & 0xFF)


def quote(literal: str) -> str | None:
    """A C string literal in the driver's notation, or None if it is not UTF-8."""
    text = ESCAPE.sub(unescape, literal).partition("\0")[0]
    try:
        text.encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        return None
    return "".join(c if " " <= c <= "~" and c != "%" else f"%{ord(c):02X}" for c in text)


def cases(source: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each case with the syntax that it runs under. Helper functions run under several."""
    helpers: dict[str, list[re.Match[str]]] = {}
    helper, syntax = None, ""
    for line in source.split("\n"):
        if start := re.match(r"(?:static|extern) int (\w+)\(", line):
            helper = None if start[1] == "main" else helpers.setdefault(start[1], [])
        elif chosen := re.match(r"\s*Syntax = ONIG_SYNTAX_(\w+);", line):
            syntax = chosen[1]
        elif call := re.match(r"\s*(test_\w+)\(\);", line):
            yield from ((syntax, case) for case in helpers.get(call[1], []))
        elif (case := CASE.match(line)) and "://" not in line[case.end() :]:
            # A case with a link beside it comes from a crash report, and is left out.
            if helper is None:
                yield syntax, case
            else:
                helper.append(case)


def tests(source: str) -> Iterator[str]:
    for syntax, case in cases(source):
        flags = ALIASES.get(case[1], case[1] or "").replace("ONIG_OPTION_", "")
        options = [
            word for word in re.findall(r"\w+", f"{syntax} {flags}".lower()) if word != "none"
        ]
        pattern, subject = quote(case[2]), quote(case[3])
        if WORDS.issuperset(options) and pattern is not None and subject is not None:
            yield f"{' '.join(options)}\n{pattern}\n{subject}\n"


def main() -> None:
    out, count, seed = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    found: dict[str, str] = {}
    for name in FILES:
        if (path := Path(f"../test/test_{name}.c")).exists():
            for index, test in enumerate(tests(path.read_bytes().decode("latin-1"))):
                found.setdefault(test, f"{name}-{index:04}")
    for test in random.Random(seed).sample(list(found), min(count, len(found))):
        (out / found[test]).write_text(test)


if __name__ == "__main__":
    main()
