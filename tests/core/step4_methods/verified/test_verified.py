import numpy as np
import pytest

from q2_its2vec.core.classifier import Classifier, learn_embedding
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings, FitSettings
from q2_its2vec.core.step1_spacers.spacers import find_spacers

SETTINGS = FitSettings.resolve("verified", dimensions=16)
NOWHERE = (
    "k__Fungi;" + "".join(f"{rank}__Fungi_Incertae_sedis;" for rank in "pcofg") + "s__Fungi_sp"
)


def test_a_species_hypothesis_below_placeholders_gets_itself_back(simulated):
    sequences, lineages = simulated
    numbers = {lineage: number for number, lineage in enumerate(dict.fromkeys(lineages))}
    lineages = [
        f"{lineage if numbers[lineage] % 4 else NOWHERE};sh__SH{numbers[lineage]:07}.10FU"
        for lineage in lineages
    ]
    classifier = Classifier.fit(sequences, lineages, SETTINGS)
    for confidence in (None, 0.7):
        assert classifier.classify(sequences, confidence)["Taxon"].tolist() == lineages


def test_the_nearest_reference_and_its_identity_are_those_of_the_spacers(small_reference):
    sequences, _ = small_reference
    its1 = sequences.cut(0, 150)
    classifier = Classifier.fit(its1.take(range(0, 60, 3)), small_reference[1][::3], SETTINGS)
    read = list(its1.strings()[0])
    for place in (30, 70, 110):
        read[place] = "C" if read[place] == "A" else "A"
    answer = classifier.classify(Sequences.from_strings(["".join(read)])).iloc[0]
    assert (answer["Nearest reference"], answer["Identity"]) == (sequences.ids[0], 98)


@pytest.mark.parametrize("bases", ["", "ACGTTGCA", "N" * 200], ids=len)
def test_a_reference_without_usable_bases_is_refused(bases):
    with pytest.raises(InputError):
        Classifier.fit(Sequences.from_strings([bases] * 2), ["k__A;p__B", "k__A;p__C"], SETTINGS)


def test_empty_and_unnamed_references_among_good_ones_do_no_harm(small_reference):
    sequences, lineages = small_reference
    junk = "".join(np.random.default_rng(0).choice(list("ACGT"), 400))
    odd = Sequences.from_strings(["", "N" * 300, "ACGT", junk], "abcd")
    more = [*lineages, *lineages[:3], "k__unidentified"]
    classifier = Classifier.fit(Sequences.concatenate([sequences, odd]), more, SETTINGS)
    assert classifier.classify(sequences)["Taxon"].tolist() == lineages
    assert set(classifier.classify(odd, None)["Taxon"]) == {"Unassigned"}


def test_whole_reads_are_named_by_a_reference_of_one_spacer(small_reference):
    sequences, lineages = small_reference
    its2 = sequences.cut(*find_spacers(sequences).spans[:, 1].T)
    classifier = Classifier.fit(its2, lineages, SETTINGS)
    from_its2 = classifier.classify(its2)["Taxon"].tolist()
    assert np.mean(np.array(from_its2) == lineages) > 0.9
    assert classifier.classify(sequences)["Taxon"].tolist() == from_its2

    its1 = classifier.classify(sequences.cut(0, find_spacers(sequences).spans[:, 0, 1] + 30))
    unassigned = its1[its1["Taxon"] == "Unassigned"]
    assert len(unassigned) > 0.9 * len(its1)
    assert set(unassigned["Stop reason"]) == {"no close reference"}


def test_a_reference_of_one_name_or_of_stubs_is_too_small(small_reference):
    sequences, lineages = small_reference
    with pytest.raises(InputError, match="too small to calibrate"):
        Classifier.fit(sequences.cut(0, 25), lineages, SETTINGS)
    with pytest.raises(InputError, match="too small to calibrate"):
        Classifier.fit(sequences.take([0]), ["k__Fungi"], SETTINGS)


def test_only_the_chosen_part_of_a_given_embedding_is_used(small_reference):
    sequences, lineages = small_reference
    trained = EmbeddingSettings.resolve(k=(4, 5), dimensions=8, epochs=1)
    embedding = learn_embedding(sequences, trained, 1)
    settings = FitSettings.resolve("verified", trained, k=4)
    classifier = Classifier.fit(sequences, lineages, settings, embedding)
    assert classifier.model.extractor.centroids.embedding.settings.k == (4,)
