"""Kraken 2 at its defaults, on a database built from a reference."""

from pathlib import Path

import pandas as pd

from benchmarks.common.commands import Cost, install, run
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.core.taxonomy.tree import UNASSIGNED

_ROOT = 1


def build_database(sequences: Sequences, lineages: list[str], folder: Path) -> Path:
    """Build a database in a new folder. Each taxon's name is its whole lineage."""
    install("kraken2")
    taxa, parents = {UNASSIGNED: _ROOT}, {_ROOT: _ROOT}
    for lineage in dict.fromkeys(lineages):
        names, parent = lineage.split(";"), _ROOT
        for depth in range(1, len(names) + 1):
            taxon = taxa.setdefault(";".join(names[:depth]), len(taxa) + 1)
            parents[taxon], parent = parent, taxon
    dumps = {
        "nodes": [(taxon, parent, "no rank") for taxon, parent in parents.items()],
        "names": [(taxon, lineage, "", "scientific name") for lineage, taxon in taxa.items()],
    }
    (folder / "taxonomy").mkdir(parents=True)
    for name, rows in dumps.items():
        lines = ("\t|\t".join(map(str, row)) + "\t|\n" for row in rows)
        (folder / "taxonomy" / f"{name}.dmp").write_text("".join(lines), encoding="utf-8")
    labels = [f"r{row}|kraken:taxid|{taxa[lineage]}" for row, lineage in enumerate(lineages)]
    fasta = folder / "reference.fasta"
    write_fasta(Sequences(labels, sequences.codes, sequences.offsets), fasta)
    run("kraken2-build", "--db", folder, "--add-to-library", fasta, "--no-masking")
    run("kraken2-build", "--db", folder, "--build")
    return folder


def classify(reads: Path, database: Path, output: Path, threads: int = 1) -> Cost:
    """Classify a FASTA file, writing names as the other classifiers do."""
    return run(
        "kraken2", "--db", database, "--threads", threads, "--use-names", "--output", output, reads
    )


def read_answers(path: Path) -> pd.DataFrame:
    """Taxon by ID. Kraken 2 states no confidence."""
    rows = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        status, name, taxon, *_ = line.split("\t")
        rows[name] = taxon.rpartition(" (taxid")[0] if status == "C" else UNASSIGNED
    return pd.DataFrame({"Taxon": rows, "Confidence": -1})
