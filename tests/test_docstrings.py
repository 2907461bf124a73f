"""Every name in docs/api.md has numpydoc: each parameter, what is returned, and an example."""

import dataclasses
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

import termwise
from termwise.docstrings import borrows_from
from termwise.state import FitsFromStatistics, Saveable, Versioned

PROTOCOLS = [FitsFromStatistics, Saveable, Versioned]
"""Their methods are described once, on the protocol. An implementation needs only a summary."""


def names_in_the_manual():
    """Yield what the tables' rows name. A row's later names are found beside its first one."""
    page = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")
    for names, job in re.findall(r"(?m)^\| (`termwise\..*?) \| (.*) \|$", page):
        first, *others = re.findall(r"`([\w.]+)", names)
        found = pkgutil.resolve_name(first)
        if inspect.ismodule(found):
            yield from (getattr(found, name) for name in re.findall(r"`(?!termwise)(\w+)`", job))
            yield from (getattr(found, name) for name in getattr(found, "__all__", ()))
        else:
            home = pkgutil.resolve_name(first.rpartition(".")[0])
            yield from (found, *(getattr(home, name) for name in others))
            types = re.findall(r"`([A-Z]\w+)`", job)
            yield from (getattr(home, name) for name in types if hasattr(home, name))


def own_methods(kind):
    for name, method in inspect.getmembers(kind, inspect.isroutine):
        if not name.startswith("_") and getattr(method, "__module__", "").startswith("termwise"):
            yield name, method


PUBLIC = [public for public in dict.fromkeys(names_in_the_manual()) if callable(public)]
METHODS = {
    f"{kind.__name__}.{name}": (kind, method)
    for kind in [*filter(inspect.isclass, PUBLIC), *PROTOCOLS]
    for name, method in own_methods(kind)
}


def faults(public):
    """List what the numpydoc of a class, a function or a method lacks."""
    text = inspect.getdoc(public) or ""
    doc = NumpyDocString(text)
    entries = doc["Parameters"] + doc["Other Parameters"]
    if dataclasses.is_dataclass(public) and not entries:
        entries = doc["Attributes"]
    described = {name.strip(" *"): entry for entry in entries for name in entry.name.split(",")}
    signature = inspect.signature(public)
    parameters = {name: own for name, own in signature.parameters.items() if name != "self"}

    found = [] if any(doc["Summary"]) else ["there is no summary"]
    found += [f"{name} is not filled in" for name in re.findall(r"(?m)^ *\{[\w, ]+\}$", text)]
    found += [f"{name} is no parameter" for name in described if name not in parameters]
    for name, parameter in parameters.items():
        entry = described.get(name)
        if entry is None or not entry.type or not any(entry.desc):
            found.append(f"{name} needs a type and a description")
        elif parameter.default is not parameter.empty and not states(entry.type, parameter.default):
            found.append(f"{name} needs default={parameter.default!r}")
    returns = not inspect.isclass(public) and signature.return_annotation not in (None, "None")
    if returns and not any(any(entry.desc) for entry in doc["Returns"] + doc["Yields"]):
        found.append("what is returned is not described")
    return found


def states(type_line, default):
    """Say whether a line gives a default: the very same one, if that is a plain value."""
    if default is None or isinstance(default, bool | int | float):
        return re.search(rf"default={re.escape(repr(default))}(?![\w.])", type_line) is not None
    if isinstance(default, str) and default.isprintable() and "\\" not in default:
        return any(f"default={quote}{default}{quote}" in type_line for quote in "\"'")
    return "default=" in type_line


@pytest.mark.parametrize("public", PUBLIC, ids=lambda own: f"{own.__module__}.{own.__name__}")
def test_classes_and_functions_are_described_with_an_example(public):
    assert faults(public) == []
    assert any(">>>" in line for line in NumpyDocString(public.__doc__)["Examples"])


@pytest.mark.parametrize("name", METHODS)
def test_methods_are_described(name):
    kind, method = METHODS[name]
    if kind not in PROTOCOLS and any(hasattr(own, method.__name__) for own in PROTOCOLS):
        assert inspect.getdoc(method)
    else:
        assert faults(method) == []


def test_the_manual_lists_every_top_level_name():
    exported = [getattr(termwise, name) for name in termwise.__all__]
    assert [own for own in exported if callable(own) and own not in PUBLIC] == []


def test_the_check_finds_each_kind_of_gap():
    def function(absent, untyped, wrong=1) -> int:
        """Do something.

        Parameters
        ----------
        untyped
            Text.
        wrong : int, default=10
            Text.
        gone : int
            Text.
        """

    assert faults(function) == [
        "gone is no parameter",
        "absent needs a type and a description",
        "untyped needs a type and a description",
        "wrong needs default=1",
        "what is returned is not described",
    ]


def test_entries_are_borrowed_whole_and_other_braces_stay():
    class Source:
        """Summary.

        Parameters
        ----------
        norm : {"l1", "l2"}
            First paragraph.

            Second paragraph.
        **options : dict
            More.

        Attributes
        ----------
        norm : str
            Not this one.
        """

    @borrows_from(Source)
    class Target:
        """Summary.

        {options, norm}
        {'a': 1}
        """

    assert inspect.getdoc(Target) == (
        "Summary.\n\n**options : dict\n    More.\n"
        'norm : {"l1", "l2"}\n    First paragraph.\n\n    Second paragraph.\n' + "{'a': 1}"
    )


def test_borrowing_works_when_python_strips_docstrings():
    program = (
        "from termwise.docstrings import borrows_from\n"
        "def source(): 'x : int'\n"
        "@borrows_from(source)\n"
        "def target(): '{x}'\n"
        "print(target.__doc__)"
    )
    printed = subprocess.check_output([sys.executable, "-OO", "-c", program], text=True)
    assert printed == "None\n"
