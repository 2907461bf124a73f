"""The package's top-level names: lazy at run time, and fully typed for a type checker."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import termwise

ROOT = Path(__file__).parent.parent
SUBMODULES = ["assess", "dask", "report", "tables", "workflows"]


def python(program, *flags):
    return subprocess.check_output([sys.executable, *flags, "-c", program], text=True)


def test_importing_the_package_loads_none_of_it():
    loaded = python("import sys, termwise; print(*sys.modules)").split()
    heavy = ("termwise.", "numpy", "sklearn", "numba", "pyarrow")
    assert [name for name in loaded if name.startswith(heavy)] == []


def test_every_name_loads_without_docstrings_and_without_the_dask_extra():
    program = (
        "import sys; sys.modules['dask'] = None\n"
        "from termwise import *\n"
        "from termwise import assess, report, tables, workflows\n"
        "print(TfidfVectorizer.__doc__, image.PatchExtractor.__name__)"
    )
    assert python(program, "-OO") == "None PatchExtractor\n"


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="TfidfVectoriser"):
        _ = termwise.TfidfVectoriser


def test_a_type_checker_sees_every_name_with_its_own_type(tmp_path):
    names = [*termwise.__all__, *SUBMODULES]
    lines = ["import termwise", *(f"reveal_type(termwise.{name})" for name in names)]
    (tmp_path / "program.py").write_text("\n".join([*lines, "termwise.TfidfVectoriser"]))
    command = [sys.executable, "-m", "mypy", tmp_path / "program.py"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    revealed = dict(zip(names, re.findall(r'Revealed type is "(.*)"', printed), strict=True))
    for name, kind in revealed.items():
        assert kind.startswith("def (") or kind == "types.ModuleType", name
    assert "-> termwise.vectorizers.tfidf.TfidfVectorizer" in revealed["TfidfVectorizer"]
    (error,) = re.findall(": error: (.*)", printed)
    assert 'no attribute "TfidfVectoriser"' in error
