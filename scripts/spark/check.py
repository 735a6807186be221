"""Checks that metrics.py, on a local Spark, gives the figures of `culprit rank`.

Usage: python check.py CULPRIT, with a Python that has PySpark.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parents[1] / "test-programs" / "three-faults"
METRICS = ("importance", "increase", "cbi", "ochiai", "tarantula", "dstar")
COUNTS = ("true_failing", "true_passing", "observed_failing", "observed_passing")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def record_runs(culprit: Path) -> None:
    """Both profiles, so that some predicates are observed in only some builds."""
    output_of(sys.executable, PROGRAM.parent / "generate.py", PROGRAM.name, ".", "1000", "1")
    for profile, shard in (("full", "1/2"), ("light", "2/2")):
        sources = sorted(PROGRAM.glob("*.c"))
        output_of(
            "env", f"CULPRIT_PROFILE={profile}", culprit, "cc", "-O1", *sources, "-o", profile
        )
        output_of(
            culprit, "run", "--inputs", "inputs", "--shard", shard, "--", f"./{profile}", "@@"
        )


def spark_rows(culprit: Path) -> dict[str, Any]:
    output_of(culprit, "export", "--to", "tables")
    # Spark must listen on this machine alone.
    local = ("SPARK_LOCAL_IP=127.0.0.1", f"PYSPARK_PYTHON={sys.executable}")
    output_of("env", *local, sys.executable, HERE / "metrics.py", "tables", "scores")
    lines = (line for part in Path("scores").glob("*.json") for line in part.open())
    return {row["id"]: row for row in map(json.loads, lines)}


def compare(culprit: Path, rows: dict[str, Any], metric: str) -> list[str]:
    report = json.loads(output_of(culprit, "rank", "--metric", metric, "--top=0", "--format=json"))
    sites = json.loads(output_of(culprit, "sites", "--format=json", "full"))["sites"]
    predicates = (predicate for site in sites for predicate in site["predicates"])
    fitted = {each["id"] for each in predicates if each["text"].endswith("= N")}
    ranked = {each["id"]: each for each in report["predicates"] if each["id"] not in fitted}
    if not any(each["score"] > 0 for each in ranked.values()):
        return [f"{metric}: nothing scores above 0, so there is nothing to compare"]
    if ranked.keys() != rows.keys():
        return [f"{metric}: only one side has {sorted(ranked.keys() ^ rows.keys())}"]
    return [
        f"{metric}: culprit has {each}, Spark has {rows[key]}"
        for key, each in ranked.items()
        if any(each[count] != rows[key][count] for count in COUNTS)
        or not math.isclose(each["score"], rows[key][metric], abs_tol=1e-12)
    ]


def main(culprit: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="culprit-spark-") as folder:
        os.chdir(folder)
        os.environ["CULPRIT_STORE"] = "store"
        record_runs(culprit)
        rows = spark_rows(culprit)
        differences = [line for metric in METRICS for line in compare(culprit, rows, metric)]
    if differences:
        sys.exit("\n".join(differences))
    print(f"Spark and culprit rank agree on {len(rows)} predicates under {len(METRICS)} metrics.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
