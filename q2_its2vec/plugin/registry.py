"""The plugin object on which every type and action registers itself."""

from q2_its2vec import __version__
from q2_its2vec.plugin.compat import Citations, Plugin

citations = Citations.load("citations.bib", package="q2_its2vec.plugin")

plugin = Plugin(
    name="its2vec",
    version=__version__,
    package="q2_its2vec",
    website="",
    short_description="Taxonomic classification of fungal ITS sequences.",
    description=(
        "Name fungi from full ITS, ITS1 or ITS2 reads. Most people need three actions, in this "
        "order: split-reference on a download such as UNITE, fit-classifier, and classify. The "
        "others adapt a reference, show results, or test a method."
    ),
    user_support_text="See the README and the docs folder in the source of q2-its2vec.",
    citations=[citations["wang2020its2vec"], citations["wang2025hftc"]],
)
