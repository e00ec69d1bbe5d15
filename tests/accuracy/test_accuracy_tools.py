import numpy as np
import pytest

from benchmarks.accuracy.robustness import flanked, trimmed
from benchmarks.common.split import hold_out
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.simulation import simulate_reads, simulate_reference

GENUS, SPECIES = 5, 6


def test_a_split_keeps_no_query():
    reference = Reference.build(*simulate_reference(n_species=200, strains=3, seed=0))
    kept, queries, truth, _ = hold_out(reference)
    assert not set(queries.ids) & set(kept.sequences.ids)
    classes = dict(zip(reference.sequences.ids, reference.nodes, strict=True))
    assert truth[:, SPECIES].tolist() == [classes[name] for name in queries.ids]
    assert kept.nodes.tolist() == [classes[name] for name in kept.sequences.ids]
    known = np.isin(truth[:, GENUS:], kept.taxonomy.ancestors[kept.nodes])
    assert set(map(tuple, known)) == {(True, True), (True, False), (False, False)}


@pytest.mark.parametrize("region", ["full", "ITS1", "ITS2"])
def test_flanks_really_come_off_and_go_on(simulated, region):
    reads, _ = simulate_reads(*simulated, 20, region)
    bare = trimmed(reads.flipped(True))
    longer = flanked(bare, [region.lower()] * len(bare))
    for read, spacers, amplicon in zip(
        reads.strings(), bare.strings(), longer.strings(), strict=True
    ):
        assert spacers in read[20:-20]
        assert spacers in amplicon[40:-40]
