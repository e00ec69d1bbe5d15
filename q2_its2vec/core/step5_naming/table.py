"""From an assessment to rows: each lineage cut at a confidence, with its evidence.

Every text is looked up in a table made beforehand, so a read costs a few microseconds.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from q2_its2vec.core.step4_methods.novelty import table_shares
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.step5_naming.stops import stop_reasons
from q2_its2vec.core.taxonomy.tree import ROOT, species_rank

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
NEAREST_NAME = "Nearest name"
CANDIDATES = "Candidates"
MIX_COLUMNS = ("Novelty", "Near copy", "Assumed novelty", "Assumed near copy")
# Lower case, because pandas reads "None" as a blank cell.
NO_REFERENCE = "none"

# Confidences are rounded to these steps before they meet the threshold, so that the figure shown
# explains the cut, and 70 votes of 100 reach 0.7 in single precision too.
_STEPS = 10_000
# After the first, and but for a tie, a candidate is listed from this probability on.
_WORTH_LISTING = 0.05


def rank_column(rank_name: str) -> str:
    """The name of the column that holds the confidence at a rank."""
    return f"{CONFIDENCE} ({rank_name})"


def _texts(values: Iterable[str]) -> np.ndarray:
    return np.array(list(values), dtype=object)


_STRANDS = _texts(["unknown", "forward", "reverse"])
_IN_BRACKETS = _texts(f" ({percent / 100:.2f})" for percent in range(101))


@cache
def _numerals(scale: int) -> np.ndarray:
    return _texts(str(step / scale) for step in range(_STEPS + 1))


def _steps(shares: np.ndarray) -> np.ndarray:
    return np.rint(np.fmin(np.fmax(shares, 0), 1) * _STEPS).astype(np.intp)


class Namer:
    """Turns assessments against one reference into columns of text."""

    def __init__(self, reference: Reference, mix: np.ndarray | None = None) -> None:
        self._reference, self._mix = reference, mix
        self._taxonomy = taxonomy = reference.taxonomy
        lineages = list(taxonomy.labels)
        for node, parent in enumerate(taxonomy.parents.tolist()):
            if parent != ROOT:
                lineages[node] = f"{lineages[parent]};{lineages[node]}"
        self._lineages = _texts(lineages)

    @cached_property
    def _reference_ids(self) -> np.ndarray:
        return _texts([*self._reference.sequences.ids, NO_REFERENCE])

    @cached_property
    def _names(self) -> np.ndarray:
        return _texts(label.rpartition(";")[2] for label in self._taxonomy.labels)

    @cached_property
    def _reference_names(self) -> np.ndarray:
        """Each reference's species or, without one, its deepest name above that."""
        paths = self._taxonomy.ancestors[self._reference.nodes]
        nodes = paths[:, : species_rank(self._taxonomy.rank_names) + 1].max(axis=1).clip(ROOT)
        return np.append(self._names[nodes], NO_REFERENCE)

    @property
    def numeric_columns(self) -> list[str]:
        """The columns whose texts are numbers."""
        novelty = [] if self._mix is None else list(MIX_COLUMNS)
        return [
            CONFIDENCE,
            *map(rank_column, self._taxonomy.rank_names),
            IDENTITY,
            COVERAGE,
            *novelty,
        ]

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
            columns[NEAREST_NAME] = self._reference_names[assessment.nearest]
            columns[CANDIDATES] = self._candidates(assessment, named)
            if self._mix is not None:
                columns |= _mix_columns(assessment.query_kinds, self._mix)
        return columns

    def _candidates(self, assessment: Assessment, named: np.ndarray) -> np.ndarray:
        """The likeliest children of the named taxon, at the highest rank that has any."""
        reads, nodes = np.arange(len(named)), assessment.candidates
        is_child = (nodes != ROOT) & (self._taxonomy.parents[nodes] == named[:, None, None])
        ranks = is_child.any(axis=2).argmax(axis=1)
        nodes, is_child = nodes[reads, ranks], is_child[reads, ranks]
        confidences = assessment.candidate_confidences[reads, ranks]
        texts, started = np.full(len(named), NO_REFERENCE, object), np.zeros(len(named), bool)
        for place in range(nodes.shape[1]):
            listed = is_child[:, place] & (
                ~started | assessment.tied | (confidences[:, place] >= _WORTH_LISTING)
            )
            # Rounded down, so that a name below the cut never seems to reach it.
            percents = _steps(confidences[listed, place]) * 100 // _STEPS
            entries = self._names[nodes[listed, place]] + _IN_BRACKETS[percents]
            texts[listed] = np.where(started[listed], texts[listed] + "; ", "") + entries
            started |= listed
        return texts


def _mix_columns(query_kinds: np.ndarray, mix: np.ndarray) -> dict[str, np.ndarray]:
    """A read without a path tells nothing, so it keeps the shares that were assumed."""
    assumed = np.broadcast_to(mix, query_kinds.shape)
    own = np.where(query_kinds.any(axis=1, keepdims=True), query_kinds, assumed)
    shares = np.hstack([table_shares(own), table_shares(assumed)])
    return dict(zip(MIX_COLUMNS, _numerals(_STEPS)[_steps(shares)].T, strict=True))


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
