"""The semantic type of sequences' vectors, which any action can take as metadata."""

import numpy as np
import pandas as pd
from q2_types.feature_data import FeatureData

from q2_its2vec.core.errors import listed
from q2_its2vec.core.step5_naming.table import FEATURE_ID
from q2_its2vec.plugin.compat import Metadata, SemanticType, ValidationError, model
from q2_its2vec.plugin.registry import plugin

SequenceVector = SemanticType("SequenceVector", variant_of=FeatureData.field["type"])

_QUICK_ROWS = 10


class SequenceVectorsFormat(model.TextFileFormat):
    """Tab-separated: a column "Feature ID", then a column of numbers for each dimension."""

    def read(self, rows: int | None = None) -> pd.DataFrame:
        table = pd.read_csv(
            str(self), sep="\t", dtype={FEATURE_ID: object}, na_filter=False, nrows=rows
        )
        if table.columns[0] != FEATURE_ID:
            raise ValueError(f"the first column is not {FEATURE_ID!r}")
        if len(repeated := table[FEATURE_ID][table[FEATURE_ID].duplicated()]):
            raise ValueError(f"it repeats the IDs {listed(repeated)}")
        return table.set_index(FEATURE_ID).astype(float)

    def _validate_(self, level: str) -> None:
        try:
            vectors = self.read(_QUICK_ROWS if level == "min" else None)
        except ValueError as error:
            raise ValidationError(f"This is not a table of vectors: {error}.") from error
        if vectors.empty or not np.isfinite(vectors.to_numpy()).all():
            raise ValidationError("A table of vectors needs at least one, and only finite numbers.")


SequenceVectorsDirectoryFormat = model.SingleFileDirectoryFormat(
    "SequenceVectorsDirectoryFormat", "vectors.tsv", SequenceVectorsFormat
)

plugin.register_semantic_types(SequenceVector)
plugin.register_formats(SequenceVectorsFormat, SequenceVectorsDirectoryFormat)
plugin.register_artifact_class(
    FeatureData[SequenceVector],
    SequenceVectorsDirectoryFormat,
    description="A vector for each sequence: the mean of its k-mers' vectors.",
)


@plugin.register_transformer
def write_vectors(vectors: pd.DataFrame) -> SequenceVectorsFormat:
    table = SequenceVectorsFormat()
    vectors.to_csv(str(table), sep="\t", index_label=FEATURE_ID)
    return table


@plugin.register_transformer
def read_vectors(table: SequenceVectorsFormat) -> pd.DataFrame:
    return table.read()


@plugin.register_transformer
def vectors_as_metadata(table: SequenceVectorsFormat) -> Metadata:  # type: ignore[valid-type]
    return Metadata(table.read())
