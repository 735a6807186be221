"""What the programs' input generators share."""

import struct
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random

WORDS = (
    "the of and to in is that for with as on request server client error warning value index "
    "buffer stream table record user session cache timeout connection closed opened retry"
).split()


def piece(r: Random, size: int) -> bytes:
    """Prose, log lines, records, runs, a short period, skewed bytes or noise."""
    kind = r.choices(range(7), [5, 4, 3, 2, 1, 2, 2])[0]
    if kind == 0:
        data = " ".join(r.choices(WORDS, k=size // 3 + 1)).encode()
    elif kind == 1:
        rows = range(size // 20 + 1)
        data = "".join(
            f"12:{n % 60:02} {r.choice(WORDS)} id={r.randrange(9999)}\n" for n in rows
        ).encode()
    elif kind == 2:
        data = b"".join(struct.pack("<IHH", n, r.randrange(40), 7) for n in range(size // 8 + 1))
    elif kind == 3:
        runs = range(size // 50 + 1)
        data = b"".join(r.randbytes(1) * r.choice([1, 3, 4, 5, 40, 300]) for _ in runs)
    elif kind == 4:
        data = r.randbytes(r.randint(1, 12)) * size
    elif kind == 5:
        data = bytes(min(255, int(r.expovariate(0.15))) for _ in range(size))
    else:
        data = r.randbytes(size)
    return data[:size]


def payload(r: Random, largest: int) -> bytes:
    size = r.choices([8, 200, 1500, 6000, largest], [1, 5, 8, 4, 2])[0]
    parts = r.randint(1, 3)
    return b"".join(piece(r, r.randint(size // 4, size) // parts) for _ in range(parts))


def damage(r: Random, data: bytes) -> bytes:
    """Cut the data short, drop a few bytes or flip a bit."""
    at = r.randrange(len(data))
    kind = r.randrange(4)
    if kind == 0:
        return data[:at]
    if kind == 1:
        return data[:at] + data[at + r.randint(1, 4) :]
    return data[:at] + bytes([data[at] ^ 1 << r.randrange(7)]) + data[at + 1 :]


def write_suite(make: Callable[[Random], bytes]) -> None:
    """Obeys the command line `OUT_DIR COUNT SEED`."""
    out, count, seed = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    out.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        (out / f"{index:05}").write_bytes(make(Random(f"{seed}/{index}")))
