import os
import sys

import pytest

from termwise.tables import InputError
from termwise.tables.writers.atomic import atomic_output, check_output


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_nothing_else(file, tmp_path, failure):
    path = file("old")
    with pytest.raises(failure), atomic_output(path) as temporary:
        temporary.write_text("new")
        raise failure
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(tmp_path):
    path = tmp_path / "model"
    before = os.umask(0o027)
    try:
        with atomic_output(path) as temporary:
            temporary.chmod(0o600)
        assert path.stat().st_mode & 0o777 == 0o640
        path.chmod(0o600)
        with atomic_output(path):
            pass
        assert path.stat().st_mode & 0o777 == 0o600
    finally:
        os.umask(before)


def test_a_link_is_written_through(file, tmp_path):
    target, link = file("old"), tmp_path / "link"
    link.symlink_to(target)
    with atomic_output(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink() and target.read_text() == "new"


def test_an_input_is_refused_however_it_is_reached(file, tmp_path, monkeypatch):
    data = file("a", "corpus/pos/1.txt")
    soft, hard = tmp_path / "soft", tmp_path / "hard"
    soft.symlink_to(data)
    hard.hardlink_to(data)
    with data.open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        for output in (data, soft, hard):
            for source in (data, tmp_path / "corpus", "-"):
                with pytest.raises(InputError, match="is an input"):
                    check_output(output, [source])


def test_places_that_cannot_hold_a_file_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("", "is a folder"), ("gone/out", "does not exist"), ("pipe", "a pipe")]:
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name)
