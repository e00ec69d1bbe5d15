"""Each classifier run on a sample's files: its reads by species, and what it cost."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks.common import kraken
from benchmarks.common.commands import Cost, run
from benchmarks.samples.strains import Strains, species_of
from q2_its2vec.core.samples.sample import count_taxa
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE

OURS, KRAKEN, MINIMAP = "classify-samples", "Kraken 2", "minimap2"


def run_tool(tool: str, strains: Strains, files: Sequence[Path]) -> Cost:
    """Run the whole command on one thread."""
    output = strains.folder / f"{tool}.out"
    if tool == OURS:
        program = [sys.executable, "-m", "q2_its2vec.command", OURS]
        return run(*program, *files, "--classifier", strains.classifier, "--output", output)
    if tool == KRAKEN:
        options = ["--use-names", *["--paired"] * (len(files) - 1)]
        return run("kraken2", "--db", strains.kraken, *options, "--output", output, *files)
    # Without -c, minimap2 ranks hits by their chains alone, and takes a fraction of the time.
    options = ["-x", "map-ont", "-t", 1, "--secondary=no"]
    return run("minimap2", *options, "-o", output, strains.minimap, *files)


def count_species(tool: str, strains: Strains, files: Sequence[Path]) -> Counter[str]:
    """Reads by species; reads without one are left out."""
    output = strains.folder / f"{tool}.out"
    if tool == OURS:
        taxa = count_taxa(files, strains.fitted, DEFAULT_CONFIDENCE).taxa
    elif run_tool(tool, strains, files) and tool == KRAKEN:
        taxa = Counter(kraken.read_answers(output)["Taxon"])
    else:
        hits = pd.read_csv(output, sep="\t", header=None, usecols=[0, 5]).drop_duplicates(0)
        taxa = Counter(strains.case.lineages[row] for row in hits[5])
    species: Counter[str] = Counter()
    for lineage, count in taxa.items():
        species[species_of(lineage)] += count
    del species[""]
    return species
