"""The consensus sequences of simulated reads are their templates, with their counts."""

from collections import Counter

import pytest

from q2_its2vec.core.samples import denoising
from q2_its2vec.core.samples.spool import spooled
from q2_its2vec.core.samples.trimming import extents
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.simulation import simulate_reads
from q2_its2vec.core.step1_spacers.spacers import find_spacers


def its_of(sequences):
    return sequences.cut(*extents(find_spacers(sequences).spans)).strings()


def denoised(path, n_jobs=1):
    """Reads by the ITS of their consensus."""
    counts = Counter()
    with spooled([path]) as spool:
        for groups in denoising.denoise(spool, True, n_jobs):
            for its, size in zip(its_of(groups.consensus.sequences()), groups.sizes, strict=True):
                counts[its] += size
    return counts


def within(found, truth):
    """The counts of the consensus sequences that are exactly part of each template."""
    return [sum(n for its, n in found.items() if its in template) for template in truth]


def changed(bases, *places):
    letters = list(bases)
    for place in places:
        letters[place] = next(b for b in "ACGT" if b not in bases[place - 1 : place + 2])
    return "".join(letters)


@pytest.fixture(scope="module")
def amplicons(simulated):
    sequences, lineages = simulated
    rows = range(0, len(lineages), 3)
    return simulate_reads(sequences.take(rows), lineages[::3], 50, "full", 0)[0].strings()


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(denoising, "_BATCH_READS", 400)


@pytest.mark.parametrize(
    "settings",
    [(0.001,), (0.03,), (0.06,), (0.03, 0.6, 1.0), (0.03, 0.6, 0, 40)],
    ids=["HiFi", "3%", "6%", "systematic errors", "constant qualities"],
)
def test_each_template_is_recovered_with_its_reads(amplicons, sequenced, settings):
    truth = dict(zip(amplicons, (400, 150, 60, 30, 25), strict=False))
    found = denoised(sequenced(truth, *settings))
    assert within(found, truth) == pytest.approx(list(truth.values()), rel=0.05)


@pytest.mark.parametrize("rate, rare", [(0.001, 1), (0.03, 12), (0.03, 300), (0.05, 30)])
def test_siblings_are_neither_absorbed_nor_blended(amplicons, sequenced, rate, rare):
    truth = {amplicons[0]: 300, changed(amplicons[0], 70, 130, 200, 430, 480, 530): rare}
    found = denoised(sequenced(truth, rate))
    assert within(found, truth) == pytest.approx([300, rare], rel=0.05)


def test_fragments_do_not_hide_a_sibling(amplicons, sequenced):
    common, rare = amplicons[0], changed(amplicons[0], 430, 530)
    found = denoised(sequenced({common: 200, common[:380]: 100, rare: 10}, 0.002))
    assert within(found, [common, rare])[1] - within(found, [common[:380]])[0] == 10


def test_the_best_read_does_not_shorten_the_consensus_if_it_is_a_fragment(amplicons, fastq):
    whole, (its,) = amplicons[0], its_of(Sequences.from_strings(amplicons[:1]))
    reads = [(whole, "?" * len(whole))] * 30
    for fragment in (whole[whole.index(its) + 25 :], whole[: whole.index(its) + len(its) - 25]):
        assert denoised(fastq([*reads, fragment])) == {its: 31}


def test_qualities_decide_whether_differences_are_real(amplicons, fastq):
    places = range(60, 220, 20)
    odd = changed(amplicons[0], *places)
    doubtful = "".join("(" if place in places else "I" for place in range(len(odd)))
    for qualities, sizes in (("I" * len(odd), [1, 50]), (doubtful, [51])):
        assert sorted(denoised(fastq([amplicons[0]] * 50 + [(odd, qualities)])).values()) == sizes


def test_chimeras_leave_their_parents_intact(amplicons, sequenced):
    one, other = amplicons[:2]
    site = "GCATCGATGAAGAACGCAGC"
    chimera = one[: one.index(site)] + other[other.index(site) :]
    truth = {one: 100, other: 100, chimera: 30}
    assert within(denoised(sequenced(truth, 0.03)), truth) == pytest.approx([100, 100, 30], abs=3)


def test_barcodes_and_long_flanks_do_not_divide_a_group(amplicons, sequenced, random_bases, rng):
    reads = [
        random_bases(rng.integers(80)) + amplicons[0] + random_bases(rng.integers(3000))
        for _ in range(40)
    ]
    found = denoised(sequenced(dict.fromkeys(reads, 1), 0.02))
    assert within(found, amplicons[:1]) == [40]


@pytest.mark.usefixtures("small_batches")
def test_rounds_count_each_read_once_and_reach_the_rare(amplicons, sequenced):
    truth = dict(zip(amplicons, (2000, 900, 300, 100, 30, 20), strict=False))
    found = denoised(sequenced(truth, 0.02))
    assert found.total() == sum(truth.values())
    assert within(found, truth) == pytest.approx(list(truth.values()), rel=0.05)


@pytest.mark.usefixtures("small_batches")
def test_order_and_threads_change_nothing(amplicons, sequenced, fastq, rng):
    path = sequenced({amplicon: 1 + 400 // n**2 for n, amplicon in enumerate(amplicons, 1)}, 0.05)
    lines = path.read_text().splitlines()
    records = list(zip(lines[1::4], lines[3::4], strict=True))
    shuffled = fastq(records[row] for row in rng.permutation(len(records)))
    assert denoised(path) == denoised(shuffled, n_jobs=3)


@pytest.mark.usefixtures("small_batches")
def test_passes_that_claim_nothing_are_given_up(amplicons, sequenced, monkeypatch):
    passes = []

    def claim_nothing(spool, rows, *_):
        passes.append(len(rows))
        return rows * 0 - 1

    monkeypatch.setattr(denoising, "_claim", claim_nothing)
    assert denoised(sequenced({amplicons[0]: 2000}, 0.001)).total() == 2000
    assert passes == [1600]
