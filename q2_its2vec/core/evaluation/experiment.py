"""A reference divided into folds: what each fold trains on, and what it is then asked."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.evaluation.folds import assign_folds
from q2_its2vec.core.evaluation.primers import amplify
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.taxonomy.namesakes import reconcile
from q2_its2vec.core.taxonomy.tree import ROOT


class Split(NamedTuple):
    """One fold. `reachable` is as much of each expected lineage as the training set has."""

    training: Sequences
    lineages: list[str]
    reads: Sequences
    expected: list[str]
    reachable: list[str]


@dataclass(frozen=True, eq=False)
class Experiment:
    """Each reference's fold and, where it is `tested`, the read that stands for it."""

    design: Design
    reference: Reference
    folds: np.ndarray
    reads: Sequences
    tested: np.ndarray
    counts: dict[str, int]

    @classmethod
    def build(cls, sequences: Sequences, lineages: Sequence[str], design: Design) -> Experiment:
        """Deal the folds and cut the amplicons; the order of the input decides nothing."""
        reference = Reference.build(sequences, reconcile(sequences, lineages).apply(lineages))
        folds = assign_folds(reference, design.folds, design.leave_out, design.seed)
        reads, tested = reference.sequences, reference.nodes != ROOT
        counts = {"References": len(reads)}
        if design.forward_primer and design.reverse_primer:
            primers = design.forward_primer, design.reverse_primer
            reads, amplified, has_forward, has_reverse = amplify(reads, *primers, design.mismatches)
            tested &= amplified
            counts["With the forward primer's site"] = int(has_forward.sum())
            counts["With the reverse primer's site"] = int(has_reverse.sum())
        if len(np.unique(folds[tested])) < design.folds:
            raise InputError(
                f"Only {tested.sum():,} references have a name and an amplicon, which leaves some "
                f"of the {design.folds} folds nothing to test."
            )
        return cls(design, reference, folds, reads, tested, counts | {"Tested": int(tested.sum())})

    @property
    def fingerprint(self) -> int:
        """A number that differs between references."""
        reference = self.reference
        names = zlib.crc32("\n".join(reference.taxonomy.labels).encode())
        return zlib.crc32(reference.nodes.data, zlib.crc32(reference.sequences.codes.data, names))

    def split(self, fold: int) -> Split:
        """The fold of this number, counted from 1. It trains on whole sequences, as users do."""
        if not 1 <= fold <= self.design.folds:
            raise InputError(f"fold must be from 1 to {self.design.folds}, not {fold}.")
        taxonomy, nodes = self.reference.taxonomy, self.reference.nodes
        held_back = self.folds == fold - 1
        training, test = np.flatnonzero(~held_back), np.flatnonzero(held_back & self.tested)
        paths = taxonomy.ancestors[nodes[test]]
        is_known = np.isin(paths, taxonomy.ancestors[nodes[training]])

        def lineages(taxa: np.ndarray) -> list[str]:
            return list(map(taxonomy.lineage, taxa.tolist()))

        return Split(
            self.reference.sequences.take(training),
            lineages(nodes[training]),
            self.reads.take(test),
            lineages(nodes[test]),
            lineages(paths.max(axis=1, where=is_known, initial=ROOT)),
        )
