"""Outputs that appear whole or not at all, and never in place of an input."""

import os
import secrets
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from termwise.errors import InputError
from termwise.tables.folder_walk import RESULTS, inputs_in
from termwise.tables.source import STANDARD_STREAM, Location, as_paths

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
        if any(_is_same_file(path, file) for file in _files(inputs)):
            raise InputError(f"{path} is an input, and would be overwritten: name another output.")
        _check_not_locked(path)
    folders = (Path(os.path.realpath(own)) for own in as_paths(inputs) if os.path.isdir(own))
    if any(folder in target.parent.parents for folder in folders):
        raise InputError(f"{path} would be read as a text of its folder's class: name another.")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"{path} cannot be written, as its folder is read-only: name another.")


def _files(inputs: Inputs) -> Iterator[Path | int]:
    """Yield each file that is read, and standard input as its descriptor."""
    for path in as_paths(inputs):
        if path == STANDARD_STREAM:
            with suppress(OSError, ValueError):
                yield sys.stdin.fileno()
            continue
        yield from inputs_in(Path(path), RESULTS) if os.path.isdir(path) else [Path(path)]


def _is_same_file(path: Location, other: Path | int) -> bool:
    """Compare inodes, which identify a file under any name, or paths where a drive has none."""
    try:
        ours, theirs = os.stat(path), os.stat(other)
    except OSError:
        return False
    if ours.st_ino or isinstance(other, int):
        return bool(ours.st_ino) and os.path.samestat(ours, theirs)
    return len({os.path.normcase(os.path.realpath(own)) for own in (path, other)}) == 1


def _check_not_locked(path: Location) -> None:
    """Windows neither opens for writing nor replaces a file that a program such as Excel has open."""
    if os.access(path, os.W_OK):
        try:
            os.close(os.open(path, os.O_WRONLY))
        except PermissionError:
            raise InputError(
                f"{path} is open in another program: close it, or name another output."
            ) from None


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
        _replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(temporary: Path, target: Path) -> None:
    """If the target was opened while the work went on, keep the result beside it."""
    try:
        os.replace(temporary, target)
    except PermissionError:
        stem, dot, suffixes = target.name.partition(".")
        beside = target.with_name(f"{stem}-{secrets.token_hex(3)}{dot}{suffixes}")
        temporary.rename(beside)
        raise InputError(
            f"{target} cannot be replaced, and may be open in another program. "
            f"The result is in {beside}."
        ) from None
