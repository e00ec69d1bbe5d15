"""Time q2-its2vec beside SINTAX, naive Bayes and Kraken 2, and print the results as Markdown."""

import argparse
import logging
import os
import platform
import shutil
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.common.cases import add_data_argument, case_names, work_folder
from benchmarks.common.commands import QIIME, run
from benchmarks.common.peers import install_peers
from benchmarks.common.tables import print_table
from benchmarks.speed import classifying, fitting, others
from benchmarks.speed.workspace import Workspace

# Fits come first, so that the sections after them use the classifiers of this very code.
USUAL = {
    "fit": fitting.fit,
    "per-read": classifying.per_read,
    "command": classifying.command,
    "read-only": classifying.read_only,
    "lengths": classifying.lengths,
    "large": fitting.large,
    "streaming": classifying.streaming,
    "actions": others.actions,
    "estimators": others.estimators,
}
# These train word2vec at the papers' settings, or on a million references.
SLOW = {"hftc": classifying.hftc, "paper-fits": fitting.paper_fits, "million": fitting.million}
SECTIONS = USUAL | SLOW


def _arguments() -> argparse.Namespace:
    sections = "\n".join(f"  {name:11} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog=f"sections:\n{sections}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_data_argument(parser)
    parser.add_argument(
        "--sections",
        nargs="+",
        choices=[*SECTIONS, "all"],
        default=list(USUAL),
        metavar="NAME",
        help=f"what to run, or 'all' (default: all but {', '.join(SLOW)})",
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=Path("build/speed"),
        help="keeps inputs and classifiers between runs. A classifier of the case saved there as "
        "unite-METHOD.qza is used in place of a fit (default: %(default)s)",
    )
    parser.add_argument("--threads", type=int, default=2, help="(default: %(default)s)")
    parser.add_argument(
        "--scale", type=float, default=1, help="shrink every input, say by 0.01, for a trial run"
    )
    arguments = parser.parse_args()
    case_names(parser, arguments.data, ["unite"])
    if arguments.threads < 1 or not 0 < arguments.scale <= 1:
        parser.error("--threads must be at least 1, and --scale above 0 and at most 1")
    return arguments


def main() -> None:
    """Run the chosen sections, then list their targets."""
    arguments = _arguments()
    install_peers()
    run(QIIME, "dev", "refresh-cache")  # Otherwise the first timed command might do it.
    logging.disable(logging.INFO)
    threadpool_limits(1)  # Threads come from the options alone, not from BLAS or OpenMP.
    folder = work_folder(arguments.work.resolve(), arguments.data)
    if arguments.scale != 1:
        folder /= f"scale-{arguments.scale}"
        print(f"A trial run at scale {arguments.scale}: its figures say nothing of the targets.\n")
    folder.mkdir(parents=True, exist_ok=True)
    work = Workspace(arguments.data, folder, arguments.threads, arguments.scale)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}.")
    print(f"Kernels are compiled for {os.environ.get('NUMBA_CPU_NAME', 'this processor')}.")
    rows = []
    try:
        for name, section in SECTIONS.items():
            if {name, "all"} & set(arguments.sections):
                started = time.perf_counter()
                rows += [target.row() for target in section(work) or ()]
                print(f"{name} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
    finally:
        shutil.rmtree(work.scratch_folder, ignore_errors=True)
        if rows:
            print_table("Targets", ["What", "Measured", "Target", "Met"], rows)


if __name__ == "__main__":
    main()
