"""Seeded reads with a sequencer's errors and qualities, for examples, tests and benchmarks."""

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.sequences.batch import Sequences


class Sequencer(NamedTuple):
    """Errors per base, the share of them that are indels, and how the rate varies.

    It varies log-normally from read to read and from base to base, and rises along the read by the
    factor `decay`. Qualities know of all that, but not that homopolymers draw the indels.
    """

    error_rate: float
    indel_share: float = 0.6
    read_spread: float = 0.35
    base_spread: float = 1.0
    decay: float = 1.0

    def fastq(self, templates: Sequences, rng: np.random.Generator) -> bytes:
        """A read of each template, under the template's ID."""
        codes, lengths, starts = templates.codes, templates.lengths, templates.offsets[:-1]
        along = (np.arange(len(codes)) - np.repeat(starts, lengths)) / np.repeat(lengths, lengths)
        rates = np.repeat(rng.lognormal(0, self.read_spread, len(lengths)), lengths)
        rates *= np.exp(self.base_spread * rng.standard_normal(len(codes))) * self.decay**along
        rates = np.clip(rates * (self.error_rate / rates.mean()), 1e-4, 0.6)
        runs = np.cumsum(np.diff(codes, prepend=255) != 0)
        run_lengths = np.bincount(runs)[runs].clip(max=8)
        indels = rates * run_lengths * (self.indel_share / run_lengths.mean())
        draws = rng.random(len(codes))
        deleted, inserted = draws < 0.6 * indels, (draws >= 0.6 * indels) & (draws < indels)
        copies = 1 + inserted - deleted
        changed = np.repeat(draws > 1 - rates * (1 - self.indel_share), copies)
        # A homopolymer grows by its own base, and other insertions are of any.
        changed[np.cumsum(copies)[inserted & (run_lengths == 1)] - 1] = True
        bases = np.repeat(codes, copies)
        bases[changed] = (bases[changed] + rng.integers(1, 4, changed.sum())) % 4
        qualities = np.repeat(np.rint(33 - 10 * np.log10(rates)).astype(np.uint8), copies).tobytes()
        offsets = np.append(0, np.cumsum(copies))[templates.offsets]
        letters = Sequences(templates.ids, bases, offsets).strings()
        return b"".join(
            b"@%b\n%b\n+\n%b\n" % (name.encode(), read.encode(), qualities[end - len(read) : end])
            for name, read, end in zip(templates.ids, letters, offsets[1:].tolist(), strict=True)
        )
