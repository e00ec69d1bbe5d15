"""Sequences from the containers in which Python users hold them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.sequences.batch import Sequences


def one_column(given: Any) -> Any:
    """The only column of a table, as a ColumnTransformer hands it on; anything else as it is."""
    if isinstance(given, pd.DataFrame | np.ndarray) and given.shape[1:] == (1,):
        return given.iloc[:, 0] if isinstance(given, pd.DataFrame) else given[:, 0]
    return given


def as_sequences(given: Any) -> Sequences:
    """Encode strings or scikit-bio sequences; IDs come from an index, metadata or row numbers."""
    if isinstance(given, Sequences):
        return given
    given = one_column(given)
    if isinstance(given, Mapping):
        given = pd.Series(given, dtype=object)
    if isinstance(given, str | pd.DataFrame) or _is_skbio(given) or not isinstance(given, Iterable):
        raise InputError("Give the sequences as a list, an array or a Series, one sequence a row.")
    rows = list(given)
    if isinstance(given, pd.Series):
        ids = list(given.index)
    else:
        ids = [row.metadata.get("id", n) if _is_skbio(row) else n for n, row in enumerate(rows)]
    pairs = zip(ids, rows, strict=True)
    if faulty := [name for name, row in pairs if not (isinstance(row, str) or _is_skbio(row))]:
        raise InputError(f"Some rows are neither text nor scikit-bio sequences: {listed(faulty)}.")
    return Sequences.from_strings(map(str, rows), ids)


def _is_skbio(value: object) -> bool:
    return hasattr(value, "positional_metadata")
