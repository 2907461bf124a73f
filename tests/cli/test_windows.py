"""What Windows does differently at the command line, simulated."""

import errno
import io
import os
import sys
from types import SimpleNamespace

import pytest

from termwise import errors
from termwise.cli import printing
from termwise.cli.main import main


def test_a_closed_pipe_that_reports_an_invalid_argument_ends_quietly(monkeypatch, tmp_path, capsys):
    class ClosedPipe(io.FileIO):
        def write(self, data):
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))

    (tmp_path / "texts.txt").write_text("one text\n")
    with ClosedPipe(tmp_path / "pipe", "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(pipe))
        line = ["vectorize", str(tmp_path / "texts.txt"), "-o", str(tmp_path / "x.npz")]
        assert main(line) == 141
    assert not capsys.readouterr().err


def test_a_legacy_console_gets_no_escape_sequences(monkeypatch, capsys):
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    printing.table("Class|>Rows", [("billing", 3)])
    printed = capsys.readouterr().out
    assert "billing" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    ("system", "line"), [("nt", 'C:\\a.csv "my text" "|"'), ("posix", "'C:\\a.csv' 'my text' '|'")]
)
def test_a_suggestion_is_quoted_for_the_systems_shell(monkeypatch, system, line):
    monkeypatch.setattr(errors, "os", SimpleNamespace(name=system))
    assert errors.shell_line(["C:\\a.csv", "my text", "|"]) == line
