"""How fungal a read's 5.8S is. It differs little among fungi, and more between kingdoms."""

from functools import cache

import numpy as np

from q2_its2vec.core.compiled import boolean, in_place
from q2_its2vec.core.step1_spacers.gaps import count_ns
from q2_its2vec.core.step1_spacers.genes import GENES, R58, known_genes
from q2_its2vec.core.step1_spacers.spacers import LONGEST_SPACER
from q2_its2vec.core.step2_search.edit_distance import Comparison, overlap_distances
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.patterns import Patterns
from q2_its2vec.core.step2_search.ranking import HITS_PER_READ

# Most fungi are nearer than one edit in so many bases to a common variant, and other kingdoms not.
_BASES_OF_AN_EDIT = 8
# As many bases may be a primer's, and say nothing.
_PRIMER = 20
# The rest of the gene is alike in most kingdoms, so more of it allows no more edits.
_VARIABLE = 70
# The hairpin near the gene's end varies among fungi too, by so many edits more.
_HAIRPIN_EDITS, _BASES_TO_HAIRPIN = 3.0, 38


def fungal_gene_scores(hits: Hits, reads: np.ndarray) -> np.ndarray:
    """For these reads, how many fewer edits than a borderline one their 5.8S has; 0 without it."""
    spans, lengths = hits.spans[reads].astype(np.int64), np.diff(hits.offsets)[reads]
    (words, places), lanes = _variants(), Comparison.blank()
    lanes.ends[:], lanes.lengths[:] = np.resize(places, (HITS_PER_READ, 2)).T
    has_its1, has_its2, usual = spans[:, 0, 1] > 0, spans[:, 1, 1] > 0, places[0, 1]
    starts = np.where(has_its1, spans[:, 0, 1], np.maximum(spans[:, 1, 0] - usual, 0))
    ends = np.where(has_its2, spans[:, 1, 0], np.minimum(starts + usual, lengths))
    genes = np.column_stack([starts, ends.clip(starts, starts + LONGEST_SPACER)])
    edits, bases = np.zeros((2, len(reads)), np.int64)
    _compare(hits.codes, genes + hits.offsets[reads, None], words, lanes, edits, bases)
    scores = np.minimum(bases - _PRIMER / 2, _VARIABLE) / _BASES_OF_AN_EDIT - edits
    scores += _HAIRPIN_EDITS * (has_its2 & (bases >= _BASES_TO_HAIRPIN))
    return np.where(bases > _PRIMER, scores, 0)


@cache
def _variants() -> Patterns:
    genes = known_genes()
    rows = np.flatnonzero(np.array(genes.ids) == GENES[R58])
    return Patterns.of(genes.codes, genes.offsets[rows[:, None] + [0, 1]], False)


@in_place
def _compare(
    codes: np.ndarray,
    genes: np.ndarray,
    words: np.ndarray,
    lanes: Comparison,
    edits: np.ndarray,
    bases: np.ndarray,
) -> None:
    """Write each gene's edits to its nearest variant, and over how many bases other than N."""
    for row in range(len(genes)):
        start, end = genes[row]
        unknown, best = count_ns(codes, start, end), -1
        if end - start - unknown > _PRIMER:
            overlap_distances(codes[start:end:1], words, boolean(False), lanes)
            for lane, overlap in enumerate(lanes.overlaps):
                if overlap - 2 * lanes.edits[lane] > best:
                    best = overlap - 2 * lanes.edits[lane]
                    edits[row], bases[row] = lanes.edits[lane], overlap - unknown
