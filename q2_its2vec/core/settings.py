"""The settings of an embedding and of a fit: their ranges, and each method's defaults."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from q2_its2vec.core import limits
from q2_its2vec.core.errors import InputError, listed

DEFAULT_METHOD = "verified"
DEFAULT_CONFIDENCE = 0.7
DEFAULT_ORIENTATION = "auto"
DEFAULT_SEED = 0

# The strand that a method is told to assume; 0 decides read by read.
ORIENTATIONS = {"same": 1, "reverse-complement": -1, "auto": 0, "both": 0}

_COMMON = {
    "stride": 1,
    "dimensions": 100,
    "window": 4,
    "epochs": 1,
    "min_count": 1,
    "directions": "forward",
    "features": "embedding",
    "trees": 100,
    "max_features": "sqrt",
    "seed": DEFAULT_SEED,
}
METHOD_DEFAULTS: dict[str, dict[str, Any]] = {
    "verified": {**_COMMON, "k": (5,), "dimensions": 256},
    "its2vec": {**_COMMON, "k": (6,)},
    "hftc": {**_COMMON, "k": (7,), "k_higher": (10,), "directions": "both"},
}
# Where the papers' own settings differ from those.
PUBLISHED_DEFAULTS: dict[str, dict[str, Any]] = {
    "its2vec": {"k": (9,), "epochs": 5, "max_features": 2},
    "hftc": {"epochs": 5},
}
# Every fit has every setting, but verified has no forests and its2vec no hierarchy.
UNUSED = {
    "verified": ("k_higher", "features", "trees", "max_features", "min_classes"),
    "its2vec": ("k_higher", "min_classes"),
    "hftc": (),
}

_MAX_COUNT = 2**31 - 1
RANGES = {
    "k": (1, limits.MAX_K),
    "k_higher": (1, limits.MAX_K),
    "stride": (1, limits.MAX_SEQUENCE_LENGTH),
    "dimensions": (1, limits.MAX_DIMENSIONS),
    "window": (1, limits.MAX_WINDOW),
    "epochs": (1, limits.MAX_EPOCHS),
    "min_count": (1, _MAX_COUNT),
    "trees": (1, limits.MAX_TREES),
    "max_features": (1, _MAX_COUNT),
    "min_classes": (1, _MAX_COUNT),
    "seed": (0, limits.MAX_SEED),
}
CHOICES = {
    "method": tuple(METHOD_DEFAULTS),
    "directions": ("forward", "both"),
    "features": ("embedding", "frequency"),
    "max_features": ("sqrt", "log2"),
}


def _checked_scalar(name: str, value: object) -> int | str:
    allowed = []
    if name in RANGES:
        low, high = RANGES[name]
        if isinstance(value, Integral) and low <= int(value) <= high:
            return int(value)
        allowed.append(f"a whole number from {low:,} to {high:,}")
    if name in CHOICES:
        if isinstance(value, str) and value in CHOICES[name]:
            return str(value)
        allowed.append(f"one of {listed(CHOICES[name])}")
    raise InputError(f"{name} must be {' or '.join(allowed)}, not {value!r}.")


def _checked(name: str, value: object) -> Any:
    """Return a setting in its one canonical form, or refuse it."""
    if name == "min_classes" and value is None:
        return None
    if name == "as_published":
        if value not in (False, True):
            raise InputError(f"as_published must be True or False, not {value!r}.")
        return bool(value)
    if name not in ("k", "k_higher"):
        return _checked_scalar(name, value)
    lengths = list(value) if isinstance(value, Iterable) else [value]
    if not lengths:
        raise InputError(f"{name} needs at least one k-mer length.")
    return tuple(sorted({_checked_scalar(name, length) for length in lengths}))


def _present(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


@dataclass(frozen=True)
class _Checked:
    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name)))


@dataclass(frozen=True)
class EmbeddingSettings(_Checked):
    """How k-mer vectors are trained."""

    k: tuple[int, ...]
    stride: int
    dimensions: int
    window: int
    epochs: int
    min_count: int
    directions: str
    seed: int

    @classmethod
    def resolve(cls, **given: Any) -> "EmbeddingSettings":
        """Fill what is absent or None with the settings of the Its2vec paper."""
        paper = METHOD_DEFAULTS["its2vec"] | PUBLISHED_DEFAULTS["its2vec"]
        return cls(**{field.name: paper[field.name] for field in fields(cls)} | _present(given))


# What a trained embedding has fixed, whichever of its tables a classifier uses.
_TRAINED = ("stride", "dimensions", "window", "epochs", "min_count")


@dataclass(frozen=True)
class FitSettings(_Checked):
    """How a classifier is fitted."""

    method: str
    k: tuple[int, ...]
    k_higher: tuple[int, ...]
    stride: int
    dimensions: int
    window: int
    epochs: int
    min_count: int
    directions: str
    features: str
    trees: int
    max_features: int | str
    min_classes: int | None
    seed: int
    # Settings that were stored in format 1 lack it.
    as_published: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.as_published and self.method not in PUBLISHED_DEFAULTS:
            raise InputError(
                f"The {self.method} method is not from a paper, so it cannot run as published. "
                f"Choose one of {listed(PUBLISHED_DEFAULTS)}, or leave as_published out."
            )

    @classmethod
    def resolve(
        cls, method: str = DEFAULT_METHOD, trained: EmbeddingSettings | None = None, **given: Any
    ) -> "FitSettings":
        """Fill what is absent or None from a trained embedding, then from the method's defaults."""
        values: dict[str, Any] = {"method": method, "min_classes": None}
        values |= METHOD_DEFAULTS[_checked("method", method)]
        if given.get("as_published"):
            values |= PUBLISHED_DEFAULTS.get(method, {})
        if trained is not None:
            values |= {name: getattr(trained, name) for name in _TRAINED}
            if method == "hftc":
                values |= {"k": trained.k[0], "k_higher": trained.k[-1]}
            else:
                values |= {"k": trained.k, "directions": trained.directions}
        values |= _present(given)
        values.setdefault("k_higher", values["k"])
        return cls(**values)

    @classmethod
    def requested(
        cls, method: str, trained: EmbeddingSettings | None, **given: Any
    ) -> "FitSettings":
        """Resolve a user's settings for one method, refusing those that would have no effect."""
        settings = cls.resolve(method, trained, **given)
        if unused := [name for name in UNUSED[method] if given.get(name) is not None]:
            raise InputError(
                f"The {method} method does not use {listed(unused)}. Leave that out, or choose "
                "another method."
            )
        return settings

    @property
    def embedding(self) -> EmbeddingSettings:
        """The embedding that this fit needs."""
        shared = {field.name: getattr(self, field.name) for field in fields(EmbeddingSettings)}
        if "k_higher" not in UNUSED[self.method]:
            shared["k"] += self.k_higher
        return EmbeddingSettings(**shared)

    def check_suits(self, trained: EmbeddingSettings) -> None:
        """Refuse a trained embedding that lacks what this fit needs."""
        needed = self.embedding
        names = [name for name in _TRAINED if getattr(trained, name) != getattr(needed, name)]
        if not set(needed.k) <= set(trained.k):
            names.append("k")
        if (needed.directions, trained.directions) == ("both", "forward"):
            names.append("directions")
        faults = [
            f"it has {name} {shown(getattr(trained, name))}, not {shown(getattr(needed, name))}"
            for name in names
        ]
        if self.features != "embedding":
            faults = [f"the features {self.features!r} use no embedding"]
        if faults:
            raise InputError(
                f"The embedding does not suit this {self.method} classifier: {'; '.join(faults)}. "
                "Fit another embedding, or leave it out."
            )


def shown(value: object) -> str:
    """A setting as it is typed on the command line."""
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
