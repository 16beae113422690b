"""TextAttack's sentence similarity constraint, with a PyTorch encoder."""

from typing import Any

import torch
from textattack.constraints.semantics.sentence_encoders import SentenceEncoder

from residue.victims.loading.pretrained import token_limit


class MeanPooledEncoder(SentenceEncoder):
    """A sentence is the mean of its tokens' last hidden states."""

    def __init__(self, model: Any, tokenizer: Any, **options: Any) -> None:
        super().__init__(metric="cosine", **options)
        self.encoder, self.tokenizer = model, tokenizer

    @torch.no_grad()
    def encode(self, sentences: list[str]) -> torch.Tensor:
        # TextAttack repeats the original's window for every candidate.
        rows = {sentence: row for row, sentence in enumerate(dict.fromkeys(sentences))}
        tokens = self.tokenizer(
            list(rows),
            padding=True,
            truncation=True,
            max_length=token_limit(self.encoder, self.tokenizer),
            return_tensors="pt",
        ).to(self.encoder.device)
        mask = tokens["attention_mask"][..., None]
        means = (self.encoder(**tokens)[0].float() * mask).sum(1) / mask.sum(1)
        return means[[rows[sentence] for sentence in sentences]].cpu()

    def _score_list(self, starting_text: Any, transformed_texts: list[Any]) -> torch.Tensor:
        """TextAttack encodes short texts too, and then overwrites their scores."""
        short = all(text.num_words < self.window_size for text in transformed_texts)
        if short and self.skip_text_shorter_than_window:
            return torch.ones(len(transformed_texts))
        return super()._score_list(starting_text, transformed_texts)
