import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.evaluation.primers import _find_sites, amplify
from q2_its2vec.core.sequences.batch import BASE_BITS, Sequences
from q2_its2vec.core.sequences.fasta import read_fasta

ITS1F, ITS2 = "CTTGGTCATTTAGAGGAAGTAA", "GCTGCGTTCTTCATCGATGC"
FITS7, ITS4 = "GTGARTCATCGAATCTTTG", "TCCTCCGCTTATTGATATGC"
ITS3 = "GCATCGATGAAGAACGCAGC"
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
        ("ACGTACGTTTGACCAGTCAA", "TTGACAGGACCATTGACGAT", 2, "Neither primer binds"),
        ("TCGTCGGCAGCGTCAGATGTGTATAAGAGACAG" + FITS7, ITS4, 2, "without its adapter"),
        (ITS4, ITS1F, 2, "binds the wrong strand"),
        (ITS2, ITS1F, 2, f"'{ITS2}' binds the wrong strand"),
        (ITS1F, ITS2_SITE, 2, "binds the wrong strand"),
        (FITS7, ITS4, 10, "would bind anywhere"),
    ],
)
def test_unusable_primers(strings, forward, reverse, mismatches, message):
    with pytest.raises(InputError, match=message):
        amplify(Sequences.from_strings(strings), forward, reverse, mismatches)


def test_an_odd_record_does_not_decide_where_a_primer_lies(strings):
    odd = strings[0].replace(FITS7_SITE, FITS7_SITE + ITS4_SITE)
    amplicons = amplify(Sequences.from_strings([odd, *strings]), ITS1F, ITS4, 2)
    assert amplicons.sequences.strings()[1:] == strings and amplicons.amplified[1:].all()


@pytest.mark.parametrize(
    ("primers", "amplified"),
    [((ITS1F, ITS2), [1, 1, 0]), ((FITS7, ITS4), [1, 0, 1]), ((ITS1F, ITS4), [1, 0, 0])],
)
def test_a_reference_trimmed_inside_a_site_is_amplified_in_its_region(strings, primers, amplified):
    parts = [strings[0], strings[0].partition(ITS2_SITE)[0], strings[0].partition(FITS7_SITE)[2]]
    assert amplify(Sequences.from_strings(parts), *primers, 2).amplified.tolist() == amplified


def test_a_primer_inside_a_spacer_amplifies_only_those_that_it_binds(strings):
    specific = strings[0].partition(ITS2_SITE)[0][-80:-60]
    amplicons = amplify(Sequences.from_strings(strings), specific, ITS4, 0)
    assert amplicons.amplified.tolist() == [specific in text for text in strings]
    assert not amplicons.amplified.all()


@pytest.mark.parametrize("primers", [(ITS1F, ITS2), (ITS1F, ITS4), (ITS3, ITS4), (FITS7, ITS4)])
@pytest.mark.parametrize(
    "path", ["cases/unite/reference.fasta.gz", "formats/unite-sintax.fasta.gz"]
)
def test_usual_primers_amplify_most_of_a_real_trimmed_reference(shared, path, primers):
    amplicons = amplify(read_fasta(shared / "data" / path), *primers, mismatches=2)
    assert amplicons.amplified.mean() > 0.9
    low, high = (450, 600) if primers == (ITS1F, ITS4) else (180, 340)
    assert low < np.median(amplicons.sequences.lengths[amplicons.amplified]) < high


def test_a_real_reference_of_bare_its2_is_amplified_by_its2_primers_alone(shared):
    references = read_fasta(shared / "data/cases/cbs-its2/reference.fasta.gz")
    assert amplify(references, FITS7, ITS4, 2).amplified.mean() > 0.99
    assert amplify(references, ITS3, ITS4, 2).amplified.mean() > 0.99
    with pytest.raises(InputError, match="none covers their region"):
        amplify(references, ITS1F, ITS2, 2)
