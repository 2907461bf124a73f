"""The entry point: run a command, and end every failure in one line."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from termwise.cli.arguments import build_parser


def _tell(message: object) -> None:
    from termwise.tables import visible

    print(f"termwise: {visible(' '.join(str(message).splitlines()))}", file=sys.stderr)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _tell(record.getMessage())


def _run(arguments: Sequence[str] | None) -> None:
    options = build_parser().parse_args(arguments)
    from termwise.cli import commands
    from termwise.engine import jit
    from termwise.progress import showing_progress

    logging.getLogger("termwise").handlers = [_Teller()]
    prints_rows = options.command == "predict" and not options.output and sys.stdout.isatty()
    jit.on_compile(lambda: _tell("Compiling kernels. This happens only the first time."))
    with warnings.catch_warnings(), showing_progress(sys.stderr.isatty() and not prints_rows):
        warnings.showwarning = lambda message, *_, **__: _tell(message)
        getattr(commands, options.command)(options)
        sys.stdout.flush()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line; return its exit status."""
    with suppress(ValueError):  # Unwind on a kill as on Ctrl-C, so that no temporary file stays.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit.
        return 141
    except OSError as error:
        _tell(f"{error.filename}: {error.strerror}." if error.filename else error.strerror or error)
    except MemoryError:
        _tell("Out of memory. Try train --stream, or --min-df 2.")
    except (ValueError, ImportError) as error:
        _tell(error)
    else:
        return 0
    return 1
