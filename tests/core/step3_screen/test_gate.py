from collections import Counter

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step3_screen.gate import RELATED, gate_features
from q2_its2vec.core.training.gate import logistic_gate, shuffled_spacers

NO_FUNGI = np.zeros(150, bool)


def test_decoys_have_the_bases_of_the_spacers_and_nothing_else(reference):
    sequences = reference.sequences
    decoys = shuffled_spacers(sequences, np.random.default_rng(0))
    spans = find_spacers(sequences).spans
    for read, decoy, pair in zip(sequences.strings(), decoys.strings(), spans, strict=True):
        spacers = "".join(read[start:end] for start, end in pair)
        assert Counter(decoy) == Counter(spacers)
        assert decoy != spacers


def draw(searcher, seed):
    """The hits of near reads, distant relatives and decoys."""
    rng, sequences = np.random.default_rng(seed), searcher.reference.sequences
    reads = sequences, mutate(sequences, 0.3, rng), shuffled_spacers(sequences, rng)
    return [searcher.search(locate(each, 0, searcher.reference)) for each in reads]


def test_it_is_a_balanced_logistic_model_that_lets_near_reads_pass(searcher):
    near, relatives, decoys = draw(searcher, 0)
    tables = gate_features(relatives), gate_features(decoys)
    gate, labels = logistic_gate(*tables), np.repeat([True, False], list(map(len, tables)))
    oracle = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    expected = oracle.fit(np.vstack(tables), labels).predict_proba(tables[0])[:, 1]
    np.testing.assert_allclose(
        gate.probabilities(relatives, NO_FUNGI)[relatives.distant], expected, atol=1e-3
    )
    assert np.all(gate.probabilities(near, NO_FUNGI) == 1)


def test_fresh_distant_relatives_pass_and_fresh_decoys_do_not(searcher):
    gate = logistic_gate(*map(gate_features, draw(searcher, 0)[1:]))
    relatives, decoys = (gate.probabilities(hits, NO_FUNGI) for hits in draw(searcher, 1)[1:])
    assert np.mean(relatives >= RELATED) > 0.9
    assert np.mean(decoys >= RELATED) < 0.02
