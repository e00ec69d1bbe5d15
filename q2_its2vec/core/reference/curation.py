"""The papers' preparation of a reference: filter the records, then even out their groups."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.identifiers import check_lineages
from q2_its2vec.core.settings import DEFAULT_SEED
from q2_its2vec.core.taxonomy.lineages import find_hypothesis, is_incertae_sedis
from q2_its2vec.core.taxonomy.tree import Taxonomy, species_rank

GROUPINGS = ["auto", "hypothesis", "species"]
LARGER_GROUPS = ["sample", "drop"]
_STANDARD_CODES = bytes(range(4))


@dataclass(frozen=True)
class CurationSettings:
    """Which steps to take. The defaults lose no named species."""

    drop_unidentified: bool = True
    drop_incertae_sedis: bool = False
    drop_nonstandard_bases: bool = False
    group_by: str = "auto"
    min_group_size: int = 1
    max_group_size: int | None = None
    larger_groups: str = "sample"
    random_state: int = DEFAULT_SEED


class Step(NamedTuple):
    """A row of the report."""

    step: str
    reason: str
    removed: int
    remaining: int
    named_species: int
    first_removed: str


class _Record(NamedTuple):
    name: str
    lineage: str
    species: int
    hypothesis: str
    nonstandard: bool
    excluded: bool


def curate(
    batches: Iterable[Sequences],
    lineages: Mapping[str, str],
    settings: CurationSettings,
    exclude: Iterable[Sequences] | None = None,
    remove: Collection[str] | None = None,
) -> tuple[dict[str, str], list[Step]]:
    """Choose the records to keep, without holding their sequences.

    Parameters
    ----------
    batches, lineages
        The reference's sequences, and the lineage of each ID.
    settings
        The steps to take.
    exclude
        Sequences, such as a training set, with which the result shares no ID and no sequence.
    remove
        IDs to drop, such as those of doubtful labels.

    Returns
    -------
    kept
        The lineage of each ID, in the order of the input, which does not affect the choice.
    steps
        The input, then what each step removed.
    """
    records = _describe(batches, lineages, exclude or ())
    steps = [_step("input", "All records", [], records)]

    def drop(step: str, reason: str, fails: Callable[[_Record], bool]) -> None:
        removed = [record.name for record in records if fails(record)]
        records[:] = [record for record in records if not fails(record)]
        steps.append(_step(step, reason, removed, records))
        if not records:
            counts = "; ".join(f"{s.reason.lower()}: {s.removed:,}" for s in steps if s.removed)
            raise InputError(f"No record is left of {steps[0].remaining:,} ({counts}).")

    if remove is not None:
        unwanted = set(remove)
        absent = unwanted - {record.name for record in records}
        if absent == unwanted:
            raise InputError(f"None of the IDs to remove is in the reference: {listed(remove)}.")
        note = f" ({len(absent):,} more are not in the reference)" if absent else ""
        drop("removed", f"Listed for removal{note}", lambda r: r.name in unwanted)
    if settings.drop_unidentified:
        drop("unidentified", "No named species", lambda r: r.species < 0)
    if settings.drop_incertae_sedis:
        uncertain = set(filter(is_incertae_sedis, {record.lineage for record in records}))
        drop("incertae-sedis", "Incertae sedis at some rank", lambda r: r.lineage in uncertain)
    if settings.drop_nonstandard_bases:
        drop("nonstandard-bases", "A base other than A, C, G or T", lambda r: r.nonstandard)
    if exclude is not None:
        drop("excluded", "Same ID or sequence as an excluded record", lambda r: r.excluded)
    if settings.group_by == "hypothesis":
        drop("no-hypothesis", "No species hypothesis", lambda r: not r.hypothesis)
        before, records[:] = records[:], _one_lineage_per_hypothesis(records)
        changed = sum(old != new for old, new in zip(before, records, strict=True))
        reason = f"{changed:,} took the commonest lineage of their hypothesis"
        steps.append(_step("one-lineage", reason, [], records))

    groups = _groups(records, settings.group_by != "species")
    least, most = settings.min_group_size, settings.max_group_size
    if least > 1:
        rare = {name for group in groups if len(group) < least for name in group}
        drop("small-groups", f"In a group of fewer than {least}", lambda r: r.name in rare)
    if most is not None:
        larger = [group for group in groups if len(group) > most]
        reason = "In a group of more than"
        if settings.larger_groups == "sample":
            reason = "Not in its group's sample of"
            larger = [_shuffled(group, settings.random_state)[most:] for group in larger]
        surplus = {name for group in larger for name in group}
        drop("large-groups", f"{reason} {most}", lambda r: r.name in surplus)
    return {record.name: record.lineage for record in records}, steps


def _describe(
    batches: Iterable[Sequences], lineages: Mapping[str, str], exclude: Iterable[Sequences]
) -> list[_Record]:
    barred: set[str | bytes] = set()
    for batch in exclude:
        barred.update(batch.ids, batch.rows())
    found = [
        (name, bool(row.translate(None, _STANDARD_CODES)), name in barred or row in barred)
        for batch in batches
        for name, row in zip(batch.ids, batch.rows(), strict=True)
    ]
    ids = [name for name, _, _ in found]
    texts = [lineages.get(name, "") for name in ids]
    check_lineages(ids, texts)
    taxonomy, nodes = Taxonomy.build(texts)
    species = taxonomy.ancestors[nodes, species_rank(taxonomy.rank_names)]
    return [
        _Record(name, text, taxon, find_hypothesis(f"{text} {name}"), nonstandard, excluded)
        for (name, nonstandard, excluded), text, taxon in zip(
            found, texts, species.tolist(), strict=True
        )
    ]


def _one_lineage_per_hypothesis(records: list[_Record]) -> list[_Record]:
    """A hypothesis under two names is two classes to a classifier, but one in the papers."""
    counts = Counter((r.hypothesis, r.lineage, r.species) for r in records)
    ranked = sorted(counts, key=lambda key: (key[2] >= 0, counts[key], key))
    best = {key[0]: key for key in ranked}
    chosen = ((record, best[record.hypothesis]) for record in records)
    return [record._replace(lineage=text, species=taxon) for record, (_, text, taxon) in chosen]


def _groups(records: list[_Record], by_hypothesis: bool) -> list[list[str]]:
    """The IDs of each group. Records that nothing identifies are not each other's kin."""
    groups: defaultdict[Hashable, list[str]] = defaultdict(list)
    for record in records:
        key: Hashable = record.species if record.species >= 0 else record.name
        if by_hypothesis and record.hypothesis:
            key = (record.hypothesis,)
        groups[key].append(record.name)
    return list(groups.values())


def _shuffled(names: list[str], seed: int) -> list[str]:
    """An order that depends on the seed alone, not on the file's or on numpy's version."""
    return sorted(names, key=lambda name: blake2b(f"{seed} {name}".encode()).digest())


def _step(step: str, reason: str, removed: list[str], left: list[_Record]) -> Step:
    species = {record.species for record in left} - {-1}
    return Step(step, reason, len(removed), len(left), len(species), listed(removed) or "none")
