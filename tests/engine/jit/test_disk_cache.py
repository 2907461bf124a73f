"""The kernel cache, from new processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import termwise
from tests.support import needs_posix

PROGRAM = """
from termwise.engine.jit.compiling import announcers
from termwise.engine.termdict.murmur import murmur
from termwise.engine.buffers.strings import Strings
announcers.append(lambda: print("compiling"))
print(murmur(*Strings.of_words(["foo"]))[0])
"""
HASH_OF_FOO = "-156908512"


@pytest.fixture
def start(tmp_path):
    """Start Python on a private copy of the package, whose cache is empty."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(termwise.__file__).parent, tmp_path / "termwise", ignore=ignore)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}

    def start(program=PROGRAM, **variables):
        env = {**inherited, "PYTHONPATH": str(tmp_path), **variables}
        return subprocess.Popen([sys.executable, "-c", program], env=env, stdout=-1, text=True)

    return start


def printed(process):
    words = process.communicate(timeout=200)[0].split()
    assert process.returncode == 0
    return words


def test_four_cold_starts_at_once_then_damage(start, tmp_path):
    racers = [start() for _ in range(4)]
    assert [printed(racer)[-1] for racer in racers] == [HASH_OF_FOO] * 4
    assert printed(start()) == [HASH_OF_FOO]

    (cached,) = tmp_path.rglob("*.nbc")
    whole = cached.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle] + bytes(64) + whole[middle + 64 :]):
        cached.write_bytes(damaged)
        assert printed(start()) == ["compiling", HASH_OF_FOO]
    assert printed(start()) == [HASH_OF_FOO]


def test_an_edited_callee_in_another_folder_of_the_engine_takes_effect(start, tmp_path):
    # The kernel in `tokenize` steps over code points with `point_at`, which is in `buffers`.
    program = (
        "import numpy as np\n"
        "from termwise.engine.buffers.strings import Strings\n"
        "from termwise.engine.tokenize.unicode_split import subdivide\n"
        "rows = subdivide(Strings.of_words(['abcd']), np.array([1]), np.array([1, 3, 0]))\n"
        "print(rows.strings.ends[0])"
    )
    assert printed(start(program)) == ["1"]
    assert list(tmp_path.rglob("tokenize/__pycache__/*.nbc"))
    callee = tmp_path / "termwise/engine/buffers/codepoints.py"
    callee.write_bytes(callee.read_bytes().replace(b"return lead, 1", b"return lead, 1 + 1"))
    assert printed(start(program)) == ["2"]


@needs_posix
def test_an_install_with_nowhere_to_write_works(start, tmp_path):
    # A file in each cache folder's place stops even root from writing there.
    blocker = tmp_path / "termwise/engine/termdict/__pycache__"
    blocker.touch()
    assert printed(start(HOME=str(blocker), XDG_CACHE_HOME=str(blocker)))[-1] == HASH_OF_FOO
    assert not list(tmp_path.rglob("*.nbc"))


def test_no_folder_is_probed_with_tempfile(start):
    # On Windows, tempfile would retry an unwritable folder for hours.
    program = f"import numba, tempfile\ndel tempfile.TemporaryFile\n{PROGRAM}"
    assert printed(start(program)) == ["compiling", HASH_OF_FOO]


def test_a_few_sentences_never_import_the_compiler(start):
    program = (
        "import sys, termwise\n"
        "for kind in termwise.TfidfVectorizer, termwise.HashingVectorizer:\n"
        "    kind(ngram_range=(1, 2)).fit_transform(['A first one.', 'Crème brûlée!'])\n"
        "print('numba' in sys.modules)"
    )
    assert printed(start(program, TERMWISE_ROUTE="")) == ["False"]


def test_bounds_checking_reaches_the_intrinsics(start):
    program = (
        "import numpy as np\n"
        "from termwise.engine.termdict.murmur import murmur\n"
        "try: murmur(np.zeros(9, np.uint8), np.array([0]), np.array([8]))\n"
        "except IndexError: print('caught')"
    )
    assert printed(start(program, NUMBA_BOUNDSCHECK="1")) == ["caught"]


@pytest.mark.parametrize("switch", ["enable", "disable"])
def test_compiling_leaves_the_garbage_collector_as_it_was(start, switch):
    program = f"import gc\ngc.{switch}()\n{PROGRAM}\nprint(gc.isenabled())"
    assert printed(start(program)) == ["compiling", HASH_OF_FOO, str(switch == "enable")]


def test_kernels_run_when_numba_is_switched_off_for_the_users_own_code(start):
    program = f"{PROGRAM}\nimport numba\nprint(numba.config.DISABLE_JIT)"
    assert printed(start(program, NUMBA_DISABLE_JIT="1")) == ["compiling", HASH_OF_FOO, "1"]
