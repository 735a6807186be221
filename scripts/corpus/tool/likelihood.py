"""The weights under which a row that is drawn by its score is likeliest to be a faulty one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from .model import Case, source_line

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

HOPELESS = 2e-3
"""A fault that no weights can find must not drag them about: its loss stops at this chance."""
ANALYZER = Path(__file__).resolve().parents[3] / "analyzer" / "src"


@dataclass(frozen=True)
class Table:
    """One kind of row of what `--factors` prints."""

    names: list[str]
    weights: Floats
    factors: Floats
    is_truth: Flags
    places: list[tuple[str, str]]

    @staticmethod
    def parse(text: str, kind: str, case: Case) -> Table:
        fields = [line.split("\t") for line in text.splitlines()]
        listed = [row for row in fields if row[:2] == ["factor", kind]]
        rows = [row for row in fields if row[0] == kind]
        return Table(
            [row[2] for row in listed],
            np.array([row[3] for row in listed], dtype=np.float64),
            np.array([row[3:] for row in rows], dtype=np.float64),
            np.array([source_line(row[1], row[2]) in case.truth for row in rows], dtype=np.bool_),
            [(row[1], row[2]) for row in rows],
        )


@dataclass(frozen=True)
class Belief:
    """Where the weights are pulled to, how hard, and the least that each may be."""

    prior: Floats
    firmness: Floats
    least: Floats


def likeliest(
    cases: Sequence[tuple[Floats, Flags]],
    counts: Floats,
    belief: Belief,
    otherwise: Floats | float = HOPELESS,
) -> Floats:
    """Each case is its rows of factors, with those that are faulty. It counts `counts` times, and
    has a chance of being found `otherwise`, whatever the weights."""
    factors = np.concatenate([rows for rows, _ in cases])
    is_truth = np.concatenate([flags for _, flags in cases])
    sizes = [len(flags) for _, flags in cases]
    starts = np.cumsum([0, *sizes[:-1]])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = factors @ weights
        chances = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances /= np.repeat(np.add.reduceat(chances, starts), sizes)
        found = np.add.reduceat(chances * is_truth, starts)
        pull = np.repeat(counts / (found + otherwise), sizes)
        slopes = chances * (np.repeat(found, sizes) - is_truth) * pull
        moved = weights - belief.prior
        total = belief.firmness * moved @ moved / 2 - counts @ np.log(found + otherwise)
        return float(total), slopes @ factors + belief.firmness * moved

    bounds = [(least, np.inf) for least in belief.least]
    best = minimize(loss, belief.prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    return np.asarray(best.x)


def write_numbers(path: Path, numbers: dict[str, float]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name}\t{number:.3f}\n" for name, number in numbers.items()))
