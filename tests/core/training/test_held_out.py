import numpy as np
import pytest

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.core.training import held_out
from q2_its2vec.core.training.queries import Origin, Simulator

QUICK = FitSettings.resolve("its2vec", k=5, dimensions=24, trees=30)


@pytest.mark.parametrize("seed", range(3))
def test_the_forests_keep_nothing_that_a_query_should_not_know(searcher, seed):
    reference, taxonomy = searcher.reference, searcher.reference.taxonomy
    drawn = Simulator(searcher).draw(2000, np.random.default_rng(seed))
    # Each query's number travels in the column of regions.
    kept, queries = held_out.hold_out(reference, drawn._replace(regions=np.arange(2000)))
    assert 0.85 <= kept.mean() < 0.9
    assert not any(kept[start:end].any() for start, end in drawn.left_out[queries.regions])
    known = np.isin(queries.truth, taxonomy.ancestors[reference.nodes[kept]])
    for kind, rank, is_known in [
        (Origin.SIMULATED_STRAIN, 6, True),
        (Origin.KNOWN_SPECIES, 6, True),
        (Origin.NEW_SPECIES, 6, False),
    ]:
        assert set(known[queries.origins == kind, rank]) == {is_known}


@pytest.mark.parametrize("most", [200, 40_000])
def test_known_species_are_named_and_new_ones_stop_above_species(most, monkeypatch):
    monkeypatch.setattr(held_out, "_MOST_REFERENCES", most)
    sequences, lineages = simulate_reference(n_species=120, strains=3, seed=2)
    new = set(sorted(set(lineages))[::6])
    parts = [[row for row, each in enumerate(lineages) if (each in new) == side] for side in (0, 1)]
    known, unknown = ((sequences.take(rows), [lineages[row] for row in rows]) for rows in parts)
    classifier = Classifier.fit(*known, QUICK)
    reads, truth = simulate_reads(*known, 100, "ITS2", seed=1)
    assert np.mean(classifier.classify(reads)["Taxon"] == truth) >= 0.9
    table = classifier.classify(simulate_reads(*unknown, 100, "ITS2", seed=1)[0])
    assert table["Novelty"].mean() > 0.7 > 0.3 > classifier.classify(reads)["Novelty"].mean()
    taxa = table["Taxon"]
    assert taxa.str.contains("s__").mean() <= 0.1 and taxa.str.contains("f__").mean() >= 0.6
