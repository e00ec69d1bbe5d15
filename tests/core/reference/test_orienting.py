import numpy as np
import pytest

from q2_its2vec.core.reference.downloads import read_labelled
from q2_its2vec.core.reference.orienting import turn_forward
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import find_spacers


def bare_its1(sequences):
    return sequences.cut(*find_spacers(sequences).spans[:, 0].T)


def test_motifs_decide_even_when_all_are_reversed(simulated):
    sequences, _ = simulated
    assert turn_forward(sequences.flipped(True)).strings() == sequences.strings()


def test_bare_spacers_follow_their_relatives_with_motifs(simulated):
    sequences, _ = simulated
    forward = Sequences.concatenate([sequences, bare_its1(sequences).take(range(0, 150, 3))])
    assert not find_spacers(forward).strands[150:].any()
    assert turn_forward(forward.flipped(True)).strings() == forward.strings()


def test_without_any_motif_the_few_follow_the_many(simulated):
    forward = bare_its1(simulated[0])
    mixed = forward.flipped(np.arange(len(forward)) % 7 == 0)
    assert turn_forward(mixed).strings() == forward.strings()


def test_sequences_without_relatives_keep_their_strand():
    rng = np.random.default_rng(0)
    strings = ["", "N" * 50, *("".join(rng.choice(list("ACGT"), 200)) for _ in range(50))]
    assert turn_forward(Sequences.from_strings(strings)).strings() == strings


@pytest.mark.parametrize(("reversed_share", "least"), [(0.1, 0.98), (0.5, 0.9)])
@pytest.mark.parametrize("spacer", [0, 1])
def test_real_bare_spacers_on_both_strands_are_turned(shared, spacer, reversed_share, least):
    whole = next(read_labelled(shared / "data/formats/unite-sintax.fasta.gz")).sequences
    forward = whole.cut(*find_spacers(whole).spans[:, spacer].T)
    mixed = forward.flipped(np.random.default_rng(0).random(len(forward)) < reversed_share)
    assert np.mean(np.array(turn_forward(mixed).strings()) == forward.strings()) > least
