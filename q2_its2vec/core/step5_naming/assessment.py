"""All that is known of a batch of reads, before a confidence cuts their lineages."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from q2_its2vec.core.limits import SHORTEST_READ
from q2_its2vec.core.taxonomy.tree import ROOT

if TYPE_CHECKING:
    from q2_its2vec.core.step2_search.hits import Hits
    from q2_its2vec.core.step3_screen.screening import Screening
    from q2_its2vec.core.step4_methods.protocol import Paths


class Assessment(NamedTuple):
    """One row a read.

    Attributes
    ----------
    nodes, confidences, tied
        The method's path, as far as the screening allows it. The root means Unassigned.
    too_short, has_spacer
        Whether the read has too few bases, and whether it has a spacer beside a motif.
    strands
        +1 or -1, or 0 where there is no telling.
    nearest, identities
        The nearest row of the reference and the share of bases that agree; -1 and 0 if none.
    """

    nodes: np.ndarray
    confidences: np.ndarray
    tied: np.ndarray
    too_short: np.ndarray
    has_spacer: np.ndarray
    strands: np.ndarray
    nearest: np.ndarray
    identities: np.ndarray

    @classmethod
    def of(cls, hits: Hits, screening: Screening, paths: Paths) -> Assessment:
        """Join what the steps found."""
        too_short = np.diff(hits.offsets) < SHORTEST_READ
        named = screening.passed & ~too_short & (paths.nodes != ROOT)
        return cls(
            nodes=paths.nodes * named,
            confidences=np.minimum(paths.confidences, (screening.related * named)[:, None]),
            tied=paths.tied & named,
            too_short=too_short,
            has_spacer=hits.has_motif & hits.spans.any(axis=(1, 2)),
            strands=hits.strands * named,
            nearest=np.where(named, hits.nearest(hits.rows), -1),
            identities=hits.nearest(hits.identities) * named,
        )

    @classmethod
    def concatenate(cls, parts: Iterable[Assessment]) -> Assessment:
        """Join one or more batches end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
