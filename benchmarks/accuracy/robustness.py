"""What must hold whatever the peers do: references, outgroups, strands, flanks and seeds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np

from benchmarks.accuracy.evaluator import Answers, Evaluator, percent
from benchmarks.common.scorer import names
from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import read_fasta
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, DEFAULT_SEED, FitSettings
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.taxonomy.tree import UNASSIGNED

# Yeast rRNA between a spacer and the far end of a usual primer.
_FROM_ITS1F = "CTTGGTCATTTAGAGGAAGTAAAAGTCGTAACAAGGTTTCCGTAGGTGAACCTGCGGAAGGATCATTA"
_TO_ITS2 = "AACTTTCAACAACGGATCTCTTGGTTCTCGCATCGATGAAGAACGCAGC"
_FROM_ITS3 = (
    "GCATCGATGAAGAACGCAGCGAAATGCGATACGTAATGTGAATTGCAGAATTCCGTGAATCATCGAATCTTTGAACGCACATTGCGCCCCTT"
    "GGTATTCCAGGGGGCATGCCTGTTTGAGCGTCATT"
)
_TO_ITS4 = "TTGACCTCAAATCAGGTAGGAGTACCCGCTGAACTTAAGCATATCAATAAGCGGAGGA"
_FLANKS = {
    "full": (_FROM_ITS1F, _TO_ITS4),
    "its1": (_FROM_ITS1F, _TO_ITS2),
    "its2": (_FROM_ITS3, _TO_ITS4),
}
_SETTINGS = {f"at {DEFAULT_CONFIDENCE}": DEFAULT_CONFIDENCE, "disabled": None}


def references(evaluator: Evaluator) -> Iterator[Target]:
    """References that get their own species back, and identical ones their common ancestor."""
    rows = []
    # The reference of cbs-survey is a part of that of cbs-its2.
    for name in (name for name in evaluator.mixed_cases if name != "cbs-survey"):
        case = evaluator.case(name)
        answers = Answers(evaluator.classifier(name), case.sequences).at()["Taxon"]
        copies = defaultdict(list)
        for bases, *pair in zip(case.sequences.rows(), case.lineages, answers, strict=True):
            copies[bases].append([names(lineage) for lineage in pair])
        own, no_species, common = [], [], []
        for group in copies.values():
            species = {truth[-1] for truth, _ in group}
            if len(species - {""}) > 1:
                ranks = zip(*(truth for truth, _ in group), strict=True)
                shared = [same[0] for same in takewhile(lambda each: len(set(each)) == 1, ranks)]
                _, given = group[0]
                no_species.append(not given[-1])
                common.append(list(given) == shared + [""] * (len(given) - len(shared)))
            elif "" not in species:
                own += [given[-1] == truth[-1] for truth, given in group]
        rows.append(
            [name, len(own), f"{percent(own):.1f}", len(common), sum(no_species), sum(common)]
        )
        if name == "unite":
            yield Target(
                "References of unite that get their species (%)", percent(own), "at least", 95
            )
            what = "Sequences of several species in unite that get the common ancestor"
            yield Target(what, sum(common), "at least", len(common))
    header = ["Case", "References of one species", "Get it back (%)"]
    header += ["Sequences of several species", "Get no species", "Get the common ancestor"]
    print_table("References as reads", header, rows)


def outgroups(evaluator: Evaluator) -> Iterator[Target]:
    """Other organisms' reads, and fungal ones, that come back Unassigned."""
    path = evaluator.data / "outgroups.fasta.gz"
    if not path.exists():
        return
    reads = read_fasta(path)
    rows, pooled = [], defaultdict(list)
    for name in evaluator.cases:
        row, others = [name], Answers(evaluator.classifier(name), reads)
        for setting, confidence in _SETTINGS.items():
            for kind, answers in {"Outgroups": others, "Fungi": evaluator.answers(name)}.items():
                unassigned = answers.at(confidence)["Taxon"] == UNASSIGNED
                pooled[f"{kind}, {setting}"] += unassigned.tolist()
                row.append(f"{percent(unassigned):.1f}")
                if (name, kind) == ("unite", "Outgroups"):
                    what = f"Outgroups Unassigned by unite, confidence {setting} (%)"
                    yield Target(what, percent(unassigned), "at least", 99)
        rows.append(row)
    rows[1:] = [["All cases", *(f"{percent(each):.1f}" for each in pooled.values())]]
    print_table("Unassigned (%), by confidence", ["Case", *pooled], rows)
    for setting in _SETTINGS:
        what = f"Fungal reads Unassigned, pooled, confidence {setting} (%)"
        yield Target(what, percent(pooled[f"Fungi, {setting}"]), "at most", 1)


def variants(evaluator: Evaluator) -> Iterator[Target]:
    """The same name on the other strand, and with flanks and primers attached or trimmed."""
    pooled = defaultdict(list)
    for name in evaluator.cases:
        case, usual = evaluator.case(name), evaluator.answers(name).at()["Taxon"]
        regions, bare = case.truth["Region"], trimmed(case.queries)
        changed = {
            "Other strand": case.queries.flipped(True),
            "Flanks and primers attached": flanked(bare, regions),
            "Flanks trimmed": bare,
        }
        for change, reads in changed.items():
            same = Answers(evaluator.classifier(name), reads).at()["Taxon"] == usual
            pooled[change] += same.tolist()
    shares = [f"{percent(each):.2f}" for each in pooled.values()]
    print_table("Reads that keep their whole lineage (%)", list(pooled), [shares])
    yield Target(
        "Reads renamed on the other strand", pooled.pop("Other strand").count(False), "at most", 0
    )
    for change, same_name in pooled.items():
        yield Target(f"{change}: same name, pooled (%)", percent(same_name), "at least", 97)


def seeds(evaluator: Evaluator) -> Iterator[Target]:
    """Answers that stop at another rank after a fit with another seed."""
    changed = []
    for name in evaluator.mixed_cases:
        sequences, lineages, queries, _ = evaluator.case(name)
        settings = FitSettings.resolve(seed=DEFAULT_SEED + 1)
        other = Classifier.fit(sequences, lineages, settings, n_jobs=evaluator.threads)
        first, second = (
            each.at()["Taxon"].replace(UNASSIGNED, "").str.count("[^;]+")
            for each in (evaluator.answers(name), Answers(other, queries))
        )
        changed += (first != second).tolist()
    if changed:
        yield Target(
            "Answers whose depth changes with the seed (%)", percent(changed), "at most", 2
        )


def trimmed(reads: Sequences) -> Sequences:
    """Each read, forward, from the start of its first spacer to the end of its last."""
    strands, spans, _ = find_spacers(reads)
    present = spans[:, :, 1] > spans[:, :, 0]
    return reads.flipped(strands < 0).cut(
        np.where(present[:, 0], spans[:, 0, 0], spans[:, 1, 0]), spans[:, :, 1].max(axis=1)
    )


def flanked(bare: Sequences, regions: Iterable[str]) -> Sequences:
    """Trimmed reads as the primers of their region would amplify them."""
    reads = zip(bare.strings(), map(_FLANKS.get, regions), strict=True)
    joined = (_join(_join(before, read), after) for read, (before, after) in reads)
    return Sequences.from_strings(joined, bare.ids)


def _join(left: str, right: str) -> str:
    """Trimming misses a few bases of a flank, as CATTA, and they must not be there twice."""
    overlap = next((size for size in range(12, 2, -1) if left.endswith(right[:size])), 0)
    return left + right[overlap:]
