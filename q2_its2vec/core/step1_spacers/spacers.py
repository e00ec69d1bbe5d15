"""Where ITS1 and ITS2 lie in a read, and on which strand, by the rRNA genes around them."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined, int64
from q2_its2vec.core.sequences.batch import COMPLEMENT, Sequences
from q2_its2vec.core.step1_spacers.gaps import N, has_gap, next_gap, without_end_ns
from q2_its2vec.core.step1_spacers.genes import (
    BACTERIAL,
    LSU,
    R58,
    SSU,
    Seeds,
    find_genes,
    gene_seeds,
    room_for_chains,
)
from q2_its2vec.core.step1_spacers.motifs import LANES, Ends, Motifs, find_ends, motif_tables

SHORTEST_SPACER = 20
# Only so much of a longer one is compared, which bounds the time. Few fungi reach half of it.
LONGEST_SPACER = 2000

# By chance a motif scores 12 in about one read in 10,000, and practically never 24.
_SCORE_TO_TRIM, _SCORE_TO_ORIENT, _SURE_SCORE = 6, 12, 24
_LENGTH_OF_5_8S, _SHORTEST_5_8S, _LONGEST_5_8S = 157, 100, 250
# A motif's end stands unless seeds run past it by more than this, which chance does not.
_SLACK = 12
# Two chains of 5.8S with this many bases between them have a spacer there.
_BETWEEN_COPIES = 60
# With so many bases of 5.8S, its edge is no chance match.
_LEAST_OF_5_8S = 12
_BATCH = 20_000


class Spacers(NamedTuple):
    """Each read's strand (0 without rRNA) and, turned forward, its two (start, end) spans.

    A missing spacer has an empty span. Without rRNA the first span is the whole read. The spans of
    a concatemer are those of its first forward copy, and `second_copies` is where two meet; else 0.
    """

    strands: np.ndarray
    spans: np.ndarray
    second_copies: np.ndarray

    @classmethod
    def whole(cls, sequences: Sequences) -> "Spacers":
        """Each sequence as one stretch, as for another marker than ITS."""
        spans = np.zeros((len(sequences), 2, 2), np.int32)
        spans[:, 0, 1] = np.minimum(sequences.lengths, LONGEST_SPACER)
        return cls(np.zeros(len(spans), np.int8), spans, np.zeros(len(spans), np.int32))


def find_spacers(sequences: Sequences, strand: int = 0) -> Spacers:
    """Locate the spacers on the given strand (+1 or -1) or, with 0, on the better one."""
    spacers = Spacers.whole(sequences)
    longest = sequences.lengths.max(initial=0)
    room = np.empty((2, longest), np.uint8), room_for_chains(longest), np.empty(LANES, np.int64)
    # In batches, since Python hears an interrupt only between kernels.
    for first in range(0, len(sequences), _BATCH):
        batch = Spacers(*(column[first : first + _BATCH] for column in spacers))
        offsets = sequences.offsets[first : first + _BATCH + 1]
        _find_spacers(sequences.codes, offsets, strand, motif_tables(), gene_seeds(), room, batch)
    return spacers


def has_both_spacers(spans: np.ndarray) -> np.ndarray:
    """For each read's spans, whether they hold both ITS1 and ITS2."""
    both: np.ndarray = (spans[:, :, 1] > spans[:, :, 0]).all(axis=1)
    return both


def beside_5_8s(codes: np.ndarray, offsets: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each spacer of forward reads with rRNA, whether the read runs on from it into 5.8S."""
    edges = np.column_stack([spans[:, 0, 1], spans[:, 1, 0] - 1])
    inner = edges + np.array([_LEAST_OF_5_8S, -_LEAST_OF_5_8S])
    beside: np.ndarray = (inner >= 0) & (inner < np.diff(offsets)[:, None]) & (spans[..., 1] > 0)
    # A spacer may also end at the limit, or at a gap.
    beside &= (np.diff(spans)[..., 0] < LONGEST_SPACER) | has_both_spacers(spans)[:, None]
    beside[beside] = codes[(edges + offsets[:-1, None])[beside]] != N
    return beside


@in_place
def _find_spacers(
    codes: np.ndarray,
    offsets: np.ndarray,
    strand: int,
    motifs: Motifs,
    seeds: Seeds,
    room: tuple[np.ndarray, np.ndarray, np.ndarray],
    out: Spacers,
) -> None:
    strands, chains, keys = room
    for row in range(len(out.strands)):
        first, last = without_end_ns(codes, offsets[row], offsets[row + 1])
        read, turned = strands[0, : last - first], strands[1, : last - first]
        for place, code in enumerate(codes[first:last]):
            read[np.uint64(place)] = code
            turned[np.uint64(len(read) - 1 - place)] = COMPLEMENT[code]
        same, other = find_ends(read, motifs, keys)
        forward, reverse = same.score * (strand >= 0), other.score * (strand <= 0)
        if max(forward, reverse) < _SURE_SCORE:
            forward += _seeded(read, seeds, chains) if strand >= 0 else 0
            reverse += _seeded(turned, seeds, chains) if strand <= 0 else 0
        on_both_strands = min(forward, reverse) >= _SURE_SCORE
        if on_both_strands and forward == reverse:
            # Either will do, so long as the reverse complement gets the other.
            forward += 1 if _sorts_first(read, turned) else -1
        if max(forward, reverse) < _SCORE_TO_ORIENT or forward == reverse:
            continue
        out.strands[row] = 1 if forward > reverse else -1
        read, turned, ends = (read, turned, same) if forward > reverse else (turned, read, other)
        origin = first - offsets[row] if forward > reverse else offsets[row + 1] - last
        inverted = len(read) - _gene_middle(turned, seeds, chains) if on_both_strands else len(read)
        count = find_genes(read, seeds, chains)
        second, start = _second_copy(read, chains[:count]), 0
        if not second and inverted < len(read):
            own = _gene_middle(read, seeds, chains)
            second = (own + inverted) // 2 if own else 0
            start = second if own > inverted else 0
        if second:
            out.second_copies[row], origin = origin + second, origin + start
            read = read[start:] if start else read[:second]
            ends, count = find_ends(read, motifs, keys)[0], find_genes(read, seeds, chains)
        bounds = _place_spacers(read, ends, chains[:count])
        for spacer in range(2):
            start, end = without_end_ns(
                read, max(bounds[2 * spacer], 0), min(bounds[2 * spacer + 1], len(read))
            )
            present = end - start >= SHORTEST_SPACER
            out.spans[row, spacer, 0] = present * (origin + start)
            out.spans[row, spacer, 1] = present * (origin + end)


@inlined
def _seeded(read: np.ndarray, seeds: Seeds, chains: np.ndarray) -> int:
    total = 0
    for chain in chains[: find_genes(read, seeds, chains)]:
        total += chain.seeded
    return total


@inlined
def _sorts_first(read: np.ndarray, other: np.ndarray) -> bool:
    place = 0
    while place < len(read) and read[place] == other[place]:
        place += 1
    return bool(place == len(read) or read[place] < other[place])


@in_place
def _gene_middle(read: np.ndarray, seeds: Seeds, chains: np.ndarray) -> int:
    """The middle of the first 5.8S; 0 without one."""
    for chain in chains[: find_genes(read, seeds, chains)]:
        if chain.gene == R58:
            return int(chain.first + chain.last) // 2
    return 0


@in_place
def _second_copy(read: np.ndarray, chains: np.ndarray) -> int:
    """Where a second 5.8S's copy of ITS begins: at a gap between the two, or else halfway."""
    last = end = -1
    for chain in chains:
        if chain.gene == R58:
            if (
                last >= 0
                and chain.first - last >= _BETWEEN_COPIES
                and chain.end - end >= _SHORTEST_5_8S
            ):
                gap = next_gap(read, int64(last), int64(chain.first))[0]
                return int(gap if gap < chain.first else (last + chain.first) // 2)
            last, end = chain.last, chain.end
    return 0


@in_place
def _place_spacers(read: np.ndarray, ends: Ends, chains: np.ndarray) -> tuple[int, int, int, int]:
    """The start and end of ITS1 and of ITS2 in a forward read; they may lie beyond its ends."""
    start = ends.ssu_end if ends.ssu_score >= _SCORE_TO_TRIM else 0
    end = ends.lsu_start if ends.lsu_score >= _SCORE_TO_TRIM else len(read)
    has_gene, gene_start, gene_end = _place_5_8s(read, ends, chains)
    ssu_support, lsu_support = ends.ssu_score, ends.lsu_score
    for chain in chains:
        if chain.gene == BACTERIAL and not has_gene:
            return 0, 0, 0, 0
        if chain.gene == SSU and not (has_gene and chain.first > gene_start):
            ssu_support += chain.seeded
            start = max(start, chain.end) if chain.last > start + _SLACK else start
        elif chain.gene == LSU and not (has_gene and chain.last < gene_end):
            lsu_support += chain.seeded
            end = min(end, chain.start) if chain.first < end - _SLACK else end
    if not has_gene:
        gene_start, gene_end = next_gap(read, max(start, 0), min(end, len(read)))
        if gene_start == gene_end or min(ssu_support, lsu_support) < _SCORE_TO_ORIENT:
            gene_start = gene_end = end if ssu_support > lsu_support else start
    if not has_gene and lsu_support >= ssu_support:
        gene_end = max(gene_end, end - LONGEST_SPACER)
    elif not has_gene:
        gene_start = min(gene_start, start + LONGEST_SPACER)
    start, end = max(start, gene_start - LONGEST_SPACER), min(end, gene_end + LONGEST_SPACER)
    return start, min(gene_start, end), max(gene_end, start), end


@inlined
def _place_5_8s(read: np.ndarray, ends: Ends, chains: np.ndarray) -> tuple[bool, int, int]:
    """Whether the read has any of 5.8S, and where the gene begins and ends."""
    start, end = ends.gene_start, ends.gene_end
    found = max(ends.start_score, ends.end_score) >= _SCORE_TO_TRIM
    # The bases that show the gene. The rest of it is inferred from its usual length.
    first, last = start, end
    if (
        min(ends.start_score, ends.end_score) < _SCORE_TO_TRIM
        or not _SHORTEST_5_8S < end - start < _LONGEST_5_8S
    ):
        if ends.start_score > ends.end_score:
            last, end = start, start + _LENGTH_OF_5_8S
        else:
            first, start = end, end - _LENGTH_OF_5_8S
    for chain in chains:
        if chain.gene != R58:
            continue
        if not found or chain.last < start - _BETWEEN_COPIES or chain.first > end + _BETWEEN_COPIES:
            found, first, last, start, end = True, chain.first, chain.last, chain.start, chain.end
        # Seeds beyond a gap place their own end of the gene.
        if chain.first < start - _SLACK or has_gap(read, chain.first, first):
            start = chain.start
        if chain.last > end + _SLACK or has_gap(read, last, chain.last):
            end = chain.end
        first, last = min(first, chain.first), max(last, chain.last)
    # Nothing is inferred across a gap.
    if found:
        gap, after = next_gap(read, max(start, 0), max(first, 0))
        start = after if gap < after else start
        gap, after = next_gap(read, min(last, len(read)), min(end, len(read)))
        end = gap if gap < after else end
    return found, start, end
