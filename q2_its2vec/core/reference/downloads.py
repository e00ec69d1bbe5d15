"""Reference databases as they are downloaded, read as a stream."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import ne
from pathlib import Path
from typing import NamedTuple, TextIO

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.limits import MAX_HEADER_LENGTH, MAX_RANKS
from q2_its2vec.core.reference.headers import parse_header
from q2_its2vec.core.reference.tables import read_lineages
from q2_its2vec.core.sequences.batch import ALPHABET, Sequences
from q2_its2vec.core.sequences.fasta import FilePath, decoding, file_name, read_records

_KNOWN = f"{ALPHABET}{ALPHABET.lower()}Uu.- \t\n"
# A header's mark is no stray letter: it shows two records run together.
_STRAY = re.compile(f"[^{re.escape(_KNOWN)}>]")
_MOST_STRAY = 0.01

log = logging.getLogger(__name__)


class Labelled(NamedTuple):
    """Sequences, named by their accessions, and the lineage of each."""

    sequences: Sequences
    lineages: list[str]

    @classmethod
    def concatenate(cls, batches: Iterable["Labelled"]) -> "Labelled":
        """Join batches end to end."""
        sequences, lineages = zip(*batches, strict=True)
        return cls(Sequences.concatenate(sequences), [text for part in lineages for text in part])


def read_labelled(path: FilePath) -> Iterator[Labelled]:
    """Stream a FASTA file with lineages in its headers, refusing any record that is unusable.

    A record whose header has no accession is named by its place in the file, as ``record-1``.
    """
    seen: set[str] = set()
    repaired: list[str] = []
    for headers, letters in _records(path):
        _refuse(
            f"have headers past the limit of {MAX_HEADER_LENGTH:,} characters",
            (header for header in headers if len(header) > MAX_HEADER_LENGTH),
        )
        accessions, lineages = zip(*map(parse_header, headers), strict=True)
        _refuse(
            "have no lineage in a known form (UNITE, SINTAX, DADA2, EUKARYOME, RDP, PR2, or an "
            "ID, a blank and either 'Genus species', capitalised so, or names between semicolons)",
            (header for header, lineage in zip(headers, lineages, strict=True) if not lineage),
            " If the lineages are in a table, as in UNITE's QIIME release, import a folder with "
            "both files, adding --input-format FASTAWithTaxonomyDirectoryFormat.",
        )
        ids = [name or f"record-{row}" for row, name in enumerate(accessions, len(seen) + 1)]
        _refuse(
            f"have more than the limit of {MAX_RANKS} ranks",
            (
                name
                for name, text in zip(ids, lineages, strict=True)
                if text.count(";") >= MAX_RANKS
            ),
        )
        _refuse("repeat an earlier ID", _repeats(ids, seen))
        mended = list(map(_without_stray_letters, letters))
        repaired += (name for name, *pair in zip(ids, letters, mended, strict=True) if ne(*pair))
        sequences = Sequences.from_bytes(mended, ids)
        _refuse("have no sequence", (ids[row] for row in (sequences.lengths == 0).nonzero()[0]))
        yield Labelled(sequences, list(lineages))
    if repaired:
        log.warning("Stray letters were read as N in these records: %s", listed(repaired))


def _without_stray_letters(letters: bytes) -> bytes:
    """Put N for what is no base, unless there is so much that the record is not DNA."""
    if not letters.translate(None, _KNOWN.encode()):
        return letters
    text, count = _STRAY.subn("N", "".join(letters.decode(errors="replace").split()))
    bases = len(text) - text.count("-") - text.count(".")
    return text.encode() if count <= _MOST_STRAY * bases else letters


def join_lineages(fasta: Path, table: Path, output: TextIO) -> None:
    """Write the sequences with the lineages from a table in their headers."""
    lineages = None
    unlabelled = []
    records = (record for batch in _records(fasta) for record in zip(*batch, strict=True))
    for header, letters in records:
        name = header.split(None, 1)[0] if header else ""
        if lineages is None:
            lineages = read_lineages(table, name)
        if lineage := lineages.get(name):
            # The semicolon marks even one bare name as a lineage.
            output.write(f">{name}\t{lineage.rstrip(';')};\n{letters.decode(errors='replace')}\n")
        else:
            unlabelled.append(name)
    if unlabelled:
        raise InputError(
            f"Some sequences have no lineage in {table.name}: {listed(unlabelled)}. "
            "It must hold a column of IDs, and then the lineages or a column for each rank."
        )


def _records(path: FilePath) -> Iterator[tuple[list[str], list[bytes]]]:
    """Batches of whole headers, and the letters below each."""
    empty = True
    for headers, letters in read_records(path):
        empty = False
        with decoding(path):
            texts = [header.decode().strip() for header in headers]
        yield texts, letters
    if empty:
        raise InputError(f"{file_name(path)} is empty.")


def _repeats(ids: list[str], seen: set[str]) -> Iterator[str]:
    for name in ids:
        if name in seen:
            yield name
        seen.add(name)


def _refuse(fault: str, records: Iterable[str], advice: str = "") -> None:
    # Only this batch has been read, so a count of the rest would mislead.
    if first := list(islice(records, 3)):
        raise InputError(f"Some records {fault}, first {listed(first)}.{advice}")
