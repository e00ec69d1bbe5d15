"""What people open BLAST for: a read's leading species, their references, and how they differ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.gaps import N
from q2_its2vec.core.step1_spacers.spacers import SHORTEST_SPACER
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step5_naming.table import COVERAGE, IDENTITY
from q2_its2vec.core.summaries.layout import SPACERS, Stretch, layout, without_gaps
from q2_its2vec.core.summaries.makeup import readable_name
from q2_its2vec.core.summaries.stacked_alignment import Aligned, align_piece, stack
from q2_its2vec.core.taxonomy.tree import species_rank

LEADING_SPECIES = 5
REFERENCES_OF_A_SPECIES = 3
NAME, REFERENCE, DIFFERENCES = "Name", "Reference", "Differences"
COUNTS_AS, LINEAGE = "Counts only as", "Lineage"
PERCENTAGES = [
    IDENTITY,
    COVERAGE,
    *(f"{spacer} {measure}" for spacer in SPACERS for measure in ("identity", "coverage")),
]
HIT_COLUMNS = [NAME, REFERENCE, DIFFERENCES, *PERCENTAGES, COUNTS_AS, LINEAGE]


class Part(NamedTuple):
    """A whole read, or one part of a chimera, from base `start` of the forward read.

    `hits` are rows of `HIT_COLUMNS`, nearest species first, and `distances` are theirs. `lines` is
    the alignment of the part, from its base `first`, and then of each hit.
    """

    start: int
    stretches: list[Stretch]
    hits: list[dict[str, Any]]
    distances: list[float]
    first: int
    lines: list[str]


def inspect(classifier: Classifier, reads: Sequences, strand: int) -> Iterator[list[Part]]:
    """Each read as one part, or as two if it is a chimera."""
    examination = classifier.examine(reads, strand)
    chimeras = examination.screening.chimeras
    whole, halves = (_Parts(classifier.searcher, h) for h in (examination.hits, chimeras.parts))
    numbers = {read: number for number, read in enumerate(chimeras.reads.tolist())}
    for read in range(len(reads)):
        if (number := numbers.get(read)) is None:
            yield [whole.part(read, 0)]
        else:
            second = halves.part(number + len(numbers), int(chimeras.breakpoints[number]))
            yield [halves.part(number, 0), second]


class _Parts:
    """Describes the reads of one search."""

    def __init__(self, searcher: Searcher, hits: Hits) -> None:
        self._reference, self._hits = searcher.reference, hits
        self._windows = searcher.targets.windows
        self._identities = hits.identities
        self._reads = Sequences([""] * len(hits.rows), hits.codes, hits.offsets).strings()

    def part(self, read: int, start: int) -> Part:
        hits, lanes = self._hits, self._leading(read)
        codes = hits.codes[hits.offsets[read] : hits.offsets[read + 1]]
        spans = hits.spans[read].tolist()
        pieces = [without_gaps(codes, *span) for span in spans]
        bases = [int((codes[first:last] != N).sum()) for first, last in spans]
        aligned = [list(self._align(read, lane, pieces)) for lane in lanes]
        return Part(
            start,
            layout(hits, read, bool(lanes) and self._has_rrna(hits.rows[read, lanes[0]])),
            [self._row(read, lane, bases) for lane in lanes],
            hits.distances[read, lanes].tolist(),
            *stack(self._reads[read], aligned),
        )

    def _leading(self, read: int) -> list[int]:
        """The nearest hits of the nearest species. A hit without a species goes by its own name."""
        taxonomy, distances = self._reference.taxonomy, self._hits.distances[read]
        nodes = self._reference.nodes[self._hits.rows[read]]
        species = taxonomy.ancestors[nodes, species_rank(taxonomy.rank_names)]
        groups = defaultdict(list)
        for lane in np.argsort(distances, kind="stable")[: np.sum(distances < FAR)].tolist():
            groups[species[lane] if species[lane] >= 0 else nodes[lane]].append(lane)
        leading = list(groups.values())[:LEADING_SPECIES]
        return [lane for lanes in leading for lane in lanes[:REFERENCES_OF_A_SPECIES]]

    def _has_rrna(self, row: int) -> bool:
        return bool(self._reference.spacers.strands[row])

    def _row(self, read: int, lane: int, bases: list[int]) -> dict[str, Any]:
        hits, taxonomy = self._hits, self._reference.taxonomy
        row, label = hits.rows[read, lane], hits.labels[read, lane]
        node = self._reference.nodes[row]
        found = {
            NAME: readable_name(taxonomy, node),
            REFERENCE: self._reference.sequences.ids[row],
            DIFFERENCES: hits.edits[read, lane],
            IDENTITY: 100 * self._identities[read, lane],
            COVERAGE: 100 * min(hits.overlaps[read, lane] / max(sum(bases), 1), 1),
            COUNTS_AS: readable_name(taxonomy, label) if label != node else "",
            LINEAGE: taxonomy.lineage(node),
        }
        # Where neither has any rRNA, there is no telling which spacer they share.
        for spacer, name in enumerate(SPACERS * bool(hits.has_motif[read] or self._has_rrna(row))):
            if overlap := hits.spacer_overlaps[read, spacer, lane]:
                edits = hits.spacer_edits[read, spacer, lane]
                found[f"{name} identity"] = 100 * max(1 - edits / overlap, 0)
                found[f"{name} coverage"] = 100 * min(overlap / (bases[spacer] or sum(bases)), 1)
        return found

    def _align(
        self, read: int, lane: int, pieces: list[list[tuple[int, int]]]
    ) -> Iterator[Aligned]:
        """Align the stretches that the search compared."""
        hits, text, references = self._hits, self._reads[read], self._reference.sequences
        row = hits.rows[read, lane]
        (theirs,) = references.take([row]).strings()
        windows = (self._windows[row] - references.offsets[row]).tolist()
        overlaps = hits.spacer_overlaps[read, :, lane].tolist()
        compared = [spacer for spacer in range(2) if overlaps[spacer]]

        def aligned(start: int, end: int, window: list[int], overlap: int) -> Aligned:
            overhang = max(end - start - overlap, 0)
            return align_piece(text[start:end], start, theirs[slice(*window)], overhang)

        for own, ranges in enumerate(pieces):
            is_sure = hits.has_motif[read] and len(ranges) == 1
            spacers = [spacer for spacer in compared if spacer == own or not is_sure]
            for start, end in ranges:
                if spacers and end - start >= SHORTEST_SPACER:
                    options = (aligned(start, end, windows[s], overlaps[s]) for s in spacers)
                    yield min(options, key=lambda option: option.edits)
        gene = [windows[0][1], windows[1][0]]
        if len(compared) == 2 and all(pieces) and gene[0] < gene[1]:
            start, end = pieces[0][-1][1], pieces[1][0][0]
            if start < end and "NNNNN" not in text[start:end]:
                yield aligned(start, end, gene, end - start)
