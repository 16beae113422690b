"""Runs in TextAttack's environment. Importing that is slow, so one process answers many tests."""

import json
import sys
from pathlib import Path

from residue.attacks.textattack.worker import work


def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError(f"an attack tried to use the network: {arguments}")


def logits(folder, texts):
    from residue.attacks.textattack.wrapper import VictimWrapper

    victim = VictimWrapper.load(folder, "cpu", "float32")
    return [victim.victim.outputs(texts).logits.tolist(), victim(texts).tolist()]


def masked_inputs(victim, language_model, text, places, window):
    """What the masked language model is given for each word, and whether the result is stock."""
    from reference_recipes import build_bae
    from textattack.shared import AttackedText
    from textattack.transformations import WordSwapMaskedLM

    from residue.attacks.textattack.wrapper import VictimWrapper

    ours = build_bae(VictimWrapper.load(victim, "cpu", "float32"), Path(language_model), window)
    model, tokenizer = ours.transformation._language_model, ours.transformation._lm_tokenizer
    stock = WordSwapMaskedLM("bae", model, tokenizer, max_length=64, min_confidence=0.0)
    seen = []
    with model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: seen.append(ids)):
        found = ours.transformation(AttackedText(text), indices_to_modify=places)
    expected = stock(AttackedText(text), indices_to_modify=places)
    return {
        "read": [" ".join(tokenizer.convert_ids_to_tokens(ids[0][0])) for ids in seen],
        "as_stock": [one.text for one in found] == [one.text for one in expected],
    }


def shipped_bae(victim, files):
    from residue.attacks.textattack.files import Files
    from residue.attacks.textattack.recipes import BAERecipe
    from residue.attacks.textattack.wrapper import VictimWrapper

    model, found = VictimWrapper.load(victim, "cpu", "float32"), []
    for inserts in (False, True):
        attack = BAERecipe(language_model="any", inserts=inserts).build(model, Files(**files))
        checks = [type(one).__name__ for one in attack.constraints]
        found.append([type(attack.transformation).__name__, "UniversalSentenceEncoder" in checks])
    return found


def recipe_names():
    from textattack.attack_args import ATTACK_RECIPE_NAMES

    return list(ATTACK_RECIPE_NAMES)


def attack(**arguments):
    return work("attack", **arguments)


def fill_cache(**arguments):
    return work("fill_cache", **arguments)


if __name__ == "__main__":
    sys.addaudithook(refuse_network)
    sys.path.append(str(Path(__file__).parent))
    asked, answered = map(Path, sys.argv[1:])
    questions = json.loads(asked.read_text())
    answers = {name: globals()[ask](**given) for name, (ask, given) in questions.items()}
    answered.write_text(json.dumps(answers))
