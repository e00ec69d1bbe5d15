"""Models on disk: plain arrays and JSON, checksummed, opened by memory map and never executed."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from q2_its2vec.core.archives import unpacked
from q2_its2vec.core.errors import InputError

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
VALUES = "values.json"
ARRAY_FILE = r"[A-Za-z0-9_][A-Za-z0-9_.-]*\.npy"

Parts = dict[str, Any]


def _damaged(what: str) -> InputError:
    return InputError(
        f"This model is damaged ({what}). It was cut short or edited after it was saved: "
        "get a fresh copy, or fit it again."
    )


def require(condition: object, what: str) -> None:
    """Refuse a stored model unless the condition holds; `what` names the part at fault."""
    if not condition:
        raise _damaged(what)


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Report a missing file, or contents of the wrong form, as damage to the model."""
    try:
        yield
    except InputError:
        raise
    except (
        *(FileNotFoundError, EOFError, SyntaxError, TokenError, RecursionError),
        *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
    ) as error:
        raise _damaged(f"{what} cannot be read") from error


def prefixed(prefix: str, parts: Parts) -> Parts:
    """Name parts so that `Stored.within(prefix)` finds them."""
    return {f"{prefix}.{name}": part for name, part in parts.items()}


@dataclass(frozen=True)
class Stored:
    """The parts of a saved model."""

    parts: Parts
    prefix: str = ""
    format_version: int = FORMAT_VERSION

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.parts

    def within(self, prefix: str) -> "Stored":
        """Return the parts that were saved under a prefix."""
        return replace(self, prefix=f"{self.prefix}{prefix}.")

    def value(self, name: str) -> Any:
        """Return a JSON part."""
        require(name in self, f"{self.prefix}{name} is missing")
        return self.parts[self.prefix + name]

    def array(self, name: str, dtype: DTypeLike, shape: Sequence[int | None]) -> np.ndarray:
        """Return an array of this type and shape, in which None stands for any length."""
        array: np.ndarray = self.value(name)
        require(
            isinstance(array, np.ndarray)
            and array.dtype == dtype
            and array.flags.c_contiguous
            and array.flags.aligned
            and array.ndim == len(shape)
            and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)),
            f"{self.prefix}{name} has the wrong type or shape",
        )
        return array


def checksum(path: Path) -> int:
    """Return a file's CRC-32, which finds accidents at gigabytes a second."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc


def save(directory: str | Path, kind: str, parts: Parts) -> None:
    """Write the parts of a model into a directory."""
    directory = Path(directory)
    directory.mkdir(parents=True, exist_ok=True)
    # Staged, so that an interrupt leaves no half-written file and a mapped file is never rewritten.
    with TemporaryDirectory(dir=directory) as temporary:
        staging = Path(temporary)
        values = {}
        for name, part in parts.items():
            if isinstance(part, np.ndarray):
                np.save(staging / f"{name}.npy", np.ascontiguousarray(part), allow_pickle=False)
            else:
                values[name] = part
        (staging / VALUES).write_text(json.dumps(values), encoding="utf-8")
        checksums = {path.name: checksum(path) for path in sorted(staging.iterdir())}
        manifest = {"kind": kind, "format_version": FORMAT_VERSION, "crc32": checksums}
        (staging / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        for name in (*checksums, MANIFEST):
            (staging / name).replace(directory / name)


def read_manifest(directory: str | Path, kind: str) -> tuple[int, dict[str, int]]:
    """Check a model's kind, and return its format version and the checksum of each file."""
    path = Path(directory) / MANIFEST
    if not path.is_file():
        raise InputError(f"{directory} is not a saved {kind}: it has no {MANIFEST}.")
    with reading(MANIFEST):
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"This {kind} has format version {version}, and this q2-its2vec reads up to "
                f"version {FORMAT_VERSION}. Upgrade q2-its2vec, or fit it again."
            )
        require(version in range(1, FORMAT_VERSION + 1), "its format version is unknown")
        if manifest["kind"] != kind:
            raise InputError(f"Expected a saved {kind}, but found a {manifest['kind']!r:.80}.")
        checksums = dict(manifest["crc32"])
        named = all(re.fullmatch(ARRAY_FILE, name) for name in checksums if name != VALUES)
        require(named and VALUES in checksums, f"{MANIFEST} lists the wrong files")
        for name in checksums:
            require(len(name) < 200 and path.with_name(name).is_file(), f"{name:.80} is missing")
    return version, checksums


def load(directory: str | Path, kind: str) -> Stored:
    """Check every file of a saved model, a folder or a .qza, and map its arrays into memory."""
    if Path(directory).is_file():
        # A mapped file outlives its name.
        with unpacked(Path(directory), kind, MANIFEST) as folder:
            return load(folder, kind)
    parts: Parts = {}
    version, checksums = read_manifest(directory, kind)
    for name, expected in checksums.items():
        path = Path(directory) / name
        require(checksum(path) == expected, f"{name} does not match its checksum")
        with reading(name):
            if name == VALUES:
                parts |= json.loads(path.read_bytes())
            else:
                parts[path.stem] = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    return Stored(parts, format_version=version)
