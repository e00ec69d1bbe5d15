"""Run as `python -m benchmarks.samples DATA`. It prints Markdown tables."""

import argparse
from pathlib import Path

from benchmarks.common.cases import add_data_argument, case_names, work_folder
from benchmarks.common.commands import install
from benchmarks.common.tables import print_table
from benchmarks.samples import accuracy, speed
from benchmarks.samples.strains import Strains
from benchmarks.samples.tools import KRAKEN, MINIMAP


def main() -> None:
    """Measure, and end with the targets."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.samples", description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--case", default="unite", help="whose reference is split")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--samples", type=int, default=3, help="of each kind, for accuracy")
    parser.add_argument("--reads", type=int, default=1_000_000, help="in a sample, for speed")
    parser.add_argument(
        "--qualities",
        type=Path,
        nargs=2,
        help="a real Illumina pair of 250 cycles or more; default: DATA/raw/illumina-mock-R?",
    )
    parser.add_argument("--work", type=Path, default=Path("build/samples"), help="kept for reuse")
    options = parser.parse_args()

    (case,) = case_names(parser, options.data, [options.case])
    install("time", "kraken2", "minimap2")
    strains = Strains(options.data, case, work_folder(options.work, options.data) / case)
    targets = []
    if options.only != "speed":
        targets += accuracy.measure(strains, range(options.samples), [KRAKEN, MINIMAP])
    if options.only != "accuracy":
        qualities = options.qualities or sorted(options.data.glob("raw/illumina-mock-R?.fastq.gz"))
        targets += speed.measure(strains, qualities, options.reads)
    print_table("Targets", ["What", "Measured", "Target", "Met"], (each.row() for each in targets))


main()
