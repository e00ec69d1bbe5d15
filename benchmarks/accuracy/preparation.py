"""What is done to a reference before a fit: reconciling it, adding to it, and cutting amplicons."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy.evaluator import Answers, Evaluator, percent
from benchmarks.common.scorer import RANKS, names
from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target
from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.evaluation.primers import amplify
from q2_its2vec.core.reference.additions import add
from q2_its2vec.core.reference.downloads import Labelled, read_labelled
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.taxonomy.namesakes import reconcile

_PRIMERS = {
    "ITS1F": "CTTGGTCATTTAGAGGAAGTAA",
    "ITS2": "GCTGCGTTCTTCATCGATGC",
    "ITS3": "GCATCGATGAAGAACGCAGC",
    "fITS7": "GTGARTCATCGAATCTTTG",
    "ITS4": "TCCTCCGCTTATTGATATGC",
}
_PAIRS = ("ITS1F/ITS2", "ITS1F/ITS4", "ITS3/ITS4", "fITS7/ITS4")
_GENUS, _SPECIES = RANKS.index("genus"), RANKS.index("species")
_SAMPLE = 200


def primers(evaluator: Evaluator) -> Iterator[Target]:
    """References that the usual pairs of primers amplify."""
    rows = []
    for name in evaluator.mixed_cases:
        shares = [_amplified(evaluator.case(name).sequences, pair) for pair in _PAIRS]
        rows.append([name, *(f"{share:.1f}" for share in shares)])
        if name in ("unite", "warcup"):
            yield Target(
                f"References of {name} amplified, worst pair (%)", min(shares), "at least", 90
            )
    print_table("References amplified (%)", ["Case", *_PAIRS], rows)


def _amplified(sequences: Sequences, pair: str) -> float:
    forward, reverse = (_PRIMERS[name] for name in pair.split("/"))
    try:
        return percent(amplify(sequences, forward, reverse, mismatches=2).amplified)
    except InputError:
        return 0


def namesakes(evaluator: Evaluator) -> Iterator[Target]:
    """Strains under a new classification that rejoin their species, and homonyms kept apart."""
    rows = []
    for name in evaluator.mixed_cases:
        sequences, lineages, _, _ = evaluator.case(name)
        rng = np.random.default_rng(0)
        species = [each for each in _members(lineages, _SPECIES).values() if len(each) > 1]
        chosen = [rng.permutation(species[at]) for at in rng.permutation(len(species))[:_SAMPLE]]
        edited = list(lineages)
        for moved, *_ in chosen:
            edited[moved] = re.sub(";([cof])__", r";\1__New", lineages[moved])
        after = reconcile(sequences, edited).apply(edited)
        joined = percent(after[moved] == after[other] for moved, other, *_ in chosen)

        genera = list(_members(lineages, _GENUS).values())
        order = rng.permutation(len(genera))[: 2 * _SAMPLE]
        pairs = [(genera[a], genera[b]) for a, b in zip(order[::2], order[1::2], strict=False)]
        pairs = [(a, b) for a, b in pairs if _differ_in_class(lineages[a[0]], lineages[b[0]])]
        edited = list(lineages)
        for one, other in pairs:
            genus = lineages[other[0]].split(";")[_GENUS]
            for row in one:
                edited[row] = re.sub("g__[^;]*", genus, lineages[row])
        after = reconcile(sequences, edited).apply(edited)
        apart = percent(_differ_in_class(after[a[0]], after[b[0]]) for a, b in pairs)
        rows.append([name, len(chosen), f"{joined:.1f}", len(pairs), f"{apart:.1f}"])
        yield Target(f"Reclassified strains of {name} that rejoin (%)", joined, "at least", 95)
        yield Target(f"Homonyms in {name} that stay apart (%)", apart, "at least", 99)
    header = ["Case", "Reclassified strains", "Rejoin (%)", "Homonyms", "Stay apart (%)"]
    print_table("One name under two lineages", header, rows)


def _members(lineages: list[str], rank: int) -> dict[str, list[int]]:
    members = defaultdict(list)
    for row, lineage in enumerate(lineages):
        if taxon := names(lineage)[rank]:
            members[taxon].append(row)
    return members


def _differ_in_class(first: str, second: str) -> bool:
    classes = {names(lineage)[RANKS.index("class")] for lineage in (first, second)}
    return len(classes - {""}) == 2


def additions(evaluator: Evaluator) -> Iterator[Target]:
    """Genera held out and added again by name, and RefSeq's type material added to UNITE."""
    rows = [[name, *_new_genera(evaluator, name)] for name in evaluator.mixed_cases]
    header = ["Case", "Genera", *(f"Right {rank} (%)" for rank in RANKS[2:_GENUS]), "Any wrong (%)"]
    print_table("New genera placed by one sequence", header, rows)
    path = evaluator.data / "formats" / "refseq.fasta"
    if "unite" in evaluator.cases and path.exists():
        given, reference = Labelled.concatenate(read_labelled(path)), evaluator.case("unite")[:2]
        added, _ = add(Labelled(*reference), given, evaluator.threads)
        both = Labelled.concatenate([Labelled(*reference), added])
        classifier = Classifier.fit(*both, FitSettings.resolve(), n_jobs=evaluator.threads)
        answers = zip(
            Answers(classifier, given.sequences).at()["Taxon"], added.lineages, strict=True
        )
        own = percent(names(taxon)[_SPECIES] == names(truth)[_SPECIES] for taxon, truth in answers)
        yield Target(
            "RefSeq's records, added to unite, that get their species (%)", own, "at least", 85
        )


def _new_genera(evaluator: Evaluator, name: str) -> list[object]:
    sequences, lineages, _, _ = evaluator.case(name)
    genera = _members(lineages, _GENUS)
    rng = np.random.default_rng(0)
    chosen = rng.permutation(sorted(genera))[: min(_SAMPLE, len(genera) // 10 + 1)]
    held_out = [rng.choice(genera[genus]) for genus in chosen]
    kept = np.setdiff1d(range(len(lineages)), [row for genus in chosen for row in genera[genus]])
    reference = Labelled(sequences.take(kept), [lineages[row] for row in kept])
    given = Labelled(sequences.take(held_out), [f"g__{genus};s__{genus}_sp" for genus in chosen])
    placed = add(reference, given, evaluator.threads)[0].lineages
    found = np.array([names(lineage)[:_GENUS] for lineage in placed])
    truth = np.array([names(lineages[row])[:_GENUS] for row in held_out])
    right = [percent((found == truth)[truth[:, at] != "", at]) for at in range(2, _GENUS)]
    wrong = percent(((found != truth) & (found != "") & (truth != "")).any(axis=1))
    return [len(chosen), *(f"{share:.1f}" for share in (*right, wrong))]
