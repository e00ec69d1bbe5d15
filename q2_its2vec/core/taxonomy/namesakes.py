"""Which taxa of one name are one taxon, and which are homonyms, by their sequences."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.step1_spacers.spacers import find_spacers
from q2_its2vec.core.taxonomy.lineages import full_name, is_placeholder, split_lineage, unaccented
from q2_its2vec.core.taxonomy.ranks import RankOrder
from q2_its2vec.core.taxonomy.reconciliation import Move, Reconciliation
from q2_its2vec.core.taxonomy.tree import species_rank

# Spacers that are 85% alike share about this much of their 16-mers, and unrelated ones none.
_K = 16
_ALIKE = 0.1
# The most references that speak for a taxon that may move, and for the one that it would join.
_MOVER_SAMPLE = 20
_HOME_SAMPLE = 500
# A word that stands under hundreds of parents is no name; comparing them all would be quadratic.
_MOST_HOMES = 10
_MOVES_LOGGED = 10

Path = tuple[str, ...]
log = logging.getLogger(__name__)


def reconcile(sequences: Sequences, lineages: Sequence[str]) -> Reconciliation:
    """Move each taxon to a namesake with more references, if half its own resemble those.

    Namesakes with unlike sequences are homonyms. They never compete for a read, and stay apart.
    """
    rows_of: dict[Path, list[int]] = defaultdict(list)
    path_of = {text: tuple(split_lineage(text)) for text in set(lineages)}
    for row, text in enumerate(lineages):
        rows_of[path_of[text]].append(row)
    order = RankOrder.of(list(map(list, rows_of)))
    moves: list[Move] = []
    for rank, rank_name in enumerate(order.names[: species_rank(order.names) + 1]):
        for namesakes in _namesakes(rows_of, order, rank):
            members = {
                taxon: [row for path in paths for row in rows_of[path]]
                for taxon, paths in namesakes.items()
            }
            for old, new in _pairs(sequences, members):
                for path in namesakes[old]:
                    rows_of[new + path[len(old) :]] += rows_of.pop(path)
                texts = ";".join(old), ";".join(new)
                moves.append(Move(rank_name, full_name(new), len(members[old]), *texts))
    _report(moves)
    return Reconciliation(tuple(moves))


def _namesakes(
    paths: dict[Path, list[int]], order: RankOrder, rank: int
) -> list[dict[Path, list[Path]]]:
    """Each set of taxa at a rank that share a name, with the whole lineages of each."""
    taxa, every_rank = defaultdict(list), list(range(len(order.prefixes)))
    for path in paths:
        ranks = every_rank if len(path) == len(every_rank) else order.ranks(path)
        if rank in ranks:
            taxa[path[: ranks.index(rank) + 1]].append(path)
    by_name: dict[str, dict[Path, list[Path]]] = defaultdict(dict)
    for taxon, members in taxa.items():
        by_name[unaccented(full_name(taxon))][taxon] = members
    shared = sorted(name for name, group in by_name.items() if len(group) > 1)
    return [by_name[name] for name in shared if not is_placeholder(name)]


def _pairs(sequences: Sequences, members: dict[Path, list[int]]) -> Iterator[tuple[Path, Path]]:
    """Each taxon that moves, and where to. Between equals, the more fully named one stays."""

    @cache
    def known(home: Path) -> np.ndarray:
        return np.sort(np.concatenate(_kmers(_sample(sequences, members[home], _HOME_SAMPLE))))

    def precedence(taxon: Path) -> tuple[bool, int, int, Path]:
        # A bare genus and species is no home for a taxon that has its higher ranks.
        return len(taxon) <= 2, -len(members[taxon]), sum(map(is_placeholder, taxon)), taxon

    first, *others = sorted(members, key=precedence)
    homes = [first]
    for taxon in others:
        sample = _sample(sequences, members[taxon], _MOVER_SAMPLE)
        # A spacer without rRNA beside it does not show its strand.
        strands = list(zip(_kmers(sample), _kmers(sample.flipped(True)), strict=True))
        for home in homes[:_MOST_HOMES]:
            shares = [max(_shared(each, known(home)) for each in both) for both in strands]
            if 2 * sum(share >= _ALIKE for share in shares) >= len(shares):
                yield taxon, home
                break
        else:
            homes.append(taxon)


def _sample(sequences: Sequences, rows: list[int], most: int) -> Sequences:
    """The spacers of evenly spread references, turned forward; all fungi share their rRNA."""
    if len(rows) > most:
        rows = sorted(rows, key=sequences.ids.__getitem__)[:: -(-len(rows) // most)]
    sample = sequences.take(rows)
    strands, spans, _ = find_spacers(sample)
    sample = sample.flipped(strands < 0)
    its1, its2 = (sample.cut(*spans[:, spacer].T).rows() for spacer in range(2))
    joined = [first + second for first, second in zip(its1, its2, strict=True)]
    offsets = np.cumsum([0, *map(len, joined)])
    return Sequences(sample.ids, np.frombuffer(b"".join(joined), np.uint8), offsets)


def _kmers(sequences: Sequences) -> list[np.ndarray]:
    """Each sequence's k-mers as numbers, but for those with an ambiguous base."""
    words, ambiguous, width = sequences.codes.astype(np.uint32) & 3, sequences.codes > 3, 1
    while width < _K:
        words = words[:-width] << 2 * width | words[width:]
        ambiguous = ambiguous[:-width] | ambiguous[width:]
        width *= 2
    starts = sequences.offsets[:-1]
    ends = np.maximum(starts, sequences.offsets[1:] - _K + 1)
    return [words[a:b][~ambiguous[a:b]] for a, b in zip(starts, ends, strict=True)]


def _shared(kmers: np.ndarray, known: np.ndarray) -> float:
    if not len(kmers) or not len(known):
        return 0
    return float(np.mean(known.take(np.searchsorted(known, kmers), mode="clip") == kmers))


def _report(moves: list[Move]) -> None:
    if moves:
        log.info("Reconciled %s taxa that stood under more than one lineage", f"{len(moves):,}")
    for move in sorted(moves, key=lambda move: -move.references)[:_MOVES_LOGGED]:
        log.info("Moved %s references from %s to %s", f"{move.references:,}", move.old, move.new)
