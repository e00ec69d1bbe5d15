"""The simulated reads are as noisy as the published figures say."""

import edlib
import numpy as np
import pytest

from q2_its2vec.core.samples.simulation import Sequencer
from q2_its2vec.core.sequences.batch import Sequences


@pytest.mark.parametrize("rate", [0.01, 0.05])
def test_reads_err_as_often_as_asked_and_as_their_qualities_say(random_bases, rng, rate):
    templates = [random_bases(500) for _ in range(300)]
    lines = Sequencer(rate).fastq(Sequences.from_strings(templates), rng).decode().splitlines()
    edits = [
        edlib.align(*pair)["editDistance"] for pair in zip(lines[1::4], templates, strict=True)
    ]
    phreds = np.frombuffer("".join(lines[3::4]).encode(), np.uint8) - 33
    assert np.mean(edits) / 500 == pytest.approx(rate, rel=0.1)
    assert np.mean(10 ** (phreds / -10)) == pytest.approx(rate, rel=0.1)


def test_indels_favour_homopolymers(rng):
    templates = Sequences.from_strings(["ACGT" * 100, "AAAACCCCGGGGTTTT" * 25] * 300)
    lengths = np.array(list(map(len, Sequencer(0.03).fastq(templates, rng).splitlines()[1::4])))
    assert lengths[1::2].var() > 2 * lengths[::2].var()
