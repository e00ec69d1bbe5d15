"""Cases, read from a folder or split from a download, and their files as QIIME 2 artifacts."""

import argparse
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.common.scorer import RANKS, bare_names
from benchmarks.common.split import hold_out
from q2_its2vec.core.reference.downloads import read_labelled
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.plugin.compat import Artifact

# The name of a download's one case.
DOWNLOAD = "download"
# Naive Bayes and DADA2 take tens of milliseconds per read.
_MOST_HELD_OUT = 2000


class Case(NamedTuple):
    """A reference with its lineages, and queries with their truth (Taxon, Region) in order."""

    sequences: Sequences
    lineages: list[str]
    queries: Sequences
    truth: pd.DataFrame


def add_data_argument(parser: argparse.ArgumentParser) -> None:
    """The first argument of every benchmark."""
    parser.add_argument(
        "data",
        type=Path,
        help="a FASTA file with lineages in its headers, or a folder that holds cases/",
    )


def case_names(parser: argparse.ArgumentParser, data: Path, wanted: Iterable[str]) -> list[str]:
    """A download's one case, or the wanted ones of a folder, which must all be there."""
    if data.is_file():
        return [DOWNLOAD]
    for name in wanted:
        if not (data / "cases" / name).is_dir():
            parser.error(f"{data} is neither a file nor a folder that holds cases/{name}")
    return list(wanted)


def work_folder(work: Path, data: Path) -> Path:
    """Where to keep what is made from the data. Each download has its own, by its contents."""
    return work / f"{data.name}-{zlib.crc32(data.read_bytes()):08x}" if data.is_file() else work


def read_reference(data: Path, name: str) -> tuple[Sequences, list[str]]:
    """The whole of a download, or a case's reference."""
    if not data.is_file():
        return read_case(data, name)[:2]
    batches = list(read_labelled(data))
    lineages = [_seven_ranks(lineage) for batch in batches for lineage in batch.lineages]
    return Sequences.concatenate(batch.sequences for batch in batches), lineages


def split_case(sequences: Sequences, lineages: list[str]) -> Case:
    """Hold out strains, species and genera, and read them as given, as ITS1 and as ITS2."""
    split = hold_out(Reference.build(sequences, lineages))
    by_id = dict(zip(sequences.ids, lineages, strict=True))
    truth = pd.DataFrame({"Source": split.queries.ids, "Region": split.regions})
    if truth.empty:
        raise SystemExit("The reference has too few named species to hold any out.")
    chosen = np.random.default_rng(0).permutation(truth["Source"].unique())[:_MOST_HELD_OUT]
    truth = truth[truth["Source"].isin(chosen)]
    reads, ids = split.queries.take(truth.index), list(truth["Source"] + "_" + truth["Region"])
    truth = truth.assign(Taxon=truth["Source"].map(by_id))[["Taxon", "Region"]].set_axis(ids)
    kept = split.reference.sequences
    queries = Sequences(ids, reads.codes, reads.offsets)
    return Case(kept, [by_id[name] for name in kept.ids], queries, truth)


def _seven_ranks(lineage: str) -> str:
    """Kingdom to species, in a form that every peer takes."""
    *higher, species = (re.sub(r"[\s,]", "_", n) or "unidentified" for n in bare_names(lineage))
    # DADA2's and EUKARYOME's files give the epithet alone, which many genera share.
    if species[0].islower() and species != "unidentified":
        species = f"{higher[-1]}_{species}"
    named = zip(RANKS, (*higher, species), strict=True)
    return ";".join(f"{rank[0]}__{name}" for rank, name in named)


def read_case(data: Path, name: str) -> Case:
    """Split a download, or read ``data/cases/name``."""
    if data.is_file():
        return split_case(*read_reference(data, name))
    folder = data / "cases" / name
    sequences = read_fasta(folder / "reference.fasta.gz")
    queries = read_fasta(folder / "queries.fasta.gz")
    lineages = read_table(folder / "reference.tsv.gz").loc[sequences.ids, "Taxon"].tolist()
    return Case(sequences, lineages, queries, read_table(folder / "truth.tsv.gz").loc[queries.ids])


def read_table(path: Path) -> pd.DataFrame:
    """Read a TSV file, gzipped or not, as text indexed by its first column."""
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    return table.set_index(table.columns[0])


def write_taxonomy(ids: Iterable[str], lineages: Iterable[str], path: Path) -> None:
    """Write the table that QIIME 2 imports as FeatureData[Taxonomy]."""
    pd.DataFrame({"Feature ID": ids, "Taxon": lineages}).to_csv(path, sep="\t", index=False)


def as_artifact(path: Path, semantic_type: str, artifact: Path) -> Path:
    """Import a file and save the artifact, which appears only once it is whole."""
    # The usual level of compression takes minutes for a gigabyte of DNA.
    with patch.object(zlib, "Z_DEFAULT_COMPRESSION", zlib.Z_BEST_SPEED):
        saved = Artifact.import_data(semantic_type, str(path)).save(f"{artifact}.partial")
    return Path(saved).replace(artifact)
