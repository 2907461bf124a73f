import pytest

from termwise.classify.encoder.files import EncoderFiles
from termwise.cli.main import main
from termwise.errors import InputError

NAME = "Xenova/all-MiniLM-L6-v2"


def test_a_model_trained_with_an_encoder_explains_its_part(tmp_path, capsys):
    try:
        EncoderFiles.fetched(NAME)
    except InputError as error:
        pytest.skip(str(error))
    data, model = tmp_path / "few.csv", str(tmp_path / "few.termwise")
    data.write_text("text,label\nmy parcel is late,delivery\nI was charged twice,billing\n")
    assert main(["train", str(data), "--encoder", NAME, "-o", model]) == 0
    assert main(["explain", model, "courier never came"]) == 0
    printed = capsys.readouterr().out
    assert "The encoder has 50% of the score." in printed
    assert "delivery rather than billing" in printed and "(encoder)" in printed


def test_a_stream_refuses_an_encoder_before_reading(sample, tmp_path, capsys):
    arguments = ["train", str(sample / "train.csv"), "--stream", "--encoder", NAME]
    assert main([*arguments, "-o", str(tmp_path / "model")]) == 1
    assert "--encoder goes with neither --stream" in capsys.readouterr().err
