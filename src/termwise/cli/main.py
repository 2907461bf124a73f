"""The entry point: run a command, and end every failure in one line."""

import logging
import os
import signal
import sys
import time
import traceback
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from termwise.cli.parser import build_parser
from termwise.console import write_to_console
from termwise.errors import InputError, OptionsNeeded, escape_controls, shell_line

_STOP_SIGNALS = [own for own in signal.Signals if own.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_TO_CLEAN_UP = 5
_COMPILING = "Compiling kernels. This happens only the first time."
_BAD_INPUT, _BUG, _INTERRUPTED, _CLOSED_PIPE = 1, 70, 130, 141


def _print_message(message: object) -> None:
    """Print one line on standard error."""
    print(f"termwise: {escape_controls(' '.join(str(message).splitlines()))}", file=sys.stderr)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _print_message(record.getMessage())


@contextmanager
def _printing_notices() -> Iterator[None]:
    """Print what is logged or warned of in this block, a line each, and say if kernels are compiled."""
    from termwise.engine.jit.compiling import announcers

    logger, handler = logging.getLogger("termwise"), _StderrHandler()
    logger.addHandler(handler)
    announcers.append(lambda: _print_message(_COMPILING))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _print_message(message)
            yield
    finally:
        logger.removeHandler(handler)
        announcers.clear()


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Treat a kill and a hang-up as Ctrl-C, so that no temporary file stays.

    A hang-up often comes twice, from the terminal and from the shell, so signals that closely follow
    the first are dropped. One that is ignored, as under nohup, stays ignored.
    """
    quiet_until = time.monotonic()

    def stop(*_: object) -> None:
        nonlocal quiet_until
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + _SECONDS_TO_CLEAN_UP
            raise KeyboardInterrupt

    with ExitStack() as handlers:
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                with suppress(ValueError):  # Only the main thread may set handlers.
                    handlers.callback(signal.signal, number, signal.signal(number, stop))
        yield


def _run(options: Namespace) -> None:
    from termwise.progress import showing_progress

    prints_rows = options.prints_rows and not options.output and sys.stdout.isatty()
    with _printing_notices(), showing_progress(sys.stderr.isatty() and not prints_rows):
        options.run(options)
        write_to_console("")  # A closed pipe must show now, not at exit.


def _corrected(arguments: Sequence[str], options: Sequence[str]) -> list[str]:
    """Return the command with these options in place of its own of the same names."""
    names = {word for word in options if word.startswith("--")}
    kept: list[str] = []
    words = iter(arguments)
    for word in words:
        name, has_value, _ = word.partition("=")
        if word == "--":
            return ["termwise", *kept, *options, word, *words]
        if name not in names:
            kept.append(word)
        elif not has_value and name != "--no-header":
            next(words, None)
    return ["termwise", *kept, *options]


def _describe(error: Exception, arguments: Sequence[str]) -> tuple[object, int]:
    """Return the line to print for a failure, and the exit status."""
    from sklearn.utils._param_validation import InvalidParameterError

    match error:
        case OptionsNeeded() if error.options:
            command = shell_line(_corrected(arguments, error.options))
            return f"{error.cause} Try: {command}", _BAD_INPUT
        case InputError() | InvalidParameterError() | ModuleNotFoundError():
            return error, _BAD_INPUT
        case OSError() if error.filename:
            return f"{error.filename}: {error.strerror}.", _BAD_INPUT
        case OSError():
            return error.strerror or error, _BAD_INPUT
        case MemoryError():
            return "Out of memory. Try train --stream, or --min-df 2.", _BAD_INPUT
    cause = f"{type(error).__name__}: {error}"
    return f"This is a bug in termwise ({cause}). Add --traceback to see where it arose.", _BUG


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    options = build_parser().parse_args(arguments)
    if options.command == "run":
        # The user's program keeps Python's signals, warnings and tracebacks.
        options.run(options)
        return 0
    try:
        with _unwinding_on_signals():
            _run(options)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit.
        return _CLOSED_PIPE
    except Exception as error:
        if options.traceback:
            sys.stderr.write(escape_controls(traceback.format_exc(), keep="\n"))
        message, status = _describe(error, arguments)
        _print_message(message)
        return status
    return 0
