"""QIIME 2's sequences and taxonomies, read without an object per record and with IDs as text."""

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, TSVTaxonomyFormat

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta, write_fasta
from q2_its2vec.core.sequences.identifiers import check_lineages, count_unique
from q2_its2vec.core.step5_naming.table import TAXON
from q2_its2vec.plugin.registry import plugin


@plugin.register_transformer
def read_sequences(fasta: DNAFASTAFormat) -> Sequences:
    return read_fasta(str(fasta))


@plugin.register_transformer
def write_sequences(sequences: Sequences) -> DNAFASTAFormat:
    fasta = DNAFASTAFormat()
    write_fasta(sequences, str(fasta))
    return fasta


def read_taxonomy(taxonomy: TSVTaxonomyFormat) -> pd.DataFrame:
    """Read every cell as text; q2-types' own view would turn the ID `NA` into a missing value."""
    table = pd.read_csv(str(taxonomy), sep="\t", dtype=object, na_filter=False, index_col=False)
    table = table.set_index(table.columns[0]).rename(index=str.strip)
    count_unique(lambda: [table.index], "rows of the taxonomy")
    return table


def lineages_of(sequences: Sequences, taxonomy: TSVTaxonomyFormat) -> list[str]:
    """Return each sequence's lineage, refusing sequences without one."""
    lineages: list[str] = read_taxonomy(taxonomy)[TAXON].reindex(sequences.ids).tolist()
    check_lineages(sequences.ids, lineages)
    return lineages
