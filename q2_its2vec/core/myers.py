"""One step of bit-parallel edit distance, which the motifs and the search share."""

from q2_its2vec.core.compiled import inlined
from q2_its2vec.core.lanes import Lanes


@inlined
def myers_step(
    matches: Lanes, plus: Lanes, minus: Lanes, plus_in: Lanes, minus_in: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Advance a word of rows of an edit-distance table by a column (Myers 1999).

    `plus` and `minus` mark the rows that are one above or below the row before. The other two
    values say the same of this column against the last: coming in, of the row above the word, and
    going out, of each row.
    """
    vertical = matches | minus
    matches = matches | minus_in
    horizontal = (((matches & plus) + plus) ^ plus) | matches
    rises = minus | ((horizontal | plus) ^ -1)
    falls = plus & horizontal
    shifted = (rises << 1) | plus_in
    plus = (falls << 1) | minus_in | ((vertical | shifted) ^ -1)
    return plus, shifted & vertical, rises, falls
