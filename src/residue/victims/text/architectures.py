"""What we know of the inside of each model family: its layers, and the head on its first token.

The paper's section 4.1 splits a model into an encoder and a head. A family that is not listed here
can still be attacked, but it has no sentence embedding and takes no fast path.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from residue.core.errors import ResidueError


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
    embed: Callable[..., Tensor]  # ids [texts, tokens], and any position_ids, to their states
    positions: range  # The position id of each place in a text.
    layers: list[Layer]
    attention_heads: int
    head_dense: nn.Linear
    head_activation: str
    head_out: nn.Linear

    def embed_at(self, ids: Tensor, places: Tensor) -> Tensor:
        """Of single tokens [tokens], each at a place in some text."""
        positions = places.clamp(0, len(self.positions) - 1) + self.positions.start
        return self.embed(ids[:, None], position_ids=positions[:, None])[:, 0]

    def head(self, embeddings: Tensor) -> Tensor:
        """From sentence embeddings [texts, width] to logits."""
        activation = getattr(nn.functional, self.head_activation)
        return self.head_out(activation(self.head_dense(embeddings)))


def dissect(model: Any) -> Anatomy | None:
    family = FAMILIES.get(model.config.model_type)
    return None if family is None or getattr(model.config, "is_decoder", False) else family(model)


def known_anatomy(model: Any) -> Anatomy:
    if anatomy := dissect(model):
        return anatomy
    raise ResidueError(
        f"it is not known where a {model.config.model_type} model keeps its sentence embedding: "
        f"a study's victim must be one of {', '.join(FAMILIES)}"
    )


def _bert(model: Any) -> Anatomy:
    return _bert_like(model, model.bert.pooler.dense, "tanh", model.classifier)


def _roberta(model: Any) -> Anatomy:
    return _bert_like(model, model.classifier.dense, "tanh", model.classifier.out_proj)


def _electra(model: Any) -> Anatomy:
    return _bert_like(model, model.classifier.dense, "gelu", model.classifier.out_proj)


def _bert_like(model: Any, dense: nn.Linear, activation: str, out: nn.Linear) -> Anatomy:
    base = model.base_model
    widen = getattr(base, "embeddings_project", nn.Identity())
    first = getattr(base.embeddings, "padding_idx", -1) + 1  # RoBERTa counts from just after it.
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
        lambda ids, **positions: widen(base.embeddings(input_ids=ids, **positions)),
        range(first, model.config.max_position_embeddings),
        layers,
        model.config.num_attention_heads,
        dense,
        activation,
        out,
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
        range(model.config.max_position_embeddings),
        layers,
        model.config.n_heads,
        model.pre_classifier,
        "relu",
        model.classifier,
    )


FAMILIES: dict[str, Callable[[Any], Anatomy]] = {
    "bert": _bert,
    "distilbert": _distilbert,
    "electra": _electra,
    "roberta": _roberta,
    "xlm-roberta": _roberta,
}
