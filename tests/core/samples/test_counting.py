"""From a sample's files to counts of taxa, and from those to tables."""

from collections import Counter

import edlib
import numpy as np
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.samples.denoising import denoise
from q2_its2vec.core.samples.sample import FATES, count_taxa
from q2_its2vec.core.samples.spool import spooled
from q2_its2vec.core.samples.tables import classify_samples
from q2_its2vec.core.samples.trimming import extents
from q2_its2vec.core.samples.witnesses import Witnesses
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads


@pytest.fixture(scope="module")
def classifier(small_reference):
    return Classifier.fit(*small_reference, FitSettings.resolve())


@pytest.fixture(scope="module")
def strains(small_reference):
    """An amplicon of each species, by lineage."""
    reads, lineages = simulate_reads(*small_reference, 60, "full", 0)
    return dict(zip(lineages, reads.strings(), strict=True))


def test_noisy_reads_are_counted_at_their_species(classifier, strains, sequenced):
    truth = Counter(dict(zip(strains, (300, 100, 50, 20, 12), strict=False)))
    path = sequenced({strains[lineage]: n for lineage, n in truth.items()}, 0.05)
    taxa, _ = count_taxa([path], classifier, 0.7)
    assert (taxa & truth).total() >= 0.98 * truth.total()
    assert {lineage for lineage in taxa if "s__" in lineage} == set(truth)


@pytest.mark.parametrize("cycles, merged", [(350, 40), (220, 0)])
def test_pairs_are_named_whether_or_not_they_overlap(classifier, strains, fastq, cycles, merged):
    truth = Counter(dict(zip(strains, (30, 10), strict=False)))
    inserts = Sequences.from_strings(strains[lineage] for lineage in truth.elements())
    files = [fastq(inserts.flipped(turn).cut(0, cycles).strings()) for turn in (False, True)]
    taxa, stats = count_taxa(files, classifier, 0.7)
    assert (taxa, stats["merged pairs"]) == (truth, merged)


def test_every_read_meets_one_fate(classifier, strains, fastq, random_bases):
    (lineage, one), *_, (_, other) = sorted(strains.items())
    gene = one[one.index("AACTTTCAAC") :][:150]
    reads = [one] * 5 + ["", "ACGT", "N" * 99, gene, random_bases(400), one[:300] + other[300:]]
    taxa, stats = count_taxa([fastq(reads)], classifier, 0.7)
    assert [stats[fate] for fate in FATES] == [3, 1, 1, 1, 0, 5]
    assert (taxa.total(), stats["input"], taxa[lineage], stats["in groups"]) == (11, 11, 5, 5)


def test_a_lone_doubtful_read_stops_above_its_species(classifier, strains, fastq):
    lineage, read = next(iter(strains.items()))
    for quality, taxon in (("I", lineage), ("0", lineage.rpartition(";")[0])):
        path = fastq([(read, quality * len(read))])
        assert count_taxa([path], classifier, 0.7).taxa == {taxon: 1}


@pytest.mark.parametrize("size, species", [(10, {1, 2}), (60, {1, 2, 3})])
def test_a_rare_mix_of_two_sequences_witnesses_no_species(random_bases, size, species):
    one, other, witnesses = random_bases(300).encode(), random_bases(300).encode(), Witnesses()
    witnesses.add(1, 100, one)
    witnesses.add(2, 100, other)
    witnesses.add(3, size, one[:200] + other[200:])
    assert witnesses.species() == species


def test_a_rare_sibling_is_no_mix(random_bases):
    left, right, witnesses = random_bases(100).encode(), random_bases(100).encode(), Witnesses()
    witnesses.add(1, 100, left + b"A" + right)
    witnesses.add(2, 1, left + b"C" + right)
    assert witnesses.species() == {1, 2}


def test_a_samples_column_and_ids_do_not_depend_on_the_others(
    classifier, strains, sequenced, fastq
):
    amplicons = list(strains.values())
    samples = {
        "first": [sequenced(dict.fromkeys(amplicons[:6], 30), 0.03)],
        "empty": [fastq(b"")],
        "last": [sequenced({amplicons[4]: 2, amplicons[9]: 25}, 0.03)],
    }
    together = classify_samples(samples, classifier, 0.7)
    alone = classify_samples({"last": samples["last"]}, classifier, 0.7)
    counts = together.counts.toarray()
    assert counts.sum(axis=0).tolist() == together.stats["input"].tolist() == [180, 0, 27]
    assert together.taxonomy[counts[:, 2] > 0].equals(alone.taxonomy)
    assert counts[counts[:, 2] > 0, 2:].tolist() == alone.counts.toarray().tolist()


def test_a_real_mock_community_gives_each_member_and_no_other(shared):
    raw = shared / "data" / "raw"
    members = read_fasta(raw / "illumina-mock-members.fasta").strings()
    with spooled(sorted(raw.glob("illumina-mock-R?.fastq.gz"))) as spool:
        (groups,) = denoise(spool, True, 1)
    spacers = groups.consensus.sequences().cut(*extents(groups.spans))
    # The longest member's mates do not meet.
    halves = [its.split("N")[0] for its in spacers.take(np.flatnonzero(groups.sizes > 2)).strings()]
    edits = np.array([[edlib.align(h, m, "HW")["editDistance"] for m in members] for h in halves])
    assert sorted(edits.argmin(axis=1)) == list(range(len(members)))
    assert edits.min(axis=1).max() <= 2
    assert groups.sizes[groups.sizes > 2].sum() >= 0.95 * len(spool.lengths)


@pytest.mark.parametrize("lost, species", [(2, {1}), (11, {1, 2})])
def test_a_long_deletion_is_a_sibling_but_a_slip_or_a_fragment_is_not(random_bases, lost, species):
    whole, witnesses = random_bases(300).encode(), Witnesses()
    witnesses.add(1, 100, whole)
    witnesses.add(2, 10, whole[:150] + whole[150 + lost :])
    witnesses.add(3, 10, whole[:200])
    assert witnesses.species() == species


def test_a_doubtful_read_adds_no_second_hypothesis_to_a_species(small_reference, fastq):
    sequences, lineages = small_reference
    lineages = lineages[:-3] + lineages[:3]
    names = [f"{lineage};sh__SH{row // 3:06}.10FU" for row, lineage in enumerate(lineages)]
    classifier = Classifier.fit(sequences, names, FitSettings.resolve())
    sure, other = sequences.take([0, len(names) - 1]).strings()
    for quality, taxon in (("I", names[-1]), ("0", lineages[0])):
        path = fastq([(sure, "I" * len(sure)), (other, quality * len(other))])
        assert count_taxa([path], classifier, 0.7).taxa == {names[0]: 1, taxon: 1}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "errors, bounded_ends, species", [(1, 1, {1}), (4, 1, {1, 2}), (1, 4, {1, 2})]
)
def test_a_fragment_with_an_adapter_witnesses_no_species(
    random_bases, step, errors, bounded_ends, species
):
    whole, witnesses = random_bases(400), Witnesses()
    fragment = whole[:50] + "N" * errors + whole[50 + errors : 200] + random_bases(60)
    witnesses.add(1, 100, whole[::step].encode(), 4)
    witnesses.add(2, 3, fragment[::step].encode(), bounded_ends)
    assert witnesses.species() == species


@pytest.mark.parametrize("size", [400, 5])
def test_a_longer_sibling_that_the_reads_do_not_span_is_no_fragment(random_bases, size):
    whole, witnesses = random_bases(190), Witnesses()
    witnesses.add(1, 1000, whole.encode(), 2)
    witnesses.add(2, size, (whole[:130] + random_bases(15) + whole[130:-1]).encode(), 1)
    assert witnesses.species() == {1, 2}


def test_a_fragment_does_not_hide_a_whole_witness(random_bases):
    start, witnesses = random_bases(200).encode(), Witnesses()
    witnesses.add(1, 100, start + random_bases(200).encode(), 4)
    witnesses.add(2, 5, start, 1)
    witnesses.add(2, 4, start + random_bases(200).encode(), 4)
    assert witnesses.species() == {1, 2}
