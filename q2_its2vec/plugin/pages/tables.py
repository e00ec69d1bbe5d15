"""A table's two forms: columns for the page, and a TSV file that a spreadsheet leaves alone."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

DEFAULT_DECIMALS = 3
# A column with a longer text, such as a lineage, gets a line of its own in each row.
_WIDEST_CELL = 70

_FORMULA = r"\s*(?:=.*|[-+@].+)"
_NUMBER_OR_DATE = r"\.?\d[\d.,:/%+-]*(?:[eE][-+]?\d+)?"
_SHORT_INTEGER = r"(?:0|[1-9]\d{0,10})\Z"  # A spreadsheet shows these as they are written.
_REWRITTEN = re.compile(f"{_FORMULA}|(?!{_SHORT_INTEGER}){_NUMBER_OR_DATE}", re.DOTALL)


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or turn into another value."""
    return f"'{text}" if _REWRITTEN.fullmatch(text) else text


def _metadata_id(text: str) -> str:
    # QIIME 2 would skip a line that begins with # as a comment, and so lose the ID unnoticed.
    return f"'{text}" if re.fullmatch(f"{_FORMULA}|#.*", text) else text


def write_tsv(table: pd.DataFrame, path: Path, is_metadata: bool = False) -> None:
    """Write the columns, with names and IDs guarded by `spreadsheet_text`.

    In QIIME 2 metadata the first column must match other files, so an ID like 001 stays as it is.
    """
    guarded = {spreadsheet_text(str(name)): _cells(column) for name, column in table.items()}
    if is_metadata:
        guarded[table.columns[0]] = table.iloc[:, 0].map(_metadata_id)
    pd.DataFrame(guarded).to_csv(path, sep="\t", index=False)


def encode_columns(table: pd.DataFrame, decimals: Mapping[str, int]) -> list[dict[str, Any]]:
    """Columns as table.js shows them."""
    columns = [
        {"name": str(name), **_encode(column, decimals.get(str(name), DEFAULT_DECIMALS))}
        for name, column in table.items()
    ]
    columns[0]["wide"] = False  # It says what the row is about, so it stays first.
    return columns


def _encode(column: pd.Series, decimals: int) -> dict[str, Any]:
    if _is_numeric(column):
        places = decimals if is_float_dtype(column) else 0
        return {"decimals": places, "values": column.astype(float).round(places).tolist()}
    # Lineages repeat, so each is sent and searched once. Sorted, the codes also order the rows.
    codes, texts = pd.factorize(_texts(column), sort=True)
    wide = max(map(len, texts), default=0) > _WIDEST_CELL
    return {"texts": list(texts), "values": codes.tolist(), "wide": wide}


def _cells(column: pd.Series) -> pd.Series:
    if is_integer_dtype(column):
        return column
    values = column if is_float_dtype(column) else _texts(column)
    write = "{:.6g}".format if is_float_dtype(column) else spreadsheet_text
    # Values repeat, so each is written once.
    return values.map({value: write(value) for value in values.dropna().unique()})


def _is_numeric(column: pd.Series) -> bool:
    return bool(is_float_dtype(column) or is_integer_dtype(column))


def _texts(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "").astype(str)
