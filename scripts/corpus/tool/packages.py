"""Getting a library's source from a pinned registry package."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from .cache import CACHE, cached
from .model import CorpusError, Release
from .process import call

MANIFEST = """\
[package]
name = "corpus-source"
version = "0.0.0"
edition = "2021"

[lib]
path = "lib.rs"

[dependencies]
{crate} = {{ version = "={version}", default-features = false }}

[workspace]
"""


def source_folder(release: Release) -> Path:
    package = sdist_folder(release) if release.registry == "pypi" else crate_folder(release)
    if not (package / release.root).is_dir():
        raise CorpusError(f"no source folder {package / release.root}")
    return package / release.root


def crate_folder(release: Release) -> Path:
    """Where cargo unpacked the crate. Nothing in the crate is run."""
    version = release.version.partition("+")[0]
    scratch = CACHE / "crates" / f"{release.package}-{version}"
    known = scratch / "location"
    if known.exists() and Path(known.read_text(), "Cargo.toml").is_file():
        return Path(known.read_text())
    scratch.mkdir(parents=True, exist_ok=True)
    (scratch / "lib.rs").touch()
    (scratch / "Cargo.toml").write_text(MANIFEST.format(crate=release.package, version=version))
    metadata = json.loads(call(["cargo", "metadata", "--format-version", "1"], cwd=scratch))
    for package in metadata["packages"]:
        if (package["name"], package["version"].partition("+")[0]) == (release.package, version):
            folder = Path(package["manifest_path"]).parent
            known.write_text(str(folder))
            return folder
    raise CorpusError(f"cargo did not provide {release.package} {version}")


def sdist_folder(release: Release) -> Path:
    """The unpacked source distribution, with the release's inner archive unpacked at its top."""

    def download(folder: Path) -> None:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", str(folder.parent)]
        call([*pip, "--no-binary", release.package, f"{release.package}=={release.version}"])
        folder.mkdir()
        call(["tar", "--strip-components=1", "-xf", next(folder.parent.glob("*.tar.*"))], folder)
        if release.archive:
            call(["tar", "-xf", release.archive], folder)

    return cached("pypi", (release.package, release.version, release.archive), download)
