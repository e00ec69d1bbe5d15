"""The semantic type that carries one fold of a cross-validation from its task to the summary."""

from q2_its2vec.core.evaluation.fold_result import FoldResult
from q2_its2vec.plugin.compat import SemanticType
from q2_its2vec.plugin.registry import plugin
from q2_its2vec.plugin.types.models import StoredDirectory

ClassifiedFold = SemanticType("ClassifiedFold")


class ClassifiedFoldDirFmt(StoredDirectory):
    """A fold's expected and observed lineages and confidences."""

    kind = "fold"
    from_stored = FoldResult.from_stored


plugin.register_semantic_types(ClassifiedFold)
plugin.register_formats(ClassifiedFoldDirFmt)
plugin.register_artifact_class(
    ClassifiedFold, ClassifiedFoldDirFmt, description="One method's answers in one fold."
)


@plugin.register_transformer
def save_fold(result: FoldResult) -> ClassifiedFoldDirFmt:
    return ClassifiedFoldDirFmt.holding(result.parts())


@plugin.register_transformer
def load_fold(directory: ClassifiedFoldDirFmt) -> FoldResult:
    return directory.load()
