"""The semantic type of the reports on a reference, which `qiime metadata tabulate` shows."""

from q2_its2vec.plugin.compat import SemanticType, ValidationError, model
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.metadata_files import metadata_columns, register_metadata_type

CurationReport = SemanticType("CurationReport")


class CurationReportFormat(model.TextFileFormat):
    """A metadata file with one row for each step of a curation, or for each addition."""

    def _validate_(self, level: str) -> None:
        columns = metadata_columns(self)
        if not {"reason", "removed", "remaining"} <= columns and "placed by" not in columns:
            raise ValidationError("It needs the columns of curate-reference or add-references.")


CurationReportDirectoryFormat = model.SingleFileDirectoryFormat(
    "CurationReportDirectoryFormat", "report.tsv", CurationReportFormat
)

plugin.register_semantic_types(CurationReport)
register_metadata_type(
    CurationReport,
    CurationReportFormat,
    CurationReportDirectoryFormat,
    "What curate-reference removed and why, or how add-references placed each record.",
)
