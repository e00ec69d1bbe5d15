"""Fuzz the model loader, and the kernels behind it. Needs ``pip install atheris``.

.venv/bin/python tests/fuzz/fuzz_models.py -max_total_time=60

Each input edits the files of a saved classifier and makes its checksums good. The classifier must
then be refused with an InputError, or classify without reading outside an array.
"""

import json
import os
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

WORK = tempfile.TemporaryDirectory()
os.environ["NUMBA_BOUNDSCHECK"] = "1"
# The ordinary cache holds kernels that were compiled without the check.
os.environ.setdefault("NUMBA_CACHE_DIR", f"{WORK.name}/kernels")

import numpy as np  # noqa: E402

from q2_its2vec.core import storage  # noqa: E402
from q2_its2vec.core.classifier import Classifier  # noqa: E402
from q2_its2vec.core.errors import InputError  # noqa: E402
from q2_its2vec.core.settings import CHOICES, FitSettings  # noqa: E402
from q2_its2vec.core.simulation import simulate_reads, simulate_reference  # noqa: E402

REFERENCE = simulate_reference(n_species=10, strains=3)
READS = simulate_reads(*REFERENCE, n_reads=4, region="full", divergence=0.03)[0]
JUNK = [None, True, -1, 0, 1, 2, 7, 2**31, 2**70, 0.5, float("nan"), "", "both", "hftc", [], {}]


def saved(method):
    folder = Path(WORK.name, method)
    small = {"k": 4, "k_higher": 5, "dimensions": 8, "epochs": 1, "trees": 4, "min_classes": 3}
    weights = dict.fromkeys(REFERENCE[1], 1)
    Classifier.fit(*REFERENCE, FitSettings.resolve(method, **small), None, weights).save(folder)
    Classifier.load(folder).classify(READS)
    return folder, {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def edit_bytes(data, path):
    contents = path.read_bytes()
    start = data.ConsumeIntInRange(0, min(len(contents), data.PickValueInList([128, 2**30])))
    end = start + data.PickValueInList([0, 1, 4, 2**30])
    path.write_bytes(
        contents[:start] + data.ConsumeBytes(data.ConsumeIntInRange(0, 4)) + contents[end:]
    )


def edit_array(data, path):
    array = np.load(path)
    cells = array.reshape(-1)
    for _ in range(data.ConsumeIntInRange(1, 4) if array.size else 0):
        here, there = (data.ConsumeIntInRange(0, array.size - 1) for _ in range(2))
        anything = np.frombuffer(data.ConsumeBytes(8).ljust(8, b"\xff"), array.dtype)[0]
        cells[here] = data.PickValueInList([anything, cells[there], cells[here] + 1, 0])
    np.save(path, array[: len(array) - data.ConsumeBool()] if data.ConsumeBool() else array)


def edited_value(data, value):
    if not (isinstance(value, dict | list) and value and data.ConsumeIntInRange(0, 7)):
        return data.PickValueInList(JUNK)
    key = data.PickValueInList(list(value if isinstance(value, dict) else range(len(value))))
    value[key] = edited_value(data, value[key])
    return value


def edit(data, path):
    if data.ConsumeIntInRange(0, 4) == 4:
        edit_bytes(data, path)
    elif path.suffix == ".npy":
        edit_array(data, path)
    else:
        path.write_text(json.dumps(edited_value(data, json.loads(path.read_bytes()))))


def fuzz(raw):
    data = atheris.FuzzedDataProvider(raw)
    folder, files = data.PickValueInList(MODELS)
    names = {
        data.PickValueInList([*files, *[storage.VALUES] * 4]) for _ in range(1 + data.ConsumeBool())
    }
    manifest = json.loads(files[storage.MANIFEST])
    for name in sorted(names):
        edit(data, folder / name)
    if storage.MANIFEST not in names:
        manifest["crc32"] |= {name: storage.checksum(folder / name) for name in names}
        (folder / storage.MANIFEST).write_text(json.dumps(manifest))
    try:
        classifier = Classifier.load(folder)
    except InputError:
        pass
    else:
        assert classifier.classify(READS).notna().all(axis=None)
    for name in (*names, storage.MANIFEST):
        (folder / name).write_bytes(files[name])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    MODELS = [saved(method) for method in CHOICES["method"]]
    # Only now, since numba cannot compile a function that has been instrumented.
    for function in (storage.read_manifest, storage.load, storage.require, storage.Stored.array):
        atheris.instrument_func(function)
    for name, module in list(sys.modules.items()):
        for kind in vars(module).values() if name.startswith("q2_its2vec") else []:
            if isinstance(kind, type) and kind.__module__ == name:
                for loader in {"from_stored", "from_json"} & set(vars(kind)):
                    atheris.instrument_func(getattr(kind, loader).__func__)
    atheris.Setup([*sys.argv, "-max_len=64", "-len_control=0"], fuzz)
    atheris.Fuzz()
