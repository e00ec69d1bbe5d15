"""The options of `core.options`, in click's types."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import click

from q2_its2vec.core.options import Option

INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
CLASSIFIER = click.option(
    "--classifier",
    type=click.Path(exists=True),
    required=True,
    help="A folder from `its2vec fit`, or a .qza file from `qiime its2vec fit-classifier`.",
)


class _Value(click.ParamType):
    """A number within an option's bounds, or one of its choices."""

    def __init__(self, option: Option) -> None:
        self._option = option
        self._whole = bool(option.bounds) and isinstance(option.bounds[0], int)  # type: ignore[index]
        number = ["INTEGER" if self._whole else "NUMBER"] if option.bounds else []
        self.name = "|".join([*number, *option.choices])

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if value in self._option.choices:
            return value
        allowed = list(map(repr, self._option.choices))
        if self._option.bounds:
            low, high = self._option.bounds
            with suppress(ValueError):
                if low <= (number := int(value) if self._whole else float(value)) <= high:
                    return number
            allowed.insert(0, f"a {'whole ' * self._whole}number from {low:,.0f} to {high:,.0f}")
        self.fail(f"{value!r} is not {' or '.join(allowed)}.", param, ctx)


def _declared(name: str, option: Option) -> Callable[[Any], Any]:
    flag = name.replace("_", "-")
    shared = {"default": option.default, "show_default": option.default is not None}
    if not (option.bounds or option.choices):
        return click.option(f"--{flag}/--no-{flag}", help=option.help, **shared)
    kind = _Value(option)
    if option.many:
        shared = {"multiple": True, "callback": lambda ctx, param, values: values or None}
    text = option.help + " Repeat the option for several." * option.many
    return click.option(f"--{flag}", type=kind, metavar=kind.name, help=text, **shared)


def with_options(options: Mapping[str, Option]) -> Callable[[Any], Any]:
    """Give a command these options, named as the plugin's are without their `p-`."""

    def decorate(command: Any) -> Any:
        for name, option in reversed(list(options.items())):
            command = _declared(name, option)(command)
        return command

    return decorate
