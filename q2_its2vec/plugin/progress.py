"""Shows the core's progress messages on standard error, which `qiime` reveals under --verbose."""

import logging
import os
import sys
from contextlib import suppress

# These explain a long wait, so they reach the terminal even without --verbose.
_WAITS = ("q2_its2vec.core.compiled", "q2_its2vec.core.training.migration")


class _StandardError(logging.Handler):
    # Unlike StreamHandler, this follows sys.stderr when an interface replaces it.
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)
        if record.name in _WAITS and not sys.stderr.isatty():
            with suppress(OSError), open(os.ctermid(), "w") as terminal:
                print(record.getMessage(), file=terminal)


_handler = _StandardError()
_handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
_logger = logging.getLogger("q2_its2vec")
_logger.addHandler(_handler)
_logger.setLevel(_logger.level or logging.INFO)
