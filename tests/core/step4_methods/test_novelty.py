import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads
from q2_its2vec.core.step4_methods.novelty import estimate_mix, estimate_novelty, mix_with_novelty
from q2_its2vec.core.step5_naming.table import MIX_COLUMNS


@pytest.fixture(scope="module")
def classifier(simulated):
    return Classifier.fit(*simulated, FitSettings.resolve())


def test_the_true_mix_is_recovered_from_posteriors_under_another():
    rng, assumed, true = np.random.default_rng(0), np.full(4, 0.25), [0.05, 0.15, 0.4, 0.4]
    values = rng.normal(2 * rng.choice(4, 5000, p=true))
    likelihoods = norm.pdf(values[:, None], 2 * np.arange(4))
    posteriors = np.vstack(
        [likelihoods / likelihoods.sum(axis=1, keepdims=True), np.zeros((500, 4))]
    )
    assert estimate_mix(posteriors, assumed) == pytest.approx(true, abs=0.025)
    assert estimate_mix(posteriors[:0], assumed) == pytest.approx(assumed)
    all_new_genera = np.tile([0.0, 0, 0, 1], (5000, 1))
    assert estimate_mix(all_new_genera, assumed) == pytest.approx([0, 0, 0.5, 0.5], abs=0.01)


def test_a_stated_share_keeps_the_proportions_within_known_and_new():
    mix = mix_with_novelty(np.array([0.6, 0.2, 0.15, 0.05]), 0.6)
    assert mix == pytest.approx([0.3, 0.1, 0.45, 0.15])


def test_more_novelty_lowers_species_confidence_and_the_default_is_a_fixed_share(
    classifier, simulated
):
    reads, _ = simulate_reads(*simulated, 50, divergence=0.02)
    means = [
        classifier.classify(reads, novelty=share)["Confidence (species)"].mean()
        for share in (0, 0.3, 0.9, 1)
    ]
    assert means == sorted(means, reverse=True)
    assert means[0] > 0.9 and means[-1] < 0.1
    default = classifier.classify(reads)
    stated = classifier.classify(reads, novelty=default["Assumed novelty"].iloc[0])
    np.testing.assert_allclose(
        stated["Confidence (species)"], default["Confidence (species)"], atol=1e-3
    )


@pytest.mark.parametrize(("divergence", "low", "high"), [(0.002, 0, 0.1), (0.08, 0.8, 1)])
def test_the_estimate_follows_the_sample_in_memory_streamed_and_from_a_table(
    classifier, simulated, tmp_path, divergence, low, high
):
    reads, _ = simulate_reads(*simulated, 200, divergence=divergence)
    table = classifier.classify(reads, novelty="estimate")
    (share,) = set(table["Assumed novelty"])
    assert low < share < high
    write_fasta(reads, tmp_path / "reads.fasta")
    classifier.classify_file(tmp_path / "reads.fasta", tmp_path / "names.tsv", novelty="estimate")
    written = pd.read_csv(tmp_path / "names.tsv", sep="\t", index_col=0)
    # pandas 3 reads the IDs as a type of its own.
    assert_frame_equal(written, table, check_index_type=False)
    own, assumed = np.hsplit(classifier.classify(reads)[list(MIX_COLUMNS)].to_numpy(), 2)
    assert estimate_novelty(own, assumed[0]) == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("novelty", [-0.1, 30, "auto", float("nan")])
def test_another_value_is_refused(classifier, simulated, novelty):
    with pytest.raises(InputError, match="novelty must be"):
        classifier.classify(simulated[0], novelty=novelty)


def test_a_classifier_without_calibration_refuses_it(small_reference):
    settings = FitSettings.resolve("its2vec", as_published=True, k=4, epochs=1, trees=5)
    with pytest.raises(InputError, match="as published"):
        Classifier.fit(*small_reference, settings).classify(small_reference[0], novelty=0.5)
