"""A sample's reads counted by taxon: denoise them, and name each consensus."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.classifier import Classifier
from q2_its2vec.core.limits import SHORTEST_READ
from q2_its2vec.core.samples.denoising import denoise
from q2_its2vec.core.samples.spool import spooled
from q2_its2vec.core.samples.trimming import bounded_ends, extents
from q2_its2vec.core.samples.witnesses import Witnesses
from q2_its2vec.core.sequences.fasta import FilePath
from q2_its2vec.core.step5_naming.stops import Stop
from q2_its2vec.core.step5_naming.table import STOP_REASON, TAXON
from q2_its2vec.core.taxonomy.tree import ROOT, UNASSIGNED, Taxonomy, species_rank

# Each read meets one of these.
FATES = TOO_SHORT, NOT_ITS, CHIMERIC, NO_NAME, ABOVE_SPECIES, AT_SPECIES = (
    "too short",
    "not ITS",
    "chimeric",
    "no name",
    "named above species",
    "named to species",
)
STATS = ("input", "merged pairs", "in groups", *FATES)
_FATE_OF_STOP = {
    Stop.TOO_SHORT.value: TOO_SHORT,
    Stop.NOT_ITS.value: NOT_ITS,
    Stop.CHIMERA.value: CHIMERIC,
}


class SampleCounts(NamedTuple):
    """Reads by lineage, and by each of `STATS`."""

    taxa: Counter[str]
    stats: Counter[str]


def count_taxa(
    paths: Sequence[FilePath], classifier: Classifier, confidence: float | None, n_jobs: int = 1
) -> SampleCounts:
    """Classify the reads of one FASTQ file, or of the two of a pair."""
    taxonomy, witnesses = classifier.reference.taxonomy, Witnesses()
    named: Counter[tuple[str, str]] = Counter()
    species: dict[str, int] = {}
    with spooled(paths) as spool:
        stats = Counter({"input": len(spool.lengths), "merged pairs": spool.merged})
        named[UNASSIGNED, Stop.TOO_SHORT.value] = int((spool.lengths < SHORTEST_READ).sum())
        for groups in denoise(spool, classifier.reference.is_its, n_jobs):
            consensus, sizes = groups.consensus.sequences(), groups.sizes.tolist()
            names = classifier.classify(consensus, confidence, n_jobs=n_jobs)
            species |= _species_nodes(taxonomy, set(names[TAXON]))
            its = consensus.cut(*extents(groups.spans)).rows()
            ends = bounded_ends(groups.spans, consensus.lengths).tolist()
            columns = names[TAXON], names[STOP_REASON], sizes, groups.is_sound, its, ends
            for taxon, stop, size, is_sound, bases, bounded in zip(*columns, strict=True):
                named[taxon, stop] += size
                stats["in groups"] += size * (size > 1)
                if is_sound:
                    witnesses.add(species.get(taxon), size, bases, bounded)
            named[UNASSIGNED, Stop.NOT_ITS.value] += groups.not_its

    taxa: Counter[str] = Counter()
    rank = species_rank(taxonomy.rank_names)
    present = set(taxonomy.ancestors[list(witnesses.species())].ravel().tolist())
    for (taxon, stop), count in named.items():
        node = species.get(taxon, ROOT)
        while taxonomy.ranks[node] >= rank and node not in present:
            node = int(taxonomy.parents[node])
            taxon = taxonomy.lineage(node)
        fate = AT_SPECIES if taxonomy.ranks[node] >= rank else ABOVE_SPECIES
        fate = NO_NAME if taxon == UNASSIGNED else fate
        taxa[taxon] += count
        stats[_FATE_OF_STOP.get(stop, fate)] += count
    return SampleCounts(+taxa, stats)


def _species_nodes(taxonomy: Taxonomy, lineages: set[str]) -> dict[str, int]:
    """The nodes of at least those lineages that reach a species or a species hypothesis."""
    last_names = {lineage.rpartition(";")[2] for lineage in lineages}
    nodes = np.flatnonzero(taxonomy.ranks >= species_rank(taxonomy.rank_names)).tolist()
    return {
        taxonomy.lineage(node): node
        for node in nodes
        if taxonomy.labels[node].rpartition(";")[2] in last_names
    }
