"""Tables of lineages: an ID and a lineage, or an ID and a column for each rank."""

import csv
import io
from collections import Counter
from difflib import get_close_matches
from pathlib import Path

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.reference.binomials import binomial_lineage
from q2_its2vec.core.sequences.fasta import decoding, open_file
from q2_its2vec.core.taxonomy.lineages import bare_name, split_lineage
from q2_its2vec.core.taxonomy.ranks import PREFIX_OF_RANK

_SEPARATORS = "\t,;"
_PREFIX_OF_COLUMN = PREFIX_OF_RANK | {"sh": "sh", "superkingdom": "d", "division": "p"}


def read_lineages(path: Path, known_id: str) -> dict[str, str]:
    """The lineage of each ID in `known_id`'s column. A title is just an ID that no sequence has."""
    rows = _read_rows(path)
    at = min((row.index(known_id) for row in rows if known_id in row), default=0)
    rows = [[row[at], *row[:at], *row[at + 1 :]] for row in rows if len(row) > at]
    rows = [row for row in rows if row[0] or len(_rank_columns(row)) > 1]
    header = next((at for at, row in enumerate(rows) if len(_rank_columns(row)) > 1), None)
    if header is None:
        lineages = _from_one_column(rows, path)
    else:
        _check_headings(rows[header], path)
        columns, rows = _rank_columns(rows[header]), rows[header + 1 :]
        lineages = _from_rank_columns(rows, columns, path)
    ids = [row[0] for row in rows]
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(f"{path.name} has more than one row for {listed(repeated)}.")
    return dict(zip(ids, lineages, strict=True))


def _read_rows(path: Path) -> list[list[str]]:
    with open_file(path) as handle, decoding(path):
        lines = list(io.TextIOWrapper(handle, "utf-8-sig"))
    filled = [line for line in lines if line.strip()]
    common = (mark for mark in _SEPARATORS if 2 * sum(mark in x for x in filled) >= len(filled))
    try:
        cells = csv.reader(lines, delimiter=next(common, "\t"), strict=True)
        rows = [[" ".join(cell.split()) for cell in row] for row in cells if len(row) > 1]
    except csv.Error as error:
        raise InputError(f"{path.name} has a stray quotation mark ({error}).") from None
    if not (rows := list(filter(any, rows))):
        raise InputError(f"{path.name} has no row with an ID, a tab and a lineage.")
    # R leaves the header of its row names out.
    if len(rows) > 1 and _rank_columns(["", rows[0][0]]) and len(rows[0]) + 1 == len(rows[1]):
        rows[0].insert(0, "")
    return rows


def _rank_columns(row: list[str]) -> dict[str, int]:
    """The column of each rank that a header row names, from the highest rank down."""
    prefixes = [_PREFIX_OF_COLUMN.get(cell.lower().replace("_", " ")) for cell in row[1:]]
    return {p: prefixes.index(p) + 1 for p in PREFIX_OF_RANK.values() if p in prefixes}


def _check_headings(row: list[str], path: Path) -> None:
    """Refuse a heading that resembles a rank without a column, which would else be lost."""
    present = _rank_columns(row)
    missing = [rank for rank, prefix in PREFIX_OF_RANK.items() if prefix not in present]
    for heading in row[1:]:
        name = heading.lower().replace("_", " ")
        word = name.removesuffix("name").strip()
        if (
            name not in _PREFIX_OF_COLUMN
            and not name.startswith(("sub", "super", "infra"))
            and (like := get_close_matches(word, missing, 1, 0.8))
        ):
            raise InputError(
                f"{path.name} has a column {heading!r}. Call it {like[0]!r} if it holds that rank, "
                "and else remove it."
            )


def _from_rank_columns(rows: list[list[str]], columns: dict[str, int], path: Path) -> list[str]:
    names = [
        [bare_name(row[at]) if at < len(row) else "" for at in columns.values()] for row in rows
    ]
    pairs = zip(rows, names, strict=True)
    if faulty := [row[0] for row, each in pairs if any(";" in name for name in each)]:
        raise InputError(f"{path.name} has a semicolon inside a name, for {listed(faulty)}.")
    return [";".join(map("{}__{}".format, columns, each)) if any(each) else "" for each in names]


def _from_one_column(rows: list[list[str]], path: Path) -> list[str]:
    """From the column with most lineages in it; without any, from the one after the IDs."""
    semicolons = Counter(at for row in rows for at, cell in enumerate(row) if at and ";" in cell)
    at = max(sorted(semicolons), key=semicolons.__getitem__, default=1)
    at = at if 2 * semicolons[at] >= len(rows) else 1
    cells = [row[at] if at < len(row) else "" for row in rows]
    lineages = [binomial_lineage(cell) or ";".join(split_lineage(cell)) for cell in cells]
    if not any(";" in text for text in lineages) and (wide := [r[0] for r in rows if any(r[2:])]):
        raise InputError(
            f"{path.name} seems to have a column for each rank, as for {listed(wide)}. Name the "
            "ranks in a header row: kingdom, phylum and so on to species."
        )
    return lineages
