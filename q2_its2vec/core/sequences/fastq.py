"""FASTQ files as blocks of text and the bounds of their lines, with no object per read."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.sequences.fasta import FilePath, file_name, open_file

HEADER, BASES, PLUS, QUALITIES = range(4)
_BLOCK_BYTES = 1 << 20
# Over ten times the longest read that a sequencer has given.
_LONGEST_RECORD = 1 << 27


class Block(NamedTuple):
    """Whole records: each has a (start, end) in `text` for each of its four lines."""

    text: np.ndarray
    lines: np.ndarray
    file: str

    def error(self, record: int, fault: str) -> InputError:
        """An error that names the file and a record."""
        header = _first_line(self.text[slice(*self.lines[record, HEADER])].tobytes())
        return InputError(f"{self.file}: the record {header!r} {fault}.")


def read_blocks(path: FilePath) -> Iterator[Block]:
    """Stream a plain or gzipped file, refusing what is not FASTQ of four lines a record."""
    with open_file(path) as handle:
        text = handle.read(_BLOCK_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
        if text and not text.startswith(b"@"):
            raise InputError(
                f"{file_name(path)} is not FASTQ: it begins {text[:20].decode('latin-1')!r}, not "
                "'@'. Sequences without qualities are for `classify`."
            )
        while text:
            more = handle.read(max(_BLOCK_BYTES, len(text) // 2))
            # A last record may lack its line break or, if it is empty, its last line.
            whole = text.rstrip() + (b"" if more else b"\n\n")
            block, used = _parse(whole, file_name(path))
            yield block
            if (not more and whole[used:].strip()) or len(text) - used > _LONGEST_RECORD:
                start = _first_line(whole[used:].lstrip())
                raise InputError(f"{block.file} is cut short in the record {start!r}.")
            text = more and text[used:] + more


def first_header(path: FilePath) -> str:
    """The start of a file's first line, once its first records are seen to be FASTQ."""
    return next((_first_line(block.text[:80].tobytes()) for block in read_blocks(path)), "")


def read_pairs(forward: FilePath, reverse: FilePath) -> Iterator[tuple[Block, Block]]:
    """Stream two files in blocks of as many records each."""
    streams = [(b for b in read_blocks(path) if len(b.lines)) for path in (forward, reverse)]
    first, second = (next(stream, None) for stream in streams)
    while first and second:
        count = min(len(first.lines), len(second.lines))
        yield first._replace(lines=first.lines[:count]), second._replace(lines=second.lines[:count])
        first, second = (
            block._replace(lines=block.lines[count:]) if block.lines[count:].size else next(s, None)
            for block, s in zip((first, second), streams, strict=True)
        )
    if longer := first or second:
        raise longer.error(0, "has no mate: the other file of the pair ends before it")


def _first_line(text: bytes) -> str:
    return text[:80].partition(b"\n")[0].rstrip().decode(errors="replace")


def _parse(data: bytes, file: str) -> tuple[Block, int]:
    """The whole records at the start of the data, and the bytes that they take."""
    text = np.frombuffer(data, np.uint8)
    breaks = np.flatnonzero(text == ord("\n"))
    ends = breaks[: len(breaks) // 4 * 4]
    starts = np.append(0, ends + 1)
    lines = np.stack([starts[:-1], ends - (text[ends - 1] == ord("\r"))], axis=1).reshape(-1, 4, 2)
    block, lengths = Block(text, lines, file), lines[:, :, 1] - lines[:, :, 0]
    malformed = (text[lines[:, HEADER, 0]] != ord("@")) | (text[lines[:, PLUS, 0]] != ord("+"))
    for record in np.flatnonzero(malformed | (lengths[:, BASES] != lengths[:, QUALITIES]))[:1]:
        if not lengths[record, HEADER]:
            after = _first_line(data[lines[record, HEADER, 0] :].lstrip())
            raise InputError(f"{file} has a blank line before the record {after!r}.")
        if malformed[record]:
            raise block.error(record, "is not four lines: '@' and an ID, bases, '+', qualities")
        raise block.error(record, "does not have as many qualities as bases")
    return block, int(starts[-1])
