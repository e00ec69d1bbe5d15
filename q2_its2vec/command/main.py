"""The entry point, which ends every fault of the input with one line."""

import signal
import sys
from typing import NoReturn

import click

from q2_its2vec import __version__
from q2_its2vec.command.classify import classify
from q2_its2vec.command.classify_samples import classify_samples
from q2_its2vec.command.fit import fit
from q2_its2vec.core.errors import InputError


@click.group(
    commands=[fit, classify, classify_samples],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def its2vec() -> None:
    """Name fungi from ITS sequences. Fit once on a reference, then classify:

    \b
      its2vec fit unite.fasta --output classifier
      its2vec classify asvs.fasta --classifier classifier --output taxonomy.tsv
      its2vec classify-samples *.fastq.gz --classifier classifier --output counts
    """


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"Error: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)


def main() -> None:
    """Run the command line."""
    # A scheduler's signal then unwinds as Ctrl-C does, which removes temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        its2vec.main(sys.argv[1:] or ["--help"], "its2vec", standalone_mode=False)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted.", 128 + signal.SIGINT)
    except (InputError, OSError) as error:
        _fail(str(error))
