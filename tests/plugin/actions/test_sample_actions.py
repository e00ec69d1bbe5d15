import gzip
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from q2_types.per_sample_sequences import CasavaOneEightSingleLanePerSampleDirFmt

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.samples.simulation import Sequencer
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.plugin.compat import Artifact, Collection, Metadata, ValidationError, framework

PLUGINS = framework.sdk.PluginManager().plugins
classify_samples = PLUGINS["its2vec"].actions["classify_samples"]
REFERENCE = simulate_reference(n_species=20, strains=3)
STRAINS, LINEAGES = simulate_reads(*REFERENCE, n_reads=3, divergence=0)
SAMPLES = {"001": [40, 20, 0], "blank": [0, 0, 0], "soil": [0, 15, 30]}


def demux(samples, kind="SequencesWithQuality"):
    folder, rng = CasavaOneEightSingleLanePerSampleDirFmt(), np.random.default_rng(0)
    for sample, counts in samples.items():
        for mate in (1, 2) if kind.startswith("Paired") else (1,):
            reads = STRAINS.take(np.repeat(range(3), counts)).flipped(mate == 2)
            text = Sequencer(0.02).fastq(reads, rng) if len(reads) else b""
            (folder.path / f"{sample}_0_L001_R{mate}_001.fastq.gz").write_bytes(gzip.compress(text))
    return Artifact.import_data(f"SampleData[{kind}]", folder)


def by_lineage(table, taxonomy):
    counts = table.view(pd.DataFrame).rename(columns=taxonomy.view(pd.Series))
    assert set(counts) == set(LINEAGES)
    return counts[LINEAGES].T.to_dict("list")


@pytest.fixture(scope="module")
def classifier():
    return Artifact.import_data("HFTClassifier", Classifier.fit(*REFERENCE, FitSettings.resolve()))


@pytest.mark.parametrize("kind", ["", "Joined", "PairedEnd"])
def test_each_kind_of_reads_gives_the_true_table(classifier, kind):
    table, taxonomy, stats = classify_samples(
        demux(SAMPLES, f"{kind}SequencesWithQuality"), classifier
    )
    assert by_lineage(table, taxonomy) == SAMPLES
    inputs = stats.view(Metadata).to_dataframe()["input"]
    assert inputs.to_dict() == {sample: sum(counts) for sample, counts in SAMPLES.items()}


def test_runs_merge_and_reach_the_usual_visualizers(classifier):
    other = {"wood": [25, 0, 10]}
    tables, taxonomies, stats = zip(
        *(classify_samples(demux(samples), classifier) for samples in (SAMPLES, other)), strict=True
    )
    (table,) = PLUGINS["feature-table"].actions["merge"](list(tables))
    (taxonomy,) = PLUGINS["feature-table"].actions["merge_taxa"](list(taxonomies))
    assert by_lineage(table, taxonomy) == SAMPLES | other
    (plot,) = PLUGINS["taxa"].actions["barplot"](tables[0], taxonomies[0], stats[0].view(Metadata))
    (page,) = PLUGINS["metadata"].actions["tabulate"](stats[0].view(Metadata))
    assert plot.get_index_paths() and page.get_index_paths()


@pytest.mark.skipif(Collection is None, reason="--parallel dates from QIIME 2 2023.5")
@pytest.mark.parametrize("partitions, tasks", [(None, 3), (2, 2)])
def test_parallel_samples_are_tasks_and_give_the_serial_tables(
    classifier, tmp_path, partitions, tasks
):
    import parsl

    reads = demux(SAMPLES)
    executor = parsl.ThreadPoolExecutor(label="default", max_threads=2)
    config = parsl.Config([executor], run_dir=str(tmp_path))
    with import_module(f"{framework.__name__}.sdk.parallel_config").ParallelConfig(config):
        parallel = classify_samples.parallel(reads, classifier, num_partitions=partitions)._result()
        assert parsl.dfk().task_count >= tasks + 1
    serial = classify_samples(reads, classifier)
    for one, other in zip(parallel[:2], serial[:2], strict=True):
        assert one.view(pd.DataFrame).equals(other.view(pd.DataFrame))
    assert (
        parallel.stats.view(Metadata)
        .to_dataframe()
        .equals(serial.stats.view(Metadata).to_dataframe())
    )


@pytest.mark.parametrize("kind", ["SampleData[ClassificationStats]", "CurationReport"])
@pytest.mark.parametrize(
    "text, message", [("id\tdepth\na\t1\n", "needs the columns"), ("depth\n1\n", "ID column")]
)
def test_other_tables_are_not_imported_as_reports(tmp_path, kind, text, message):
    (path := tmp_path / "table.tsv").write_text(text)
    with pytest.raises(ValidationError, match=message):
        Artifact.import_data(kind, path)
