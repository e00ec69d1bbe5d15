import itertools
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from q2_its2vec.core import compiled
from q2_its2vec.core.compiled import map_threads


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_an_endless_stream_is_mapped_in_order_and_read_only_a_little_ahead(n_jobs):
    source = itertools.count()
    results = map_threads(np.square, source, n_jobs)
    assert list(itertools.islice(results, 20)) == [number**2 for number in range(20)]
    assert next(source) <= 20 + 2 * n_jobs
    results.close()


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_fault_in_a_thread_reaches_the_caller(n_jobs):
    with pytest.raises(ZeroDivisionError):
        list(map_threads(lambda number: 1 / number, [2, 1, 0, 3], n_jobs))


KERNEL = """
from package.core.compiled import kernel
from package.constant import VALUE

@kernel
def value():
    return VALUE

print(value(), sum(value.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "package"
    (folder / "core").mkdir(parents=True)
    shutil.copy(compiled.__file__, folder / "core")
    (folder / "constant.py").write_text("VALUE = 1")
    (folder / "main.py").write_text(KERNEL)
    return folder


def value_and_cache_hits(package, cache):
    folders = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(cache))
    command = [sys.executable, "-B", "-m", "package.main"]
    output = subprocess.check_output(command, cwd=package.parent, env=os.environ | folders)
    return tuple(map(int, output.split()))


def test_a_cached_kernel_follows_another_file_s_constant(package, tmp_path):
    assert value_and_cache_hits(package, tmp_path / "cache") == (1, 0)
    assert value_and_cache_hits(package, tmp_path / "cache") == (1, 1)
    (package / "constant.py").write_text("VALUE = 2")
    assert value_and_cache_hits(package, tmp_path / "cache") == (2, 0)


def test_without_a_writable_cache_a_kernel_is_compiled_each_time(package):
    # A file in a folder's place stops root too.
    blocked = package / "__pycache__"
    blocked.touch()
    assert [value_and_cache_hits(package, blocked / "cache") for _ in range(2)] == [(1, 0)] * 2


def test_compiling_is_announced_once_and_leaves_the_garbage_collector_running(tmp_path):
    script = (
        "import gc, logging, numpy; logging.basicConfig(level='INFO')\n"
        "from q2_its2vec.core.step1_spacers.gaps import next_gap\n"
        "next_gap(numpy.zeros(9, numpy.uint8), 0, 9); print(gc.isenabled())"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
        for _ in range(2)
    )
    assert (first.stderr.count(b"Compiling"), second.stderr.count(b"Compiling")) == (1, 0)
    assert first.stdout.split() == [b"True"]
