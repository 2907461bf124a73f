import json

import numpy as np
import pytest

VOCABULARY = "[UNK] [CLS] [SEP] sport money food goal match bank rates soup bread say"
WORDS = VOCABULARY.split()


@pytest.fixture
def token_vectors():
    """The vector of each word in `make_encoder`'s model. Words of one topic lie close together."""
    rng = np.random.default_rng(0)
    topics = [0, 1, 2, 3, 4, 5, 3, 3, 4, 4, 5, 5, 6]
    table = rng.normal(size=(7, 8))[topics] + 0.1 * rng.normal(size=(len(WORDS), 8))
    return dict(zip(WORDS, table.astype(np.float32), strict=True))


@pytest.fixture
def make_encoder(tmp_path, token_vectors):
    """A function that writes a folder with a model that only looks up each token's vector."""
    from onnx import TensorProto, helper, numpy_helper, save

    def make(settings=(), quantised=False, output="last_hidden_state", folder=tmp_path / "encoder"):
        (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
        nodes = [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])]
        if quantised:
            nodes.append(helper.make_node("DynamicQuantizeLinear", ["tokens"], ["q", "s", "z"]))
            nodes.append(helper.make_node("DequantizeLinear", ["q", "s", "z"], [output]))
        elif output == "sentence_embedding":
            nodes.append(helper.make_node("ReduceMin", ["tokens"], [output], axes=[1], keepdims=0))
        else:
            nodes.append(helper.make_node("Identity", ["tokens"], [output]))
        graph = helper.make_graph(
            nodes,
            "encoder",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            [numpy_helper.from_array(np.array(list(token_vectors.values())), "table")],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        save(model, folder / "model.onnx")
        write_tokenizer(folder)
        for name, content in dict(settings).items():
            (folder / name).write_text(json.dumps(content))
        return folder

    return make


def write_tokenizer(folder):
    from tokenizers import Padding, Tokenizer, models, pre_tokenizers, processors

    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        [{"ids": [1]}, {"seq": "A"}, {"ids": [2]}]
    )
    tokenizer.add_special_tokens(WORDS[:3])
    tokenizer.padding = Padding(length=16)
    tokenizer.save(str(folder / "tokenizer.json"))
