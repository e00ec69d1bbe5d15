"""What the types that are stored as one metadata file share."""

from typing import Any

from q2_its2vec.plugin.compat import Metadata, ValidationError, framework
from q2_its2vec.plugin.registry import plugin


def metadata_columns(file: Any) -> set[str]:
    """The columns of a file that is being validated."""
    try:
        return set(Metadata.load(str(file)).columns)
    except framework.metadata.MetadataFileError as error:
        raise ValidationError(str(error)) from error


def register_metadata_type(kind: Any, file_format: Any, folder_format: Any, about: str) -> None:
    """Register the formats of a type, and their transformers from and to `Metadata`."""
    plugin.register_formats(file_format, folder_format)
    plugin.register_artifact_class(kind, folder_format, description=about)

    @plugin.register_transformer
    def write(metadata: Metadata) -> file_format:  # type: ignore[valid-type]
        file = file_format()
        Metadata.save(metadata, str(file))
        return file

    @plugin.register_transformer
    def read(file: file_format) -> Metadata:  # type: ignore[valid-type]
        return Metadata.load(str(file))
