"""The quickstart's dataset: which kind of thing does a WordNet definition describe?"""

import pandas as pd

from residue.core.keyed import keyed_integer
from residue.text.wordnet import WordNet

CLASSES = ("animal", "plant", "food", "person", "location", "artifact")
TEST_SHARE = 0.2


def make_glosses(wordnet: WordNet) -> dict[str, pd.DataFrame]:
    """`train` and `test`, with equally many distinct definitions of each class."""
    rows = pd.DataFrame(
        [
            (definition, label)
            for label, name in enumerate(CLASSES)
            for definition in wordnet.definitions(f"noun.{name}")
        ],
        columns=["text", "label"],
    )
    rows = rows.drop_duplicates("text", keep=False)
    rows = rows.sort_values("text", key=lambda texts: texts.map(keyed_integer))
    rows = rows.groupby("label").head(rows.label.value_counts().min())
    tested = rows.groupby("label").cumcount() < TEST_SHARE * len(rows) / len(CLASSES)
    return {"train": rows[~tested], "test": rows[tested]}
