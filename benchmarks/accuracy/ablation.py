"""What each stage of the default method is worth, on splits of the references themselves."""

import time
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from q2_its2vec.core.step4_methods.verified.examiner import Examiner

from benchmarks.accuracy import stages as stage
from benchmarks.accuracy.evaluator import Evaluator
from benchmarks.common.split import FOLDS, Split, hold_out
from benchmarks.common.tables import print_table
from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.settings import DEFAULT_CONFIDENCE, FitSettings
from q2_its2vec.core.step4_methods.verified import examiner as examining
from q2_its2vec.core.step4_methods.verified import network as networks
from q2_its2vec.core.step4_methods.verified.network import Network
from q2_its2vec.core.step4_methods.verified.paths import choose_paths, share_probabilities
from q2_its2vec.core.step4_methods.verified.proposals import Census, Proposals
from q2_its2vec.core.step5_naming.assessment import Assessment
from q2_its2vec.core.vectors.table import Table

_CASES = ("unite", "warcup")
_BATCH = 1000
# A fit has several times as many trials, and so passes over each about this often at each rate.
_EPOCHS = 5
# Their probabilities are averaged, since one network's luck is as large as a late stage's worth.
_NETWORKS = 2
# A true name that was not even proposed costs as much as one given this chance.
_LEAST_CHANCE = 1e-3


class Outcome(NamedTuple):
    """For each name given, phylum to species, whether it is right, by falling confidence."""

    right: np.ndarray
    right_by_default: int
    log_loss: float
    microseconds: float

    def wrong_at(self, right: int) -> int | None:
        """The wrong names given by the time that so many are right; None if they never are."""
        places = np.flatnonzero(self.right)
        return int(places[right - 1]) + 1 - right if right <= len(places) else None


def stages(evaluator: Evaluator) -> None:
    """Each stage's accuracy and cost, and that of two stages that the method leaves out."""
    columns = {}
    for name, (split, examiner, product) in _baselines(evaluator).items():
        forests, nearest = stage.paper_stages(examiner, split.reference, evaluator.threads)
        judge = partial(_cross_validate, split)
        columns[name] = {
            "K-mer index alone": judge(partial(stage.index_alone, examiner)),
            "+ edit distance": judge(partial(stage.aligned, examiner)),
            "+ taxon vectors": judge(partial(stage.aligned, examiner, vectors=True)),
            "+ local alignment (the product)": product,
            "The product again, with other seeds": judge(
                partial(stage.product, examiner), first_seed=_NETWORKS
            ),
            "The product + votes of a hierarchy of forests": judge(forests),
            "The product + nearest reference vectors": judge(nearest),
        }
    _print(evaluator, "Stages", columns, timed=True)
    print(
        f"\nThe last two rows use {stage.PAPER_SETTINGS.k[0]}-mer vectors trained for one epoch on "
        f"{stage.PAPER_SPACERS:,} spacers. Times cover gathering the evidence, on one thread."
    )


def embedding(evaluator: Evaluator) -> None:
    """Accuracy by how many bases the k-mer vectors are trained on."""
    usual, columns = examining._BASES_TO_EMBED, {}
    for name, (split, examiner, product) in _baselines(evaluator).items():
        fit = partial(
            Examiner.fit, split.reference, FitSettings.resolve(), n_jobs=evaluator.threads
        )
        trained = examiner.centroids.embedding
        normal = np.random.default_rng(0).standard_normal
        tables = {
            model: Table.pack(normal((len(table.packed), trained.settings.dimensions), np.float32))
            for model, table in trained.tables.items()
        }
        untrained = fit(replace(trained, tables=tables))
        columns[name] = {
            "Random vectors": _cross_validate(split, partial(stage.product, untrained))
        }
        for bases in (usual // 10, usual, usual * 10):
            if bases == usual:
                columns[name][f"{bases:,} bases (the product)"] = product
                continue
            with patch.object(examining, "_BASES_TO_EMBED", bases):
                outcome = _cross_validate(split, partial(stage.product, fit(None)))
            columns[name][f"{bases:,} bases, or all"] = outcome
    _print(evaluator, "Training of the k-mer vectors", columns, timed=False)


@cache
def _baselines(evaluator: Evaluator) -> dict[str, tuple[Split, Examiner, Outcome]]:
    baselines = {}
    for name in (name for name in _CASES if name in evaluator.cases):
        split = hold_out(Reference.build(*evaluator.case(name)[:2]))
        examiner = Examiner.fit(split.reference, FitSettings.resolve(), None, evaluator.threads)
        baselines[name] = split, examiner, _cross_validate(split, partial(stage.product, examiner))
    return baselines


def _print(
    evaluator: Evaluator, title: str, columns: dict[str, dict[str, Outcome]], timed: bool
) -> None:
    header, rows, notes = ["Evidence"], {}, []
    for name, (split, _, product) in _baselines(evaluator).items():
        right = product.right_by_default
        header += [f"{name}: wrong names", "log loss", "microseconds a read"][: 2 + timed]
        notes.append(f"{right:,} right names for {len(split.queries):,} queries on {name}")
        for label, outcome in columns[name].items():
            cells = [
                outcome.wrong_at(right),
                f"{outcome.log_loss:.4f}",
                round(outcome.microseconds),
            ]
            rows.setdefault(label, [label]).extend(cells[: 2 + timed])
    print_table(title, header, rows.values())
    print(
        f"\nWrong names are counted where the right ones equal the product's at "
        f"{DEFAULT_CONFIDENCE}: {', and '.join(notes)}."
    )


def _cross_validate(split: Split, gather: stage.Stage, first_seed: int = 0) -> Outcome:
    """Calibrate on the queries of other genera, so that no stage learns its own answers."""
    census, queries = Census.of(split.reference), split.queries
    gather(queries.take([0]))  # Loading the kernels is no cost of a read.
    started = time.process_time()
    parts, evidence = zip(*map(gather, queries.batches(_BATCH)), strict=True)
    microseconds = 1e6 * (time.process_time() - started) / len(queries)

    proposals, evidence = _joined(parts), np.concatenate(evidence).astype(np.float32)
    owners, ranks = proposals.reads, census.ranks[proposals.nodes]
    truth, depth = split.truth[owners, ranks], split.truth.shape[1]
    right, probabilities = truth == proposals.nodes, np.zeros(len(ranks), np.float32)
    for fold in range(FOLDS):
        tested = split.folds[owners] == fold
        taught = ~tested & (truth >= 0)
        for seed in range(first_seed, first_seed + _NETWORKS):
            with patch.object(networks, "_MOST_EPOCHS", _EPOCHS):
                network = Network.fit(evidence[taught], ranks[taught], right[taught], depth, seed)
            probabilities[tested] += (
                network.probabilities(evidence[tested], ranks[tested]) / _NETWORKS
            )
    tied = share_probabilities(census, proposals, probabilities, np.ones(len(probabilities)))
    log_loss = _log_loss(split.truth, census, proposals, probabilities)

    paths = Assessment.unassigned(len(queries), depth)
    choose_paths(census, proposals, probabilities, tied, np.ones(len(queries), np.float32), paths)
    given, truth = census.ancestors[paths.nodes, 1:], split.truth[:, 1:]
    judged = (given >= 0) & (truth >= 0)
    confidences, right = paths.confidences[:, 1:][judged], (given == truth)[judged]
    by_default = int(right[confidences >= DEFAULT_CONFIDENCE].sum())
    return Outcome(
        right[np.argsort(-confidences, kind="stable")], by_default, log_loss, microseconds
    )


def _joined(parts: tuple[Proposals, ...]) -> Proposals:
    starts, *columns = zip(*parts, strict=True)
    counts = np.concatenate([[0], *map(np.diff, starts)])
    return Proposals(np.cumsum(counts), *map(np.concatenate, columns))


def _log_loss(
    truth: np.ndarray, census: Census, proposals: Proposals, probabilities: np.ndarray
) -> float:
    """For each query and rank, of the true name, or of no name where the reference lacks it."""
    cells = proposals.reads, census.ranks[proposals.nodes]
    of_any, of_truth = np.zeros((2, *truth.shape))
    np.add.at(of_any, cells, probabilities)
    np.add.at(of_truth, cells, probabilities * (truth[cells] == proposals.nodes))
    known = (census.end_rows > census.first_rows)[truth]
    losses = -np.log(np.maximum(np.where(known, of_truth, 1 - of_any), _LEAST_CHANCE))
    return float(losses[:, 1:][truth[:, 1:] >= 0].mean())
