import numpy as np
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.core.step2_search.searcher import Searcher

_LIGHT = {"k": 6, "dimensions": 16, "epochs": 1, "trees": 20}
_SETTINGS = {"verified": {}, "its2vec": _LIGHT, "hftc": _LIGHT | {"k_higher": 7, "min_classes": 6}}


@pytest.fixture(scope="session", params=list(_SETTINGS))
def method(request):
    return request.param


@pytest.fixture(scope="session")
def small_reference():
    """Three strains each of twenty species."""
    return simulate_reference(n_species=20, strains=3, seed=1)


@pytest.fixture(scope="session")
def quick_fit(method):
    """Fits by the method under test, with little training."""
    settings = FitSettings.resolve(method, **_SETTINGS[method])
    return lambda sequences, lineages, **more: Classifier.fit(sequences, lineages, settings, **more)


@pytest.fixture(scope="session")
def fitted(quick_fit, small_reference):
    return quick_fit(*small_reference)


@pytest.fixture(scope="session")
def mixed_reads(small_reference):
    """Known and new species in every region, and reads that cannot be named."""
    strings = ["", "ACGT", "N" * 200, "ACGTRYKM" * 30, "A" * 300]
    for seed, region in enumerate(("full", "ITS1", "ITS2")):
        for divergence in (0.003, 0.05, 0.2):
            strings += simulate_reads(*small_reference, 4, region, divergence, seed)[0].strings()
    strings += [read[:150] for read in strings[5:10]] + [read[60:160] for read in strings[5:10]]
    return Sequences.from_strings(strings)


@pytest.fixture(scope="session")
def reference(simulated):
    return Reference.build(*simulated)


@pytest.fixture(scope="session")
def searcher(reference):
    return Searcher(reference)


@pytest.fixture(scope="session")
def relatives():
    """Makes a random read, and sequences that share a stretch with it, more or less changed."""

    def make(length, lengths, seed, ambiguous=0.0):
        rng = np.random.default_rng(seed)
        source = Sequences.from_strings(
            ["".join(rng.choice(list("ACGT"), 2 * max(length, *lengths) + 60))]
        )
        copies = source.take([0] * (1 + len(lengths)))
        copies = mutate(copies, rng.choice([0, 0.05, 0.3], len(copies)), rng)
        starts = rng.integers(20, size=len(copies))
        copies = copies.cut(starts, starts + np.array([length, *lengths]))
        codes, changed = copies.codes.copy(), rng.random(len(copies.codes)) < ambiguous
        codes[changed] = rng.integers(4, 15, changed.sum())
        copies = Sequences(copies.ids, codes, copies.offsets)
        return copies.take([0]), copies.take(range(1, len(copies)))

    return make
