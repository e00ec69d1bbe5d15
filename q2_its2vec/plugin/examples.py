"""Small simulated inputs for the actions' usage examples."""

import gzip
from typing import Any

import numpy as np
import pandas as pd
from q2_types.per_sample_sequences import CasavaOneEightSingleLanePerSampleDirFmt

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.samples.simulation import Sequencer
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.core.step5_naming.table import FEATURE_ID, TAXON
from q2_its2vec.plugin.compat import Artifact


def _simulated() -> tuple[Sequences, list[str]]:
    return simulate_reference(n_species=20, strains=5)


def _reference_sequences() -> Any:
    return Artifact.import_data("FeatureData[Sequence]", _simulated()[0])


def _reference_taxonomy() -> Any:
    sequences, lineages = _simulated()
    table = pd.Series(lineages, pd.Index(sequences.ids, name=FEATURE_ID), name=TAXON)
    return Artifact.import_data("FeatureData[Taxonomy]", table)


def _reads() -> Any:
    return Artifact.import_data("FeatureData[Sequence]", simulate_reads(*_simulated())[0])


def _samples() -> Any:
    folder = CasavaOneEightSingleLanePerSampleDirFmt()
    for seed, sample in enumerate(("forest", "meadow")):
        strains = simulate_reads(*_simulated(), n_reads=5, region="full", seed=seed)[0]
        reads = Sequencer(0.03).fastq(strains.take(np.arange(200) % 5), np.random.default_rng(seed))
        (folder.path / f"{sample}_{seed}_L001_R1_001.fastq.gz").write_bytes(gzip.compress(reads))
    return Artifact.import_data("SampleData[SequencesWithQuality]", folder)


def _classifier() -> Any:
    fitted = Classifier.fit(*_simulated(), FitSettings.resolve())
    return Artifact.import_data("HFTClassifier", fitted)


def reference_sequences(use: Any) -> Any:
    """A hundred sequences of twenty species."""
    return use.init_artifact("ref_seqs", _reference_sequences)


def reference(use: Any) -> tuple[Any, Any]:
    """The reference sequences and their taxonomy."""
    return reference_sequences(use), use.init_artifact("ref_taxonomy", _reference_taxonomy)


def reads(use: Any) -> Any:
    """ITS2 reads of the reference's species."""
    return use.init_artifact("rep_seqs", _reads)


def samples(use: Any) -> Any:
    """Two samples of five strains, each of 200 full-length reads with 3% error."""
    return use.init_artifact("demux", _samples)


def classifier(use: Any) -> Any:
    """A classifier of the default method, fitted on the reference."""
    return use.init_artifact("classifier", _classifier)
