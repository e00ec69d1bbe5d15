"""The papers' measures of a classification, and how honest its confidences are."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from q2_its2vec.core.evaluation.comparison import UNNAMED, Truth

SHARE_RIGHT = "Given names right"
MEASURES = (
    "Accuracy",
    SHARE_RIGHT,
    "Precision",
    "Recall",
    "F1",
    "MCC",
    "Hierarchical accuracy",
    "Over-classification",
    "Under-classification",
    "Misclassification",
)
OUTCOMES = ("Right", "Rightly unnamed", "Under-classified", "Over-classified", "Misclassified")
_BINS = 10
# Naive Bayes crowds its confidences below 1.
_CUTS = np.r_[np.arange(100) / 100, 0.995, 0.999, 0.9999, 0.99999, 1]


def score_ranks(truth: Truth, observed: np.ndarray, ranks: Mapping[str, int]) -> pd.DataFrame:
    """A row a rank: its reads, `MEASURES` as shares (NaN of no reads) and counts of `OUTCOMES`."""
    expected, named = truth.taxa != UNNAMED, observed != UNNAMED
    right = expected & (observed == truth.taxa)
    right_from_the_top = np.logical_and.accumulate(right | ~expected, axis=1)
    rows = []
    for name, rank in ranks.items():
        scored, known, novel = expected[:, rank], truth.known[:, rank], truth.novel[:, rank]
        given, wrong = named[:, rank], named[:, rank] & ~right[:, rank]
        outcomes = [known & right[:, rank], novel & ~given, known & ~given, novel & given]
        counts = [int(reads.sum()) for reads in (*outcomes, known & wrong)]
        rows.append(
            {
                "Rank": name,
                "Reads": int(scored.sum()),
                **score_labels(truth.taxa[scored, rank], observed[scored, rank]),
                SHARE_RIGHT: _share((known & right[:, rank])[given & (known | novel)]),
                "Hierarchical accuracy": _share(right_from_the_top[scored, rank]),
                "Over-classification": _share(given[novel]),
                "Under-classification": _share(~given[known]),
                "Misclassification": _share(wrong[known]),
                **dict(zip(OUTCOMES, counts, strict=True)),
            }
        )
    return pd.DataFrame(rows, columns=["Rank", "Reads", *MEASURES, *OUTCOMES])


def score_labels(expected: np.ndarray, observed: np.ndarray) -> dict[str, float]:
    """Accuracy, MCC, and precision, recall and F1 weighted by each taxon's reads."""
    if not len(expected):
        return {}
    with warnings.catch_warnings():
        # scikit-learn 1.7 suspects a regression where most classes have one read, as species do.
        warnings.filterwarnings("ignore", "The number of unique classes")
        accuracy = accuracy_score(expected, observed)
        precision, recall, f1, _ = precision_recall_fscore_support(
            expected, observed, average="weighted", zero_division=0
        )
    return {
        "Accuracy": accuracy,
        "Precision": precision,
        "Recall": recall,
        "F1": f1,
        "MCC": _matthews(expected, observed),
    }


def _matthews(expected: np.ndarray, observed: np.ndarray) -> float:
    # scikit-learn's builds the whole confusion matrix: 20 GB at 50,000 species.
    size = max(expected.max(), observed.max()) + 2
    true, given = (
        np.bincount(taxa + 1, minlength=size) / len(taxa) for taxa in (expected, observed)
    )
    spread = np.sqrt((1 - true @ true) * (1 - given @ given))
    return float((np.mean(expected == observed) - true @ given) / spread) if spread else 0.0


def _share(flags: np.ndarray) -> float:
    return float(flags.mean()) if len(flags) else np.nan


def right_and_wrong(
    truth: Truth, observed: np.ndarray, confidences: np.ndarray, rank: int
) -> pd.DataFrame:
    """The right and wrong names that remain at a rank as the least confidence rises from 0 to 1.

    `confidences` are those at the rank. The first row holds every name given; one without a
    confidence from 0 to 1 is in no later row. Any name for a read that should have none is wrong.
    """
    known = truth.known[:, rank]
    judged = (observed[:, rank] != UNNAMED) & (known | truth.novel[:, rank])
    right = known & (observed[:, rank] == truth.taxa[:, rank])
    confidences = confidences.round(6)
    confidences = np.where((confidences >= 0) & (confidences <= 1), confidences, 0)
    table = pd.DataFrame({"Confidence": _CUTS})
    for name, reads in {"Right": right, "Wrong": judged & ~right}.items():
        table[name] = reads.sum() - np.searchsorted(np.sort(confidences[reads]), _CUTS)
    return table


def reliability(truth: Truth, observed: np.ndarray, confidences: np.ndarray) -> pd.DataFrame:
    """For each tenth of confidence, how often the deepest name given is right.

    Reads count only if they have a name, a confidence from 0 to 1 and a truth to hold it against.
    Ranks that no expected lineage has, such as a mock community's species hypotheses, are left out.
    """
    named = (observed != UNNAMED) & (truth.taxa != UNNAMED).any(axis=0)
    deepest = np.arange(len(named)), named.shape[1] - 1 - named[:, ::-1].argmax(axis=1)
    judged = (truth.taxa[deepest] != UNNAMED) | truth.novel[deepest]
    # Sums of probabilities, such as naive Bayes's, can end a rounding error above 1.
    confidences = confidences.round(6)
    counted = named.any(axis=1) & judged & (confidences >= 0) & (confidences <= 1)
    reads = pd.DataFrame(
        {"confidence": confidences, "right": observed[deepest] == truth.taxa[deepest]}
    )[counted]
    bins = np.minimum(np.floor(reads["confidence"] * _BINS), _BINS - 1) / _BINS
    table = reads.groupby(bins.rename("From")).agg(
        Reads=("right", "size"), Confidence=("confidence", "mean"), Right=("right", "mean")
    )
    return table.reset_index()


def calibration_error(bins: pd.DataFrame) -> float:
    """The mean gap between confidence and accuracy in a `reliability` table (the ECE)."""
    if bins.empty:
        return np.nan
    return float(np.average((bins["Confidence"] - bins["Right"]).abs(), weights=bins["Reads"]))


def confusions(truth: Truth, observed: np.ndarray) -> pd.DataFrame:
    """How many reads of each expected taxon were given each taxon of the same rank, or none."""
    scored = truth.taxa != UNNAMED
    pairs = pd.DataFrame({"expected": truth.taxa[scored], "observed": observed[scored]})
    return pairs.groupby(["expected", "observed"]).size().reset_index(name="reads")


def confused_pairs(truth: Truth, observed: Mapping[str, np.ndarray], rank: int) -> pd.DataFrame:
    """Reads by expected and wrongly given taxon, a column a classifier, the commonest first."""
    expected, counts = truth.taxa[:, rank], {}
    for name, taxa in observed.items():
        pairs = pd.DataFrame({"Expected": expected, "Given": taxa[:, rank]})
        wrong = (pairs != UNNAMED).all(axis=1) & (pairs["Given"] != expected)
        counts[name] = pairs[wrong].value_counts()
    table = pd.DataFrame(counts).fillna(0).astype(int)
    return table.iloc[np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")]
