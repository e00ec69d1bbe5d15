"""How a calibrated model fares on fresh trials: what its user may expect."""

from typing import Any

import numpy as np

from q2_its2vec.core.settings import DEFAULT_CONFIDENCE
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.storage import require
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.queries import REGIONS, UNKNOWN, Novelty, SimulatedQueries

_KINDS = {"region": str, "rank": str, "novelty": str, "queries": int, "right": int, "wrong": int}
_SHOWN = (Novelty.SIMULATED_STRAIN, Novelty.KNOWN_SPECIES, Novelty.NEW_SPECIES, Novelty.NEW_GENUS)


def count_outcomes(
    taxonomy: Taxonomy, trials: SimulatedQueries, assessment: Assessment
) -> list[dict[str, Any]]:
    """Right and wrong names at the default confidence, by novelty, region and rank."""
    given = taxonomy.ancestors[assessment.nodes]
    judged = trials.truth != UNKNOWN
    named = judged & (given >= 0) & (assessment.confidences >= DEFAULT_CONFIDENCE)
    right = named & (given == trials.truth)
    rows = []
    for novelty in _SHOWN:
        for number, region in enumerate(REGIONS):
            chosen = (trials.novelty == novelty) & (trials.regions == number)
            counts = np.array(
                [each[chosen].sum(axis=0) for each in (judged, right, named & ~right)]
            )
            kind = novelty.name.lower().replace("_", " ")
            for rank, figures in zip(taxonomy.rank_names, counts.T.tolist(), strict=True):
                if figures[0]:
                    rows.append(dict(zip(_KINDS, (region, rank, kind, *figures), strict=True)))
    return rows


def checked_outcomes(rows: Any) -> list[dict[str, Any]]:
    """Stored outcomes, if they have the form that `count_outcomes` gives."""
    require(isinstance(rows, list), "the expected accuracy")
    for row in rows:
        kinds = {key: type(value) for key, value in row.items()} if isinstance(row, dict) else None
        require(kinds == _KINDS and row["queries"] > 0, "the expected accuracy")
    return list(rows)
