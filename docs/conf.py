"""Sphinx's settings. `make docs` builds the site into build/site.

The source folder is the repository's root, so that a relative link leads to the same page on the
site as in a clone.
"""

import importlib
import re
from pathlib import Path

import termwise

DOCS = Path(__file__).parent

project = "termwise"
author = "the termwise contributors"
copyright = author
release = termwise.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
root_doc = "docs/index"
include_patterns = ["*.md", "docs/**", "sample/README.md"]
exclude_patterns = [".*", "build", "docs/templates"]
templates_path = [str(DOCS / "templates")]

html_theme = "furo"
html_title = f"termwise {release}"
html_copy_source = False
smartquotes = False  # Quotes in docstrings are Python's.
myst_heading_anchors = 4
highlight_language = "pycon"
default_role = "literal"  # Docstrings put code in single backticks, as Markdown does.
autodoc_typehints = "none"  # The docstrings give the types in words.
numpydoc_show_class_members = False  # A class's page has each method in full.


def public_names():
    """Map each module that reference.rst lists to the classes and functions that it exports.

    An object with two names is listed once, under the first.
    """
    listed = re.findall(r"(?m)^ +(termwise[\w.]*)$", (DOCS / "reference.rst").read_text("utf-8"))
    names, seen = {}, []
    for module in map(importlib.import_module, listed):
        members = {name: getattr(module, name) for name in sorted(module.__all__)}
        names[module.__name__] = [
            name for name, member in members.items() if callable(member) and member not in seen
        ]
        seen += members.values()
    return names


autosummary_context = {"public_names": public_names()}


def skip_sklearn_methods(app, what, name, member, skip, options):
    """Leave out inherited methods, whose docstrings link to pages of scikit-learn's own site."""
    return skip or (getattr(member, "__module__", None) or "").startswith("sklearn.")


def setup(app):
    app.connect("autodoc-skip-member", skip_sklearn_methods)
