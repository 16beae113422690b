"""A user's model gives its own answers, or is refused in one line."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import sentencepiece
import torch
import transformers
from tiny import CLASSES, make_rows, make_tokenizer, save_classifier

from residue.core.errors import ResidueError
from residue.core.hub import download_model
from residue.victims.loading.pretrained import load_tokenizer
from residue.victims.own.model import OwnModel, locate_model
from residue.victims.text.precision import quickest
from residue.victims.text.victim import TextVictim
from residue.victims.training.settings import TrainingSettings
from residue.victims.training.text import fine_tune

TEXTS = make_rows(8).text.tolist()
QUERY = "bert.encoder.layer.1.attention.self.query.weight"


@pytest.fixture
def folder(classifier_folder, tmp_path):
    return shutil.copytree(classifier_folder, tmp_path / "model")


def change_json(file, **values):
    file.write_text(json.dumps(json.loads(file.read_text()) | values))


def change_weights(folder, changes):
    """None takes a weight out."""
    weights = safetensors.torch.load_file(folder / "model.safetensors") | changes
    kept = {name: weight.clone() for name, weight in weights.items() if weight is not None}
    (folder / "model.safetensors").unlink()
    safetensors.torch.save_file(kept, folder / "model.safetensors")


@pytest.mark.parametrize("load", [locate_model, TextVictim.load])
@pytest.mark.parametrize("beside_its_base", [True, False])
def test_an_adapter_is_never_taken_for_its_base_model(folder, load, beside_its_base):
    (folder / "adapter_config.json").write_text("{}")
    if not beside_its_base:
        (folder / "config.json").unlink()
    with pytest.raises(ResidueError, match=r"PEFT adapter: merge it .* merge_and_unload"):
        load(str(folder))


def test_nor_is_an_adapter_on_the_hub(hub, tmp_path):
    names = ("config.json", "model.safetensors", "adapter_config.json")
    hub.files = dict.fromkeys(names, b"{}")
    with pytest.raises(ResidueError, match="someone/model holds a PEFT adapter"):
        locate_model("someone/model")
    with pytest.raises(ResidueError, match="someone/model holds a PEFT adapter"):
        download_model("someone/model", "main", tmp_path / "model")


@pytest.mark.parametrize(
    ("weights", "config", "message"),
    [
        ({"classifier.weight": None}, {}, "lacks classifier.weight"),
        ({QUERY: None}, {}, f"lacks {QUERY}"),
        ({"classifier.bias": torch.zeros(5)}, {}, "lacks classifier.bias in the shape"),
        ({}, {"num_hidden_layers": 1}, "holds bert.encoder.layer.1"),
        ({"pre_classifier.weight": torch.ones(2, 2)}, {}, "holds pre_classifier.weight"),
        ({"classifier.bias": torch.full([3], torch.nan)}, {}, "not finite for 8 of 8 texts"),
    ],
)
def test_weights_that_are_not_the_models_are_refused(folder, weights, config, message):
    change_weights(folder, weights)
    change_json(folder / "config.json", **config)
    with pytest.raises(ResidueError, match=message):
        TextVictim.load(folder, "cpu").outputs(TEXTS)


def test_what_does_not_change_the_answers_is_taken(folder, victim):
    change_weights(folder, {"cls.predictions.transform.dense.weight": torch.ones(2, 2)})
    change_json(folder / "config.json", return_dict=False)
    change_json(folder / "tokenizer_config.json", model_input_names=["input_ids"])
    found = TextVictim.load(folder, "cpu").outputs(TEXTS).logits
    np.testing.assert_allclose(found, victim.outputs(TEXTS).logits, atol=1e-5)


def test_a_class_of_the_owners_is_not_taken_for_the_standard_one(folder):
    change_json(folder / "config.json", architectures=["MeanPoolingBert"])
    with pytest.raises(ResidueError, match="predicts just as BertForSequenceClassification does"):
        OwnModel.find(folder)
    change_json(folder / "config.json", architectures=["TFBertForSequenceClassification"])
    assert OwnModel.find(folder).answers.names == CLASSES


@pytest.mark.parametrize("weight", [None, torch.zeros(2, 2)])
def test_fine_tuning_refuses_an_encoder_that_did_not_load(folder, weight, tmp_path):
    change_weights(folder, {QUERY: weight})
    usual = {"classes": CLASSES, "max_tokens": 32, "settings": TrainingSettings(), "seed": 0}
    with pytest.raises(ResidueError, match=f"lacks {QUERY} .* would start at random"):
        fine_tune(folder, TEXTS, [0] * 8, **usual, device=torch.device("cpu"), out=tmp_path / "out")


def test_a_token_with_no_embedding_is_named(victim):
    tokenizer = make_tokenizer()
    tokenizer.add_tokens(["moreish"])
    with pytest.raises(ResidueError, match="the token 'moreish', for which the model has no"):
        TextVictim(victim.model, tokenizer, "cpu")


def test_a_tokenizer_without_offsets_is_refused_with_advice(tmp_path):
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(ResidueError, match=r"a ByT5Tokenizer, .* save a PreTrainedTokenizerFast"):
        load_tokenizer(tmp_path)


def test_a_tokenizer_that_is_only_a_sentencepiece_file_gives_its_pieces(tmp_path):
    with (tmp_path / "sentencepiece.bpe.model").open("wb") as file:
        sentences = iter(make_rows(100).text)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=sentences, model_writer=file, vocab_size=60, minloglevel=2
        )
    transformers.XLMRobertaConfig().save_pretrained(tmp_path)
    own = sentencepiece.SentencePieceProcessor(file.name)
    assert load_tokenizer(tmp_path).tokenize(TEXTS[0]) == own.encode(TEXTS[0], out_type=str)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_the_layout_of_weights_in_memory_changes_nothing(classifier_folder, precision):
    if precision == "int8" and not torch.cpu.get_capabilities().get("avx2"):
        pytest.skip("int8 needs AVX2")
    plain, transposed = (TextVictim.load(classifier_folder, "cpu", precision) for _ in "ab")
    for weight in transposed.model.parameters():
        weight.data = weight.data.t().contiguous().t()
    np.testing.assert_allclose(
        transposed.search(TEXTS).logits, plain.search(TEXTS).logits, atol=1e-4
    )


def test_an_encoder_decoder_is_attacked_whatever_end_tokens_a_text_holds():
    sides, sizes = ("encoder", "decoder"), ("layers", "attention_heads", "ffn_dim")
    config = transformers.BartConfig(
        **{f"{side}_{size}": 2 for side in sides for size in sizes},
        **{"vocab_size": 200, "d_model": 8, "pad_token_id": 0, "eos_token_id": 3, "init_std": 0.5},
        num_labels=2,
    )
    torch.manual_seed(0)
    model, tokenizer = transformers.BartForSequenceClassification(config), make_tokenizer()
    victim = TextVictim(model, tokenizer, "cpu", "float32")
    texts = ["sad old film", "sad [SEP] film", "big old car"]
    found = zip(texts, victim.search(texts).logits, victim.gradients(texts, [0] * 3), strict=True)
    for text, logits, gradients in found:
        ids, embedded = tokenizer(text, return_tensors="pt").input_ids, []
        with model.model.encoder.embed_tokens.register_forward_hook(
            lambda _, __, out, embedded=embedded: embedded.append(out.requires_grad_())
        ):
            [own] = model(input_ids=ids).logits
        [gradient] = torch.autograd.grad(own[1] - own[0], embedded[0])
        np.testing.assert_allclose(logits, own.detach(), atol=1e-4)
        np.testing.assert_allclose(gradients.norms, gradient[0].norm(dim=1), rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda victim: victim.outputs(TEXTS),
        lambda victim: victim.gradients(TEXTS, [0] * 8),
        lambda victim: victim.map_tokens(TEXTS, print),
    ],
)
def test_a_failure_inside_a_model_is_one_line(call, tmp_path):
    victim = TextVictim.load(save_classifier(tmp_path, "gpt2"), "cpu", "float32")
    victim.model.score = torch.nn.Linear(5, 3)
    with pytest.raises(ResidueError, match=r"^this gpt2 model fails .*shapes.*: check that.*$"):
        call(victim)


def test_a_family_that_cannot_run_in_bfloat16_is_searched_in_float32():
    config = transformers.FNetConfig(
        vocab_size=200, hidden_size=8, num_hidden_layers=1, intermediate_size=8
    )
    tokenizer = make_tokenizer()
    tokenizer.model_input_names = ["input_ids"]
    model = transformers.FNetForSequenceClassification(config)
    victim = quickest(TextVictim(model, tokenizer, "cpu", "bfloat16"), TEXTS)
    assert victim.search_precision == "float32"
