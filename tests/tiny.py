"""A vocabulary, a task and models that are small enough for tests."""

import random
import string

import pandas as pd
import torch
import transformers

CLASSES = ["gloomy", "cheerful", "cross"]
MOODS = [
    ["sad", "lonely", "miserable", "hopeless"],
    ["happy", "glad", "merry", "pleased"],
    ["angry", "furious", "annoyed", "bitter"],
]
NOUNS = ["film", "house", "friend", "car", "meal", "book", "teacher", "road", "party", "letter"]
ADJECTIVES = ["old", "big", "small", "quick", "strange", "quiet", "new", "long"]
VERBS = ["made", "left", "keeps", "found"]
OTHER_WORDS = ["the", "a", "me", "us", "and", "very", "movie", "picture", "home", "auto", "large"]

AWKWARD_TEXTS = {
    "empty": "",
    "blank": " \n",
    "one word": "happy",
    "no synonyms": "the zxqv of and",
    "fewer words than the budget": "big house",
    "too long": "the old film made me sad . " * 120,
    "emoji": "happy 😀👍🏽 film",
    "other scripts": "счастливый 电影 سعيد café happy",
    "a repeated word": "sad sad sad sad",
    "a word inside another": "car carpet scar car's car",
}


def make_rows(count, seed=0):
    """Sentences whose class is given by one word."""
    pick = random.Random(seed).choice
    rows = []
    for number in range(count):
        label = number % len(CLASSES)
        tail = pick(
            ["", f" and the {pick(NOUNS)}", f" and a very {pick(ADJECTIVES)} {pick(NOUNS)}"]
        )
        start = f"the {pick(ADJECTIVES)} {pick(NOUNS)} {pick(VERBS)} me"
        rows.append((f"{start} {pick(MOODS[label])}{tail}", label))
    return pd.DataFrame(rows, columns=["text", "label"])


def make_tokenizer(max_tokens=64):
    """Any other word falls apart into letters, so that no two synonyms look alike."""
    letters = string.ascii_lowercase + string.digits
    words = [word for mood in MOODS for word in mood] + NOUNS + ADJECTIVES + VERBS + OTHER_WORDS
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation, *words]
    pieces = dict.fromkeys([*pieces, *(f"##{letter}" for letter in letters)])
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    return transformers.BertTokenizer(vocab=vocabulary, model_max_length=max_tokens)


def save_classifier(folder, family="bert", classes=CLASSES, spread=0.3):
    """Random weights, wide enough that every word moves the logits."""
    tokenizer = make_tokenizer()
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    own = {
        "distilbert": {"hidden_dim": 64},
        "electra": {"intermediate_size": 64, "embedding_size": 16},
        "gpt2": {"bos_token_id": 2, "eos_token_id": 3},
    }
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=66,
        pad_token_id=0,
        initializer_range=spread,
        id2label=dict(enumerate(classes)),
        label2id={name: number for number, name in enumerate(classes)},
        **sizes,
        **own.get(family, {"intermediate_size": 64}),
    )
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_trained_classifier(folder):
    """One that has learned `make_rows`, in a second or two."""
    save_classifier(folder, spread=0.05)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    tokenizer = make_tokenizer()
    for step in range(120):
        rows = make_rows(18, seed=step + 100)
        batch = tokenizer(rows.text.tolist(), padding=True, return_tensors="pt")
        optimizer.zero_grad()
        model(**batch, labels=torch.tensor(rows.label)).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    return folder


def save_language_model(folder):
    tokenizer = make_tokenizer()
    tokenizer.bos_token = "[CLS]"
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 64, "initializer_range": 0.3}
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), bos_token_id=2, eos_token_id=3, **sizes
    )
    torch.manual_seed(0)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
