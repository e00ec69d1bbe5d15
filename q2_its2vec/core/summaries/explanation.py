"""Why one read's name stops, in a sentence with the read's own names and figures."""

from collections.abc import Mapping
from typing import Any

from q2_its2vec.core.step5_naming.stops import Stop
from q2_its2vec.core.step5_naming.table import (
    COVERAGE,
    IDENTITY,
    NEAREST,
    NO_REFERENCE,
    STOP_REASON,
)
from q2_its2vec.core.summaries.inspection import NAME, Part

# Less than one edit in a whole ITS.
_EQUALLY_NEAR = 0.001
# Less coverage than this, in percent, is worth a mention.
_WHOLE = 90


def explain(answer: Mapping[str, Any], parts: list[Part]) -> str:
    """The meaning of the stop reason in a row of the classification, with what bears it out."""
    stop, (part, *_) = Stop(answer[STOP_REASON]), parts
    if not all(each.hits for each in parts):
        return stop.meaning
    nearest = part.hits[0]
    match = f"{nearest[IDENTITY]:.1f}% identical"
    if nearest[COVERAGE] < _WHOLE:
        match += f" over {nearest[COVERAGE]:.0f}% of the read's spacers"
    if stop == Stop.NO_CLOSE_REFERENCE and answer[NEAREST] == NO_REFERENCE:
        return f"No reference is surely related to it: the nearest, {nearest[NAME]}, is {match}."
    pairs = zip(part.hits, part.distances, strict=True)
    level = {hit[NAME]: None for hit, far in pairs if far - part.distances[0] < _EQUALLY_NEAR}
    details = {
        Stop.CHIMERA: " and then ".join(each.hits[0][NAME] for each in parts),
        Stop.POOR_COVERAGE: f"{nearest[NAME]} covers {nearest[COVERAGE]:.0f}%",
        Stop.TOO_SHORT: "",
        Stop.NOT_ITS: "",
    }
    if stop == Stop.TIE and len(level) > 1:
        *others, last = level
        details[stop] = f"{', '.join(others)} and {last} are {match}"
    detail = details.get(stop, f"the nearest, {nearest[NAME]}, is {match}")
    return f"{stop.meaning.removesuffix('.')}: {detail}." if detail else stop.meaning
