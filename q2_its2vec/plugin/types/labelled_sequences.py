"""The semantic type of a downloaded reference, and the two ways of importing one."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from q2_types.feature_data import FeatureData

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.reference.downloads import join_lineages, read_labelled
from q2_its2vec.core.sequences.fasta import open_file
from q2_its2vec.plugin.compat import SemanticType, ValidationError, model
from q2_its2vec.plugin.registry import plugin

LabelledSequence = SemanticType("LabelledSequence", variant_of=FeatureData.field["type"])

_FILE = "labelled-sequences.fasta"


@contextmanager
def _as_invalid() -> Iterator[None]:
    """`qiime tools import` shows a traceback for any other kind of error."""
    try:
        yield
    except InputError as error:
        raise ValidationError(str(error)) from None


class LabelledFASTAFormat(model.BinaryFileFormat):
    """FASTA, plain or gzipped, with a lineage or a binomial in each header."""

    def _validate_(self, level: str) -> None:
        with _as_invalid():
            for _ in islice(read_labelled(Path(str(self))), 1 if level == "min" else None):
                pass


LabelledFASTADirectoryFormat = model.SingleFileDirectoryFormat(
    "LabelledFASTADirectoryFormat", _FILE, LabelledFASTAFormat
)


class ReleaseFileFormat(model.BinaryFileFormat):
    """Sequences or their lineages, checked as the two are joined."""

    def _validate_(self, level: str) -> None:
        pass


class FASTAWithTaxonomyDirectoryFormat(model.DirectoryFormat):
    """One FASTA file and one table of IDs and lineages, as in UNITE's QIIME release."""

    sequences = model.File(r".+\.(?i:fasta|fas|fna|fa)(\.gz)?", format=ReleaseFileFormat)
    taxonomy = model.File(
        r".+\.(?i:txt|tsv|csv|tax|classification)(\.gz)?", format=ReleaseFileFormat
    )

    def pair(self) -> tuple[Path, Path]:
        """The sequences and the table."""
        root = Path(str(self))
        files = sorted(p for p in root.rglob("*") if p.is_file() and not p.name.startswith("."))
        fastas, tables = (
            [path for path in files if re.fullmatch(field.pathspec, path.name)]
            for field in (self.sequences, self.taxonomy)
        )
        if (len(fastas), len(tables)) != (1, 1):
            raise ValidationError(
                "The folder must hold one FASTA file (.fasta) and one taxonomy table (.txt, "
                f".tsv or .csv), but holds {listed(path.name for path in files) or 'nothing'}. "
                "Copy the pair that you want into a folder of its own."
            )
        return fastas[0], tables[0]

    def validate(self, level: str = "max") -> None:
        # Ahead of the framework's check, which would only object to the release's README.
        self.pair()
        super().validate(level)


plugin.register_semantic_types(LabelledSequence)
plugin.register_formats(
    LabelledFASTAFormat,
    LabelledFASTADirectoryFormat,
    ReleaseFileFormat,
    FASTAWithTaxonomyDirectoryFormat,
)
plugin.register_artifact_class(
    FeatureData[LabelledSequence],
    LabelledFASTADirectoryFormat,
    description="Reference sequences with their lineages in the FASTA headers.",
)


@plugin.register_transformer
def unpack_fasta(fasta: LabelledFASTAFormat) -> LabelledFASTADirectoryFormat:  # type: ignore[valid-type]
    directory = LabelledFASTADirectoryFormat()
    with open_file(str(fasta)) as packed, (directory.path / _FILE).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return directory


@plugin.register_transformer
def join_release(release: FASTAWithTaxonomyDirectoryFormat) -> LabelledFASTAFormat:
    fasta = LabelledFASTAFormat()
    with _as_invalid(), open(str(fasta), "w", encoding="utf-8") as output:
        join_lineages(*release.pair(), output)
    # The framework checks only the start of what a transformer gives.
    fasta.validate("max")
    return fasta
