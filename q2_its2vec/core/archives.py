"""The saved model inside a QIIME 2 artifact, reached without QIIME 2."""

import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from q2_its2vec.core.errors import InputError

_DATA_FILE = re.compile(r"[^/]+/data/(\w[\w.-]{0,199})", re.ASCII)


@contextmanager
def unpacked(qza: Path, kind: str, manifest: str) -> Iterator[Path]:
    """A temporary folder with the artifact's data, which must include the manifest."""
    with TemporaryDirectory() as folder:
        try:
            with ZipFile(qza) as archive:
                found = map(_DATA_FILE.fullmatch, archive.namelist())
                members = {match[1]: match[0] for match in found if match}
                if manifest not in members:
                    raise InputError(f"{qza} holds no {kind} of q2-its2vec.")
                for name, member in members.items():
                    with archive.open(member) as packed, Path(folder, name).open("wb") as plain:
                        shutil.copyfileobj(packed, plain, 1 << 20)
        except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(
                f"{qza} is neither a saved {kind}'s folder nor a whole .qza file ({error})."
            ) from None
        yield Path(folder)
