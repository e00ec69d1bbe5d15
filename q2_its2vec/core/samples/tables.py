"""The counts of many samples, as a table of taxa, its taxonomy and the samples' statistics."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from scipy import sparse

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.files import open_output
from q2_its2vec.core.sequences.fasta import FilePath
from q2_its2vec.core.step5_naming.table import FEATURE_ID, TAXON
from q2_its2vec.core.taxonomy.tree import UNASSIGNED

FILES = "table.tsv", "taxonomy.tsv", "stats.tsv"

log = logging.getLogger(__name__)


class Tables(NamedTuple):
    """Counts of taxa (rows) by sample; each taxon's ID and lineage; each sample's statistics."""

    counts: sparse.csr_matrix
    taxonomy: pd.DataFrame
    stats: pd.DataFrame

    @classmethod
    def of(cls, taxa: Mapping[str, Mapping[str, int]], stats: pd.DataFrame) -> Tables:
        """Tabulate each sample's counts by lineage. An ID depends on its lineage alone."""
        # A taxonomy needs a row, even where no sample has a read.
        lineages = pd.Index(sorted(set().union(*taxa.values())) or [UNASSIGNED], dtype=object)
        counts = sparse.lil_matrix((len(stats), len(lineages)), dtype="int64")
        for row, sample in enumerate(stats.index):
            counts[row, lineages.get_indexer(list(taxa[sample]))] = list(taxa[sample].values())
        ids = [hashlib.md5(each.encode(), usedforsecurity=False).hexdigest() for each in lineages]
        taxonomy = pd.DataFrame({TAXON: lineages}, pd.Index(ids, name=FEATURE_ID))
        return cls(counts.T.tocsr(), taxonomy, stats.rename_axis("sample-id"))

    def write(self, folder: Path) -> None:
        """Write the `FILES`."""
        table = pd.DataFrame(self.counts.toarray(), self.taxonomy.index, self.stats.index)
        for name, frame in zip(FILES, (table, self.taxonomy, self.stats), strict=True):
            with open_output(folder / name) as file:
                frame.to_csv(file, sep="\t")


def classify_samples(
    samples: Mapping[str, Sequence[FilePath]],
    classifier: Classifier,
    confidence: float | None,
    n_jobs: int = 1,
) -> Tables:
    """Classify each sample's one or two FASTQ files, one sample at a time."""
    from q2_its2vec.core.samples.sample import STATS, count_taxa

    taxa, rows = {}, []
    for number, (sample, paths) in enumerate(samples.items(), 1):
        log.info("Classifying sample %s (%d of %d)", sample, number, len(samples))
        taxa[sample], stats = count_taxa(paths, classifier, confidence, n_jobs)
        rows.append([stats[column] for column in STATS])
    return Tables.of(taxa, pd.DataFrame(rows, list(samples), list(STATS)))
