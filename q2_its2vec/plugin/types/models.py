"""The semantic types of an embedding and of a classifier."""

from collections.abc import Callable
from typing import Any

from q2_its2vec.core import storage
from q2_its2vec.core.classifier import KIND as CLASSIFIER_KIND
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.vectors.embedding import Embedding
from q2_its2vec.plugin.compat import SemanticType, ValidationError, model
from q2_its2vec.plugin.registry import plugin

KmerEmbedding = SemanticType("KmerEmbedding")
HFTClassifier = SemanticType("HFTClassifier")


class ModelJSONFormat(model.BinaryFileFormat):
    """JSON, checked with the directory that holds it."""

    def _validate_(self, level: str) -> None:
        pass


class ModelArrayFormat(model.BinaryFileFormat):
    """A NumPy array, checked with the directory that holds it."""

    def _validate_(self, level: str) -> None:
        pass


class StoredDirectory(model.DirectoryFormat):
    """What `storage.save` writes. A subclass says what kind it holds and how that is rebuilt."""

    manifest = model.File(storage.MANIFEST, format=ModelJSONFormat)
    values = model.File(storage.VALUES, format=ModelJSONFormat)
    arrays = model.FileCollection(storage.ARRAY_FILE, format=ModelArrayFormat)

    kind: str
    from_stored: Callable[[storage.Stored], Any]

    @arrays.set_path_maker
    def array_path(self, name: str) -> str:
        return f"{name}.npy"

    def load(self) -> Any:
        return self.from_stored(storage.load(str(self), self.kind))

    def check(self) -> None:
        self.load()

    @classmethod
    def holding(cls, parts: storage.Parts) -> Any:
        directory = cls()
        storage.save(str(directory), cls.kind, parts)
        return directory

    def validate(self, level: str = "max") -> None:
        # Ahead of the framework's own check, whose complaint about a newer format would mislead.
        try:
            storage.read_manifest(str(self), self.kind)
            if level == "max":
                self.check()
        except InputError as error:
            raise ValidationError(str(error)) from error
        super().validate(level)


class KmerEmbeddingDirFmt(StoredDirectory):
    """Vectors of k-mers, as arrays and JSON."""

    kind = "embedding"
    from_stored = Embedding.from_stored


class HFTClassifierDirFmt(StoredDirectory):
    """A fitted classifier and its reference, as arrays and JSON."""

    kind = CLASSIFIER_KIND
    from_stored = Classifier.from_stored

    def check(self) -> None:
        Classifier.check(storage.load(str(self), self.kind))


plugin.register_semantic_types(KmerEmbedding, HFTClassifier)
plugin.register_formats(ModelJSONFormat, ModelArrayFormat, KmerEmbeddingDirFmt, HFTClassifierDirFmt)
plugin.register_artifact_class(
    KmerEmbedding, KmerEmbeddingDirFmt, description="Vectors of k-mers, learned from sequences."
)
plugin.register_artifact_class(
    HFTClassifier, HFTClassifierDirFmt, description="A taxonomic classifier fitted by q2-its2vec."
)


@plugin.register_transformer
def save_embedding(embedding: Embedding) -> KmerEmbeddingDirFmt:
    return KmerEmbeddingDirFmt.holding(embedding.parts())


@plugin.register_transformer
def load_embedding(directory: KmerEmbeddingDirFmt) -> Embedding:
    return directory.load()


@plugin.register_transformer
def save_classifier(classifier: Classifier) -> HFTClassifierDirFmt:
    return HFTClassifierDirFmt.holding(classifier.parts())


@plugin.register_transformer
def load_classifier(directory: HFTClassifierDirFmt) -> Classifier:
    return directory.load()
