"""The parameters that several actions share: those of `core.options`, in QIIME 2's types."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from q2_its2vec.core import options
from q2_its2vec.plugin.compat import Bool, Choices, Float, Int, List, Range, Str, Threads


class Parameter(NamedTuple):
    """A parameter's QIIME 2 type and its help text."""

    type: Any
    help: str

    @classmethod
    def of(cls, option: options.Option) -> "Parameter":
        """The parameter that takes what the option does."""
        kinds = []
        if option.bounds:
            number = Int if isinstance(option.bounds[0], int) else Float
            kinds.append(number % Range(*option.bounds, inclusive_end=True))
        if option.choices:
            kinds.append(Str % Choices(list(option.choices)))
        kind = reduce(or_, kinds or [Bool])
        return cls(List[kind] if option.many else kind, option.help)


def registration(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    """The keyword arguments with which `register_function` takes these parameters."""
    return {
        "parameters": {name: parameter.type for name, parameter in parameters.items()},
        "parameter_descriptions": {name: parameter.help for name, parameter in parameters.items()},
    }


DEFAULT_JOBS = options.DEFAULT_JOBS
N_JOBS = Parameter(Threads, options.N_JOBS.help)
RANDOM_STATE = Parameter.of(options.RANDOM_STATE)
EMBEDDING, FIT, CLASSIFY, CLASSIFY_SAMPLES = (
    {name: Parameter.of(option) for name, option in group.items()}
    for group in (options.EMBEDDING, options.FIT, options.CLASSIFY, options.CLASSIFY_SAMPLES)
)
