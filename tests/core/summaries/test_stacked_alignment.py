from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.summaries.stacked_alignment import align_piece, stack

DNA = st.text("ACGT", min_size=1, max_size=30)


def fewest_edits_within(piece, target):
    row = [0] * (len(target) + 1)
    for done, base in enumerate(piece, 1):
        above, row = row, [done]
        for place, other in enumerate(target):
            row.append(min(above[place] + (base != other), above[place + 1] + 1, row[-1] + 1))
    return min(row)


@given(DNA, st.lists(DNA, min_size=1, max_size=4))
def test_each_line_spells_its_reference_with_the_fewest_differences(read, references):
    first, (own, *lines) = stack(read, [[align_piece(read, 0, other)] for other in references])
    assert (first, own.replace("-", "").strip()) == (0, read)
    for line, reference in zip(lines, references, strict=True):
        pairs = [
            (base, base if mark == "." else mark) for base, mark in zip(own, line, strict=True)
        ]
        assert "".join(theirs for _, theirs in pairs).replace("-", "") in reference
        assert sum(a != b for a, b in pairs) == fewest_edits_within(read, reference)


def test_overhangs_are_blank_and_ambiguity_is_no_difference():
    read = "TTTTACGGATCCAGTCA"
    truncated = align_piece(read[2:], 2, "ACGGRTCNAGTCA", overhang=2)
    longer = align_piece(read[2:], 2, "GGTTACGGATTTCCAGACAGG")
    assert stack(read, [[truncated], [longer], []]) == (
        2,
        ["TTACGGAT--CCAGTCA", "  ....r.--.n.....", "........TT....A..", " " * 17],
    )
