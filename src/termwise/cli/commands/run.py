"""`termwise run`."""

import argparse
import logging
import os
import runpy
import sys
from argparse import Namespace
from importlib.util import find_spec

from termwise.cli import arguments

SUMMARY = "run a Python program, with scikit-learn's feature extraction sped up"
EXAMPLES = ["train.py --epochs 3", "--verbose -m mypackage.train"]


def add_arguments(command: arguments.Arguments) -> None:
    command.flag("--verbose", "say of each call whether it ran on termwise, and if not, why")
    command.flag("-m", "SCRIPT is the name of a module, as in python -m")
    command.add(
        "program", "SCRIPT [ARGS]", "the program, and its arguments", nargs=argparse.REMAINDER
    )


def _show_log() -> None:
    logger, handler = logging.getLogger("termwise.patching"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("termwise: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False  # The program's own handlers would print each line again.


def run(options: Namespace) -> None:
    program = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not program:
        options.refuse("name a script, or a module after -m")
    name = program[0]
    sys.path.insert(0, os.getcwd() if options.m else os.path.dirname(os.path.realpath(name)))
    if options.m and not find_spec(name.partition(".")[0]):
        options.refuse(f"there is no module {name!r}")
    if not options.m and not os.path.exists(name):
        options.refuse(f"there is no file {name!r}")
    if options.verbose:
        _show_log()

    from termwise.patching.switch import patch_sklearn

    patch_sklearn()  # For good, since the program's threads and exit handlers may outlast it.
    sys.argv = program
    if options.m:
        runpy.run_module(name, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(name, run_name="__main__")
