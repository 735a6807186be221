"""The peer for `culprit rank --metric ochiai`: prints the best score of the bits of `flag_runs`.

Usage: numpy_rank.py BITS_FILE bytes|popcount
"""

import sys
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

PREDICATES = 20_000
BLOCK_WORDS = 64

Words: TypeAlias = NDArray[np.uint64]
Counts: TypeAlias = NDArray[np.int64]


def by_bytes(columns: Words, failing: Words) -> Counts:
    """As NumPy is usually written: a matrix with a byte for each predicate and run."""
    matrix = np.unpackbits(columns.view(np.uint8), axis=1)
    failures = np.unpackbits(failing.view(np.uint8)).view(np.bool_)
    sums = [matrix.sum(axis=1, dtype=np.uint16), matrix[:, failures].sum(axis=1, dtype=np.uint16)]
    return np.array(sums, dtype=np.int64)


def by_popcount(columns: Words, failing: Words) -> Counts:
    """The fastest that we could write: the bits stay packed."""
    sums = [np.bitwise_count(each).sum(axis=1) for each in (columns, columns & failing)]
    return np.array(sums, dtype=np.int64)


def main(path: str, method: str) -> None:
    count = {"bytes": by_bytes, "popcount": by_popcount}[method]
    blocks = np.memmap(path, dtype=np.uint64, mode="r").reshape(-1, 1 + PREDICATES, BLOCK_WORDS)
    true = np.zeros((2, PREDICATES), dtype=np.int64)
    observed = np.zeros((2, PREDICATES // 2), dtype=np.int64)
    for block in blocks:
        failing, columns = block[0], block[1:]
        true += count(columns, failing)
        observed += count(columns[0::2] | columns[1::2], failing)
    failures = np.bitwise_count(blocks[:, 0]).sum()
    ochiai = true[1] / np.sqrt(np.maximum(failures * true[0], 1))
    best = np.argsort(-ochiai)[0]
    print(ochiai[best], observed[0][best // 2])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
