"""its2vec classify: name reads."""

import os
from typing import Any

import click

from q2_its2vec.command.options import CLASSIFIER, INPUT_FILE, with_options
from q2_its2vec.command.progress import progress_bar, verbosity
from q2_its2vec.core.options import CLASSIFY, N_JOBS, threshold
from q2_its2vec.core.threads import thread_count


@click.command()
@click.argument("reads", type=INPUT_FILE)
@CLASSIFIER
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False, writable=True),
    default="-",
    help="The tab-separated table, gzipped if its name ends in .gz. Default: standard output.",
)
@click.option(
    "--rank-columns",
    is_flag=True,
    help="Write only a column of names for each rank, as phyloseq takes them.",
)
@with_options({**CLASSIFY, "n_jobs": N_JOBS})
@verbosity
def classify(
    reads: str,
    classifier: str,
    output: str,
    confidence: float | str,
    read_orientation: str,
    n_jobs: int | str,
    **options: Any,
) -> None:
    """Name reads with a fitted classifier.

    READS is FASTA or FASTQ, plain or gzipped, or - for standard input. Each read gets a row, in
    the order of the input. One that cannot be named is Unassigned, with confidence 0.
    """
    # Imported here, so that --help answers at once.
    from q2_its2vec.core.classifier import Classifier
    from q2_its2vec.core.files import protect_inputs
    from q2_its2vec.core.storage import MANIFEST

    is_folder = os.path.isfile(os.path.join(classifier, MANIFEST))
    within = [entry.path for entry in os.scandir(classifier)] if is_folder else []
    protect_inputs(output, [reads, classifier, *within])
    threads = thread_count(n_jobs)
    fitted = Classifier.load(classifier, threads)
    with progress_bar() as bar:
        fitted.classify_file(
            reads, output, threshold(confidence), read_orientation, threads, progress=bar, **options
        )
