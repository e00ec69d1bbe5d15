from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from q2_its2vec.core import storage
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.evaluation.experiment import Experiment
from q2_its2vec.core.evaluation.fold_result import FoldResult
from q2_its2vec.core.evaluation.validation import Validation
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings

QUICK = {"k": 6, "k_higher": 6, "dimensions": 24, "epochs": 1, "trees": 20}
HFTC = FitSettings.resolve("hftc", **QUICK)
PRIMERS = {"forward_primer": "GTGARTCATCGAATCTTTG", "reverse_primer": "TCCTCCGCTTATTGATATGC"}


def run_folds(experiment, settings=HFTC, confidence=None):
    folds = range(1, experiment.design.folds + 1)
    return [FoldResult.run(experiment, fold, settings, confidence) for fold in folds]


@pytest.fixture(scope="module")
def experiment(simulated):
    return Experiment.build(*simulated, Design(folds=3))


@pytest.fixture(scope="module")
def results(experiment):
    return run_folds(experiment)


def test_every_reference_is_tested_once_by_a_classifier_without_it(simulated, experiment):
    truth = dict(zip(simulated[0].ids, simulated[1], strict=True))
    splits = [experiment.split(fold) for fold in (1, 2, 3)]
    assert sorted(name for split in splits for name in split.reads.ids) == sorted(truth)
    for split in splits:
        assert sorted([*split.training.ids, *split.reads.ids]) == sorted(truth)
        assert split.expected == [truth[name] for name in split.reads.ids]
        assert split.lineages == [truth[name] for name in split.training.ids]


@pytest.mark.parametrize("method", ["verified", "its2vec", "hftc"])
def test_nothing_of_a_test_fold_reaches_its_classifier(experiment, method):
    """Replace all test sequences but a few: the answers for those few must not move."""
    settings = FitSettings.resolve(method, **QUICK)
    reference = experiment.reference
    others = np.flatnonzero(experiment.folds == 0)[10:]
    strings = np.array(reference.sequences.strings(), object)
    strings[others] = [text[::-1] for text in strings[others]]
    changed = Sequences.from_strings(strings, reference.sequences.ids)
    tampered = replace(experiment, reference=replace(reference, sequences=changed), reads=changed)
    before, after = (
        FoldResult.run(e, 1, settings, None).predictions for e in (experiment, tampered)
    )
    pd.testing.assert_frame_equal(before[:10], after[:10], check_exact=True)
    assert not before[10:].equals(after[10:])


def test_the_order_of_the_reference_changes_no_fold(simulated, experiment):
    sequences, lineages = simulated
    turned = sequences.take(range(len(sequences))[::-1]).flipped(True)
    other = Experiment.build(turned, lineages[::-1], Design(folds=3))
    assert other.split(2).reads.ids == experiment.split(2).reads.ids
    assert other.fingerprint == experiment.fingerprint


def test_scores_are_each_folds_share_of_right_lineages(results):
    _, scores = Validation.collect(results[::-1]).score()
    species = scores[scores["Rank"] == "species"]
    right = [(r.predictions["Taxon"] == r.predictions["Expected"]).mean() for r in results]
    assert list(species["Fold"]) == [1, 2, 3]
    assert list(species["Accuracy"]) == pytest.approx(right)
    assert min(right) > 0.6


def test_species_left_out_can_only_be_over_classified(simulated):
    experiment = Experiment.build(*simulated, Design(folds=2, leave_out="species"))
    # The gate leaves a read without any relative unassigned.
    for confidence, least, most in [(None, 0.95, 1), (0.95, 0, 0.3)]:
        _, scores = Validation.collect(run_folds(experiment, confidence=confidence)).score()
        by_rank = scores.groupby("Rank")[["Accuracy", "Over-classification"]].mean()
        assert by_rank.loc["species", "Accuracy"] == 0
        assert least <= by_rank.loc["species", "Over-classification"] <= most


def test_with_primers_training_is_whole_and_tests_are_amplicons(simulated):
    experiment = Experiment.build(*simulated, Design(folds=3, **PRIMERS))
    whole = dict(zip(simulated[0].ids, simulated[0].strings(), strict=True))
    split = experiment.split(1)
    assert split.training.strings() == [whole[name] for name in split.training.ids]
    for name, read in zip(split.reads.ids, split.reads.strings(), strict=True):
        assert whole[name].endswith(read) and len(read) < 0.7 * len(whole[name])


def test_the_last_sub_classifiers_share_out_the_classes_and_the_reads(results):
    table = Validation.collect(results).sub_classifiers()
    last = table[table["Chooses"] == "species"]
    assert len(last) > 1 and table["Tested"][0] == 150
    assert list(last[["Classes", "Sequences", "Tested"]].sum()) == [50, 100, 150]
    assert table["Mean"].between(0.5, 1).all()


def test_a_stored_result_reads_back(results, tmp_path):
    storage.save(tmp_path, "fold", results[0].parts())
    loaded = FoldResult.from_stored(storage.load(tmp_path, "fold"))
    pd.testing.assert_frame_equal(loaded.predictions, results[0].predictions)
    pd.testing.assert_frame_equal(loaded.sub_classifiers, results[0].sub_classifiers)
    assert list(Validation.collect([loaded, *results[1:]]).results) == ["hftc"]
    storage.save(tmp_path, "fold", results[0].parts() | {"predictions": {}})
    with pytest.raises(InputError, match="damaged"):
        FoldResult.from_stored(storage.load(tmp_path, "fold"))


def test_a_fold_stored_before_there_was_as_published_opens(results):
    parts = results[0].parts()
    del parts["settings"]["as_published"]
    assert FoldResult.from_stored(storage.Stored(parts)).settings == results[0].settings


def test_two_settings_of_a_method_are_named_by_what_differs(results):
    other = [replace(result, settings=replace(HFTC, trees=7)) for result in results]
    names = list(Validation.collect([*results, *other]).results)
    assert names == ["hftc, trees 20", "hftc, trees 7"]


def test_folds_that_are_not_one_whole_experiment_are_refused(results):
    with pytest.raises(InputError, match="each of 3 folds once, not '1', '1', '2'"):
        Validation.collect([results[0], *results[:2]])
    with pytest.raises(InputError, match="not of one cross-validation"):
        Validation.collect([replace(results[0], fingerprint=1), *results[1:]])


def test_designs_that_cannot_run(experiment):
    with pytest.raises(InputError, match="both a forward and a reverse primer"):
        Design(forward_primer="GTGARTCATCGAATCTTTG")
    with pytest.raises(InputError, match="from 1 to 3, not 4"):
        experiment.split(4)
