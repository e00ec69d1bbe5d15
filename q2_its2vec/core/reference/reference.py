"""A reference as every method sees it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import MAX_SEQUENCE_LENGTH
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.reference.orienting import turn_forward
from q2_its2vec.core.sequences.batch import ALPHABET, Sequences
from q2_its2vec.core.step1_spacers.spacers import Spacers, find_spacers, has_both_spacers
from q2_its2vec.core.step1_spacers.strands import KmerCounts
from q2_its2vec.core.storage import Parts, Stored, require
from q2_its2vec.core.taxonomy.tree import Taxonomy, genus_rank

# With fewer whole sequences than this share, a reference is taken to be of one spacer.
_LEAST_SHARE_WHOLE = 0.1
# With more of rRNA alone than this share, and than whole ones, it is of another marker.
_LEAST_SHARE_RRNA = 0.2
_SAMPLE = 500
# Some references begin at phylum.
_FUNGI = ("Fungi", "Ascomycota", "Basidiomycota")


@dataclass(frozen=True, eq=False)
class Reference:
    """Forward sequences, each with its deepest named taxon, sorted by that node and then by bases.

    So the members of a taxon are consecutive, and the order of the input decides nothing.
    """

    sequences: Sequences
    nodes: np.ndarray
    taxonomy: Taxonomy

    @classmethod
    def build(cls, sequences: Sequences, lineages: Sequence[str]) -> Reference:
        """Orient and sort sequences that have one lineage each."""
        if not len(sequences):
            raise InputError("The reference is empty.")
        taxonomy, nodes = Taxonomy.build(lineages)
        if len(taxonomy) == 1:
            raise InputError("The reference names no taxon: its lineages hold only placeholders.")
        # Sorted before turning too, since sequences without motifs are turned one by one.
        sequences, nodes = _in_order(sequences, nodes)
        turned = turn_forward(sequences)
        if turned is not sequences:
            sequences, nodes = _in_order(turned, nodes)
        nodes.flags.writeable = False
        return cls(sequences, nodes, taxonomy)

    @cached_property
    def spacers(self) -> Spacers:
        """Where each sequence's spacers lie."""
        return find_spacers(self.sequences, 1) if self.is_its else Spacers.whole(self.sequences)

    @cached_property
    def is_its(self) -> bool:
        """False for a reference of 16S, 18S or 28S, whose rRNA is what there is to compare."""
        rows = range(0, len(self.nodes), 1 + len(self.nodes) // _SAMPLE)
        spans = find_spacers(self.sequences.take(rows), 1).spans
        only_rrna = ~spans.any(axis=(1, 2))
        return bool(only_rrna.mean() <= max(has_both_spacers(spans).mean(), _LEAST_SHARE_RRNA))

    @cached_property
    def has_one_spacer(self) -> bool:
        """Whether the sequences are trimmed to ITS1 or ITS2, or are of another marker."""
        return bool(has_both_spacers(self.spacers.spans).mean() < _LEAST_SHARE_WHOLE)

    @cached_property
    def is_fungus(self) -> np.ndarray:
        """For each sequence, whether its lineage says that it is a fungus."""
        taxonomy = self.taxonomy
        higher = np.flatnonzero(taxonomy.ranks < genus_rank(taxonomy.rank_names))
        fungi = [node for node in higher if taxonomy.name(node).capitalize() in _FUNGI]
        within: np.ndarray = np.isin(taxonomy.ancestors, fungi).any(axis=1)[self.nodes]
        return within

    @cached_property
    def kmer_counts(self) -> KmerCounts:
        """What orients a read without a motif."""
        return KmerCounts.of(self.sequences)

    @cached_property
    def membership(self) -> Membership:
        """The rows that each taxon holds."""
        return Membership.of(self.taxonomy, self.nodes)

    def parts(self) -> Parts:
        """What is stored."""
        return {
            "ids": self.sequences.ids,
            "codes": self.sequences.codes,
            "offsets": self.sequences.offsets,
            "nodes": self.nodes,
            "taxonomy": self.taxonomy.to_json(),
        }

    @classmethod
    def from_stored(cls, stored: Stored) -> Reference:
        """Open a stored reference, checking all that kernels rely on."""
        taxonomy = Taxonomy.from_json(stored.value("taxonomy"))
        ids = stored.value("ids")
        require(isinstance(ids, list) and set(map(type, ids)) == {str}, "the reference's IDs")
        codes = stored.array("codes", np.uint8, (None,))
        offsets = stored.array("offsets", np.int64, (len(ids) + 1,))
        nodes = stored.array("nodes", np.int32, (len(ids),))
        sequences = Sequences(ids, codes, offsets)
        require(
            offsets[0] == offsets.min() == 0
            and offsets[-1] == offsets.max() == len(codes)
            and 0 <= sequences.lengths.min() <= sequences.lengths.max() <= MAX_SEQUENCE_LENGTH
            and codes.max(initial=0) < len(ALPHABET),
            "the reference's sequences",
        )
        in_tree = 0 <= nodes.min() <= nodes.max() < len(taxonomy)
        require(in_tree and bool(np.all(np.diff(nodes) >= 0)), "the reference's taxa")
        return cls(sequences, nodes, taxonomy)


def _in_order(sequences: Sequences, nodes: np.ndarray) -> tuple[Sequences, np.ndarray]:
    keys = list(zip(nodes.tolist(), sequences.rows(), sequences.ids, strict=True))
    order = sorted(range(len(keys)), key=keys.__getitem__)
    del keys
    return sequences.take(order), nodes[order]
