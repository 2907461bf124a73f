"""The command when its terminal hangs up, and what it sends to a terminal."""

import json
import logging
import signal
import subprocess
import sys

import pytest

import termwise
from termwise.cli.excerpts import excerpt
from termwise.cli.main import main
from termwise.engine.jit import compiling
from tests.support import topics

needs_hang_up = pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs POSIX signals")
ROWS = b"text,label\n" + b"some text,food\nother words,sport\n" * 50_000
"""More than a pipe holds, so that writing it ends only once the command is reading."""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model"
    termwise.save(termwise.TextClassifier().fit(*topics(60)), path)
    return path


def hung_up(arguments, handler):
    with subprocess.Popen(
        [sys.executable, "-m", "termwise", *arguments, "--format", "csv"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, handler),
    ) as process:
        process.stdin.write(ROWS)
        process.send_signal(signal.SIGHUP)
    return process.returncode


@needs_hang_up
def test_a_hang_up_leaves_no_temporary_folder(tmp_path):
    assert hung_up(["train", "-", "--stream", "-o", tmp_path / "model"], signal.SIG_DFL) == 130
    assert not list(tmp_path.iterdir())


@needs_hang_up
def test_a_command_under_nohup_goes_on(model, tmp_path):
    assert hung_up(["predict", model, "-", "-o", tmp_path / "out.csv"], signal.SIG_IGN) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@needs_hang_up
def test_a_second_signal_does_not_cut_the_cleaning_short(monkeypatch):
    cleaned = []

    def command(options):
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            cleaned.append(True)

    monkeypatch.setattr("termwise.cli.commands.warmup.run", command)
    before = signal.getsignal(signal.SIGTERM)
    assert (main(["warmup"]), cleaned) == (130, [True])
    assert signal.getsignal(signal.SIGTERM) == before


def test_a_command_leaves_nothing_behind_that_would_print(model):
    handlers = list(logging.getLogger("termwise").handlers)
    assert main(["explain", str(model), "food1"]) == 0
    assert logging.getLogger("termwise").handlers == handlers and not compiling.announcers


def test_predicted_json_escapes_all_that_a_terminal_would_obey(model, tmp_path, capsys):
    controls = "\x1b\x7f\x85\x9b\x9d\u2028\u202e\u2066"
    row = {"text": f"food1 {controls} é", f"note{controls}": {controls: [controls]}}
    (tmp_path / "in.jsonl").write_text(json.dumps(row))
    assert main(["predict", str(model), str(tmp_path / "in.jsonl"), "--json"]) == 0
    printed = capsys.readouterr().out
    assert "é" in printed and not set(controls) & set(printed)
    assert row.items() <= json.loads(printed).items()


@pytest.mark.parametrize(("text", "kept"), [("a" * 500, 110), ("猫" * 500, 55)])
def test_an_excerpt_is_as_wide_in_any_script(text, kept):
    assert excerpt(text) == text[:kept] + "…"
