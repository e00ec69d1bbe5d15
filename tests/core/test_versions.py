"""The code that gives a stored classifier's numbers their meaning must not change unnoticed.

When this fails, either raise the method's number in `core/versions.py` or, if no stored number
changes its meaning, leave it. Then record the code as it is:

    .venv/bin/python tests/core/test_versions.py
"""

import hashlib
import json
import re
from pathlib import Path

import pytest

from q2_its2vec import core
from q2_its2vec.core.versions import METHOD_VERSIONS

RECORD = Path(__file__).with_name("method_versions.json")
SHARED = [
    *("step1_spacers/*", "step2_search/*", "step3_screen/gate.py", "vectors/*"),
    *("reference/reference.py", "reference/membership.py", "step4_methods/network.py", "myers.py"),
]
OWN = {"verified": "verified/*", "its2vec": "forests/*", "hftc": "forests/*"}


def digest(text):
    """Of the code, less docstrings, comments and layout, and alike in every version of Python."""
    code = re.sub(r'(?s:""".*?""")|#.*|\s|,(?=\s*[])}])', "", text)
    return hashlib.sha256(code.encode()).hexdigest()[:12]


def current(method):
    root = Path(core.__file__).parent
    paths = [
        path for pattern in (*SHARED, f"step4_methods/{OWN[method]}") for path in root.glob(pattern)
    ]
    files = {
        path.relative_to(root).as_posix(): path
        for path in sorted(paths)
        if path.suffix in (".py", ".fasta")
    }
    digests = {
        name: digest(path.read_text("utf-8"))
        for name, path in files.items()
        if "__init__" not in name
    }
    return {"version": METHOD_VERSIONS[method], **digests}


@pytest.mark.parametrize("method", METHOD_VERSIONS)
def test_a_method_s_code_is_that_of_its_version(method):
    assert current(method) == json.loads(RECORD.read_text())[method], __doc__


def test_the_digest_follows_code_and_not_comments():
    assert digest("K = 8\n") == digest('"""Why."""\n\nK = 8  # because\n') != digest("K = 9\n")


if __name__ == "__main__":
    RECORD.write_text(
        json.dumps({name: current(name) for name in METHOD_VERSIONS}, indent=1) + "\n"
    )
