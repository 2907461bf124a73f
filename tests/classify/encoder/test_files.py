"""A model file names its encoder, and loading finds exactly that one without downloading."""

import doctest
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import termwise
from termwise import TextClassifier
from termwise.classify.encoder.files import EncoderFiles
from termwise.errors import InputError
from termwise.persistence.container import read_model
from tests.support import prose

TEXTS = [f"{word} {other}" for word in ("goal", "bank", "soup") for other in prose(4, length=1)]
LABELS = np.repeat([0, 1, 2], 4)
UNSEEN = ["match too", "rates too", "bread too"]
COMMIT = "0123456789" * 4


def test_a_saved_or_pickled_model_predicts_the_same(make_encoder, tmp_path):
    folder, path = make_encoder(), tmp_path / "model"
    model = TextClassifier(encoder=folder).fit(TEXTS, LABELS)
    assert model.predict(UNSEEN).tolist() == [0, 1, 2]
    termwise.save(model, path)
    expected = model.predict_proba(UNSEEN)
    for copy in (
        termwise.load(path).model_,
        read_model(path),
        pickle.loads(pickle.dumps(model.model_)),
    ):
        np.testing.assert_array_equal(copy.probabilities(UNSEEN), expected)
    termwise.save(TextClassifier(encoder=str(folder)).fit(TEXTS, LABELS), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("load", [termwise.load, read_model])
def test_a_folder_that_changed_or_went_is_refused_at_loading(load, make_encoder, tmp_path):
    folder, path = make_encoder(), tmp_path / "model"
    termwise.save(TextClassifier(encoder=folder).fit(TEXTS, LABELS), path)
    make_encoder(quantised=True)
    with pytest.raises(InputError, match=r"^The model's encoder .* differs .*: copy the original"):
        load(path)
    shutil.rmtree(folder)
    with pytest.raises(InputError, match=r"^The model's encoder .* is missing"):
        load(path)


def test_a_relative_folder_is_found_from_elsewhere_and_after_a_move(
    make_encoder, tmp_path, monkeypatch
):
    make_encoder(folder=tmp_path / "old" / "encoder")
    monkeypatch.chdir(tmp_path / "old")
    termwise.save(TextClassifier(encoder="encoder").fit(TEXTS, LABELS), tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    assert termwise.load("model").predict(UNSEEN).tolist() == [0, 1, 2]
    monkeypatch.chdir((tmp_path / "old").rename(tmp_path / "new"))
    assert termwise.load("../model").predict(UNSEEN).tolist() == [0, 1, 2]


def test_loading_looks_in_the_hubs_cache_and_else_gives_the_command(
    make_encoder, tmp_path, monkeypatch
):
    snapshot = make_encoder(folder=tmp_path / "models--some--one" / "snapshots" / COMMIT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: str(snapshot))
    termwise.save(TextClassifier(encoder="some/one").fit(TEXTS, LABELS), tmp_path / "model")
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    monkeypatch.setattr("socket.socket", None)
    assert termwise.load(tmp_path / "model").predict(UNSEEN).tolist() == [0, 1, 2]
    command = f"run hf download some/one model.onnx tokenizer.json --revision {COMMIT}"
    (snapshot / "tokenizer.json").write_text("{}")
    with pytest.raises(InputError, match=f"differs .*{command} --force-download$"):
        termwise.load(tmp_path / "model")
    shutil.rmtree(snapshot)
    with pytest.raises(InputError, match=f"is missing: {command}$"):
        termwise.load(tmp_path / "model")


@pytest.mark.parametrize("given", ["", "minilm", "./gone", "/no/such", "a/b/c", Path("some/one")])
def test_what_is_neither_a_folder_nor_a_name_is_refused_without_the_hub(given, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="neither a folder nor a name"):
        EncoderFiles.fetched(given)


def test_a_folder_without_an_onnx_file_is_refused(tmp_path):
    (tmp_path / "tokenizer.json").touch()
    with pytest.raises(InputError, match="export it to ONNX"):
        EncoderFiles.fetched(tmp_path)


def test_each_kind_of_model_imports_only_what_it_needs(make_encoder, tmp_path):
    for name, encoder in (("terms", None), ("both", make_encoder())):
        termwise.save(TextClassifier(encoder=encoder).fit(TEXTS, LABELS), tmp_path / name)
    program = (
        "import sys; from termwise.persistence.container import read_model\n"
        "heavy = 'sklearn', 'huggingface_hub', 'onnxruntime', 'termwise.classify.encoder'\n"
        "for name in 'terms', 'both':\n"
        "    read_model(f'{sys.argv[1]}/{name}').probabilities(['goal'])\n"
        "    print([name for name in heavy if name in sys.modules])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert printed.splitlines() == ["[]", "['onnxruntime', 'termwise.classify.encoder']"]


def test_the_manuals_example_with_a_model_from_the_hub(request, tmp_path, monkeypatch):
    try:
        EncoderFiles.fetched("Xenova/all-MiniLM-L6-v2")
    except InputError as error:
        pytest.skip(str(error))
    monkeypatch.chdir(tmp_path)
    page = request.config.rootpath / "docs" / "encoder.md"
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_a_model_of_format_2_with_an_encoder_still_gives_its_output(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "models" / "formats")
    expected = json.loads(Path("2-encoder.json").read_text("utf-8"))
    model = termwise.load("2-encoder.termwise")
    np.testing.assert_allclose(
        model.predict_proba(expected["texts"]), expected["output"], atol=1e-5
    )
