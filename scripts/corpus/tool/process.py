"""Running the tools that the corpus needs."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .model import CorpusError


def call(command: Sequence[str | Path], cwd: Path | None = None, timeout: float = 3600) -> str:
    """Run a command and return its stdout. On failure the error ends with its stderr."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            timeout=timeout,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise CorpusError(f"{name} ran for more than {timeout:g} s") from error
    except OSError as error:
        raise CorpusError(f"cannot run {name}: {error.strerror}") from error
    if done.returncode != 0:
        stderr = done.stderr.decode(errors="replace")
        raise CorpusError(f"{name} exited with status {done.returncode}\n{stderr}".strip())
    return done.stdout.decode(errors="replace")
