"""Demultiplexed reads as their files, and the semantic type of what happened to them."""

import csv
from operator import itemgetter
from typing import Any

from q2_types.per_sample_sequences import (
    SingleLanePerSamplePairedEndFastqDirFmt,
    SingleLanePerSampleSingleEndFastqDirFmt,
)
from q2_types.sample_data import SampleData

from q2_its2vec.plugin.compat import SemanticType, ValidationError, model
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.metadata_files import metadata_columns, register_metadata_type

ClassificationStats = SemanticType("ClassificationStats", variant_of=SampleData.field["type"])


class SampleFiles(dict[str, list[str]]):
    """Each sample's one or two FASTQ files, in the order of the samples' IDs."""


def _sample_files(folder: Any) -> SampleFiles:
    # q2-types' own view would read the ID 001 as the number 1.
    lines = (folder.path / "MANIFEST").read_text("utf-8").splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    files = SampleFiles()
    for row in sorted(rows, key=itemgetter("sample-id", "direction")):
        files.setdefault(row["sample-id"], []).append(str(folder.path / row["filename"]))
    return files


@plugin.register_transformer
def single_files(folder: SingleLanePerSampleSingleEndFastqDirFmt) -> SampleFiles:
    return _sample_files(folder)


@plugin.register_transformer
def paired_files(folder: SingleLanePerSamplePairedEndFastqDirFmt) -> SampleFiles:
    return _sample_files(folder)


class ClassificationStatsFormat(model.TextFileFormat):
    """A metadata file with counts of reads for each sample."""

    def _validate_(self, level: str) -> None:
        if "input" not in metadata_columns(self):
            raise ValidationError("It needs the columns of classify-samples.")


ClassificationStatsDirectoryFormat = model.SingleFileDirectoryFormat(
    "ClassificationStatsDirectoryFormat", "stats.tsv", ClassificationStatsFormat
)

plugin.register_semantic_types(ClassificationStats)
register_metadata_type(
    SampleData[ClassificationStats],
    ClassificationStatsFormat,
    ClassificationStatsDirectoryFormat,
    "What classify-samples made of each sample's reads.",
)
