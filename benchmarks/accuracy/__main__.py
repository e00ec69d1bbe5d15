"""Score the default method beside SINTAX and naive Bayes, and print the results as Markdown."""

import argparse
import logging
import os
import sys
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.accuracy import ablation, peers, robustness
from benchmarks.accuracy.evaluator import CASES, Evaluator, scorer_path
from benchmarks.common.tables import print_table

GROUPS = {
    "targets": {
        "whole": peers.whole,
        "equal-right": peers.equal_right,
        "taxxi": peers.taxxi,
        "strains": peers.strains,
        "references": robustness.references,
        "outgroups": robustness.outgroups,
        "variants": robustness.variants,
        "cut": peers.cut,
    },
    "ablation": {"stages": ablation.stages, "embedding": ablation.embedding},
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
    parser.add_argument("data", type=Path, help="the folder that holds cases/, beside tools/score")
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
    arguments = parser.parse_args()
    folders = (arguments.data / "cases" / name for name in arguments.cases)
    for path in (scorer_path(arguments.data), *folders):
        if not path.exists():
            parser.error(f"{path} does not exist")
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
    with tempfile.TemporaryDirectory() as scratch:
        evaluator = Evaluator(arguments.data, arguments.cases, Path(scratch), arguments.threads)
        for name, section in SECTIONS.items():
            if name in chosen:
                started = sum(os.times()[:4])
                rows += [target.row() for target in section(evaluator) or ()]
                print(f"{name} took {sum(os.times()[:4]) - started:.0f} s of CPU", file=sys.stderr)
    if rows:
        print_table("Targets", ["What", "Measured", "Target", "Met"], rows)


if __name__ == "__main__":
    main()
