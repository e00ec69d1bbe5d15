import numpy as np
import pytest

from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.locate import locate
from q2_its2vec.core.step2_search.hits import FAR
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.step4_methods.verified import centroids
from q2_its2vec.core.step4_methods.verified.features import feature_table
from q2_its2vec.core.step4_methods.verified.proposals import propose
from q2_its2vec.core.training.queries import simulate_queries
from q2_its2vec.core.training.verified import fit_extractor

GENUS, SPECIES = 5, 6


@pytest.fixture(scope="module")
def extractor(searcher):
    return fit_extractor(searcher, FitSettings.resolve(dimensions=16), None, n_jobs=1)


@pytest.fixture(scope="module")
def queries(reference):
    return simulate_queries(reference, 1.0, 200, np.random.default_rng(1))


def search(searcher, reads, left_out=None):
    return searcher.search(locate(reads, 0, searcher.reference), left_out)


@pytest.fixture(scope="module")
def units(reference, extractor):
    """Each reference's whitened unit vectors, ITS1's and ITS2's end to end, by numpy."""
    spacers, spans = [], reference.spacers.spans
    for spacer, whitening in enumerate(extractor.centroids.whitening):
        bases = reference.sequences.cut(*spans[:, spacer].T)
        white = extractor.centroids.embedding.transform(bases) @ whitening[:-1] + whitening[-1]
        np.testing.assert_allclose(np.cov(white.T, bias=True), np.eye(white.shape[1]), atol=0.1)
        spacers.append(white / np.linalg.norm(white, axis=1, keepdims=True))
    return np.hstack(spacers)


def test_similarity_is_to_the_members_that_are_not_hidden(searcher, extractor, units, monkeypatch):
    monkeypatch.setattr(centroids, "_BATCH", 7)
    members, rows = searcher.reference.membership, np.arange(0, 150, 5)
    lineages = members.ancestors[members.nodes]
    taxa = lineages[rows, GENUS + rows % 2]
    hidden = np.column_stack([members.first_rows[taxa], members.end_rows[taxa]])
    hits = search(searcher, searcher.reference.sequences.take(rows), hidden)
    proposals = propose(members, hits)
    similarities = extractor.centroids.similarities(members, searcher.targets, hits, proposals)
    far = hits.nearest(hits.distances) >= centroids.CLOSE
    asked = far[proposals.reads] & (members.ranks[proposals.nodes] < SPECIES)
    assert asked.sum() > 100
    assert np.isnan(similarities[~asked]).all()
    for read, node, measured in zip(
        proposals.reads[asked], proposals.nodes[asked], similarities[asked], strict=True
    ):
        within = (lineages == node).any(axis=1)
        within[slice(*hidden[read])] = False
        own, mean = units[rows[read]], units[within].mean(axis=0)
        cosine = own @ mean / np.linalg.norm(own) / np.linalg.norm(mean)
        np.testing.assert_allclose(measured, [own @ mean / (own @ own), cosine], atol=0.01)


def test_hiding_references_counts_as_removing_them(reference, searcher, queries):
    """Else the network could tell a query's kind, and with it the answer, from the features."""
    for number in np.flatnonzero(np.diff(queries.left_out)[:, 0])[:25]:
        hidden = queries.left_out[[number]]
        hits = search(searcher, queries.reads.take([number]), hidden)
        proposals = propose(reference.membership, hits)
        similarities = np.zeros((len(proposals.nodes), 2))
        table = feature_table(reference.membership, hits, proposals, similarities)
        kept = np.delete(np.arange(len(reference.nodes)), slice(*hidden[0]))
        nodes = reference.nodes[kept]
        nodes.flags.writeable = False
        renumbered = np.where(hits.rows < 0, -1, np.searchsorted(kept, hits.rows))
        hits = hits._replace(rows=renumbered.astype(np.int32), left_out=0 * hidden)
        members = Membership.of(reference.taxonomy, nodes)
        np.testing.assert_array_equal(table, feature_table(members, hits, proposals, similarities))


def test_proposals_hold_the_nearest_lineage_and_their_own_parents(searcher, extractor, queries):
    members, hits = searcher.reference.membership, search(searcher, queries.reads, queries.left_out)
    proposals, table = extractor.extract(hits)
    assert np.isfinite(table).all()
    for read, nodes in enumerate(np.split(proposals.nodes, proposals.starts[1:-1])):
        candidates = hits.rows[read, hits.distances[read] < FAR]
        assert len(set(nodes)) == len(nodes)
        assert np.all(np.diff(members.ranks[nodes]) >= 0)
        assert set(members.parents[nodes]) <= {0, *nodes}
        assert set(nodes) <= set(members.ancestors[members.nodes[candidates]].ravel())
        if len(candidates):
            nearest = members.nodes[hits.nearest(hits.rows)[read]]
            assert set(members.ancestors[nearest]) <= set(nodes)


def test_reads_with_nothing_to_compare_get_no_proposal(searcher, extractor):
    hits = search(searcher, Sequences.from_strings(["", "ACGT", "N" * 300]))
    assert not len(extractor.extract(hits)[0].nodes)


def test_a_truncated_copy_is_no_twin_of_an_exact_match(reference):
    whole = reference.sequences.take([0, 0, 0])
    copies = whole.cut([0, 0, 20], whole.lengths)
    trio = Reference.build(copies, ["k__F;s__A", "k__F;s__B", "k__F;s__C"])
    proposals = propose(trio.membership, search(Searcher(trio), whole.take([0])))
    assert sorted(map(trio.taxonomy.name, proposals.nodes[proposals.identical])) == ["A", "B", "F"]
