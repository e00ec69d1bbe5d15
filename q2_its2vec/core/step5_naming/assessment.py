"""All that is known of a batch of reads, before a confidence cuts their lineages."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from q2_its2vec.core.limits import SHORTEST_READ
from q2_its2vec.core.sequences.batch import ALPHABET
from q2_its2vec.core.taxonomy.tree import ROOT

if TYPE_CHECKING:
    from q2_its2vec.core.step2_search.hits import Hits
    from q2_its2vec.core.step3_screen.screening import Screening
    from q2_its2vec.core.step4_methods.protocol import Paths


class Assessment(NamedTuple):
    """One row a read.

    Attributes
    ----------
    nodes, confidences, tied, candidates, candidate_confidences, query_kinds
        The method's path, as far as the screening allows it. The root means Unassigned.
    too_short, only_rrna, chimeric
        Whether the read has too few bases; is rRNA, with too few of a spacer; is a chimera.
    strands
        +1 or -1, or 0 where there is no telling.
    nearest, identities, coverages
        The nearest row of the reference, the share of the compared bases that agree, and the share
        of the read's spacers that was compared; -1 and 0 if none.
    """

    nodes: np.ndarray
    confidences: np.ndarray
    tied: np.ndarray
    candidates: np.ndarray
    candidate_confidences: np.ndarray
    query_kinds: np.ndarray
    too_short: np.ndarray
    only_rrna: np.ndarray
    chimeric: np.ndarray
    strands: np.ndarray
    nearest: np.ndarray
    identities: np.ndarray
    coverages: np.ndarray

    @classmethod
    def of(cls, hits: Hits, screening: Screening, paths: Paths) -> Assessment:
        """Join what the steps found."""
        unknown = np.flatnonzero(hits.codes == ALPHABET.index("N"))
        too_short = np.diff(hits.offsets - np.searchsorted(unknown, hits.offsets)) < SHORTEST_READ
        windows = hits.windows
        bases = np.diff(windows - np.searchsorted(unknown, windows)).sum(axis=(1, 2))
        named = screening.passed & (bases >= SHORTEST_READ) & (paths.nodes != ROOT)
        chimeric = np.isin(np.arange(len(named)), screening.chimeras.reads)
        return cls(
            nodes=paths.nodes * named,
            confidences=np.minimum(paths.confidences, (screening.related * named)[:, None]),
            tied=paths.tied & named,
            candidates=paths.candidates * named[:, None, None],
            candidate_confidences=np.minimum(
                paths.candidate_confidences, screening.related[:, None, None]
            ),
            query_kinds=paths.query_kinds * (named & ~chimeric)[:, None],
            too_short=too_short,
            only_rrna=bases < SHORTEST_READ,
            chimeric=chimeric,
            strands=hits.strands * (named | hits.has_motif),
            nearest=np.where(named, hits.nearest(hits.rows), -1),
            identities=hits.nearest(hits.identities) * named,
            coverages=np.minimum(hits.nearest(hits.overlaps) / bases.clip(1), 1) * named,
        )

    @classmethod
    def concatenate(cls, parts: Iterable[Assessment]) -> Assessment:
        """Join one or more batches end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
