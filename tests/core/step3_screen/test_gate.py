from collections import Counter

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.motifs import find_spacers
from q2_its2vec.core.step3_screen.gate import RELATED, Gate, shuffled_spacers


def test_it_is_a_balanced_logistic_model_that_lets_near_reads_pass():
    rng = np.random.default_rng(0)
    labels = np.arange(500) < 100
    evidence = (rng.normal(size=(500, 3)) + labels[:, None]) * [100, 1, 0.01] + 7
    gate = Gate.fit(evidence[labels], evidence[~labels])
    oracle = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    probabilities = gate.probabilities(np.arange(1000) % 2 == 0, evidence)
    expected = oracle.fit(evidence, labels).predict_proba(evidence)[:, 1]
    np.testing.assert_allclose(probabilities[::2], expected, atol=1e-3)
    assert np.all(probabilities[1::2] == 1)


def test_decoys_have_the_bases_of_the_spacers_and_nothing_else(reference):
    sequences = reference.sequences
    decoys = shuffled_spacers(sequences, np.random.default_rng(0))
    spans = find_spacers(sequences).spans
    for read, decoy, pair in zip(sequences.strings(), decoys.strings(), spans, strict=True):
        spacers = "".join(read[start:end] for start, end in pair)
        assert Counter(decoy) == Counter(spacers)
        assert decoy != spacers


def test_fresh_distant_relatives_pass_and_fresh_decoys_do_not(reference, examiner):
    def draw(seed):
        rng = np.random.default_rng(seed)
        reads = mutate(reference.sequences, 0.3, rng), shuffled_spacers(reference.sequences, rng)
        return [examiner.examine(each, 0) for each in reads]

    gate = Gate.fit(*(findings.kinship for findings in draw(0)))
    relatives, decoys = (gate.probabilities(each.hits.distant, each.kinship) for each in draw(1))
    assert np.mean(relatives >= RELATED) > 0.9
    assert np.mean(decoys >= RELATED) < 0.02
