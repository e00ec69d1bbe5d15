"""How far a classification has come, as lines of the log."""

import logging
import time

_SECONDS_BETWEEN_REPORTS = 5

log = logging.getLogger(__name__)


class LoggedProgress:
    """Reports the start, the end, and the reads done every few seconds in between."""

    def __init__(self) -> None:
        self._reported = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if not done:
            log.info("Classifying %s reads", f"{total:,}")
        elif done == total or time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            log.info("Classified %s of %s reads", f"{done:,}", f"{total:,}")
            self._reported = time.monotonic()
