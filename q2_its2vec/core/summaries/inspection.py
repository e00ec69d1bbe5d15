"""What people open BLAST for: a read's leading species, their references, and how they differ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import SHORTEST_SPACER
from q2_its2vec.core.step2_search.hits import FAR, Hits
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step5_naming.table import COVERAGE, IDENTITY
from q2_its2vec.core.summaries.layout import R58, SPACERS, Stretch, layout, without_gaps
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
        pieces = [without_gaps(self._codes(read), *span) for span in hits.spans[read].tolist()]
        aligned = [list(self._align(read, lane, pieces)) for lane in lanes]
        # Where neither has any rRNA, there is no telling which spacer they share.
        matched = [
            [stretch for stretch, _ in found if hits.has_motif[read] or self._has_rrna(read, lane)]
            for lane, found in zip(lanes, aligned, strict=True)
        ]
        return Part(
            start,
            layout(hits, read, matched[0] if matched else []),
            [self._row(read, *hit) for hit in zip(lanes, matched, strict=True)],
            hits.distances[read, lanes].tolist(),
            *stack(self._reads[read], [[piece for _, piece in found] for found in aligned]),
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

    def _codes(self, read: int) -> np.ndarray:
        return self._hits.codes[self._hits.offsets[read] : self._hits.offsets[read + 1]]

    def _has_rrna(self, read: int, lane: int) -> bool:
        return bool(self._reference.spacers.strands[self._hits.rows[read, lane]])

    def _bases(self, read: int, ranges: Iterable[Sequence[int]]) -> int:
        return sum(end - start - self._reads[read].count("N", start, end) for start, end in ranges)

    def _row(self, read: int, lane: int, matched: list[Stretch]) -> dict[str, Any]:
        hits, taxonomy = self._hits, self._reference.taxonomy
        row, label = hits.rows[read, lane], hits.labels[read, lane]
        node = self._reference.nodes[row]
        found = {
            NAME: readable_name(taxonomy, node),
            REFERENCE: self._reference.sequences.ids[row],
            DIFFERENCES: hits.edits[read, lane],
            IDENTITY: 100 * self._identities[read, lane],
            COVERAGE: 100 * min(hits.overlaps[read, lane] / self._bases(read, hits.spans[read]), 1),
            COUNTS_AS: readable_name(taxonomy, label) if label != node else "",
            LINEAGE: taxonomy.lineage(node),
        }
        for spacer, name in enumerate(SPACERS):
            bases = self._bases(read, [stretch[1:] for stretch in matched if stretch.name == name])
            if bases and (overlap := hits.spacer_overlaps[read, spacer, lane]):
                edits = hits.spacer_edits[read, spacer, lane]
                found[f"{name} identity"] = 100 * max(1 - edits / overlap, 0)
                found[f"{name} coverage"] = 100 * min(overlap / bases, 1)
        return found

    def _align(
        self, read: int, lane: int, pieces: list[list[tuple[int, int]]]
    ) -> Iterator[tuple[Stretch, Aligned]]:
        """Align the stretches that the search compared."""
        hits, text, references = self._hits, self._reads[read], self._reference.sequences
        row = hits.rows[read, lane]
        (theirs,) = references.take([row]).strings()
        windows = (self._windows[row] - references.offsets[row]).tolist()
        overlaps = hits.spacer_overlaps[read, :, lane].tolist()
        compared = [spacer for spacer in range(2) if overlaps[spacer]]

        def aligned(start: int, end: int, window: list[int], overhang: int) -> Aligned:
            return align_piece(text[start:end], start, theirs[slice(*window)], overhang)

        for own, ranges in enumerate(pieces):
            is_sure = hits.has_motif[read] and len(ranges) == 1
            spacers = [spacer for spacer in compared if spacer == own or not is_sure]
            overhang = max(
                sum(end - start for start, end in ranges) - sum(overlaps[s] for s in spacers), 0
            )
            for start, end in ranges:
                if spacers and end - start >= SHORTEST_SPACER:
                    options = {s: aligned(start, end, windows[s], overhang) for s in spacers}
                    spacer, best = min(options.items(), key=lambda option: option[1].edits)
                    yield Stretch(SPACERS[spacer], start, end), best
        gene = [windows[0][1], windows[1][0]]
        if len(compared) == 2 and all(pieces) and gene[0] < gene[1]:
            start, end = pieces[0][-1][1], pieces[1][0][0]
            if without_gaps(self._codes(read), start, end) == [(start, end)]:
                yield Stretch(R58, start, end), aligned(start, end, gene, 0)
