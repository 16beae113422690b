"""One timed run of TextAttack's PWWS, in its environment: `peer.py ASKED.json ANSWERED.json`."""

import json
import sys
import time
from pathlib import Path
from unittest.mock import patch

import nltk
import torch
import transformers
from textattack.attack_recipes import PWWSRen2019
from textattack.models.wrappers import HuggingFaceModelWrapper

from residue.attacks.textattack.wrapper import load_saved_tokenizer
from residue.core.devices import choose_device, has_bfloat16


class Tuned(HuggingFaceModelWrapper):
    """It pads to the batch, and not to the model's limit."""

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> torch.Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        return self.model(**tokens.to(self.model.device)).logits.float()


question, answer = map(Path, sys.argv[1:])
asked, device = json.loads(question.read_text()), choose_device()
dtype = torch.bfloat16 if asked["tuned"] and has_bfloat16(device) else torch.float32
model = transformers.AutoModelForSequenceClassification.from_pretrained(
    asked["victim"], dtype=dtype
)
parts = model.to(device), load_saved_tokenizer(Path(asked["victim"]))
wrapper = (Tuned if asked["tuned"] else HuggingFaceModelWrapper)(*parts)
with patch.object(nltk, "download"):  # WordNet is on disk.
    attack = PWWSRen2019.build(wrapper)
for label in (0, 1):  # It skips a text with the wrong label, and then loads nothing.
    attack.attack("zebra", label)

calls: list[int] = []
model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: calls.append(len(ids[0])))
started = time.perf_counter()
results = [attack.attack(text, label) for text, label in asked["examples"]]
seconds = time.perf_counter() - started
texts = [result.perturbed_result.attacked_text.text for result in results]
answer.write_text(json.dumps({"seconds": seconds, "texts": texts, "queries": sum(calls)}))
