"""Ordinary damaged reads get their right name or a shorter one, by the default method."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.genes import known_genes

JOINT = "N" * 10


@pytest.fixture(scope="module")
def classifier(simulated):
    return Classifier.fit(*simulated, FitSettings.resolve(dimensions=32))


@pytest.fixture(scope="module")
def strains(simulated):
    """A sequence and a lineage of each species."""
    return simulated[0].strings()[::3], simulated[1][::3]


def classify(classifier, reads, confidence=0.7):
    return classifier.classify(Sequences.from_strings(reads), confidence)


def turned(read):
    return Sequences.from_strings([read]).flipped(True).strings()[0]


def junk(length, seed):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


def test_n_at_the_ends_changes_nothing(classifier, strains):
    reads = mutate(Sequences.from_strings(strains[0]), 0.05, np.random.default_rng(0)).strings()
    padded = ["N" * 25 + read + "N" * 40 for read in reads]
    assert_frame_equal(classify(classifier, padded), classify(classifier, reads))


def test_a_run_of_n_hides_no_edit_elsewhere(classifier, strains):
    reads = mutate(Sequences.from_strings(strains[0]).cut(0, 180), 0.08, np.random.default_rng(0))
    plain = classify(classifier, reads.strings())
    spliced = classify(classifier, [read[:90] + "N" * 30 + read[90:] for read in reads.strings()])
    assert abs(spliced["Identity"].mean() - plain["Identity"].mean()) < 0.7


@pytest.mark.parametrize("region", [slice(None), slice(-220, None), slice(240)], ids=range(3))
@pytest.mark.parametrize("length", [90, 150, 220, 300])
def test_pairs_joined_by_n_get_their_species(classifier, strains, region, length):
    amplicons = [read[region] for read in strains[0]]
    table = classify(classifier, [read[:length] + JOINT + read[-length:] for read in amplicons])
    assert np.mean(table["Taxon"] == strains[1]) >= 0.95
    assert (table["Identity"] == 100).mean() >= 0.95


def test_rrna_alone_is_not_its_and_has_a_strand(classifier, strains):
    small, large = known_genes().strings()[:2]
    reads = [small[-150:], small[600:900], large[:300], large[1500:1800], strains[0][0][220:320]]
    table = classifier.classify(Sequences.from_strings(reads).flipped(True), None)
    assert set(zip(table["Taxon"], table["Stop reason"], table["Strand"], strict=True)) == {
        ("Unassigned", "not ITS", "reverse")
    }


def test_an_unknown_bare_spacer_is_not_said_to_be_no_its(classifier):
    assert classify(classifier, [junk(200, 0)])["Stop reason"].item() == "no close reference"


def test_a_short_match_with_a_junk_tail_gets_no_species(classifier, strains):
    reads = [read[155:190] + junk(150, seed) for seed, read in enumerate(strains[0])]
    table = classify(classifier, reads, 0.5)
    assert not table["Taxon"].str.contains("s__").any()
    assert (table["Coverage"][table["Identity"] > 97] < 30).all()


@pytest.mark.parametrize(
    "join",
    [
        lambda a, b: a[:270] + b[270:],
        lambda a, b: a[:110] + b[110:],
        lambda a, b: a + b,
        lambda a, b: a + a + b,
        lambda a, b: a + turned(b),
        lambda a, b: turned(a) + b,
    ],
    ids=["5.8S", "ITS1", "A+B", "A+A+B", "head to head", "tail to tail"],
)
def test_two_phyla_joined_give_their_kingdom(classifier, strains, join):
    reads, lineages = strains
    first = [row for row, lineage in enumerate(lineages) if lineage[:20] == lineages[0][:20]]
    second = [row for row in range(len(reads)) if row not in first]
    table = classify(classifier, [join(reads[a], reads[b]) for a in first[:5] for b in second[:5]])
    assert set(zip(table["Taxon"], table["Stop reason"], strict=True)) == {("k__Fungi", "chimera")}


def test_a_concatemer_of_one_template_and_sound_relatives_are_no_chimeras(classifier, strains):
    reads, lineages = strains
    assert classify(classifier, [read * 3 for read in reads])["Taxon"].tolist() == lineages
    relatives = mutate(Sequences.from_strings(reads * 4), 0.1, np.random.default_rng(0))
    assert "chimera" not in set(classifier.classify(relatives)["Stop reason"])


def test_a_junk_flank_is_no_second_template(classifier, strains):
    reads = [junk(700, seed) + read + junk(700, seed + 99) for seed, read in enumerate(strains[0])]
    table = classify(classifier, reads)
    assert "chimera" not in set(table["Stop reason"])
    assert np.mean(table["Taxon"] == strains[1]) >= 0.9
