"""The part of each reference that a pair of primers would amplify."""

from functools import partial
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.sequences.batch import ALPHABET, BASE_BITS, Sequences
from q2_its2vec.core.step1_spacers.spacers import SHORTEST_SPACER, find_spacers

_SHORTEST_PRIMER = 10
_PRIMER_END = 17
_WITH_ADAPTER = 25
_NOT_FOUND = -1
# Saccharomyces cerevisiae: the end of 18S from ITS9MUN's site on, 5.8S, and the start of 28S.
_GENES = {
    "18S": (
        "TGTACACACCGCCCGTCGCTAGTACCGATTGAATGGCTTAGTGAGGCCTCAGGATCTGCTTAGAGAAGGGGGCAACTCCATCTCAGAGCG"
        "GAGAATTTGGACAAACTTGGTCATTTAGAGGAACTAAAAGTCGTAACAAGGTTTCCGTAGGTGAACCTGCGGAAGGATCATTA"
    ),
    "5.8S": (
        "AAACTTTCAACAACGGATCTCTTGGTTCTCGCATCGATGAAGAACGCAGCGAAATGCGATACGTAATGTGAATTGCAGAATTCCGTGAAT"
        "CATCGAATCTTTGAACGCACATTGCGCCCCTTGGTATTCCAGGGGGCATGCCTGTTTGAGCGTCATTT"
    ),
    "28S": (
        "GTTTGACCTCAAATCAGGTAGGAGTACCCGCTGAACTTAAGCATATCAATAAGCGGAGGAAAAGAAACCAACCGGGATTGCCTTAGTAAC"
        "GGCGAGTGAAGCGGCAAAAGCTCAAATTTGAAATCTGG"
    ),
}


class Amplicons(NamedTuple):
    """Each sequence's amplicon without primers, whether it has one, and where each primer binds."""

    sequences: Sequences
    amplified: np.ndarray
    has_forward: np.ndarray
    has_reverse: np.ndarray


class _Site(NamedTuple):
    """Where a primer lies in the rRNA genes of yeast."""

    gene: str
    start: int
    end: int


def amplify(sequences: Sequences, forward: str, reverse: str, mismatches: int) -> Amplicons:
    """Cut forward sequences at two primers, both written 5' to 3'.

    ITS references are mostly trimmed of 18S and 28S, and some of 5.8S too. One that ends before a
    site is read to its end, if it has the spacer beside that site. One that spans a site without
    matching it has no amplicon.
    """
    primers = Sequences.concatenate(_encode(primer) for primer in (forward, reverse))
    if 2 * mismatches >= primers.lengths.min():
        raise InputError(f"With {mismatches} mismatches, these primers would bind anywhere.")
    first, second = (BASE_BITS[list(row)] for row in primers.flipped([False, True]).rows())
    search = partial(_find_sites, BASE_BITS[sequences.codes], sequences.offsets, allowed=mismatches)
    origins = np.zeros(len(sequences), np.int64)
    sites = search(origins, first)
    has_forward = sites != _NOT_FOUND
    starts = np.where(has_forward, sites + len(first), 0)
    sites = search(starts, second)
    has_reverse = sites != _NOT_FOUND
    ends = np.where(has_reverse, sites, sequences.lengths)
    left, right = _site_in_genes(first), _site_in_genes(second)
    for primer, site, found, turned in zip(
        (forward, reverse),
        (left, right),
        (has_forward, has_reverse),
        primers.flipped([True, False]).rows(),
        strict=True,
    ):
        if site is None:
            bits = BASE_BITS[list(turned)]
            wrongly = np.sum(search(origins, bits) != _NOT_FOUND)
            _check_unknown(primer, bool(_site_in_genes(bits)) or wrongly > found.sum() + 1)
    spans, has_its1, has_its2 = _spacers(sequences)
    if not (has_forward.any() or has_reverse.any() or (spans.any() and (left or right))):
        raise InputError(
            "Neither primer binds any reference. Give them without adapters. If the references "
            "are already trimmed to the amplicon, leave the primers out."
        )
    # The few references that have an outer site are odd ones, so they only place unknown primers.
    begins_after = np.zeros(len(sequences), bool)
    if left.gene == "18S" if left else _mostly((starts <= spans[:, 0, 0])[has_forward]):
        begins_after = has_its1
    elif left and left.gene == "5.8S":
        begins_after = ~has_its1 & has_its2 & (spans[:, 1, 0] < len(_GENES["5.8S"]) - left.start)
    ends_before = np.zeros(len(sequences), bool)
    beyond = (ends >= spans[:, 1, 1]) & (spans[:, 1, 1] > 0)
    if right.gene == "28S" if right else _mostly(beyond[has_reverse]):
        ends_before = has_its2
    elif right and right.gene == "5.8S":
        ends_before = has_its1 & ~has_its2 & (sequences.lengths - spans[:, 0, 1] < right.end)
    amplified = (has_forward | begins_after) & (has_reverse | ends_before)
    amplified &= ends - starts >= SHORTEST_SPACER
    if not amplified.any():
        raise InputError(
            "The primers amplify no reference: none covers their region, or they leave too little "
            "between them."
        )
    return Amplicons(sequences.cut(starts, ends), amplified, has_forward, has_reverse)


def _spacers(sequences: Sequences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sequence's spans, empty without a motif, and whether it has ITS1 and has ITS2."""
    spacers = find_spacers(sequences, strand=1)
    located = spacers.strands != 0
    spans = spacers.spans * located[:, None, None]
    present = spans[:, :, 1] > spans[:, :, 0]
    # Bare spacers have no motif; they are taken to hold what most of the others hold.
    present[~located] = 2 * present.sum(axis=0) >= located.sum()
    return spans, present[:, 0], present[:, 1]


def _site_in_genes(primer: np.ndarray) -> _Site | None:
    genes = Sequences.from_strings(_GENES.values())
    # As many mismatches as primers for other groups have, and too few for a match by chance.
    allowed = (len(primer) - 8) // 3
    origins = np.zeros(len(genes), np.int64)
    sites = _find_sites(BASE_BITS[genes.codes], genes.offsets, origins, primer, allowed)
    found = (_Site(gene, at, at + len(primer)) for gene, at in zip(_GENES, sites, strict=True))
    return next((site for site in found if site.start != _NOT_FOUND), None)


def _check_unknown(primer: str, binds_turned: bool) -> None:
    """Refuse a primer that is not known to the genes because it was written wrongly."""
    if binds_turned:
        raise InputError(
            f"The primer {listed([primer])} binds the wrong strand. Write both primers from "
            "5' to 3', and check that forward and reverse are not swapped."
        )
    bases = _encode(primer)
    ends = bases.take([0, 0]).cut(len(bases.codes) - _PRIMER_END, len(bases.codes))
    if len(bases.codes) >= _WITH_ADAPTER and any(
        _site_in_genes(BASE_BITS[list(row)]) for row in ends.flipped([False, True]).rows()
    ):
        raise InputError(f"Only the end of {listed([primer])} binds. Give it without its adapter.")


def _encode(primer: str) -> Sequences:
    # Inosine pairs with any base.
    letters = "".join(primer.split()).upper().replace("I", "N")
    if len(letters) < _SHORTEST_PRIMER or not set(letters) <= set(ALPHABET):
        raise InputError(
            f"A primer is a sequence of at least {_SHORTEST_PRIMER} IUPAC bases, "
            f"not {listed([primer])}."
        )
    return Sequences.from_strings([letters])


def _mostly(flags: np.ndarray) -> bool:
    """True of no flags too: a primer that binds nowhere lies beyond the references' ends."""
    return bool(2 * flags.sum() >= len(flags))


@kernel
def _find_sites(
    bases: np.ndarray, offsets: np.ndarray, starts: np.ndarray, primer: np.ndarray, allowed: int
) -> np.ndarray:
    """The first site with the fewest mismatches, from each start on."""
    sites = np.full(len(starts), _NOT_FOUND)
    for row in range(len(starts)):
        sequence = bases[offsets[row] : offsets[row + 1]]
        fewest = allowed + 1
        for site in range(starts[row], len(sequence) - len(primer) + 1):
            mismatches = 0
            for position in range(len(primer)):
                # An ambiguous base must fit whichever it is, or a run of N would bind any primer.
                mismatches += sequence[site + position] & ~primer[position] != 0
                if mismatches == fewest:
                    break
            if mismatches < fewest:
                fewest, sites[row] = mismatches, site
    return sites
