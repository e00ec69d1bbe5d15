import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.estimators import HFTClassifier
from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.evaluation.experiment import Experiment
from q2_its2vec.core.reference.downloads import Labelled, read_labelled
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.taxonomy.namesakes import _kmers, reconcile
from q2_its2vec.core.taxonomy.reconciliation import Reconciliation
from q2_its2vec.plugin.pages.classifier import classifier_page

SEQUENCES, LINEAGES = simulate_reference(n_species=16, strains=4, seed=3)
ROW = 0
NAMES = LINEAGES[ROW].split(";")
FAR = next(row for row, text in enumerate(LINEAGES) if text.split(";")[1] != NAMES[1])


def relabelled(row, *names):
    return [*LINEAGES[:row], ";".join(names), *LINEAGES[row + 1 :]]


RECLASSIFIED = {
    "a new order": ("family", [*NAMES[:3], "o__Novales", *NAMES[4:]]),
    "a new family": ("genus", [*NAMES[:4], "f__Novaceae", *NAMES[5:]]),
    "no family": ("genus", [*NAMES[:4], "f__unidentified", *NAMES[5:]]),
    "a new genus": ("species", [*NAMES[:5], "g__Novus", NAMES[6]]),
    "a blank": ("species", [*NAMES[:6], "s__" + NAMES[6][3:].replace("_", " ")]),
    "a diaeresis": ("species", [*NAMES[:6], NAMES[6].replace("e", "ë").replace("i", "ï")]),
    "a bare binomial": ("genus", NAMES[5:]),
}


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(("rank", "names"), RECLASSIFIED.values(), ids=RECLASSIFIED)
def test_a_strain_under_another_classification_joins_its_species(rank, names, reverse, caplog):
    caplog.set_level(logging.INFO, "q2_its2vec")
    lineages = relabelled(ROW, *names)
    found = reconcile(SEQUENCES.flipped([reverse] + [False] * 63), lineages)
    assert found.apply(lineages) == LINEAGES
    assert [(move.rank, move.references) for move in found.moves] == [(rank, 1)]
    assert found.moves[0].old in caplog.text
    assert Reconciliation.from_json(found.to_json()) == found


def test_a_homonym_stays_apart():
    lineages = relabelled(FAR, *LINEAGES[FAR].split(";")[:5], *NAMES[5:])
    assert reconcile(SEQUENCES, lineages).moves == ()


@pytest.mark.parametrize("species", ["s__albus", "s__unidentified"])
def test_epithets_and_placeholders_in_two_genera_are_no_namesakes(species):
    lineages = [";".join([*NAMES[:5], genus, species]) for genus in ("g__A", "g__B")]
    assert reconcile(SEQUENCES.take([0, 0]), lineages).moves == ()


def test_between_equals_the_fuller_lineage_stays_in_any_order():
    lineages = [";".join([*NAMES[:4], "f__", *NAMES[5:]]), LINEAGES[ROW]]
    for order in (lineages, lineages[::-1]):
        assert reconcile(SEQUENCES.take([0, 1]), order).apply(order) == [LINEAGES[ROW]] * 2


def test_joined_classes_get_their_mean_weight():
    lineages = relabelled(ROW, *RECLASSIFIED["a new family"][1])
    weights = dict.fromkeys(lineages, 1.0) | {lineages[ROW]: 5.0}
    joined = reconcile(SEQUENCES, lineages).apply_to_weights(weights)
    assert joined == dict.fromkeys(LINEAGES, 1.0) | {LINEAGES[ROW]: 3.0}


def test_stored_moves_of_the_wrong_form_are_refused():
    with pytest.raises(InputError, match="damaged"):
        Reconciliation.from_json([["genus", "Fictus", "1", "a", "b"]])


@given(st.lists(st.text("ACGT", max_size=40) | st.text("ACGTN", max_size=40), min_size=1))
def test_kmers_are_those_of_plain_python(strings):
    digits = str.maketrans("ACGT", "0123")
    for text, kmers in zip(strings, _kmers(Sequences.from_strings(strings)), strict=True):
        words = (text[at : at + 16].translate(digits) for at in range(len(text) - 15))
        assert kmers.tolist() == [int(word, 4) for word in words if "N" not in word]


def test_a_fit_names_the_one_taxon_and_keeps_its_moves(tmp_path):
    lineages = relabelled(ROW, *RECLASSIFIED["a new order"][1])
    weights = dict.fromkeys(lineages, 1.0)
    HFTClassifier(class_weight=weights).fit(SEQUENCES, lineages).save(tmp_path / "saved")
    estimator, read = HFTClassifier.load(tmp_path / "saved"), SEQUENCES.take([ROW])
    assert estimator.classes_.tolist() == sorted(set(LINEAGES))
    assert estimator.predict(read).tolist() == [LINEAGES[ROW]]
    assert estimator.score(read, [lineages[ROW]]) == 1
    assert set(estimator.classifier_.weights) == {1}
    classifier_page(estimator.classifier_, 1).write(tmp_path)
    assert "o__Novales" in (tmp_path / "reconciled-taxa.tsv").read_text()


def test_cross_validation_expects_the_reconciled_lineage():
    lineages = relabelled(ROW, *RECLASSIFIED["a new order"][1])
    experiment = Experiment.build(SEQUENCES, lineages, Design(folds=2))
    expected = experiment.split(1).expected + experiment.split(2).expected
    assert sorted(expected) == sorted(LINEAGES)


def test_candida_under_an_old_and_a_new_class_gets_its_species(shared):
    faults = shared / "data" / "faults"
    reference = Labelled.concatenate(read_labelled(faults / "two-lineages-reference.fasta"))
    classifier = Classifier.fit(*reference, FitSettings.resolve())
    taxa = classifier.classify(read_fasta(faults / "two-lineages-reads.fasta"))["Taxon"]
    assert taxa.str.contains(";g__Candida").all()
    for name in ("Candida_albicans", "Candida_parapsilosis", "Candida_tropicalis"):
        assert f";s__{name}" in taxa[name]
