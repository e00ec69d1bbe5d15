"""Asking a method for each read's path, and for a chimera's by its parts."""

import numpy as np

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step2_search.hits import Hits
from q2_its2vec.core.step3_screen.chimeras import Chimeras
from q2_its2vec.core.step4_methods.breadth import confidence_ceilings
from q2_its2vec.core.step4_methods.protocol import Model, Paths
from q2_its2vec.core.taxonomy.tree import ROOT


def choose_paths(
    model: Model, reference: Reference, hits: Hits, chimeras: Chimeras, weights: np.ndarray | None
) -> Paths:
    """A chimera's path ends at its parts' common ancestor, and is as sure as the less sure part."""
    paths, taxonomy = model.choose_paths(hits, weights), reference.taxonomy
    ceilings = confidence_ceilings(reference.membership, hits.nearest(hits.distances))
    np.minimum(paths.confidences, ceilings, out=paths.confidences)
    np.minimum(paths.candidate_confidences, ceilings[:, :, None], out=paths.candidate_confidences)
    if len(chimeras.reads):
        parts, allowed = (
            model.choose_paths(chimeras.parts, weights),
            taxonomy.ancestors[chimeras.ancestors],
        )
        shared = (taxonomy.ancestors[parts.nodes].reshape(2, *allowed.shape) == allowed).all(axis=0)
        nodes = allowed.max(axis=1, where=shared, initial=ROOT)
        on_path = np.arange(allowed.shape[1]) <= taxonomy.ranks[nodes, None]
        paths.nodes[chimeras.reads], paths.tied[chimeras.reads] = nodes, False
        paths.candidates[chimeras.reads] = ROOT
        paths.confidences[chimeras.reads] = (
            parts.confidences.reshape(2, *allowed.shape).min(axis=0) * on_path
        )
    return paths
