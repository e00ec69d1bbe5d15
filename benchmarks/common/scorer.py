"""Right and wrong names. It uses none of the product's code, so it shares none of its faults."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
_NO_NAME = re.compile(r"un(identifi|classifi|cultur|assign)ed|incertae.sedis|_sp\.?$", re.I)
_BINS = 10

# By region, then by rank or "all", then by the name of the figure.
Scores = dict[str, dict[str, dict[str, Any]]]


def bare_names(lineage: str) -> list[str]:
    """Kingdom to species without rank prefixes; a missing rank is empty."""
    given = [re.sub("^[a-z]+__", "", name.strip()) for name in lineage.split(";")]
    return [given[rank] if rank < len(given) else "" for rank in range(len(RANKS))]


@cache
def names(lineage: str) -> tuple[str, ...]:
    """The same, with placeholders empty too."""
    return tuple("" if _NO_NAME.search(name) else name for name in bare_names(lineage))


class Scorer:
    """Judges answers to queries, at each rank where the truth (Taxon, Region) has a name."""

    def __init__(self, reference: Iterable[str], truth: pd.DataFrame) -> None:
        self._ids, self._regions = truth.index, truth["Region"].to_numpy()
        self._truth, offered = _matrix(truth["Taxon"]), _matrix(set(reference))
        self._known = np.column_stack(
            [
                pd.Index(true).isin(set(held) - {""})
                for true, held in zip(self._truth.T, offered.T, strict=True)
            ]
        )

    def score(self, answers: pd.DataFrame) -> Scores:
        """Score a table of Taxon and Confidence by ID; "all" pools phylum to species."""
        answers = answers.loc[self._ids]
        given, judged = _matrix(answers["Taxon"]), self._truth != ""
        named, right = given != "", judged & (given == self._truth)
        outcomes = np.stack(
            [right, judged & named & ~right, self._known, judged & named & ~self._known]
        )
        deepest = np.arange(len(given)), len(RANKS) - 1 - named[:, ::-1].argmax(axis=1)
        # A classifier that states no confidence has an empty cell or -1.
        stated = pd.to_numeric(answers["Confidence"], errors="coerce").to_numpy(float)
        rated = (named & judged)[deepest] & (stated >= 0)

        scores = {}
        for region in sorted(set(self._regions)):
            rows = self._regions == region
            counts = outcomes[:, rows, 1:].sum(axis=1).T
            by_rank = zip((*RANKS[1:], "all"), (*counts, counts.sum(axis=0)), strict=True)
            scores[region] = {rank: _figures(*each.tolist()) for rank, each in by_rank}
            rows &= rated
            scores[region]["all"]["ECE"] = _calibration_error(stated[rows], right[deepest][rows])
        return scores


def _matrix(lineages: Iterable[str]) -> np.ndarray:
    return np.array([names(lineage) for lineage in lineages], object)


def _figures(right: int, wrong: int, known: int, overclassified: int) -> dict[str, Any]:
    """Counts, and the percentages of Edgar (2018, PeerJ 6:e4652) with F1."""
    fractions = {
        "TPR": (right, known),
        "Acc": (right, known + overclassified),
        "F1": (2 * right, right + wrong + known),
    }
    shares = {name: round(100 * a / b, 1) if b else None for name, (a, b) in fractions.items()}
    return {"right": right, "wrong": wrong, **shares}


def _calibration_error(stated: np.ndarray, right: np.ndarray) -> float | None:
    if not len(stated):
        return None
    bins = np.minimum(stated * _BINS, _BINS - 1).astype(int)
    return round(float(np.abs(np.bincount(bins, stated - right)).sum()) / len(stated), 3)
