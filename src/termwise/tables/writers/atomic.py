"""Outputs that appear whole or not at all, and never in place of an input."""

import os
import secrets
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from termwise.errors import InputError
from termwise.tables.folder_walk import RESULTS, files_in, is_beside_classes
from termwise.tables.source import STANDARD_STREAM, Location, as_paths, extension

Inputs = Sequence[Location] | Location


def check_output(path: Location, inputs: Inputs = ()) -> None:
    """Refuse a path that cannot be written, or that would overwrite one of the inputs."""
    target = Path(os.path.realpath(path))
    if os.fspath(path) == STANDARD_STREAM:
        raise InputError("This cannot go to standard output: name a file to write.")
    if os.path.isdir(target) or os.fspath(path).endswith(os.sep):
        raise InputError(f"{path} is a folder: name a file to write.")
    if not os.path.isdir(target.parent):
        raise InputError(f"{path} cannot be written, as its folder does not exist: create it.")
    if os.path.exists(path):
        if not os.path.isfile(path):
            raise InputError(f"{path} is a device or a pipe: name a file to write.")
        existing = os.stat(path)
        if any(os.path.samestat(existing, status) for status in _statuses(inputs)):
            raise InputError(f"{path} is an input, and would be overwritten: name another output.")
    folders = (Path(os.path.realpath(own)) for own in as_paths(inputs) if os.path.isdir(own))
    if any(folder in target.parent.parents for folder in folders):
        raise InputError(f"{path} would be read as a text of its folder's class: name another.")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"{path} cannot be written, as its folder is read-only: name another.")


def _statuses(inputs: Inputs) -> Iterator[os.stat_result]:
    """Yield the status of each file that is read, which identifies it under any name."""
    for path in as_paths(inputs):
        if path == STANDARD_STREAM:
            with suppress(OSError, ValueError):
                yield os.fstat(sys.stdin.fileno())
            continue
        for file in files_in(Path(path)) if os.path.isdir(path) else [Path(path)]:
            with suppress(OSError):
                if not (extension(file) in RESULTS and is_beside_classes(file, Path(path))):
                    yield file.stat()


@contextmanager
def atomic_output(path: Location, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` if the block succeeds, and vanishes if not.

    A new file's permissions follow the umask, and a replaced file keeps its own.
    """
    check_output(path, inputs)
    target = Path(os.path.realpath(path))
    # Some libraries add an extension to a name that lacks theirs.
    temporary = target.with_name(f".termwise-{secrets.token_hex(8)}{Path(path).suffix[:16]}")
    try:
        try:
            temporary.touch(exist_ok=False)
            mode = stat.S_IMODE((target if target.exists() else temporary).stat().st_mode)
            temporary.chmod(mode | stat.S_IRUSR | stat.S_IWUSR)
        except OSError as error:
            raise InputError(
                f"{path} cannot be written ({error.strerror}): name another output."
            ) from None
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        # A library may have put its own file, with its own permissions, at the temporary path.
        temporary.chmod(mode)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
