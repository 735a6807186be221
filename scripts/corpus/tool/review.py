"""Ranking kept stores again, each with the model that was fitted without its library."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from . import baseline
from .kept import Kept, model_without, stores
from .model import Case, CorpusError
from .process import call
from .score import Rank, score_report, show, summary

BANDS = (0.0, 0.3, 0.5, 0.7, 1.01)
LEADING = 3


@dataclass(frozen=True)
class Review:
    kept: Kept
    ranks: dict[str, Rank]
    """By metric or baseline."""
    probability: float

    @property
    def is_right(self) -> bool:
        rank = self.ranks["culprit"]
        return rank is not None and rank <= LEADING


def review(kept: Kept, command: Sequence[str | Path], metrics: Sequence[str]) -> Review:
    def rank(metric: str) -> str:
        return call([*command, "--store", kept.store, "--format", "json", "--metric", metric])

    text = rank("culprit")
    ranks = {"culprit": score_report(kept.case, text)}
    ranks |= {metric: score_report(kept.case, rank(metric)) for metric in metrics}
    bugs = json.loads(text)["bugs"]
    return Review(kept, ranks, bugs[0]["probability"] if bugs else 0.0)


def print_groups(reviews: Iterable[Review], name_of: Callable[[Kept], str]) -> None:
    groups: dict[str, dict[str, list[Rank]]] = defaultdict(lambda: defaultdict(list))
    for each in reviews:
        for column, rank in each.ranks.items():
            groups[name_of(each.kept)][column].append(rank)
    for name, columns in sorted(groups.items()):
        print(f"{name}: " + "  |  ".join(summary(*column) for column in columns.items()))
    print()


def print_calibration(name: str, reviews: Sequence[Review]) -> None:
    print(f"{name}: probability, reports, their mean, right in the first {LEADING} lines")
    for low, high in pairwise(BANDS):
        if band := [each for each in reviews if low <= each.probability < high]:
            mean = sum(each.probability for each in band) / len(band)
            right = sum(each.is_right for each in band)
            print(f"  {low:.1f} to {high:.1f} {len(band):4} {mean:5.2f} {right:4}")


def report(
    root: Path, cases: Sequence[Case], folder: Path, culprit: str, metrics: Sequence[str]
) -> None:
    baselines = baseline.load(root)

    def of_one(kept: Kept) -> Review:
        if not (model := model_without(kept.library, folder)).exists():
            raise CorpusError(f"there is no {model}; run `corpus fit {folder}` first")
        # Without a suite, the named metrics would rank the runs that Culprit made up.
        named = metrics if kept.mode == "suite" else ()
        found = review(kept, [culprit, "rank", "--model", model], named)
        if "stack" in (known := baselines.get(kept.case.id, {})):
            found.ranks["stack"] = known["stack"]
        return found

    with ThreadPoolExecutor(2) as pool:
        reviews = list(pool.map(of_one, stores(cases, folder)))
    for each in reviews:
        position = show(each.ranks["culprit"])
        print(f"{each.kept.mode:<7}{each.kept.case.id:<44}{position:>5}{each.probability:6.2f}")
    real = [each for each in reviews if each.kept.is_real]
    print_groups(reviews, lambda it: it.group)
    print_groups(real, lambda it: f"{it.group}, {it.library}")
    print_groups(real, lambda it: f"{it.group}, fix {'adds' if it.case.lacks_code else 'edits'}")
    print_calibration("real", real)
    print_calibration("injected", [each for each in reviews if not each.kept.is_real])
