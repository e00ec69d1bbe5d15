"""A split reference, each classifier's database of it, and strains to draw samples from."""

from functools import cached_property
from itertools import combinations
from pathlib import Path

import edlib
import numpy as np
import pandas as pd

from benchmarks.common import kraken
from benchmarks.common.cases import read_reference, split_case
from benchmarks.common.commands import install, run
from benchmarks.common.scorer import names
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.spacers import find_spacers, has_both_spacers

# From the primer ITS1F to ITS1, and from ITS2 to the primer ITS4.
_18S = "CTTGGTCATTTAGAGGAAGTAAAAGTCGTAACAAGGTTTCCGTAGGTGAACCTGCGGAAGGATCATTA"
_28S = "TTGACCTCGGATCAGGTAGGGATACCCGCTGAACTTAAGCATATCAATAAGCGGAGGA"
# From the primer fITS7 to ITS2.
_BASES_OF_5_8S = 74
_SIBLING_DISTANCES = (0.007, 0.013)
_LARGEST_GENUS = 60


def species_of(lineage: str) -> str:
    """The species that a lineage names, or nothing."""
    return names(lineage)[-1]


class Strains:
    """Tables of strains have the columns `species`, `full` and `its2`, and `clean`: our name."""

    def __init__(self, data: Path, case: str, folder: Path) -> None:
        self.case, self.folder = split_case(*read_reference(data, case)), folder
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def classifier(self) -> Path:
        """Ours, fitted on what the split kept."""
        if not (path := self.folder / "classifier").exists():
            Classifier.fit(*self.case[:2], FitSettings.resolve()).save(path)
        return path

    @cached_property
    def fitted(self) -> Classifier:
        """The same, opened."""
        return Classifier.load(self.classifier)

    @cached_property
    def kraken(self) -> Path:
        """Kraken 2's database."""
        if not (path := self.folder / "kraken").exists():
            kraken.build_database(*self.case[:2], path)
        return path

    @cached_property
    def minimap(self) -> Path:
        """minimap2's index for Nanopore reads. A reference's name is its row."""
        if not (path := self.folder / "reference.mmi").exists():
            install("minimap2")
            fasta = path.with_suffix(".fasta")
            write_fasta(Sequences.from_strings(self.case.sequences.strings()), fasta)
            run("minimap2", "-x", "map-ont", "-d", path, fasta)
        return path

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """A strain of each species that the split held out, and whether the species is `known`."""
        rows = np.flatnonzero(self.case.truth["Region"] == "full")
        table = self._amplicons(self.case.queries.take(rows), self.case.truth["Taxon"].iloc[rows])
        return table.assign(known=table["species"].isin(set(map(species_of, self.case.lineages))))

    @cached_property
    def siblings(self) -> list[pd.DataFrame]:
        """Pairs of references about 1% apart, of two species that are both named rightly."""
        table = self._amplicons(*self.case[:2]).query("species == clean")
        pairs = []
        for _, genus in table.groupby(table["species"].str.partition("_")[0]):
            for one, other in combinations(genus[:_LARGEST_GENUS].itertuples(), 2):
                distance = edlib.align(one.full, other.full, k=20)["editDistance"] / len(one.full)
                if _SIBLING_DISTANCES[0] <= distance <= _SIBLING_DISTANCES[1]:
                    pairs.append(table.loc[[one.Index, other.Index]])
                    break
        return pairs

    def _amplicons(self, sequences: Sequences, lineages: list[str]) -> pd.DataFrame:
        spans = find_spacers(sequences, 1).spans
        table = pd.DataFrame({"species": list(map(species_of, lineages))})
        table["full"] = sequences.cut(spans[:, 0, 0], spans[:, 1, 1]).strings()
        table["its2"] = sequences.cut(spans[:, 1, 0] - _BASES_OF_5_8S, spans[:, 1, 1]).strings()
        plain = has_both_spacers(spans) & table["full"].str.fullmatch("[ACGT]+")
        table = table[plain & (table["species"] != "")].drop_duplicates("species")
        table = table.assign(full=_18S + table["full"] + _28S, its2=table["its2"] + _28S)
        taxa = self.fitted.classify(Sequences.from_strings(table["full"]))["Taxon"]
        return table.assign(clean=list(map(species_of, taxa)))
