"""Whether a read is related to the reference at all.

A logistic model of the spacers' hits tells distant relatives from sequences that match by chance.
Where the nearest hit is a fungus, the read's 5.8S counts too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step3_screen.fungal_gene import fungal_gene_scores
from q2_its2vec.core.storage import Parts, Stored, require

# Other organisms' ITS is more like ours than training's decoys are, so even odds are not enough.
RELATED = 0.85
_BEST = 4
# No reference shows what other kingdoms' 5.8S is like, so its weight is fixed. It can speak more
# for a read than against it, since some true fungi have a very divergent one.
_LOGITS_OF_AN_EDIT, _LOGITS_OF_5_8S = 2.0, (-2.0, 6.0)


class GateFeatures(NamedTuple):
    """One value of each for every distant read."""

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

    def probabilities(self, hits: Hits, is_fungus: np.ndarray) -> np.ndarray:
        """For each read, the probability that it is related; `is_fungus` marks references."""
        probabilities = np.ones(len(hits.distant), np.float32)
        logits = (gate_features(hits) * self.weights[:-1]).sum(axis=1) + self.weights[-1]
        scores = fungal_gene_scores(hits, np.flatnonzero(hits.distant))
        near_fungus = is_fungus[hits.nearest(hits.rows)[hits.distant]]
        logits += near_fungus * np.clip(_LOGITS_OF_AN_EDIT * scores, *_LOGITS_OF_5_8S)
        probabilities[hits.distant] = (1 + np.tanh(logits / 2)) / 2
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


def gate_features(hits: Hits) -> np.ndarray:
    """A row of `GateFeatures` for each distant read."""
    distant = hits.distant
    best = np.sort(hits.local_scores[distant], axis=1)[:, -_BEST:]
    counts = _count_bases(hits)[distant] + 1
    bases = counts.sum(axis=1)
    features = GateFeatures(
        log_best_score=np.log1p(best[:, -1]),
        log_mean_of_best_scores=np.log1p(best.mean(axis=1)),
        log_bases=np.log1p(bases),
        distance=hits.distances[distant].min(axis=1),
        kmer_abundance=hits.kmer_abundance[distant],
        base_bias=(counts**2).sum(axis=1) / bases**2,
    )
    return np.column_stack(features)


@kernel
def _count_bases(hits: Hits) -> np.ndarray:
    counts = np.zeros((len(hits.distant), 4), np.int64)
    for read, spans in enumerate(hits.spans):
        for start, end in spans[: 2 * hits.distant[read]]:
            for code in hits.codes[hits.offsets[read] + start : hits.offsets[read] + end]:
                counts[read, code & 3] += code < 4
    return counts
