"""References aligned under one read, with a dot where they agree, for people to look at."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import edlib

from q2_its2vec.core.sequences.batch import ALPHABET, BASE_BITS

SAME, GAP, UNSEEN = ".", "-", " "
_OPERATION = re.compile(r"(\d+)(.)")
_BITS = dict(zip(ALPHABET + UNSEEN, [*BASE_BITS.tolist(), 15], strict=True))


class Aligned(NamedTuple):
    """A reference along a piece of a read, which begins at `start`.

    `marks` has a letter for each of the piece's bases: `SAME`, `GAP`, `UNSEEN`, the reference's
    other base, or in lower case a base that fits only by an ambiguity code. `insertions` has the
    reference's further bases, by the place in the read that they come before.
    """

    start: int
    marks: str
    insertions: dict[int, str]
    edits: int


def align_piece(piece: str, start: int, target: str, overhang: int = 0) -> Aligned:
    """Align all of a piece within a target, past whose ends it may hang by so many bases."""
    target = UNSEEN * overhang + target + UNSEEN * overhang
    equal = _equal_letters(frozenset(piece + target))
    found = edlib.align(piece, target, "HW", "path", additionalEqualities=equal)
    own, theirs = 0, found["locations"][0][0]
    marks, insertions = [], {}
    for digits, operation in _OPERATION.findall(found["cigar"]):
        count = int(digits)
        bases = target[theirs : theirs + count]
        if operation == "D":
            insertions[start + own] = bases
        elif operation == "I":
            marks.append(GAP * count)
        elif operation == "X":
            marks.append(bases)
        elif piece.startswith(bases, own):
            marks.append(SAME * count)
        else:
            pairs = zip(piece[own : own + count], bases, strict=True)
            marks += [SAME if base == other else other.lower() for base, other in pairs]
        own += count * (operation != "D")
        theirs += count * (operation != "I")
    return Aligned(start, "".join(marks), insertions, found["editDistance"])


@cache
def _equal_letters(letters: frozenset[str]) -> list[tuple[str, str]]:
    return [(one, other) for one, other in combinations(letters, 2) if _BITS[one] & _BITS[other]]


def stack(read: str, references: Sequence[Iterable[Aligned]]) -> tuple[int, list[str]]:
    """Lines of equal length for the read and then each reference, and the first base in them.

    The lines span what any reference was aligned with, and have gaps for each one's insertions.
    """
    pieces = [piece for reference in references for piece in reference]
    first = min((piece.start for piece in pieces), default=0)
    last = max((piece.start + len(piece.marks) for piece in pieces), default=0)
    widths: dict[int, int] = {}
    for piece in pieces:
        for place, bases in piece.insertions.items():
            widths[place] = max(widths.get(place, 0), len(bases))

    lines = []
    for reference in [[Aligned(first, read[first:last], {}, 0)], *references]:
        cells = [UNSEEN] * (last - first + 1)
        insertions: dict[int, str] = {}
        for piece in reference:
            cells[piece.start - first : piece.start - first + len(piece.marks)] = piece.marks
            insertions |= piece.insertions
        for place, width in widths.items():
            cell = cells[place - first]
            filler = UNSEEN if cell == UNSEEN else GAP
            cells[place - first] = insertions.get(place, "").ljust(width, filler) + cell
        lines.append("".join(cells)[:-1])
    return first, lines
