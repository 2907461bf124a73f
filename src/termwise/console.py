"""Writing to standard output."""

import errno
import sys

from termwise.errors import CONTROL


def escaped_json(text: str) -> str:
    """Escape what is legal inside a JSON string, but a terminal would obey or take for a line end."""
    return CONTROL.sub(lambda hit: hit[0] if hit[0] == "\n" else f"\\u{ord(hit[0]):04x}", text)


def write_to_console(text: str) -> None:
    """Write UTF-8 to standard output, whatever the locale says."""
    if not hasattr(sys.stdout, "buffer"):
        sys.stdout.write(text)
        return
    data = memoryview(text.encode())
    try:
        sys.stdout.flush()
        while data:
            # An unbuffered standard output may take only part of a write.
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        raise BrokenPipeError from error  # This is how Windows reports a closed pipe.
