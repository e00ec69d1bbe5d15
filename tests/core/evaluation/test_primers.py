import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.evaluation.primers import _find_sites, amplify
from q2_its2vec.core.sequences.batch import BASE_BITS, Sequences

ITS1F, ITS2 = "CTTGGTCATTTAGAGGAAGTAA", "GCTGCGTTCTTCATCGATGC"
FITS7, ITS4 = "GTGARTCATCGAATCTTTG", "TCCTCCGCTTATTGATATGC"
FITS7_SITE, ITS2_SITE = "GTGAATCATCGAATCTTTG", "GCATCGATGAAGAACGCAGC"
ITS4_SITE = "GCATATCAATAAGCGGAGGA"
MEANS = {"A": "A", "C": "C", "G": "G", "T": "T", "R": "AG", "N": "ACGT"}


@pytest.fixture(scope="module")
def strings(simulated):
    return [text for text in simulated[0].strings() if FITS7_SITE in text and ITS2_SITE in text][:8]


def bits(text):
    return BASE_BITS[Sequences.from_strings([text]).codes]


@given(st.text("ACGTRN", max_size=40), st.text("ACGTRN", min_size=3, max_size=6), st.integers(0, 2))
def test_the_kernel_finds_the_site_that_plain_python_does(sequence, primer, allowed):
    def mismatches(site):
        pairs = zip(sequence[site:], primer, strict=False)
        return sum(not set(MEANS[base]) <= set(MEANS[wanted]) for base, wanted in pairs)

    sites = [at for at in range(1, len(sequence) - len(primer) + 1) if mismatches(at) <= allowed]
    offsets, starts = np.array([0, len(sequence)]), np.array([1])
    found = _find_sites(bits(sequence), offsets, starts, bits(primer), allowed)
    assert list(found) == [min(sites, key=mismatches, default=-1)]


def test_a_reference_trimmed_of_an_outer_site_is_read_to_its_end(strings):
    flank = "TTGACCTCAAATCAGGTAGGACTACCCGCTGAACTTAA"
    references = Sequences.from_strings([strings[0] + flank + ITS4_SITE + "ACGT", *strings[1:]])
    amplicons = amplify(references, FITS7.lower(), ITS4, mismatches=2)
    tails = [text.partition(FITS7_SITE)[2] for text in strings]
    assert amplicons.sequences.strings() == [tails[0] + flank, *tails[1:]]
    assert amplicons.amplified.all() and amplicons.has_reverse.sum() == 1
    heads = amplify(Sequences.from_strings(strings), ITS1F, ITS2, mismatches=2).sequences
    assert heads.strings() == [text.partition(ITS2_SITE)[0] for text in strings]


def test_a_reference_without_an_inner_site_has_no_amplicon(strings):
    two_off = strings[0].replace(FITS7_SITE, "CA" + FITS7_SITE[2:])
    unread = strings[0].replace(FITS7_SITE, "N" * 40)
    references = Sequences.from_strings([two_off, unread, *strings[1:]])
    assert list(amplify(references, FITS7, ITS4, 2).amplified[:3]) == [True, False, True]
    assert list(amplify(references, FITS7, ITS4, 1).amplified[:3]) == [False, False, True]


@pytest.mark.parametrize(
    ("forward", "reverse", "mismatches", "message"),
    [
        ("ITS1F", ITS2, 2, "IUPAC bases, not 'ITS1F'"),
        (ITS1F, ITS4, 2, "Neither primer binds"),
        (ITS2, ITS1F, 2, f"'{ITS2}' binds the wrong strand"),
        (ITS1F, ITS2_SITE, 2, "binds the wrong strand"),
        (FITS7, ITS4, 10, "would bind anywhere"),
    ],
)
def test_unusable_primers(strings, forward, reverse, mismatches, message):
    with pytest.raises(InputError, match=message):
        amplify(Sequences.from_strings(strings), forward, reverse, mismatches)


@pytest.mark.parametrize("primers", [(ITS1F, ITS2), (FITS7, ITS4)])
def test_usual_primers_amplify_most_of_a_real_trimmed_reference(shared, primers):
    with gzip.open(shared / "data/cases/warcup/reference.fasta.gz", "rt") as fasta:
        references = Sequences.from_strings(fasta.read().splitlines()[1::20])
    amplicons = amplify(references, *primers, mismatches=2)
    assert amplicons.amplified.mean() > 0.9
    assert 200 < np.median(amplicons.sequences.lengths[amplicons.amplified]) < 320
