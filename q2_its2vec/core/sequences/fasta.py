"""Sequence files, read a block at a time: FASTA or FASTQ, plain or gzipped; "-" is stdin."""

import codecs
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import dnaio
from isal import igzip, isal_zlib

from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.sequences.batch import Sequences

FilePath = str | os.PathLike[str]

_BLOCK_BYTES = 1 << 22
_GZIP_MAGIC = b"\x1f\x8b"
_FASTQ_RECORDS = 4_000
_INDENTED_HEADER = re.compile(rb"\n[ \t]+>")
# How dnaio reports empty lines at the end of a file.
_BLANK_LAST_RECORD = re.compile(r"final record was: '(\\[rn])*'")
_UNPACK_FIRST = "If it is a .tgz or .zip archive, unpack it and give the FASTA file inside."


class Records(NamedTuple):
    """Whole headers without their mark, and the letters below each, with any line breaks."""

    headers: list[bytes]
    letters: list[bytes]


def file_name(path: FilePath) -> str:
    """What a message calls the file."""
    return "Standard input" if path == "-" else os.path.basename(path)


@contextmanager
def open_file(path: FilePath) -> Iterator[Any]:
    """Open a plain or gzipped file as bytes."""
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as raw:
            yield igzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(f"{file_name(path)} is cut short or damaged ({error}).") from None


@contextmanager
def decoding(path: FilePath) -> Iterator[None]:
    """Explain where a file's text is not UTF-8."""
    try:
        yield
    except UnicodeDecodeError as error:
        before = error.object[: error.start].rpartition(b"\n")[2][-60:].decode("ascii", "replace")
        raise InputError(
            f"{file_name(path)} is not UTF-8 text (byte {error.object[error.start]:#x} after "
            f"{before!r}). Save it as UTF-8. {_UNPACK_FIRST}"
        ) from None


def read_records(path: FilePath) -> Iterator[Records]:
    """Stream a file's records in batches of a few megabytes."""
    with open_file(path) as handle:
        parse = _fastq_records if handle.peek(1).startswith(b"@") else _fasta_records
        yield from parse(handle, path)


def read_batches(path: FilePath) -> Iterator[Sequences]:
    """Stream a file's sequences; an ID is a header's first word."""
    for records in read_records(path):
        yield Sequences.from_bytes(records.letters, first_words(records, path))


def read_fasta(path: FilePath) -> Sequences:
    """Read a whole file."""
    return Sequences.concatenate(read_batches(path))


def write_fasta(sequences: Sequences, path: FilePath) -> None:
    """Write each sequence on one line."""
    with open(path, "w", encoding="utf-8") as handle:
        for batch in sequences.batches(10_000):
            records = zip(batch.ids, batch.strings(), strict=True)
            handle.writelines(f">{name}\n{letters}\n" for name, letters in records)


def first_words(records: Records, path: FilePath) -> list[str]:
    """The first word of each header, which must have one."""
    try:
        with decoding(path):
            return [header.split(None, 1)[0].decode() for header in records.headers]
    except IndexError:
        pairs = zip(*records, strict=True)
        nameless = (row.decode("latin-1") for header, row in pairs if not header.strip())
        raise InputError(f"Some sequences have no ID. They begin {listed(nameless)}.") from None


def _fastq_records(handle: Any, path: FilePath) -> Iterator[Records]:
    reads = _fastq_reads(handle, path)
    while batch := list(islice(reads, _FASTQ_RECORDS)):
        yield Records([r.name.encode() for r in batch], [r.sequence.encode() for r in batch])


def _fastq_reads(handle: Any, path: FilePath) -> Iterator[Any]:
    try:
        yield from dnaio.FastqReader(handle)
    except dnaio.FileFormatError as error:
        if not _BLANK_LAST_RECORD.search(str(error)):
            raise InputError(f"{file_name(path)}: {' '.join(str(error).split())}") from None


def _fasta_records(handle: Any, path: FilePath) -> Iterator[Records]:
    # dnaio reads FASTA line by line, which takes 1.5 to 2 times as long, and only in ASCII.
    blocks = (raw.replace(b"\r", b"\n") for raw in iter(lambda: handle.read(_BLOCK_BYTES), b""))
    pending = [next(blocks, b"").removeprefix(codecs.BOM_UTF8).lstrip()]
    if not pending[0]:
        return
    if not pending[0].startswith(b">"):
        with decoding(path):
            start = codecs.getincrementaldecoder("utf-8")().decode(pending[0][:40])
        raise InputError(
            f"{file_name(path)} is not FASTA or FASTQ: it begins {start!r}, not '>' or '@'. "
            f"{_UNPACK_FIRST}"
        )
    for block in blocks:
        finished, mark, begun = block.rpartition(b"\n>")
        if mark:
            yield _parse(b"".join([*pending, finished]))
            pending = [b">"]
        pending.append(begun)
    yield _parse(b"".join(pending))


def _parse(text: bytes) -> Records:
    if b" " in text or b"\t" in text:
        text = _INDENTED_HEADER.sub(b"\n>", text)
    records = Records([], [])
    # A list of the partitions would set off the garbage collector, and take twice as long.
    for record in text[1:].split(b"\n>"):
        header, _, letters = record.partition(b"\n")
        records.headers.append(header)
        records.letters.append(letters)
    return records
