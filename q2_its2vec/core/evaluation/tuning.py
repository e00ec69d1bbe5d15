"""The papers' sweeps, one after another, each starting from the best settings so far."""

import logging
from collections.abc import Collection
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd

from q2_its2vec.core.evaluation.design import SWEEPS, Grid
from q2_its2vec.core.evaluation.experiment import Experiment
from q2_its2vec.core.evaluation.scoring import HIGHER, LOWEST, Scorer
from q2_its2vec.core.settings import FitSettings

log = logging.getLogger(__name__)


class Point(NamedTuple):
    """One setting of a sweep, with its scores and sub-classifiers in each fold."""

    label: str
    settings: FitSettings
    scores: pd.DataFrame
    sub_classifiers: list[pd.DataFrame]


class Tuning(NamedTuple):
    """Where the search began and ended, each sweep's points, and the settings that it left."""

    start: Point
    best: Point
    sweeps: dict[str, list[Point]]
    winners: dict[str, FitSettings]


def tune(
    experiment: Experiment, start: FitSettings, sweeps: Collection[str], grid: Grid, n_jobs: int = 1
) -> Tuning:
    """Run these sweeps in the papers' order. Settings change only for a higher mean accuracy."""
    chosen = [sweep for sweep in SWEEPS if sweep in sweeps]
    for sweep in chosen:
        _candidates(sweep, start, grid)  # Refuses a value out of range before the long work.
    with TemporaryDirectory() as folder:
        scorer = Scorer(experiment, Path(folder), n_jobs)

        def measure(labelled: list[tuple[str, FitSettings]]) -> list[Point]:
            scores = scorer.score([settings for _, settings in labelled])
            return [
                Point(label, settings, folds, scorer.sub_classifiers[settings])
                for (label, settings), folds in zip(labelled, scores, strict=True)
            ]

        best, points, winners = start, {}, {}
        for sweep in chosen:
            log.info("Sweeping %s", sweep)
            candidates = _candidates(sweep, best, grid)
            *points[sweep], holder = measure([*candidates.items(), ("", best)])
            rivals = [holder, *points[sweep]]
            if sweep in ("k", "mixtures") and HIGHER in holder.scores:
                # Each level of the hierarchy has its own k, and its forests are scored apart.
                k, k_higher = _top(rivals, LOWEST).k, _top(rivals, HIGHER).k_higher
                rivals += measure([("", replace(best, k=k, k_higher=k_higher))])
            best = winners[sweep] = _top(rivals, "Accuracy")
        first, last = measure([("Start", start), ("Best", best)])
        return Tuning(first, last, points, winners)


def _top(points: list[Point], measure: str) -> FitSettings:
    # Rounded, so that the first of equals wins however their folds sum up.
    return max(points, key=lambda point: round(point.scores[measure].mean(), 9)).settings


def _candidates(sweep: str, best: FitSettings, grid: Grid) -> dict[str, FitSettings]:
    def changed(**changes: Any) -> FitSettings:
        return replace(best, **changes)

    if sweep == "k":
        return {str(k): changed(k=k, k_higher=k) for k in grid.k}
    if sweep == "mixtures":
        mixed = {f"with {k}": changed(k=(*best.k, k), k_higher=(*best.k_higher, k)) for k in grid.k}
        return {"alone": best} | {name: mix for name, mix in mixed.items() if mix != best}
    if sweep == "window":
        return {str(window): changed(window=window) for window in grid.window}
    if sweep == "forest":
        return {
            f"{features} features, {trees} trees": changed(max_features=features, trees=trees)
            for features, trees in product(grid.max_features, grid.trees)
        }
    counted = {
        f"{k}-mer frequencies": changed(features="frequency", k=k, k_higher=k)
        for k in grid.frequency_k
    }
    return {"word2vec": best} | counted
