"""Stretches of rRNA anywhere in a read, by chains of k-mers that it shares with known genes.

Motifs mark only the genes' ends. These chains show a read that lies inside a gene, a gene whose end
is too divergent for its motif, and the second 5.8S of a concatemer.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import in_place, inlined
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.vectors.kmers import encode_kmers

GENES = ("18S", "5.8S", "28S", "16S")
SSU, R58, LSU, BACTERIAL = range(len(GENES))
# A chain's gene; the bases from its first seed to its last; where the whole gene would lie; the
# bases in its seeds; and where its last seed would have the gene start.
CHAIN = np.dtype(
    [(name, np.int32) for name in ("gene", "first", "last", "start", "end", "seeded", "diagonal")]
)

_K = 12
# Chance gives a chain of this many seeded bases to about one read in a million.
_LEAST_SEEDED = 30
# The most variable regions of 18S and 28S have no seed for some hundred bases.
_LONGEST_GAP = 700
# Insertions shift the next seed by a few bases, and by up to a third of a variable region.
_DRIFT, _GAP_OF_A_DRIFT = 5, 3
# A chain longer than 5.8S is sure, and goes on by seeds that do not overlap.
_LONG_CHAIN = 200
_SLOT_BITS = 18
_PLACE_BITS = 16
_SCRAMBLE = 0x9E3779


class Seeds(NamedTuple):
    """A hash table of the genes' k-mers, with the gene of each and its bases before and after."""

    slots: np.ndarray
    genes: np.ndarray
    before: np.ndarray
    after: np.ndarray


@cache
def known_genes() -> Sequences:
    """Yeast's 18S and 28S, a bacterial 16S and the commonest fungal 5.8S, named as in `GENES`."""
    return read_fasta(Path(__file__).with_name("genes.fasta"))


@cache
def gene_seeds() -> Seeds:
    """The seeds of the known genes."""
    genes = known_genes()
    kmers, offsets = encode_kmers(genes, _K)
    owners = np.repeat(np.arange(len(genes)), np.diff(offsets))
    places, hashes = np.arange(len(kmers)), kmers.astype(np.int64) * _SCRAMBLE % 4**_K
    used, first = np.unique(hashes % (1 << _SLOT_BITS), return_index=True)
    slots = np.full(1 << _SLOT_BITS, -1, np.int32)
    slots[used] = (hashes[first] >> _SLOT_BITS << _PLACE_BITS) + first
    numbers = np.array(list(map(GENES.index, genes.ids)))
    return Seeds(slots, numbers[owners], places - offsets[owners], offsets[owners + 1] - 1 - places)


@in_place
def find_genes(read: np.ndarray, seeds: Seeds, chains: np.ndarray) -> int:
    """Write the chains of a forward read, each gene's in order, and return how many they are."""
    growing = chains[-len(GENES) :]
    for chain in growing:
        chain.seeded = 0
    count = recent = run = resume = 0
    for end, code in enumerate(read, 1):
        run, recent = run + 1 if code < 4 else 0, recent << 2 | code & 3
        if end < resume:
            continue
        scrambled = recent * _SCRAMBLE & (4**_K - 1)
        entry = seeds.slots[scrambled & ((1 << _SLOT_BITS) - 1)]
        if entry >> _PLACE_BITS != scrambled >> _SLOT_BITS or run < _K:
            continue
        seed = entry & ((1 << _PLACE_BITS) - 1)
        gene, diagonal = seeds.genes[seed], end - _K - seeds.before[seed]
        chain = growing[gene]
        gap = end - chain.last
        if (
            not chain.seeded
            or gap > _LONGEST_GAP
            or abs(diagonal - chain.diagonal) > _DRIFT + gap // _GAP_OF_A_DRIFT
        ):
            count = _keep(growing, gene, chains, count)
            chain.gene, chain.first, chain.start, chain.seeded, gap = (
                gene,
                end - _K,
                diagonal,
                0,
                _K,
            )
        chain.seeded += min(gap, _K)
        resume = end + _K * (chain.seeded > _LONG_CHAIN)
        chain.last, chain.end, chain.diagonal = end, end + seeds.after[seed], diagonal
    for gene in range(len(GENES)):
        count = _keep(growing, gene, chains, count)
    return count


def room_for_chains(length: int) -> np.ndarray:
    """As many chains as a read of this length can have, and one for each gene to grow in."""
    return np.zeros(len(GENES) * (2 + length // _K), CHAIN)


@inlined
def _keep(growing: np.ndarray, gene: int, chains: np.ndarray, count: int) -> int:
    if growing[gene].seeded < _LEAST_SEEDED:
        return count
    chains[count] = growing[gene]
    return count + 1
