"""How a calibrated model fares on fresh queries: what its user may expect."""

from typing import Any

import numpy as np

from q2_its2vec.core.classifier import OUTCOME_COLUMNS, Classifier
from q2_its2vec.core.compiled import map_threads
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE
from q2_its2vec.core.step2_search.searcher import BATCH
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.core.training.queries import REGIONS, UNKNOWN, Origin, SimulatedQueries, Simulator

_SHOWN = (Origin.SIMULATED_STRAIN, Origin.KNOWN_SPECIES, Origin.NEW_SPECIES, Origin.NEW_GENUS)


def measure_accuracy(
    classifier: Classifier, simulator: Simulator, rng: np.random.Generator, n_jobs: int
) -> list[dict[str, Any]]:
    """Classify new simulated queries, and count the outcomes."""
    queries = simulator.draw(simulator.usual_count // 4, rng)

    def assess(batch: SimulatedQueries) -> Assessment:
        return classifier.assess(batch.reads, 0, batch.left_out)

    answers = Assessment.concatenate(map_threads(assess, queries.batches(BATCH), n_jobs))
    return count_outcomes(classifier.reference.taxonomy, queries, answers)


def count_outcomes(
    taxonomy: Taxonomy, queries: SimulatedQueries, assessment: Assessment
) -> list[dict[str, Any]]:
    """Right and wrong names at the default confidence, by novelty, region and rank."""
    given = taxonomy.ancestors[assessment.nodes]
    judged = queries.truth != UNKNOWN
    named = judged & (given >= 0) & (assessment.confidences >= DEFAULT_CONFIDENCE)
    right = named & (given == queries.truth)
    rows = []
    for novelty in _SHOWN:
        for number, region in enumerate(REGIONS):
            chosen = (queries.origins == novelty) & (queries.regions == number)
            counts = np.array(
                [each[chosen].sum(axis=0) for each in (judged, right, named & ~right)]
            )
            kind = novelty.name.lower().replace("_", " ")
            for rank, figures in zip(taxonomy.rank_names, counts.T.tolist(), strict=True):
                if figures[0]:
                    rows.append(
                        dict(zip(OUTCOME_COLUMNS, (region, rank, kind, *figures), strict=True))
                    )
    return rows
