"""How a page says what was cross-validated, and how."""

from q2_its2vec.core.evaluation.design import Design
from q2_its2vec.core.settings import UNUSED, FitSettings, shown
from q2_its2vec.plugin.pages.page import Page

_ONLY_FOR_WORD2VEC = ("dimensions", "window", "epochs")


def describe(design: Design) -> str:
    """The design in a sentence or two."""
    held_back = {"sequences": "each class's sequences in turn"}.get(
        design.leave_out, f"whole {design.leave_out}"
    )
    reads = "on their full length"
    if design.forward_primer:
        reads = (
            f"on the amplicon of {design.forward_primer} and {design.reverse_primer}, with up to "
            f"{design.mismatches} mismatches a primer. A reference that is trimmed of a site in "
            "18S or 28S is read to its end"
        )
    return (
        f"{design.folds} folds hold back {held_back} (random state {design.seed}). Each classifier "
        f"is fitted without them, and tested {reads}."
    )


def add_counts(page: Page, counts: dict[str, int]) -> None:
    """Say how many references were tested, and why not all."""
    page.facts({name: f"{count:,}" for name, count in counts.items()})
    if untested := counts["References"] - counts["Tested"]:
        page.note(
            f"{untested:,} references were only trained on, since they have no name or the "
            "primers do not amplify them."
        )


def fit_options(settings: FitSettings) -> list[str]:
    """The options of fit-classifier for what differs from the method's defaults."""
    defaults = vars(FitSettings.resolve(settings.method, as_published=settings.as_published))
    unused = UNUSED[settings.method]
    if settings.features != "embedding":
        unused += _ONLY_FOR_WORD2VEC
    return ["--p-as-published"] * settings.as_published + [
        f"--p-{'random-state' if name == 'seed' else name.replace('_', '-')} {shown(value)}"
        for name, value in vars(settings).items()
        if value != defaults[name] and name not in unused
    ]
