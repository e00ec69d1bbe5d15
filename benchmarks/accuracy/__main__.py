"""Score the default method beside its peers, and print the tables of docs/accuracy.md."""

import argparse
import logging
import os
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.accuracy import ablation, comparisons, faults, preparation, robustness
from benchmarks.accuracy.evaluator import CASES, Evaluator
from benchmarks.accuracy.peer_answers import PEERS
from benchmarks.common.cases import add_data_argument, case_names
from benchmarks.common.tables import print_table

GROUPS = {
    "targets": {
        "defaults": comparisons.defaults,
        "equal-right": comparisons.equal_right,
        "strains": comparisons.strains,
        "taxxi": comparisons.taxxi,
        "calibration": comparisons.calibration,
        "novelty": comparisons.novelty,
        "cut": comparisons.cut,
        "references": robustness.references,
        "outgroups": robustness.outgroups,
        "variants": robustness.variants,
        "primers": preparation.primers,
        "namesakes": preparation.namesakes,
        "additions": preparation.additions,
        "seeds": robustness.seeds,
    },
    "faults": {
        "n": faults.reads_with_n,
        "rrna": faults.rrna,
        "chimeras": faults.chimeras,
        "narrow": faults.narrow_references,
        "imperfect": faults.imperfect_references,
    },
    "ablation": {"evidence": ablation.evidence},
}
SECTIONS = {name: section for group in GROUPS.values() for name, section in group.items()}


def _arguments() -> argparse.Namespace:
    listing = "\n\n".join(
        "\n".join([f"{group}:", *(f"  {name:12}{each.__doc__}" for name, each in sections.items())])
        for group, sections in GROUPS.items()
    )
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.accuracy",
        description=__doc__,
        epilog=listing,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_data_argument(parser)
    parser.add_argument(
        "--sections",
        nargs="+",
        choices=[*GROUPS, *SECTIONS],
        default=list(GROUPS),
        metavar="NAME",
        help="sections or groups of them, as listed below (default: all)",
    )
    parser.add_argument(
        "--cases", nargs="+", choices=CASES, default=CASES, metavar="NAME", help="(default: all)"
    )
    parser.add_argument("--threads", type=int, default=2, help="to fit on (default: %(default)s)")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build/peers"),
        help="keeps the answers of the peers that had to be run (default: %(default)s)",
    )
    parser.add_argument(
        "--skip",
        nargs="+",
        choices=PEERS.values(),
        default=(),
        help="peers not to run; their stored and cached answers are still shown",
    )
    arguments = parser.parse_args()
    arguments.cases = case_names(parser, arguments.data, arguments.cases)
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    return arguments


def main() -> None:
    """Run the chosen sections, then list their targets."""
    arguments = _arguments()
    logging.disable(logging.INFO)
    threadpool_limits(1)  # Threads come from the options alone, not from BLAS or OpenMP.
    chosen = {name for each in arguments.sections for name in GROUPS.get(each, [each])}
    print(f"Cases: {', '.join(arguments.cases)}.")
    rows = []
    evaluator = Evaluator(
        arguments.data,
        arguments.cases,
        arguments.cache,
        arguments.threads,
        arguments.skip,
    )
    for name, section in SECTIONS.items():
        if name in chosen:
            started = sum(os.times()[:4])
            rows += [target.row() for target in section(evaluator) or ()]
            print(f"{name} took {sum(os.times()[:4]) - started:.0f} s of CPU", file=sys.stderr)
    if rows:
        print_table("Targets", ["What", "Measured", "Target", "Met"], rows)


if __name__ == "__main__":
    main()
