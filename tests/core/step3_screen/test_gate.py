from collections import Counter

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step3_screen.gate import RELATED
from q2_its2vec.core.training.gate import distant_features, logistic_gate, shuffled_spacers


@pytest.fixture(scope="module")
def searcher(simulated):
    """Of another kingdom, so that 5.8S does not count."""
    sequences, lineages = simulated
    return Searcher(
        Reference.build(sequences, [text.replace("Fungi", "Other") for text in lineages])
    )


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
    tables = distant_features(searcher, relatives), distant_features(searcher, decoys)
    gate, labels = logistic_gate(*tables), np.repeat([True, False], list(map(len, tables)))
    oracle = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    expected = oracle.fit(np.vstack(tables), labels).predict_proba(tables[0])[:, 1]
    np.testing.assert_allclose(
        gate.probabilities(searcher, relatives)[relatives.distant], expected, atol=1e-3
    )
    assert np.all(gate.probabilities(searcher, near) == 1)


def test_fresh_distant_relatives_pass_and_fresh_decoys_do_not(searcher):
    gate = logistic_gate(*(distant_features(searcher, hits) for hits in draw(searcher, 0)[1:]))
    relatives, decoys = (gate.probabilities(searcher, hits) for hits in draw(searcher, 1)[1:])
    assert np.mean(relatives >= RELATED) > 0.9
    assert np.mean(decoys >= RELATED) < 0.02


def test_a_fungal_5_8s_passes_unknown_spacers_only_among_fungi(searcher, reference):
    # Another seed gives unrelated spacers around the same 5.8S.
    strangers, _ = simulate_reference(n_species=20, strains=1, seed=99)
    for among, passed in [(Searcher(reference), 1), (searcher, 0)]:
        gate = logistic_gate(*(distant_features(among, hits) for hits in draw(among, 0)[1:]))
        related = gate.probabilities(among, among.search(locate(strangers, 0, among.reference)))
        assert np.mean(related >= RELATED) == pytest.approx(passed, abs=0.2)
