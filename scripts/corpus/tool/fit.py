"""Fitting the line model to kept stores: its weights, and how its scores become a probability.

`Model` repeats the arithmetic of the analyzer's `score/model.rs`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from .kept import model_without, stores
from .likelihood import ANALYZER, HOPELESS, Belief, Floats, likeliest, write_numbers
from .model import Case
from .review import LEADING
from .samples import Sample, importance, read_all
from .score import Rank, summary

SHIPPED = ANALYZER / "score" / "model.tsv"
FIRMNESS = 50.0
"""How hard a weight is pulled towards its prior, in units of its factor's spread."""
LEAST_SPREAD = 0.2
FITTED_ROWS = 1500
"""The rest of a case's lines score too little to matter."""
FEWEST_LINES = 40
"""Hardly a case is smaller, so none is taken to be easier."""
UNSEEN = (0.01, 0.5)
"""The share that is left to lines that nothing speaks for: with passing runs, and with none."""
BY_FAILURE, LONE_CRASH = "ByFailure", "LoneCrash"
VOTERS = ("FunctionCoverage", "Chain", "Cause", "Harmless")
PRIORS = {
    # Round numbers near earlier fits.
    "Recall": 2.0,
    "Coverage": 0.6,
    "FunctionCoverage": 0.4,
    "Predicate": 0.25,
    "Guard": 0.5,
    "Implicated": 0.5,
    "Chain": 0.6,
    "Blame": 0.15,
    "Silent": 0.7,
    "Returns": -0.7,
    "Keeps": 1.5,
    "Harmless": 2.5,
    "Unrivalled": 3.0,
    # By reasoning: the corpus tests these little or never.
    "SharedByAll": 1.0,
    "Lifetime": 2.0,
    "ArraySize": 2.0,
    "Notices": -3.0,
    "OffByOne": 1.5,
    "Changed": 1.0,
}
"""Six libraries' real bugs are too few to fit every weight: from 0, unseen libraries fare worse."""
EVIDENCE = {
    "coverage": {"Coverage", "FunctionCoverage"},
    "predicates": {"Predicate", "Guard", "Implicated"},
    "the trace": {"Chain", "Blame", BY_FAILURE},
    "experiments": {"Keeps", "Harmless", "Unrivalled", "OffByOne"},
    "the stack and the code": {"Silent", "Returns", "Lifetime", "ArraySize", "Notices"},
}
"""The factors by the kind of evidence that they chiefly need. A few also draw on another."""


@dataclass(frozen=True)
class Model:
    weights: Floats
    by_failure: float
    """The chance that the failure alone is the better guide to a lone crash."""

    def trust(self, sample: Sample) -> float:
        return self.by_failure if is_lone(sample) else 0.0

    def chances(self, sample: Sample) -> Floats:
        by_all, trust = softmax(sample.table.factors @ self.weights), self.trust(sample)
        return np.asarray((1 - trust) * by_all + trust * softmax(sample.factor(BY_FAILURE)))

    def position(self, sample: Sample) -> Rank:
        """The truth loses its ties."""
        is_truth, chances = sample.table.is_truth, self.chances(sample)
        if not is_truth.any():
            return None
        return 1 + int((chances[~is_truth] >= chances[is_truth].max()).sum())

    def signs(self, sample: Sample) -> list[float]:
        """What the probability's log odds are a weighted sum of."""
        chances = self.chances(sample)
        leading = np.argsort(-chances)[:LEADING]
        votes = (np.average(sample.factor(it)[leading], weights=chances[leading]) for it in VOTERS)
        unseen = UNSEEN[int(sample.factor("Unopposed")[0])]
        share = logit((1 - unseen) * chances[leading].sum())
        size = np.log(max(len(chances), FEWEST_LINES))
        return [float(each) for each in (1, size, share, *votes)]


def is_lone(sample: Sample) -> bool:
    return bool(sample.factor(LONE_CRASH)[0])


def found_by_failure(sample: Sample) -> float:
    return float(softmax(sample.factor(BY_FAILURE))[sample.table.is_truth].sum())


def fit_weights(samples: Sequence[Sample], model: Model, left_out: Collection[str]) -> Floats:
    """The weights under which a line drawn by its chance is likeliest to be a faulty one."""
    names = samples[0].table.names
    used = np.array([name in PRIORS and name not in left_out for name in names])
    prior = np.array([PRIORS.get(name, 0.0) for name in names])[used]
    findable = [each for each in samples if each.table.is_truth.any()]
    best = [np.argsort(-it.table.factors[:, used] @ prior)[:FITTED_ROWS] for it in findable]
    tables = [it.table.factors[rows][:, used] for it, rows in zip(findable, best, strict=True)]
    # Only differences between the lines of one case count.
    spread = np.sqrt(np.mean([rows.var(axis=0) for rows in tables], axis=0)).clip(LEAST_SPREAD)
    cases = [
        (table / spread, each.table.is_truth[rows])
        for table, each, rows in zip(tables, findable, best, strict=True)
    ]
    trust = np.array([model.trust(each) for each in findable])
    otherwise = (trust * [found_by_failure(each) for each in findable] + HOPELESS) / (1 - trust)
    # Evidence that should speak for a line never counts against it.
    least = np.where(prior > 0, 0.0, -np.inf)
    belief = Belief(prior * spread, np.full(len(prior), FIRMNESS), least)
    weights = np.zeros(len(used))
    weights[used] = likeliest(cases, importance(findable), belief, otherwise) / spread
    return weights


def fit_trust(samples: Sequence[Sample], weights: Floats) -> float:
    by_all = [softmax(it.table.factors @ weights)[it.table.is_truth].sum() for it in samples]
    found = np.array([by_all, [found_by_failure(each) for each in samples]])
    counts = importance(samples)

    def likelihood(trust: float) -> float:
        return float(counts @ np.log(np.array([1 - trust, trust]) @ found + HOPELESS))

    return max((hundredths / 100 for hundredths in range(100)), key=likelihood)


def fit_model(samples: Sequence[Sample], left_out: Collection[str] = ()) -> Model:
    """Fits the weights and the mixture in turn, the latter to real bugs alone."""
    model = Model(np.zeros(0), 0.0)
    lone = [each for each in samples if each.kept.is_real and is_lone(each)]
    for _ in range(2):
        weights = fit_weights(samples, model, left_out)
        model = Model(weights, 0.0 if BY_FAILURE in left_out else fit_trust(lone, weights))
    return model


def fit_odds(samples: Sequence[Sample], model: Model) -> Floats:
    """The weights of the signs that best predict whether the leading lines hold the fault."""
    signs, counts = np.array([model.signs(each) for each in samples]), importance(samples)
    is_right = np.array([model.position(each) or np.inf for each in samples]) <= LEADING

    def loss(weights: Floats) -> float:
        chances = expit(signs @ weights)
        return float(-counts @ np.log(np.where(is_right, chances, 1 - chances)))

    bounds = [(-np.inf, np.inf)] * 2 + [(0.0, np.inf)] * (1 + len(VOTERS))
    return np.asarray(minimize(loss, np.zeros(signs.shape[1]), bounds=bounds).x)


def write_model(path: Path, samples: Sequence[Sample]) -> None:
    model = fit_model(samples)
    numbers = dict(zip(samples[0].table.names, model.weights, strict=True))
    numbers["by_failure"] = model.by_failure
    odds = ("odds", "odds.lines", "odds.share", *(f"odds.{voter}" for voter in VOTERS))
    write_numbers(path, numbers | dict(zip(odds, fit_odds(samples, model), strict=True)))


def others(samples: Sequence[Sample], library: str) -> list[Sample]:
    return [each for each in samples if each.kept.library != library]


def print_without(kind: str, samples: Sequence[Sample]) -> None:
    """Each group's positions, under weights fitted without the case's library."""
    groups: dict[str, list[Rank]] = defaultdict(list)
    for library in {each.kept.library for each in samples}:
        model = fit_model(others(samples, library), EVIDENCE.get(kind, ()))
        for each in (each for each in samples if each.kept.library == library):
            groups[each.kept.group].append(model.position(each))
    print(f"without {kind}", *(f"  {summary(*it)}" for it in sorted(groups.items())), sep="\n")


def fit(cases: Sequence[Case], folder: Path, culprit: str, ship: bool, ablate: bool) -> None:
    """Write a model without each library beside the stores that `evaluate --keep` left."""
    kept = stores(cases, folder)
    samples = read_all(kept, culprit)
    for library in {each.library for each in kept}:
        write_model(model_without(library, folder), others(samples, library))
    whole = SHIPPED if ship else folder / "models" / "all.tsv"
    write_model(whole, samples)
    print(whole.read_text())
    for kind in ["nothing", *EVIDENCE] if ablate else []:
        print_without(kind, samples)
