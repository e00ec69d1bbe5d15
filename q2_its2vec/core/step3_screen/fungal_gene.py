"""How fungal a read's 5.8S is. It differs little among fungi, and more between kingdoms."""

from functools import cache

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.step1_spacers.genes import GENES, R58, known_genes
from q2_its2vec.core.step2_search.edit_distance import bit_planes, overlap_distances
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step2_search.index import HITS_PER_READ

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
    return _scores(hits, reads, *_variants())


@cache
def _variants() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    genes = known_genes()
    variants = genes.take([row for row, name in enumerate(genes.ids) if name == GENES[R58]])
    ends, lengths = (
        np.resize(variants.offsets[1:], HITS_PER_READ),
        np.resize(variants.lengths, HITS_PER_READ),
    )
    return bit_planes(variants.codes), ends, lengths


@kernel
def _scores(
    hits: Hits, reads: np.ndarray, planes: np.ndarray, ends: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    scores, counts = np.zeros(len(reads)), np.empty((3, HITS_PER_READ), np.int32)
    edits, overlaps, tails = counts[0], counts[1], counts[2]
    for number, read in enumerate(reads):
        codes, spans = hits.codes[hits.offsets[read] : hits.offsets[read + 1]], hits.spans[read]
        start = spans[0, 1] if spans[0, 1] else max(spans[1, 0] - lengths[0], 0)
        gene = codes[start : spans[1, 0] if spans[1, 1] else start + lengths[0]]
        known = np.sum(gene < 4)
        if known > _PRIMER:
            overlap_distances(gene, planes, ends, lengths, edits, overlaps, tails)
            best = np.argmax(overlaps - 2 * edits)
            bases = overlaps[best] - (len(gene) - known)
            if bases > _PRIMER:
                scores[number] = (
                    min(bases - _PRIMER / 2, _VARIABLE) / _BASES_OF_AN_EDIT - edits[best]
                )
                if spans[1, 1] and bases >= _BASES_TO_HAIRPIN:
                    scores[number] += _HAIRPIN_EDITS
    return scores
