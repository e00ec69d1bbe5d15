import logging
from collections import Counter
from dataclasses import replace

import pytest

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.evaluation.design import SWEEPS, Design, Grid
from q2_its2vec.core.evaluation.experiment import Experiment
from q2_its2vec.core.evaluation.fold_result import FoldResult
from q2_its2vec.core.evaluation.scoring import HIGHER, LOWEST
from q2_its2vec.core.evaluation.tuning import tune
from q2_its2vec.core.settings import FitSettings

GRID = Grid(k=(2, 6), window=(2, 4), max_features=(2, "sqrt"), trees=(2, 12), frequency_k=(2,))
START = FitSettings.resolve("its2vec", k=2, dimensions=12, epochs=1, trees=2)


@pytest.fixture(scope="module")
def experiment(simulated):
    return Experiment.build(*simulated, Design(folds=2))


@pytest.fixture(scope="module")
def tuning(experiment):
    return tune(experiment, START, SWEEPS, GRID)


@pytest.mark.parametrize("sweep", SWEEPS)
def test_shared_work_gives_the_scores_of_a_fit_from_scratch(experiment, tuning, sweep):
    point = tuning.sweeps[sweep][-2 if sweep == "forest" else -1]
    answers = [FoldResult.run(experiment, n, point.settings, None).predictions for n in (1, 2)]
    right = [(fold["Taxon"] == fold["Expected"]).mean() for fold in answers]
    assert list(point.scores["Accuracy"]) == pytest.approx(right)


def test_the_winner_is_the_best_of_all_points(tuning):
    means = [p.scores["Accuracy"].mean() for points in tuning.sweeps.values() for p in points]
    assert tuning.best.scores["Accuracy"].mean() == pytest.approx(max(means))
    assert max(means) > tuning.start.scores["Accuracy"].mean()
    assert tuning.start.settings == START
    assert tuning.sweeps["mixtures"][-1].settings.k == (2, 6)


def test_vectors_are_trained_once_a_fold_and_length_and_forests_once_a_size(experiment, caplog):
    with caplog.at_level(logging.INFO, "q2_its2vec"):
        tune(experiment, replace(START, trees=12), ["k", "mixtures", "forest"], GRID)
    trained = Counter(message for message in caplog.messages if message.startswith("Training"))
    assert list(trained.values()) == [2, 2]
    fits = sum(message.startswith("Fold") for message in caplog.messages)
    assert fits == 2 * (len(GRID.k) + 1 + len(GRID.max_features))


def test_hftc_scores_its_two_levels_apart_and_tries_the_best_of_each_together(experiment):
    start = FitSettings.resolve("hftc", k=2, k_higher=2, dimensions=12, epochs=1, trees=10)
    tuning = tune(experiment, start, ["k"], GRID)
    points = tuning.sweeps["k"]
    forests = FoldResult.run(experiment, 1, points[1].settings, None).sub_classifiers
    for level, rows in [
        (LOWEST, forests["rank"] == "species"),
        (HIGHER, forests["rank"] != "species"),
    ]:
        right, tested = forests.loc[rows, ["right", "tested"]].sum()
        assert points[1].scores[level][0] == pytest.approx(right / tested)

    def best_k(level):
        return max(points, key=lambda point: point.scores[level].mean()).settings.k

    joined = replace(start, k=best_k(LOWEST), k_higher=best_k(HIGHER))
    answers = [FoldResult.run(experiment, fold, joined, None).predictions for fold in (1, 2)]
    rivals = [sum((fold["Taxon"] == fold["Expected"]).mean() for fold in answers) / 2]
    rivals += [point.scores["Accuracy"].mean() for point in points]
    assert tuning.best.scores["Accuracy"].mean() == pytest.approx(max(rivals))


def test_a_bad_value_of_a_late_sweep_is_refused_before_any_fit(experiment, caplog):
    with caplog.at_level(logging.INFO, "q2_its2vec"), pytest.raises(InputError, match="not 'half'"):
        tune(experiment, START, SWEEPS, replace(GRID, max_features=("half",)))
    assert caplog.messages == []
