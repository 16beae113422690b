"""At a rank that loses nothing, a cut victim of any family is the fine-tuned one."""

import pytest
import torch
from tiny import save_classifier

from residue.victims.loading.pretrained import load_pretrained, load_tokenizer, load_trained
from residue.victims.training.low_rank import cut, restore


@pytest.mark.parametrize("family", ["bert", "distilbert", "electra", "roberta"])
def test_every_weight_comes_back_with_a_head_that_the_pretrained_model_lacks(tmp_path, family):
    pretrained = save_classifier(tmp_path / "pretrained", family)
    tokenizer, names = load_tokenizer(pretrained), dict(enumerate("abcde"))
    load_trained(pretrained).base_model.save_pretrained(pretrained)
    model = load_pretrained(pretrained, id2label=names)
    torch.manual_seed(0)
    for weight in model.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "uncut")

    cut(tmp_path / "uncut", pretrained, "name", model.config.hidden_size, tmp_path / "cut")
    restore(tmp_path / "cut/adapter", pretrained, tokenizer.model_max_length, tmp_path / "again")
    found, again = (load_trained(tmp_path / name) for name in ("cut", "again"))
    assert again.config.id2label == names
    for name, weight in model.state_dict().items():
        assert torch.equal(found.state_dict()[name], again.state_dict()[name]), name
        assert torch.allclose(found.state_dict()[name], weight, atol=3e-3), name
