"""Species found and invented in noisy samples of known strains, new species and siblings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target
from benchmarks.samples.runs import abundances, write_long_reads
from benchmarks.samples.strains import Strains
from benchmarks.samples.tools import OURS, count_species
from q2_its2vec.core.samples.simulation import Sequencer

STRAINS, READS = 30, 10_000
# Pairs in a sample, and the reads of a pair's two species.
_PAIRS, _SIBLING_READS = 10, (900, 100)
_LEAST_COUNTED = {0.03: 90, 0.05: 80}


def measure(strains: Strains, tools: Sequence[str], seeds: range) -> Iterator[Target]:
    """Print the means over a sample for each seed, and yield the targets."""
    figures = defaultdict(list)
    for error in (0.01, 0.03, 0.05, 0.08):
        for seed in seeds:
            for kind in (_known, _new, _siblings):
                for tool, name, value in kind(strains, tools, error, seed):
                    figures[error, tool, name].append(value)
    means = pd.Series({key: np.mean(values) for key, values in figures.items()})
    table = means.unstack()[list(means.index.unique(2))]
    rows = ([f"{error:.0%}", tool, *row.round(1)] for (error, tool), row in table.iterrows())
    print_table(f"Means of {len(seeds)} samples", ["Error", "Classifier", *table], rows)
    for error, least in _LEAST_COUNTED.items():
        ours, at = table.loc[error, OURS], f"at {error:.0%} error"
        yield Target(f"Reads at their species {at} (%)", ours["Reads right (%)"], "at least", least)
        yield Target(f"Species found {at}", ours["Found"], "at least", 28)
        yield Target(f"False species {at}", ours["False"], "at most", 2)
        clean = ours["New, named when clean"]
        yield Target(f"New species given a name {at}", ours["New, named"], "at most", clean)
        yield Target(f"Pairs of siblings found {at} (%)", ours["Siblings (%)"], "at least", 100)


Figures = Iterator[tuple[str, str, float]]


def _known(strains: Strains, tools: Sequence[str], error: float, seed: int) -> Figures:
    chosen = strains.held_out.query("species == clean").sample(STRAINS, random_state=seed)
    counts = abundances(STRAINS, READS)
    truth = Counter(dict(zip(chosen["species"], counts, strict=True)))
    for tool, found in _classified(strains, tools, chosen, counts, error, seed):
        yield tool, "Reads right (%)", 100 * (found & truth).total() / truth.total()
        yield tool, "Found", len(found & truth)
        yield tool, "False", len(found.keys() - truth.keys())


def _new(strains: Strains, tools: Sequence[str], error: float, seed: int) -> Figures:
    chosen = strains.held_out.query("not known").sample(STRAINS, random_state=seed)
    for tool, found in _classified(strains, tools, chosen, abundances(STRAINS, READS), error, seed):
        yield tool, "New, named", len(found)
        if tool == OURS:
            yield tool, "New, named when clean", len(set(chosen["clean"]) - {""})


def _siblings(strains: Strains, tools: Sequence[str], error: float, seed: int) -> Figures:
    """A species is found if it gets from half to twice its reads."""
    order = np.random.default_rng(seed).permutation(len(strains.siblings))[:_PAIRS]
    chosen = pd.concat(strains.siblings[pair] for pair in order)
    counts = np.tile(_SIBLING_READS, len(order))
    for tool, found in _classified(strains, tools, chosen, counts, error, seed):
        ratios = np.array([found[species] for species in chosen["species"]]) / counts
        both = ((ratios >= 0.5) & (ratios <= 2)).reshape(-1, 2).all(axis=1)
        yield tool, "Siblings (%)", 100 * both.mean()


def _classified(
    strains: Strains,
    tools: Sequence[str],
    chosen: pd.DataFrame,
    counts: np.ndarray,
    error: float,
    seed: int,
) -> Iterator[tuple[str, Counter[str]]]:
    path = strains.folder / "sample.fastq"
    write_long_reads(chosen["full"], counts, Sequencer(error), path, seed)
    return ((tool, count_species(tool, strains, [path])) for tool in tools)
