"""What the host does for each million tokens of a search, with no GPU: `host_work.py [TOKENIZER]`.

The batches are a GPU's, and a sum of token numbers stands in for the encoder. So the time that
PyTorch takes to queue kernels is left out.
"""

import gc
import os
import sys
import time
from unittest.mock import patch

import torch
import transformers
from gpu_speed import EDITS, NARROW, TOKENIZER, WORDNET, make_texts, print_row

from residue.attacks.base import Example, Tools
from residue.attacks.search import runner
from residue.attacks.search.pwws import PWWS
from residue.victims import batching, text
from residue.victims.tokens import padded

ATTACKED = {"short": 1000, "long": 5}
REPEATS = 3


def summed(tokens: list[list[int]]) -> torch.Tensor:
    sums = torch.from_numpy(padded(tokens, 0)).sum(1, keepdim=True)
    return sums.sin().expand(-1, NARROW.hidden_size) / 100


class Timed:
    """A tokenizer's backend, whose time is that which its threads can share."""

    def __init__(self, backend: object) -> None:
        self.backend, self.seconds = backend, 0.0

    def encode_batch_fast(self, texts: list[str]) -> list:
        started = time.process_time()
        encodings = self.backend.encode_batch_fast(texts)
        self.seconds += time.process_time() - started
        return encodings


def measure(victim: text.TextVictim, texts: list[str]) -> tuple[float, float]:
    """CPU seconds for a million tokens: in Python, and in the tokenizer."""
    labels = victim.search(texts).predictions
    examples = [Example(str(row), texts[row], label) for row, label in enumerate(labels)]
    timed, tools = Timed(victim.tokenizer.backend_tokenizer), Tools(victim, WORDNET, search="exact")
    with patch.object(type(victim.tokenizer), "backend_tokenizer", timed):
        started = time.process_time()
        records = runner.run_attack(PWWS(budgets=[EDITS]), examples, tools)
        seconds = time.process_time() - started
    millions = records.queries @ (victim.count_tokens(texts) + 2) / 1e6
    return (seconds - timed.seconds) / millions, timed.seconds / millions


def main(tokenizer: str = TOKENIZER) -> None:
    gc.freeze()  # As jobs and commands do, once they have imported transformers.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for sizes in (text.SEARCH_TOKENS, batching.FREE_PADDING, runner.SEARCHES_AT_ONCE, runner.TEAMS):
        sizes["cpu"] = sizes["cuda"]
    model = transformers.BertForSequenceClassification(NARROW)
    victim = text.TextVictim(model, transformers.AutoTokenizer.from_pretrained(tokenizer), "cpu")
    victim._packed = summed
    print_row("texts", "tokens a text", "Python, seconds", "the tokenizer, core-seconds")
    print_row(*["---"] * 4)
    for kind, texts in make_texts().items():
        own = texts[: ATTACKED[kind]]
        best = min(measure(victim, own) for _ in range(REPEATS))
        length = victim.count_tokens(own).mean() + 2
        print_row(kind, f"{length:.0f}", *(f"{seconds:.2f}" for seconds in best))


if __name__ == "__main__":
    main(*sys.argv[1:])
