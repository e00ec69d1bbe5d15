"""The version of each method. What a classifier stores has a meaning only within one.

Raise a method's version with any change to what its stored numbers mean: to the motifs, the search,
the gate's features or its own. Classifiers of earlier versions are then fitted again as they open.
"""

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.storage import Stored, require

METHOD_VERSIONS = {"verified": 2, "its2vec": 2, "hftc": 2}


def is_outdated(stored: Stored, method: str) -> bool:
    """Whether a stored classifier is of an earlier version; one of a later version is refused."""
    # Format 1 recorded none.
    version = stored.value("method_version") if stored.format_version > 1 else 1
    require(type(version) is int and version > 0, "the method's version")
    if version > METHOD_VERSIONS[method]:
        raise InputError(
            f"This classifier has version {version} of the {method} method, and this q2-its2vec "
            f"has version {METHOD_VERSIONS[method]}. Upgrade q2-its2vec, or fit it again."
        )
    return bool(version < METHOD_VERSIONS[method])
