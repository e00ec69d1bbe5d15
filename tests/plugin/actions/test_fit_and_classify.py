import uuid
import zipfile
from importlib import import_module

import biom
import numpy as np
import pandas as pd
import pytest
from q2_types.feature_data import DNAFASTAFormat, TSVTaxonomyFormat

from q2_its2vec import HFTClassifier
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.simulation import simulate_reads, simulate_reference
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.plugin.actions.classify_sklearn import _collate_classifications, _split_reads
from q2_its2vec.plugin.compat import (
    HAS_THREADS,
    Artifact,
    Collection,
    Metadata,
    ValidationError,
    framework,
)
from q2_its2vec.plugin.types.feature_data import read_taxonomy

PLUGINS = framework.sdk.PluginManager().plugins
ACTIONS = PLUGINS["its2vec"].actions
SEQUENCES, LINEAGES = simulate_reference(n_species=20, strains=3)
AWKWARD_IDS = ["001", "1e5", "NA", '"quoted', "é"]
REFERENCE = Sequences.from_strings(SEQUENCES.strings(), AWKWARD_IDS + SEQUENCES.ids[5:])
READS, TRUTH = simulate_reads(SEQUENCES, LINEAGES, 12)
READS = Sequences.from_strings([*READS.strings(), "N" * 99], [*READS.ids, "blank"])


def sequences(batch):
    return Artifact.import_data("FeatureData[Sequence]", batch)


def taxonomy(ids, lineages):
    table = pd.Series(lineages, pd.Index(ids, name="Feature ID"), name="Taxon")
    return Artifact.import_data("FeatureData[Taxonomy]", table)


def table_of(artifact):
    return read_taxonomy(artifact.view(TSVTaxonomyFormat))


def other_action(plugin, action):
    if plugin not in PLUGINS:
        pytest.skip(f"q2-{plugin} is not installed")
    return PLUGINS[plugin].actions[action]


@pytest.fixture(scope="module")
def reference():
    # In another order, and with a row to spare.
    return sequences(REFERENCE), taxonomy(["spare", *REFERENCE.ids][::-1], [*LINEAGES[::-1], "x"])


@pytest.fixture(scope="module")
def classifier(reference):
    return ACTIONS["fit_classifier"](*reference).classifier


@pytest.fixture(scope="module")
def reads():
    return sequences(READS)


@pytest.fixture(scope="module")
def classification(reads, classifier):
    return ACTIONS["classify"](reads, classifier).classification


def test_reads_get_their_species_in_their_order(classification):
    table = table_of(classification)
    assert list(table.index) == READS.ids
    assert table["Taxon"].tolist() == [*TRUTH, "Unassigned"]
    assert (
        classification.view(pd.DataFrame).drop(columns="Nearest reference").notna().all(axis=None)
    )
    classification.validate()


def test_awkward_ids_are_unchanged(reference, classifier):
    table = table_of(ACTIONS["classify"](reference[0], classifier).classification)
    assert list(table.index[:5]) == AWKWARD_IDS


def test_progress_is_shown(reads, classifier, capsys):
    ACTIONS["classify"](reads, classifier)
    assert "Classified 13 of 13 reads" in capsys.readouterr().err


def test_other_plugins_take_the_output(classification):
    counts = biom.Table(np.ones((len(READS), 2)), READS.ids, ["s1", "s2"])
    counts = Artifact.import_data("FeatureTable[Frequency]", counts)
    (kingdoms,) = other_action("taxa", "collapse")(counts, classification, level=1)
    assert kingdoms.view(pd.DataFrame).loc["s1"].to_dict() == {"k__Fungi": 12, "Unassigned": 1}
    samples = Metadata(pd.DataFrame({"site": ["a", "b"]}, pd.Index(["s1", "s2"], name="id")))
    assert other_action("taxa", "barplot")(counts, classification, samples).visualization
    assert other_action("metadata", "tabulate")(classification.view(Metadata)).visualization


def test_merge_taxa_fills_no_cell_from_another_run(classification, classifier):
    named_blank = Sequences.from_strings(READS.strings()[:1], ["blank"])
    (other,) = ACTIONS["classify"](sequences(named_blank), classifier)
    (merged,) = other_action("feature-table", "merge_taxa")([classification, other])
    assert (
        table_of(merged).loc["blank"].to_dict() == table_of(classification).loc["blank"].to_dict()
    )


@pytest.mark.parametrize(
    "options", [{}, {"confidence": "disable"}, {"confidence": 0.99, "read_orientation": "both"}]
)
def test_classify_sklearn_gives_the_first_columns_of_classify(reads, classifier, options):
    own = {"reads_per_batch": 5, "pre_dispatch": "all", "n_jobs": 0 if HAS_THREADS else -1}
    (brief,) = ACTIONS["classify_sklearn"](reads, classifier, **options, **own)
    (full,) = ACTIONS["classify"](reads, classifier, **options)
    assert table_of(brief).equals(table_of(full)[["Taxon", "Confidence"]])


@pytest.mark.skipif(Collection is None, reason="--parallel dates from QIIME 2 2023.5")
def test_parallel_batches_give_the_serial_table(reads, classifier, classification, tmp_path):
    import parsl

    executor = parsl.ThreadPoolExecutor(label="default", max_threads=2)
    config = parsl.Config([executor], run_dir=str(tmp_path))
    with import_module(f"{framework.__name__}.sdk.parallel_config").ParallelConfig(config):
        # More than ten batches, so that sorting their numbers as text would show.
        (brief,) = ACTIONS["classify_sklearn"].parallel(reads, classifier, 1)._result()
        assert parsl.dfk().task_count >= len(READS) + 2
    assert table_of(brief).equals(table_of(classification)[["Taxon", "Confidence"]])


def test_classify_sklearn_has_the_signature_of_the_installed_original():
    original = other_action("feature-classifier", "classify_sklearn").signature
    ours = ACTIONS["classify_sklearn"].signature
    assert list(ours.signature_order) == list(original.signature_order)
    assert list(ours.outputs) == list(original.outputs)
    for name, spec in original.parameters.items():
        assert spec.qiime_type <= ours.parameters[name].qiime_type
        assert spec.default == ours.parameters[name].default


@pytest.mark.parametrize("size, lengths", [(1, [1] * 13), (5, [5, 5, 3]), (13, [13]), (99, [13])])
def test_split_and_collated_parts_give_the_whole(
    reads, classifier, classification, monkeypatch, size, lengths
):
    monkeypatch.setattr("q2_its2vec.core.sequences.fasta._BLOCK_BYTES", 1_000)
    parts = _split_reads(reads.view(DNAFASTAFormat), size)
    assert [len(read_fasta(str(part))) for part in parts] == lengths
    model, tables = classifier.view(Classifier), [TSVTaxonomyFormat() for _ in parts]
    for part, table in zip(parts, tables, strict=True):
        model.classify_file(str(part), str(table))
    assert read_taxonomy(_collate_classifications(tables)).equals(table_of(classification))


def test_an_embedding_is_saved_and_used(reference, tmp_path):
    (embedding,) = ACTIONS["fit_embedding"](reference[0], k=[5, 6], dimensions=8, epochs=1)
    embedding = Artifact.load(embedding.save(str(tmp_path / "embedding")))
    embedding.validate()
    (fitted,) = ACTIONS["fit_classifier"](*reference, embedding)
    fitted = fitted.view(Classifier)
    assert (fitted.settings.k, fitted.settings.dimensions) == ((5, 6), 8)
    used, given = fitted.model.extractor.centroids.embedding, embedding.view(Embedding)
    assert np.array_equal(used.transform(READS), given.transform(READS))
    with pytest.raises(InputError, match="does not suit"):
        ACTIONS["fit_classifier"](*reference, embedding, method="hftc")


def test_class_weights_come_from_a_table_of_one_sample(reference):
    def fit(weights):
        table = biom.Table(weights, sorted(set(LINEAGES)), list("ab")[: weights.shape[1]])
        table = Artifact.import_data("FeatureTable[RelativeFrequency]", table)
        return ACTIONS["fit_classifier"](*reference, class_weight=table).classifier

    fitted = fit(np.array([[0.81]] + [[0.01]] * 19)).view(Classifier)
    assert fitted.reference.taxonomy.lineage(fitted.weights.argmax()) in min(LINEAGES)
    with pytest.raises(InputError, match="one sample"):
        fit(np.full((20, 2), 0.05))


def test_faults_in_the_input_are_named(reference, classifier, tmp_path):
    with pytest.raises(InputError, match="no lineage: '001', '1e5'"):
        ACTIONS["fit_classifier"](reference[0], taxonomy(REFERENCE.ids[2:], LINEAGES[2:]))
    (tmp_path / "twice.tsv").write_text("Feature ID\tTaxon\n001\tk__A\n001\tk__B\n")
    twice = Artifact.import_data("FeatureData[Taxonomy]", tmp_path / "twice.tsv")
    with pytest.raises(InputError, match="duplicate IDs: '001'"):
        ACTIONS["fit_classifier"](reference[0], twice)
    empty = sequences(Sequences.from_strings([]))
    others = {"fit_embedding": [], "fit_classifier": [reference[1]], "classify": [classifier]}
    for action, inputs in others.items():
        with pytest.raises(InputError, match="are empty"):
            ACTIONS[action](empty, *inputs)


@pytest.mark.parametrize(
    "name, edit, message",
    [
        ("reference.codes.npy", lambda data: data[:-9], "damaged.*reference.codes.npy"),
        ("values.json", lambda data: data.replace(b"Fungi", b"Fungo"), "damaged.*values.json"),
        ("manifest.json", lambda data: data.replace(b'version": ', b'version": 9'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_artifact_is_refused(reads, classifier, tmp_path, name, edit, message):
    with (
        zipfile.ZipFile(classifier.save(str(tmp_path / "whole.qza"))) as whole,
        zipfile.ZipFile(tmp_path / "edited.qza", "w") as edited,
    ):
        # Another UUID, or QIIME 2 would use its cached copy of the whole artifact.
        old, new = str(classifier.uuid), str(uuid.uuid4())
        for member in whole.namelist():
            data = whole.read(member).replace(old.encode(), new.encode())
            edited.writestr(member.replace(old, new), edit(data) if member.endswith(name) else data)
    artifact = Artifact.load(tmp_path / "edited.qza")
    with pytest.raises((InputError, ValidationError), match=message):
        ACTIONS["classify"](reads, artifact)
    artifact.export_data(tmp_path / "exported")
    with pytest.raises(ValidationError, match=message):
        Artifact.import_data("HFTClassifier", tmp_path / "exported")


def test_classifiers_pass_between_qiime_and_the_estimator(classifier, reads, tmp_path):
    classifier.export_data(tmp_path / "exported")
    estimator = HFTClassifier.load(tmp_path / "exported")
    assert list(estimator.predict(READS)) == [*TRUTH, "Unassigned"]
    estimator.save(tmp_path / "saved")
    imported = Artifact.import_data("HFTClassifier", tmp_path / "saved")
    (again,) = ACTIONS["classify"](reads, imported)
    assert table_of(again)["Taxon"].tolist() == [*TRUTH, "Unassigned"]
