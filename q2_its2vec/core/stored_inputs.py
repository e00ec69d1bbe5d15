"""What a classifier of any version keeps of its fit's inputs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from q2_its2vec.core.limits import LEAST_WEIGHT
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.settings import FitSettings
from q2_its2vec.core.storage import Stored, reading, require
from q2_its2vec.core.vectors.embedding import Embedding


class StoredInputs(NamedTuple):
    """Enough to fit the classifier again. Their place in the files must never change."""

    settings: FitSettings
    reference: Reference
    embedding: Embedding | None
    weights: np.ndarray | None

    @classmethod
    def from_stored(cls, stored: Stored) -> StoredInputs:
        """Open and check them."""
        with reading("the classifier"):
            settings = FitSettings(**stored.value("settings"))
            reference = Reference.from_stored(stored.within("reference"))
            embedding = weights = None
            if settings.method == "verified":
                embedding = Embedding.from_stored(stored.within("model.centroids.embedding"))
            elif settings.features == "embedding":
                embedding = Embedding.from_stored(stored.within("model.features.embedding"))
            if "weights" in stored:
                nodes = len(reference.taxonomy)
                weights = stored.array("weights", np.float64, (nodes,))
                require(
                    weights.min() >= LEAST_WEIGHT and weights.max() <= nodes, "the class weights"
                )
        return cls(settings, reference, embedding, weights)
