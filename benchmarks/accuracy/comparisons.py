"""Right and wrong names, and calibration, beside those of other classifiers."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.accuracy.evaluator import Answers, Evaluator
from benchmarks.accuracy.peer_answers import PEERS
from benchmarks.common.scorer import Scores
from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target

CUT_LENGTH = 150
_RANKS = ("genus", "species")
_MOST_ECE = 0.03
# Right species of version 0.1.0, which fewer wrong names must not cost.
_FEWEST_SPECIES = {"unite": 505, "warcup": 2654, "cbs-its2": 552, "cbs-survey": 125}
# Genus Acc of HiTaC, the best in its authors' benchmark (github.com/mirand863/hitac).
_BEST_PUBLISHED = {"taxxi-99": 99.5, "taxxi-97": 91.5, "taxxi-95": 83.6, "taxxi-90": 69.5}
_FALLING_CONFIDENCES = np.linspace(1, 0, 1001).round(3).tolist()

# By case, then by classifier. None stands for a peer that was not run.
Results = dict[str, dict[str, Scores | None]]


def defaults(evaluator: Evaluator) -> Iterator[Target]:
    """Right and wrong genera and species, each classifier at its default confidence."""
    results = _results(evaluator, evaluator.mixed_cases)
    rows = [
        [name, rank, *(_right_and_wrong([each], rank) for each in scores.values())]
        for name, scores in results.items()
        for rank in _RANKS
    ]
    print_table("At default settings: right / wrong names", ["Case", "Rank", "Ours", *PEERS], rows)
    for name in (name for name in results if name in _FEWEST_SPECIES):
        right, wrong = pooled([evaluator.ours(name)], "species")
        yield Target(f"Right species on {name}", right, "at least", _FEWEST_SPECIES[name])
        if name == "cbs-survey":
            share = 100 * wrong / (right + wrong)
            yield Target(f"Species names on {name} that are wrong (%)", share, "at most", 40)


def equal_right(evaluator: Evaluator) -> Iterator[Target]:
    """Our wrong genera and species for each of a peer's, at as many right ones."""
    cases, rows = evaluator.mixed_cases, []
    groups = {name: [name] for name in cases} | ({"Pooled": cases} if len(cases) > 1 else {})
    for label, group in groups.items():
        for rank in _RANKS:
            ratios = {peer: wrong_ratio(evaluator, group, peer, rank) for peer in PEERS}
            rows.append([label, rank, *map(_ratio_cell, ratios.values())])
            for peer, ratio in ratios.items():
                if group == cases and ratio is not None:
                    what = f"Wrong names at {rank} for each of {peer}'s, at equal right names"
                    yield Target(what, ratio, "at most", 0.5)
    title = "At equal right names: our wrong names for each of the peer's"
    print_table(title, ["Case", "Rank", *PEERS], rows)


def wrong_ratio(evaluator: Evaluator, cases: list[str], peer: str, rank: str) -> float | None:
    """Summed over the cases that the peer answered, each matched at its own confidence."""
    ours = theirs = 0.0
    for name in cases:
        if scores := evaluator.peer(name, peer):
            right, wrong = pooled([scores], rank)
            ours += _wrong_at(evaluator, name, rank, right)
            theirs += wrong
    return ours / theirs if theirs else None


def _wrong_at(evaluator: Evaluator, name: str, rank: str, right: int) -> float:
    """Our wrong names once so many are right; infinite if they never are."""

    def ours(confidence: float) -> tuple[int, int]:
        return pooled([evaluator.ours(name, confidence)], rank)

    step = bisect_left(_FALLING_CONFIDENCES, right, key=lambda each: ours(each)[0])
    return ours(_FALLING_CONFIDENCES[step])[1] if step < len(_FALLING_CONFIDENCES) else math.inf


def strains(evaluator: Evaluator) -> Iterator[Target]:
    """Species TPR on fresh strains of species that the reference has."""
    name = "unite-strains"
    if name not in evaluator.cases:
        return
    scores, rows = _results(evaluator, [name])[name], []
    for region in scores["Ours"]:
        found = {who: each and each[region]["species"]["TPR"] for who, each in scores.items()}
        rows.append([region, *found.values()])
        if found["SINTAX"] is not None:
            what = f"Species TPR on {name}, {region}"
            yield Target(what, found["Ours"], "at least", found["SINTAX"])
    print_table(f"Fresh strains: right species on {name} (%)", ["Region", *scores], rows)


def taxxi(evaluator: Evaluator) -> Iterator[Target]:
    """Genus Acc on TAXXI, beside the best published."""
    rows = []
    for name, scores in _results(evaluator, _BEST_PUBLISHED).items():
        uncut, *others = (
            each and each["full"]["genus"]["Acc"]
            for each in (evaluator.ours(name, 0.0), *scores.values())
        )
        rows.append([name, uncut, *others, _BEST_PUBLISHED[name]])
        what = f"Genus Acc on {name}, at confidence 0"
        yield Target(what, uncut, "at least", _BEST_PUBLISHED[name])
    if rows:
        header = ["Case", "Ours at 0", "Ours", *PEERS, "HiTaC"]
        print_table("Distant reads: genus Acc on TAXXI", header, rows)


def calibration(evaluator: Evaluator) -> Iterator[Target]:
    """ECE in each case's worst region, and F1 from phylum to species."""
    results = _results(evaluator, evaluator.cases)
    rows = [[name, *map(_worst_ece, scores.values())] for name, scores in results.items()]
    # Kraken 2, the last, states no confidence.
    header = ["Case", "Ours", *PEERS][:-1]
    print_table("Calibration: ECE in the worst region", header, (row[:-1] for row in rows))
    return _targets_by_region("Whole reads", results)


def novelty(evaluator: Evaluator) -> Iterator[Target]:
    """The share of new species as estimated from each case's reads, and what assuming it gives."""
    rows = []
    for name in evaluator.cases:
        table = evaluator.classifier(name).classify(
            evaluator.case(name).queries, novelty="estimate"
        )
        scores = evaluator.score(name, table)
        right, wrong = (
            sum(each["species"][key] for each in scores.values()) for key in ("right", "wrong")
        )
        share = f"{100 * table['Assumed novelty'].iloc[0]:.0f}"
        rows.append(
            [
                name,
                share,
                f"{right:,} / {wrong:,}",
                _worst_ece(scores),
                _worst_ece(evaluator.ours(name)),
            ]
        )
        worst = max(each["all"]["ECE"] for each in scores.values())
        yield Target(f"ECE on {name} with the estimate, worst region", worst, "at most", 0.03)
        if name == "unite-strains" and (peer := evaluator.peer(name, "Naive Bayes")):
            for region, each in scores.items():
                what = f"Species TPR on {name} with the estimate, {region}"
                yield Target(
                    what, each["species"]["TPR"], "at least", peer[region]["species"]["TPR"]
                )
    header = ["Case", "New species (%)", "Species right / wrong", "ECE", "ECE by default"]
    print_table("With the estimated novelty", header, rows)


def cut(evaluator: Evaluator) -> Iterator[Target]:
    """Reads cut to 150 bases, beside SINTAX on the same cut reads."""
    results: Results = {}
    for name in evaluator.cases:
        case = evaluator.case(name)
        case = case._replace(queries=case.queries.cut(0, CUT_LENGTH))
        results[name] = {
            "Ours": evaluator.score(name, Answers(evaluator.classifier(name), case.queries).at()),
            "SINTAX": evaluator.run_peer(name, "SINTAX", case),
        }
    rows = []
    for who in ("Ours", "SINTAX"):
        scores = [each[who] for each in results.values()]
        rows.append([who, *(_right_and_wrong(scores, rank) for rank in _RANKS)])
    title = f"Reads cut to {CUT_LENGTH} bases"
    print_table(f"{title}: right / wrong names, all cases", ["Classifier", *_RANKS], rows)
    return _targets_by_region(title, results)


def pooled(scores: Iterable[Scores], rank: str) -> tuple[int, int]:
    """Right and wrong names at a rank, over cases and their regions."""
    figures = [region[rank] for each in scores for region in each.values()]
    return sum(each["right"] for each in figures), sum(each["wrong"] for each in figures)


def _results(evaluator: Evaluator, cases: Iterable[str]) -> Results:
    return {
        name: {"Ours": evaluator.ours(name)} | {peer: evaluator.peer(name, peer) for peer in PEERS}
        for name in cases
        if name in evaluator.cases
    }


def _targets_by_region(title: str, results: Results) -> Iterator[Target]:
    ahead, calibrated = [], []
    for scores in results.values():
        for region in scores["Ours"]:
            ours, *others = (each[region]["all"] for each in scores.values() if each)
            ahead.append(bool(others) and all(ours["F1"] > other["F1"] for other in others))
            calibrated.append(ours["ECE"] is not None and ours["ECE"] <= _MOST_ECE)
    for what, met in (("the best F1", ahead), (f"ECE at most {_MOST_ECE}", calibrated)):
        yield Target(f"{title}: cases and regions with {what}", sum(met), "at least", len(met))


def _right_and_wrong(scores: list[Scores | None], rank: str) -> str | None:
    return None if None in scores else "{:,} / {:,}".format(*pooled(scores, rank))


def _ratio_cell(ratio: float | None) -> str | None:
    if ratio is None:
        return None
    return "out of reach" if math.isinf(ratio) else f"{ratio:.2f}"


def _worst_ece(scores: Scores | None) -> str | None:
    errors = {region["all"]["ECE"] for region in (scores or {}).values()} - {None}
    return f"{max(errors):.3f}" if errors else None
