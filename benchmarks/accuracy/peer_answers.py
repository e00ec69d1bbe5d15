"""Each peer's answers to a case's queries, worked out once and kept in a cache folder."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import common
from benchmarks.common import kraken, peers
from benchmarks.common.cases import Case, as_artifact, read_table, write_taxonomy
from benchmarks.common.commands import install, run
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.plugin.compat import Artifact

# The names of their files, in the cache and in a case's peers/ folder.
PEERS = {"SINTAX": "sintax", "Naive Bayes": "naive-bayes", "DADA2": "dada2", "Kraken 2": "kraken2"}


def cache_path(peer: str, case: Case, cache: Path) -> Path:
    """Answers are kept by the data, not by the case's name, so none can go stale."""
    inputs = (*case.sequences.strings(), *case.lineages, *case.queries.ids, *case.queries.strings())
    digest = hashlib.sha256("\n".join(inputs).encode()).hexdigest()[:16]
    return cache / f"{PEERS[peer]}-{digest}.tsv.gz"


def peer_answers(peer: str, case: Case, cache: Path) -> pd.DataFrame:
    """Taxon and Confidence by ID."""
    path = cache_path(peer, case, cache)
    if not path.exists():
        peers.install_peers()
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            reads, written = Path(scratch, "reads.fasta"), Path(scratch, path.name)
            write_fasta(case.queries, reads)
            answers = _RUNNERS[peer](case, reads, Path(scratch))[["Taxon", "Confidence"]]
            answers.to_csv(written, sep="\t", index_label="Feature ID")
            written.replace(path)
    return read_table(path)


def _sintax(case: Case, reads: Path, folder: Path) -> pd.DataFrame:
    peers.write_sintax_database(case.sequences, case.lineages, folder / "database")
    # One thread, since SINTAX's random draws are not repeatable with more.
    peers.sintax(reads, folder / "database", folder / "answers")
    return peers.read_sintax(folder / "answers")


def _naive_bayes(case: Case, reads: Path, folder: Path) -> pd.DataFrame:
    fasta, table = folder / "reference.fasta", folder / "taxonomy.tsv"
    write_fasta(case.sequences, fasta)
    write_taxonomy(case.sequences.ids, case.lineages, table)
    sequences, queries, taxonomy = (
        as_artifact(path, f"FeatureData[{kind}]", path.with_suffix(".qza"))
        for path, kind in ((fasta, "Sequence"), (reads, "Sequence"), (table, "Taxonomy"))
    )
    peers.fit_naive_bayes(sequences, taxonomy, folder / "classifier.qza")
    peers.naive_bayes(queries, folder / "classifier.qza", folder / "answers.qza")
    return Artifact.load(folder / "answers.qza").view(pd.DataFrame)


def _dada2(case: Case, reads: Path, folder: Path) -> pd.DataFrame:
    install("r-bioc-dada2")
    labels = [f"{lineage};" for lineage in case.lineages]
    reference, answers = folder / "reference.fasta", folder / "answers"
    write_fasta(Sequences(labels, case.sequences.codes, case.sequences.offsets), reference)
    run("Rscript", Path(common.__file__).with_name("dada2.R"), reads, reference, answers)
    return pd.read_csv(answers, sep="\t").set_axis(case.queries.ids)


def _kraken(case: Case, reads: Path, folder: Path) -> pd.DataFrame:
    database = kraken.build_database(case.sequences, case.lineages, folder / "database")
    kraken.classify(reads, database, folder / "answers")
    return kraken.read_answers(folder / "answers")


_RUNNERS = dict(zip(PEERS, (_sintax, _naive_bayes, _dada2, _kraken), strict=True))
