import json
import re
import shlex
from collections import deque
from types import SimpleNamespace

import pytest

from termwise.cli.main import main
from termwise.engine.jit import compiling


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd):
    """Run a line in an empty folder. Return `out`, `err`, and the command that an error suggests."""
    monkeypatch.chdir(tmp_path)
    # Whether kernels must be compiled depends on the cache, so drop the message about it.
    monkeypatch.setattr(compiling, "announcers", deque(maxlen=0))

    def run(line, status=0):
        capfd.readouterr()
        # shlex would take the backslashes of a Windows path for escapes.
        line = re.sub(r"\b[A-Z]:\\\S*", lambda path: path[0].replace("\\", "/"), line)
        got = main(shlex.split(line))
        out, err = capfd.readouterr()
        assert got == status, err
        is_result = "--json" in line and not status and not line.startswith("predict")
        return SimpleNamespace(
            out=json.loads(out) if is_result else out,
            err=err,
            suggestion=err.partition("Try: termwise ")[2].strip(),
        )

    return run
