"""Right and wrong names, and calibration, beside those of other classifiers."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.accuracy.evaluator import PEERS, Answers, Evaluator, Scores
from benchmarks.common import peers
from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target
from q2_its2vec.core.sequences.fasta import write_fasta

CUT_LENGTH = 150
_MOST_ECE = 0.03
# Genus Acc of HiTaC, the best in its authors' benchmark (github.com/mirand863/hitac).
_BEST_PUBLISHED = {"taxxi-99": 99.5, "taxxi-97": 91.5, "taxxi-95": 83.6, "taxxi-90": 69.5}
_TAXXI_CONFIDENCES = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7)
_FALLING_CONFIDENCES = np.linspace(1, 0, 201).round(3).tolist()

Results = dict[str, dict[str, Scores]]


def whole(evaluator: Evaluator) -> Iterator[Target]:
    """F1, right and wrong names, and ECE, by case and region."""
    results = {
        name: {"Ours": evaluator.ours(name)} | {peer: evaluator.peer(name, peer) for peer in PEERS}
        for name in evaluator.cases
    }
    return _compare("Whole reads", results)


def cut(evaluator: Evaluator) -> Iterator[Target]:
    """F1 and ECE of reads cut to 150 bases, beside SINTAX run on the same cut reads."""
    peers.install_peers()
    fasta, database, output = (
        evaluator.scratch / name for name in ("cut.fa", "db.fa", "sintax.tsv")
    )
    results = {}
    for name in evaluator.cases:
        case = evaluator.case(name)
        reads = case.queries.cut(0, CUT_LENGTH)
        write_fasta(reads, fasta)
        peers.write_sintax_database(case.sequences, case.lineages, database)
        # One thread, since SINTAX's random draws are not repeatable with more.
        peers.sintax(fasta, database, output)
        results[name] = {
            "Ours": evaluator.score(name, Answers(evaluator.classifier(name), reads).at()),
            "SINTAX": evaluator.score(name, peers.read_sintax(output)),
        }
    yield from _compare(f"Reads cut to {CUT_LENGTH} bases", results)
    print("\nNaive Bayes was not run on the cut reads: it is too slow for this benchmark.")


def equal_right(evaluator: Evaluator) -> Iterator[Target]:
    """Wrong names at the confidence that gives as many right names as each peer."""

    def ours(confidence: float) -> tuple[int, int]:
        return _pooled(evaluator.ours(name, confidence) for name in evaluator.cases)

    rows = []
    for peer in PEERS:
        right, wrong = _pooled(evaluator.peer(name, peer) for name in evaluator.cases)
        step = bisect_left(_FALLING_CONFIDENCES, right, key=lambda each: ours(each)[0])
        if step == len(_FALLING_CONFIDENCES):
            rows.append([peer, right, wrong, "never as many", *ours(0.0)])
            ratio = np.inf
        else:
            confidence = _FALLING_CONFIDENCES[step]
            rows.append([peer, right, wrong, confidence, *ours(confidence)])
            ratio = ours(confidence)[1] / wrong
        yield Target(
            f"Our wrong names for each of {peer}'s, at as many right", ratio, "at most", 0.5
        )
    header = ["Peer", "Its right", "Its wrong", "Our confidence", "Our right", "Our wrong"]
    print_table("At as many right names, pooled over the cases", header, rows)


def taxxi(evaluator: Evaluator) -> Iterator[Target]:
    """Genus Acc on TAXXI at several confidences, beside the best published."""
    names = [name for name in evaluator.cases if name in _BEST_PUBLISHED]
    if not names:
        return
    best = np.array([_BEST_PUBLISHED[name] for name in names])
    ours = {
        f"Ours at {confidence}": [_genus_acc(evaluator.ours(name, confidence)) for name in names]
        for confidence in _TAXXI_CONFIDENCES
    }
    others = {peer: [_genus_acc(evaluator.peer(name, peer)) for name in names] for peer in PEERS}
    rows = [[label, *row] for label, row in (ours | others | {"Best published": best}).items()]
    print_table("Genus Acc on TAXXI", ["Classifier", *names], rows)
    label = max(ours, key=lambda label: min(ours[label] - best))
    for name, measured, bound in zip(names, ours[label], best, strict=True):
        yield Target(f"Genus Acc on {name}, {label.lower()}", measured, "at least", bound)


def strains(evaluator: Evaluator) -> Iterator[Target]:
    """Species TPR on fresh strains of species that the reference has."""
    name = "unite-strains"
    if name not in evaluator.cases:
        return
    rows = []
    for region in evaluator.ours(name):
        scores = [evaluator.ours(name), *(evaluator.peer(name, peer) for peer in PEERS)]
        ours, sintax, bayes = (each[region]["species"]["TPR"] for each in scores)
        rows.append([region, ours, sintax, bayes])
        yield Target(f"Species TPR on {name}, {region}", ours, "at least", sintax)
    print_table(f"Species TPR on {name}", ["Region", "Ours", *PEERS], rows)


def _compare(title: str, results: Results) -> Iterator[Target]:
    rows, ahead, calibrated = [], [], []
    for name, by_classifier in results.items():
        for region in by_classifier["Ours"]:
            ours, *others = figures = [each[region]["all"] for each in by_classifier.values()]
            ahead.append(all(ours["F1"] > other["F1"] for other in others))
            calibrated.append(ours["ECE"] <= _MOST_ECE)
            cells = ["{right:,} / {wrong:,}, {F1}, {ECE:.3f}".format(**each) for each in figures]
            marks = ["yes" if met[-1] else "NO" for met in (ahead, calibrated)]
            rows.append([name, region, *cells, *marks])
    header = ["Case", "Region", *by_classifier, "Best F1", f"ECE at most {_MOST_ECE}"]
    print_table(f"{title}: right / wrong names, F1, ECE", header, rows)
    rivals = " and ".join(list(by_classifier)[1:])
    yield Target(f"{title}: rows with F1 above {rivals}", sum(ahead), "at least", len(rows))
    yield Target(
        f"{title}: rows with ECE at most {_MOST_ECE}", sum(calibrated), "at least", len(rows)
    )


def _pooled(scores: Iterable[Scores]) -> tuple[int, int]:
    figures = [region["all"] for each in scores for region in each.values()]
    return sum(each["right"] for each in figures), sum(each["wrong"] for each in figures)


def _genus_acc(scores: Scores) -> float:
    return scores["full"]["genus"]["Acc"]
