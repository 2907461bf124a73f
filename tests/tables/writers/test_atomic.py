import errno
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from termwise.tables import InputError
from termwise.tables.writers.atomic import atomic_output, check_output
from tests.support import needs_posix
from tests.tables.reading import write


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_nothing_else(file, tmp_path, failure):
    path = file("old")
    with pytest.raises(failure), atomic_output(path) as temporary:
        temporary.write_text("new")
        raise failure
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@needs_posix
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


@needs_posix
def test_a_link_is_written_through(file, tmp_path):
    target, link = file("old"), tmp_path / "link"
    link.symlink_to(target)
    with atomic_output(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink() and target.read_text() == "new"


@needs_posix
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


@needs_posix
def test_places_that_cannot_hold_a_file_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("", "is a folder"), ("gone/out", "does not exist"), ("pipe", "a pipe")]:
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name)


def refuse(*_):
    raise PermissionError(errno.EACCES, "The file is being used by another process")


def test_an_output_that_excel_has_open_is_refused_before_the_work(file, monkeypatch):
    path = file("old")
    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(InputError, match="open in another program"):
        check_output(path)


def test_the_result_is_kept_if_the_output_is_opened_meanwhile(file, tmp_path, monkeypatch):
    path = file("old")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(InputError) as caught, atomic_output(path) as temporary:
        temporary.write_text("new")
    (kept,) = set(tmp_path.iterdir()) - {path}
    assert (path.read_text(), kept.read_text(), kept.suffix) == ("old", "new", ".csv")
    assert kept.name in str(caught.value)


def test_a_drive_without_inodes_tells_files_apart_by_their_paths(file, monkeypatch):
    data, output, real = file("a"), file("old", "out.csv"), os.stat

    def without_inode(*arguments, **keywords):
        mode, _, *rest = real(*arguments, **keywords)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(os, "stat", without_inode)
    check_output(output, [data])
    with pytest.raises(InputError, match="is an input"):
        check_output(data, [data])


@pytest.mark.parametrize("values", [[1], [1, "a"]])
def test_a_parquet_file_is_not_made_in_a_private_folder(tmp_path, monkeypatch, values):
    """On Windows it would keep that folder's permissions."""
    made_in, real = {}, pq.ParquetWriter

    def noting(path, schema):
        writer = real(path, schema)
        made_in[os.stat(path).st_ino] = path.parent
        return writer

    monkeypatch.setattr(pq, "ParquetWriter", noting)
    path = write(tmp_path / "out.parquet", *(pa.table({"a": [value]}) for value in values))
    assert made_in[path.stat().st_ino] == tmp_path and pq.read_table(path).num_rows == len(values)
