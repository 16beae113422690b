"""What we know of the inside of each model family: its layers, and the head on its first token.

The paper's section 4.1 splits a model into an encoder and a head. A family that is not listed here
can still be attacked, but it has no sentence embedding and takes no fast path.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn


@dataclass(frozen=True)
class Layer:
    """One post-norm transformer layer."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_out: nn.Linear
    attention_norm: nn.LayerNorm
    expand: nn.Linear
    activation: Callable[[Tensor], Tensor]
    contract: nn.Linear
    output_norm: nn.LayerNorm


@dataclass(frozen=True)
class Anatomy:
    embed: Callable[[Tensor], Tensor]  # ids [texts, tokens] -> [texts, tokens, width]
    layers: list[Layer]
    attention_heads: int
    head: Callable[[Tensor], Tensor]  # sentence embeddings [texts, width] -> logits


def dissect(model: Any) -> Anatomy | None:
    family = FAMILIES.get(model.config.model_type)
    return None if family is None or getattr(model.config, "is_decoder", False) else family(model)


def _bert(model: Any) -> Anatomy:
    return _bert_like(model, lambda first: model.classifier(model.bert.pooler(first[:, None])))


def _roberta_or_electra(model: Any) -> Anatomy:
    return _bert_like(model, lambda first: model.classifier(first[:, None]))


def _bert_like(model: Any, head: Callable[[Tensor], Tensor]) -> Anatomy:
    base = model.base_model
    widen = getattr(base, "embeddings_project", nn.Identity())
    layers = [
        Layer(
            query=layer.attention.self.query,
            key=layer.attention.self.key,
            value=layer.attention.self.value,
            attention_out=layer.attention.output.dense,
            attention_norm=layer.attention.output.LayerNorm,
            expand=layer.intermediate.dense,
            activation=layer.intermediate.intermediate_act_fn,
            contract=layer.output.dense,
            output_norm=layer.output.LayerNorm,
        )
        for layer in base.encoder.layer
    ]
    return Anatomy(
        lambda ids: widen(base.embeddings(input_ids=ids)),
        layers,
        model.config.num_attention_heads,
        head,
    )


def _distilbert(model: Any) -> Anatomy:
    layers = [
        Layer(
            query=layer.attention.q_lin,
            key=layer.attention.k_lin,
            value=layer.attention.v_lin,
            attention_out=layer.attention.out_lin,
            attention_norm=layer.sa_layer_norm,
            expand=layer.ffn.lin1,
            activation=layer.ffn.activation,
            contract=layer.ffn.lin2,
            output_norm=layer.output_layer_norm,
        )
        for layer in model.distilbert.transformer.layer
    ]
    return Anatomy(
        model.distilbert.embeddings,
        layers,
        model.config.n_heads,
        lambda first: model.classifier(model.pre_classifier(first).relu()),
    )


FAMILIES: dict[str, Callable[[Any], Anatomy]] = {
    "bert": _bert,
    "distilbert": _distilbert,
    "electra": _roberta_or_electra,
    "roberta": _roberta_or_electra,
    "xlm-roberta": _roberta_or_electra,
}
