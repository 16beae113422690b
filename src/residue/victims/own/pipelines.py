"""What a pipeline of transformers does around its model, which a guard must do too."""

from copy import copy, deepcopy
from typing import Any

from residue.core.errors import ResidueError, first_line

# With what a pipeline of the user's own might clean away before it tokenises.
SAMPLE = "A Café's  UNREMARKABLE <b>2nd</b> film,\n@sam #tag http://example.org \U0001f600! "


def pipeline_limit(pipeline: Any) -> int:
    """The tokens that it reads of a long text, or 0 if it sets no limit beside its model's.

    It is asked to prepare texts, since many arguments and any subclass can change how it does.
    """
    from residue.victims.loading.pretrained import token_limit

    pipeline = copy(pipeline)
    tokenizer = pipeline.tokenizer = deepcopy(pipeline.tokenizer)  # A call changes its settings.
    # It would warn the user of a text that no model is going to read.
    tokenizer.deprecation_warnings["sequence-length-is-longer-than-the-specified-maximum"] = True
    usual, arguments = token_limit(pipeline.model, tokenizer), pipeline._preprocess_params
    longest = SAMPLE + "a " * max(usual, arguments.get("max_length") or 0)
    texts = [longest, SAMPLE, " ".join(tokenizer.all_special_tokens)]
    try:
        theirs = [_unpadded(pipeline.preprocess(text, **arguments)) for text in texts]
    except Exception as error:  # The tokenizer's own, or that of the user's code.
        raise ResidueError(f"the pipeline cannot read a text ({first_line(error)})") from error
    is_cut = len(theirs[0]) < len(tokenizer(longest, verbose=False).input_ids)
    limit = len(theirs[0]) if is_cut else None
    if theirs != tokenizer(texts, truncation=is_cut, max_length=limit, verbose=False).input_ids:
        raise ResidueError(
            "the pipeline gives its model other tokens than its tokenizer alone does, so a guard "
            f"would answer otherwise. Its arguments are {arguments}: keep only truncation, "
            "max_length and padding, and make any change to a text before both get it"
        )
    return limit if limit and limit != usual else 0


def check_pipeline(pipeline: Any) -> None:
    """That its answers are read from the logits as its model's config says."""
    from transformers import TextClassificationPipeline as Standard

    steps = ("_forward", "postprocess")
    if any(getattr(type(pipeline), step, None) is not getattr(Standard, step) for step in steps):
        raise ResidueError(
            f"a {type(pipeline).__name__} finds its answers in a way of its own, which a guard "
            "cannot follow: give a plain pipeline for text-classification"
        )
    config, asked = pipeline.model.config, pipeline._postprocess_params.get("function_to_apply")
    is_yes_or_no = config.num_labels == 1 or config.problem_type == "multi_label_classification"
    # Without a softmax, the same class still scores highest.
    allowed = ("sigmoid",) if is_yes_or_no else ("softmax", "none")
    if asked and asked.value not in allowed:
        raise ResidueError(
            f"the pipeline's function_to_apply is {asked.value}, and its model's config calls for "
            f"{allowed[0]}, which a guard follows: drop that argument, or correct the config's "
            "problem_type. A model that gives grades cannot be guarded"
        )


def _unpadded(inputs: Any) -> list[int]:
    ids, mask = inputs["input_ids"][0], inputs.get("attention_mask")
    return (ids if mask is None else ids[mask[0].bool()]).tolist()
