"""The list of commands, and the parser that is built from it."""

import argparse
from collections.abc import Iterable
from types import ModuleType
from typing import NoReturn

import termwise
from termwise.cli.arguments import Arguments
from termwise.cli.commands import (
    audit,
    compare,
    dedupe,
    evaluate,
    explain,
    keywords,
    match,
    predict,
    run,
    search,
    terms,
    train,
    vectorize,
    warmup,
)

COMMANDS = (
    train,
    predict,
    evaluate,
    compare,
    audit,
    terms,
    explain,
    search,
    match,
    dedupe,
    keywords,
    vectorize,
    run,
    warmup,
)
"""In the order of the help. A command is named as its module is."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def _name(module: ModuleType) -> str:
    return module.__name__.rpartition(".")[2]


def _examples(pairs: Iterable[tuple[ModuleType, str]]) -> str:
    lines = [f"  termwise {_name(module)} {example}".rstrip() for module, example in pairs]
    return "\n".join(["examples:", *lines])


def build_parser() -> argparse.ArgumentParser:
    """Return the parser. It stores the command's function as `run`."""
    top = _Parser(
        prog="termwise",
        description="Turn text into features and classify it.",
        epilog=_examples((module, module.EXAMPLES[0]) for module in (train, evaluate, predict)),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"termwise {termwise.__version__}")
    parsers = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for module in COMMANDS:
        parser = parsers.add_parser(
            _name(module),
            help=module.SUMMARY,
            description=module.SUMMARY,
            epilog=_examples((module, example) for example in module.EXAMPLES),
            formatter_class=top.formatter_class,
        )
        parser.set_defaults(run=module.run, prints_rows=False)
        command = Arguments(parser)
        if module is run:
            parser.set_defaults(refuse=parser.error)
        else:
            command.flag("--json", "print the result as JSON")
            command.flag("--traceback", "show where an error arose")
        module.add_arguments(command)
    return top
