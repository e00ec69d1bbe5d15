"""ITSset_n of a reference, and its n folds as each classifier answers them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from qiime2.plugins.its2vec import actions

from benchmarks.common.cases import read_reference, read_table, write_taxonomy
from benchmarks.papers.peers import PEERS
from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.evaluation.experiment import Experiment
from q2_its2vec.core.evaluation.fold_result import FoldResult
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step5_naming.table import FEATURE_ID, TAXON
from q2_its2vec.plugin.compat import Artifact

PUBLISHED = "-as-published"


class ITSSet:
    """The species of a case's reference that have exactly `size` sequences."""

    def __init__(self, data: Path, work: Path, case: str, size: int) -> None:
        self.case, self.size = case, size
        self.folder = work / case / f"ITSset_{size}"
        self.folder.mkdir(parents=True, exist_ok=True)
        paths = self.folder / "sequences.qza", self.folder / "taxonomy.qza"
        if not all(path.exists() for path in paths):
            for artifact, path in zip(self._curate(data), paths, strict=True):
                _save(artifact, path)
        self._artifacts = [Artifact.load(path) for path in paths]
        sequences = self._artifacts[0].view(Sequences)
        lineages = list(self._artifacts[1].view(pd.Series)[sequences.ids])
        experiment = Experiment.build(sequences, lineages, Design(folds=size))
        self.splits = [experiment.split(fold) for fold in range(1, size + 1)]

    def cross_validate(self, classifier: str, threads: int) -> list[list[str]]:
        """Each fold's answers, in the order of its reads."""
        answers = []
        for fold, split in enumerate(self.splits, 1):
            if classifier in PEERS:
                table = self._peer_fold(classifier, fold)
            else:
                table = self.our_fold(classifier, fold, threads).predictions.set_index(FEATURE_ID)
            # A look-up by ID fails unless everyone was asked about the same reads.
            answers.append(list(table.loc[split.reads.ids, TAXON]))
        return answers

    def our_fold(self, name: str, fold: int, threads: int = 1) -> FoldResult:
        """One task of cross-validate, under a method's defaults or as published."""
        path, method = self.folder / f"{name}-{fold}.qza", name.removesuffix(PUBLISHED)
        if not path.exists():
            options = {"as_published": method != name, "confidence": "disable", "n_jobs": threads}
            (result,) = actions.classify_fold(*self._artifacts, fold, method, self.size, **options)
            _save(result, path)
        return Artifact.load(path).view(FoldResult)

    def _peer_fold(self, peer: str, fold: int) -> pd.DataFrame:
        path = self.folder / f"{peer}-{fold}.tsv"
        if not path.exists():
            split = self.splits[fold - 1]
            with TemporaryDirectory(dir=self.folder) as scratch:
                folder = Path(scratch)
                lineages = PEERS[peer](split.training, split.lineages, split.reads, folder)
                write_taxonomy(split.reads.ids, lineages, folder / path.name)
                (folder / path.name).replace(path)
        return read_table(path)

    def _curate(self, data: Path) -> list[Any]:
        sequences, lineages = read_reference(data, self.case)
        taxa = pd.Series(lineages, pd.Index(sequences.ids, name=FEATURE_ID), name=TAXON)
        sequences, taxonomy, _ = actions.curate_reference(
            Artifact.import_data("FeatureData[Sequence]", sequences),
            Artifact.import_data("FeatureData[Taxonomy]", taxa),
            min_group_size=self.size,
            max_group_size=self.size,
            larger_groups="drop",
        )
        return [sequences, taxonomy]


def _save(artifact: Any, path: Path) -> None:
    """The file appears only once it is whole."""
    Path(artifact.save(f"{path}.partial")).replace(path)
