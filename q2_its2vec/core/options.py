"""The options of fitting and classifying, from which the plugin and `its2vec` both make theirs."""

import os
from collections import defaultdict
from typing import Any, NamedTuple

from q2_its2vec.core.settings import (
    CHOICES,
    DEFAULT_CONFIDENCE,
    DEFAULT_METHOD,
    DEFAULT_ORIENTATION,
    DEFAULT_SEED,
    METHOD_DEFAULTS,
    ORIENTATIONS,
    PUBLISHED_DEFAULTS,
    RANGES,
    UNUSED,
    shown,
)
from q2_its2vec.core.step4_methods.novelty import ESTIMATE


class Option(NamedTuple):
    """Takes a number within `bounds` (whole, if they are), or one of `choices`; else a switch."""

    help: str
    default: Any = None
    bounds: tuple[int, int] | tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    many: bool = False


SHARE = (0.0, 1.0)


def threshold(confidence: float | str) -> float | None:
    """The confidence as the core takes it, where None stands for "disable"."""
    return None if confidence == "disable" else float(confidence)


def _setting(name: str, help: str, default: Any = None, many: bool = False) -> Option:
    return Option(help, default, RANGES.get(name), CHOICES.get(name, ()), many)


def _by_method(name: str, option: Option) -> Option:
    """Begin the help with the methods that use the setting, and end it with their defaults."""
    methods = [method for method, unused in UNUSED.items() if name not in unused]
    text = option.help
    if len(methods) < len(UNUSED):
        text = f"Only for {' and '.join(methods)}: {text[0].lower()}{text[1:]}"
    methods_of = defaultdict(list)
    for method in methods:
        if option.default is None and name in METHOD_DEFAULTS[method]:
            methods_of[shown(METHOD_DEFAULTS[method][name])].append(method)
    defaults = [
        f"{value} for {' and '.join(users)}" if len(methods_of) > 1 else value
        for value, users in methods_of.items()
    ]
    for method, published in PUBLISHED_DEFAULTS.items():
        if name in published:
            defaults.append(f"{shown(published[name])} for {method} as published")
    return option._replace(help=f"{text} Default: {', '.join(defaults)}." if defaults else text)


# Galaxy has no field for threads; it says here how many it allotted.
DEFAULT_JOBS = int(os.environ.get("GALAXY_SLOTS", 1))
N_JOBS = Option(
    "Threads to run; 0 uses every core. The result does not depend on it.",
    DEFAULT_JOBS,
    (0, 2**15),
    ("auto",),
)
RANDOM_STATE = _setting(
    "seed", "In one installation, the same seed and input give the same result.", DEFAULT_SEED
)

EMBEDDING = {
    "k": _setting(
        "k", "The length of the k-mers. The vectors of several lengths are joined.", many=True
    ),
    "stride": _setting("stride", "Bases from the start of one k-mer to that of the next."),
    "dimensions": _setting("dimensions", "Numbers in a vector, per length and direction."),
    "window": _setting("window", "How many k-mers on each side are a k-mer's context."),
    "epochs": _setting("epochs", "Passes of word2vec over the sequences."),
    "min_count": _setting("min_count", "K-mers seen fewer times get no vector."),
    "directions": _setting(
        "directions", '"both" adds a second set of vectors, learned from the reverse complement.'
    ),
}

_BY_METHOD = {
    **EMBEDDING,
    "k_higher": _setting(
        "k_higher",
        "The length of the k-mers that choose higher ranks; k chooses species.",
        many=True,
    ),
    "features": _setting(
        "features",
        'What the forests see, the mean of the k-mer vectors ("embedding") or the share of each '
        'k-mer ("frequency"), the papers\' baseline, which needs a small k.',
    ),
    "trees": _setting("trees", "The trees in each forest."),
    "max_features": _setting(
        "max_features",
        "The features tried per split, as a number or the square root or logarithm of their count.",
    ),
    "min_classes": _setting(
        "min_classes",
        "A taxon with this many classes gets a forest of its own. Default: the paper's 1,000 of "
        "25,163, scaled to the reference.",
    ),
}

# `its2vec fit` hands each of these to `FitSettings.requested` by its name.
FIT = {
    "method": _setting(
        "method",
        '"verified" checks candidate references by alignment. "its2vec" is the single forest of '
        'Wang et al. (2020) and "hftc" the hierarchy of forests of Wang et al. (2025). Each '
        "calibrates its confidence on your reference.",
        DEFAULT_METHOD,
    ),
    **{name: _by_method(name, option) for name, option in _BY_METHOD.items()},
    "as_published": Option(
        "Only for its2vec and hftc: follow the paper's own recipe, with one vector for the whole "
        "sequence, word2vec on every sequence, and the class with most votes. It skips the gate, "
        "the chimera check and calibration, so foreign reads get names and the confidence is a "
        "share of votes. For repeating the papers, not for real samples.",
        False,
    ),
    "random_state": RANDOM_STATE,
}

# `its2vec classify` hands any further one to `Classifier.classify_file` by its name.
CLASSIFY = {
    "confidence": Option(
        "Each lineage is cut at the deepest rank that reaches this confidence. 0 cuts nothing. "
        'Nor does "disable", which also writes -1 in the Confidence column.',
        DEFAULT_CONFIDENCE,
        SHARE,
        ("disable",),
    ),
    "read_orientation": Option(
        '"auto" and "both" decide the strand read by read. "same" takes every read to run from '
        '18S towards 28S, and "reverse-complement" the other way.',
        DEFAULT_ORIENTATION,
        choices=tuple(ORIENTATIONS),
    ),
    "novelty": Option(
        "The share of reads whose species you expect the reference to lack, or "
        '"estimate" to infer it from the reads. By default it is the fixed share that the '
        "classifier was calibrated on, so that a read gets the same name in every study.",
        bounds=SHARE,
        choices=(ESTIMATE,),
    ),
    "evidence": Option(
        "Add columns for the confidence at each rank, the nearest reference with its identity, "
        "coverage and name, the strand, why the lineage stops, and the candidates below the cut.",
        True,
    ),
}

CLASSIFY_SAMPLES = {
    "confidence": Option(
        "Each lineage is cut at the deepest rank that reaches this confidence. A species also "
        "needs a consensus with few errors.",
        DEFAULT_CONFIDENCE,
        SHARE,
    )
}
