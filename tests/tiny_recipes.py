"""Made-up stand-ins for all that TextAttack's recipes read, and the real environment."""

import json
from pathlib import Path
from types import SimpleNamespace

import torch
import transformers
from filelock import FileLock
from tiny import ADJECTIVES, MOODS, NOUNS, make_tokenizer, save_classifier

from residue.attacks.base import Example, Tools
from residue.attacks.textattack.environment import build_environment, environment_name, pinned_lists
from residue.text.word_lists import NEIGHBOURS_FILE, NLTK_FOLDER
from residue.text.words import FUNCTION_WORDS

ROOT = Path(__file__).parents[1]

# Each word's neighbours are the rest of its group, and an adverb that the tagger should refuse.
GROUPS = [ADJECTIVES, NOUNS, [word for mood in MOODS for word in mood]]
ADVERB = "quickly"
NEIGHBOURS = {word: [*group, ADVERB] for group in GROUPS for word in group}


def textattack_environment():
    """Built where the workflow builds it, so that either reuses the other's."""
    lists = pinned_lists(ROOT / "envs")
    folder = ROOT / "resources/environments" / environment_name(lists)
    with FileLock(f"{folder}.lock"):  # Two test files may ask for it at once.
        return build_environment(folder, lists)


def save_stubborn(folder):
    """A random classifier that leans to its first class, so that one edit may not flip it."""
    model = transformers.BertForSequenceClassification.from_pretrained(save_classifier(folder))
    model.classifier.bias.data[0] += 1
    model.save_pretrained(folder)
    return folder


def save_masked_model(folder):
    tokenizer = make_tokenizer()
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    model = transformers.BertForMaskedLM(config)
    model.get_output_embeddings().bias.data[tokenizer.all_special_ids] = -100  # As training does.
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_word_lists(data_dir):
    """Neighbours, our own stop words, and a tagger that takes all but one word for a noun."""
    tagger = f"{NLTK_FOLDER}/taggers/averaged_perceptron_tagger_eng/averaged_perceptron_tagger_eng"
    contents = {
        NEIGHBOURS_FILE: json.dumps(NEIGHBOURS),
        f"{NLTK_FOLDER}/corpora/stopwords/english": "\n".join(FUNCTION_WORDS),
        f"{NLTK_FOLDER}/taggers/universal_tagset/en-ptb.map": "NN\tNOUN\nRB\tADV\n",
        f"{tagger}.weights.json": "{}",
        f"{tagger}.tagdict.json": json.dumps({ADVERB: "RB"}),
        f"{tagger}.classes.json": '["NN"]',
    }
    for place, content in contents.items():
        (data_dir / place).parent.mkdir(parents=True, exist_ok=True)
        (data_dir / place).write_text(content)
    return data_dir


def save_files(folder, wordnet):
    model = save_masked_model(save_word_lists(folder) / "masked")
    return SimpleNamespace(
        wordnet=wordnet.folder,
        nltk_data=folder / NLTK_FOLDER,
        neighbours=folder / NEIGHBOURS_FILE,
        encoder=model,
        language_model=model,
    )


def tools_with(files, victim, wordnet, search="exact"):
    models = {"encoder": files.encoder, "language_model": files.language_model}
    lists = {"nltk_data": files.nltk_data, "neighbours": NEIGHBOURS}
    return Tools(victim, wordnet, models=models, search=search, **lists)


def as_predicted(victim, texts, shift=0):
    labels = (victim.outputs(texts).predictions + shift) % len(victim.classes)
    return [Example(str(at), text, int(labels[at])) for at, text in enumerate(texts)]
