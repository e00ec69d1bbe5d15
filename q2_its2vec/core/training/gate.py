"""Fitting the gate on distant relatives and on decoys: spacers cut into words and shuffled."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step3_screen.gate import Gate, gate_features
from q2_its2vec.core.training.queries import Simulator, too_small

_MOST_QUERIES = 20_000
_DECOYS = 3000
_WORD = 4
# A few simulated relatives join the real ones, of which a narrow reference has none this distant.
_SIMULATED_RELATIVES, _THEIR_DIVERGENCE = 200, 0.3


def fit_gate(simulator: Simulator, rng: np.random.Generator, n_jobs: int) -> Gate:
    """Learn from the simulated queries that are distant, and from decoys made of them."""
    searcher = simulator.searcher
    queries = simulator.draw(min(simulator.usual_count, _MOST_QUERIES), rng)
    reads = next(queries.reads.batches(_DECOYS))
    simulated = mutate(next(reads.batches(_SIMULATED_RELATIVES)), _THEIR_DIVERGENCE, rng)
    real = simulator.map_hits(lambda _, hits: distant_features(searcher, hits), queries, n_jobs)
    relatives = np.concatenate([*real, _features(searcher, simulated)])
    decoys = _features(searcher, shuffled_spacers(reads, rng))
    if not len(relatives) or not len(decoys):
        raise too_small()
    return logistic_gate(relatives, decoys)


def logistic_gate(relatives: np.ndarray, decoys: np.ndarray) -> Gate:
    """Fit on two tables of features, taking relatives and decoys as equally common."""
    features = np.concatenate([relatives, decoys])
    means, deviations = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    learner = LogisticRegression(class_weight="balanced", max_iter=1000)
    with threadpool_limits(1):
        learner.fit((features - means) / deviations, np.arange(len(features)) < len(relatives))
    weights = learner.coef_[0] / deviations
    return Gate(np.append(weights, learner.intercept_[0] - weights @ means))


def shuffled_spacers(reads: Sequences, rng: np.random.Generator) -> Sequences:
    """Decoys with the length and the short words of these forward reads' spacers."""
    decoys = []
    for row, spans in zip(reads.strings(), find_spacers(reads, 1).spans.tolist(), strict=True):
        spacers = "".join(row[start:end] for start, end in spans)
        starts = rng.permutation(range(0, len(spacers), _WORD)).tolist()
        decoys.append("".join(spacers[start : start + _WORD] for start in starts))
    return Sequences.from_strings(decoys)


def distant_features(searcher: Searcher, hits: Hits) -> np.ndarray:
    """The gate's features of the distant reads."""
    return gate_features(searcher, hits, np.flatnonzero(hits.distant))


def _features(searcher: Searcher, reads: Sequences) -> np.ndarray:
    return distant_features(searcher, searcher.search(locate(reads, 0, searcher.reference)))
