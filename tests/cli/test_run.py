"""`termwise run`."""

import logging
import subprocess
import sys

import pytest

from termwise import unpatch_sklearn
from termwise.cli.main import main

SCRIPT = """
import sys
import beside
from sklearn.feature_extraction.text import CountVectorizer

print(__name__, sys.argv[1:], CountVectorizer().fit(["some text"]).vocabulary_)
"""
PRINTED = "__main__ ['-m', '--help', '--', 'x'] {'some': 0, 'text': 1}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "job.py").write_text(SCRIPT)
    (tmp_path / "beside.py").touch()
    monkeypatch.setattr(sys, "argv", list(sys.argv))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    unpatch_sklearn()
    sys.modules.pop("beside", None)


def test_a_script_gets_its_arguments_and_its_folder(tmp_path, capsys, caplog):
    caplog.set_level(logging.INFO, "termwise.patching")
    assert main(["run", str(tmp_path / "job.py"), "-m", "--help", "--", "x"]) == 0
    assert capsys.readouterr().out == PRINTED
    assert caplog.messages == ["CountVectorizer.fit_transform ran on termwise."]


def test_a_module_is_found_in_the_current_folder(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["run", "-m", "job", "-m", "--help", "--", "x"]) == 0
    assert capsys.readouterr().out == PRINTED


def test_the_exit_status_is_the_programs(tmp_path):
    (tmp_path / "job.py").write_text("raise SystemExit(7)")
    with pytest.raises(SystemExit, match="7"):
        main(["run", str(tmp_path / "job.py")])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a script"),
        (["gone.py"], "no file 'gone.py'"),
        (["-m", "gone"], "no module 'gone'"),
    ],
)
def test_a_missing_program_is_one_line(words, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", *words])
    assert message in capsys.readouterr().err


def test_the_log_is_shown_and_an_error_keeps_its_traceback(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT + "1 / 0")
    command = [sys.executable, "-m", "termwise", "run", "--verbose", tmp_path / "job.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    lines = done.stderr.splitlines()
    assert done.returncode == 1
    assert lines[0] == "termwise: CountVectorizer.fit_transform ran on termwise."
    assert lines[-1] == "ZeroDivisionError: division by zero"
