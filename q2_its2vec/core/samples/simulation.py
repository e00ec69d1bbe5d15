"""Seeded reads with a sequencer's errors and qualities, for examples, tests and benchmarks."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences

# Error rates are log-normal, with these spreads from read to read and from base to base.
_READ_SPREAD, _BASE_SPREAD = 0.35, 1.0
_DELETIONS = 0.6
_CONTEXT = 5


class Sequencer(NamedTuple):
    """Errs at `error_rate` a base. Qualities state each base's rate, or all are `flat_quality`.

    They do not show that indels strike a homopolymer's bases in proportion to its length. Nor do
    they show `bias`: the log-normal spread of rates among 5-mers, each with its one substitution.
    """

    error_rate: float
    indel_share: float = 0.6
    bias: float = 0.0
    flat_quality: int | None = None

    def fastq(self, templates: Sequences, rng: np.random.Generator) -> bytes:
        """A read of each template, under the template's ID."""
        codes = templates.codes
        rates = np.repeat(rng.lognormal(0, _READ_SPREAD, len(templates)), templates.lengths)
        rates = self._scaled(rates * rng.lognormal(0, _BASE_SPREAD, len(codes)))
        phreds = np.rint(-10 * np.log10(rates)) if self.flat_quality is None else self.flat_quality
        qualities = (33 + np.broadcast_to(phreds, len(codes))).astype(np.uint8)
        steps = rng.integers(1, 4, len(codes))
        if self.bias:
            contexts = np.convolve(codes & 3, 4 ** np.arange(_CONTEXT), "same")
            factors = np.random.default_rng(0).lognormal(0, self.bias, 4**_CONTEXT)
            rates, steps = self._scaled(rates * factors[contexts]), 1 + contexts % 3

        runs = np.cumsum(np.diff(codes, prepend=255) != 0)
        run_lengths = np.bincount(runs)[runs].clip(max=8)
        indels = rates * run_lengths * (self.indel_share / run_lengths.mean())
        draws = rng.random(len(codes))
        copies = np.select([draws < _DELETIONS * indels, draws < indels], [0, 2], 1)
        changed = np.repeat(draws > 1 - rates * (1 - self.indel_share), copies)
        # A homopolymer grows by its own base, and other insertions are of another.
        changed[np.cumsum(copies)[(copies == 2) & (run_lengths == 1)] - 1] = True
        bases = np.repeat(codes, copies)
        bases[changed] = (bases + np.repeat(steps, copies))[changed] % 4

        offsets = np.append(0, np.cumsum(copies))[templates.offsets]
        letters = Sequences(templates.ids, bases, offsets).strings()
        text = np.repeat(qualities, copies).tobytes()
        return b"".join(
            b"@%b\n%b\n+\n%b\n" % (name.encode(), read.encode(), text[end - len(read) : end])
            for name, read, end in zip(templates.ids, letters, offsets[1:].tolist(), strict=True)
        )

    def _scaled(self, rates: np.ndarray) -> np.ndarray:
        scaled: np.ndarray = np.clip(rates * (self.error_rate / rates.mean()), 1e-5, 0.6)
        return scaled
