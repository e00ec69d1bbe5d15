"""its2vec fit: train a classifier on a reference."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from q2_its2vec.command.options import INPUT_FILE, with_options
from q2_its2vec.command.progress import verbosity
from q2_its2vec.core.errors import InputError
from q2_its2vec.core.options import FIT, N_JOBS
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.threads import thread_count

if TYPE_CHECKING:
    from q2_its2vec.core.reference.downloads import Labelled

# Where the core's advice turns to `qiime tools import`.
_TABLE_ADVICE = "If the lineages are in a table"


@click.command()
@click.argument("reference", type=INPUT_FILE)
@click.option(
    "--reference-taxonomy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table of IDs and lineages, if the headers have none, as in UNITE's QIIME release.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    required=True,
    help="The folder for the classifier: new, empty, or an earlier classifier to replace.",
)
@with_options({**FIT, "n_jobs": N_JOBS})
@verbosity
def fit(
    reference: str,
    reference_taxonomy: Path | None,
    output: Path,
    method: str,
    random_state: int,
    n_jobs: int | str,
    **options: Any,
) -> None:
    """Fit a classifier on a reference.

    REFERENCE is FASTA with lineages in its headers, such as UNITE's general release: plain or
    gzipped, or - for standard input. One classifier serves full ITS, ITS1 and ITS2 reads.
    """
    # Imported here, so that --help answers at once.
    from q2_its2vec.core.classifier import Classifier

    settings = FitSettings.requested(method, None, seed=random_state, **options)
    with _classifier_folder(output) as folder:
        sequences, lineages = _read_reference(reference, reference_taxonomy)
        Classifier.fit(sequences, lineages, settings, n_jobs=thread_count(n_jobs)).save(folder)


@contextmanager
def _classifier_folder(output: Path) -> Iterator[Path]:
    """Where to save, found out before the fit and not after it."""
    from q2_its2vec.core.classifier import KIND
    from q2_its2vec.core.files import staged
    from q2_its2vec.core.storage import read_manifest

    if output.suffix == ".qza":
        raise InputError(
            "The output is a folder, not a .qza file. `qiime tools import --type HFTClassifier` "
            "makes one of it."
        )
    if not output.exists():
        with staged(output) as folder:
            yield folder
        return
    try:
        earlier = read_manifest(output, KIND)[1] if any(output.iterdir()) else {}
    except InputError:
        raise InputError(f"{output} holds other files. Name a new folder.") from None
    yield output
    for name in earlier.keys() - read_manifest(output, KIND)[1]:
        (output / name).unlink()


def _read_reference(fasta: str, table: Path | None) -> Labelled:
    from q2_its2vec.core.reference.downloads import Labelled, join_lineages, read_labelled

    if table is None:
        try:
            return Labelled.concatenate(read_labelled(fasta))
        except InputError as error:
            fault, advice, _ = str(error).partition(_TABLE_ADVICE)
            raise InputError(fault + (advice and f"{advice}, add --reference-taxonomy.")) from None
    with TemporaryDirectory() as folder:
        joined = Path(folder, "reference.fasta")
        with joined.open("w", encoding="utf-8") as output:
            join_lineages(fasta, table, output)  # type: ignore[arg-type]
        return Labelled.concatenate(read_labelled(joined))
