from math import copysign, isnan, log, sqrt
from statistics import fmean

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
from q2_its2vec.core.step4_methods.verified.features import FEATURES, feature_table
from q2_its2vec.core.step4_methods.verified.proposals import propose
from q2_its2vec.core.training.queries import Simulator, simulate_queries
from q2_its2vec.core.training.separation import measure_separation
from q2_its2vec.core.training.verified import training_examples

GENUS, SPECIES = 5, 6


@pytest.fixture(scope="module")
def extractor(searcher):
    return training_examples(Simulator(searcher), FitSettings.resolve(), None, n_jobs=1)[0]


@pytest.fixture(scope="module")
def queries(reference):
    return simulate_queries(reference, 1.0, 200, np.random.default_rng(1))


def search(searcher, reads, left_out=None):
    return searcher.search(locate(reads, 0, searcher.reference), left_out)


@pytest.fixture(scope="module")
def units(reference, extractor):
    """Each reference's whitened unit vectors, ITS1's and ITS2's end to end, by numpy."""
    spacers, spans = [], reference.spacers.spans
    for spacer, projection in enumerate(extractor.centroids.projections):
        ((k, table),) = projection.tables.items()
        rows = projection.embedding.vocabularies[k].rows(
            reference.sequences.cut(*spans[:, spacer].T), 1
        )
        white = np.array(
            [table[own].sum(axis=0) for own in np.split(rows.values, rows.offsets[1:-1])]
        )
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
    similarities = extractor.centroids.similarities(members, searcher.targets, hits, proposals).T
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


def test_hiding_references_counts_as_removing_them(reference, searcher, extractor, queries):
    """Else the network could tell a query's kind, and with it the answer, from the features."""
    for number in np.flatnonzero(np.diff(queries.left_out)[:, 0])[:25]:
        hidden = queries.left_out[[number]]
        hits = search(searcher, queries.reads.take([number]), hidden)
        proposals = propose(reference.membership, hits)
        similarities = np.zeros((2, len(proposals.nodes)), np.float32)
        table = feature_table(
            reference.membership, hits, proposals, similarities, extractor.separation
        )
        kept = np.delete(np.arange(len(reference.nodes)), slice(*hidden[0]))
        nodes = reference.nodes[kept]
        nodes.flags.writeable = False
        renumbered = np.where(hits.rows < 0, -1, np.searchsorted(kept, hits.rows))
        hits = hits._replace(rows=renumbered.astype(np.int32), left_out=0 * hidden)
        members = Membership.of(reference.taxonomy, nodes)
        remaining = Reference(reference.sequences.take(kept), nodes, reference.taxonomy)
        separation = measure_separation(Searcher(remaining), n_jobs=1)
        removed = feature_table(members, hits, proposals, similarities, separation)
        # Without the hidden rows, the index finds a few other distant relatives.
        exact = [not name.endswith("gap") for name in FEATURES]
        np.testing.assert_array_equal(table[:, exact], removed[:, exact])
        np.testing.assert_allclose(table, removed, atol=0.05)


def test_proposals_hold_the_nearest_lineage_and_their_own_parents(searcher, extractor, queries):
    members, hits = searcher.reference.membership, search(searcher, queries.reads, queries.left_out)
    proposals, table = extractor.extract(hits)
    assert np.isfinite(table).all()
    above = np.where(proposals.parents < 0, 0, proposals.nodes[proposals.parents])
    np.testing.assert_array_equal(above, members.parents[proposals.nodes])
    np.testing.assert_array_equal(proposals.order, hits.distances.argsort(axis=1, kind="stable"))
    for read, nodes in enumerate(np.split(proposals.nodes, proposals.starts[1:-1])):
        candidates = hits.rows[read, hits.distances[read] < FAR]
        assert len(set(nodes)) == len(nodes)
        assert np.all(np.diff(members.ranks[nodes]) >= 0)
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


def twin(reference, separation, hits, read, node, cosines):
    """One proposal's features in plain Python; `cosines` has those of its rank's proposals."""
    taxonomy, hidden = reference.taxonomy, range(*hits.left_out[read])
    rank, distances = taxonomy.ranks[node], hits.distances[read].tolist()
    paths = [taxonomy.ancestors[label] for label in hits.labels[read]]
    counted = sorted(
        (lane for lane, each in enumerate(distances) if each < FAR), key=distances.__getitem__
    )
    own = [lane for lane in counted if paths[lane][rank] == node]
    rivals = [lane for lane in counted if paths[lane][rank] not in (node, -1)]
    best, last, least = own[0], max(distances), min(distances)
    distance, second = [*(distances[lane] for lane in own), FAR][:2]
    rival, second_rival = [*(distances[lane] for lane in rivals), last, last][:2]
    longest, length = max(hits.overlaps[read]), np.diff(hits.spans[read]).sum()
    dilution = max(length / (1.25 * longest), 1) if hits.covered[read, counted[0]] > 0.9 else 1

    def votes(lanes, narrowing):
        lags = [(distances[lane] - least) / (0.01 + 0.15 * least) for lane in lanes]
        return sum(1 / (1 + lag**2) / (1 + narrowing * lag) ** 2 for lag in lags)

    def log_taxon_votes(lanes, at):
        nearest = {paths[lane][at]: lane for lane in reversed(lanes) if paths[lane][at] >= 0}
        return log(0.1 + votes(nearest.values(), 0))

    def share(lanes):
        return min(max(hits.kmer_shares[read, lanes], default=0) * dilution, 1)

    def size(taxon):
        inside = [
            row
            for row, each in enumerate(reference.nodes)
            if taxon <= each < taxonomy.ends[taxon] and row not in hidden
        ]
        return log(1 + len(inside)), log(1 + len(set(reference.nodes[inside])))

    def relative(lane, relation):
        at = hits.rows[read, lane], hits.spacers[read, lane] - 1, relation
        pairs = zip(separation.steps[at], [*separation.rows[at], (-1, 0)], strict=True)
        return (
            next(
                int(steps)
                for steps, (start, end) in pairs
                if start not in hidden or end - 1 not in hidden
            )
            / 1000
        )

    def cosine(column):
        mine = cosines[node][column]
        others = [each[column] for other, each in cosines.items() if other != node]
        return (0, 0) if isnan(mine) else (mine, mine - max(others, default=mine / 2))

    genus = [
        lane
        for lane in counted
        if paths[lane][GENUS] == paths[counted[0]][GENUS] and paths[lane][SPECIES] >= 0
    ]
    gaps = [relative(lane, 0) for lane in genus]
    spreads = [relative(lane, 1) for lane in genus if relative(lane, 1) < 0.255]
    return {
        "distance": sqrt(distance),
        "second_distance": sqrt(second),
        "farthest_distance": sqrt(distances[own[-1]]),
        "rival_distance": sqrt(rival),
        "has_no_rival": not rivals,
        "margin": copysign(sqrt(abs(rival - distance)), rival - distance),
        "second_margin": copysign(sqrt(abs(second_rival - distance)), second_rival - distance),
        "relative_margin": (rival - distance) / (rival + distance + 0.005),
        "lag": sqrt(distance - least),
        "log_edits": log(1 + hits.edits[read, best]),
        "log_votes": log(0.01 + votes(own, 0)),
        "log_rival_votes": log(0.01 + votes(rivals, 0)),
        "wide_vote_share": votes(own, 0) / votes(own + rivals, 0),
        "narrow_vote_share": votes(own, 3) / votes(own + rivals, 3),
        "log_species_votes": log_taxon_votes(own, SPECIES),
        "log_rival_species_votes": log_taxon_votes(rivals, SPECIES),
        "log_genus_votes": log_taxon_votes(counted, GENUS),
        "log_unnamed_votes": log(0.1 + votes(set(counted) - {*own, *rivals}, 0)),
        "log_hits": log(len(own)),
        "share_behind": fmean(bool(rivals) and distances[lane] >= rival for lane in own),
        "kmer_share": sqrt(share(own)),
        "rival_kmer_share": sqrt(share(rivals)),
        "kmer_margin": (share(own) - share(rivals)) / (share(own) + share(rivals)),
        "has_centroid": not isnan(cosines[node][0]),
        **dict(zip(["mean_cosine", "mean_cosine_margin"], cosine(0), strict=True)),
        **dict(zip(["centroid_cosine", "centroid_cosine_margin"], cosine(1), strict=True)),
        "last_hit_distance": sqrt(last),
        "relative_overlap": hits.covered[read, best],
        "has_both_spacers": np.diff(hits.spans[read]).all(),
        "log_overlap": log(longest),
        "coverage": longest * dilution / length,
        "kmer_abundance": hits.kmer_abundance[read],
        **dict(zip(["log_references", "log_classes"], size(node), strict=True)),
        **dict(
            zip(
                ["log_parent_references", "log_parent_classes"],
                size(taxonomy.parents[node]),
                strict=True,
            )
        ),
        "gap": sqrt(relative(best, 0)),
        "has_spread": relative(best, 1) < 0.255,
        "spread": sqrt(relative(best, 1)) * (relative(best, 1) < 0.255),
        "genus_gap": fmean(map(sqrt, gaps)),
        "genus_unresolved": fmean(gap <= 0.007 for gap in gaps),
        "genus_spread": fmean(map(sqrt, spreads or [0])),
        "genus_strains": len(spreads) / len(genus),
    }


def test_each_feature_is_its_plain_python_twin(reference, searcher, extractor, queries):
    members, hits = reference.membership, search(searcher, queries.reads, queries.left_out)
    proposals, table = extractor.extract(hits)
    similarities = extractor.centroids.similarities(members, searcher.targets, hits, proposals).T
    reads, ranks = proposals.reads, members.ranks[proposals.nodes]
    assert len(table) > 1000
    for number in range(0, len(table), 3):
        peers = (reads == reads[number]) & (ranks == ranks[number])
        cosines = dict(zip(proposals.nodes[peers], similarities[peers], strict=True))
        expected = twin(
            reference, extractor.separation, hits, reads[number], proposals.nodes[number], cosines
        )
        found = dict(zip(FEATURES, table[number].tolist(), strict=True))
        assert found == pytest.approx(
            {name: float(each) for name, each in expected.items()}, abs=1e-3
        )
