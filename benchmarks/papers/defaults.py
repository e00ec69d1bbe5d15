"""The papers' methods at their defaults, through `qiime`: a fit's cost, and the names it gives.

usage: python -m benchmarks.papers.defaults DATA WORK
"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.common import peers
from benchmarks.common.cases import (
    Case,
    add_data_argument,
    as_artifact,
    case_names,
    read_case,
    work_folder,
    write_taxonomy,
)
from benchmarks.common.commands import Cost, install, qiime
from benchmarks.common.scorer import Scorer
from benchmarks.common.tables import print_table
from q2_its2vec.core.sequences.batch import Sequences
from q2_its2vec.core.sequences.fasta import write_fasta
from q2_its2vec.core.settings import PUBLISHED_DEFAULTS
from q2_its2vec.plugin.compat import Artifact

_CUT_LENGTH = 150
_HEADER = ["Method", "Region", "Genus TPR", "Wrong genera", "Species TPR", "Wrong species", "ECE"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add_data_argument(parser)
    parser.add_argument("work", type=Path, help="where the artifacts are kept")
    parser.add_argument("--cases", nargs="+", default=("unite", "warcup"))
    parser.add_argument("--naive-bayes", action="store_true", help="also time its fit")
    options = parser.parse_args()
    install("time")
    for name in case_names(parser, options.data, options.cases):
        folder = work_folder(options.work, options.data) / name
        folder.mkdir(parents=True, exist_ok=True)
        _measure(name, read_case(options.data, name), folder, options.naive_bayes)


def _measure(name: str, case: Case, folder: Path, with_naive_bayes: bool) -> None:
    write_taxonomy(case.sequences.ids, case.lineages, folder / "taxonomy.tsv")
    taxonomy = as_artifact(
        folder / "taxonomy.tsv", "FeatureData[Taxonomy]", folder / "taxonomy.qza"
    )
    sequences = _imported(case.sequences, folder / "sequences.qza")
    queries = [
        _imported(case.queries, folder / "whole.qza"),
        _imported(case.queries.cut(0, _CUT_LENGTH), folder / "cut.qza"),
    ]
    scorer, costs, rows = Scorer(case.lineages, case.truth), [], []
    for method in PUBLISHED_DEFAULTS:
        model = folder / f"{method}.qza"
        reference = {"i_reference_reads": sequences, "i_reference_taxonomy": taxonomy}
        cost = qiime("its2vec", "fit-classifier", **reference, p_method=method, o_classifier=model)
        costs.append(_cost_row(method, cost, model))
        whole, cut = (scorer.score(_classify(reads, model)) for reads in queries)
        for region, ranks in whole.items():
            figures = [
                ranks[rank][each] for rank in ("genus", "species") for each in ("TPR", "wrong")
            ]
            kept = 100 * cut[region]["genus"]["right"] / ranks["genus"]["right"]
            rows.append([method, region, *figures, ranks["all"]["ECE"], f"{kept:.1f}"])
    print_table(f"Names on {name}", [*_HEADER, f"Genera kept at {_CUT_LENGTH} bases (%)"], rows)
    if with_naive_bayes:
        peers.install_peers()
        model = folder / "naive-bayes.qza"
        costs.append(
            _cost_row("naive Bayes", peers.fit_naive_bayes(sequences, taxonomy, model), model)
        )
    header = ["Method", "CPU (s)", "Peak memory (MB)", "Artifact (MB)"]
    print_table(f"Fitting {name} on one thread", header, costs)


def _imported(sequences: Sequences, path: Path) -> Path:
    write_fasta(sequences, path.with_suffix(".fasta"))
    return as_artifact(path.with_suffix(".fasta"), "FeatureData[Sequence]", path)


def _classify(reads: Path, model: Path) -> pd.DataFrame:
    answers = model.with_name(f"{model.stem}-{reads.name}")
    qiime("its2vec", "classify", i_reads=reads, i_classifier=model, o_classification=answers)
    return Artifact.load(answers).view(pd.DataFrame)


def _cost_row(method: str, cost: Cost, model: Path) -> list[object]:
    return [method, *map(round, (cost.cpu_seconds, cost.megabytes, model.stat().st_size / 1e6))]


if __name__ == "__main__":
    main()
