"""Whether a read is related to the reference at all.

A logistic model of the spacers' hits tells distant relatives from sequences that match by chance.
Where the nearest hit is a fungus, the read's 5.8S counts too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step3_screen.fungal_gene import fungal_gene_scores
from q2_its2vec.core.step3_screen.local_alignment import align_locally
from q2_its2vec.core.storage import Parts, Stored, require

# Other organisms' ITS is more like ours than training's decoys are, so even odds are not enough.
RELATED = 0.8
_BEST = 4
# No reference shows what other kingdoms' 5.8S is like, so its weight is fixed. It can speak more
# for a read than against it, since some true fungi have a very divergent one.
_LOGITS_OF_AN_EDIT, _LEAST_SCORE, _SURELY_FUNGAL = 2.0, -0.25, 1.5


class GateFeatures(NamedTuple):
    """One value of each for every read in doubt."""

    log_best_score: np.ndarray
    log_mean_of_best_scores: np.ndarray
    log_bases: np.ndarray
    distance: np.ndarray
    kmer_abundance: np.ndarray
    # The probability that two bases agree, which raises scores by itself.
    base_bias: np.ndarray


class Gate(NamedTuple):
    """A weight for each of the `GateFeatures`, and then the intercept."""

    weights: np.ndarray

    def probabilities(self, searcher: Searcher, hits: Hits) -> np.ndarray:
        """For each read, the probability that it is related."""
        reads = np.flatnonzero(hits.distant)
        nearest = hits.nearest(hits.rows)[reads]
        scores = fungal_gene_scores(hits, reads) * (
            searcher.reference.is_fungus[nearest] & (nearest >= 0)
        )
        reads, scores = reads[scores < _SURELY_FUNGAL], scores[scores < _SURELY_FUNGAL]
        logits = (gate_features(searcher, hits, reads) * self.weights[:-1]).sum(axis=1)
        logits += self.weights[-1] + _LOGITS_OF_AN_EDIT * np.maximum(scores, _LEAST_SCORE)
        probabilities = np.ones(len(hits.distant), np.float32)
        probabilities[reads] = (1 + np.tanh(logits / 2)) / 2
        return probabilities

    def parts(self) -> Parts:
        """What is stored."""
        return {"features": list(GateFeatures._fields), "weights": self.weights}

    @classmethod
    def from_stored(cls, stored: Stored) -> Gate:
        """Open a stored gate."""
        require(stored.value("features") == list(GateFeatures._fields), "the gate's features")
        weights = stored.array("weights", np.float64, (len(GateFeatures._fields) + 1,))
        require(np.all(np.abs(weights) < 1e9), "the gate")
        return cls(weights)


def gate_features(searcher: Searcher, hits: Hits, reads: np.ndarray) -> np.ndarray:
    """A row of `GateFeatures` for each of these reads."""
    best = np.sort(align_locally(searcher.targets, hits, reads), axis=1)[:, -_BEST:]
    counts = np.ones((len(reads), 4), np.int64)
    _count_bases(hits.codes, hits.windows[reads], counts)
    bases = counts.sum(axis=1)
    features = GateFeatures(
        log_best_score=np.log1p(best[:, -1]),
        log_mean_of_best_scores=np.log1p(best.mean(axis=1)),
        log_bases=np.log1p(bases),
        distance=hits.distances[reads].min(axis=1),
        kmer_abundance=hits.kmer_abundance[reads],
        base_bias=(counts**2).sum(axis=1) / bases**2,
    )
    return np.column_stack(features)


@in_place
def _count_bases(codes: np.ndarray, windows: np.ndarray, counts: np.ndarray) -> None:
    for read in range(len(windows)):
        for spacer in range(2):
            for code in codes[windows[read, spacer, 0] : windows[read, spacer, 1]]:
                counts[read, code & 3] += code < 4
