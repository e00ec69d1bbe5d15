"""Why a lineage ends where it does."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.taxonomy.tree import ROOT, species_rank

if TYPE_CHECKING:
    from q2_its2vec.core.reference.reference import Reference

# The customary bound of a species. It only words the reason for a stop.
_CLOSE_IDENTITY = 0.97
# References are often trimmed by some bases, but seldom by more.
_GOOD_COVERAGE = 0.7


class Stop(Enum):
    """The values of the Stop reason column."""

    FULLY_NAMED = "fully named"
    UNNAMED_HYPOTHESIS = "unnamed hypothesis"
    NO_LOWER_NAME = "no lower name in reference"
    TIE = "tie"
    LOW_CONFIDENCE = "low confidence"
    POOR_COVERAGE = "poor coverage"
    NO_CLOSE_REFERENCE = "no close reference"
    CHIMERA = "chimera"
    NOT_ITS = "not ITS"
    TOO_SHORT = "too short"

    @property
    def meaning(self) -> str:
        """The reason in a sentence."""
        return _MEANINGS[self]


_MEANINGS = {
    Stop.FULLY_NAMED: "The name reaches the reference's last rank.",
    Stop.UNNAMED_HYPOTHESIS: "The read matches a species hypothesis that has no species name.",
    Stop.NO_LOWER_NAME: "The matching references are not named any deeper.",
    Stop.TIE: "References of different names are equally near.",
    Stop.LOW_CONFIDENCE: "A reference is near, but the next name is not sure enough.",
    Stop.POOR_COVERAGE: "The nearest reference matches only part of the read's spacers.",
    Stop.NO_CLOSE_REFERENCE: "No reference is within 97% identity.",
    Stop.CHIMERA: "Two parts of the read match different taxa.",
    Stop.NOT_ITS: "The read is rRNA, with fewer than 30 bases of a spacer.",
    Stop.TOO_SHORT: "The read has fewer than 30 bases other than N.",
}


def stop_reasons(assessment: Assessment, named: np.ndarray, reference: Reference) -> np.ndarray:
    """The text for each read, given the taxon that it was named to."""
    taxonomy = reference.taxonomy
    species = species_rank(taxonomy.rank_names)
    has_name, uncut = named != ROOT, named == assessment.nodes
    as_nearest = (assessment.nearest >= 0) & (reference.nodes[assessment.nearest] == named)
    # The first that holds is the reason.
    rules = [
        (Stop.TOO_SHORT, assessment.too_short),
        (Stop.NOT_ITS, assessment.only_rrna),
        (Stop.CHIMERA, assessment.chimeric),
        (
            Stop.UNNAMED_HYPOTHESIS,
            (taxonomy.ranks[named] > species) & (taxonomy.ancestors[named, species] < 0),
        ),
        (Stop.FULLY_NAMED, taxonomy.ranks[named] == len(taxonomy.rank_names) - 1),
        (Stop.NO_LOWER_NAME, has_name & uncut & (taxonomy.ends[named] == named + 1)),
        (Stop.NO_CLOSE_REFERENCE, assessment.identities < _CLOSE_IDENTITY),
        (Stop.POOR_COVERAGE, assessment.coverages < _GOOD_COVERAGE),
        (Stop.TIE, assessment.tied),
        (Stop.NO_LOWER_NAME, has_name & (uncut | as_nearest)),
        (Stop.LOW_CONFIDENCE, np.ones_like(uncut)),
    ]
    stops, holds = zip(*rules, strict=True)
    texts: np.ndarray = np.array([stop.value for stop in stops], object)[np.argmax(holds, axis=0)]
    return texts
