"""The semantic type of the reports on a reference, which `qiime metadata tabulate` shows."""

from q2_its2vec.plugin.compat import Metadata, SemanticType, ValidationError, framework, model
from q2_its2vec.plugin.registry import plugin

CurationReport = SemanticType("CurationReport")


class CurationReportFormat(model.TextFileFormat):
    """A metadata file with one row for each step of a curation, or for each addition."""

    def _validate_(self, level: str) -> None:
        try:
            columns = Metadata.load(str(self)).columns
        except framework.metadata.MetadataFileError as error:
            raise ValidationError(str(error)) from error
        if not {"reason", "removed", "remaining"} <= set(columns) and "placed by" not in columns:
            raise ValidationError("It needs the columns of curate-reference or add-references.")


CurationReportDirectoryFormat = model.SingleFileDirectoryFormat(
    "CurationReportDirectoryFormat", "report.tsv", CurationReportFormat
)

plugin.register_semantic_types(CurationReport)
plugin.register_formats(CurationReportFormat, CurationReportDirectoryFormat)
plugin.register_artifact_class(
    CurationReport,
    CurationReportDirectoryFormat,
    description="What curate-reference removed and why, or how add-references placed each record.",
)


@plugin.register_transformer
def write_report(report: Metadata) -> CurationReportFormat:  # type: ignore[valid-type]
    table = CurationReportFormat()
    Metadata.save(report, str(table))
    return table


@plugin.register_transformer
def read_report(table: CurationReportFormat) -> Metadata:  # type: ignore[valid-type]
    return Metadata.load(str(table))
