"""What the fit of the line model learns from: the factors of kept stores' lines."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .kept import Kept
from .likelihood import Floats, Table
from .process import call

INJECTED_SHARE = 0.5
"""What injected and generated faults together count for, beside the real bugs' 1."""
MODE_SHARES = {"rank": 0.4, "expect": 0.4}
"""With so little evidence, these say less about the weights."""


@dataclass(frozen=True)
class Sample:
    """The lines that one case's failures ran."""

    kept: Kept
    table: Table

    def factor(self, name: str) -> Floats:
        return self.table.factors[:, self.table.names.index(name)]


def read(kept: Kept, culprit: str) -> list[Sample]:
    """A suite is also read as `rank` sees it before `confirm`, since one model serves both."""

    def table(store: Path) -> Table:
        text = call([culprit, "rank", "--factors", "--store", store])
        return Table.parse(text, "line", kept.case)

    samples = [Sample(kept, table(kept.store))]
    if kept.mode == "suite":
        with tempfile.TemporaryDirectory(dir=kept.store.parent) as scratch:
            untested, bare = shutil.ignore_patterns("traces", "verdicts"), Path(scratch) / "store"
            shutil.copytree(kept.store, bare, ignore=untested, copy_function=os.link)
            samples.append(Sample(replace(kept, mode="rank"), table(bare)))
    return [each for each in samples if len(each.table.is_truth)]


def read_all(stores: Sequence[Kept], culprit: str) -> list[Sample]:
    with ThreadPoolExecutor(2) as pool:
        return [each for part in pool.map(lambda it: read(it, culprit), stores) for each in part]


def importance(samples: Sequence[Sample]) -> Floats:
    """Real bugs count most, and a library's share grows only with the root of its cases."""
    real = Counter(each.kept.library for each in samples if each.kept.is_real)
    shares = {library: count**0.5 for library, count in real.items()}
    unit = real.total() / sum(shares.values()) if real else 0.0
    made = len(samples) - real.total()
    of_made = min(1.0, INJECTED_SHARE * real.total() / made) if real and made else 1.0

    def of_one(kept: Kept) -> float:
        of_case = unit / shares[kept.library] if kept.is_real else of_made
        return float(of_case * MODE_SHARES.get(kept.mode, 1.0))

    return np.array([of_one(each.kept) for each in samples])
