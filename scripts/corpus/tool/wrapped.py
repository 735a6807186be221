"""A wrong-output case as one failing cmocka test among passing ones."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from string import Template

from .build import Compiler, build, plain_clang
from .model import Case, CorpusError
from .suite import failing_input, inputs, right_outputs, run

PASSING_TESTS = 30
CANDIDATES = 60
"""How many of the suite's first inputs the passing tests are taken from."""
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


def chosen_tests(case: Case) -> dict[str, tuple[Path, bytes]]:
    """By name, each test's input and right output. The failing one is in the middle."""
    candidates, failing = inputs(case.program)[:CANDIDATES], failing_input(case)
    folder = right_outputs(case, [*candidates, failing])
    right = {path: (folder / path.name).read_bytes() for path in [*candidates, failing]}
    if b"\0" in right[failing]:
        raise CorpusError(f"{case.id}: its right output is no text")
    with tempfile.TemporaryDirectory() as work:
        prog = build(case, plain_clang(), Path(work))
        outcomes = {path: run(prog, path) for path in candidates if b"\0" not in right[path]}
    passing = [p for p, ran in outcomes.items() if not ran.crashed and ran.stdout == right[p]]
    named = [(f"test_input_{n}", path) for n, path in enumerate(passing[:PASSING_TESTS])]
    named.insert(len(named) // 2, (FAILING_TEST, failing))
    return {name: (path, right[path]) for name, path in named}


def build_tests(case: Case, compiler: Compiler, out: Path, cflags: Sequence[str] = ()) -> Path:
    """Build OUT/prog, a test program in which `FAILING_TEST` alone fails. It takes no arguments."""
    if case.crashes or not case.has_suite:
        raise CorpusError(f"{case.id}: only a wrong-output case with a suite can be wrapped")
    folder = out.resolve() / "tests"
    folder.mkdir(parents=True, exist_ok=True)
    tests, entries = "", ""
    for name, (path, output) in chosen_tests(case).items():
        copy = literal(bytes(shutil.copyfile(path, folder / f"{name}.txt")))
        tests += f"static void {name}(void **state) {{\n"
        tests += f"    expect_output({copy}, {literal(output)});\n}}\n\n"
        entries += f"        cmocka_unit_test({name}),\n"
    source = folder / "test_outputs.c"
    source.write_text(TESTS.substitute(tests=tests, entries=entries))
    wraps = [f"-Wl,--wrap={name}" for name in WRAPPED]
    ldflags: list[str | Path] = ["-O0", source, *wraps, "-Wl,--no-as-needed", "-lcmocka"]
    return build(case, compiler, out, cflags=cflags, ldflags=ldflags)
