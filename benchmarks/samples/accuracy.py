"""Species found and invented in noisy samples of known strains, new species and siblings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target
from benchmarks.samples.runs import Run, abundances
from benchmarks.samples.strains import Strains
from benchmarks.samples.tools import OURS, count_species
from q2_its2vec.core.samples.simulation import Sequencer

RUNS = {
    "3% error": Run(Sequencer(0.03)),
    "5% error": Run(Sequencer(0.05)),
    "8% error": Run(Sequencer(0.08)),
    "3%, all qualities Q40": Run(Sequencer(0.03, flat_quality=40)),
    "3%, systematic": Run(Sequencer(0.03, bias=1.0), longest_run=5),
    "3%, chimeras and fragments": Run(Sequencer(0.03), chimeras=0.05, fragments=0.2),
    "0.2%, chimeras and fragments": Run(Sequencer(0.002), chimeras=0.05, fragments=0.2),
    "3%, a tenth of the reads": Run(Sequencer(0.03), depth=0.1),
}
_STRAINS, _READS = 30, 10_000
# Pairs in a sample, and the reads of a pair's two species.
_PAIRS, _SIBLING_READS = 10, (900, 100)
_LEAST_COUNTED = {"3% error": 90, "5% error": 80}

Figures = Iterator[tuple[str, str, float]]


def measure(strains: Strains, seeds: range, peers: Sequence[str]) -> Iterator[Target]:
    """Print the means over a sample for each seed, and yield the targets. Peers run on those."""
    figures: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, run in RUNS.items():
        tools = [OURS, *peers] if name in _LEAST_COUNTED else [OURS]
        for seed in seeds:
            for kind in (_known, _new, _siblings):
                for tool, figure, value in kind(strains, tools, run, seed):
                    figures[name, tool][figure].append(value)
    table = pd.DataFrame({key: pd.DataFrame(each).mean() for key, each in figures.items()}).T
    table = table[list(figures[next(iter(figures))])]
    rows = (
        [*key, *(None if pd.isna(x) else f"{x:.1f}" for x in row)] for key, row in table.iterrows()
    )
    print_table(f"Means of {len(seeds)} samples", ["Reads", "Classifier", *table], rows)
    for name, least in _LEAST_COUNTED.items():
        ours = table.loc[name, OURS]
        yield Target(f"{name}: reads at their species (%)", ours["Right (%)"], "at least", least)
        yield Target(f"{name}: species found", ours["Found"], "at least", 28)
        yield Target(f"{name}: false species", ours["False"], "at most", 2)
        yield Target(f"{name}: names for new species", ours["New"], "at most", ours["New, clean"])
        yield Target(f"{name}: pairs of siblings found (%)", ours["Siblings (%)"], "at least", 100)


def _known(strains: Strains, tools: Sequence[str], run: Run, seed: int) -> Figures:
    chosen = strains.held_out.query("species == clean").sample(_STRAINS, random_state=seed)
    counts = abundances(_STRAINS, round(_READS * run.depth))
    truth = Counter(dict(zip(chosen["species"], counts, strict=True)))
    for tool, found in _classified(strains, tools, chosen, counts, run, seed):
        yield tool, "Right (%)", 100 * (found & truth).total() / truth.total()
        yield tool, "Found", len(found & truth)
        yield tool, "False", len(found.keys() - truth.keys())


def _new(strains: Strains, tools: Sequence[str], run: Run, seed: int) -> Figures:
    """Any species is false in a sample of those that the reference lacks."""
    chosen = strains.held_out.query("not known").sample(_STRAINS, random_state=seed)
    counts = abundances(_STRAINS, round(_READS * run.depth))
    for tool, found in _classified(strains, tools, chosen, counts, run, seed):
        yield tool, "New", len(found)
        if tool == OURS:
            yield tool, "New, clean", len(set(chosen["clean"]) - {""})


def _siblings(strains: Strains, tools: Sequence[str], run: Run, seed: int) -> Figures:
    """A species is found if it gets from half to twice its reads."""
    order = np.random.default_rng(seed).permutation(len(strains.siblings))[:_PAIRS]
    chosen = pd.concat(strains.siblings[pair] for pair in order)
    counts = np.rint(np.tile(_SIBLING_READS, len(order)) * run.depth).astype(int)
    for tool, found in _classified(strains, tools, chosen, counts, run, seed):
        ratios = np.array([found[species] for species in chosen["species"]]) / counts
        both = ((ratios >= 0.5) & (ratios <= 2)).reshape(-1, 2).all(axis=1)
        yield tool, "Siblings (%)", 100 * both.mean()


def _classified(
    strains: Strains,
    tools: Sequence[str],
    chosen: pd.DataFrame,
    counts: np.ndarray,
    run: Run,
    seed: int,
) -> Iterator[tuple[str, Counter[str]]]:
    run.write(chosen["full"], counts, path := strains.folder / "sample.fastq", seed)
    return ((tool, count_species(tool, strains, [path])) for tool in tools)
