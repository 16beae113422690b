"""The victims, texts and files of the benchmark. `make bench` trains the victims."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from residue.core.hub import download_model
from residue.core.names import short_name
from residue.study.datasets.samples import sample_inputs
from residue.study.datasets.splits import INPUTS
from residue.text import word_lists as downloads
from residue.text.wordnet import prepare_wordnet
from residue.user_files.files import read_labelled
from residue.user_files.source import FileOptions
from residue.victims.text.victim import TextVictim

BENCH = Path("results/bench")
TWITTER, IMDB = BENCH / "work/twitter", BENCH / "work/imdb"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@dataclass(frozen=True)
class Case:
    """The first `count` texts that the victim gets right, so that every one is attacked."""

    name: str
    folder: Path
    texts: list[str]
    labels: list[int] | None  # None takes the victim's own word.
    count: int

    @cached_property
    def victim(self) -> TextVictim:
        return TextVictim.load(self.folder)

    @cached_property
    def examples(self) -> list[tuple[str, int]]:
        texts = self.texts[: 2 * self.count + 10 if self.labels else self.count]
        found = self.victim.outputs(texts).predictions.tolist()
        rows = zip(texts, self.labels or found, found, strict=False)
        return [(text, seen) for text, label, seen in rows if seen == label][: self.count]


def model(name: str) -> Path:
    if not (folder := BENCH / short_name(name)).exists():
        download_model(name, "main", folder)
    return folder


def tweets(count: int) -> Case:
    rows = sample_inputs(INPUTS.read(TWITTER / "inputs.parquet"), "dev")
    victim = TWITTER / "seed-0/victim"
    return Case("tweets, BERT-base", victim, rows.text.tolist(), rows.label.tolist(), count)


def reviews(count: int) -> Case:
    rows = sample_inputs(INPUTS.read(IMDB / "inputs.parquet"), "dev")
    lengths = TextVictim.load(model(SST2)).count_tokens(rows.text.tolist()) + 2
    rows = rows[(lengths >= 150) & (lengths <= 250)]
    return Case("reviews, DistilBERT", model(SST2), rows.text.tolist(), rows.label.tolist(), count)


def sentences(file: Path | None, count: int) -> Case:
    """Those of `file`, or else the first sentence of 5 to 20 words in each of IMDB's reviews."""
    if file:
        texts = read_labelled(file, FileOptions()).texts
    else:
        pattern = re.compile(r"(?:^|(?<=[.!?] ))[A-Z][\w',]*(?: [\w',]+){4,19}[.!?]")
        found = filter(None, map(pattern.search, INPUTS.read(IMDB / "inputs.parquet").text))
        texts = [match[0] for match in found]
    return Case("sentences, DistilBERT", model(SST2), texts, None, count)


def word_lists(data_dir: Path | None) -> dict[str, str]:
    """Any that `data_dir` lacks is downloaded."""
    makers = {
        "wordnet": (Path("wordnet"), prepare_wordnet),
        "nltk_data": (Path(downloads.NLTK_FOLDER), downloads.download_nltk_data),
        "neighbours": (Path(downloads.NEIGHBOURS_FILE), downloads.download_neighbours),
    }
    found = {}
    for role, (name, make) in makers.items():
        found[role] = data_dir / name if data_dir and (data_dir / name).exists() else BENCH / name
        if not found[role].exists():
            make(found[role])
    return {role: str(place) for role, place in found.items()}
