"""Artifacts saved by an earlier build must still open and give the answers that they gave then.

To replace one (a method, "embedding", "vectors" or "fold") after a deliberate change of format:

    .venv/bin/python tests/plugin/test_stored_models.py verified
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from q2_its2vec.core.classifier import Classifier, learn_embedding
from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.evaluation.experiment import Experiment
from q2_its2vec.core.evaluation.fold_result import FoldResult
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.settings import CHOICES, EmbeddingSettings, FitSettings
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.plugin.compat import Artifact

STORED = Path(__file__).with_name("stored")
READS = read_fasta(STORED / "reads.fasta")
SMALL = {"k": 4, "dimensions": 8, "epochs": 1}


def answers(name):
    artifact = Artifact.load(STORED / f"{name}.qza")
    artifact.validate()
    if name == "embedding":
        vectors = artifact.view(Embedding).transform(READS).astype(np.float64).round(5)
        return pd.DataFrame(vectors, pd.Index(READS.ids, name="Feature ID")).add_prefix("axis ")
    if name == "vectors":
        return artifact.view(pd.DataFrame)
    if name == "fold":
        return artifact.view(FoldResult).predictions
    return artifact.view(Classifier).classify(READS)


@pytest.mark.parametrize("name", ["embedding", "vectors", "fold", *CHOICES["method"]])
def test_a_stored_artifact_gives_its_stored_answers(name):
    expected = pd.read_csv(STORED / f"{name}.tsv", sep="\t", index_col=0, na_filter=False)
    assert_frame_equal(answers(name), expected, rtol=0, atol=2e-4)


def store(name):
    sequences, lineages = simulate_reference(n_species=12, strains=3)
    if name == "embedding":
        settings = EmbeddingSettings.resolve(**SMALL, directions="both")
        artifact = Artifact.import_data("KmerEmbedding", learn_embedding(sequences, settings, 1))
    elif name == "vectors":
        artifact = Artifact.import_data("FeatureData[SequenceVector]", answers("embedding"))
    elif name == "fold":
        experiment = Experiment.build(sequences.take(range(9)), lineages[:9], Design(folds=3))
        result = FoldResult.run(experiment, 1, FitSettings.resolve("its2vec", **SMALL), 0.7)
        artifact = Artifact.import_data("ClassifiedFold", result)
    else:
        higher = {"k_higher": 5, "min_classes": 4} if name == "hftc" else {}
        settings = FitSettings.resolve(name, **SMALL, **higher, trees=10)
        fitted = Classifier.fit(sequences, lineages, settings)
        artifact = Artifact.import_data("HFTClassifier", fitted)
    artifact.save(str(STORED / f"{name}.qza"))
    answers(name).to_csv(STORED / f"{name}.tsv", sep="\t")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        store(argument)
