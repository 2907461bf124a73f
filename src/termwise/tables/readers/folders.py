"""A folder for each class, and a file for each text."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from termwise.errors import InputError
from termwise.tables.batches import FileBatch, batched
from termwise.tables.cells import strings
from termwise.tables.folder_walk import files_in, is_beside_classes
from termwise.tables.readers.streams import open_bytes, read_lines
from termwise.tables.source import EXTENSIONS, Source, extension


def read_folder(folder: str, source: Source) -> Iterator[FileBatch]:
    for numbers, rows, _ in batched(_texts(Path(folder), source)):
        files, labels, texts = map(list, zip(*rows, strict=True))
        columns = {"file": files, source.label: labels, source.text[0]: texts}
        table = pa.table({name: strings(values) for name, values in columns.items()})
        yield FileBatch(table, numbers, files=files)


def _texts(folder: Path, source: Source) -> Iterator[tuple[int, tuple[str, str | None, str], int]]:
    found = False
    for path in files_in(folder):
        parts = path.relative_to(folder).parts
        if is_beside_classes(path, folder):
            continue
        if extension(path) in EXTENSIONS:
            raise InputError(
                f"{path} is a table, but each file in a folder is read as one text. "
                f"Name the tables themselves, as in {path.parent / ('*' + path.suffix)}."
            )
        with open_bytes(str(path)) as stream:
            text = "".join(read_lines(stream, str(path), source))
        found = True
        yield 1, (str(path), parts[0] if len(parts) > 1 else None, text), len(text)
    if not found:
        raise InputError(f"{folder} holds no text files: give it a folder of texts for each class.")
