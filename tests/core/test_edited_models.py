"""Models edited with their checksums made good: each is refused, or classifies without a fault."""

import copy

import numpy as np
import pytest

from q2_its2vec.core import storage
from q2_its2vec.core.classifier import KIND, Classifier
from q2_its2vec.core.errors import InputError

JUNK = [None, -1, 0, 1, 2**40, 0.5, "text", [], {}, [[]]]


def edited_arrays(array):
    yield from (array[:-1], array[:0], array[::-1], np.concatenate([array, array]), array[None])
    yield array.astype(np.complex64)
    if array.dtype.kind == "f":
        extremes = [np.nan, np.inf, -np.inf, -1, 0]
    else:
        info = np.iinfo(np.uint8 if array.dtype == bool else array.dtype)
        extremes = [info.min, info.max, 0, min(int(array.max(initial=0)) + 1, info.max)]
    for value in extremes:
        for place in (slice(0, 1), slice(array.size // 2, array.size // 2 + 1), slice(-1, None)):
            edited = array.copy()
            edited.reshape(-1)[place] = value
            yield edited
        yield np.full_like(array, value)


def edited_values(value):
    yield from JUNK
    keys = list(value) if isinstance(value, dict) else [-1] if isinstance(value, list) else []
    for key in keys if value else []:
        shorter = copy.copy(value)
        del shorter[key]
        yield shorter
        for inner in edited_values(value[key]):
            edited = copy.copy(value)
            edited[key] = inner
            yield edited


def test_no_edit_of_any_part_gets_past_the_loader_to_a_fault(fitted, mixed_reads, tmp_path):
    fitted.save(tmp_path)
    parts = storage.load(tmp_path, KIND).parts
    reads = mixed_reads.take(range(3, len(mixed_reads), 6))
    refused = set()
    for name, part in parts.items():
        for edited in edited_arrays(part) if isinstance(part, np.ndarray) else edited_values(part):
            if isinstance(edited, np.ndarray):
                edited = np.ascontiguousarray(edited)
                edited.flags.writeable = False
            try:
                classifier = Classifier.from_stored(storage.Stored(parts | {name: edited}))
            except InputError:
                refused.add(name)
                continue
            try:
                with np.errstate(all="ignore"):
                    assert classifier.classify(reads).notna().all(axis=None)
            except Exception as error:
                pytest.fail(f"{name} = {edited!r:.200}: {error!r}")
    assert refused == set(parts)


def test_a_missing_part_is_named(fitted):
    parts = fitted.parts()
    for name in parts:
        with pytest.raises(InputError, match="damaged"):
            Classifier.from_stored(storage.Stored({n: p for n, p in parts.items() if n != name}))


@pytest.mark.parametrize("weight", [np.nan, np.inf, -1.0, 0.0])
def test_edited_class_weights_are_refused(fitted, tmp_path, weight):
    weights = np.full(len(fitted.reference.taxonomy), weight)
    storage.save(tmp_path, KIND, fitted.parts() | {"weights": weights})
    with pytest.raises(InputError, match="the class weights"):
        Classifier.load(tmp_path)
