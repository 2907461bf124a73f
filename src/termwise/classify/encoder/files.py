"""An encoder's files, on the Hugging Face Hub or in a folder. Only `EncoderFiles.fetched` downloads."""

import hashlib
import os
import re
import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from termwise.classify.encoder.extra import library
from termwise.classify.encoder.settings import SETTINGS_FILES
from termwise.errors import InputError
from termwise.state import State, require

TOKENIZER = "tokenizer.json"
GRAPHS = ("onnx/model.onnx", "model.onnx")
"""Where the ONNX file may be. Weights that it keeps apart have its name, and then `_data`."""
_FILES = (*GRAPHS, *(f"{graph}_data" for graph in GRAPHS), TOKENIZER, *SETTINGS_FILES)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_EXAMPLE = "Xenova/all-MiniLM-L6-v2"


def _present(folder: Path) -> tuple[str, ...]:
    return tuple(name for name in _FILES if (folder / name).is_file())


def _checksum(folder: Path, names: tuple[str, ...]) -> str:
    """Return the SHA-256 of what `sha256sum` prints for these files."""
    lines = []
    for name in names:
        with (folder / name).open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {name}\n")
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _download(name: str) -> Path:
    hub, utils = library("huggingface_hub"), library("huggingface_hub.utils")
    try:
        with nullcontext() if sys.stderr.isatty() else utils.disable_progress_bars():
            return Path(hub.snapshot_download(name, allow_patterns=list(_FILES)))
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {name} is not a folder, and the Hugging Face Hub did not give it "
            f"({type(error).__name__}): check the name and the connection."
        ) from error


class EncoderFiles(NamedTuple):
    """What identifies an encoder, and finds it again."""

    name: str
    """As it was given: a name on the hub, or a folder."""
    revision: str | None
    """The commit on the hub."""
    folder: str | None
    """A folder's absolute path."""
    files: tuple[str, ...]
    checksum: str

    @classmethod
    def fetched(cls, given: str | os.PathLike[str]) -> "EncoderFiles":
        """Take a folder as it is, or else download the latest revision to the hub's cache."""
        name = os.fspath(given)
        folder = Path(os.path.expanduser(name)).absolute()
        is_folder = bool(name) and folder.is_dir()
        if not is_folder:
            if not (isinstance(given, str) and _HUB_NAME.fullmatch(name)):
                raise InputError(
                    f'The encoder "{name}" is neither a folder nor a name such as {_EXAMPLE}.'
                )
            folder = _download(name)
        files = _present(folder)
        if TOKENIZER not in files or not set(GRAPHS) & set(files):
            raise InputError(
                f"The encoder {name} needs {TOKENIZER}, and {' or '.join(GRAPHS)}: export it to "
                f"ONNX, or choose one that has them, such as {_EXAMPLE}."
            )
        revision, path = (None, str(folder)) if is_folder else (folder.name, None)
        return cls(name, revision, path, files, _checksum(folder, files))

    def located(self) -> Path:
        """Return the folder on this machine that holds exactly these files."""
        folders = [folder for folder in self._places() if set(self.files) <= set(_present(folder))]
        for folder in folders:
            if _checksum(folder, self.files) == self.checksum:
                return folder
        problem = "differs from the one it was trained with" if folders else "is missing"
        remedy = f"copy the original folder to {self.folder}, or train the model again."
        if self.revision is not None:
            command = ["hf", "download", self.name, *self.files, "--revision", self.revision]
            remedy = "run " + shlex.join([*command, "--force-download"] if folders else command)
        raise InputError(f"The model's encoder {self.name} {problem}: {remedy}")

    def _places(self) -> list[Path]:
        """A relative path may also hold from the working directory, as when a project has moved."""
        if self.folder is not None:
            return [Path(self.folder), Path(os.path.expanduser(self.name))]
        cached = library("huggingface_hub").try_to_load_from_cache
        found = cached(self.name, TOKENIZER, revision=self.revision)
        return [Path(found).parent] if isinstance(found, str) else []

    def saved(self) -> State:
        return {
            "name": self.name,
            "revision": self.revision,
            "folder": self.folder,
            "files": self.files,
            "checksum": self.checksum,
        }

    @classmethod
    def restored(cls, state: State) -> "EncoderFiles":
        name, revision, files = str(state["name"]), state["revision"], tuple(state["files"])
        require({TOKENIZER} < set(files) <= set(_FILES), "the encoder's files")
        if revision is None:
            return cls(name, None, str(state["folder"]), files, str(state["checksum"]))
        require(_HUB_NAME.fullmatch(name) and _COMMIT.fullmatch(revision), "the encoder's name")
        return cls(name, revision, None, files, str(state["checksum"]))
