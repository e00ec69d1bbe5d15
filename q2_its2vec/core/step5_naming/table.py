"""From an assessment to rows: each lineage cut at a confidence, with its evidence.

Every text is looked up in a table made beforehand, so a read costs about a microsecond.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.step5_naming.stops import stop_reasons
from q2_its2vec.core.taxonomy.tree import ROOT

if TYPE_CHECKING:
    from q2_its2vec.core.reference.reference import Reference

FEATURE_ID = "Feature ID"
TAXON = "Taxon"
CONFIDENCE = "Confidence"
NEAREST = "Nearest reference"
IDENTITY = "Identity"
STRAND = "Strand"
STOP_REASON = "Stop reason"
COVERAGE = "Coverage"
# Lower case, because pandas reads "None" as a blank cell.
NO_REFERENCE = "none"

# Confidences are rounded to these steps before they meet the threshold, so that the figure shown
# explains the cut, and 70 votes of 100 reach 0.7 in single precision too.
_STEPS = 10_000


def rank_column(rank_name: str) -> str:
    """The name of the column that holds the confidence at a rank."""
    return f"{CONFIDENCE} ({rank_name})"


def _texts(values: Iterable[str]) -> np.ndarray:
    return np.array(list(values), dtype=object)


_STRANDS = _texts(["unknown", "forward", "reverse"])


@cache
def _numerals(scale: int) -> np.ndarray:
    return _texts(str(step / scale) for step in range(_STEPS + 1))


def _steps(shares: np.ndarray) -> np.ndarray:
    return np.rint(np.fmin(np.fmax(shares, 0), 1) * _STEPS).astype(np.intp)


class Namer:
    """Turns assessments against one reference into columns of text."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._taxonomy = taxonomy = reference.taxonomy
        lineages = list(taxonomy.labels)
        for node, parent in enumerate(taxonomy.parents.tolist()):
            if parent != ROOT:
                lineages[node] = f"{lineages[parent]};{lineages[node]}"
        self._lineages = _texts(lineages)

    @cached_property
    def _reference_ids(self) -> np.ndarray:
        return _texts([*self._reference.sequences.ids, NO_REFERENCE])

    @property
    def numeric_columns(self) -> list[str]:
        """The columns whose texts are numbers."""
        return [CONFIDENCE, *map(rank_column, self._taxonomy.rank_names), IDENTITY, COVERAGE]

    def columns(
        self, assessment: Assessment, confidence: float | None, evidence: bool
    ) -> dict[str, np.ndarray]:
        """Cut each lineage at the deepest taxon that reaches the confidence; None cuts nothing."""
        steps = _steps(assessment.confidences)
        paths = self._taxonomy.ancestors[assessment.nodes]
        # A taxon's node is greater than its ancestors'.
        named = paths.max(axis=1, where=steps / _STEPS >= (confidence or 0), initial=ROOT)
        columns = {TAXON: self._lineages[named]}
        if confidence is None:
            columns[CONFIDENCE] = np.full(len(named), "-1", dtype=object)
        else:
            deepest = steps[np.arange(len(named)), self._taxonomy.ranks[named]]
            columns[CONFIDENCE] = _numerals(_STEPS)[np.where(named == ROOT, 0, deepest)]
        if evidence:
            for rank, name in enumerate(self._taxonomy.rank_names):
                columns[rank_column(name)] = _numerals(_STEPS)[
                    steps[:, rank] * (paths[:, rank] >= 0)
                ]
            columns[NEAREST] = self._reference_ids[assessment.nearest]
            columns[IDENTITY] = _numerals(_STEPS // 100)[_steps(assessment.identities)]
            columns[STRAND] = _STRANDS[assessment.strands]
            columns[STOP_REASON] = stop_reasons(assessment, named, self._reference)
            columns[COVERAGE] = _numerals(_STEPS // 100)[_steps(assessment.coverages)]
        return columns


def tsv_lines(columns: list[list[str]]) -> bytes:
    """Join columns of text into lines, quoting as pandas and QIIME 2 expect."""
    # Cells that need no quotes are joined directly: the csv module is slower, and holds the GIL.
    text = "\n".join(map("\t".join, zip(*columns, strict=True))) + "\n"
    if '"' in text or text.count("\t") + text.count("\n") != sum(map(len, columns)):
        quoted = io.StringIO()
        csv.writer(quoted, delimiter="\t", lineterminator="\n").writerows(
            zip(*columns, strict=True)
        )
        text = quoted.getvalue()
    return text.encode()
