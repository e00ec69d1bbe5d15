"""Input that can be read twice, and output that appears whole or not at all."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.fasta import FilePath, file_name, open_file


@contextmanager
def rereadable(path: FilePath) -> Iterator[Path]:
    """The file itself, or a temporary copy of what comes through a pipe; "-" is standard input."""
    if path != "-" and Path(path).is_file():
        yield Path(path)
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, file_name(path))
        with open_file(path) as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


def protect_inputs(output: FilePath, inputs: Iterable[FilePath]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    files = filter(os.path.isfile, inputs)
    if os.path.isfile(output) and any(os.path.samefile(output, path) for path in files):
        raise InputError(f"The output would overwrite the input {output}.")


@contextmanager
def staged(path: FilePath) -> Iterator[Path]:
    """A place for a new file or folder, which moves to `path` if the block succeeds."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {target.parent}.")
    with TemporaryDirectory(prefix=".its2vec-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def open_output(path: FilePath) -> Iterator[Any]:
    """Write bytes to a staged file, gzipped if its name says so, a pipe or, for "-", stdout."""
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif Path(path).exists() and (not Path(path).is_file() or Path(path).match("/dev/std*")):
        with open(path, "ab") as pipe:
            yield pipe
    else:
        opener: Any = gzip.open if Path(path).suffix == ".gz" else open
        with staged(path) as draft, opener(draft, "wb") as file:
            yield file
