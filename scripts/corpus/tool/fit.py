"""Fitting the weights of the score's factors, and judging them on programs left out of the fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from .model import Case, CorpusError, source_line
from .process import call
from .score import Rank, summary

Floats = NDArray[np.float64]

KEPT_ROWS = 1500
"""Rows further down than this have no say in the fit, unless they are the truth."""
SHRINKAGE = 1.0
"""How hard weights are pulled towards 0."""
HOPELESS = 1e-3
"""A fault that no weights can find must not drag them about: its loss stops at this chance."""
INGREDIENTS = {
    "coverage": {"Recall", "SharedByAll", "Rarity", "NearbyCoverage", "FunctionCoverage"},
    "predicates": {"Predicate", "FunctionPredicate", "Consumes"},
    "dependence": {"FeedsPredicates", "FeedsCrash"},
    "the crash": {"Nearness", "Novelty", "Allocated", "Freed", "ArraySize"},
    "repairs": {"Repaired", "Harmless", "Unrivalled", "Inert"},
    "a constant": {"Constant"},
}
"""A line's factors stand in for their kin, so they are left out together."""


@dataclass(frozen=True)
class Sample:
    """One case's predicates or lines, as rows of the logs of their factors."""

    case: Case
    mode: str
    logs: Floats
    is_truth: NDArray[np.bool_]
    line_numbers: NDArray[np.int64]
    """Equal for rows on one source line."""

    @property
    def library(self) -> str:
        """Old releases of a library are left out together with the new one."""
        return self.case.program.release.package


def read_sample(case: Case, mode: str, text: str, kind: str) -> tuple[dict[str, float], Sample]:
    fields = [line.split("\t") for line in text.splitlines()]
    weights = {row[2]: float(row[3]) for row in fields if row[:2] == ["factor", kind]}
    rows = [(source_line(row[1], row[2]), row[3:]) for row in fields if row[0] == kind]
    rows = [row for index, row in enumerate(rows) if index < KEPT_ROWS or row[0] in case.truth]
    numbers = {line: number for number, (line, _) in enumerate(rows)}
    logs = np.array([logs for _, logs in rows], dtype=np.float64).reshape(-1, len(weights))
    is_truth = np.array([line in case.truth for line, _ in rows], dtype=np.bool_)
    return weights, Sample(case, mode, logs, is_truth, np.array([numbers[at] for at, _ in rows]))


def fit(samples: Sequence[Sample], start: Floats, used: NDArray[np.bool_]) -> Floats:
    """The weights under which a row drawn by its score is likeliest to be on a faulty line."""
    findable = [sample for sample in samples if sample.is_truth.any()]

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = SHRINKAGE * float(weights @ weights) / 2, SHRINKAGE * weights
        for sample in findable:
            scores = sample.logs @ weights
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            right = chances[sample.is_truth]
            found = right.sum()
            total -= np.log(found + HOPELESS)
            slope = right @ sample.logs[sample.is_truth] - found * (chances @ sample.logs)
            gradient = gradient - slope / (found + HOPELESS)
        return total, gradient

    # A factor keeps the direction that its meaning gives it.
    bounds = [
        (0, 0) if not use else (None, 0) if weight < 0 else (0, None)
        for weight, use in zip(start, used, strict=True)
    ]
    return np.asarray(minimize(loss, start * used, jac=True, method="L-BFGS-B", bounds=bounds).x)


def position(sample: Sample, weights: Floats) -> Rank:
    """Where the truth stands among distinct lines. It loses its ties."""
    if not sample.is_truth.any():
        return None
    scores = sample.logs @ weights
    ahead = (scores >= scores[sample.is_truth].max()) & ~sample.is_truth
    return 1 + len(np.unique(sample.line_numbers[ahead]))


def left_out(samples: Sequence[Sample], start: Floats, used: NDArray[np.bool_]) -> list[Rank]:
    """Each sample's position under weights fitted without its library."""
    weights = {
        library: fit([other for other in samples if other.library != library], start, used)
        for library in {sample.library for sample in samples}
    }
    return [position(sample, weights[sample.library]) for sample in samples]


def print_ranks(title: str, samples: Sequence[Sample], ranks: Sequence[Rank]) -> None:
    groups: dict[str, list[Rank]] = {}
    for sample, rank in zip(samples, ranks, strict=True):
        is_upstream = sample.case.origin == "upstream"
        groups.setdefault(sample.case.group if is_upstream else sample.mode, []).append(rank)
    print(f"{title:<26}" + "  |  ".join(summary(name, groups[name]) for name in sorted(groups)))


def report(cases: Sequence[Case], kept: Path, culprit: str, kind: str, ablate: bool) -> None:
    """Fit on the stores that `evaluate --keep` left in `kept`."""
    present: dict[str, float] = {}
    samples = []
    for mode in ("suite", "single"):
        for case in cases:
            if (store := kept / mode / case.id / "store").is_dir():
                text = call([culprit, "rank", "--factors", "--store", store])
                present, sample = read_sample(case, mode, text, kind)
                samples.append(sample)
    if not samples:
        raise CorpusError(f"no stores in {kept}; run `corpus evaluate --keep {kept}` first")
    start = np.array(list(present.values()))
    every = np.ones(len(start), dtype=np.bool_)
    fitted = fit(samples, start, every)
    for name, now, new in zip(present, start, fitted, strict=True):
        print(f"{name:<18}{now:6.2f} -> {new:5.2f}")
    print_ranks("present weights", samples, [position(sample, start) for sample in samples])
    print_ranks("fitted to all", samples, [position(sample, fitted) for sample in samples])
    print_ranks("fitted to other programs", samples, left_out(samples, start, every))
    groups = INGREDIENTS if kind == "line" else {name: {name} for name in present}
    for name, group in groups.items() if ablate else ():
        others = np.array([factor not in group for factor in present])
        print_ranks(f"  without {name}", samples, left_out(samples, fitted, others))
