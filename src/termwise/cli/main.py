"""The entry point: run a command, and end every failure in one line."""

import logging
import os
import signal
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from termwise.cli.arguments import build_parser

_STOP_SIGNALS = [own for own in signal.Signals if own.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_TO_CLEAN_UP = 5


def _tell(message: object) -> None:
    from termwise.tables import visible

    print(f"termwise: {visible(' '.join(str(message).splitlines()))}", file=sys.stderr)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _tell(record.getMessage())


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


def _run(arguments: Sequence[str] | None) -> None:
    options = build_parser().parse_args(arguments)
    from termwise.cli import commands
    from termwise.engine.jit import decorators as jit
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
    try:
        with _unwinding_on_signals():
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
