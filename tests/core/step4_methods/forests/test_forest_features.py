from collections import Counter

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.step4_methods.forests.features import Frequencies


def test_frequencies_match_counting_strings():
    strings = ["ACGTACGTTTGA", "TTTTTT", "A", "ACNGT"]
    sequences = Sequences.from_strings(strings)
    features = Frequencies.fit(sequences, EmbeddingSettings.resolve(k=(1, 2)))
    blocks = []
    for k in (1, 2):
        counts = [Counter(read[i : i + k] for i in range(len(read) - k + 1)) for read in strings]
        words = sorted({word for count in counts for word in count if "N" not in word})
        blocks.append([[count[word] / max(count.total(), 1) for word in words] for count in counts])
        assert features.widths[k] == len(words)
    np.testing.assert_array_equal(
        features.levels(sequences), np.ceil(255 * np.hstack(blocks) ** 0.5)
    )


def test_of_long_kmers_only_the_commonest_get_a_column():
    random = np.random.default_rng(0)
    rare, common = ("".join(random.choice(list("ACGT"), size)) for size in (30_000, 111))
    sequences = Sequences.from_strings([rare, common, common, common])
    features = Frequencies.fit(sequences, EmbeddingSettings.resolve(k=12))
    assert features.widths == {12: 4**7}
    assert np.count_nonzero(features.levels(sequences)[1]) == 100
