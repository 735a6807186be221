"""Fitting the line model to kept stores: its weights, and how its scores become a probability."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from .kept import Kept, model_without, stores
from .model import Case, source_line
from .process import call
from .review import LEADING
from .score import Rank, summary

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

SHIPPED = Path(__file__).resolve().parents[3] / "analyzer" / "src" / "score" / "model.tsv"
SHRINKAGE = 4.0
"""How hard a weight with no prior is pulled towards 0, in units of its factor's spread."""
FIRMNESS = 60.0
"""How hard the others are pulled towards their priors."""
LEAST_SPREAD = 0.2
HOPELESS = 2e-3
"""A fault that no weights can find must not drag them about: its loss stops at this chance."""
UNSEEN = 0.01
"""As in the analyzer: the share that is always left to lines that no run showed."""
INJECTED_SHARE = 0.35
"""What injected and generated faults together count for, beside the real bugs' 1."""
PRIORS = {
    # From a fit to 194 faults, none of them `real-*`, and scaled to leave room for the trace.
    "Recall": 2.0,
    "Rarity": 0.48,
    "NearbyCoverage": 0.26,
    "FunctionCoverage": 0.27,
    "Predicate": 0.12,
    "Implicated": 0.36,
    "Consumes": 0.22,
    "Nearness": 0.13,
    "Constant": 0.5,
    "Repaired": 1.3,
    "Harmless": 1.5,
    "Unrivalled": 1.2,
    # By reasoning: the corpus tests these little or never.
    "SharedByAll": 1.0,
    "Lifetime": 1.5,
    "ArraySize": 2.0,
    "Notices": -3.0,
    "OffByOne": 1.0,
    "Changed": 1.0,
}
"""Three libraries' real bugs are too few to fit every weight: from 0, unseen libraries fare worse."""
EVIDENCE = {
    "coverage": {"Rarity", "Coverage", "NearbyCoverage", "FunctionCoverage"},
    "predicates": {"Predicate", "Implicated", "Consumes", "Origin"},
    "the stack": {"Nearness", "Lifetime", "ArraySize", "Notices"},
    "the trace": {"Chain", "Blame", "Repetition"},
    "experiments": {"Repaired", "Harmless", "Unrivalled", "OffByOne"},
}
"""The factors by the kind of evidence that they need."""


@dataclass(frozen=True)
class Sample:
    """The lines that one case's failures ran, as rows of factors."""

    kept: Kept
    factors: Floats
    is_truth: Flags

    def position(self, weights: Floats) -> Rank:
        """The truth loses its ties."""
        if not self.is_truth.any():
            return None
        scores = self.factors @ weights
        return 1 + int((scores[~self.is_truth] >= scores[self.is_truth].max()).sum())

    def leading_log_odds(self, weights: Floats) -> float:
        shares = np.sort(softmax(self.factors @ weights))
        return float(logit((1 - UNSEEN) * shares[-LEADING:].sum()))


def read_sample(kept: Kept, culprit: str) -> tuple[list[str], Sample]:
    text = call([culprit, "rank", "--factors", "--store", kept.store])
    fields = [line.split("\t") for line in text.splitlines()]
    names = [row[2] for row in fields if row[:2] == ["factor", "line"]]
    rows = [row for row in fields if row[0] == "line"]
    is_truth = [source_line(row[1], row[2]) in kept.case.truth for row in rows]
    factors = np.array([row[3:] for row in rows], dtype=np.float64)
    return names, Sample(kept, factors, np.array(is_truth, dtype=np.bool_))


def importance(samples: Sequence[Sample]) -> Floats:
    """Real bugs count most, and a library's share grows only with the root of its cases."""
    real = Counter(each.kept.library for each in samples if each.kept.is_real)
    shares = {library: count**0.5 for library, count in real.items()}
    unit = real.total() / sum(shares.values()) if real else 0.0
    made = len(samples) - real.total()
    of_made = min(1.0, INJECTED_SHARE * real.total() / made) if real and made else 1.0
    return np.array(
        [unit / shares[each.kept.library] if each.kept.is_real else of_made for each in samples]
    )


def fit_weights(
    samples: Sequence[Sample], names: Sequence[str], left_out: Collection[str]
) -> Floats:
    """The weights under which a line drawn by its score is likeliest to be a faulty one."""
    used = np.array([name not in left_out for name in names])
    findable = [each for each in samples if each.is_truth.any()]
    counts = importance(findable)
    factors = np.concatenate([each.factors[:, used] for each in findable])
    is_truth = np.concatenate([each.is_truth for each in findable])
    sizes = [len(each.is_truth) for each in findable]
    starts = np.cumsum([0, *sizes[:-1]])
    # Only differences between the lines of one case count.
    factors -= np.repeat(np.add.reduceat(factors, starts) / np.c_[sizes], sizes, axis=0)
    spread = np.maximum(factors.std(axis=0), LEAST_SPREAD)
    factors /= spread
    prior = np.array([PRIORS.get(name, 0.0) for name in names])[used] * spread
    firmness = np.array([FIRMNESS if name in PRIORS else SHRINKAGE for name in names])[used]

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = factors @ weights
        chances = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances /= np.repeat(np.add.reduceat(chances, starts), sizes)
        found = np.add.reduceat(chances * is_truth, starts)
        pull = np.repeat(counts / (found + HOPELESS), sizes)
        slopes = chances * (np.repeat(found, sizes) - is_truth) * pull
        moved = weights - prior
        total = firmness * moved @ moved / 2 - counts @ np.log(found + HOPELESS)
        return float(total), slopes @ factors + firmness * moved

    weights = np.zeros(len(used))
    # Evidence that should speak for a line never counts against it.
    bounds = [(0 if each > 0 else None, None) for each in prior]
    weights[used] = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x / spread
    return weights


def fit_probability(samples: Sequence[Sample], weights: Floats) -> Floats:
    """The slope and intercept that best predict whether the leading lines hold the fault."""
    log_odds = np.array([each.leading_log_odds(weights) for each in samples])
    is_right = np.array([(each.position(weights) or np.inf) <= LEADING for each in samples])
    counts = importance(samples)

    def loss(line: Floats) -> float:
        chances = expit(line[0] * log_odds + line[1])
        return float(-counts @ np.log(np.where(is_right, chances, 1 - chances)))

    return np.asarray(minimize(loss, np.array([1.0, 0.0])).x)


def write_model(path: Path, names: Sequence[str], samples: Sequence[Sample]) -> None:
    weights = fit_weights(samples, names, set())
    slope, intercept = fit_probability(samples, weights)
    numbers = dict(zip(names, weights, strict=True))
    numbers |= {"slope": slope, "intercept": intercept}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name}\t{number:.3f}\n" for name, number in numbers.items()))


def others(samples: Sequence[Sample], library: str) -> list[Sample]:
    return [each for each in samples if each.kept.library != library]


def print_without(kind: str, names: Sequence[str], samples: Sequence[Sample]) -> None:
    """Each group's positions, under weights fitted without the case's library."""
    libraries = {each.kept.library for each in samples}
    left_out = EVIDENCE.get(kind, set())
    weights = {it: fit_weights(others(samples, it), names, left_out) for it in libraries}
    groups: dict[str, list[Rank]] = {}
    for each in samples:
        groups.setdefault(each.kept.group, []).append(each.position(weights[each.kept.library]))
    print(
        f"without {kind}",
        *(f"  {summary(name, groups[name])}" for name in sorted(groups)),
        sep="\n",
    )


def fit(cases: Sequence[Case], folder: Path, culprit: str, ship: bool, ablate: bool) -> None:
    """Write a model without each library beside the stores that `evaluate --keep` left."""
    with ThreadPoolExecutor(2) as pool:
        read = list(pool.map(lambda it: read_sample(it, culprit), stores(cases, folder)))
    names = max((names for names, _ in read), key=len)
    samples = [sample for _, sample in read if len(sample.is_truth)]
    for library in {each.library for each in stores(cases, folder)}:
        write_model(model_without(library, folder), names, others(samples, library))
    whole = SHIPPED if ship else folder / "models" / "all.tsv"
    write_model(whole, names, samples)
    print(whole.read_text())
    if ablate:
        for kind in ["nothing", *EVIDENCE]:
            print_without(kind, names, samples)
