import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.sequences.batch import ALPHABET, Sequences
from q2_its2vec.core.sequences.mutation import mutate
from q2_its2vec.core.step1_spacers.genes import known_genes
from q2_its2vec.core.step1_spacers.spacers import find_spacers

# Yeast's genes, which differ here and there from the consensus that is searched for.
SMALL = "CTTGGTCATTTAGAGGAACTAAAAGTCGTAACAAGGTTTCCGTAGGTGAACCTGCGGAAGGATCATTA"
GENE = (
    "AACTTTCAACAACGGATCTCTTGGTTCTCGCATCGATGAAGAACGCAGCGAAATGCGATACGTAATGTGAATTGCAGAATTCCGTGAATCAT"
    "CGAATCTTTGAACGCACATTGCGCCCCTTGGTATTCCAGGGGGCATGCCTGTTTGAGCGTCATT"
)
LARGE = "TTGACCTCAAATCAGGTAGGAGTACCCGCTGAACTTAAGCATATCAATAAGCGGAGGAAAAGAAACCAACCGGGATTGCC"


def random_bases(length, seed):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


JOINT = "N" * 10
ITS1, ITS2 = random_bases(180, 1), random_bases(210, 2)


def spacers_of(read, flip=False, strand=0):
    strands, spans, _ = find_spacers(Sequences.from_strings([read]).flipped(flip), strand)
    return strands[0], [read[start:end] for start, end in spans[0]]


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (SMALL + ITS1 + GENE + ITS2 + LARGE, [ITS1, ITS2]),
        (ITS1 + GENE + ITS2, [ITS1, ITS2]),
        (SMALL[-10:] + ITS1 + GENE + ITS2 + LARGE[:10], [ITS1, ITS2]),
        (SMALL + ITS1 + GENE[:30], [ITS1, ""]),
        (SMALL + ITS1[:80], [ITS1[:80], ""]),
        (GENE[30:] + ITS2 + LARGE, ["", ITS2]),
        (GENE[-25:] + ITS2, ["", ITS2]),
        (ITS2 + LARGE, ["", ITS2]),
        (GENE, ["", ""]),
        (random_bases(1700, 3) + SMALL + ITS1 + GENE + ITS2 + LARGE + ITS1[::-1], [ITS1, ITS2]),
        (ITS1 + SMALL, ["", ""]),
        (LARGE + ITS2, ["", ""]),
        (GENE[40:120], ["", ""]),
        ("N" * 30 + GENE[-25:] + ITS2 + "N" * 30, ["", ITS2]),
        (SMALL + ITS1[:90] + JOINT + ITS2[-90:] + LARGE, [ITS1[:90], ITS2[-90:]]),
        (ITS1 + GENE[:70] + JOINT + ITS2[40:], [ITS1, ITS2[40:]]),
        (ITS1 + GENE[:120] + JOINT + GENE[40:] + ITS2, [ITS1, ITS2]),
        (ITS1 + GENE[:35] + JOINT + GENE[-55:] + ITS2, [ITS1, ITS2]),
        (ITS1 + GENE[:60] + JOINT + GENE[-35:] + ITS2, [ITS1, ITS2]),
        (JOINT.join([GENE[-60:] + ITS2 + LARGE[:40]] * 2), ["", ITS2]),
    ],
    ids=range(20),
)
def test_every_usual_amplicon_is_cut_at_its_genes(read, expected, flip):
    assert spacers_of(read, flip) == (-1 if flip else 1, expected)


@pytest.mark.parametrize("read", ["", "A", "N" * 300, ITS1], ids=range(4))
def test_a_read_with_no_rrna_stays_whole(read):
    assert spacers_of(read) == (0, [read, ""])


@pytest.mark.parametrize("gene", ["18S", "28S", "16S"])
def test_a_diverged_piece_from_anywhere_in_a_gene_has_no_spacer(gene):
    genes, rng = known_genes(), np.random.default_rng(0)
    whole = genes.take([genes.ids.index(gene)] * 200)
    starts = rng.integers(whole.lengths[0] - 200, size=200)
    pieces = mutate(whole.cut(starts, starts + 200), 0.08, rng).flipped(starts % 2)
    assert np.mean(find_spacers(pieces).spans.any(axis=(1, 2))) <= 0.01


def test_a_concatemer_is_located_by_its_first_copy():
    copy = ITS1 + GENE + ITS2
    _, spans, (second,) = find_spacers(Sequences.from_strings([copy * 2]))
    assert spans[0].tolist() == [[0, len(ITS1)], [len(ITS1 + GENE), second]]
    assert abs(second - len(copy)) < 30


def test_only_the_given_strand_is_searched():
    read = SMALL + ITS1 + GENE
    assert spacers_of(read, flip=True, strand=-1) == (-1, [ITS1, ""])
    assert spacers_of(read, flip=True, strand=1)[0] == spacers_of(read, strand=-1)[0] == 0


def test_motifs_survive_a_tenth_of_their_bases_changing_and_are_rare_by_chance():
    reads = Sequences.from_strings([ITS1 + GENE + ITS2] * 300)
    strands, spans, _ = find_spacers(mutate(reads, 0.1, np.random.default_rng(0)))
    assert np.mean(strands == 1) > 0.99
    assert np.mean(np.abs(np.diff(spans)[:, :, 0] - [len(ITS1), len(ITS2)]) < 12) > 0.95
    junk = Sequences.from_strings(random_bases(300, seed) for seed in range(1000))
    assert np.count_nonzero(find_spacers(junk).strands) <= 2


PIECES = st.one_of(
    st.text(ALPHABET, max_size=30),
    st.tuples(st.sampled_from([SMALL, GENE, LARGE, ITS1]), st.slices(160)).map(
        lambda pair: pair[0][pair[1].start : pair[1].stop]
    ),
    st.sampled_from([SMALL, GENE, LARGE, ITS1]),
)


@given(st.lists(st.lists(PIECES, max_size=6).map("".join), max_size=10))
def test_spans_of_any_jumble_lie_in_order_within_it_and_ignore_its_strand(strings):
    reads = Sequences.from_strings(strings)
    (strands, spans, _), other = find_spacers(reads), find_spacers(reads.flipped(True))
    assert np.array_equal(strands, -other.strands)
    assert np.array_equal(spans, other.spans)
    for length, pair in zip(reads.lengths, spans.tolist(), strict=True):
        bounds = [0, *(bound for span in pair if span != [0, 0] for bound in span), length]
        assert bounds == sorted(bounds)
