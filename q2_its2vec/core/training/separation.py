"""Measuring each reference's distance to the nearest other species, and to its own."""

import numpy as np

from q2_its2vec.core.compiled import kernel, map_threads
from q2_its2vec.core.reference.membership import Membership
from q2_its2vec.core.step2_search.hits import Hits, has_two_spacers
from q2_its2vec.core.step2_search.searcher import BATCH, Searcher
from q2_its2vec.core.step4_methods.verified.separation import NONE, STEP, Separation

# A query hides one reference, species or genus. So two relatives suffice, and a third of another
# genus than the first.
_RELATIVES = 3


def measure_separation(searcher: Searcher, n_jobs: int) -> Separation:
    """Search the reference with each of its own sequences."""
    members, rows = searcher.reference.membership, np.arange(len(searcher.reference.nodes))
    steps = np.full((len(rows), 3, 2, _RELATIVES), NONE, np.uint8)
    relatives = np.full((len(rows), 3, 2, _RELATIVES - 1, 2), -1, np.int32)
    named = rows[members.ancestors[members.nodes, members.species] >= 0]

    def measure(block: np.ndarray) -> None:
        _note_relatives(members, searcher.search_references(block), block, steps, relatives)

    list(map_threads(measure, np.array_split(named, 1 + len(named) // BATCH), n_jobs))
    steps.flags.writeable = False
    return Separation(steps, relatives)


@kernel
def _note_relatives(
    members: Membership, hits: Hits, rows: np.ndarray, steps: np.ndarray, relatives: np.ndarray
) -> None:
    """One hit of each other species counts, and each hit of the same."""
    for read, row in enumerate(rows):
        own = members.ancestors[members.nodes[row], members.species]
        for region in range(3):
            # What a sequence of one spacer says goes for whichever region is asked.
            by_spacer = region < 2 and has_two_spacers(hits, read)
            distances = hits.distances[read].copy()
            if by_spacer:
                start, end = hits.spans[read, region]
                for lane, overlap in enumerate(hits.spacer_overlaps[read, region]):
                    is_aligned = 2 * overlap > end - start
                    distances[lane] = (
                        hits.spacer_edits[read, region, lane] / overlap if is_aligned else 1
                    )
            noted, counts = np.full(_RELATIVES, -1), np.zeros(2, np.int64)
            for _ in range(len(distances)):
                lane = distances.argmin()
                step, distances[lane] = int(distances[lane] / STEP + 0.5), 1
                if step >= NONE:
                    break
                species = members.ancestors[hits.labels[read, lane], members.species]
                relation = int(species == own)
                place = counts[relation]
                if species < 0 or place == _RELATIVES or species in noted:
                    continue
                if not relation and place == _RELATIVES - 1:
                    genera = (
                        members.ancestors[species, members.genus],
                        members.ancestors[noted[0], members.genus],
                    )
                    if genera[0] == genera[1] >= 0:
                        continue
                if not relation:
                    noted[place] = species
                if place < _RELATIVES - 1:
                    hit, bounds = hits.rows[read, lane], relatives[row, region, relation, place]
                    bounds[0] = hit if relation else members.first_rows[species]
                    bounds[1] = hit + 1 if relation else members.end_rows[species]
                steps[row, region, relation, place] = step
                counts[relation] += 1
