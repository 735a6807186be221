"""Ranking again the stores that `evaluate --keep` left: by each metric, and by what is claimed."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .model import Case, CorpusError, source_line
from .process import call
from .score import Rank, score_report, summary

METRICS = ("importance", "proximity", "increase", "cbi", "ochiai", "tarantula", "dstar")


@dataclass(frozen=True)
class Review:
    ranks: dict[str, Rank]
    """By metric."""
    claim: str
    """The first bug's confidence, and its leading predicate's verdict."""
    place: str
    """Where that predicate is, beside the fault."""


def faulty_functions(case: Case, culprit: str, prog: Path) -> set[str]:
    """The functions of the sites on each truth line or, failing that, just before it."""
    sites = json.loads(call([culprit, "sites", "--format", "json", prog]))["sites"]
    lines = [(source_line(site["file"], site["line"]), site["function"]) for site in sites]
    nearest = {
        max((at for at, _ in lines if at[0] == truth[0] and at <= truth), default=None)
        for truth in case.truth
    }
    return {function for at, function in lines if at in nearest}


def review(case: Case, work: Path, culprit: str, metrics: Sequence[str]) -> Review:
    def rank(metric: str) -> str:
        options = ["--format", "json", "--metric", metric]
        return call([culprit, "rank", "--store", work / "store", *options])

    def is_truth(entry: dict[str, Any]) -> bool:
        return source_line(entry["file"], entry["line"]) in case.truth

    text = rank("culprit")
    ranks = {"culprit": score_report(case, text)}
    ranks |= {metric: score_report(case, rank(metric)) for metric in metrics}
    report = json.loads(text)
    if not report["bugs"] or not (bug := report["bugs"][0])["predicates"]:
        return Review(ranks, "no finding", "elsewhere")
    leader = next(each for each in report["predicates"] if each["id"] == bug["predicates"][0])
    if is_truth(leader):
        place = "on the faulty line"
    elif leader["function"] in faulty_functions(case, culprit, work / "prog"):
        place = "in its function"
    else:
        place = "names it as an origin" if any(map(is_truth, bug["origins"])) else "elsewhere"
    verdict = "cause" if leader["verdict"] == "cause" else "no cause"
    return Review(ranks, f"{bug['confidence']}, {verdict}", place)


def report(cases: Sequence[Case], kept: Path, culprit: str, metrics: Sequence[str]) -> None:
    works = [(case, kept / mode / case.id) for mode in ("suite", "single") for case in cases]
    works = [(case, work) for case, work in works if (work / "store").is_dir()]
    if not works:
        raise CorpusError(f"no stores in {kept}; run `corpus evaluate --keep {kept}` first")
    groups: dict[str, list[Review]] = defaultdict(list)
    claims: dict[str, list[Review]] = defaultdict(list)
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda each: review(each[0], each[1], culprit, metrics), works)
        for (case, work), result in zip(works, results, strict=True):
            groups[f"{work.parent.name}, {case.group}"].append(result)
            if case.origin == "generated":
                groups[f"{work.parent.name}, generated, {case.fault}"].append(result)
            claims[f"{work.parent.name}, {result.claim}"].append(result)
    for name, members in sorted(groups.items()):
        print(name)
        for metric in members[0].ranks:
            print(" ", summary(f"{metric:<10}", [member.ranks[metric] for member in members]))
    for name, members in sorted(claims.items()):
        print(summary(f"{name}:", [member.ranks["culprit"] for member in members]))
        for place, count in Counter(member.place for member in members).most_common():
            print(f"  {count:3} {place}")
