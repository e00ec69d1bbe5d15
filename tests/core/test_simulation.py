import edlib
import numpy as np
import pytest

from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.core.step1_spacers.spacers import find_spacers


def distance(one, other, mode="NW"):
    return edlib.align(one, other, mode)["editDistance"]


@pytest.mark.parametrize("n_species", [1, 2, 7, 1200])
def test_reference_has_the_species_and_strains_asked_for(n_species):
    sequences, lineages = simulate_reference(n_species, strains=2)
    assert len(set(sequences.ids)) == len(lineages) == 2 * n_species
    assert len({lineage.split(";")[6] for lineage in lineages}) == n_species


def test_seed_decides_the_reference():
    first, again, other = (simulate_reference(5, 1, seed)[0].strings() for seed in (1, 1, 2))
    assert first == again != other


def test_closer_relatives_have_closer_sequences(simulated):
    sequences, lineages = simulated
    rows, names = sequences.strings(), [lineage.split(";") for lineage in lineages]
    distances = {}
    for i, j in zip(*np.triu_indices(len(rows), 1), strict=True):
        shared_ranks = sum(a == b for a, b in zip(names[i], names[j], strict=True))
        distances.setdefault(shared_ranks, []).append(distance(rows[i], rows[j]))
    means = [np.mean(distances[ranks]) for ranks in (1, 5, 6, 7)]
    assert means == sorted(means, reverse=True)


@pytest.mark.parametrize(
    ("region", "spacers"), [("full", [1, 1]), ("ITS1", [1, 0]), ("ITS2", [0, 1])]
)
def test_reads_cover_their_region_and_come_from_their_species(simulated, region, spacers):
    sequences, lineages = simulated
    reads, truth = simulate_reads(sequences, lineages, 10, region)
    found = find_spacers(reads)
    assert (found.strands == 1).all()
    assert ((np.diff(found.spans)[..., 0] > 100) == spacers).all()
    for read, lineage in zip(reads.strings(), truth, strict=True):
        distances = [distance(read[46:-38], row, "HW") for row in sequences.strings()]
        assert lineages[np.argmin(distances)] == lineage
