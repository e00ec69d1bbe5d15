"""Damaged reads and imperfect references, under default settings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import edlib
import numpy as np
import pandas as pd

from benchmarks.accuracy import damage
from benchmarks.accuracy.evaluator import Evaluator, percent
from benchmarks.common.scorer import names
from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.step1_spacers.spacers import find_spacers

PHYLUM, FAMILY, GENUS, SPECIES = 1, 4, 5, 6
SEED = 11
_READS = 1000
_PLANTED = 100
_NARROW_GENERA = 8
# The sites of the primers ITS1 and ITS4, near the end of 18S and the start of 28S.
_IN_18S, _IN_28S = "GTCGTAACAAGGTTTCCGTAGGTGAACCTGC", "CCCGCTGAACTTAAGCATATCA"


class Material(NamedTuple):
    """A classifier, its reference, and whole reads that it has not seen, with their true names."""

    classifier: Classifier
    sequences: Sequences
    lineages: list[str]
    reads: Sequences
    truth: np.ndarray

    def answer(self, reads: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
        """The names given at each rank, and the whole table."""
        table = self.classifier.classify(Sequences.from_strings(reads))
        return _names(table["Taxon"]), table

    def species(self, reads: Sequence[str]) -> tuple[float, float]:
        """The percentages of the reads that get their species, and another."""
        given, true = self.answer(reads)[0][:, SPECIES], self.truth[:, SPECIES]
        return percent(given == true), percent((given != true) & (given != ""))

    def refitted(self, sequences: Sequence[str], lineages: list[str], threads: int) -> "Material":
        """The same reads before another reference."""
        reference = Sequences.from_strings(sequences)
        fitted = Classifier.fit(reference, lineages, FitSettings.resolve(), n_jobs=threads)
        return self._replace(classifier=fitted, sequences=reference, lineages=lineages)


def _names(lineages: Sequence[str]) -> np.ndarray:
    return np.array(list(map(names, lineages)), object).reshape(-1, SPECIES + 1)


@cache
def _material(evaluator: Evaluator) -> Material:
    """The first case's reference, less one sequence each of some species, known or then new."""
    sequences, lineages, _, _ = evaluator.case(evaluator.cases[0])
    named, rng = _names(lineages), np.random.default_rng(SEED)
    rows = rng.permutation(damage.whole_rows(sequences))
    rows = rows[(named[rows, SPECIES] != "") & (named[rows, PHYLUM] != "")]
    rows = rows[~pd.Series(named[rows, SPECIES]).duplicated()][: min(_READS, len(rows) // 10)]
    kept = np.delete(np.arange(len(sequences)), rows)
    blank = Material(None, sequences, lineages, sequences.take(rows), named[rows])
    kept_lineages = [lineages[row] for row in kept]
    return blank.refitted(sequences.take(kept).strings(), kept_lineages, evaluator.threads)


def _strains(material: Material) -> Material:
    """References as reads, since few held-out sequences of a clustered reference get a species."""
    named, rng = _names(material.lineages), np.random.default_rng(SEED)
    rows = rng.permutation(damage.whole_rows(material.sequences))
    rows = rows[named[rows, SPECIES] != ""][:_READS]
    return material._replace(reads=material.sequences.take(rows), truth=named[rows])


def reads_with_n(evaluator: Evaluator) -> Iterator[Target]:
    """Runs of N, pairs joined by N, and a short match with a junk tail."""
    held_out, rng, rows = _material(evaluator), np.random.default_rng(SEED), []
    for kind, material in {"Held out": held_out, "References": _strains(held_out)}.items():
        whole, spans = material.reads.strings(), find_spacers(material.reads).spans
        its2 = material.reads.cut(spans[:, 1, 0] - 40, material.reads.lengths).strings()
        results = {
            "ITS2": material.species(its2),
            "ITS2, 40 N at each end": material.species([f"{'N' * 40}{r}{'N' * 40}" for r in its2]),
            "ITS2, 30 bases masked": material.species(damage.with_runs_of_n(its2, 1, rng)),
            "ITS2, a junk tail of 100 bases": material.species(
                [read + damage.random_bases(100, rng) for read in its2]
            ),
            "ITS2, its first 30 bases and a junk tail": material.species(
                [read[:70] + damage.random_bases(150, rng) for read in its2]
            ),
        }
        for what in list(results)[1:]:
            rise = results[what][1] - results["ITS2"][1]
            yield Target(f"{kind}, {what}: rise in wrong species (points)", rise, "at most", 1)
        for region, reads, length in [
            ("ITS2", its2, 100),
            ("ITS2", its2, 200),
            ("Whole", whole, 150),
            ("Whole", whole, 300),
        ]:
            what = f"{region}, ends of {length} bases joined by N"
            half = results[f"{region}, first {length} bases"] = material.species(
                [read[:length] for read in reads]
            )
            results[what] = material.species(damage.joined_pairs(reads, length))
            yield Target(
                f"{kind}, {what}: right species (%)",
                results[what][0],
                "at least",
                round(half[0], 1),
            )
        rows += [
            [kind, what, *(f"{share:.1f}" for share in pair)] for what, pair in results.items()
        ]
    print_table("Reads with N", ["Reads", "Form", "Right species (%)", "Wrong species (%)"], rows)


def rrna(evaluator: Evaluator) -> Iterator[Target]:
    """Pieces of rRNA alone, or with a few bases of a spacer."""
    material, rng = _material(evaluator), np.random.default_rng(SEED)
    reads, spans = material.reads, find_spacers(material.reads).spans
    start, end, beyond = spans[:, 0, 1], spans[:, 1, 0], rng.integers(10, 50, len(reads))
    kinds = {
        "Within 5.8S": (damage.pieces(reads, start + 10, end - 10, rng), material.truth),
        "5.8S and 10 to 50 bases of ITS1": (
            reads.cut(start - beyond, end - 50).strings(),
            material.truth,
        ),
        "5.8S and 10 to 50 bases of ITS2": (
            reads.cut(start + 50, end + beyond).strings(),
            material.truth,
        ),
    }
    if (path := evaluator.data / "formats" / "eukaryome.fasta").exists():
        flanks = _flanks(read_fasta(path).strings())
        for gene, stretches in flanks.items():
            many = Sequences.from_strings(stretches * (_READS // len(stretches)))
            kinds[f"Other eukaryotes' {gene}"] = (
                damage.pieces(many, 0 * many.lengths, many.lengths, rng),
                None,
            )
    for what, (pieces, truth) in kinds.items():
        given = material.answer(pieces)[0][:, PHYLUM]
        true = truth[:, PHYLUM] if truth is not None and len(truth) == len(given) else ""
        wrong = percent((given != "") & (given != true))
        yield Target(f"{what}: wrong phylum (%)", wrong, "at most", 1)


def _flanks(sequences: list[str]) -> dict[str, list[str]]:
    """18S and 28S, found by edlib and not by the product."""
    flanks = {"18S": [], "28S": []}
    for sequence in sequences:
        small, large = (
            edlib.align(site, sequence, "HW", "locations", 3)["locations"]
            for site in (_IN_18S, _IN_28S)
        )
        flanks["18S"] += [sequence[max(end - 1700, 0) : end] for _, end in small[:1] if end > 300]
        flanks["28S"] += [
            sequence[start : start + 3000] for start, _ in large[:1] if len(sequence) - start > 300
        ]
    return flanks


def chimeras(evaluator: Evaluator) -> Iterator[Target]:
    """Chimeras and concatemers of held-out sequences, and sound reads taken for them."""
    material, rng, rows = _material(evaluator), np.random.default_rng(SEED), []
    partners = rng.permutation(len(material.reads))
    for rank, parents in [(PHYLUM, "phyla"), (GENUS, "genera of one family")]:
        if rank == GENUS:
            order = np.lexsort((rng.random(len(partners)), material.truth[:, FAMILY].astype(str)))
            partners[order] = np.roll(order, 1)
        own, theirs = material.truth, material.truth[partners]
        chosen = np.flatnonzero(
            (own[:, rank] != theirs[:, rank]) & (own[:, rank - 1] == theirs[:, rank - 1])
        )
        first, second = material.reads.take(chosen), material.reads.take(partners[chosen])
        forms = {
            "5.8S": damage.chimeras(first, second, None, rng),
            "ITS1": damage.chimeras(first, second, 0, rng),
            "ITS2": damage.chimeras(first, second, 1, rng),
            "End to end": list(map(str.__add__, first.strings(), second.strings())),
        }
        for where, reads in forms.items():
            given, table = material.answer(reads)
            shares = [
                percent(table["Stop reason"] == "chimera"),
                *(percent(given[:, each] != "") for each in (GENUS, SPECIES)),
            ]
            rows.append([parents, where, len(reads), *(f"{share:.1f}" for share in shares)])
            if rank == PHYLUM and where in ("5.8S", "End to end"):
                yield Target(
                    f"Two phyla joined ({where}) that get a genus (%)", shares[1], "at most", 5
                )
    header = [
        "Parents",
        "Joined",
        "Reads",
        "Called chimeras (%)",
        "Get a genus (%)",
        "Get a species (%)",
    ]
    print_table("Chimeras", header, rows)
    sound = material.answer(material.reads.strings())[1]["Stop reason"] == "chimera"
    yield Target("Held-out whole sequences called chimeras (%)", percent(sound), "at most", 0.5)


def narrow_references(evaluator: Evaluator) -> Iterator[Target]:
    """A reference of one genus, asked about the other genera of its family."""
    material, rows = _material(evaluator), []
    named, strings = _names(material.lineages), np.array(material.sequences.strings(), object)
    lineages, families = np.array(material.lineages, object), {}
    # The largest genus of each family, largest first.
    for (family, genus), _ in Counter(map(tuple, named[:, FAMILY : GENUS + 1])).most_common():
        if (
            family
            and genus
            and np.sum((named[:, FAMILY] == family) & ~np.isin(named[:, GENUS], [genus, ""])) >= 20
        ):
            families.setdefault(family, genus)
    for family, genus in list(families.items())[:_NARROW_GENERA]:
        own = named[:, GENUS] == genus
        others = (named[:, FAMILY] == family) & ~own & (named[:, GENUS] != "")
        narrow = material.refitted(strings[own], list(lineages[own]), 1)
        claimed = percent(narrow.answer(strings[others])[0][:, GENUS] == genus)
        rows.append([genus, int(own.sum()), int(others.sum()), f"{claimed:.1f}"])
        yield Target(f"Neighbours claimed by {genus} alone (%)", claimed, "at most", 15)
    print_table("References of one genus", ["Genus", "References", "Reads", "Claimed (%)"], rows)


def imperfect_references(evaluator: Evaluator) -> Iterator[Target]:
    """References with runs of N, of one spacer, and under a wrong name, planted in one fit."""
    material, rng = _material(evaluator), np.random.default_rng(SEED)
    named, strings, lineages = (
        _names(material.lineages),
        material.sequences.strings(),
        list(material.lineages),
    )
    rows = rng.permutation(damage.whole_rows(material.sequences))
    species = pd.Series(named[:, SPECIES])
    rows = rows[(~species.duplicated(keep=False) & (named[:, GENUS] != "")).to_numpy()[rows]]
    masked, cut, copied, misnamed = rows[: 4 * min(_PLANTED, len(rows) // 8)].reshape(4, -1)
    edited, spans = list(strings), find_spacers(material.sequences).spans
    for row, read in zip(
        masked, damage.with_runs_of_n([strings[row] for row in masked], 2, rng), strict=True
    ):
        edited[row] = read
    for number, row in enumerate(cut):
        (start, end), flank = spans[row, number % 2], 40 * (number % 4 // 2)
        edited[row] = strings[row][max(start - flank, 0) : end + flank]
    for wrong, rank in ((copied, PHYLUM), (misnamed, GENUS)):
        for row in wrong:
            differs = (named[:, rank] != named[row, rank]) & (named[:, SPECIES] != "")
            relatives = np.flatnonzero(differs & (named[:, rank - 1] == named[row, rank - 1]))
            other = rng.choice(relatives if len(relatives) else np.flatnonzero(differs))
            edited += [strings[row]] * 40
            lineages += [lineages[row]] * 39 + [lineages[other]]
    planted = material.refitted(edited, lineages, evaluator.threads)
    for what, chosen, rank, least in [
        ("References with two runs of 30 N whose reads get their species", masked, SPECIES, 90),
        ("References of one spacer whose whole reads get their species", cut, SPECIES, 75),
        ("One copy in 41 under another phylum: reads that keep their genus", copied, GENUS, 95),
        ("One copy in 41 under another genus: reads that keep their genus", misnamed, GENUS, 95),
    ]:
        given = planted.answer([strings[row] for row in chosen])[0]
        yield Target(
            f"{what} (%)", percent(given[:, rank] == named[chosen, rank]), "at least", least
        )
