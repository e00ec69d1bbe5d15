"""Cross-validate our methods and the papers' peers on ITSset_2 to ITSset_5 of public references.

usage: python -m benchmarks.papers DATA WORK

Finished folds are kept in WORK, so a second run does only what is missing, and prints the tables.
"""

import argparse
from pathlib import Path

from benchmarks.common.cases import add_data_argument, case_names, work_folder
from benchmarks.papers.itssets import PUBLISHED, ITSSet
from benchmarks.papers.peers import PEERS, install_all
from benchmarks.papers.report import print_report
from q2_its2vec.core.settings import CHOICES, PUBLISHED_DEFAULTS

_CASES = ("cbs-its2", "warcup")
_SIZES = (5, 4, 3, 2)


def main() -> None:
    classifiers = [*CHOICES["method"], *(name + PUBLISHED for name in PUBLISHED_DEFAULTS), *PEERS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add_data_argument(parser)
    parser.add_argument("work", type=Path, help="where the sets and finished folds are kept")
    parser.add_argument("--cases", nargs="+", default=_CASES)
    parser.add_argument("--sizes", nargs="+", type=int, default=_SIZES, help="n of each ITSset_n")
    parser.add_argument("--classifiers", nargs="+", choices=classifiers, default=classifiers)
    parser.add_argument("--threads", type=int, default=1, help="for our methods")
    options = parser.parse_args()
    cases = case_names(parser, options.data, options.cases)
    work = work_folder(options.work, options.data)
    if set(options.classifiers) & set(PEERS):
        install_all()
    answers = {}
    for case in cases:
        for size in options.sizes:
            itsset = ITSSet(options.data, work, case, size)
            answers[itsset] = {
                name: itsset.cross_validate(name, options.threads) for name in options.classifiers
            }
    print_report(answers)


if __name__ == "__main__":
    main()
