"""its2vec classify-samples: count the taxa in FASTQ files."""

import logging
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from q2_its2vec.command.options import CLASSIFIER, with_options
from q2_its2vec.command.progress import verbosity
from q2_its2vec.core.errors import InputError, listed
from q2_its2vec.core.options import CLASSIFY_SAMPLES, N_JOBS
from q2_its2vec.core.threads import thread_count

_EXTENSIONS = re.compile(r"(\.f(ast)?q)?(\.gz)?$", re.IGNORECASE)
# A name that ends as in Illumina's `soil_S1_L001_R1_001`, or `soil.R2`.
_MATE = re.compile(r"(.+?)(?:_S\d+(?:_L\d{3})?)?[._-]R([12])(?:_001)?")
# A read's ID, without an ending such as /1 and /2.
_READ_ID = re.compile(r"@(\S+?)(?:[./][12])?(?:\s|$)")

log = logging.getLogger(__name__)


@click.command("classify-samples")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@CLASSIFIER
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    required=True,
    help="The folder for table.tsv, taxonomy.tsv and stats.tsv.",
)
@click.option(
    "--paired",
    is_flag=True,
    help="Take the files two by two, forward and reverse, whatever their names.",
)
@with_options({**CLASSIFY_SAMPLES, "n_jobs": N_JOBS})
@verbosity
def classify_samples(
    files: Sequence[str],
    classifier: str,
    output: Path,
    paired: bool,
    confidence: float,
    n_jobs: int | str,
) -> None:
    """Count the taxa in samples of raw reads.

    FILES are FASTQ, plain or gzipped. Each is a sample, and gives it its name. Two whose names
    differ only in ending in R1 and R2 are a pair.
    """
    # Imported here, so that --help answers at once.
    from q2_its2vec.core.classifier import Classifier
    from q2_its2vec.core.files import protect_inputs
    from q2_its2vec.core.samples import tables

    samples = _two_by_two(files) if paired else _by_name(files)
    _check_names([name for name, _ in samples])
    for name in tables.FILES:
        protect_inputs(output / name, [*files, classifier])
    _check_files(dict(samples))
    threads = thread_count(n_jobs)
    fitted = Classifier.load(classifier, threads)
    output.mkdir(parents=True, exist_ok=True)
    tables.classify_samples(dict(samples), fitted, confidence, threads).write(output)


def _check_names(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"Several files would be the sample {listed(repeated)}. Rename them or, if they are "
            "parts of one sample, join them with `cat`."
        )
    # Bytes that are not UTF-8 arrive as surrogates.
    if unfit := [name for name in names if re.search(r"^$|[\t\r\n\ud800-\udfff]", name)]:
        raise InputError(
            f"A sample cannot be named {listed(unfit)}. Give its file a name in UTF-8, without "
            "tabs or line breaks."
        )


def _check_files(samples: Mapping[str, Sequence[str]]) -> None:
    """Find wrong files before any sample takes its time, and mates that would count twice."""
    from q2_its2vec.core.sequences.fastq import first_header

    by_first_read: dict[str, list[str]] = {}
    for name, paths in samples.items():
        # A pipe can be read only once.
        files = list(filter(os.path.isfile, paths))
        if len(files) == 2 and os.path.samefile(*files):
            raise InputError(f"{files[0]} is given as its own mate.")
        headers = list(map(first_header, files))
        if len(paths) == len(headers) == 1 and (read := _READ_ID.match(headers[0])):
            by_first_read.setdefault(read[1], []).append(name)
    if mates := [name for names in by_first_read.values() if len(names) == 2 for name in names]:
        log.warning(
            "The samples %s share read IDs. If they are mates, add --paired, or each pair of "
            "reads counts twice.",
            listed(mates),
        )


def _name_and_mate(path: str) -> tuple[str, str]:
    stem = _EXTENSIONS.sub("", Path(path).name)
    mate = _MATE.fullmatch(stem)
    return (mate[1], mate[2]) if mate else (stem, "")


def _by_name(files: Sequence[str]) -> list[tuple[str, list[str]]]:
    mates: dict[str, list[tuple[str, str]]] = {}
    for path in files:
        name, mate = _name_and_mate(path)
        mates.setdefault(name, []).append((mate, path))
    samples = []
    for name, found in mates.items():
        numbers, paths = zip(*sorted(found), strict=True)
        samples += [(name, list(paths))] if numbers == ("1", "2") else [(name, [p]) for p in paths]
    return samples


def _two_by_two(files: Sequence[str]) -> list[tuple[str, list[str]]]:
    if len(files) % 2:
        raise InputError(f"--paired needs an even number of files, not {len(files)}.")
    samples = []
    for pair in zip(files[::2], files[1::2], strict=True):
        name, mate = _name_and_mate(pair[0])
        samples.append((name if mate else re.sub(r"(?<=.)[._-]1$", "", name), list(pair)))
    return samples
