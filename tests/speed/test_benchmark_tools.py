import shutil
from collections import Counter
from types import SimpleNamespace

import edlib
import numpy as np
import pytest

from benchmarks.common import peers
from benchmarks.common.targets import Target
from benchmarks.speed.evolution import distinct_reads, evolve_reference
from benchmarks.speed.measures import slope
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import write_fasta

START_OF_5_8S = "AACTTTCAACAACGGATCTCTTGGTTCTGGCATCGATGAAGAACGCAGC"


def test_an_evolved_reference_keeps_its_genera_and_5_8s_while_its_spacers_drift(simulated):
    sequences, lineages = evolve_reference(*simulated, n_species=600, n_references=1000)
    assert (len(set(sequences.ids)), len(lineages), len(set(lineages))) == (1000, 1000, 600)
    real, grown = (
        Counter(t.rpartition(";")[0] for t in texts) for texts in (simulated[1], lineages)
    )
    assert set(grown) == set(real)
    assert np.corrcoef([(real[genus], grown[genus]) for genus in real], rowvar=False)[0, 1] > 0.7
    rows = sequences.strings()
    assert np.mean([START_OF_5_8S in row for row in rows]) > 0.9
    founders, new_species = rows[:150], rows[150:600:15]
    nearest = [min(edlib.align(a, b)["editDistance"] for b in founders) for a in new_species]
    assert 8 < np.median(nearest) < 60


def test_reads_are_distinct_even_from_one_short_source(simulated):
    reads = Sequences.concatenate(distinct_reads(simulated[0].take([0]).cut(0, 100), 500))
    assert len(reads) == len(set(reads.ids)) == len(set(reads.strings())) == 500


def test_a_slope_cancels_start_up_and_noise_meets_no_target():
    sizes = [SimpleNamespace(size=100), SimpleNamespace(size=300)]
    assert slope(sizes, lambda reads: 5 + reads.size / 4) == 0.25
    noise = slope(sizes, lambda reads: 5 - reads.size / 1000)
    assert Target("cost", noise, "at most", 3).row()[-1] == "NO"


@pytest.mark.skipif(not (shutil.which("vsearch") and shutil.which("time")), reason="needs vsearch")
def test_sintax_is_given_and_gives_back_our_lineages(simulated, tmp_path):
    sequences, lineages = simulated
    reads, database, answers = (tmp_path / name for name in ("reads", "database", "answers"))
    write_fasta(Sequences.from_strings([sequences.strings()[0], "N" * 50], ["a", "b"]), reads)
    peers.write_sintax_database(sequences, lineages, database)
    peers.sintax(reads, database, answers)
    assert peers.read_sintax(answers)["Uncut"].to_dict() == {"a": lineages[0], "b": "Unassigned"}
