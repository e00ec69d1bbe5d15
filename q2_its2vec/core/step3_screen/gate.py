"""Whether a read is related to the reference at all.

Plants share 5.8S and the flanks with fungi, so only the spacers are asked. A logistic model learns
to tell distant relatives from decoys: spacers cut into short words and shuffled.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.motifs import find_spacers
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.storage import Parts, Stored, require

# Other organisms' ITS is more like ours than decoys are, so even odds are not enough.
RELATED = 0.85
_COLUMNS = 8
_WORD = 4
_BEST = 4


class Gate(NamedTuple):
    """A weight for each column of `kinship_evidence`, and then the intercept."""

    weights: np.ndarray

    @classmethod
    def fit(cls, relatives: np.ndarray, decoys: np.ndarray) -> Gate:
        """Learn from the evidence on distant relatives and on decoys, taken as equally common."""
        from sklearn.linear_model import LogisticRegression  # only fitting pays for the import
        from threadpoolctl import threadpool_limits

        evidence = np.concatenate([relatives, decoys])
        means, deviations = evidence.mean(axis=0), np.maximum(evidence.std(axis=0), 1e-3)
        learner = LogisticRegression(class_weight="balanced", max_iter=1000)
        with threadpool_limits(1):
            learner.fit((evidence - means) / deviations, np.arange(len(evidence)) < len(relatives))
        weights = learner.coef_[0] / deviations
        return cls(np.append(weights, learner.intercept_[0] - weights @ means))

    def probabilities(self, distant: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """For each read, the chance that it is related; `evidence` is on the distant ones."""
        probabilities = np.ones(len(distant), np.float32)
        logits = (evidence * self.weights[:-1]).sum(axis=1) + self.weights[-1]
        probabilities[distant] = (1 + np.tanh(logits / 2)) / 2
        return probabilities

    def parts(self) -> Parts:
        """What is stored."""
        return self._asdict()

    @classmethod
    def from_stored(cls, stored: Stored) -> Gate:
        """Open a stored gate."""
        weights = stored.array("weights", np.float64, (_COLUMNS + 1,))
        require(np.all(np.abs(weights) < 1e9), "the gate")
        return cls(weights)


def shuffled_spacers(reads: Sequences, rng: np.random.Generator) -> Sequences:
    """Decoys with the length and the short words of these forward reads' spacers."""
    decoys = []
    for row, spans in zip(reads.strings(), find_spacers(reads, 1).spans.tolist(), strict=True):
        spacers = "".join(row[start:end] for start, end in spans)
        starts = rng.permutation(range(0, len(spacers), _WORD)).tolist()
        decoys.append("".join(spacers[start : start + _WORD] for start in starts))
    return Sequences.from_strings(decoys)


def kinship_evidence(hits: Hits, likeness: np.ndarray) -> np.ndarray:
    """A row for each distant read; `likeness` is each read's greatest to a taxon's mean vector."""
    distant = hits.distant
    best = np.sort(hits.scores[distant], axis=1)[:, -_BEST:]
    counts = _count_bases(hits)[distant] + 1
    lengths = counts.sum(axis=1)
    return np.column_stack(
        [
            np.log1p([best[:, -1], best.mean(axis=1), lengths]).T,
            hits.distances[distant].min(axis=1),
            hits.familiarity[distant],
            likeness[distant],
            # The chance that two bases agree, which raises scores by itself.
            (counts**2).sum(axis=1) / lengths**2,
        ]
    )


@kernel
def _count_bases(hits: Hits) -> np.ndarray:
    counts = np.zeros((len(hits.distant), 4), np.int64)
    for read, spans in enumerate(hits.spans):
        for start, end in spans[: 2 * hits.distant[read]]:
            for code in hits.codes[hits.offsets[read] + start : hits.offsets[read] + end]:
                counts[read, code & 3] += code < 4
    return counts
