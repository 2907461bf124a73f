"""Short ways to read a file in a test."""

import pytest

from termwise.tables import InputError, Source, open_writer, read_all, read_labelled, read_rows


def labelled(paths, **options):
    return read_all(read_labelled(Source(paths, **options)))


def unlabelled(paths, **options):
    return read_all(read_rows(Source(paths, **options)))


def pairs(paths, **options):
    rows = labelled(paths, **options)
    return list(zip(rows.texts[0].to_pylist(), rows.labels, strict=True))


def texts(paths, **options):
    return unlabelled(paths, **options).texts[0].to_pylist()


def refusal(paths, read=labelled, **options):
    with pytest.raises(InputError) as caught:
        read(paths, **options)
    assert str(caught.value).isprintable()
    return str(caught.value)


def write(path, *tables):
    with open_writer(path) as writer:
        for table in tables:
            writer.write(table)
    return path


def convert(paths, output, **options):
    return write(output, *(rows.table for rows in read_rows(Source(paths, **options))))
