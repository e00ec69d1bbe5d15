import numpy as np
import pytest
from scipy.spatial.distance import cdist, squareform

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import MAX_DISTANCE_MATRIX_SIZE
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import EmbeddingSettings
from q2_its2vec.core.simulation import simulate_reads
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.step2_search.searcher import Searcher
from q2_its2vec.core.summaries.makeup import readable_name
from q2_its2vec.core.summaries.read_map import map_reads
from q2_its2vec.core.summaries.vectors import principal_axes, sequence_vectors, vector_distances
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.word2vec import train_embedding


@pytest.fixture(scope="module")
def embedding(simulated):
    return train_embedding(simulated[0], EmbeddingSettings.resolve(k=6, epochs=1))


def trimmed(sequences, side):
    return sequences.cut(*find_spacers(sequences).spans[:, side].T)


def share_beside_own_genus(region_map, truth, lineages):
    """On the map itself, how often a read's nearest reference is of its genus."""
    beside = cdist(region_map.read_points, region_map.reference_points).argmin(axis=1)
    pairs = zip(region_map.reads, region_map.references[beside], strict=True)
    return np.mean([truth[a].split(";")[5] == lineages[b].split(";")[5] for a, b in pairs])


def test_an_unassigned_read_gets_no_map_of_its_own(simulated, embedding):
    parts = [simulate_reads(*simulated, 3, region=region)[0] for region in ("ITS1", "ITS2")]
    reads, references = Sequences.concatenate(parts), simulated[0]
    (only,) = map_reads(reads, searcher_of(references), embedding, 0, named=np.arange(6) == 0)
    assert only.reads.tolist() == [0, 1, 2]


def test_a_hypothesis_is_shown_with_the_name_above_it():
    lineages = ["g__A;s__A_x;sh__SH1", "g__A;s__A_sp;sh__SH2", "g__A;s__A_x", "Unassigned"]
    taxonomy, nodes = Taxonomy.build(lineages)
    names = [readable_name(taxonomy, node) for node in nodes]
    assert names == ["A x (SH1)", "A sp. (SH2)", "A x", "Unassigned"]


def test_a_spacer_has_one_vector_whatever_its_flanks_and_strand(simulated, embedding):
    full = simulated[0]
    expected = embedding.transform(trimmed(full, 1))
    for given in (full, full.flipped(True), full.cut(230, 10_000), trimmed(full, 1)):
        np.testing.assert_array_equal(sequence_vectors(given, embedding, "ITS2"), expected)


def test_sequences_that_have_no_vector_are_named(simulated, embedding):
    with pytest.raises(InputError, match=r"no ITS1.*'read1'"):
        sequence_vectors(simulate_reads(*simulated, region="ITS2")[0], embedding, "ITS1")
    with pytest.raises(InputError, match=r"no k-mer.*'blank'"):
        sequence_vectors(Sequences.from_strings(["N" * 50], ["blank"]), embedding, "whole")


def test_axes_keep_the_distances_of_vectors_that_fit_in_them():
    vectors = np.random.default_rng(0).normal(size=(8, 30))
    axes = principal_axes(vectors)
    distances = squareform(vector_distances(vectors, "euclidean"))
    np.testing.assert_allclose(cdist(axes.coordinates, axes.coordinates), distances, atol=1e-9)
    assert axes.shares.sum() == pytest.approx(1)


def test_one_sequence_lies_at_the_origin():
    assert principal_axes(np.ones((1, 5))).coordinates.tolist() == [[0]]


def test_a_distance_matrix_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 10,000"):
        vector_distances(np.ones((MAX_DISTANCE_MATRIX_SIZE + 1, 1)), "euclidean")


def searcher_of(sequences):
    """With a class for each sequence, so that the rows keep their order."""
    return Searcher(
        Reference.build(sequences, [f"k__F;s__S{row:03}x" for row in range(len(sequences))])
    )


def test_reads_of_each_region_land_beside_their_full_length_relatives(simulated):
    drawn = [simulate_reads(*simulated, 20, region, 0.02) for region in ("full", "ITS1", "ITS2")]
    bare = trimmed(drawn[0][0], 1).flipped(np.arange(20) % 2)
    junk = Sequences.from_strings(["N" * 100])
    reads = Sequences.concatenate([*(batch for batch, _ in drawn), bare, junk])
    truth = [lineage for _, lineages in [*drawn, drawn[0]] for lineage in lineages]

    maps = map_reads(reads, searcher_of(simulated[0]), None, seed=0)
    assert {region_map.region: region_map.reads.tolist() for region_map in maps} == {
        "Full ITS": list(range(20)),
        "ITS1": list(range(20, 40)),
        "ITS2": list(range(40, 80)),
    }
    for region_map in maps:
        assert share_beside_own_genus(region_map, truth, simulated[1]) >= 0.9


def test_trimmed_references_give_one_map_and_a_seed_repeats_it(simulated, embedding):
    reads, truth = simulate_reads(*simulated, region="full")
    (first,), (second,) = (
        map_reads(reads, searcher_of(trimmed(simulated[0], 1)), embedding, 1) for _ in "12"
    )
    assert share_beside_own_genus(first, truth, simulated[1]) >= 0.9
    np.testing.assert_array_equal(first.read_points, second.read_points)


def test_too_few_references_are_refused(simulated, embedding):
    with pytest.raises(InputError, match="at least 5 different"):
        map_reads(simulated[0], searcher_of(simulated[0].take([0, 0, 0])), embedding, 0)
