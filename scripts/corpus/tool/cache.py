"""Work that is kept between commands."""

from __future__ import annotations

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "culprit-corpus"


def cached(kind: str, key: object, make: Callable[[Path], object], suffix: str = "") -> Path:
    """A file or folder that `make` writes once, however many processes want it."""
    path = CACHE / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:20]
    path = path.with_suffix(suffix)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                    make(Path(scratch, "partial"))
                    Path(scratch, "partial").rename(path)
            path.with_suffix(".lock").unlink(missing_ok=True)
    return path
