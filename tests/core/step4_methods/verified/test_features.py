import numpy as np
import pytest

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.motifs import find_spacers
from q2_its2vec.core.step2_search.hits import FAR
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.verified import centroids
from q2_its2vec.core.step4_methods.verified import features as evidence
from q2_its2vec.core.step4_methods.verified.proposals import Census, propose
from q2_its2vec.core.training.queries import simulate_queries

GENUS, SPECIES = 5, 6


@pytest.fixture(scope="module")
def trials(reference):
    return simulate_queries(reference, 1.0, 200, np.random.default_rng(1))


@pytest.fixture(scope="module")
def units(reference, examiner):
    """Each reference's whitened unit vectors, ITS1's and ITS2's end to end, by numpy."""
    sides, spans = [], find_spacers(reference.sequences).spans
    for side, whitening in enumerate(examiner.centroids.whitening):
        vectors = examiner.centroids.embedding.transform(reference.sequences.cut(*spans[:, side].T))
        white = vectors @ whitening[:-1] + whitening[-1]
        np.testing.assert_allclose(np.cov(white.T, bias=True), np.eye(white.shape[1]), atol=0.1)
        sides.append(white / np.linalg.norm(white, axis=1, keepdims=True))
    return np.hstack(sides)


def test_likeness_is_to_the_members_that_are_not_hidden(reference, examiner, units, monkeypatch):
    monkeypatch.setattr(centroids, "_BATCH", 7)
    census, rows = examiner.census, np.arange(0, 150, 5)
    lineages = census.ancestors[census.nodes]
    taxa = lineages[rows, GENUS + rows % 2]
    hidden = np.column_stack([census.first_rows[taxa], census.end_rows[taxa]])
    hits, proposals, table, _ = examiner.examine(reference.sequences.take(rows), 0, hidden)
    far = hits.nearest(hits.distances) >= centroids.CLOSE
    asked = far[proposals.reads] & (census.ranks[proposals.nodes] < SPECIES)
    likeness = table[:, evidence.COLUMNS :][:, centroids.LIKENESS]
    assert asked.sum() > 100
    assert not likeness[~asked].any()
    for read, node, measured in zip(
        proposals.reads[asked], proposals.nodes[asked], likeness[asked], strict=True
    ):
        members = (lineages == node).any(axis=1)
        members[slice(*hidden[read])] = False
        own, mean = units[rows[read]], units[members].mean(axis=0)
        cosine = own @ mean / np.linalg.norm(own) / np.linalg.norm(mean)
        np.testing.assert_allclose(measured, [own @ mean / (own @ own), cosine], atol=0.01)


def test_hiding_references_counts_as_removing_them(reference, examiner, trials):
    """Else the network could tell a trial's kind, and with it the answer, from the evidence."""
    for number in np.flatnonzero(np.diff(trials.left_out)[:, 0])[:25]:
        hidden = trials.left_out[[number]]
        hits, proposals, table, _ = examiner.examine(trials.reads.take([number]), 0, hidden)
        kept = np.delete(np.arange(len(reference.nodes)), slice(*hidden[0]))
        nodes = reference.nodes[kept]
        nodes.flags.writeable = False
        census = Census.of(Reference(reference.sequences.take(kept), nodes, reference.taxonomy))
        renumbered = np.where(hits.rows < 0, -1, np.searchsorted(kept, hits.rows))
        hits = hits._replace(rows=renumbered.astype(np.int32))
        removed = evidence.neighbour_evidence(census, hits, proposals, 0 * hidden)
        np.testing.assert_array_equal(table[:, : evidence.COLUMNS], removed)


def test_proposals_hold_the_nearest_lineage_and_their_own_parents(examiner, trials):
    census = examiner.census
    hits, proposals, table, _ = examiner.examine(trials.reads, 0, trials.left_out)
    assert np.isfinite(table).all()
    for read, nodes in enumerate(np.split(proposals.nodes, proposals.starts[1:-1])):
        candidates = hits.rows[read, hits.distances[read] < FAR]
        assert len(set(nodes)) == len(nodes)
        assert np.all(np.diff(census.ranks[nodes]) >= 0)
        assert set(census.parents[nodes]) <= {0, *nodes}
        assert set(nodes) <= set(census.ancestors[census.nodes[candidates]].ravel())
        if len(candidates):
            nearest = census.nodes[hits.nearest(hits.rows)[read]]
            assert set(census.ancestors[nearest]) <= set(nodes)


def test_reads_with_nothing_to_compare_get_no_proposal(examiner):
    findings = examiner.examine(Sequences.from_strings(["", "ACGT", "N" * 300]), 0)
    assert (len(findings.proposals.nodes), len(findings.kinship)) == (0, 3)
    assert np.isfinite(findings.kinship).all()


def test_a_truncated_copy_is_no_twin_of_an_exact_match(reference):
    whole = reference.sequences.take([0, 0, 0])
    copies = whole.cut([0, 0, 20], whole.lengths)
    trio = Reference.build(copies, ["k__F;s__A", "k__F;s__B", "k__F;s__C"])
    hits = Searcher(trio).search(whole.take([0]), 0, np.zeros((1, 2), np.int64))
    proposals = propose(Census.of(trio), hits)
    assert sorted(map(trio.taxonomy.name, proposals.nodes[proposals.identical])) == ["A", "B", "F"]
