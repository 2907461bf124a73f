"""`termwise warmup`."""

import os
from argparse import Namespace

from termwise.cli import arguments, printing

SUMMARY = "compile the kernels now, as when building a container image"
EXAMPLES = [""]


def add_arguments(command: arguments.Arguments) -> None:
    """It has none of its own."""


def run(options: Namespace) -> None:
    from termwise.warming import fill_disk_cache

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would spin in each worker.
    fill_disk_cache()
    printing.show(options, {"ready": True}, lambda: printing.line("The kernels are ready."))
