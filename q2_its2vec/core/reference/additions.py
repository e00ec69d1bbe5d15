"""A reference's new records: their lineages and IDs, and a report of what to check."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from q2_its2vec.core.reference.downloads import Labelled
from q2_its2vec.core.reference.placement import named_ranks, place
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.taxonomy.lineages import is_placeholder

# Databases trim a spacer's outer end differently, so spacers are compared from 5.8S outwards.
_INDEXED_BASES = 30
_LEAST_OVERLAP = 0.9
_TWINS_SHOWN = 5
_NONE = "none"

log = logging.getLogger(__name__)


def add(reference: Labelled, additions: Labelled, n_jobs: int = 1) -> tuple[Labelled, pd.DataFrame]:
    """Return every addition as the reference would have it, and a row for each in a report."""
    lineages, placed_by = map(list, zip(*place(reference, additions, n_jobs), strict=True))
    sequences = additions.sequences
    ids = _unique_ids(sequences.ids, set(reference.sequences.ids))
    # One call for both, so that their ranks are read alike.
    names = named_ranks([*lineages, *reference.lineages])
    theirs, twins = names[len(lineages) :], []
    for own, rows in zip(names, _identical(sequences, reference.sequences), strict=False):
        others = [(_other_name(own, theirs[row]), reference.sequences.ids[row]) for row in rows]
        twins.append([f"{name} ({label})" for label, name in sorted(others) if label])
    report = pd.DataFrame(
        {
            "placed by": placed_by,
            "clashing ID": [
                _NONE if old == new else old for old, new in zip(sequences.ids, ids, strict=True)
            ],
            "identical to": list(map(_shown, twins)),
            "given lineage": additions.lineages,
            "new lineage": lineages,
        },
        pd.Index(ids, name="Feature ID"),
    )
    for how, count in Counter(placed_by).most_common():
        log.info("Placed by %s: %s", how, f"{count:,}")
    log.info("With an ID that the reference has: %d", (report["clashing ID"] != _NONE).sum())
    log.info("Identical to a reference of another name: %d", sum(map(bool, twins)))
    return Labelled(Sequences(ids, sequences.codes, sequences.offsets), lineages), report


def _unique_ids(ids: list[str], existing: set[str]) -> list[str]:
    taken, unique = existing | set(ids), []
    for name in ids:
        if name in existing:
            while name in taken:
                name += "_added"
            taken.add(name)
        unique.append(name)
    return unique


def _other_name(own: dict[str, str], theirs: dict[str, str]) -> str:
    """Their name, if it differs at the lowest rank that both have named."""
    for rank in ("species", "genus"):
        mine, other = own.get(rank, ""), theirs.get(rank, "")
        if not (is_placeholder(mine) or is_placeholder(other)):
            return other if other != mine else ""
    return ""


def _shown(twins: list[str]) -> str:
    more = f" and {len(twins) - _TWINS_SHOWN:,} more" if len(twins) > _TWINS_SHOWN else ""
    return "; ".join(twins[:_TWINS_SHOWN]) + more or _NONE


def _identical(additions: Sequences, references: Sequences) -> Iterator[list[int]]:
    """For each addition, the references that have its spacers, base for base."""
    theirs, index = _spacers(references), defaultdict(list)
    for row, spacers in enumerate(theirs):
        for spacer in filter(None, spacers):
            index[spacer[:_INDEXED_BASES]].append(row)
    for own in _spacers(additions):
        candidates = index.get(max(own, key=len)[:_INDEXED_BASES], [])
        yield [row for row in candidates if all(map(_same, own, theirs[row]))]


def _same(own: bytes, theirs: bytes) -> bool:
    shorter, longer = sorted((own, theirs), key=len)
    return not own or (longer.startswith(shorter) and len(shorter) >= _LEAST_OVERLAP * len(longer))


def _spacers(sequences: Sequences) -> list[tuple[bytes, bytes]]:
    """Each sequence's ITS1 and ITS2, read from 5.8S outwards."""
    spacers = find_spacers(sequences)
    forward = sequences.flipped(spacers.strands < 0)
    its1, its2 = (forward.cut(*spacers.spans[:, spacer].T).rows() for spacer in range(2))
    return [(first[::-1], second) for first, second in zip(its1, its2, strict=True)]
