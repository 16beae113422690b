"""One timed run of TextAttack, in its environment: `peer.py ASKED.json ANSWERED.json`."""

import json
import sys
import time
from pathlib import Path
from unittest.mock import patch

import nltk
import torch
import transformers
from textattack import Attack
from textattack.attack_recipes import PWWSRen2019
from textattack.models.wrappers import HuggingFaceModelWrapper

from residue.attacks.registry import ATTACKS
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.jobs import OnlyEditableWords, build_attack
from residue.attacks.textattack.wrapper import VictimWrapper, load_saved_tokenizer
from residue.core.devices import choose_device, gradient_precision
from residue.victims.text.victim import TextVictim


class Tuned(HuggingFaceModelWrapper):
    """It pads to the batch, and not to the model's limit."""

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> torch.Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        return self.model(**tokens.to(self.model.device)).logits.float()


def build(asked: dict, device: torch.device, precision: str) -> Attack:
    if asked["attack"] != "pwws":  # With the parts that ours exchanges, as the tests compare them.
        sys.path.append(str(Path(__file__).parents[1] / "tests"))
        from reference_recipes import Reference

        kind, files = asked["attack"], asked["files"]
        models = {role: files[role] for role in ATTACKS[kind]().models}
        recipe = Reference(kind=kind, settings=models, neighbours=files["neighbours"])
        victim = VictimWrapper.load(asked["victim"], str(device), precision)
        return build_attack(recipe, victim, Files.among(files))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        asked["victim"], dtype=getattr(torch, precision)
    )
    tokenizer = load_saved_tokenizer(Path(asked["victim"]))
    attack = PWWSRen2019.build(Tuned(model.to(device), tokenizer))
    # Left to itself, it would also swap numbers, units and the halves of contractions.
    constraint = OnlyEditableWords(TextVictim(model, tokenizer, str(device)))
    attack.pre_transformation_constraints.append(constraint)
    return attack


question, answer = map(Path, sys.argv[1:])
given, device = json.loads(question.read_text()), choose_device()
found = {"precision": gradient_precision("auto", device), "queries": 0}
with patch.object(nltk, "download"):  # WordNet is on disk.
    attack = build(given, device, found["precision"])
for label in (0, 1):  # It skips a text with the wrong label, and then loads nothing.
    attack.attack("a fine day to begin", label)

run_uncached = attack.goal_function._call_model_uncached


def counted(texts: list) -> torch.Tensor:
    found["queries"] += len(texts)
    return run_uncached(texts)


with patch.object(attack.goal_function, "_call_model_uncached", counted):
    started = time.perf_counter()
    results = [attack.attack(text, label) for text, label in given["examples"]]
    found["seconds"] = time.perf_counter() - started
found["texts"] = [result.perturbed_result.attacked_text.text for result in results]
answer.write_text(json.dumps(found))
