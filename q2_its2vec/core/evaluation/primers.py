"""The part of each reference that a pair of primers would amplify."""

from functools import partial
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.compiled import kernel
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.sequences.batch import ALPHABET, BASE_BITS, Sequences
from q2_its2vec.core.step1_spacers.motifs import SHORTEST_SPACER, find_spacers

_SHORTEST_PRIMER = 10
_NOT_FOUND = -1


class Amplicons(NamedTuple):
    """Each sequence's amplicon without primers, whether it has one, and where each primer binds."""

    sequences: Sequences
    amplified: np.ndarray
    has_forward: np.ndarray
    has_reverse: np.ndarray


def amplify(sequences: Sequences, forward: str, reverse: str, mismatches: int) -> Amplicons:
    """Cut forward sequences at two primers, both written 5' to 3'.

    ITS references are mostly trimmed of 18S and 28S. So a sequence that lacks the site of a primer
    from there is read to its end, while one that lacks a site between the spacers has no amplicon.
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
    for primer, found, turned in zip(
        (forward, reverse),
        (has_forward, has_reverse),
        primers.flipped([True, False]).rows(),
        strict=True,
    ):
        if np.sum(search(origins, BASE_BITS[list(turned)]) != _NOT_FOUND) > found.sum() + 1:
            raise InputError(
                f"The primer {listed([primer])} binds the wrong strand. Write both primers from "
                "5' to 3', and check that forward and reverse are not swapped."
            )
    if not has_forward.any() and not has_reverse.any():
        raise InputError(
            "Neither primer binds any reference. Give them without adapters. If the references "
            "are already trimmed to the amplicon, leave the primers out."
        )
    spans = find_spacers(sequences, strand=1).spans
    in_18s = _mostly((starts <= spans[:, 0, 0])[has_forward])
    in_28s = _mostly(((ends >= spans[:, 1, 1]) & (spans[:, 1, 1] > 0))[has_reverse])
    amplified = (has_forward | in_18s) & (has_reverse | in_28s) & (ends - starts >= SHORTEST_SPACER)
    if not amplified.any():
        raise InputError("The primers amplify no reference: they leave too little between them.")
    return Amplicons(sequences.cut(starts, ends), amplified, has_forward, has_reverse)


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
