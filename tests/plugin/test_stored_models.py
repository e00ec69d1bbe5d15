"""Artifacts saved by an earlier build must still open, and give the answers that they should.

Those of format 1 lie in `stored` and are never replaced. After raising a method's version, add its
sample to `stored/versions`, and keep the earlier ones if they were released:

    .venv/bin/python tests/plugin/test_stored_models.py verified
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from q2_its2vec.core import storage
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.evaluation.fold_result import FoldResult
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.simulation import simulate_reference
from q2_its2vec.core.stored_inputs import StoredInputs
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.core.versions import METHOD_VERSIONS
from q2_its2vec.plugin.compat import Artifact
from q2_its2vec.plugin.plugin_setup import plugin
from q2_its2vec.plugin.types.models import HFTClassifierDirFmt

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


def stored_answers(name):
    return pd.read_csv(STORED / f"{name}.tsv", sep="\t", index_col=0, na_filter=False)


def current(method):
    return f"versions/{method}-{METHOD_VERSIONS[method]}"


@pytest.mark.parametrize("name", ["embedding", "vectors", "fold", *map(current, METHOD_VERSIONS)])
def test_a_stored_artifact_gives_its_stored_answers(name):
    assert_frame_equal(answers(name), stored_answers(name), rtol=0, atol=2e-4)


@pytest.mark.parametrize("method", METHOD_VERSIONS)
def test_a_format_1_classifier_answers_as_a_fresh_fit_does(method, caplog):
    old = Artifact.load(STORED / f"{method}.qza")
    old.validate()
    assert "migrate-classifier" not in caplog.text
    directory = old.view(HFTClassifierDirFmt)
    inputs = StoredInputs.from_stored(storage.load(str(directory), "classifier"))
    lineages = list(map(inputs.reference.taxonomy.lineage, inputs.reference.nodes))
    assert len(lineages) == 36
    fresh = Classifier.fit(inputs.reference.sequences, lineages, inputs.settings, inputs.embedding)
    table = old.view(Classifier).classify(READS)
    assert "qiime its2vec migrate-classifier" in caplog.text
    assert_frame_equal(table, fresh.classify(READS))
    for now, then in zip(table["Taxon"], stored_answers(method)["Taxon"], strict=True):
        assert now.startswith(then) or then.startswith(now) or "Unassigned" in (now, then)

    caplog.clear()
    (migrated,) = plugin.methods["migrate_classifier"](old)
    assert_frame_equal(migrated.view(Classifier).classify(READS), table)
    assert caplog.text.count("migrate-classifier") == 1


def store(method):
    higher = {"k_higher": 5, "min_classes": 4} if method == "hftc" else {}
    settings = FitSettings.resolve(method, **SMALL, **higher, trees=10)
    fitted = Classifier.fit(*simulate_reference(n_species=12, strains=3), settings)
    Artifact.import_data("HFTClassifier", fitted).save(str(STORED / f"{current(method)}.qza"))
    answers(current(method)).to_csv(STORED / f"{current(method)}.tsv", sep="\t")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        store(argument)
