"""A folder for each class, and a file for each text."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from termwise.errors import InputError
from termwise.tables.batches import FileBatch, batched
from termwise.tables.cells import strings
from termwise.tables.folder_walk import RESULTS, has_subfolders, inputs_in
from termwise.tables.readers.streams import open_bytes, read_lines
from termwise.tables.source import EXTENSIONS, Source, as_paths, extension


def with_class_folders(source: Source) -> Source:
    """Add the folders' own names to a source's classes, if it has several and none has subfolders."""
    folders = [Path(path) for path in as_paths(source.paths) if os.path.isdir(path)]
    if len(folders) < 2 or any(map(has_subfolders, folders)):
        return source
    return replace(source, classes=[*source.classes, *map(_name_of, folders)])


def read_folder(folder: str, source: Source) -> Iterator[FileBatch]:
    for numbers, rows, _ in batched(_texts(Path(folder), source)):
        files, labels, texts = map(list, zip(*rows, strict=True))
        columns = {"file": files, source.single_label: labels, source.text[0]: texts}
        table = pa.table({name: strings(values) for name, values in columns.items()})
        yield FileBatch(table, numbers, files=files)


def _name_of(folder: Path) -> str:
    return os.path.basename(os.path.abspath(folder))


def _texts(folder: Path, source: Source) -> Iterator[tuple[int, tuple[str, str | None, str], int]]:
    is_class = _name_of(folder) in source.classes and not has_subfolders(folder)
    found, own_label = False, _name_of(folder) if is_class else None
    for path in inputs_in(folder, {*EXTENSIONS, *RESULTS}):
        parts = path.relative_to(folder).parts
        if extension(path) in EXTENSIONS:
            raise InputError(
                f"{path} is a table, but each file in a folder is read as one text. "
                f"Name the tables themselves, as in {path.parent / ('*' + path.suffix)}."
            )
        with open_bytes(str(path)) as stream:
            text = "".join(read_lines(stream, str(path), source))
        found = True
        yield 1, (str(path), parts[0] if len(parts) > 1 else own_label, text), len(text)
    if not found:
        raise InputError(f"{folder} holds no text files: give it a folder of texts for each class.")
