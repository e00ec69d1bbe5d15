import numpy as np
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.summaries.explanation import explain
from q2_its2vec.core.summaries.inspection import inspect

END_OF_18S = "TTTCCGTAGGTGAACCTGCGGAAGGATCATTA"
START_OF_28S = "TTGACCTCAAATCAGGTAGGACTACCCGCTGAACTTAAGCATATCAATAAGCGGAGGA"


@pytest.fixture(scope="module")
def classifier(simulated):
    """The first reference has a twin under another species' name."""
    sequences, lineages = simulated
    twin = Sequences.from_strings(sequences.strings()[:1], ["twin"])
    both = Sequences.concatenate([sequences, twin]), [*lineages, lineages[0] + "2"]
    return Classifier.fit(*both, FitSettings.resolve())


def inspected(classifier, text):
    reads = Sequences.from_strings([text])
    (parts,) = inspect(classifier, reads, 0)
    return parts, explain(classifier.classify(reads).iloc[0], parts)


def names(part):
    return [stretch.name for stretch in part.stretches]


def test_a_planted_difference_shows_in_its_spacer_and_column_on_either_strand(
    simulated, classifier
):
    text, spans = simulated[0].strings()[30], find_spacers(simulated[0]).spans[30]
    text, place = END_OF_18S + text + START_OF_28S, len(END_OF_18S) + spans[1].sum() // 2
    changed = Sequences.from_strings([text[:place] + "AC"[text[place] == "A"] + text[place + 1 :]])
    for read in (changed, changed.flipped(True)):
        (part,), _ = inspected(classifier, read.strings()[0])
        assert names(part) == ["18S", "ITS1", "5.8S", "ITS2", "28S"]
        hit = part.hits[0]
        assert (hit["Reference"], hit["ITS1 identity"]) == (simulated[0].ids[30], 100)
        assert hit["ITS2 identity"] == pytest.approx(100 - 100 / np.ptp(spans[1]))
        own, line = part.lines[:2]
        assert line.replace("-", "").replace(".", "") == text[place]
        assert part.first + len(own[: line.index(text[place])].replace("-", "")) == place


def test_a_tie_names_its_species(simulated, classifier):
    _, sentence = inspected(classifier, simulated[0].strings()[0])
    species = simulated[1][0].rpartition("s__")[2].replace("_", " ")
    assert f"{species} and {species}2 are 100.0% identical" in sentence


def test_a_chimera_is_shown_as_its_parents(simulated, classifier):
    sequences, lineages = simulated
    other = next(n for n, text in enumerate(lineages) if text[:20] != lineages[30][:20])
    texts, cuts = sequences.strings(), find_spacers(sequences).spans[:, 0, 1] + 80
    parts, sentence = inspected(classifier, texts[30][: cuts[30]] + texts[other][cuts[other] :])
    assert [part.hits[0]["Lineage"] for part in parts] == [lineages[30], lineages[other]]
    assert parts[1].start == parts[0].stretches[-1].end
    assert f"{parts[0].hits[0]['Name']} and then {parts[1].hits[0]['Name']}" in sentence


def test_joined_pairs_are_aligned_on_both_sides_of_their_ns(simulated, classifier):
    text, spans = simulated[0].strings()[30], find_spacers(simulated[0]).spans[30]
    (part,), _ = inspected(
        classifier, text[: spans[0, 0] + 80] + "N" * 10 + text[spans[1, 1] - 80 :]
    )
    assert names(part) == ["ITS1", "N", "ITS2"]
    assert (part.hits[0]["ITS1 coverage"], part.hits[0]["ITS2 coverage"]) == (100, 100)
    assert part.lines[1].replace("-", "") == "." * 80 + " " * 10 + "." * 80


@pytest.mark.parametrize("text", ["", "ACGT", "N" * 200, "AC" * 100])
def test_a_read_without_a_hit_still_has_a_layout_and_a_reason(text, classifier):
    (part,), sentence = inspected(classifier, text)
    assert sum(end - start for _, start, end in part.stretches) == len(text)
    assert part.hits == [] and sentence.endswith(".")


@pytest.mark.parametrize("region", ["ITS1", "ITS2", "full"])
def test_the_first_hit_is_that_of_the_classification(region, simulated, classifier):
    reads, _ = simulate_reads(*simulated, 30, region=region, divergence=0.03)
    table = classifier.classify(reads)
    nearest = [parts[0].hits[0] for parts in inspect(classifier, reads, 0)]
    assert [hit["Reference"] for hit in nearest] == table["Nearest reference"].tolist()
    for column in ("Identity", "Coverage"):
        assert [hit[column] for hit in nearest] == pytest.approx(list(table[column]), abs=0.006)
