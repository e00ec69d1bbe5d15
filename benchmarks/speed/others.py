"""Sections that time the remaining actions and the estimators, on a small and a large input."""

from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common.cases import as_artifact
from benchmarks.common.commands import QIIME, Cost, qiime, run
from benchmarks.common.tables import print_table
from benchmarks.common.targets import figure
from benchmarks.speed.measures import MANY_READS, print_costs, timed
from benchmarks.speed.workspace import Workspace
from q2_its2vec.core.estimators import HFTClassifier, Its2Vec
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta, write_fasta
from q2_its2vec.plugin.compat import Artifact

# The reference, the reference for actions that fit again and again, the reads, and the reads of a
# distance matrix or an inspection.
_SIZES = {"small": ("tiny", "tiny", 100, 100), "large": ("large", "small", MANY_READS, 2_000)}
# Strains of a new genus, which must be placed by their sequences.
_ADDED = 100


def actions(work: Workspace) -> None:
    """Every other action, as a whole command."""
    for title, (reference, refitted, reads, compared) in _SIZES.items():
        costs = _preparing(work, reference) | _refitting(work, refitted)
        costs |= _describing(work, reference, work.scaled(reads, 100), work.scaled(compared, 100))
        print_costs(
            f"Other actions on {title} simulated inputs, up to {work.threads} threads", costs
        )


def estimators(work: Workspace) -> None:
    """The scikit-learn estimators, on lists of strings, and the Artifact API."""
    from qiime2.plugins import its2vec

    rows: list[list[object]] = []
    for _, reference, count, _ in _SIZES.values():
        sequences, lineages = work.labelled(reference)
        references = sequences.strings()
        reads = read_fasta(work.reads(work.scaled(count, 100)).fasta).strings()
        embedder = Its2Vec(epochs=1, n_jobs=work.threads)
        classifier = HFTClassifier(n_jobs=work.threads)
        calls: dict[str, tuple[Any, ...]] = {
            "Its2Vec(epochs=1).fit": (embedder.fit, references),
            "Its2Vec.transform": (embedder.transform, reads),
            "HFTClassifier.fit": (classifier.fit, references, lineages),
            "HFTClassifier.predict": (classifier.predict, reads),
            "Artifact API: classify": (
                partial(its2vec.actions.classify, n_jobs=work.threads),
                Artifact.load(work.reads(len(reads)).artifact),
                Artifact.load(work.classifier(reference, "verified")),
            ),
        }
        for name, call in calls.items():
            if len(rows) < len(calls):
                timed(*call)  # A process's first call imports libraries and loads kernels.
            rows.append(
                [
                    f"`{name}`",
                    len(references),
                    len(references if name.endswith("fit") else reads),
                    figure(timed(*call)),
                ]
            )
    header = ["Call", "References", "Sequences given", "Wall (s)"]
    print_table(f"Estimators, {work.threads} threads", header, rows)


def _action(work: Workspace, action: str, **options: Any) -> Cost:
    """Run an action, leaving its outputs in a folder named after it."""
    return qiime("its2vec", action, **options, output_dir=work.scratch(action))


def _output(work: Workspace, action: str, name: str) -> Path:
    return work.scratch_folder / action / f"{name}.qza"


def _preparing(work: Workspace, reference: str) -> dict[str, Cost]:
    sequences, lineages = work.labelled(reference)
    headers = [f"{name}|{text}|" for name, text in zip(sequences.ids, lineages, strict=True)]
    fasta, imported = work.scratch("download.fasta"), work.scratch("download.qza")
    write_fasta(Sequences(headers, sequences.codes, sequences.offsets), fasta)
    files = "--input-path", fasta, "--output-path", imported
    artifacts = dict(zip(("i_sequences", "i_taxonomy"), work.reference(reference), strict=True))
    classifier = work.classifier(reference, "verified")
    added = sequences.take(range(0, len(lineages), 1 + len(lineages) // _ADDED))
    names = [f"added{row} Novum novum" for row in range(len(added))]
    write_fasta(
        Sequences(names, added.codes, added.offsets), strains := work.scratch("added.fasta")
    )
    additions = as_artifact(strains, "FeatureData[LabelledSequence]", work.scratch("added.qza"))
    costs = {
        "tools import": run(
            QIIME, "tools", "import", "--type", "FeatureData[LabelledSequence]", *files
        ),
        "split-reference": _action(work, "split-reference", i_reference=imported),
        "curate-reference": _action(work, "curate-reference", **artifacts, p_max_group_size=10),
        "add-references": _action(
            work,
            "add-references",
            i_reference_reads=artifacts["i_sequences"],
            i_reference_taxonomy=artifacts["i_taxonomy"],
            i_additions=additions,
        ),
        "migrate-classifier": _action(work, "migrate-classifier", i_classifier=classifier),
        "summarize-classifier": _action(
            work, "summarize-classifier", i_classifier=classifier, p_n_jobs=work.threads
        ),
    }
    return {f"`{name}`, {len(lineages):,} references": cost for name, cost in costs.items()}


def _refitting(work: Workspace, reference: str) -> dict[str, Cost]:
    sequences, taxonomy = work.reference(reference)
    experiment = {"i_reference_reads": sequences, "i_reference_taxonomy": taxonomy, "p_folds": 2}
    options = {
        "fit-embedding": ("one epoch", {"i_sequences": sequences, "p_epochs": 1}),
        "cross-validate": ("two folds", experiment),
        "tune": (
            "two folds, two k, one epoch",
            {**experiment, "p_sweeps": "k", "p_k": [6, 7], "p_epochs": 1},
        ),
    }
    size = work.simulated_size(reference)[1]
    return {
        f"`{name}` ({note}), {size:,} references": _action(
            work, name, **given, p_n_jobs=work.threads
        )
        for name, (note, given) in options.items()
    }


def _describing(work: Workspace, reference: str, count: int, compared: int) -> dict[str, Cost]:
    reads = work.reads(count).artifact
    both = {"i_reads": reads, "i_classifier": work.classifier(reference, "verified")}
    embedding = _output(work, "fit-embedding", "embedding")
    # classify-sklearn stands in for the truth, and classify is the classifier under evaluation.
    expected = _output(work, "classify-sklearn", "classification")
    observed = _output(work, "classify", "classification")
    options: dict[str, dict[str, Any]] = {
        "classify": {**both, "p_n_jobs": work.threads},
        "classify-sklearn": {**both, "p_n_jobs": work.threads, "p_confidence": "disable"},
        "summarize-classification": {"i_classification": observed},
        "evaluate-classification": {
            "i_expected_taxonomy": expected,
            "i_observed_taxonomies": observed,
        },
        "embed-map": both,
        "embed": {"i_sequences": reads, "i_embedding": embedding},
    }
    costs = {
        f"`{name}`, {count:,} reads": _action(work, name, **given)
        for name, given in options.items()
    }
    if compared != count:
        _action(work, "embed", i_sequences=work.reads(compared).artifact, i_embedding=embedding)
    distances = _action(work, "embed-distances", i_vectors=_output(work, "embed", "vectors"))
    inspected = _action(work, "inspect-reads", **both | {"i_reads": work.reads(compared).artifact})
    return costs | {
        f"`embed-distances`, {compared:,} reads": distances,
        f"`inspect-reads`, {compared:,} reads": inspected,
    }
