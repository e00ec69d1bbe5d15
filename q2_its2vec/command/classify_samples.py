"""its2vec classify-samples: count the taxa in FASTQ files."""

import re
from collections import Counter
from collections.abc import Sequence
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
    from q2_its2vec.core.samples import tables

    samples = _two_by_two(files) if paired else _by_name(files)
    names = Counter(name for name, _ in samples)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(
            f"Several files would be the sample {listed(repeated)}. Rename them or, if they are "
            "parts of one sample, join them with `cat`."
        )
    threads = thread_count(n_jobs)
    fitted = Classifier.load(classifier, threads)
    output.mkdir(parents=True, exist_ok=True)
    tables.classify_samples(dict(samples), fitted, confidence, threads).write(output)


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
