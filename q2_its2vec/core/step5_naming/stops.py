"""Why a lineage ends where it does."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.taxonomy.tree import ROOT

if TYPE_CHECKING:
    from q2_its2vec.core.reference.reference import Reference

# The customary bound of a species. It only words the reason for a stop.
_CLOSE_IDENTITY = 0.97


class Stop(Enum):
    """The values of the Stop reason column."""

    LOW_CONFIDENCE = "low confidence"
    TOO_SHORT = "too short"
    NOT_ITS = "not ITS"
    TIE = "tie"
    NO_CLOSE_REFERENCE = "no close reference"
    NO_LOWER_NAME = "no lower name in reference"
    FULLY_NAMED = "fully named"


def stop_reasons(assessment: Assessment, named: np.ndarray, reference: Reference) -> np.ndarray:
    """The text for each read, given the taxon that it was named to."""
    taxonomy = reference.taxonomy
    has_name, uncut = named != ROOT, named == assessment.nodes
    as_nearest = (assessment.nearest >= 0) & (reference.nodes[assessment.nearest] == named)
    # The first that holds is the reason.
    rules = [
        (Stop.TOO_SHORT, assessment.too_short),
        (Stop.NOT_ITS, (assessment.nodes == ROOT) & ~assessment.has_spacer),
        (Stop.FULLY_NAMED, taxonomy.ranks[named] == len(taxonomy.rank_names) - 1),
        (Stop.NO_LOWER_NAME, has_name & uncut & (taxonomy.ends[named] == named + 1)),
        (Stop.NO_CLOSE_REFERENCE, assessment.identities < _CLOSE_IDENTITY),
        (Stop.TIE, assessment.tied),
        (Stop.NO_LOWER_NAME, has_name & (uncut | as_nearest)),
        (Stop.LOW_CONFIDENCE, np.ones_like(uncut)),
    ]
    stops, holds = zip(*rules, strict=True)
    texts: np.ndarray = np.array([stop.value for stop in stops], object)[np.argmax(holds, axis=0)]
    return texts
