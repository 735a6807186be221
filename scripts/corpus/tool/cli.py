"""The command line."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from . import baseline, review, sampled, small, suite, watch
from .build import Compiler, build, pristine
from .evaluate import COLUMNS, Settings, cells, evaluate, print_row, print_summaries
from .generate import generate
from .model import CorpusError, load_case, load_cases, load_program
from .score import score_report, show

Args = argparse.Namespace
ROOT = Path(__file__).resolve().parents[3] / "test-programs" / "corpus"


def absolute(text: str) -> Path:
    return Path(os.path.abspath(text))


def executable(text: str) -> str:
    """Commands run in other folders, so a relative path to one has to be anchored here."""
    return str(absolute(text)) if os.sep in text else text


def do_list(args: Args) -> None:
    cases = load_cases(args.root)
    ranks = baseline.load(args.root)
    print_row(cases, "case", baseline.NAMES, f"{'fails by':<14}fault")
    for case in cases:
        how = case.fails_by + (" (asan)" if case.sanitize else "")
        row = cells(ranks.get(case.id, {}), baseline.NAMES)
        print_row(cases, case.id, row, f"{how:<14}{case.fault}")
    print_summaries(cases, [ranks.get(case.id, {}) for case in cases], baseline.NAMES)


def do_build(args: Args) -> None:
    if not (cc := shlex.split(args.cc)):
        raise CorpusError("--cc needs a command")
    build(
        load_case(args.root, args.id), Compiler([executable(cc[0]), *cc[1:]]), args.out, args.fixed
    )


def do_sources(args: Args) -> None:
    print(pristine(load_program(args.root / "programs" / args.program)))


def do_inputs(args: Args) -> None:
    suite.write_suite(load_case(args.root, args.id), args.out, args.n)


def do_check(args: Args) -> None:
    for case in load_cases(args.root, args.id):
        print(f"{case.id}: {suite.check(case)}", flush=True)


def do_baseline(args: Args) -> None:
    for case in load_cases(args.root, args.id):
        if ranks := baseline.measure(case, [args.kind] if args.kind else baseline.NAMES):
            baseline.store(args.root, case, ranks)
            print(f"{case.id}:", ", ".join(f"{n} {show(r)}" for n, r in ranks.items()), flush=True)


def do_score(args: Args) -> None:
    print(show(score_report(load_case(args.root, args.id), args.report.read_text())))


def do_evaluate(args: Args) -> None:
    if args.reuse and not args.keep:
        raise CorpusError("--reuse needs --keep DIR, where the programs are")
    settings = Settings(
        mode=args.mode,
        culprit=args.culprit,
        budget=args.budget,
        runs=args.runs,
        keep=args.keep,
        confirm=args.confirm,
        cflags=args.cflags,
        options=args.options,
        reuse=args.reuse,
    )
    evaluate(args.root, load_cases(args.root, args.only), settings, args.jobs)


def do_small(args: Args) -> None:
    small.evaluate(args.root, args.culprit, args.kept)


def do_fit(args: Args) -> None:
    # Only the fits need NumPy and SciPy.
    from . import fit

    cases = load_cases(args.root) + small.load(args.root)
    fit.fit(cases, args.kept, args.culprit, args.ship, args.ablate)


def do_clues(args: Args) -> None:
    from . import clues

    clues.fit(load_cases(args.root), args.kept, args.culprit, args.ship)


def do_review(args: Args) -> None:
    review.report(args.root, load_cases(args.root), args.kept, args.culprit, args.metrics)


def do_sampled(args: Args) -> None:
    sampled.report(load_cases(args.root, args.only), args.culprit, args.rate, sorted(args.passes))


def do_watch(args: Args) -> None:
    watch.report(load_cases(args.root, args.only), args.culprit, args.count, args.kept)


def do_generate(args: Args) -> None:
    program = load_program(args.root / "programs" / args.program)
    generate(args.root, program, {"crash": args.crashes, "wrong-output": args.wrong}, args.seed)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="corpus", description="C faults with known locations.")
    top.add_argument("--root", type=absolute, default=ROOT)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[[Args], None], text: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        sub.add_argument("--root", type=absolute, default=argparse.SUPPRESS)
        sub.set_defaults(action=action)
        return sub

    command("list", do_list, "list the cases with their stored baselines")

    sub = command("build", do_build, "build a case as OUT/prog from sources in OUT/src")
    sub.add_argument("id")
    sub.add_argument("--cc", required=True, help="the compiler command")
    sub.add_argument("--out", required=True, type=absolute)
    sub.add_argument("--fixed", action="store_true", help="leave the fault out")

    sub = command("sources", do_sources, "fetch a program's sources and print their folder")
    sub.add_argument("program")

    sub = command("inputs", do_inputs, "replace OUT/inputs and, for wrong output, OUT/expected")
    sub.add_argument("id")
    sub.add_argument("--out", required=True, type=absolute)
    sub.add_argument("-n", type=int, default=suite.SUITE_SIZE, help="how many inputs")

    sub = command("check", do_check, "confirm that cases fail as they should")
    sub.add_argument("id", help="a case or a glob")

    sub = command("baseline", do_baseline, "measure baselines and store them in baseline.json")
    sub.add_argument("id", help="a case or a glob")
    sub.add_argument("--kind", choices=baseline.NAMES, help="measure only this one")

    sub = command("score", do_score, "print the position of the fault in a JSON report")
    sub.add_argument("id")
    sub.add_argument("report", type=Path)

    sub = command("evaluate", do_evaluate, "run culprit on the cases and score it")
    sub.add_argument("--mode", choices=list(COLUMNS), default="suite")
    sub.add_argument("--only", default="*", metavar="GLOB,...")
    sub.add_argument("--culprit", default="culprit", type=executable, metavar="PATH")
    sub.add_argument("--jobs", type=int, default=1, help="cases at once")
    sub.add_argument("--budget", default="30s", help="for each case's diagnose or confirm")
    sub.add_argument("--options", type=shlex.split, default=[], help="as in --options='-j 1'")
    sub.add_argument("--runs", type=int, default=suite.SUITE_SIZE, help="the size of each suite")
    sub.add_argument("--keep", type=absolute, metavar="DIR", help="work in DIR/MODE/CASE")
    sub.add_argument("--reuse", action="store_true", help="run the kept programs as they are")
    sub.add_argument(
        "--cflags", type=shlex.split, default=[], help="further compiler flags, as in --cflags=-O0"
    )
    sub.add_argument("--no-confirm", dest="confirm", action="store_false", help="only rank a suite")

    sub = command("small", do_small, "run the test programs, and keep their stores for the fit")
    sub.add_argument("kept", type=absolute, metavar="DIR")
    sub.add_argument("--culprit", default="culprit", type=executable, metavar="PATH")

    sub = command("review", do_review, "rank the kept stores, each with its library left out")
    sub.add_argument("kept", type=absolute, metavar="DIR")
    sub.add_argument("--culprit", default="culprit", type=executable, metavar="PATH")
    sub.add_argument("--metrics", nargs="+", default=["ochiai"], help="to rank the suites by too")

    sub = command("sampled", do_sampled, "score sampled runs of light builds beside whole ones")
    sub.add_argument("--only", default="*", metavar="GLOB,...")
    sub.add_argument("--culprit", default="culprit", type=executable, metavar="PATH")
    sub.add_argument("--rate", default="0.01", help="the value of CULPRIT_SAMPLE")
    sub.add_argument("--passes", type=int, nargs="+", default=[1, 5], help="over the suite")

    sub = command("watch", do_watch, "check the writers that why names against gdb's watchpoints")
    sub.add_argument("--only", required=True, metavar="GLOB,...", help="cases that crash")
    sub.add_argument("--culprit", default="culprit", type=executable, metavar="PATH")
    sub.add_argument("--count", type=int, default=20, help="reads to sample in each")
    sub.add_argument("--kept", type=absolute, metavar="DIR", help="use evaluate's -O0 builds there")

    sub = command("fit", do_fit, "fit the line model to the stores that evaluate kept")
    sub.add_argument("kept", type=absolute, metavar="DIR")
    sub.add_argument("--ship", action="store_true", help="write the analyzer's own model.tsv")
    sub.add_argument("--culprit", default="culprit", type=executable, metavar="PATH")
    sub.add_argument("--ablate", action="store_true", help="also leave out each kind of evidence")

    sub = command("clues", do_clues, "fit why's weights to the programs that evaluate kept")
    sub.add_argument("kept", type=absolute, metavar="DIR")
    sub.add_argument("--ship", action="store_true", help="write the analyzer's own model.tsv")
    sub.add_argument("--culprit", default="culprit", type=executable, metavar="PATH")

    sub = command("generate", do_generate, "replace a program's faults in generated.jsonl")
    sub.add_argument("program")
    sub.add_argument("--crashes", type=int, default=28, help="how many crashing faults to keep")
    sub.add_argument("--wrong", type=int, default=14, help="how many with wrong output")
    sub.add_argument("--seed", type=int, default=1)
    return top


def main() -> int:
    args = parser().parse_args()
    try:
        args.action(args)
    except (CorpusError, OSError) as error:
        print(f"corpus: {error}", file=sys.stderr)
        return 1
    return 0
