"""What the command shows on standard error while it works."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

_log = logging.getLogger("q2_its2vec")


def _start_log(ctx: click.Context, param: click.Parameter, verbose: bool | None) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    shown = sys.stderr.isatty() if verbose is None else verbose
    _log.setLevel(logging.INFO if shown else logging.WARNING)


verbosity = click.option(
    "--verbose/--quiet",
    default=None,
    expose_value=False,
    callback=_start_log,
    help="Show progress, or only warnings. Default: progress on a terminal.",
)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A `progress` for `classify_file`, if there is a terminal to draw on."""
    if not (sys.stderr.isatty() and _log.isEnabledFor(logging.INFO)):
        yield None
        return
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars:
                bar: Any = click.progressbar(length=total, show_pos=True, file=sys.stderr)
                bars.append(stack.enter_context(bar))
            bars[0].update(done - bars[0].pos)

        yield advance
