"""Reference databases as they are downloaded, read as a stream."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.limits import MAX_HEADER_LENGTH, MAX_RANKS
from q2_its2vec.core.reference.headers import parse_header
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import decoding, open_file, read_records


class Labelled(NamedTuple):
    """Sequences, named by their accessions, and the lineage of each."""

    sequences: Sequences
    lineages: list[str]


def read_labelled(path: Path) -> Iterator[Labelled]:
    """Stream a FASTA file with lineages in its headers, refusing any record that is unusable.

    A record whose header has no accession is named by its place in the file, as ``record-1``.
    """
    seen: set[str] = set()
    for headers, letters in _records(path):
        _refuse(
            f"have headers past the limit of {MAX_HEADER_LENGTH:,} characters",
            (header for header in headers if len(header) > MAX_HEADER_LENGTH),
        )
        accessions, lineages = zip(*map(parse_header, headers), strict=True)
        _refuse(
            "have no lineage in a known form (UNITE, SINTAX, DADA2, EUKARYOME, or an ID, a blank "
            "and names between semicolons)",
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
        sequences = Sequences.from_bytes(letters, ids)
        _refuse("have no sequence", (ids[row] for row in (sequences.lengths == 0).nonzero()[0]))
        yield Labelled(sequences, list(lineages))


def join_lineages(fasta: Path, table: Path, output: TextIO) -> None:
    """Write the sequences with the lineages from a table in their headers."""
    lineages = _read_table(table)
    unlabelled = []
    records = (record for batch in _records(fasta) for record in zip(*batch, strict=True))
    for header, letters in records:
        name = header.split(None, 1)[0] if header else ""
        if lineage := lineages.get(name):
            # The semicolon marks even one bare name as a lineage.
            output.write(f">{name}\t{lineage.rstrip(';')};\n{letters.decode(errors='replace')}\n")
        else:
            unlabelled.append(name)
    if unlabelled:
        raise InputError(
            f"Some sequences have no lineage in {table.name}: {listed(unlabelled)}. "
            "Its first column must hold the IDs, and its second the lineages."
        )


def _read_table(path: Path) -> dict[str, str]:
    """The second column by the first; a header row is just an ID that no sequence has."""
    with open_file(path) as handle, decoding(path):
        try:
            text = io.TextIOWrapper(handle, "utf-8-sig")
            cells = csv.reader(text, delimiter="\t", strict=True)
            rows = [row for row in cells if len(row) > 1 and row[0].strip()]
        except csv.Error as error:
            raise InputError(f"{path.name} has a stray quotation mark ({error}).") from None
    if not rows:
        raise InputError(f"{path.name} has no row with an ID, a tab and a lineage.")
    if not any(";" in row[1] for row in rows) and (wide := [r[0] for r in rows if any(r[2:])]):
        raise InputError(
            f"{path.name} seems to have a column for each rank, as for {listed(wide)}. "
            "Put each lineage in the second column, with semicolons between its ranks."
        )
    ids = [row[0].strip() for row in rows]
    if repeated := list(_repeats(ids, set())):
        raise InputError(f"{path.name} has more than one row for {listed(repeated)}.")
    return {name: " ".join(row[1].split()) for name, row in zip(ids, rows, strict=True)}


def _records(path: Path) -> Iterator[tuple[list[str], list[bytes]]]:
    """Batches of whole headers, and the letters below each."""
    empty = True
    for headers, letters in read_records(path):
        empty = False
        with decoding(path):
            texts = [header.decode().strip() for header in headers]
        yield texts, letters
    if empty:
        raise InputError(f"{path.name} is empty.")


def _repeats(ids: list[str], seen: set[str]) -> Iterator[str]:
    for name in ids:
        if name in seen:
            yield name
        seen.add(name)


def _refuse(fault: str, records: Iterable[str], advice: str = "") -> None:
    # Only this batch has been read, so a count of the rest would mislead.
    if first := list(islice(records, 3)):
        raise InputError(f"Some records {fault}, first {listed(first)}.{advice}")
