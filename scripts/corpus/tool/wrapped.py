"""A wrong-output case as one failing cmocka test among passing ones."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from string import Template

from .build import Compiler, build
from .model import Case, CorpusError
from .suite import QUIET, failing_input, fixed_outputs, inputs, run

PASSING_TESTS = 30
CANDIDATES = 60
"""How many generated inputs the passing tests are taken from."""
PROGRAM = "tests/prog"
"""Beside the case's own program."""
FAILING_TEST = "test_reported"
WRAPPED = ["main", "printf", "puts", "putchar", "fwrite", "fputc"]

# The linker sends the driver's and the library's printing here, so neither is edited.
TESTS = Template(r"""
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

int __real_main(int argc, char **argv);

static char printed[1 << 22];
static size_t used;

size_t __wrap_fwrite(const void *bytes, size_t size, size_t count, FILE *stream) {
    if (stream == stdout && size * count < sizeof printed - used) {
        memcpy(printed + used, bytes, size * count);
        used += size * count;
    }
    return count;
}

int __wrap_fputc(int byte, FILE *stream) {
    if (stream == stdout && used + 1 < sizeof printed) printed[used++] = (char)byte;
    return byte;
}

int __wrap_putchar(int byte) { return __wrap_fputc(byte, stdout); }

int __wrap_puts(const char *text) {
    __wrap_fwrite(text, 1, strlen(text), stdout);
    return __wrap_putchar('\n');
}

int __wrap_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(printed + used, sizeof printed - used, format, arguments);
    va_end(arguments);
    if (length > 0 && (size_t)length < sizeof printed - used) used += (size_t)length;
    return length;
}

/* Compares line by line, as a test of a program's output would. */
static void expect_output(char *input, const char *expected) {
    char *argv[] = {"driver", input, NULL};
    used = 0;
    __real_main(2, argv);
    printed[used] = '\0';
    for (const char *actual = printed; *actual != '\0' || *expected != '\0';) {
        size_t length = strcspn(expected, "\n");
        length += expected[length] == '\n';
        char *actual_line = calloc(length + 2, 1), *expected_line = strndup(expected, length);
        strncpy(actual_line, actual, length ? length : 1);
        assert_string_equal(actual_line, expected_line);
        free(actual_line);
        free(expected_line);
        actual += length;
        expected += length;
    }
}

$tests
int __wrap_main(void) {
    const struct CMUnitTest tests[] = {
$entries    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
""")


def literal(text: bytes) -> str:
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in text)
    return f'"{"".join(plain)}"'


def chosen_tests(case: Case, prog: Path, cflags: Sequence[str]) -> dict[str, tuple[Path, bytes]]:
    """By name, each test's input and right output. The failing one is in the middle."""
    candidates, failing = inputs(case.program, CANDIDATES), failing_input(case)
    right = fixed_outputs(case, [*candidates, failing], cflags)
    if b"\0" in right[failing]:
        raise CorpusError(f"{case.id}: its right output is no text")

    def passes(path: Path) -> bool:
        ran = run(prog, path, {**QUIET, "CULPRIT_STORE": "off"})
        return not ran.crashed and ran.stdout == right[path] and b"\0" not in ran.stdout

    passing = islice(filter(passes, candidates), PASSING_TESTS)
    named = [(f"test_input_{n}", path) for n, path in enumerate(passing)]
    named.insert(len(named) // 2, (FAILING_TEST, failing))
    return {name: (path, right[path]) for name, path in named}


def build_tests(case: Case, compiler: Compiler, prog: Path, cflags: Sequence[str]) -> Path:
    """Link the objects of the case's `prog` as a program in which `FAILING_TEST` alone fails."""
    folder = (prog.parent / PROGRAM).parent
    folder.mkdir(exist_ok=True)
    tests, entries = "", ""
    for name, (path, output) in chosen_tests(case, prog, cflags).items():
        copy = literal(bytes(shutil.copyfile(path, folder / f"{name}.txt")))
        tests += f"static void {name}(void **state) {{\n"
        tests += f"    expect_output({copy}, {literal(output)});\n}}\n\n"
        entries += f"        cmocka_unit_test({name}),\n"
    source = folder / "test_outputs.c"
    source.write_text(TESTS.substitute(tests=tests, entries=entries))
    wraps = [f"-Wl,--wrap={name}" for name in WRAPPED]
    ldflags: list[str | Path] = ["-O0", source, *wraps, "-Wl,--no-as-needed", "-lcmocka"]
    return build(case, compiler, prog.parent, cflags=cflags, ldflags=ldflags, name=PROGRAM)


def check_report(case: Case, report: str) -> None:
    """A test that fails for the wrapping's sake would make the position meaningless."""
    runs = json.loads(report)["runs"]
    if runs["failing"] != 1 or runs["excluded"] or not runs["passing"]:
        raise CorpusError(f"{case.id}: not one failing test among passing ones, but {runs}")
